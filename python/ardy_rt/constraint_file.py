"""Constraint files: NVIDIA ARDY's entries, which count frames, and ardy-rt's own, which count seconds."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ardy_rt.checks import StrPath, brief, ground_and_height, number, numbers
from ardy_rt.constraints import Constraint, JointTarget, Keyframe, Trajectory, Waypoint
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import children_of
from ardy_rt.geometry.figures import figure_of, figure_with
from ardy_rt.geometry.frames import Pose
from ardy_rt.geometry.goals import Figure, Goal, JointGoal
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io.text_file import read_json
from ardy_rt.motion import Motion
from ardy_rt.rigs.retargeting import pose_for_model

_LARGEST_NUMBER = 1e12  # beyond any time or place, and far from overflowing on the way to the core
_LIMBS = {
    "left-hand": "LeftHand",
    "right-hand": "RightHand",
    "left-foot": "LeftFoot",
    "right-foot": "RightFoot",
}
_ROOT = "Hips"


@dataclass(frozen=True, eq=False)
class AtFrames(Constraint):
    frames: Doubles
    fps: float | None
    pose_joints: int = field(default=0, kw_only=True)  # of the first pose in the file, if it has one

    def rate(self, figure: Figure) -> float:
        """A file that holds another checkpoint's poses was written at that checkpoint's rate."""
        theirs = figure_with(self.pose_joints)
        is_foreign = theirs and len(figure.skeleton) not in (self.pose_joints, len(theirs.skeleton))
        return self.fps or (theirs.fps if theirs and is_foreign else figure.fps)

    def times(self, figure: Figure) -> Doubles:
        return self.frames / self.rate(figure)


@dataclass(frozen=True, eq=False)
class RootFrames(AtFrames):
    """The root's `ground` [N, 2] and `headings` [N] on consecutive `frames` [N]."""

    ground: Doubles
    headings: Doubles | None

    def goal(self, figure: Figure) -> Goal:
        return Goal(self.times(figure), self.ground, self.headings)


def _limb(skeleton: Skeleton, part: str) -> list[int]:
    """The ankle or wrist, and the joint beyond it if there is one."""
    if released := figure_of(skeleton):
        return released.limbs[part]
    end = skeleton.index(part)
    return [end, *children_of(skeleton, end)[:1]]


@dataclass(frozen=True, eq=False)
class PosedFrame(AtFrames):
    """One frame's root, and the `parts` of a pose with local `rotations` [J, 4]. None is every joint."""

    ground: Doubles
    height: float
    rotations: Doubles
    parts: list[str] | None

    def _on_its_skeleton(self, model: Skeleton) -> tuple[Skeleton, Doubles]:
        """The file gives no skeleton but by its number of joints. Fingers that no model moves are dropped."""
        joints = len(self.rotations)
        if joints == len(model):
            return model, self.rotations
        theirs = figure_with(joints)
        if theirs is None or not theirs.humanoid:
            raise ArdyError(
                f"the pose for frame {self.frames[0]:.0f} has {joints} joints, "
                f"but this model's skeleton has {len(model)}"
            )
        rows = slice(None) if joints == len(theirs.skeleton) else theirs.in_files.rows
        return theirs.skeleton, self.rotations[rows]

    def goal(self, figure: Figure) -> Goal:
        skeleton = figure.skeleton
        theirs, given = self._on_its_skeleton(skeleton)
        root, local = pose_for_model(theirs, skeleton, np.array([0, self.height, 0]), given)
        (positions,), (rotations,) = skeleton.forward_kinematics(root[None], local[None])
        if self.parts is None:
            placed = list(range(len(skeleton)))
            # NVIDIA's checkpoints learnt whole poses as positions alone. Ours meet them by their rotations.
            turned = [] if figure_of(skeleton) else placed
        else:
            limbs = [_limb(skeleton, part) for part in self.parts if part != _ROOT]
            ends, tips = [limb[0] for limb in limbs], [tip for limb in limbs for tip in limb[1:]]
            placed, turned = [0, *ends, *tips], [*ends, *([0] if _ROOT in self.parts else [])]
        joints = [
            JointGoal(joint, positions[joint], rotations[joint] if joint in turned else None, from_root=True)
            for joint in placed
        ]
        return Goal(self.times(figure), self.ground[None], np.array([figure.heading(positions)]), joints)


