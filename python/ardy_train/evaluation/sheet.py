"""A picture of every action, as generated and as performed."""

from collections.abc import Sequence

from PIL import Image

from ardy_rt.preview.contact_sheet import contact_sheet
from ardy_train.evaluation.by_action import ActionSamples


def comparison_sheet(actions: Sequence[ActionSamples]) -> Image.Image:
    """Shows the longest of each action's clips, so nothing is picked for how it looks."""
    motions = {}
    for action in actions:
        column, split = ("held_out", "held out") if action.real["held_out"] else ("training", "training")
        generated, real = (max(action.clips(each), key=len) for each in ("model", column))
        motions[f"Model: {action.prompt}"] = generated.as_motion()
        motions[f"Real, {split}: {action.prompt}, from {real.name}"] = real.as_motion()
    return contact_sheet(motions, frames=5, across=4)
