"""A finished clip."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Self

from numpy.typing import ArrayLike

from ardy_rt import formats
from ardy_rt.checks import StrPath, number
from ardy_rt.errors import ArdyError
from ardy_rt.formats.clips import Import
from ardy_rt.geometry import editing, loops, root_motion
from ardy_rt.geometry.conventions import metres_in
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.goals import Goal, Miss, misses_of, warn_of_misses
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.geometry.terrain import Terrain
from ardy_rt.io.export import Export
from ardy_rt.limits import MOST_JOINT_FRAMES, check_limit
from ardy_rt.rigs.mapping import as_mapping
from ardy_rt.rigs.retargeting import legs_of, make_retargeter
from ardy_rt.rigs.rig import Rig
from ardy_rt.rigs.targets import goals_on, meet_goals

_SETTLING = 3.0  # seconds


class Motion(Frames):
    """Frames that can be saved, loaded and retargeted. `rig` is the character that they were retargeted to, if any."""

    rig: Rig | None = None
    _asked: tuple[Sequence[Goal], float, bool] = (), 0, False
    _terrain: Terrain | None = None  # that it was generated on, in its own metres
    _is_on_terrain = False  # also after an edit that has left `_terrain` behind

    @cached_property
    def constraint_errors(self) -> list[Miss]:
        """How far it misses each constraint that it was generated for. `measure` fills it."""
        return []

    def measure(
        self,
        goals: Sequence[Goal],
        start: float,
        warns: bool,
        terrain: Terrain | None = None,
        misses: list[Miss] | None = None,
    ) -> None:
        """Internal: fills `constraint_errors`, and keeps the rest for `retarget`. Frame 0 is at `start` seconds."""
        self._asked = goals, start, warns
        self._terrain, self._is_on_terrain = terrain, terrain is not None
        self.constraint_errors = (
            misses_of(goals, self, start, terrain is not None)[0] if misses is None else misses
        )

    def retarget(self, rig: Rig | Skeleton) -> "Motion":
        """The same motion on another humanoid, with its travel scaled by leg length and its feet kept planted.

        Its own hips, hands and feet are eased onto the constraints, and its `constraint_errors` are its own.
        """
        if not isinstance(rig, Rig | Skeleton):
            raise ArdyError(f'retarget takes a Rig, such as Rig.load("hero.glb"), not {type(rig).__name__}')
        target = rig.skeleton if isinstance(rig, Rig) else rig
        check_limit("on that rig, the motion", len(self) * len(target), "joint frames", MOST_JOINT_FRAMES)
        retargeter = make_retargeter(self.skeleton, target, rig.fingers if isinstance(rig, Rig) else True)
        ground = self._terrain.native if self._terrain else None
        terrain = self._terrain.scaled(retargeter.scale) if self._terrain else None
        # Feet settle into their own steps over the first few, so a loop is played in first.
        source = loops.unrolled(self, 1 + math.ceil(_SETTLING / self.duration)) if self.is_loop else self
        arrays = retargeter.apply(
            source.root_positions, source.rotations, source.positions, source.hands, ground
        )
        root, rotations = (array[-len(self) :] for array in arrays)
        posed = partial(
            Motion,
            target,
            self.fps,
            contacts=self.contacts,
            text=self.text,
            headings=self.headings,
            hands=self.hands,
            events=self.events,
        )
        motion, (goals, start, warns) = posed(root, rotations), self._asked
        if goals:
            is_for_rig = math.isclose(goals[0].scale, retargeter.scale, rel_tol=1e-3)
            goals = goals_on(motion, self, goals, start)
            motion = posed(*meet_goals(motion, goals, start))
            motion.measure(goals, start, warns, terrain)
            if warns:
                advice = "" if is_for_rig else "; give `generate` the rig, to allow for its stride"
                warn_of_misses(goals, [motion.constraint_errors], f" on the rig{advice}")
        if self.is_loop:
            motion = loops.closed(motion, legs_of(target))
        motion._terrain, motion._is_on_terrain = terrain, self._is_on_terrain
        motion.rig = rig if isinstance(rig, Rig) else None
        return motion

    def with_frames(
        self,
        fps: float,
        root_positions: ArrayLike,
        rotations: ArrayLike,
        contacts: ArrayLike,
        hands: ArrayLike | None = None,
    ) -> Self:
        """Other frames, with the same skeleton, text and rig."""
        motion = super().with_frames(fps, root_positions, rotations, contacts, hands)
        motion.rig = self.rig
        return motion

    def trim(self, start: float = 0, end: float | None = None) -> "Motion":
        """The frames from the one nearest `start` seconds to the one nearest `end`, where they were."""
        motion = editing.trimmed(self, start, end)
        motion._terrain, motion._is_on_terrain = self._terrain, self._is_on_terrain
        return motion

    def join(self, other: "Motion", blend_seconds: float = 0.4) -> "Motion":
        """This motion and then `other`, which is moved and turned to go on from here, and eased in.

        `other`'s first frame takes the place of this one's last. It is resampled and retargeted if it must be.
        """
        if not isinstance(other, Motion):
            raise ArdyError(f"join takes a Motion, not {type(other).__name__}")
        if not other.skeleton.has_bones_of(self.skeleton):
            other = other.retarget(self.rig or self.skeleton)
        frames = len(self) + other.duration * self.fps
        check_limit(
            "joined, the motion", round(frames) * len(self.skeleton), "joint frames", MOST_JOINT_FRAMES
        )
        motion = editing.joined(self, other, blend_seconds, legs_of(self.skeleton))
        motion._is_on_terrain = self._is_on_terrain or other._is_on_terrain
        return motion

    def mirror(self) -> "Motion":
        """Its image in the plane x = 0: what the left side did, the right side does."""
        motion = editing.mirrored(self)
        motion._is_on_terrain = self._is_on_terrain
        return motion

    def in_place(self) -> "Motion":
        """Without its travel and its turning, about the origin. The hips keep their sway."""
        return root_motion.in_place(self)

    def loop(self, duration: float | None = None) -> "Motion":
        """A loop of the whole cycles in it that last about `duration` seconds, or else of all its frames."""
        if self._is_on_terrain:
            raise ArdyError("only a motion on flat ground can loop, and this one is on a terrain")
        legs = legs_of(self.skeleton)
        return (
            loops.closed(self, legs)
            if duration is None
            else loops.best_loop(self, number("duration", duration), legs)
        )

    def save(
        self,
        path: StrPath,
        *,
        rate: float | None = None,
        root: str = "hips",
        axes: str | None = None,
        units: str | None = None,
        velocities: bool = False,
        name: str | None = None,
    ) -> None:
        """Writes .glb, .gltf, .vrm, .vrma, .fbx, .bvh, .npz, .gif or .csv. A failure leaves an old file as it was.

        A motion on a rig is added to a copy of the rig's file, if both are glTF or both are BVH.

        - `rate`: frames a second, if not the motion's own.
        - `root`: travel and turning stay in the "hips", are dropped ("in-place"), or go to a glTF root "bone".
        - `axes` ("y-up", "z-up", "unity" or "unreal") and `units` ("cm", ...): for .bvh and .npz.
        - `velocities`: adds MuJoCo's qvel to the qpos in the G1 robot's .csv.
        - `name`: of the clip in a glTF or FBX file, if not the prompt.
        """
        formats.write(self, self.rig, path, Export(rate, velocities, root, axes, units, name))

    @staticmethod
    def load(
        path: StrPath,
        *,
        animation: str | None = None,
        units: str | None = None,
        up: str | None = None,
        mapping: Mapping[str, str] | StrPath | None = None,
        metres_per_unit: float | None = None,
    ) -> "Motion":
        """Reads .bvh, .npz (ARDY's and Kimodo's too), .glb, .gltf, .vrma, .vrm or .fbx, into metres with Y up.

        `animation` names the one to read, in a file that holds several.
        A BVH file's `units` ("cm", "in", ...; or any `metres_per_unit`) and `up` axis ("y" or "z") are worked out
        where they can be, and otherwise asked for. `mapping` names the joints for `retarget`, as in `Rig.load`.
        """
        if units is not None and metres_per_unit is not None:
            raise ArdyError("give units or metres_per_unit, not both")
        unit = metres_per_unit if units is None else metres_in(units)
        read = formats.read(path, Import(unit, up, as_mapping(mapping), animation))
        motion = Motion(
            read.skeleton,
            read.fps,
            read.root_positions,
            read.rotations,
            read.contacts,
            text=read.text,
            positions=read.positions,
            headings=read.headings,
            hands=read.hands,
            events=read.events,
        )
        motion.is_loop = read.is_loop
        return motion
