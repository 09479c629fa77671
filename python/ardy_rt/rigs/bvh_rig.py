"""The humanoid in a BVH file, and motions written under that file's own hierarchy."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ardy_rt._core import fingers_of
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io import bvh
from ardy_rt.io.bvh_reader import BvhJoint
from ardy_rt.rigs.bvh_loading import read_take
from ardy_rt.rigs.retargeting import joints_of
from ardy_rt.rigs.takes import place_take


@dataclass(frozen=True)
class BvhRig:
    """`skeleton` is in metres with Y up; `declared` and `header` are the file's own."""

    skeleton: Skeleton
    declared: list[BvhJoint]
    header: str
    metres_per_unit: float
    to_y_up: Doubles

    def write(self, motion: Frames, file: BinaryIO) -> None:
        """Joints outside the skeleton, such as a reference joint above the hips, stay at rest."""
        rows = {name: row for row, name in enumerate(self.skeleton.names)}
        to_file = quaternions.inverse(self.to_y_up)
        values = np.zeros((len(motion), sum(len(joint.columns) for joint in self.declared)))
        for joint in self.declared:
            row = rows.get(joint.name)
            place = (
                np.array(joint.offset) if row is None else self.skeleton.offsets[row] / self.metres_per_unit
            )
            turns = quaternions.IDENTITY[None] if row is None else motion.rotations[:, row]
            if row == 0:
                place = quaternions.rotate(to_file, motion.root_positions) / self.metres_per_unit
                place -= self._rest_position(joint.parent)
                turns = quaternions.multiply(to_file, turns)
            order = joint.rotation_order
            if (len(order) < 3 and np.abs(turns[:, :3]).max() > 1e-4) or (
                row == 0 and len(joint.columns) < 6
            ):
                raise ArdyError(
                    f"the rig's joint {joint.name!r} has too few channels for this motion;"
                    " give axes or units to write a new hierarchy"
                )
            for axis in joint.position_axes:
                values[:, joint.columns[f"{axis}position"]] = place[..., "xyz".index(axis)]
            if len(order) == 3:
                columns = [joint.columns[f"{axis}rotation"] for axis in order]
                values[:, columns] = np.degrees(quaternions.to_continuous_euler(order, turns))
        bvh.write_frames(file, self.header.rstrip(), values, motion.fps)

    def can_turn_fingers(self) -> bool:
        """False if one of their joints has fewer than three rotation channels."""
        stiff = {joint.name for joint in self.declared if len(joint.rotation_order) < 3}
        fingers = (
            finger for arm in joints_of(self.skeleton).arms for finger in fingers_of(self.skeleton, arm)
        )
        return not any(self.skeleton.names[joint] in stiff for finger in fingers for joint in finger.joints)

    def _rest_position(self, joint: int) -> Doubles:
        position = np.zeros(3)
        while joint >= 0:
            position, joint = position + self.declared[joint].offset, self.declared[joint].parent
        return position


def read_bvh_rig(
    path: Path, metres_per_unit: float | None, up: str | None, mapping: Mapping[str, str]
) -> BvhRig:
    take = read_take(path, may_be_empty=True)
    placed = place_take(take, metres_per_unit, up, mapping, humanoid=True)
    skeleton = placed.skeleton
    hips = joints_of(skeleton).trunk[0]
    if any(joint.name == skeleton.names[hips] and len(joint.columns) == 6 for joint in take.declared):
        skeleton = skeleton.from_joint(hips)
    return BvhRig(skeleton, take.declared, take.header, placed.metres_per_unit, placed.to_y_up)
