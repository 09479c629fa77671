"""Where a character looks."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt.checks import number, numbers

_USUAL = _core.GazeStyle()


@dataclass(frozen=True, eq=False)
class Gaze:
    """A `point` (x, y, z) to look at, or None, with other limits or easing than a bare point has."""

    point: ArrayLike | None
    _: KW_ONLY
    max_yaw: float = _USUAL.max_yaw  # radians to either side of where the action points the chest
    max_pitch: float = _USUAL.max_pitch  # and likewise up or down
    spine: float = _USUAL.spine  # its share of the turn; the neck and the head halve the rest
    seconds: float = _USUAL.seconds  # to turn to a new point, or back

    def native(self) -> _core.Gaze:
        style = (number(name, getattr(self, name)) for name in ("max_yaw", "max_pitch", "spine", "seconds"))
        return _core.Gaze(
            None if self.point is None else np.ravel(self.point).tolist(), _core.GazeStyle(*style)
        )


def as_gaze(given: Gaze | ArrayLike | None, scale: float = 1.0) -> Gaze:
    """With its point checked, and in the model's metres, of which each is `scale` of the user's."""
    gaze = given if isinstance(given, Gaze) else Gaze(given)
    if gaze.point is None:
        return gaze
    return replace(gaze, point=numbers("the point to look at (x, y, z)", gaze.point, 3) / scale)
