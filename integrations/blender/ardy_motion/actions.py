"""Turns a motion into an action, and checks that the armature plays it."""

from collections.abc import Mapping

import bpy
import numpy as np
from mathutils import Matrix

import ardy_rt

from . import rigify
from .character import Character
from .keys import key_bone
from .rigify import Tracks
from .stand_in import play, playing

# In hip heights.
_EXACT = 0.002
_TOLERABLE = 0.02
_TOLERABLE_IN_RIGIFY = 0.1  # whose IK shortens a bent limb
_MOST_ROUNDS = 3


def write_action(
    character: Character, motion: ardy_rt.Motion, still: ardy_rt.Motion, first: int, travel: str
) -> bpy.types.Action:
    """A new action from frame `first` on. `still` is the motion in place, and `travel` is as in the settings."""
    armature = character.armature
    joints = character.bone_matrices(still if travel == "NONE" else motion)
    joints = {name: joints[name] for name in _moving_joints(motion)}
    hips = motion.skeleton.names[0]
    targets = rigify.controls(armature, joints) if rigify.is_generated(armature) else dict(joints)
    hips_in_place = character.bone_matrices(still)[hips] if travel == "ROOT" else joints[hips]
    targets |= _carriers(armature.data.bones[hips], joints[hips], hips_in_place)

    action = bpy.data.actions.new(motion.text or "ARDY motion")
    try:
        # With the old slot's name, Blender finds each action's slot as the user switches between them.
        old = armature.animation_data and armature.animation_data.action_slot
        slot = action.slots.new("OBJECT", old.name_display if old else armature.name)
        channels = action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True)
        _key_until_met(character, channels, first, targets, joints)
    except BaseException:
        bpy.data.actions.remove(action)
        raise
    action.use_frame_range, action.use_cyclic = True, motion.is_loop
    action.frame_range = first, first + len(motion) - 1
    for event in motion.events:
        action.pose_markers.new(f"{event.action} {event.name}").frame = first + round(event.time * motion.fps)
    # A curve can repeat further along a line, but not further round a turn.
    if motion.is_loop and (joints[hips][0].to_3x3() - joints[hips][-1].to_3x3()).median_scale < 1e-2:
        for curve in channels.fcurves:
            cycles = curve.modifiers.new("CYCLES")
            if curve.data_path.endswith("location"):
                cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
    return action


def assign(action: bpy.types.Action, armature: bpy.types.Object) -> None:
    """Blender drops an action that nothing uses when it saves, so the old and the new one get a fake user."""
    for each in (armature.animation_data_create().action, action):
        if each is not None and each.is_editable:
            each.use_fake_user = True
    play(armature, action.slots[0])


def _moving_joints(motion: ardy_rt.Motion) -> list[str]:
    """The hips first. What stays at rest, such as hair or a face, is left to the animator."""
    skeleton = motion.skeleton
    turns = motion.rotations * np.sign((motion.rotations * skeleton.rest_rotations).sum(axis=-1))[..., None]
    moves = np.abs(turns - skeleton.rest_rotations).max(axis=(0, 2)) > 1e-4
    for joint in range(len(skeleton) - 1, 0, -1):
        moves[skeleton.parents[joint]] |= moves[joint]
    return [name for name, does in zip(skeleton.names, moves, strict=True) if does]


def _carriers(hips: bpy.types.Bone, track: list[Matrix], in_place: list[Matrix]) -> Tracks:
    """The bones above the hips that must move: the top one takes whatever `in_place` lacks."""
    tracks: Tracks = {}
    for top in hips.parent_recursive[-1:]:
        tracks[top.name] = [a @ b.inverted() @ top.matrix_local for a, b in zip(track, in_place, strict=True)]
    # A connected bone has no location of its own, so its parent has to bring it.
    shifts, bone = [Matrix.Translation(matrix.translation - hips.head_local) for matrix in track], hips
    while bone.use_connect and (bone := bone.parent):
        tracks[bone.name] = [shift @ bone.matrix_local for shift in shifts]
    return tracks


def _key_until_met(
    character: Character, channels: bpy.types.ActionChannelbag, first: int, targets: Tracks, joints: Tracks
) -> None:
    """Keys the `targets`, and raises unless the `joints` then play as given. Both are in the armature's space.

    A keyed bone's parent may be moved by constraints, in a way that depends on other keys. So each round
    plays the keys, and makes them again for the parents as they were seen. A plain armature needs one round.
    """
    armature, frames = character.armature, len(next(iter(joints.values())))
    above = {each.name for name in targets for each in armature.data.bones[name].parent_recursive}
    is_rigify = rigify.is_generated(armature)
    resting = rigify.at_rest(armature, above) if is_rigify else above
    needed = above | targets.keys()
    bones = sorted(
        (b for b in armature.data.bones if b.name in needed), key=lambda b: len(b.parent_recursive)
    )
    size = character.height / character.to_rig.median_scale
    seen: list[dict[str, Matrix]] = [{}] * frames
    for _ in range(_MOST_ROUNDS):
        bases = [
            _bases(bones, {name: own[at] for name, own in targets.items()}, seen[at]) for at in range(frames)
        ]
        channels.fcurves.clear()
        for bone in armature.pose.bones:
            if bone.name in targets:
                key_bone(channels, bone, [each[bone.name] for each in bases], first)
            elif bone.name in resting:
                key_bone(channels, bone, [Matrix()], first)
        with playing(armature, channels.slot) as evaluate:
            posed = (evaluate(first + at).pose.bones for at in range(frames))
            seen = [{name: own[name].matrix.copy() for name in needed | joints.keys()} for own in posed]
        misses = {
            name: max((a.translation - b[name].translation).length for a, b in zip(own, seen, strict=True))
            / size
            for name, own in joints.items()
        }
        if max(misses.values()) < _EXACT:
            return
    for name, miss in misses.items():
        if miss > (_TOLERABLE_IN_RIGIFY if is_rigify else _TOLERABLE):
            remedy = "select its metarig" if is_rigify else _remedy(armature.pose.bones[name])
            raise ardy_rt.ArdyError(f"the bone {name!r} does not follow its keys: {remedy}")


def _bases(
    bones: list[bpy.types.Bone], targets: Mapping[str, Matrix], seen: Mapping[str, Matrix]
) -> dict[str, Matrix]:
    """The local transforms that put bones on their `targets`, if the others keep to their parents as `seen`."""
    poses, bases = dict(targets), {}
    for bone in bones:
        if bone.name in targets:
            bases[bone.name] = _converted(bone, targets[bone.name], poses, to_local=True)
        else:
            basis = _converted(bone, seen[bone.name], seen, to_local=True) if seen else Matrix()
            poses[bone.name] = _converted(bone, basis, poses, to_local=False)
    return bases


def _converted(bone: bpy.types.Bone, matrix: Matrix, poses: Mapping[str, Matrix], to_local: bool) -> Matrix:
    above = bone.parent
    parent = {"parent_matrix": poses[above.name], "parent_matrix_local": above.matrix_local} if above else {}
    return bone.convert_local_to_pose(matrix, bone.matrix_local, invert=to_local, **parent)


def _remedy(bone: bpy.types.PoseBone) -> str:
    for each in (bone, *bone.parent_recursive, *bone.children_recursive):
        for constraint in each.constraints:
            if constraint.enabled and constraint.influence:
                return f"switch off the constraint {constraint.name!r} on {each.name!r}"
    return "switch off its drivers, or disconnect it from its parent"
