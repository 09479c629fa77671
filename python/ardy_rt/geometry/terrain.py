"""Ground that is not flat."""

from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ardy_rt import _core
from ardy_rt.checks import brief, number, numbers
from ardy_rt.errors import ArdyError

_USUAL = _core.TerrainStyle()
# The heights, spacing and origin; the style; and each factor by which it has been scaled since.
_State = tuple[tuple[NDArray[np.float32], float, list[float]], list[float], tuple[float, ...]]


class Terrain:
    """A height field: `heights[z, x]` in metres, `spacing` metres apart, the first of them at `origin` (x, z).

    It is bilinear between samples and level beyond its border. It keeps a copy of `heights` and never changes, so any
    number of characters may share it. The other keywords say how they take it:

    - `clearance`: metres that a swinging foot keeps from an edge, if it has as much on the flat.
    - `max_shift`: metres that a footstep may move to find a tread.
    - `max_tilt`: radians that a foot, or a lying body, tilts at most.
    - `max_step`: metres; ground further above or below the body's is a wall or a drop, and no place for a foot.
    - `lean`: radians that the trunk leans forward for each m/s of climb.
    """

    def __init__(
        self,
        heights: ArrayLike,
        spacing: float = 0.1,
        origin: ArrayLike = (0, 0),
        *,
        clearance: float = _USUAL.clearance,
        max_shift: float = _USUAL.max_shift,
        max_tilt: float = _USUAL.max_tilt,
        max_step: float = _USUAL.max_step,
        lean: float = _USUAL.lean,
    ) -> None:
        style = {
            "clearance": clearance,
            "max_shift": max_shift,
            "max_tilt": max_tilt,
            "max_step": max_step,
            "lean": lean,
        }
        with np.errstate(over="ignore"):  # the core names a height that is too large
            field = (
                numbers("a terrain's heights[z, x]", heights, None, None).astype(np.float32),
                number("a terrain's spacing", spacing),
                numbers("a terrain's origin (x, z)", origin, 2).tolist(),
            )
        self.__setstate__(
            (field, [number(f"a terrain's {name}", value) for name, value in style.items()], ())
        )

    def __getstate__(self) -> _State:
        return self._state

    def __setstate__(self, state: _State) -> None:
        field, style, factors = self._state = state
        native = _core.Terrain(*field, _core.TerrainStyle(*style))
        self.native = reduce(_core.Terrain.scaled, factors, native)

    def height_at(self, x: ArrayLike, z: ArrayLike) -> NDArray[np.float32]:
        """The ground's height at `x` and `z`, which may be arrays."""
        xs, zs = np.broadcast_arrays(numbers("x", x, *np.shape(x)), numbers("z", z, *np.shape(z)))
        return self.native.heights_at(np.column_stack([xs.ravel(), zs.ravel()])).reshape(xs.shape)[()]

    def scaled(self, factor: float) -> Self:
        """Internal: the same ground in a world that is `factor` times as large."""
        other, (field, style, factors) = object.__new__(type(self)), self._state
        other._state = field, style, (*factors, factor)
        other.native = self.native.scaled(factor)
        return other


def as_terrain(terrain: object) -> Terrain | None:
    if terrain is not None and not isinstance(terrain, Terrain):
        raise ArdyError(f"terrain must be an ardy_rt.Terrain, not {brief(terrain)}")
    return terrain