class _Entry:
    """One object of a file. It remembers which keys were asked for, so that a misspelt one is not passed over."""

    def __init__(
        self, fields: dict[str, Any], motion: Callable[[str, str | None], Motion], fps: float | None
    ) -> None:
        self.fields, self.motion, self.fps = fields, motion, fps
        self.known = ["type"]

    def get(self, key: str) -> Any:
        self.known.append(key)
        return self.fields.get(key)

    def required(self, key: str) -> Any:
        if (value := self.get(key)) is None:
            raise ArdyError(f"it lacks {key}")
        return value

    def numbers(self, key: str, *shape: int | None) -> Doubles:
        values = numbers(key, self.required(key), *shape)
        if (np.abs(values) > _LARGEST_NUMBER).any():
            raise ArdyError(f"{key} holds {np.abs(values).max():g}; the limit is {_LARGEST_NUMBER:g}")
        return values

    def optional(self, key: str, *shape: int | None) -> Any:
        return None if self.get(key) is None else self.numbers(key, *shape)

    def places(self, key: str, *rows: int) -> Doubles:
        """(x, z) or (x, y, z)."""
        _, heights = ground_and_height(key, self.required(key), *rows)
        return self.numbers(key, *rows, 2 if heights is None else 3)

    def time(self) -> float:
        time = float(self.numbers("time"))
        if time < 0:
            raise ArdyError(f"time must not be negative, but is {time:g}")
        return time

    def frames(self) -> Doubles:
        frames = self.numbers("frame_indices", None)
        if len(wrong := frames[(frames < 0) | (frames % 1 != 0)]):
            raise ArdyError(f"frame_indices must be whole and not negative, but one is {wrong[0]:g}")
        return frames

    def ground(self, count: int) -> Doubles | None:
        key = "smooth_root_2d" if self.fields.get("root_2d") is None else "root_2d"
        ground: Doubles | None = self.optional(key, count, 2)
        return ground

    def headings(self, count: int) -> Doubles | None:
        """Given as angles, or as pairs (cos, sin) of any length."""
        key = "global_root_heading"
        if (given := self.get(key)) is None:
            return None
        if not (isinstance(given, list) and given and isinstance(given[0], list)):
            return self.numbers(key, count)
        cosines, sines = self.numbers(key, count, 2).T
        if not np.hypot(cosines, sines).all():
            raise ArdyError(f"{key} holds the pair (0, 0), which points nowhere")
        return np.asarray(np.arctan2(sines, cosines))


def _runs(frames: Doubles) -> list[NDArray[np.intp]]:
    """The rows of each run of consecutive frames. Of two rows for one frame, the later counts."""
    ordered, from_end = np.unique(frames[::-1], return_index=True)
    return np.split(len(frames) - 1 - from_end, np.flatnonzero(np.diff(ordered) != 1) + 1)


def _root2d(entry: _Entry) -> Iterator[Constraint]:
    frames = entry.frames()
    if len(frames) == 0:
        return
    ground, headings = entry.ground(len(frames)), entry.headings(len(frames))
    if ground is None:
        raise ArdyError("it lacks root_2d")
    for rows in _runs(frames):
        yield RootFrames(frames[rows], entry.fps, ground[rows], None if headings is None else headings[rows])


def _parts(entry: _Entry) -> list[str] | None:
    kind = entry.fields["type"]
    if kind != "end-effector":
        return None if kind == "fullbody" else [_LIMBS[kind], _ROOT]
    parts, known = entry.required("joint_names"), [*_LIMBS.values(), _ROOT]
    if not isinstance(parts, list) or not all(part in known for part in parts):
        raise ArdyError(f"joint_names must be a list from {', '.join(known)}, not {brief(parts)}")
    return parts


def _posed(entry: _Entry) -> Iterator[Constraint]:
    frames = entry.frames()
    if len(frames) == 0:
        return
    rotations = quaternions.from_rotation_vectors(entry.numbers("local_joints_rot", len(frames), None, 3))
    roots = entry.numbers("root_positions", len(frames), 3)
    ground, parts = entry.ground(len(frames)), _parts(entry)
    for row, root in enumerate(roots):
        place = root[::2] if ground is None else ground[row]
        yield PosedFrame(frames[row : row + 1], entry.fps, place, root[1], rotations[row], parts)


def _waypoint(entry: _Entry) -> Iterator[Constraint]:
    yield Waypoint(entry.time(), entry.places("position"), entry.optional("heading"))


