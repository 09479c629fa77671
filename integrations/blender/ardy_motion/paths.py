"""A curve as a path, and how fast to go along it."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import NDArray

import ardy_rt

from .character import Character

Numbers = NDArray[np.float64]

_SWAY_SECONDS = 1.0  # over which the hips' sway cancels out
_CORNER = (
    0.5  # in hip heights to each side, over which a corner is rounded off; feet would slide in a sharp one
)
_SLOWEST = 0.15  # in hip heights a second; less than this is standing
_WALKING = 1.2  # likewise


class Path:
    """`points` [N, 2] are on the rig's floor, at `distances` [N] along it."""

    def __init__(self, curve: bpy.types.Object, character: Character) -> None:
        if curve.type != "CURVE" or len(curve.data.splines) != 1:
            raise ardy_rt.ArdyError(f"the path {curve.name} must be a curve with one spline")
        to_rig = character.to_rig @ character.armature.matrix_world.inverted() @ curve.matrix_world
        points = np.array([(to_rig @ point).xz for point in _centre_line(curve.data)]).reshape(-1, 2)
        steps = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
        if steps.sum() < 1e-3:
            raise ardy_rt.ArdyError(f"the path {curve.name} has no length over the floor")
        kept = np.append(0, np.flatnonzero(steps > 1e-6))
        self.points, self.distances = points[kept], np.cumsum(steps)[kept]
        self.length = float(self.distances[-1])
        self._corner = _CORNER * character.height

    def places(self, distances: Numbers) -> Numbers:
        """[N, 2], with corners cut."""
        reach = np.minimum(distances, self.length - distances).clip(0, self._corner)
        return np.asarray(self._on_curve(distances + np.linspace(-reach, reach, 15)).mean(axis=0))

    def directions(self, distances: Numbers) -> Numbers:
        """As headings."""
        x, z = (self._on_curve(distances + self._corner) - self._on_curve(distances - self._corner)).T
        return np.asarray(np.arctan2(x, z))

    def _on_curve(self, distances: Numbers) -> Numbers:
        return np.stack([np.interp(distances, self.distances, axis) for axis in self.points.T], axis=-1)


def _centre_line(curve: bpy.types.Curve) -> list[Vector]:
    """Without any bevel or fill. A closed curve ends where it starts."""
    line = curve.copy()
    item = bpy.data.objects.new("ARDY path", line)
    try:
        line.dimensions, line.bevel_object = "3D", None
        line.bevel_depth = line.extrude = line.offset = 0
        line.splines[0].resolution_u = 64
        points = [vertex.co.copy() for vertex in item.to_mesh().vertices]
    finally:
        bpy.data.batch_remove([item, line])
    return points + points[: int(curve.splines[0].use_cyclic_u)]


@dataclass(frozen=True)
class Pace:
    """How a motion travels when it has no path. A path is covered in the same rhythm, so that steps suit the speed."""

    times: Numbers
    distances: Numbers
    top_speed: float
    bearing: float  # from where it faces to where it goes: about pi for a backward walk

    @staticmethod
    def of(motion: ardy_rt.Motion, may_travel: bool) -> "Pace":
        size, times = float(motion.skeleton.offsets[0, 1]), np.arange(len(motion)) / motion.fps
        frames, reach = np.arange(len(motion)), round(_SWAY_SECONDS * motion.fps / 2)
        before, after = np.maximum(frames - reach, 0), np.minimum(frames + reach, frames[-1])
        x, _, z = (motion.root_positions[after] - motion.root_positions[before]).T
        speeds = np.hypot(x, z) * motion.fps / np.maximum(after - before, 1)
        speeds[speeds < _SLOWEST * size] = 0
        velocities = speeds * np.exp(1j * (np.arctan2(x, z) - motion.headings))
        is_setting_off = np.cumsum(speeds) / motion.fps < size
        if is_setting_off.all() or not may_travel:
            # An action that stays where it is, such as a wave, is carried along.
            return Pace(times, _WALKING * size * times, _WALKING * size, 0)
        bearing = float(np.angle(velocities[is_setting_off].sum()))
        # What goes back, as the hips do in sitting down, goes back along the path too.
        is_back = np.cos(np.angle(velocities) - bearing) < -0.5
        distances = np.append(0, np.cumsum(np.where(is_back, -speeds, speeds)[1:])) / motion.fps
        return Pace(times, distances, float(np.quantile(speeds[speeds > 0], 0.9)), bearing)
