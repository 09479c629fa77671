"""The archives that NVIDIA's ARDY and Kimodo write. They name no skeleton, so its joint count must tell."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ardy_rt.checks import number, numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.blocks import in_blocks
from ardy_rt.geometry.figures import figure_with, figures
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.limits import LONGEST_DURATION, MOST_FRAMES, MOST_JOINT_FRAMES, check_limit

ROTATIONS = ("local_rot_mats", "global_rot_mats")
_KIMODO_FPS = 30  # on every skeleton, and its files do not say so
_FURTHEST_OFF = 0.02  # metres from a joint in the file to where the skeleton puts it


def motion_in(archive: Mapping[str, Any], mapping: Mapping[str, str]) -> Frames:
    key = next(key for key in ROTATIONS if key in archive)
    matrices = _one_sample(archive, key, None, None, 3, 3)
    frames, joints = matrices.shape[:2]
    check_limit("it", frames, "frames", MOST_FRAMES)
    check_limit("it", frames * joints, "joint frames", MOST_JOINT_FRAMES)
    if (figure := figure_with(joints)) is None:
        known = {len(each) for own in figures().values() for each in (own.skeleton, own.in_files.skeleton)}
        counts = ", ".join(map(str, sorted(known)))
        raise ArdyError(f"it names no skeleton and has {joints} joints; those that are known have {counts}")
    known_as = figure.skeleton if joints == len(figure.skeleton) else figure.in_files.skeleton
    skeleton = Skeleton(known_as.names, known_as.parents, known_as.offsets, mapping=mapping)
    if not frames or np.abs(matrices).max() > 1.1 or np.linalg.det(matrices).min() < 0.9:
        raise ArdyError(f"its {key} are not rotations")
    rotations = in_blocks(quaternions.from_matrix, matrices)
    if key == "global_rot_mats":
        rotations = skeleton.local_rotations(rotations)

    posed = _one_sample(archive, "posed_joints", frames, joints, 3) if "posed_joints" in archive else None
    root = _one_sample(archive, "root_positions", frames, 3) if posed is None else posed[:, 0]
    contacts = _one_sample(archive, "foot_contacts", frames, None)
    if contacts.shape[1] == len(feet := figure.in_files.feet):
        contacts = contacts[:, [feet.index(foot) for foot in range(4)]]
    fps = number("fps", np.squeeze(archive.get("fps", _KIMODO_FPS)))
    motion = Frames(skeleton, fps, root, rotations, contacts, text=str(archive.get("text", "")))
    check_limit("it", motion.duration, "seconds", LONGEST_DURATION)
    if (
        posed is not None
        and (off := np.median(np.abs(motion.positions - posed).max(axis=(1, 2)))) > _FURTHEST_OFF
    ):
        raise ArdyError(f"it has {joints} joints, as {figure.name} has, but one is {off:.2g} m out of place")
    return motion


def _one_sample(archive: Mapping[str, Any], key: str, *shape: int | None) -> Doubles:
    """The array, without the batch of one that a model's own output has."""
    if key not in archive:
        raise ArdyError(f"it has no {key}")
    array = np.asarray(archive[key])
    array = array[0] if array.ndim > len(shape) and len(array) == 1 else array
    return numbers(key, array.astype(np.uint8) if array.dtype == bool else array, *shape)
