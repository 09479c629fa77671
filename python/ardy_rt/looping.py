"""What `generate(loop=True)` asks of the model, and how it cuts a loop out of that."""

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import loops
from ardy_rt.motion import Motion
from ardy_rt.options import Options, Timeline, as_timeline
from ardy_rt.text.prompts import Prompt, Prompts

# In seconds.
_LEAD_IN = 2.0  # before an action is under way
_LEAD_IN_OF_POSTURE = 6.0
_SPARE = 8.0  # in which to look for the frames that join best


class Looping:
    """`seconds` is how much to generate."""

    def __init__(
        self, prompts: Prompts, prompt: Prompt | Timeline, duration: float, options: Options
    ) -> None:
        (start, first), *later = as_timeline(prompt)
        plan = prompts.plan(first, bool(options.get("nearest")))
        given = [name for name in ("constraints", "start", "terrain") if options.get(name)]
        if later or start > 0 or len(plan.parts) > 1:
            given.append("timeline or sequence")
        if any(step.times for step in plan.steps):
            given.append("count")
        if given:
            raise ArdyError(
                f"a loop is cut from a longer clip of one action, so it takes no {given[0]};"
                " generate the motion, and call its loop()"
            )
        action = plan.steps[0].action if plan.steps else None
        once = (action and action.seconds) or 0
        self._duration = max(duration, once)
        self._lead_in = _LEAD_IN_OF_POSTURE if action and action.kind == "posture" else _LEAD_IN
        self.seconds = self._lead_in + self._duration + _SPARE + once

    def cut_from(self, motion: Motion) -> Motion:
        return loops.placed_as(motion.trim(self._lead_in).loop(self._duration), motion)
