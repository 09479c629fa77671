"""Continues one stretch of motion into another without a jump."""

import numpy as np

from ardy_rt.skeleton import Floats

_LONGEST_COAST = 8  # frames; in more, a swinging limb would overshoot its joint's range


def normalised(quaternions: Floats) -> Floats:
    return quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True)


def same_sign(quaternions: Floats, like: Floats) -> Floats:
    return np.where((quaternions * like).sum(axis=-1, keepdims=True) < 0, -quaternions, quaternions)


def inertialised(incoming: Floats, shown: Floats, frames: int, carry: float) -> Floats:
    """`incoming[2:]`, offset to continue from the two `shown` frames; the offset fades over `frames`.

    `carry` is how much of the difference in velocity is kept at first.
    """
    offsets = shown - incoming[:2]
    elapsed = np.arange(1, len(incoming) - 1, dtype=np.float32).reshape(-1, *[1] * (incoming.ndim - 1))
    phase = np.minimum(elapsed / frames, 1)
    fade = (1 - phase) ** 2 * (1 + 2 * phase)
    coast = carry * elapsed * np.maximum(1 - elapsed / min(frames, _LONGEST_COAST), 0) ** 3
    return np.asarray(incoming[2:] + fade * offsets[1] + coast * (offsets[1] - offsets[0]), np.float32)


def inertialised_rotations(incoming: Floats, shown: Floats, frames: int) -> Floats:
    """The same for quaternions [T, J, 4]."""
    flips = np.where((incoming[1:] * incoming[:-1]).sum(axis=-1, keepdims=True) < 0, -1, 1)
    incoming = np.concatenate([incoming[:1], incoming[1:] * np.cumprod(flips, axis=0).astype(np.float32)])
    return normalised(inertialised(incoming, same_sign(shown, same_sign(shown[1], incoming[1])), frames, 1.0))
