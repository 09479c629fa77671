"""Continues one stretch of motion into another without a jump."""

import numpy as np

from ardy_rt.geometry import quaternions
from ardy_rt.geometry.skeleton import Floats

_LONGEST_COAST = 0.4  # seconds; in more, a swinging limb would overshoot its joint's range


def inertialised(incoming: Floats, shown: Floats, frames: int, carry: float, fps: float) -> Floats:
    """`incoming[2:]`, offset to continue from the two `shown` frames; the offset fades over `frames`.

    `carry` is how much of the difference in velocity is kept at first.
    """
    offsets = shown - incoming[:2]
    elapsed = np.arange(1, len(incoming) - 1, dtype=np.float32).reshape(-1, *[1] * (incoming.ndim - 1))
    phase = np.minimum(elapsed / frames, 1)
    fade = (1 - phase) ** 2 * (1 + 2 * phase)
    coast = carry * elapsed * np.maximum(1 - elapsed / min(frames, _LONGEST_COAST * fps), 0) ** 3
    return np.asarray(incoming[2:] + fade * offsets[1] + coast * (offsets[1] - offsets[0]), np.float32)


def inertialised_rotations(incoming: Floats, shown: Floats, frames: int, fps: float) -> Floats:
    """The same for quaternions [T, J, 4]."""
    signed = quaternions.continuous(incoming).astype(np.float32)
    # Going back in time, each shown frame takes the sign nearest to the frame after it.
    before = quaternions.continuous([signed[1], shown[1], shown[0]])[:0:-1].astype(np.float32)
    return quaternions.normalised(inertialised(signed, before, frames, 1.0, fps)).astype(np.float32)
