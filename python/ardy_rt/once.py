"""What `generate(once=True)` asks of the model, and where it ends the clip."""

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.motion import Motion
from ardy_rt.options import Options, Timeline
from ardy_rt.text.plan import Cue, Plan
from ardy_rt.text.prompts import Prompts

# In seconds.
_LEAD_IN = 0.2
_SPARE = 5.0  # for each one-shot, which the core gives up sooner than that after its usual time
_SETTLING = 3.0
_CALM = 0.15  # for which a body must be still

_STILL = 0.3  # m/s, of the fastest joint
_NEARLY_STANDING = 0.12  # metres, by which the height of any joint differs from the end of the settling


class Once:
    """`cues` are the prompts, and `seconds` is how much to generate."""

    def __init__(self, prompts: Prompts, timeline: Timeline, options: Options) -> None:
        (start, prompt), *later = timeline
        if later or start > 0:
            raise ArdyError("once takes one prompt, and not a timeline")
        plan: Plan = prompts.plan(prompt, bool(options.get("nearest")))
        plays = plan.one_shots()
        if layered := [step.name for step in plan.steps if step.gait]:
            raise ArdyError(f"once goes from standing to standing, so it cannot play {layered[0]}")
        self.cues = [Cue(0, plan.rest, 0), Cue(_LEAD_IN, plan.rest, 0, plays)]
        times = [((step.action.seconds or 0) + _SPARE) * step.count for step in plan.steps]
        self.seconds = _LEAD_IN + sum(times) + _SETTLING

    def cut_from(self, motion: Motion) -> Motion:
        """It ends once the character stands still, or else where it comes nearest to that."""
        end = round(max(event.time for event in motion.events if event.name == "end") * motion.fps)
        after = motion.positions[end : end + round(_SETTLING * motion.fps)]
        speeds = np.linalg.norm(np.diff(after, axis=0), axis=-1).max(axis=1) * motion.fps
        offsets = np.abs(after[1:, :, 1] - after[-1, :, 1]).max(axis=1)
        unrest = np.maximum(speeds / _STILL, offsets / _NEARLY_STANDING).clip(1)
        calm = max(round(_CALM * motion.fps), 1)
        first = np.lib.stride_tricks.sliding_window_view(unrest, calm).max(axis=1).argmin()
        return motion.trim(0, (end + first + calm) / motion.fps)
