"""A generated Rigify rig's deform bones obey constraints, so the keys go on its controls."""

import math
import re

import bpy
from mathutils import Matrix, Vector

Tracks = dict[str, list[Matrix]]  # by bone, a matrix for each frame

DEFORM = "DEF-"
_MECHANISMS = (DEFORM, "MCH-", "ORG-")
# What follows a deform bone such as DEF-thigh.L. Limbs get both kinds of control, so they play in IK or in FK.
_FK = ("{0}{1}", "{0}_fk{1}", "tweak_{0}{1}")
_IK = ("{0}_ik{1}", "{0}_ik_target{1}")
_LIMBS = {"upper_arm": ("forearm", "hand"), "thigh": ("shin", "foot")}
_SLIGHT_BEND = 0.1  # radians, below which a limb says little about where its hinge is
# Controls that add to those, and so must be at rest.
_ADDITIVE = re.compile(r"hips|chest|\w+_tweak\..+|foot_(heel|spin)_ik\..|(f_\w+|thumb)\.01_master\..")


def is_generated(armature: bpy.types.Object) -> bool:
    bones = armature.data.bones
    return "rig_id" in armature.data and "torso" in bones and f"{DEFORM}spine" in bones


def controls(armature: bpy.types.Object, joints: Tracks) -> Tracks:
    """Where the controls must be, for the deform bones to move as `joints`, which begin with the hips."""
    bones, tracks = armature.data.bones, {}

    def follow(name: str, joint: str, track: list[Matrix]) -> None:
        if name in bones:
            offset = bones[joint].matrix_local.inverted() @ bones[name].matrix_local
            tracks[name] = [matrix @ offset for matrix in track]

    follow("torso", *next(iter(joints.items())))
    for joint, track in joints.items():
        part, dot, rest = joint.removeprefix(DEFORM).partition(".")
        lower = [f"{DEFORM}{each}.{rest}" for each in _LIMBS.get(part, ())]
        is_limb = bool(lower) and joints.keys() >= set(lower)
        hinged = _hinged(bones, joints, [joint, *lower]) if is_limb else track
        for form in (*_FK, *_IK):
            follow(form.format(part, dot + rest), joint, hinged if form in _IK else track)
        for name in ("neck", "head") if part == "spine" else ():
            if name in bones and (bones[name].head_local - bones[joint].head_local).length < 1e-4:
                follow(name, joint, track)
    return tracks


def _hinged(bones: bpy.types.ArmatureBones, joints: Tracks, limb: list[str]) -> list[Matrix]:
    """The limb's upper bone, rolled so that the limb bends about the one axis that its IK has."""

    def bend(upper: Matrix, *lower: Matrix) -> Vector:
        middle, end = (upper.inverted() @ each.translation for each in lower)
        return middle.normalized().cross((end - middle).normalized())

    hinge, track = bend(*(bones[name].matrix_local for name in limb)).normalized(), []
    for frame in zip(*(joints[name] for name in limb), strict=True):
        axis = bend(*frame) + _SLIGHT_BEND * hinge
        track.append(frame[0] @ Matrix.Rotation(math.atan2(hinge.cross(axis).y, hinge.dot(axis)), 4, "Y"))
    return track


def at_rest(armature: bpy.types.Object, above: set[str]) -> set[str]:
    """The controls to key at rest, given the bones `above` those that move."""
    additive = {bone.name for bone in armature.data.bones if _ADDITIVE.fullmatch(bone.name)}
    return {name for name in above | additive if not name.startswith(_MECHANISMS)}
