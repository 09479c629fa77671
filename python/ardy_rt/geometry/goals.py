"""The one form that every kind of constraint takes on its way to the sampler, and how far a motion misses it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ardy_rt import _core
from ardy_rt.errors import MissedConstraintWarning, warn
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.skeleton import Skeleton

Numbers = NDArray[np.floating[Any]]

_NEAR_METRES, _NEAR_ANGLE = 0.05, math.radians(20)
_MOST_NAMED = 3


class Figure(NamedTuple):
    """A model's skeleton, the hip joints whose line gives its heading, and its frames a second."""

    skeleton: Skeleton
    left_hip: int
    right_hip: int
    fps: int

    def heading(self, positions: Numbers) -> float:
        across = positions[self.left_hip] - positions[self.right_hip]
        return math.atan2(-across[2], across[0])


class JointGoal(NamedTuple):
    """With `from_root`, the position's x and z count from the goal's ground position. The rotation is in world axes."""

    joint: int
    position: Numbers | None
    rotation: Numbers | None
    from_root: bool = False


class Miss(float):
    """The mean distance in metres by which a constraint was missed; `.angle` is the same for turns, in radians.

    Each is 0 if nothing of its kind was asked, and NaN if the motion does not cover the constraint's time.
    """

    angle: float
    worst: tuple[float, float]  # the same two, each in the frame where it is largest

    def __new__(cls, metres: float, angle: float = 0.0, worst: tuple[float, float] | None = None) -> Self:
        miss = super().__new__(cls, metres)
        miss.angle, miss.worst = angle, worst or (metres, angle)
        return miss


@dataclass(frozen=True, eq=False)
class Goal:
    """`times` [N] seconds, with the root's `ground` [N, 2] and `headings` [N] at each, and goals for joints."""

    times: Numbers
    ground: Numbers | None = None
    headings: Numbers | None = None
    joints: Sequence[JointGoal] = ()
    heights: Numbers | None = None  # [N], of what the character stands on
    label: str = "a constraint"  # what messages call it
    scale: float = 1.0  # the user's metres in one of these, which differ if the user's are a rig's

    def native(self) -> _core.Constraint:
        def listed(values: Numbers | None) -> Any:
            return None if values is None else values.tolist()

        joints = [
            _core.JointGoal(goal.joint, listed(goal.position), listed(goal.rotation), goal.from_root)
            for goal in self.joints
        ]
        return _core.Constraint(
            self.times.tolist(),
            listed(self.ground) or [],
            listed(self.headings) or [],
            joints,
            listed(self.heights) or [],
        )

    def ending_within(self, frames: int, fps: float) -> Self:
        """The same goal, on a clip's last frame if it is a moment at the clip's very end."""
        at_end = len(self.times) == 1 and (frames - 1) / fps < self.times[0] <= frames / fps + 1e-9
        return replace(self, times=np.array([(frames - 1) / fps])) if at_end else self

    def frames_in(self, motion: Frames, start: float) -> NDArray[np.intp]:
        """The frames that this asks about, of a `motion` whose first is at `start` seconds."""
        first, last = np.floor((self.times[[0, -1]] - start) * motion.fps + 0.5).astype(int)
        return np.arange(max(first, 0), min(last + 1, len(motion)))

    def ground_at(self, seconds: Numbers) -> Numbers:
        """The root's places [N, 3] on the floor, or zeros if none is asked."""
        ground = np.zeros((len(seconds), 3))
        if self.ground is not None:
            ground[:, ::2] = np.column_stack([np.interp(seconds, self.times, axis) for axis in self.ground.T])
        return ground

    def misses(
        self, clips: Frames, start: float = 0.0, on_any_ground: bool = False, count: int = 1
    ) -> list[Miss]:
        """One for each of the `count` motions of equal length that lie end to end in `clips`.

        With `on_any_ground`, a pose is judged at whatever height the motion has it.
        """
        length, frames = len(clips) // count, self.frames_in(clips, start)
        if len(frames := frames[frames < length]) == 0:
            return [Miss(math.nan, math.nan) for _ in range(count)]
        seconds = start + frames / clips.fps
        rows = (np.arange(0, len(clips), length)[:, None] + frames).ravel()
        ground = np.tile(self.ground_at(seconds), (count, 1))
        distances: list[Numbers] = []  # each [rows, things asked]
        angles: list[Numbers] = []
        if self.ground is not None:
            distances.append(np.hypot(*(clips.root_positions[rows] - ground)[:, ::2].T)[:, None])
        if self.headings is not None:
            headings = np.unwrap(self.headings) if len(self.headings) > 1 else self.headings
            turn = clips.headings[rows] - np.tile(np.interp(seconds, self.times, headings), count)
            angles.append(np.abs(np.arctan2(np.sin(turn), np.cos(turn)))[:, None])
        if on_any_ground and self.joints and (root := self.joints[0]).from_root and root.position is not None:
            ground[:, 1] = clips.positions[rows, root.joint, 1] - root.position[1]
        if placed := [goal for goal in self.joints if goal.position is not None]:
            joints, places, _, from_root = zip(*placed, strict=True)
            wanted = np.array(places) + ground[:, None] * np.array(from_root)[:, None]
            distances.append(np.linalg.norm(clips.positions[rows[:, None], joints] - wanted, axis=-1))
        if turned := [goal for goal in self.joints if goal.rotation is not None]:
            joints, _, rotations, _ = zip(*turned, strict=True)
            _, world = clips.skeleton.forward_kinematics(clips.root_positions[rows], clips.rotations[rows])
            cosines = np.einsum("rjq,jq->rj", world[:, joints], quaternions.normalised(rotations))
            angles.append(2 * np.arccos(np.abs(cosines).clip(max=1)))
        (metres, most_metres), (radians, most_radians) = _summary(distances, count), _summary(angles, count)
        return list(map(Miss, metres, radians, zip(most_metres, most_radians, strict=True)))


