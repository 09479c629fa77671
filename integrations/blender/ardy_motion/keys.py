"""Writes bones' local transforms as an action's curves."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Euler, Matrix, Quaternion
from numpy.typing import ArrayLike

_CONSTANT = 1e-5  # a channel that changes by less gets one key
_LINEAR = bpy.types.Keyframe.bl_rna.properties["interpolation"].enum_items["LINEAR"].value


def key_bone(
    channels: bpy.types.ActionChannelbag, bone: bpy.types.PoseBone, bases: Sequence[Matrix], first: int
) -> None:
    """A key for each frame from `first` on, in the bone's own rotation mode."""
    group = channels.groups.get(bone.name) or channels.groups.new(bone.name)
    rotation, turns = _rotations(bone.rotation_mode, [basis.to_quaternion() for basis in bases])
    properties = {"location": [basis.translation for basis in bases], rotation: turns, "scale": [(1, 1, 1)]}
    for name, values in properties.items():
        for index, column in enumerate(np.array(values, np.float32).T):
            kept = column[:1] if np.ptp(column) < _CONSTANT else column
            curve = channels.fcurves.new(bone.path_from_id(name), index=index)
            curve.group = group
            points = curve.keyframe_points
            points.add(len(kept))
            points.foreach_set(
                "co", np.column_stack([first + np.arange(len(kept)), kept]).astype(np.float32).ravel()
            )
            points.foreach_set("interpolation", [_LINEAR] * len(kept))
            curve.update()


def _rotations(mode: str, turns: list[Quaternion]) -> tuple[str, ArrayLike]:
    """The property and its values, each as near as can be to the one before, so that nothing spins between frames."""
    for before, turn in zip([Quaternion(), *turns], turns, strict=False):
        if turn.dot(before) < 0:
            turn.negate()
    if mode == "QUATERNION":
        return "rotation_quaternion", turns
    if mode == "AXIS_ANGLE":
        return "rotation_axis_angle", [(angle, *axis) for axis, angle in map(Quaternion.to_axis_angle, turns)]
    angles = [Euler((0, 0, 0), mode)]
    for turn in turns:
        angles.append(turn.to_euler(mode, angles[-1]))
    return "rotation_euler", angles[1:]
