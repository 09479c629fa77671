"""One live character."""

from collections.abc import Sequence
from typing import Self

from ardy_rt._core import LivePose
from ardy_rt.goals import Goal
from ardy_rt.live.cast import Cast
from ardy_rt.live.member import Member
from ardy_rt.text.prompts import Prompt


class Stream(Member):
    """Made by `Model.stream`: the only member of a crowd, which also plays and closes it."""

    def __init__(self, cast: Cast, name: int, prompts: Sequence[Prompt], goals: Sequence[Goal]) -> None:
        super().__init__(cast, name, prompts, goals)
        # Hides the method below, whose Python frame would cost as much as playing the pose.
        self.advance = cast.native.advancer_alone()  # type: ignore[method-assign, assignment]

    def advance(self, dt: float) -> LivePose:
        """Plays `dt` seconds and returns the pose. In real time it never blocks."""
        return self._native.advancer_alone()(dt)

    def close(self) -> None:
        """Stops the worker and frees the character. Closing again does nothing."""
        self._cast.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