def _summary(errors: list[Numbers], count: int) -> tuple[list[float], list[float]]:
    """Each motion's mean error, and that of its worst frame."""
    if not errors:
        return [0.0] * count, [0.0] * count
    by_frame = np.concatenate(errors, axis=1).mean(axis=1).reshape(count, -1)
    return by_frame.mean(axis=1).tolist(), by_frame.max(axis=1).tolist()


def misses_of(
    goals: Sequence[Goal], clips: Frames, start: float, is_on_terrain: bool, count: int = 1
) -> list[list[Miss]]:
    """[count, goals], as in `Goal.misses`."""
    is_raised = is_on_terrain or any(goal.heights is not None for goal in goals)
    by_goal = [goal.misses(clips, start, is_raised, count) for goal in goals]
    return [[misses[clip] for misses in by_goal] for clip in range(count)]


def warn_of_misses(goals: Sequence[Goal], samples: Sequence[Sequence[Miss]], advice: str = "") -> None:
    """Gives one warning for all the `samples`' misses, which names the worst."""
    if not goals:
        return
    metres, angles = np.array([[miss.worst for miss in misses] for misses in samples]).transpose(2, 0, 1)
    badness = np.nan_to_num(np.maximum(metres / _NEAR_METRES, angles / _NEAR_ANGLE))
    missed = sorted(
        np.flatnonzero((badness > 1).any(axis=0)).tolist(), key=lambda index: -badness[:, index].max()
    )
    parts = []
    for index in missed[:_MOST_NAMED]:
        worst = badness[:, index].argmax(), index
        amounts = [f"{metres[worst]:.2f} m"] if metres[worst] > _NEAR_METRES else []
        amounts += [f"{math.degrees(angles[worst]):.0f} degrees"] if angles[worst] > _NEAR_ANGLE else []
        times = goals[index].times
        where = f" at {times[0]:g} s" if len(times) == 1 else " at worst"
        where += f" in sample {worst[0]}" if len(samples) > 1 else ""
        parts.append(f"{goals[index].label} is missed by {' and '.join(amounts)}{where}")
    if len(missed) > _MOST_NAMED:
        parts.append(f"{len(missed) - _MOST_NAMED} more by less")
    if parts:
        warn("; ".join(parts) + advice, MissedConstraintWarning)
