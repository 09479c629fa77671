"""Measures how each action travels, and finds the corpus's ordinary stand, walk and run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ardy_rt.geometry.skeleton import Floats
from ardy_train.data.corpus import Action, Corpus
from ardy_train.data.measures import Mask, Measures
from ardy_train.humanoid import FPS

_WALK, _RUN = 1.3, 3.2  # m/s


@dataclass(frozen=True)
class Profile:
    """Means over an action's frames, in metres, seconds and radians. See `Measures`."""

    speed: float
    forward: float
    turn: float  # to the left
    bend: float  # how fast its spans turn, to either side
    twist: float  # how fast its frames do
    running: float
    upright: float
    hand_rise: float  # of the higher hand
    hand_speed: float

    @property
    def still(self) -> bool:
        return self.speed < 0.08 and self.hand_speed < 0.15 and self.bend < 0.3

    @property
    def ahead(self) -> bool:
        return self.forward > max(0.45, 0.8 * self.speed)

    @property
    def turning(self) -> bool:
        return self.bend > 0.4

    @property
    def runs(self) -> bool:
        return self.speed > 2.3 or (self.speed > 1.5 and self.running > 0.5)


def profile(corpus: Corpus, action: Action) -> Profile:
    shares = [len(span) * span.odds for span in action.spans]

    def by_span(measure: Callable[[Measures], Floats | Mask]) -> list[float]:
        return [measure(corpus.measures[each.clip])[each.start : each.stop].mean() for each in action.spans]

    def mean(measure: Callable[[Measures], Floats | Mask]) -> float:
        return float(np.average(by_span(measure), weights=shares))

    return Profile(
        speed=mean(lambda m: m.speed),
        forward=mean(lambda m: m.forward),
        turn=mean(lambda m: m.turn),
        bend=float(np.average(np.abs(by_span(lambda m: m.turn)), weights=shares)),
        twist=mean(lambda m: np.abs(m.turn)),
        running=mean(lambda m: m.running),
        upright=mean(lambda m: m.upright),
        hand_rise=mean(lambda m: m.hand_rise.max(axis=1)),
        hand_speed=mean(lambda m: m.hand_speed.max(axis=1)),
    )


def _stand_oddness(action: Action, seen: Profile) -> float:
    fits = action.kind == "hold" and seen.still and seen.hand_rise < -0.4 and not action.exit
    return seen.hand_speed + seen.speed + seen.twist if fits else np.inf


def _gait_oddness(action: Action, seen: Profile, speed: float) -> float:
    runs = speed == _RUN
    arms_down = seen.hand_rise < (-0.1 if runs else -0.35)
    if not (action.kind == "gait" and seen.ahead and seen.runs == runs and arms_down):
        return np.inf
    # A style takes more words to say, and seldom keeps the usual pace.
    return abs(np.log(seen.speed / speed)) + 0.15 * len(action.captions[0].split())


def ordinary_gaits(corpus: Corpus, profiles: dict[str, Profile]) -> list[str | None]:
    """The names of the stand, the walk and the run. Those that are said to be plain come before the rest."""
    candidates = {
        name: action
        for name, action in corpus.actions.items()
        if action.captions and (action.plain or (action.plain is None and profiles[name].upright > 0.9))
    }

    def best(oddness: Callable[[Action, Profile], float]) -> str | None:
        costs = {name: (not each.plain, oddness(each, profiles[name])) for name, each in candidates.items()}
        return min((name for name in costs if costs[name][1] < np.inf), key=costs.__getitem__, default=None)

    return [
        best(_stand_oddness),
        best(lambda action, seen: _gait_oddness(action, seen, _WALK)),
        best(lambda action, seen: _gait_oddness(action, seen, _RUN)),
    ]


def stays_in_place(corpus: Corpus, action: Action) -> bool:
    """Whether its spans end about where they start, and facing the same way."""
    clips = [corpus.clips[span.clip] for span in action.spans]
    ends = [(clip, span.start, span.stop - 1) for clip, span in zip(clips, action.spans, strict=True)]
    moves = [np.linalg.norm((clip.root[last] - clip.root[first])[::2]) for clip, first, last in ends]
    turns = [abs(clip.headings[last] - clip.headings[first]) for clip, first, last in ends]
    if action.single:
        return bool(np.median(moves) < 0.4 and np.median(turns) < 0.8)
    seconds = sum(map(len, action.spans)) / FPS
    # A crawl is slow, but gets somewhere.
    stays = np.sum(moves) < 0.1 * seconds and np.median(moves) < 0.5
    return action.kind != "gait" and bool(stays and np.sum(turns) < 0.3 * seconds)
