"""What a member of a crowd is played by, and who it is shown as."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

from ardy_rt import _core
from ardy_rt.constraints import Constraint
from ardy_rt.geometry.events import Event
from ardy_rt.geometry.goals import Figure, Goal
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.geometry.terrain import Terrain
from ardy_rt.live.background import Background
from ardy_rt.motion import Motion
from ardy_rt.options import Options, Timeline, as_goals
from ardy_rt.places import for_model
from ardy_rt.rigs.rig import Rig
from ardy_rt.text.prompts import Prompts


class LiveModel(Protocol):
    """What live characters need of `ardy_rt.Model`, which imports this package."""

    native: _core.Model
    prompts: Prompts
    skeleton: Skeleton
    figure: Figure
    fps: int

    def for_job(self, *, characters: int) -> "LiveModel": ...

    def settings(
        self,
        options: Options,
        timeline: Timeline = (),
        goals: Sequence[Goal] = (),
        *,
        live: bool = False,
        now: float = 0,
    ) -> _core.Settings: ...

    def motion_from(
        self,
        arrays: Sequence[NDArray[Any]],
        text: str,
        events: list[Event],
        goals: Sequence[Goal],
        start: float,
        rig: Rig | None,
        terrain: Terrain | None,
    ) -> Motion: ...


@dataclass(frozen=True)
class Cast:
    """New prompts are encoded on `encoder`, or at once if there is none.

    A metre of the model's travel is `scale` metres of the member's, given its rig and the scale of its `body`.
    """

    model: LiveModel
    native: _core.Crowd
    encoder: Background | None
    rig: Rig | None = None
    scale: float = 1.0
    body: _core.Body = field(default_factory=lambda: _core.Body(-1, 1))
    # Orders the prompts of callers and of the encoder. All the casts of a crowd share it.
    prompt_lock: threading.Lock = field(default_factory=threading.Lock)

    def goals(self, constraints: Constraint | Iterable[Constraint] | None) -> list[Goal]:
        return as_goals(for_model(constraints, self.scale), self.model.figure)

    def close(self) -> None:
        self.native.close()
        if self.encoder:
            self.encoder.cancel()
