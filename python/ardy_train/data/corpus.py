"""Labelled motion on the training skeleton: what training and evaluation start from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ardy_train.data.clip import Clip
from ardy_train.data.measures import Mask, Measures
from ardy_train.humanoid import FPS

Kind = Literal["hold", "once", "gait", "posture"]

SHORTEST_SPAN = 11  # frames; a splice reads two, and plays at least nine


@dataclass(frozen=True)
class Span:
    """Frames `start` to `stop` of a corpus's clip. `odds` weighs each of them against the action's others."""

    clip: int
    start: int
    stop: int
    odds: float = 1.0

    def __len__(self) -> int:
        return self.stop - self.start

    def where(self, mask: Mask, shortest: int) -> list["Span"]:
        """Its parts, of at least `shortest` frames, in which `mask` holds. That covers the whole clip."""
        return [
            Span(self.clip, self.start + start, self.start + stop, self.odds)
            for start, stop in stretches(mask[self.start : self.stop], shortest)
        ]


@dataclass(frozen=True)
class Action:
    """`captions` come plainest first. Without any, it only teaches the model to follow constraints."""

    spans: list[Span]
    captions: list[str]
    weight: float = 1.0  # how often training shows it
    kind: Kind = "hold"
    enter: Sequence[Span] = ()  # ways down into a posture
    exit: Sequence[Span] = ()  # ways up from one. An action that has them and is no posture is getting up
    moving: Sequence[Span] = ()  # the same action on the move, such as a running jump
    layered: bool = False  # it needs only the upper body, so it can be laid over a gait
    plain: bool | None = None  # ordinary standing, walking or running. None leaves it to measurement
    in_place: bool = False  # it neither travels nor turns. The splicer measures this
    speed: float = 0  # m/s of a plain gait that goes straight ahead, which the splicer measures too
    hands: tuple[str, str] | None = None  # the left's and the right's shape, if it is stated

    @property
    def single(self) -> bool:
        return self.kind == "once"

    @property
    def gets_up(self) -> bool:
        return bool(self.exit) and self.kind != "posture"

    @property
    def seconds(self) -> float | None:
        """How long a one-shot usually takes."""
        return float(np.median([len(span) for span in self.spans])) / FPS if self.single else None

    @property
    def while_moving(self) -> bool:
        """Whether training shows it along a path."""
        return self.kind == "gait" or self.layered or bool(self.moving)


@dataclass(frozen=True)
class Corpus:
    """Mirror images are clips like any other."""

    clips: list[Clip]
    actions: dict[str, Action]

    @cached_property
    def measures(self) -> list[Measures]:
        return [Measures(clip) for clip in self.clips]

    def cut(self, span: Span) -> Clip:
        return self.clips[span.clip].part(span.start, span.stop)


def stretches(mask: Mask, shortest: int) -> list[tuple[int, int]]:
    """The start and stop of each run of at least `shortest` true frames."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [(start, stop) for start, stop in edges.tolist() if stop - start >= shortest]
