"""An action's keyed frames as poses, and a motion eased onto them."""

import bpy
import numpy as np
from bpy_extras.anim_utils import action_get_channelbag_for_slot
from mathutils import Quaternion

import ardy_rt

from .character import Character, quaternion, xyzw
from .stand_in import playing

_EASE_SECONDS = 0.4  # before and after a pose


def read_poses(action: bpy.types.Action, character: Character) -> dict[int, ardy_rt.Pose]:
    """By frame, in order. Keys on the object itself count too, as moves from where it is now."""
    armature = character.armature
    slot, frames = _keys_for(action, armature)
    poses, from_now = {}, armature.matrix_basis.inverted()
    with playing(armature, slot) as evaluate:
        for frame in frames:
            posed = evaluate(frame)
            moved = from_now @ posed.matrix_basis
            poses[round(frame)] = character.pose_of({b.name: moved @ b.matrix for b in posed.pose.bones})
    return poses


def _keys_for(
    action: bpy.types.Action, armature: bpy.types.Object
) -> tuple[bpy.types.ActionSlot, list[float]]:
    """The slot that the armature uses or is named in, or else the first that has keys for its bones."""
    paths = tuple(bone.path_from_id() for bone in armature.pose.bones)
    for slot in sorted(
        action.slots, key=lambda s: (armature not in s.users(), s.name_display != armature.name)
    ):
        channels = action_get_channelbag_for_slot(action, slot)
        curves = [curve for curve in (channels.fcurves if channels else ()) if not curve.mute]
        is_own = slot.name_display == armature.name or any(c.data_path.startswith(paths) for c in curves)
        frames = sorted({point.co.x for curve in curves for point in curve.keyframe_points})
        if slot.target_id_type == "OBJECT" and is_own and frames:
            return slot, frames
    raise ardy_rt.ArdyError(f"the action {action.name} has no keys for {armature.name}")


def placed(pose: ardy_rt.Pose, place: np.ndarray, turn: float) -> ardy_rt.Pose:
    """Turned about the vertical, with its hips over `place` (x, z)."""
    assert pose.skeleton is not None
    rotations = pose.rotations.copy()
    rotations[0] = xyzw(Quaternion((0, 1, 0), turn) @ quaternion(rotations[0]))
    root = (place[0], pose.positions[0, 1], place[1])
    (positions,), _ = pose.skeleton.forward_kinematics([root], rotations[None])
    return ardy_rt.Pose(positions, rotations, pose.contacts, pose.skeleton)


def eased_onto(motion: ardy_rt.Motion, poses: dict[int, ardy_rt.Pose]) -> ardy_rt.Motion:
    """The model comes near each pose, and knows no fingers. This takes out what is left. Frames count from 0."""
    root, rotations = motion.root_positions.copy(), motion.rotations.copy()
    keys, reach, frames = list(poses), _EASE_SECONDS * motion.fps, np.arange(len(motion))
    for key, before, after in zip(keys, [-np.inf, *keys], [*keys[1:], np.inf], strict=False):
        shares = np.interp(frames, [max(before, key - reach), key, min(after, key + reach)], [0, 1, 0])
        shares *= shares * (3 - 2 * shares)
        root += shares[:, None] * (poses[key].positions[0] - motion.root_positions[key])
        for joint, wanted in enumerate(poses[key].rotations):
            miss = quaternion(wanted) @ quaternion(motion.rotations[key, joint]).inverted()
            for frame in np.flatnonzero(shares):
                turn = Quaternion().slerp(miss, shares[frame])
                rotations[frame, joint] = xyzw(turn @ quaternion(rotations[frame, joint]))
    return motion.with_frames(motion.fps, root, rotations, motion.contacts, motion.hands)
