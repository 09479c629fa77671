"""Kinematic constraints, in world space: metres, seconds from the motion's start, and radians about +Y."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt._core import LivePose
from ardy_rt.checks import ground_and_height, number, numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.frames import Pose
from ardy_rt.geometry.goals import Figure, Goal, JointGoal
from ardy_rt.rigs.retargeting import pose_for_model


@dataclass(frozen=True, eq=False)
class Constraint(ABC):
    """Something that a character is asked to do. Messages call it by its `label`, or else by its place in the list."""

    label: str | None = field(default=None, kw_only=True, repr=False)

    @abstractmethod
    def goal(self, figure: Figure) -> Goal:
        """What this asks of `figure`. Raises ArdyError if it cannot be asked."""


@dataclass(frozen=True, eq=False)
class Waypoint(Constraint):
    """Be at `position` (x, z) at `time`, and face `heading` if one is given. With (x, y, z), it stands at height y."""

    time: float
    position: ArrayLike
    heading: float | None = None

    def goal(self, figure: Figure) -> Goal:
        ground, height = ground_and_height("a waypoint's position", self.position)
        return Goal(
            times=numbers("a waypoint's time", self.time)[None],
            ground=ground[None],
            heights=None if height is None else height[None],
            headings=None if self.heading is None else numbers("a waypoint's heading", self.heading)[None],
        )


@dataclass(frozen=True, eq=False)
class Trajectory(Constraint):
    """Follow straight lines through the ground `positions` [N, 2] or [N, 3] at rising `times` [N]."""

    times: ArrayLike
    positions: ArrayLike
    headings: ArrayLike | None = None

    def goal(self, figure: Figure) -> Goal:
        times = numbers("a trajectory's times", self.times, None)
        ground, heights = ground_and_height("a trajectory's positions", self.positions, len(times))
        return Goal(
            times=times,
            ground=ground,
            heights=heights,
            headings=None
            if self.headings is None
            else numbers("a trajectory's headings", self.headings, len(times)),
        )


@dataclass(frozen=True, eq=False)
class Keyframe(Constraint):
    """Take the whole `pose` at `time`: where it stands, or moved to a waypoint's `position` and turned to `heading`."""

    time: float
    pose: Pose | LivePose
    position: ArrayLike | None = None
    heading: float | None = None

    def goal(self, figure: Figure) -> Goal:
        if not isinstance(self.pose, Pose | LivePose):
            raise ArdyError(
                f"a keyframe needs a Pose, such as motion.pose_at(1.0), not {type(self.pose).__name__}"
            )
        theirs = self.pose.skeleton or figure.skeleton
        root, local = pose_for_model(
            theirs,
            figure.skeleton,
            numbers("a keyframe's joint positions", self.pose.positions, len(theirs), 3)[0],
            numbers("a keyframe's rotations", self.pose.rotations, len(theirs), 4),
        )
        above_origin = root[None] * (0, 1, 0)
        heading = figure.heading(figure.skeleton.forward_kinematics(above_origin, local[None])[0][0])
        if self.heading is not None:
            turn = number("a keyframe's heading", self.heading) - heading
            local[0] = quaternions.multiply(quaternions.from_euler("y", np.array([turn])), local[0])
            heading += turn
        positions, rotations = figure.skeleton.forward_kinematics(above_origin, local[None])
        place = root[::2] if self.position is None else self.position
        ground, height = ground_and_height("a keyframe's position", place)
        return Goal(
            times=numbers("a keyframe's time", self.time)[None],
            ground=ground[None],
            heights=None if height is None else height[None],
            headings=np.array([heading]),
            joints=[
                JointGoal(joint, positions[0, joint], rotations[0, joint], True)
                for joint in range(len(local))
            ],
        )


@dataclass(frozen=True, eq=False)
class JointTarget(Constraint):
    """Have `joint` at `position` (x, y, z) at `time`, with the world `rotation` (x, y, z, w) if one is given.

    It is held there for `hold` seconds more.
    """

    time: float
    joint: str
    position: ArrayLike | None
    rotation: ArrayLike | None = None
    hold: float = 0.0

    def goal(self, figure: Figure) -> Goal:
        if self.position is None and self.rotation is None:
            raise ArdyError("a joint target needs a position or a rotation")
        joint = JointGoal(
            figure.skeleton.index(str(self.joint)),
            None if self.position is None else numbers("a joint target's position", self.position, 3),
            None if self.rotation is None else numbers("a joint target's rotation", self.rotation, 4),
        )
        time, hold = number("a joint target's time", self.time), number("a joint target's hold", self.hold)
        if hold < 0:
            raise ArdyError(f"a joint target's hold must not be negative, but is {hold:g}")
        return Goal(times=np.unique([time, time + hold]), joints=[joint])


def as_constraints(given: Constraint | Iterable[Constraint] | None) -> list[Constraint]:
    constraints = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    for each in constraints:
        if not isinstance(each, Constraint):
            kinds = "Waypoint, Trajectory, Keyframe or JointTarget"
            raise ArdyError(f"a constraint must be a {kinds}, not {type(each).__name__}")
    return constraints


def goal_of(constraint: Constraint, figure: Figure, index: int) -> Goal:
    label = constraint.label or f"constraints[{index}]"
    try:
        return replace(constraint.goal(figure), label=label)
    except ArdyError as error:
        raise ArdyError(f"{label}: {error}") from error
