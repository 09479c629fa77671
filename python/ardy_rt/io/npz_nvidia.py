"""The archives that NVIDIA's ARDY and Kimodo write. They name no skeleton, so its joint count must tell."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ardy_rt.checks import number, numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.blocks import in_blocks
from ardy_rt.geometry.figures import figures
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.io.npz_fingers import our_contacts, without_held_fingers
from ardy_rt.limits import LONGEST_DURATION, MOST_FRAMES, MOST_JOINT_FRAMES, check_limit

ROTATIONS = ("local_rot_mats", "global_rot_mats")
_KIMODO_FPS = 30  # on every skeleton, and its files do not say so
_FURTHEST_OFF = 0.02  # metres from a joint in the file to where the skeleton puts it
# Kimodo also animates SMPL-X's body. Its bones depend on its shape, so they are measured in the file.
_SMPL_NAMES = [
    *("pelvis", "left_hip", "right_hip", "spine1", "left_knee", "right_knee", "spine2", "left_ankle"),
    *("right_ankle", "spine3", "left_foot", "right_foot", "neck", "left_collar", "right_collar", "head"),
    *("left_shoulder", "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist"),
]
_SMPL_PARENTS = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]
_SMPL_TOE_HEIGHT = 0.02  # metres


def motion_in(archive: Mapping[str, Any], mapping: Mapping[str, str]) -> Frames:
    key = next(key for key in ROTATIONS if key in archive)
    matrices = _one_sample(archive, key, None, None, 3, 3)
    frames, joints = matrices.shape[:2]
    check_limit("it", frames, "frames", MOST_FRAMES)
    check_limit("it", frames * joints, "joint frames", MOST_JOINT_FRAMES)
    known = _skeleton_with(joints)
    if not frames or np.abs(matrices).max() > 1.1 or np.linalg.det(matrices).min() < 0.9:
        raise ArdyError(f"its {key} are not rotations")
    rotations = in_blocks(quaternions.from_matrix, matrices)
    if key == "global_rot_mats":
        rotations = known.local_rotations(rotations)
    posed = _one_sample(archive, "posed_joints", frames, joints, 3)
    offsets = known.offsets if known.offsets.any() else _measured_offsets(known, rotations[0], posed[0])
    motion = Frames(
        Skeleton(known.names, known.parents, offsets, mapping=mapping),
        number("fps", np.squeeze(archive.get("fps", _KIMODO_FPS))),
        posed[:, 0],
        rotations,
        our_contacts(_one_sample(archive, "foot_contacts", frames, None)),
        text=str(archive.get("text", "")),
    )
    check_limit("it", motion.duration, "seconds", LONGEST_DURATION)
    if (off := np.median(np.abs(motion.positions - posed).max(axis=(1, 2)))) > _FURTHEST_OFF:
        raise ArdyError(
            f"its {joints} joints are not those of NVIDIA's skeleton: one is {off:.2g} m out of place"
        )
    return without_held_fingers(motion)


def _skeleton_with(joints: int) -> Skeleton:
    """SMPL-X comes without offsets."""
    skeletons = [Skeleton(_SMPL_NAMES, _SMPL_PARENTS, np.zeros((len(_SMPL_NAMES), 3)))]
    skeletons += [
        each for figure in figures().values() for each in (figure.skeleton, figure.in_files.skeleton)
    ]
    known = {len(each): each for each in skeletons}
    if joints not in known:
        counts = ", ".join(map(str, sorted(known)))
        raise ArdyError(f"it names no skeleton and has {joints} joints; those that are known have {counts}")
    return known[joints]


def _measured_offsets(skeleton: Skeleton, rotations: Floats, positions: Doubles) -> Doubles:
    """The bones in one pose, under a root that stands them on the floor."""
    _, (turns,) = skeleton.forward_kinematics(positions[:1], rotations[None])
    parents = skeleton.parents.clip(0)
    offsets = quaternions.rotate(quaternions.inverse(turns[parents]), positions - positions[parents])
    rest, _ = Skeleton(skeleton.names, skeleton.parents, offsets).rest_pose()
    offsets[0, 1] = _SMPL_TOE_HEIGHT - rest[:, 1].min()
    return offsets


def _one_sample(archive: Mapping[str, Any], key: str, *shape: int | None) -> Doubles:
    """The array, without the batch of one that a model's own output has."""
    if key not in archive:
        raise ArdyError(f"it has no {key}")
    array = np.asarray(archive[key])
    array = array[0] if array.ndim > len(shape) and len(array) == 1 else array
    return numbers(key, array.astype(np.uint8) if array.dtype == bool else array, *shape)
