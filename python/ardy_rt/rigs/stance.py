"""How a skeleton stands, as csrc/rigs/stance.h works it out."""

from ardy_rt import _core
from ardy_rt._core import (
    USUAL_ANKLE_HEIGHT,
    Joints,
    body_axis,
    leg_length,
    stands_at_rest,
    t_pose,
    upright_rest,
)
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.skeleton import Floats, Skeleton

__all__ = [
    "USUAL_ANKLE_HEIGHT",
    "body_axis",
    "leg_length",
    "stands_at_rest",
    "t_pose",
    "t_pose_from_motion",
    "upright_rest",
]


def t_pose_from_motion(skeleton: Skeleton, joints: Joints, root: Floats, rotations: Floats) -> Floats:
    """As `t_pose`, for a skeleton that never stands at rest, from a Y-up motion."""
    positions, world = skeleton.forward_kinematics(root, rotations)
    return _core.t_pose_from_motion(skeleton.native, quaternions.mean(rotations), joints, positions, world)