def _trajectory(entry: _Entry) -> Iterator[Constraint]:
    times = entry.numbers("times", None)
    if len(times) == 0 or times[0] < 0 or (np.diff(times) <= 0).any():
        raise ArdyError("times must rise from 0 or later")
    yield Trajectory(times, entry.places("positions", len(times)), entry.optional("headings", len(times)))


def _keyframe(entry: _Entry) -> Iterator[Constraint]:
    if (motion := entry.get("motion")) is not None:
        animation = None if entry.get("animation") is None else str(entry.get("animation"))
        pose = entry.motion(str(motion), animation).pose_at(float(entry.numbers("motion_time")))
    else:
        rotations = entry.numbers("rotations", None, 4)
        if not np.allclose(np.linalg.norm(rotations, axis=1), 1, atol=0.05):
            raise ArdyError("rotations must be unit quaternions (x, y, z, w)")
        # A keyframe reads only the root's position, and finds the others from the rotations.
        positions = np.tile(entry.numbers("root_position", 3), (len(rotations), 1)).astype(np.float32)
        pose = Pose(positions, quaternions.normalised(rotations).astype(np.float32), np.zeros(4, bool))
    position = None if entry.get("position") is None else entry.places("position")
    yield Keyframe(entry.time(), pose, position, entry.optional("heading"))


def _joint_target(entry: _Entry) -> Iterator[Constraint]:
    position, rotation = entry.optional("position", 3), entry.optional("rotation", 4)
    if position is None and rotation is None:
        raise ArdyError("it needs a position or a rotation")
    hold = entry.optional("hold")
    yield JointTarget(
        entry.time(), str(entry.required("joint")), position, rotation, 0 if hold is None else float(hold)
    )


_Reader = Callable[[_Entry], Iterator[Constraint]]
_OUR_TYPES: dict[str, _Reader] = {
    "waypoint": _waypoint,
    "trajectory": _trajectory,
    "keyframe": _keyframe,
    "joint-target": _joint_target,
}
_TYPES = _OUR_TYPES | {"root2d": _root2d} | dict.fromkeys(["fullbody", "end-effector", *_LIMBS], _posed)


def _read_entry(
    fields: object, motion: Callable[[str, str | None], Motion], fps: float | None
) -> list[Constraint]:
    if not isinstance(fields, dict):
        raise ArdyError("it must be an object with a type")
    kind = fields.get("type")
    if not isinstance(kind, str) or kind not in _TYPES:
        raise ArdyError(f"its type must be one of {', '.join(_TYPES)}, not {brief(kind)}")
    entry = _Entry(fields, motion, fps)
    constraints = list(_TYPES[kind](entry))
    # NVIDIA's tools may write keys of their own beside those that they read back.
    if kind in _OUR_TYPES and (unknown := [key for key in fields if key not in entry.known]):
        raise ArdyError(
            f"a {kind} has no {unknown[0]!r}; its keys are {', '.join(dict.fromkeys(entry.known))}"
        )
    return constraints


def load_constraints(path: StrPath, fps: float | None = None) -> list[Constraint]:
    """The constraints in a JSON file, for `generate` or a stream. Where two ask for the same thing, the later wins.

    Frame numbers count at `fps`: by default the model's rate, or that of the checkpoint whose poses the file holds.
    """
    if fps is not None and number("fps", fps) <= 0:
        raise ArdyError(f"fps must be positive, not {fps}")
    name = repr(os.fspath(path))
    entries = read_json(path)
    if not isinstance(entries, list):
        raise ArdyError(f"{name} must hold a JSON array of constraints: put [ and ] around them")
    motion = cache(lambda file, animation: Motion.load(Path(path).parent / file, animation=animation))
    constraints: list[Constraint] = []
    for position, fields in enumerate(entries, 1):
        label = f"{name}, entry {position}"
        try:
            constraints += [replace(each, label=label) for each in _read_entry(fields, motion, fps)]
        except ArdyError as error:
            raise ArdyError(f"{label}: {error}") from error
    joints = next((len(each.rotations) for each in constraints if isinstance(each, PosedFrame)), 0)
    return [replace(each, pose_joints=joints) if isinstance(each, AtFrames) else each for each in constraints]


def files_of(path: StrPath) -> set[Path]:
    """A constraint file, and the motions that its keyframes read."""
    entries = read_json(path)
    names = (
        (each.get("motion") for each in entries if isinstance(each, dict))
        if isinstance(entries, list)
        else ()
    )
    return {Path(path), *(Path(path).parent / str(name) for name in names if name is not None)}
