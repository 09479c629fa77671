"""The skeletons that the released checkpoints animate."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ardy_rt.geometry.quaternions import Doubles, from_rotation_vectors
from ardy_rt.geometry.skeleton import Skeleton


class Hinge(NamedTuple):
    """`untilt` is the rotation vector after which the joint's local rotation is a turn about `axis` alone."""

    joint: int
    axis: str
    untilt: list[float]


@dataclass(frozen=True, eq=False)
class FileLayout:
    """The skeleton in a figure's .npz files. SOMA's has fingers, which its model does not move."""

    skeleton: Skeleton
    rows: list[int]  # of the model's joints
    held: Doubles  # [J, 4], the local rotations of the others
    feet: list[int]  # for each contact in a file, which of the model's four it repeats


@dataclass(frozen=True, eq=False)
class ReleasedFigure:
    """A skeleton and the joints that have a meaning in it. `name` is what a checkpoint's config calls it."""

    name: str
    skeleton: Skeleton
    fps: int  # of its released checkpoints
    humanoid: bool
    left_hip: int
    right_hip: int
    feet: list[int]
    limbs: dict[str, list[int]]  # the ankle or wrist, and the joint beyond it
    hinges: list[Hinge]
    in_files: FileLayout


def _skeleton(joints: list[list[Any]], rows: Sequence[int]) -> Skeleton:
    """The joints in `rows`, each hanging from the nearest of them above it."""
    links = {name: (parent, np.array(offset)) for name, parent, offset, *_ in joints}
    names = [joints[row][0] for row in rows]
    parents, offsets = [], []
    for name in names:
        parent, offset = links[name]
        while parent and parent not in names:
            parent, offset = links[parent][0], offset + links[parent][1]
        parents.append(names.index(parent) if parent else -1)
        offsets.append(offset)
    return Skeleton(names, parents, offsets)


def _figure(name: str, table: dict[str, Any]) -> ReleasedFigure:
    joints = table["joints"]
    rows = [row for row, joint in enumerate(joints) if len(joint) == 3]
    skeleton = _skeleton(joints, rows)
    index = skeleton.index
    return ReleasedFigure(
        name=name,
        skeleton=skeleton,
        fps=table["fps"],
        humanoid=table["humanoid"],
        left_hip=index(table["hips"][0]),
        right_hip=index(table["hips"][1]),
        feet=[index(joint) for joint in table["feet"]],
        limbs={limb: [index(joint) for joint in pair] for limb, pair in table["limbs"].items()},
        hinges=[Hinge(index(joint), axis, untilt) for joint, axis, untilt in table.get("hinges", [])],
        in_files=FileLayout(
            skeleton if len(rows) == len(joints) else _skeleton(joints, range(len(joints))),
            rows,
            from_rotation_vectors(np.array([joint[3] if joint[3:] else [0.0] * 3 for joint in joints])),
            table.get("file_feet", [0, 1, 2, 3]),
        ),
    )


@cache
def figures() -> dict[str, ReleasedFigure]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {name: _figure(name, table) for name, table in tables.items()}


def figure_of(skeleton: Skeleton) -> ReleasedFigure | None:
    return next((figure for figure in figures().values() if figure.skeleton.names == skeleton.names), None)


def figure_with(joints: int) -> ReleasedFigure | None:
    """The figure whose model, or whose files, have that many joints. NVIDIA's files name no skeleton."""
    return next(
        (each for each in figures().values() if joints in (len(each.skeleton), len(each.in_files.skeleton))),
        None,
    )
