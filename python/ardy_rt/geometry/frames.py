"""A skeleton's poses over time, and one moment of them."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ardy_rt import _core
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions, resampling
from ardy_rt.geometry.blocks import in_blocks
from ardy_rt.geometry.events import Event, retimed
from ardy_rt.geometry.skeleton import Floats, Skeleton

_ONES = np.ones(4, np.float32)
RELAXED_HAND = np.array(_core.RELAXED_HAND, np.float32)


@dataclass(frozen=True, eq=False)
class Pose:
    """`positions` [J, 3] are world metres, `rotations` [J, 4] local xyzw, `contacts` [4] as in Frames."""

    positions: Floats
    rotations: Floats
    contacts: NDArray[np.bool_]
    skeleton: Skeleton | None = None  # None stands for that of whichever model is given the pose

    @property
    def names(self) -> tuple[str, ...] | None:
        return None if self.skeleton is None else tuple(self.skeleton.names)


class Frames:
    """T frames on a skeleton of J joints, in metres and radians. Right-handed, Y up.

    - `root_positions` [T, 3] and `positions` [T, J, 3] are in world space.
    - `rotations` [T, J, 4] are relative to each joint's parent, as (x, y, z, w).
    - `contacts` [T, 4] say what is planted: left ankle, left toe, right ankle, right toe.
    - `headings` [T] turn about +Y, and 0 faces +Z.
    - `hands` [T, 2, 3] curl the left and right thumb, index and other fingers, from 0 (straight) to 1 (a fist).
    - `events` are in order, with times that count from the first frame.

    `positions` and `headings` follow from the root and the rotations when they are not given.
    If `is_loop`, the last frame repeats the first, further along the ground.
    """

    is_loop = False

    def __init__(
        self,
        skeleton: Skeleton,
        fps: float,
        root_positions: ArrayLike,
        rotations: ArrayLike,
        contacts: ArrayLike,
        *,
        text: str = "",
        positions: ArrayLike | None = None,
        headings: ArrayLike | None = None,
        hands: ArrayLike | None = None,
        events: Iterable[Event] = (),
    ) -> None:
        if not 0 < fps < math.inf:
            raise ArdyError(f"fps must be positive and finite, not {fps}")
        self.skeleton = skeleton
        self.fps = fps
        self.text = text
        self.events = list(events)

        self.root_positions = _checked("root_positions", root_positions, None, 3)
        frames, joints = len(self.root_positions), len(skeleton)
        if frames == 0:
            raise ArdyError("a motion needs at least one frame")
        self.rotations = _checked("rotations", rotations, frames, joints, 4)
        # As a matrix product, since NumPy is slow to sum along a short axis.
        squares = np.square(self.rotations.reshape(-1, 4)) @ _ONES
        if not 0.98 < squares.min() <= squares.max() < 1.02:
            raise ArdyError("rotations must be unit quaternions")
        self.contacts: NDArray[np.bool_] = _checked("contacts", contacts, frames, 4) > 0.5
        if hands is None:
            self.hands = np.broadcast_to(RELAXED_HAND, (frames, 2, 3))
        else:
            self.hands = _checked("hands", hands, frames, 2, 3)

        if positions is None:
            positions, _ = skeleton.forward_kinematics(self.root_positions, self.rotations)
        self.positions = _checked("positions", positions, frames, joints, 3)
        if headings is None:
            # The hip line stays level through bows and crawls, where the root's forward axis does not.
            from_rest = quaternions.multiply(
                self.rotations[:, 0], quaternions.inverse(skeleton.rest_rotations[0])
            )
            leftward = quaternions.to_matrices(from_rest)[:, :, 0]
            headings = np.arctan2(-leftward[:, 2], leftward[:, 0])
        self.headings = _checked("headings", headings, frames)

    @classmethod
    def from_core(
        cls,
        skeleton: Skeleton,
        fps: float,
        text: str,
        arrays: Sequence[NDArray[Any]],
        events: Sequence[list[Event]],
    ) -> list[Self]:
        """Internal: a clip for each list of `events`, as views of the `arrays` in which they lie end to end.

        The core has checked these frames. To check them again would take as long as a GPU takes to make them.
        """
        roots = np.ascontiguousarray(arrays[0][:, 0])
        by_clip = (array.reshape(len(events), -1, *array.shape[1:]) for array in (roots, *arrays))
        clips = []
        for own, root, positions, rotations, contacts, headings, hands in zip(events, *by_clip, strict=True):
            clip = cls.__new__(cls)
            clip.skeleton, clip.fps, clip.text, clip.events = skeleton, fps, text, own
            clip.root_positions, clip.rotations, clip.contacts = root, rotations, contacts
            clip.hands, clip.positions, clip.headings = hands, positions, headings
            clips.append(clip)
        return clips

    def __len__(self) -> int:
        return len(self.root_positions)

    def __repr__(self) -> str:
        size = f"{len(self)} frames at {self.fps:g} fps, {len(self.skeleton)} joints"
        return f"{type(self).__name__}({self.text!r}, {size})"

    @property
    def duration(self) -> float:
        """Seconds. Frame i is at i / fps, and the last frame holds for one frame time."""
        return len(self) / self.fps

    def pose_at(self, seconds: float) -> Pose:
        """The pose between frames, from 0 to `duration`. Contacts are those of the nearest frame."""
        if not 0 <= seconds <= self.duration + 1e-9:
            raise ArdyError(f"time {seconds:g} s is outside the motion, which lasts {self.duration:g} s")
        place = min(seconds * self.fps, len(self) - 1)
        root = resampling.linear(self.root_positions, np.array([place]))
        rotations = resampling.spherical(self.rotations, np.array([place])).astype(np.float32)
        positions, _ = self.skeleton.forward_kinematics(root, rotations)
        return Pose(positions[0], rotations[0], self.contacts[round(place)].copy(), self.skeleton)

    def with_frames(
        self,
        fps: float,
        root_positions: ArrayLike,
        rotations: ArrayLike,
        contacts: ArrayLike,
        hands: ArrayLike | None = None,
    ) -> Self:
        """Other frames, with the same skeleton, text and events."""
        return type(self)(
            self.skeleton,
            fps,
            root_positions,
            rotations,
            contacts,
            text=self.text,
            hands=hands,
            events=self.events,
        )

    def retimed_for(self, rate: float) -> Self:
        """A loop is sped up or slowed by at most half a frame, to last a whole number of frames at `rate`."""
        if not self.is_loop:
            return self
        result, steps = copy(self), resampling.frames_at_rate(len(self), self.fps, rate, True) - 1
        result.fps = (len(self) - 1) * rate / steps
        result.events = retimed(self.events, self.fps / result.fps)
        return result

    def resampled(self, rate: float) -> Self:
        """A frame for every 1 / `rate` seconds. The last has the motion's last pose."""
        if rate == self.fps:
            return self
        timed = self.retimed_for(rate)
        fps = timed.fps
        places = np.minimum(
            np.arange(resampling.frames_at_rate(len(self), fps, rate)) * (fps / rate), len(self) - 1
        )
        result = self.with_frames(
            rate,
            resampling.linear(self.root_positions, places),
            in_blocks(lambda block: resampling.spherical(self.rotations, block), places),
            self.contacts[np.rint(places).astype(int)],
            resampling.linear(self.hands, places),
        )
        result.is_loop, result.events = self.is_loop, list(timed.events)
        return result

    def in_world_axes(self) -> Self:
        """The same motion on a skeleton whose joints all have the world's axes at rest, as a model's do."""
        skeleton = self.skeleton
        if skeleton.has_world_axes:
            return self
        places, axes = skeleton.rest_pose()
        offsets = np.vstack([places[:1], places[1:] - places[skeleton.parents[1:]]])
        above = np.vstack([quaternions.IDENTITY, axes[skeleton.parents[1:]]])
        rotations = in_blocks(
            lambda turns: quaternions.multiply(quaternions.multiply(above, turns), quaternions.inverse(axes)),
            self.rotations,
        )
        plain = Skeleton(skeleton.names, skeleton.parents, offsets, mapping=skeleton.mapping)
        result = type(self)(
            plain,
            self.fps,
            self.root_positions,
            rotations,
            self.contacts,
            text=self.text,
            headings=self.headings,
            hands=self.hands,
            events=self.events,
        )
        result.is_loop = self.is_loop
        return result


def _checked(name: str, values: ArrayLike, frames: int | None, *per_frame: int) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float32)
    except (TypeError, ValueError) as error:
        raise ArdyError(f"{name} must be an array of numbers") from error
    if array.ndim == 0 or array.shape != (len(array) if frames is None else frames, *per_frame):
        wanted = ", ".join(map(str, ("T" if frames is None else frames, *per_frame)))
        raise ArdyError(f"{name} must have shape [{wanted}], not {list(array.shape)}")
    if not np.isfinite(array).all():
        raise ArdyError(f"{name} must be finite, but frame {np.argwhere(~np.isfinite(array))[0, 0]} is not")
    return np.ascontiguousarray(array)
