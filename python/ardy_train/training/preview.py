"""A picture of what a training run has taught."""

from collections.abc import Iterable
from pathlib import Path

import ardy_rt
from ardy_rt.preview.contact_sheet import write_contact_sheet

_SECONDS = 5.0


def write_preview(folder: Path, names: Iterable[str], path: Path) -> None:
    """A strip of frames for each of the actions `names`, as the model in `folder` plays it."""
    model = ardy_rt.load(folder, backend="cpu")
    actions = (model.actions[name] for name in sorted(names) if name in model.actions)  # not NAME+walking
    clips = {each.prompt: model.generate(each.prompt, each.seconds or _SECONDS, seed=0) for each in actions}
    write_contact_sheet(clips, path)
