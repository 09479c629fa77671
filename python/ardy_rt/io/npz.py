"""NumPy archives: the keys of NVIDIA ARDY's output, plus the skeleton. Nothing is pickled."""

import lzma
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.npyio import NpzFile

from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.axes import AXES, Axes
from ardy_rt.geometry.blocks import in_blocks
from ardy_rt.geometry.conventions import METRES_PER_UNIT
from ardy_rt.geometry.frames import RELAXED_HAND, Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.io import marks, npz_nvidia
from ardy_rt.io.export import Export
from ardy_rt.io.npz_fingers import our_contacts, with_fingers, without_held_fingers
from ardy_rt.limits import LARGEST_FILE, LONGEST_DURATION, MOST_FRAMES, MOST_JOINTS, check_limit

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
_SOLE = "sole_"  # and the ankle's row
# What zipfile and NumPy raise. MemoryError is for a header that promises a vast array.
_DAMAGE = (
    EOFError,
    MemoryError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    lzma.LZMAError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def write(motion: Frames, file: BinaryIO, export: Export) -> None:
    motion, contacts = with_fingers(motion)
    skeleton, axes = motion.skeleton, export.file_axes()
    root = axes.points(motion.root_positions)

    def matrices(rotations: Floats) -> Doubles:
        return quaternions.to_matrices(axes.rotations(rotations))

    def world_matrices(rotations: Floats) -> Doubles:
        return matrices(skeleton.forward_kinematics(np.zeros((len(rotations), 3)), rotations)[1])

    floats: dict[str, Floats | Doubles] = {
        "local_rot_mats": in_blocks(matrices, motion.rotations),
        "global_rot_mats": in_blocks(world_matrices, motion.rotations),
        "posed_joints": in_blocks(axes.points, motion.positions),
        "root_positions": root,
        "smooth_root_pos": root,
        "global_root_heading": np.stack([np.cos(motion.headings), np.sin(motion.headings)], axis=-1),
        "offsets": axes.points(skeleton.offsets),
        "local_rot_quats": in_blocks(axes.rotations, motion.rotations),
    }
    if not skeleton.has_world_axes:
        floats["rest_rot_quats"] = axes.rotations(skeleton.rest_rotations)
    arrays: dict[str, Any] = {key: np.ascontiguousarray(values, np.float32) for key, values in floats.items()}
    if not axes.are_ours:
        arrays["axes"] = axes.matrix
    if skeleton.mapping:
        arrays["mapping"] = np.array(list(skeleton.mapping.items()))
    for ankle, points in skeleton.soles.items():
        arrays[_SOLE + str(skeleton.index(ankle))] = _sole_in(axes, points)
    if motion.is_loop:
        arrays["loop"] = np.True_
    if (motion.hands != RELAXED_HAND).any():
        arrays["hands"] = motion.hands
    if motion.events:
        arrays |= marks.as_arrays(motion.events)
    np.savez(
        file,
        **arrays,
        foot_contacts=contacts,
        fps=np.int64(motion.fps) if float(motion.fps).is_integer() else np.float64(motion.fps),
        text=np.str_(motion.text),
        joint_names=np.array(skeleton.names),
        parents=skeleton.parents,
    )


def _sole_in(axes: Axes, points: Floats | Doubles) -> Floats:
    return np.hstack([axes.points(points[:, :3]), points[:, 3:]]).astype(np.float32)


def read(content: bytes, mapping: Mapping[str, str]) -> Frames:
    try:
        with NpzFile(file := BytesIO(content), allow_pickle=False) as archive:
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            check_limit("unpacked, it", unpacked, "bytes", LARGEST_FILE)
            if "local_rot_quats" not in archive and any(key in archive for key in npz_nvidia.ROTATIONS):
                return npz_nvidia.motion_in(archive, mapping)
            return _motion(archive, mapping)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0][:200]
        raise ArdyError(f"it is damaged or not a motion ({cause})") from error


def _motion(archive: NpzFile, mapping: Mapping[str, str]) -> Frames:
    if "local_rot_quats" not in archive:
        raise ArdyError(
            "it is not a motion from ardy-rt, ARDY or Kimodo: it has no local_rot_mats or global_rot_mats"
        )
    if missing := [key for key in _KEYS_TO_LOAD if key not in archive]:
        raise ArdyError(f"it has no {', '.join(missing)}")
    names = archive["joint_names"]
    check_limit("the skeleton", np.size(names), "joints", MOST_JOINTS)
    root, fps = (
        numbers("root_positions", archive["root_positions"], None, 3),
        np.asarray(archive["fps"]).item(),
    )
    check_limit("it", len(root), "frames", MOST_FRAMES)
    if fps > 0:
        check_limit("it", len(root) / fps, "seconds", LONGEST_DURATION)
    matrix = numbers("axes", archive.get("axes", np.eye(3)), 3, 3)
    if not any(
        np.allclose(matrix, Axes.named(axes, units).matrix) for axes in AXES for units in METRES_PER_UNIT
    ):
        raise ArdyError("its axes are none that can be saved")
    axes, frames, joints = Axes(np.linalg.inv(matrix).astype(np.float64)), len(root), len(names)
    rest = archive.get("rest_rot_quats")
    named = np.asarray(archive.get("mapping", ()), np.str_).reshape(-1, 2).tolist()
    soles = {
        str(name): _sole_in(axes, numbers(key, archive[key], None, 5))
        for row, name in enumerate(names)
        if (key := _SOLE + str(row)) in archive
    }
    skeleton = Skeleton(
        np.asarray(names).tolist(),
        archive["parents"],
        axes.points(numbers("offsets", archive["offsets"], joints, 3)),
        rest_rotations=None if rest is None else axes.rotations(numbers("rest_rot_quats", rest, joints, 4)),
        mapping={**dict(named), **mapping},
        soles=soles,
    )
    cosines, sines = numbers("global_root_heading", archive["global_root_heading"], frames, 2).T
    frames_read = Frames(
        skeleton,
        fps,
        axes.points(root),
        axes.rotations(numbers("local_rot_quats", archive["local_rot_quats"], frames, joints, 4)),
        our_contacts(np.asarray(archive["foot_contacts"])),
        text=str(archive["text"]),
        positions=axes.points(numbers("posed_joints", archive["posed_joints"], frames, joints, 3)),
        headings=np.arctan2(sines, cosines),
        hands=archive.get("hands"),
    )
    frames_read.is_loop = len(frames_read) > 1 and bool(archive.get("loop", False))
    frames_read.events = marks.from_arrays(archive, frames_read.duration)
    return without_held_fingers(frames_read)
