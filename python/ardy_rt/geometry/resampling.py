"""Values between frames. A place counts frames from the first, so 1.5 is halfway from the second to the third."""

import math

import numpy as np
from numpy.typing import NDArray

from ardy_rt.geometry import quaternions
from ardy_rt.geometry.quaternions import Doubles


def frames_at_rate(frames: int, fps: float, rate: float, is_loop: bool = False) -> int:
    """How many frames at `rate` it takes to reach the last of `frames` at `fps`. A loop takes the nearest number."""
    if is_loop:
        return max(round((frames - 1) * rate / fps), 1) + 1
    return math.ceil((frames - 1) * rate / fps - 1e-9) + 1


def _neighbours(
    values: NDArray[np.floating], places: NDArray[np.floating]
) -> tuple[Doubles, Doubles, Doubles]:
    places = np.minimum(places, len(values) - 1)
    before, after = (np.asarray(values[side(places).astype(int)], np.float64) for side in (np.floor, np.ceil))
    return before, after, np.asarray(places % 1, np.float64).reshape(-1, *[1] * (values.ndim - 1))


def linear(values: NDArray[np.floating], places: NDArray[np.floating]) -> Doubles:
    """`values` [T, ...] at `places` [N]. Past the end, the last frame holds."""
    before, after, share = _neighbours(values, places)
    return (1 - share) * before + share * after


def spherical(rotations: NDArray[np.floating], places: NDArray[np.floating]) -> Doubles:
    """The same for quaternions [T, ..., 4]."""
    return quaternions.slerp(*_neighbours(rotations, places))


def smoothed(values: Doubles, sigma: float) -> Doubles:
    """A Gaussian blur of `values` [T, N], `sigma` frames wide. Odd reflection keeps the speed at both ends."""
    reach = math.ceil(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(values, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    return np.stack([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T], axis=1)
