"""Quaternion arithmetic for file formats and rigs, on arrays whose last axis is (x, y, z, w)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
IDENTITY.flags.writeable = False


def multiply(a: ArrayLike, b: ArrayLike) -> Doubles:
    """The rotation `b` followed by `a`."""
    ax, ay, az, aw = np.moveaxis(np.asarray(a, np.float64), -1, 0)
    bx, by, bz, bw = np.moveaxis(np.asarray(b, np.float64), -1, 0)
    parts = [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
    return np.stack(parts, axis=-1)


def inverse(rotations: ArrayLike) -> Doubles:
    return np.asarray(np.multiply(rotations, (-1, -1, -1, 1)), np.float64)


def rotate(rotations: ArrayLike, vectors: ArrayLike) -> Doubles:
    """`vectors` [..., 3], each turned by its rotation."""
    return np.asarray((to_matrices(rotations) @ np.asarray(vectors, np.float64)[..., None])[..., 0])


def unit(vectors: ArrayLike) -> Doubles:
    """Directions [..., 3]; zero for a zero vector."""
    array = np.asarray(vectors, np.float64)
    return np.asarray(array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), 1e-30))


def swing(start: ArrayLike, end: ArrayLike) -> Doubles:
    """The shortest turn from one direction [3] to another; identity if either is zero."""
    a, b = np.asarray(start, np.float64), np.asarray(end, np.float64)
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    if lengths == 0:
        return IDENTITY
    if a @ b < (1e-9 - 1) * lengths:
        return normalised([*np.cross(a, np.eye(3)[np.abs(a).argmin()]), 0])
    return normalised([*np.cross(a, b), lengths + a @ b])


def mean(rotations: ArrayLike) -> Doubles:
    """The average [..., 4] of rotations [T, ..., 4], whatever their signs."""
    samples = np.asarray(rotations, np.float64)
    return np.asarray(
        np.linalg.eigh(np.einsum("t...i,t...j->...ij", samples, samples))[1][..., -1], np.float64
    )


def from_matrix(matrix: Doubles) -> Doubles:
    """The rotations [..., 4] nearest to matrices [..., 3, 3] that act on column vectors."""
    flipped, trace = matrix.swapaxes(-1, -2), np.trace(matrix, axis1=-2, axis2=-1)[..., None, None]
    skew = (matrix - flipped)[..., None, [2, 0, 1], [1, 2, 0]]
    fit = np.block([[matrix + flipped - trace * np.eye(3), skew.swapaxes(-1, -2)], [skew, trace]])
    rotation = np.linalg.eigh(fit)[1][..., -1]
    return np.asarray(np.where(rotation[..., 3:] < 0, -rotation, rotation), np.float64)


def from_euler(order: str, angles: Doubles) -> Doubles:
    """`angles` [..., len(order)] are radians; the order "zyx" means R = Rz Ry Rx on column vectors."""
    result = np.zeros((*angles.shape[:-1], 4))
    result[..., 3] = 1.0
    for column, axis in enumerate(order):
        turn = np.zeros_like(result)
        turn[..., "xyz".index(axis)] = np.sin(angles[..., column] / 2)
        turn[..., 3] = np.cos(angles[..., column] / 2)
        result = multiply(result, turn) if column else turn
    return result


def from_rotation_vectors(vectors: ArrayLike) -> Doubles:
    """Each of `vectors` [..., 3] is an axis times an angle in radians."""
    axes = np.asarray(vectors, np.float64)
    half_angles = np.linalg.norm(axes, axis=-1, keepdims=True) / 2
    return np.concatenate([axes * np.sinc(half_angles / np.pi) / 2, np.cos(half_angles)], axis=-1)


def to_rotation_vectors(rotations: Doubles) -> Doubles:
    """Axes times angles [..., 3], the short way round."""
    axes, w = np.split(rotations * np.where(rotations[..., 3:] < 0, -1, 1), [3], axis=-1)
    half_angles = np.arctan2(np.linalg.norm(axes, axis=-1, keepdims=True), w)
    return np.asarray(2 * axes / np.sinc(half_angles / np.pi))


def _dot(a: Doubles, b: Doubles) -> Doubles:
    """[..., 1]. NumPy's `sum` and `norm` are several times slower along so short an axis."""
    return np.asarray(np.einsum("...i,...i", a, b))[..., None]


def normalised(rotations: ArrayLike) -> Doubles:
    result = np.array(rotations, dtype=np.float64)
    result /= np.sqrt(_dot(result, result))
    return result


def continuous(rotations: ArrayLike) -> Doubles:
    """The same rotations [T, ..., 4], signed so that each frame is the short way from the one before."""
    result = normalised(rotations)
    flips = _dot(result[1:], result[:-1]) < 0
    result[1:] *= np.cumprod(np.where(flips, -1, 1), axis=0)
    return result


def slerp(start: ArrayLike, end: ArrayLike, share: float | Doubles) -> Doubles:
    """Turns the short way at a constant rate: `start` at a `share` of 0, `end` at 1."""
    a, b = continuous(np.array([start, end]))
    half_turns = np.arccos(np.minimum(_dot(a, b), 1.0)) / np.pi
    # sinc keeps the weights finite when the two rotations are equal.
    return normalised(
        a * ((1 - share) * np.sinc((1 - share) * half_turns)) + b * (share * np.sinc(share * half_turns))
    )


def to_matrices(rotations: ArrayLike) -> Doubles:
    """Matrices [..., 3, 3] that act on column vectors."""
    x, y, z, w = np.moveaxis(normalised(rotations), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def to_continuous_euler(order: str, rotations: ArrayLike) -> Doubles:
    """Radians [T, 3] for one joint's rotations [T, 4], each frame as near as can be to the one before."""
    i, j, k = ("xyz".index(axis) for axis in order)
    sign = 1 if order in ("xyz", "yzx", "zxy") else -1
    m = to_matrices(rotations)
    first = np.arctan2(-sign * m[:, j, k], m[:, k, k])
    middle = np.arctan2(sign * m[:, i, k], np.hypot(m[:, j, k], m[:, k, k]))
    # Solving for the last angle given the first stays exact in gimbal lock, where the first is arbitrary.
    row = np.cos(first)[:, None] * m[:, j] + sign * np.sin(first)[:, None] * m[:, k]
    last = np.arctan2(sign * row[:, i], row[:, j])

    # Every rotation has a second set of angles, which takes over when the middle one passes 90 degrees.
    angles = np.stack([first, middle, last], axis=-1)
    twins = np.pi + angles * (1, -1, 1)
    crossings = np.cos(twins[1:] - angles[:-1]).sum(axis=-1) > np.cos(angles[1:] - angles[:-1]).sum(axis=-1)
    angles[1:] = np.where(np.cumsum(crossings)[:, None] % 2, twins[1:], angles[1:])
    return np.asarray(np.unwrap(angles, axis=0), dtype=np.float64)
