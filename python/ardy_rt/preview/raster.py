"""Finds the pixels that triangles cover, with NumPy alone."""

from collections.abc import Iterator

import numpy as np

from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.io.gltf_meshes import Indices

_PIXELS_AT_ONCE = 2**20


def signed_areas(corners: Doubles) -> Doubles:
    """Twice those of triangles [F, 3, 2]. With y pointing down, one that goes anticlockwise is negative."""
    (ax, ay), (bx, by) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return np.asarray(ax * by - ay * bx)


def _runs(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """All the numbers in each range, after the index of their range."""
    counts = np.maximum(ends - starts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts + counts - np.cumsum(counts))[owners]


def _pixel(places: Doubles, size: int) -> Indices:
    """The first whose centre is not before each of `places`."""
    return np.ceil(places - 0.5).clip(0, size).astype(np.intp)


def covered(corners: Doubles, canvas: tuple[int, int]) -> Iterator[tuple[Indices, Indices, Indices]]:
    """The triangle, x and y of each pixel centre in each triangle [F, 3, 2], in batches of bounded size."""
    x, y = np.take_along_axis(corners, corners[..., 1:].argsort(axis=1), axis=1).T
    top, bottom = _pixel(y[0], canvas[1]), _pixel(y[2], canvas[1])
    widths = 1 + np.minimum(np.ptp(x, axis=0), canvas[0])
    batches = np.cumsum((bottom - top) * widths) // _PIXELS_AT_ONCE
    for batch in np.split(np.arange(len(top)), np.flatnonzero(np.diff(batches)) + 1):
        owners, rows = _runs(top[batch], bottom[batch])
        faces, level = batch[owners], rows + 0.5
        (x0, x1, x2), (y0, y1, y2) = x[:, faces], y[:, faces]
        long = x0 + (level - y0) * (x2 - x0) / (y2 - y0)
        far_x, far_y = np.where(level < y1, (x0, y0), (x2, y2))
        short = x1 + (level - y1) * (far_x - x1) / (far_y - y1)
        spans, columns = _runs(*(_pixel(side(long, short), canvas[0]) for side in (np.minimum, np.maximum)))
        yield faces[spans], columns, rows[spans]


def shares(corners: Doubles, x: Indices, y: Indices) -> Doubles:
    """Barycentric coordinates [N, 3] of pixel centres, each in its own triangle [N, 3, 2]."""
    (ax, bx, cx), (ay, by, cy) = corners[..., 0].T - (x + 0.5), corners[..., 1].T - (y + 0.5)
    areas = np.abs([bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx]) + 1e-12
    return np.asarray((areas / areas.sum(axis=0)).T)
