"""NumPy archives: the keys of NVIDIA ARDY's output, plus the skeleton. Nothing is pickled."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.npyio import NpzFile

from ardy_rt.errors import ArdyError
from ardy_rt.formats import quaternions
from ardy_rt.motion import Motion
from ardy_rt.skeleton import Skeleton

_KEYS_TO_LOAD = (
    "joint_names",
    "parents",
    "offsets",
    "local_rot_quats",
    "root_positions",
    "posed_joints",
    "global_root_heading",
    "foot_contacts",
    "fps",
    "text",
)


def write(motion: Motion, file: BinaryIO) -> None:
    _, world_rotations = motion.skeleton.forward_kinematics(motion.root_positions, motion.rotations)
    rest: dict[str, Any] = (
        {} if motion.skeleton.has_world_axes else {"rest_rot_quats": motion.skeleton.rest_rotations}
    )
    np.savez(
        file,
        local_rot_mats=quaternions.to_matrices(motion.rotations).astype(np.float32, order="C"),
        global_rot_mats=quaternions.to_matrices(world_rotations).astype(np.float32, order="C"),
        posed_joints=motion.positions,
        root_positions=motion.root_positions,
        smooth_root_pos=motion.root_positions,
        global_root_heading=np.stack([np.cos(motion.headings), np.sin(motion.headings)], axis=-1),
        foot_contacts=motion.contacts,
        fps=np.int64(motion.fps) if float(motion.fps).is_integer() else np.float64(motion.fps),
        text=np.str_(motion.text),
        joint_names=np.array(motion.skeleton.names),
        parents=motion.skeleton.parents,
        offsets=motion.skeleton.offsets,
        local_rot_quats=motion.rotations,
        **rest,
    )


def read(path: Path, mapping: Mapping[str, str]) -> Motion:
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            return _motion(archive, mapping)
    except ArdyError as error:
        raise ArdyError(f"cannot read {str(path)!r}: {error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ArdyError(f"cannot read {str(path)!r}: it is damaged or not a motion ({cause})") from error


def _motion(archive: NpzFile, mapping: Mapping[str, str]) -> Motion:
    if missing := [key for key in _KEYS_TO_LOAD if key not in archive]:
        raise ArdyError(f"it has no {', '.join(missing)}")
    cosines, sines = archive["global_root_heading"].T
    return Motion(
        Skeleton(
            archive["joint_names"].tolist(),
            archive["parents"],
            archive["offsets"],
            rest_rotations=archive.get("rest_rot_quats"),
            mapping=mapping,
        ),
        archive["fps"].item(),
        archive["root_positions"],
        archive["local_rot_quats"],
        archive["foot_contacts"],
        text=str(archive["text"]),
        positions=archive["posed_joints"],
        headings=np.arctan2(sines, cosines),
    )
