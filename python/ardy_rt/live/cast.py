"""What the members of one crowd share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ardy_rt import _core
from ardy_rt.constraints import Constraint
from ardy_rt.goals import Goal
from ardy_rt.live.background import Background
from ardy_rt.options import as_goals
from ardy_rt.rigs.places import for_model
from ardy_rt.rigs.rig import Rig

if TYPE_CHECKING:
    from ardy_rt.model import Model


@dataclass(frozen=True)
class Cast:
    """New prompts are encoded on `encoder`, or at once if there is none.

    A metre of the model's travel is `scale` metres of the rig's.
    """

    model: "Model"
    native: _core.Crowd
    encoder: Background | None
    rig: Rig | None
    scale: float

    def goals(self, constraints: Constraint | Iterable[Constraint] | None) -> list[Goal]:
        return as_goals(for_model(constraints, self.scale), self.model.body)

    def close(self) -> None:
        self.native.close()
        if self.encoder:
            self.encoder.cancel()
