"""What a prompt plays, and when each part of it begins."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.limits import check_limit
from ardy_rt.text.actions import Step

# All in seconds.
_USUAL_CLIP = 5.0
_USUAL_HOLD, _SHORTEST_HOLD = 3.0, 1.0
_POSTURE = 4.0  # to get down, and be seen there
_TO_RISE, _TO_STOP = 2.0, 0.6
_TOLERANCE = 0.2
_SHORTEST_STEP = 0.4

_MOST_REPEATS = 1000


NO_PROMPT: Floats = np.zeros(0, np.float32)
Play = tuple[Floats, float]  # a one-shot's code, and the m/s at which it is done


class Cue(NamedTuple):
    """A prompt as the core takes it. At a `speed` above 0 m/s, a path carries the character ahead."""

    seconds: float
    embedding: Floats
    speed: float
    plays: Sequence[Play] = ()  # each is played once, and then the prompt shows


class Part(NamedTuple):
    """It has no `step` if it is no prompt at all, or if the model has no actions."""

    embedding: Floats
    speed: float = 0
    step: Step | None = None


class _Time(NamedTuple):
    least: float
    usual: float
    stretches: bool


def _time_for(step: Step, before: Step | None) -> _Time:
    kind, stands = step.action.kind, step.action.in_place and not step.gait
    lead = 0.0
    if before and before.action.kind == "posture" and kind != "posture":
        lead = _TO_RISE
    elif before and (before.gait or before.action.kind == "gait") and (stands or kind == "posture"):
        lead = _TO_STOP
    if step.seconds is not None:
        asked = max(step.seconds, _SHORTEST_STEP)
        return _Time(asked, asked, False)
    if step.action.seconds:
        whole = max(lead + step.count * step.action.seconds, _SHORTEST_STEP)
        return _Time(whole, whole, False)
    if kind == "posture":
        return _Time(lead + _POSTURE - _SHORTEST_HOLD, lead + _POSTURE, True)
    return _Time(lead + _SHORTEST_HOLD, max(lead + _SHORTEST_HOLD, _USUAL_HOLD), True)


def _plays(step: Step) -> list[Play]:
    check_limit(step.name, step.count, "repeats", _MOST_REPEATS)
    return [(step.action.code, step.gait.speed if step.gait else 0)] * step.count


class Plan(NamedTuple):
    parts: list[Part]
    rest: Floats = NO_PROMPT  # for after a one-shot that nothing follows

    @property
    def steps(self) -> list[Step]:
        return [part.step for part in self.parts if part.step]

    @property
    def names(self) -> list[str]:
        return [step.name for step in self.steps]

    def one_shots(self) -> list[Play]:
        """Raises unless it is nothing else."""
        if not self.steps:
            raise ArdyError("only the name of a one-shot, on a model that has actions, can be played once")
        for step in self.steps:
            if not step.is_one_shot:
                kind = "timed action" if step.action.kind == "once" else step.action.kind
                raise ArdyError(f"{step.name} is a {kind}, not a one-shot, so it cannot be played once")
        return [play for step in self.steps for play in _plays(step)]

    def cues(self, start: float, stop: float) -> list[Cue]:
        """A one-shot in a sentence is played over whatever comes next, which shows as soon as it has ended."""
        is_sentence = len(self.parts) > 1 or any(step.times for step in self.steps)
        cues: list[Cue] = []
        plays: list[Play] = []
        for own, (embedding, speed, step) in zip(self.starts(stop - start), self.parts, strict=True):
            seconds = cues.pop().seconds if plays else start + own
            if not (is_sentence and step and step.is_one_shot):
                cues.append(Cue(seconds, embedding, speed, plays))
                plays = []
            elif step.gait:
                cues.append(Cue(seconds, step.gait.code, step.gait.speed, plays + _plays(step)))
                plays = []
            else:
                plays = plays + _plays(step)
                cues.append(Cue(seconds, self.rest, 0, plays))
        return cues

    def times(self) -> list[_Time]:
        return [_time_for(step, last) for last, step in zip([None, *self.steps], self.steps, strict=False)]

    def starts(self, room: float) -> list[float]:
        """When each part begins, for all to fill `room` seconds. What one-shots leave goes to the others."""
        if len(self.parts) == 1:
            return [0]
        times = self.times()
        least, usual = sum(time.least for time in times), sum(time.usual for time in times)
        if room < least - _TOLERANCE:
            raise ArdyError(
                f"{', then '.join(self.names)} takes at least {least:.1f} s, and has only {room:g} s"
            )
        if room < usual:
            share = max(room - least, 0) / max(usual - least, 1e-9)
            lengths = [time.least + share * (time.usual - time.least) for time in times]
        else:
            spare = 0 if math.isinf(room) else (room - usual) / max(sum(time.stretches for time in times), 1)
            lengths = [time.usual + spare * time.stretches for time in times]
        return list(accumulate(lengths[:-1], initial=0.0))


def clip_seconds(start: float, last: Plan) -> float:
    """How long a clip is by default, if its `last` prompt begins at `start`."""
    steps = last.steps
    end = round(start + sum(time.usual for time in last.times()), 1)
    if len(steps) > 1 or any(step.seconds is not None or step.times for step in steps):
        return end
    has_own_time = any(step.action.kind in ("once", "posture") for step in steps)
    return max(end, _USUAL_CLIP) if has_own_time else _USUAL_CLIP


def scheduled(plans: Sequence[tuple[float, Plan]], end: float = math.inf) -> list[Cue]:
    """Each of `plans` has from its own start until the next one's, or until `end`."""
    spans = pairwise([*plans, (end, Plan([]))])
    return [cue for (start, plan), (stop, _) in spans for cue in plan.cues(start, stop)]
