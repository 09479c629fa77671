"""An armature as an ardy-rt rig, and the way between their two spaces."""

import math
from collections.abc import Mapping

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector
from numpy.typing import ArrayLike

import ardy_rt

from . import rigify
from .skin import lower_skin, rest_meshes

# Shares of the body's height.
_NEAR_FLOOR = 0.1
_FEET = 0.25


def xyzw(rotation: Quaternion) -> tuple[float, float, float, float]:
    return rotation.x, rotation.y, rotation.z, rotation.w


def quaternion(xyzw: ArrayLike) -> Quaternion:
    x, y, z, w = np.asarray(xyzw).tolist()
    return Quaternion((w, x, y, z))


class Character:
    """`to_rig` leads from the armature's space to the rig's, which is in metres with Y up and the floor at 0.

    The two move together, so the object may be placed, parented and scaled in any way. At rest the hips are over
    `home` (x, z) at `height`, and the body faces `heading`.
    """

    def __init__(self, armature: bpy.types.Object, scene: bpy.types.Scene) -> None:
        if armature.data.pose_position == "REST":
            raise ardy_rt.ArdyError(f"{armature.name} is shown in Rest Position: switch it to Pose Position")
        metres = abs(armature.matrix_world.determinant()) ** (1 / 3) * scene.unit_settings.scale_length
        if metres == 0:
            raise ardy_rt.ArdyError(f"{armature.name} has a scale of 0")
        self.armature = armature
        bones = _body_bones(armature)
        upright = _upright(armature) @ Matrix.Scale(metres, 4)
        floor, stature = _floor(armature, bones, upright)
        self.to_rig = Matrix.Translation((0, -floor, 0)) @ upright
        self.rig = self._rig_of(bones, stature)

        skeleton = self.rig.skeleton
        self.height = float(skeleton.offsets[0, 1])
        hips = self._in_rig(armature.data.bones[skeleton.names[0]].matrix_local)
        # The rig's rest pose has been turned to face +Z.
        left = hips.to_quaternion() @ quaternion(skeleton.rest_rotations[0]).inverted() @ Vector((1, 0, 0))
        self.home, self.heading = np.array(hips.translation.xz), math.atan2(-left.z, left.x)

    def _in_rig(self, matrix: Matrix) -> Matrix:
        position, rotation, _ = (self.to_rig @ matrix).decompose()
        return Matrix.LocRotScale(position, rotation, None)

    def _rig_of(self, bones: list[bpy.types.Bone], stature: float) -> ardy_rt.Rig:
        rows = {bone.name: row for row, bone in enumerate(bones)}
        parents = [
            next((rows[b.name] for b in bone.parent_recursive if b.name in rows), -1) for bone in bones
        ]
        rest = [self._in_rig(bone.matrix_local) for bone in bones]
        local = [
            own if row < 0 else rest[row].inverted() @ own for own, row in zip(rest, parents, strict=True)
        ]
        mapping = self.armature.ardy.mapping
        try:
            return ardy_rt.Rig.from_joints(
                list(rows),
                parents,
                [each.translation[:] for each in local],
                rest_rotations=[xyzw(each.to_quaternion()) for each in local],
                mesh=lower_skin(self.armature, self.to_rig, rows, _FEET * stature),
                mapping=bpy.path.abspath(mapping) if mapping else None,
            )
        except ardy_rt.ArdyError as error:
            reason = str(error).replace("--mapping", "the Bone Mapping file")
            raise ardy_rt.ArdyError(f"{self.armature.name}: {reason}") from error

    def bone_matrices(self, motion: ardy_rt.Motion) -> dict[str, list[Matrix]]:
        """Each joint in each frame, in the armature's space."""
        skeleton, back = self.rig.skeleton, self.to_rig.inverted()
        turn = back.to_quaternion()
        positions, rotations = skeleton.forward_kinematics(motion.root_positions, motion.rotations)
        return {
            name: [
                Matrix.LocRotScale(back @ Vector(position), turn @ quaternion(rotation), None)
                for position, rotation in zip(positions[:, joint].tolist(), rotations[:, joint], strict=True)
            ]
            for joint, name in enumerate(skeleton.names)
        }

    def pose_of(self, matrices: Mapping[str, Matrix]) -> ardy_rt.Pose:
        """From each joint's matrix in the armature's space."""
        skeleton = self.rig.skeleton
        joints = [self._in_rig(matrices[name]) for name in skeleton.names]
        (rotations,) = skeleton.local_rotations([[xyzw(each.to_quaternion()) for each in joints]])
        positions = np.array([each.translation for each in joints], np.float32)
        return ardy_rt.Pose(positions, rotations, np.zeros(4, bool), skeleton)


def _body_bones(armature: bpy.types.Object) -> list[bpy.types.Bone]:
    """The deform bones and those above them. Controls are left out, since they have the names of limbs too."""
    bones = armature.data.bones
    if rigify.is_generated(armature):
        return [bone for bone in bones if bone.name.startswith(rigify.DEFORM)]
    kept = {each.name for bone in bones if bone.use_deform for each in (bone, *bone.parent_recursive)}
    return [bone for bone in bones if bone.name in kept or not kept]


def _upright(armature: bpy.types.Object) -> Matrix:
    """Turns whichever of the armature's axes points up in the scene to Y."""
    rise = np.array(armature.matrix_world.to_3x3().normalized().row[2])
    axis = int(np.abs(rise).argmax())
    up, left = np.sign(rise[axis]) * np.eye(3)[axis], np.eye(3)[int(axis == 0)]
    return Matrix([left, up, np.cross(left, up)]).to_4x4()


def _floor(armature: bpy.types.Object, bones: list[bpy.types.Bone], upright: Matrix) -> tuple[float, float]:
    """Its height, and the body's above it. It is at the object's origin if the feet are near, and else under them."""
    heights = [(upright @ bone.head_local).y for bone in bones]
    heights += [points[:, 1].min() for _, points in rest_meshes(armature, upright) if len(points)]
    lowest, highest = float(min(heights, default=0)), float(max(heights, default=0))
    return 0 if abs(lowest) < _NEAR_FLOOR * (highest - lowest) else lowest, highest - lowest
