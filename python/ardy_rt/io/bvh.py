"""Motions as BVH files."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import children_of, find_anatomy, path_to, rest_positions
from ardy_rt.geometry.axes import Axes
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.io.export import Export

# Some readers, as Unity's usual one, take every joint to have this order, whatever the file says.
_ORDER, _TURNS = "zxy", "Zrotation Xrotation Yrotation"


def write(motion: Frames, file: BinaryIO, export: Export) -> None:
    motion, axes = motion.in_world_axes(), export.file_axes()
    skeleton, rotations = motion.skeleton, axes.rotations(motion.rotations)
    depth_first = sorted(range(len(skeleton)), key=lambda joint: path_to(skeleton, joint))
    angles = [quaternions.to_continuous_euler(_ORDER, rotations[:, j]) for j in depth_first]
    header = "\n".join(["HIERARCHY", *_hierarchy(skeleton, axes)])
    write_frames(
        file, header, np.hstack([axes.points(motion.root_positions), *np.degrees(angles)]), motion.fps
    )


def write_frames(file: BinaryIO, hierarchy: str, values: Doubles, fps: float) -> None:
    """`values` [T, channels] follow the text of the `hierarchy`."""
    file.write(f"{hierarchy}\nMOTION\nFrames: {len(values)}\nFrame Time: {1 / fps:.9f}\n".encode())
    line = b" ".join([b"%.5f"] * values.shape[1]) + b"\n"
    file.writelines(line % tuple(frame.tolist()) for frame in values)  # np.savetxt takes half as long again


def _hierarchy(skeleton: Skeleton, axes: Axes) -> Iterator[str]:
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
        if joint == 0:
            # Some readers add the root's offset to its position and others ignore it. Zero suits both.
            body = [offset(np.zeros(3)), f"CHANNELS 6 Xposition Yposition Zposition {_TURNS}"]
        else:
            body = [offset(skeleton.offsets[joint]), f"CHANNELS 3 {_TURNS}"]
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
