"""Motions to and from BVH."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from ardy_rt.errors import ArdyError
from ardy_rt.formats import quaternions
from ardy_rt.formats.anatomy import children_of, find_anatomy, path_to, rest_positions
from ardy_rt.formats.axes import Axes
from ardy_rt.formats.bvh_reader import BvhTake, parse_bvh
from ardy_rt.formats.export import Export
from ardy_rt.formats.quaternions import Doubles
from ardy_rt.motion import Motion
from ardy_rt.rigs.stance import leg_length
from ardy_rt.rigs.takes import PlacedTake, place_take
from ardy_rt.skeleton import Floats, Skeleton

# One order for each middle axis, the usual one first.
_ORDERS = ("zxy", "zyx", "xzy")
_NEAR_GIMBAL_LOCK = math.sin(math.radians(70))
# Metres per second and metres, for an adult.
_PLANTED_SPEED, _PLANTED_HEIGHT, _ADULT_LEG = 0.3, 0.06, 0.84


def write(motion: Motion, file: BinaryIO, export: Export) -> None:
    from ardy_rt.rigs.bvh_rig import BvhRig

    if motion.rig and isinstance(motion.rig.contents, BvhRig) and not export.converts:
        motion.rig.contents.write(motion, file)
        return
    motion, axes = motion.in_world_axes(), export.file_axes()
    skeleton, rotations = motion.skeleton, axes.rotations(motion.rotations)
    orders = [_safest_order(rotations[:, joint]) for joint in range(len(skeleton))]
    depth_first = sorted(range(len(skeleton)), key=lambda joint: path_to(skeleton, joint))
    angles = [quaternions.to_continuous_euler(orders[j], rotations[:, j]) for j in depth_first]
    header = "\n".join(["HIERARCHY", *_hierarchy(skeleton, orders, axes)])
    write_frames(
        file, header, np.hstack([axes.points(motion.root_positions), *np.degrees(angles)]), motion.fps
    )


def write_frames(file: BinaryIO, hierarchy: str, values: Doubles, fps: float) -> None:
    """`values` [T, channels] follow the text of the `hierarchy`."""
    file.write(f"{hierarchy}\nMOTION\nFrames: {len(values)}\nFrame Time: {1 / fps:.9f}\n".encode())
    np.savetxt(file, values, fmt="%.5f")


def _safest_order(rotations: Doubles) -> str:
    """Near gimbal lock a small turn swings two angles widely, so such a joint gets another order."""
    matrices = np.abs(quaternions.to_matrices(rotations))
    locks = {order: matrices[:, "xyz".index(order[0]), "xyz".index(order[2])].max() for order in _ORDERS}
    return min(_ORDERS, key=lambda order: max(locks[order], _NEAR_GIMBAL_LOCK))


def _hierarchy(skeleton: Skeleton, orders: list[str], axes: Axes) -> Iterator[str]:
    names = [re.sub(r"[\s{}]", "_", name) or "_" for name in skeleton.names]
    if len(set(names)) < len(names):
        raise ArdyError("BVH joint names cannot hold spaces or braces, and two differ by nothing else")
    end_sites = _end_sites(skeleton)

    def offset(vector: Floats | Doubles) -> str:
        return "OFFSET " + " ".join(f"{value:.6f}" for value in axes.points(vector))

    pending: list[tuple[int, int | None]] = [(0, 0)]  # depth and joint; None closes a joint
    while pending:
        depth, joint = pending.pop()
        indent = "\t" * depth
        if joint is None:
            yield indent + "}"
            continue
        turns = " ".join(f"{axis.upper()}rotation" for axis in orders[joint])
        if joint == 0:
            # Some readers add the root's offset to its position and others ignore it. Zero suits both.
            body = [offset(np.zeros(3)), f"CHANNELS 6 Xposition Yposition Zposition {turns}"]
        else:
            body = [offset(skeleton.offsets[joint]), f"CHANNELS 3 {turns}"]
        if not (children := children_of(skeleton, joint)):
            body += ["End Site", "{", f"\t{offset(end_sites[joint])}", "}"]
        yield from (f"{indent}{'JOINT' if joint else 'ROOT'} {names[joint]}", indent + "{")
        yield from (f"{indent}\t{line}" for line in body)
        pending += [(depth, None), *((depth + 1, child) for child in reversed(children))]


def _end_sites(skeleton: Skeleton) -> Doubles:
    """Offsets [J, 3] that give last bones a length: up the head, down to the toe's tip, or straight on."""
    sites = 0.5 * skeleton.offsets.astype(np.float64)
    sites[~sites.any(axis=1)] = (0.0, 0.05, 0.0)
    if anatomy := find_anatomy(skeleton):
        rest = rest_positions(skeleton)
        sites[anatomy.neck[-1:]] = (0.0, 0.19 * anatomy.scale, 0.0)
        for leg in anatomy.legs:
            last, ahead = (leg.chain[-1], 0.2) if leg.toe is None else (leg.toe, 0.07)
            sites[last] = (0.0, anatomy.floor - rest[last, 1], ahead * anatomy.scale)
    return sites


def read_take(path: Path, *, may_be_empty: bool = False) -> BvhTake:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return parse_bvh(text, str(path), may_be_empty=may_be_empty)


def read(path: Path, metres_per_unit: float | None, up: str | None, mapping: Mapping[str, str]) -> Motion:
    if metres_per_unit is not None and not 1e-6 < metres_per_unit < 1e6:
        raise ArdyError(f"metres_per_unit must be positive, from 1e-6 to 1e6, not {metres_per_unit}")
    take = read_take(path)
    placed = place_take(take, metres_per_unit, up, mapping, humanoid=False)
    skeleton = placed.skeleton
    # Frame times are printed with few digits: 0.033333 means 30 fps.
    fps = round(take.fps) if math.isclose(take.fps, round(take.fps), rel_tol=2e-4) else take.fps
    positions = placed.positions()
    contacts = _estimate_contacts(placed, positions, fps)
    return Motion(skeleton, fps, placed.root, placed.rotations, contacts, positions=positions)


def _estimate_contacts(take: PlacedTake, positions: Floats, fps: float) -> NDArray[np.bool_]:
    """BVH has no contacts, so an ankle or toe counts as planted when it is slow and low."""
    if take.joints is not None:
        joints = [joint for leg in take.joints.legs for joint in (leg.ankle, leg.toe or leg.ankle)]
        scale = leg_length(take.skeleton, take.joints) / _ADULT_LEG
    elif anatomy := find_anatomy(take.skeleton):
        joints = [joint for leg in anatomy.legs for joint in (leg.chain[-1], leg.toe or leg.chain[-1])]
        scale = anatomy.scale
    else:
        return np.zeros((len(positions), 4), dtype=bool)
    feet = positions[:, joints]
    velocities = np.gradient(feet, axis=0) * fps if len(feet) > 1 else np.zeros_like(feet)
    slow = np.linalg.norm(velocities, axis=-1) < _PLANTED_SPEED * scale
    low = feet[..., 1] - take.skeleton.rest_pose()[0][joints, 1] < _PLANTED_HEIGHT * scale
    return np.asarray(slow & low)
