"""From the panel's settings to a motion on the rig, at the scene's frame rate."""

import math
from contextlib import suppress

import numpy as np
from mathutils import Quaternion

import ardy_rt

from .character import Character, quaternion, xyzw
from .paths import Pace, Path
from .poses import eased_onto, placed, read_poses
from .settings import Settings

_FITTING_ROUNDS = 4
_SHORTEST = 1.0  # seconds, of a clip that is fitted to a path


class Shot:
    """Its frames count from the action's first. `action_names` says how the prompts were understood."""

    def __init__(self, model: ardy_rt.Model, character: Character, settings: Settings, rate: float) -> None:
        self._model, self._character, self._rate = model, character, rate
        self._kind, self._seed, self._first = settings.kind, settings.seed, settings.frame_start
        self._frames: int = settings.frames
        self._first_turn = 0.0  # from the way that the armature faces to the way that it sets off
        end = self._frames or math.inf

        prompts = [(0, settings.prompt)]
        for change in sorted(settings.changes, key=lambda change: change.frame):
            if not prompts[-1][0] < change.frame - self._first < end:
                raise ardy_rt.ArdyError(
                    f"{change.prompt!r} at frame {change.frame} must come after the prompt before it,"
                    " and within the action's length"
                )
            prompts.append((change.frame - self._first, change.prompt))
        self._timeline = [(frame / rate, prompt) for frame, prompt in prompts]
        self.action_names = [name for _, prompt in prompts for name in model.understand(prompt)]

        self._path = Path(settings.path, character) if settings.path else None
        keyed = read_poses(settings.poses, character) if settings.poses else {}
        self._poses = {f - self._first: pose for f, pose in keyed.items() if 0 <= f - self._first < end}
        if keyed and not self._poses:
            raise ardy_rt.ArdyError(
                f"{settings.poses.name} has keys from frame {min(keyed)} to {max(keyed)},"
                " but none from the Start Frame on and within the Length"
            )

    def motion(self) -> ardy_rt.Motion:
        if self._path and self._kind != "CLIP":
            raise ardy_rt.ArdyError("only a Clip can follow a path")
        if self._kind == "ONCE":
            if self._poses:
                raise ardy_rt.ArdyError("only a Clip or a Loop can pass through poses")
            return self._generate(None, once=True).resampled(self._rate)
        if self._kind == "LOOP" and not self._poses and len(self._timeline) == len(self.action_names) == 1:
            return self._generate(self._frames / self._rate or None, loop=True).resampled(self._rate)
        motion = self._clip(self._frames or self._usual_frames())
        return motion.loop() if self._kind == "LOOP" else motion

    def in_place(self, motion: ardy_rt.Motion) -> ardy_rt.Motion:
        """Where the armature rests, and facing its way even if the path sets off in another."""
        still, turn = motion.in_place(), Quaternion((0, 1, 0), -self._first_turn)
        root = still.root_positions @ np.array(turn.to_matrix()).T + np.insert(self._character.home, 1, 0)
        rotations = still.rotations.copy()
        rotations[:, 0] = [xyzw(turn @ quaternion(each)) for each in rotations[:, 0]]
        return still.with_frames(still.fps, root, rotations, still.contacts)

    def _generate(
        self,
        seconds: float | None,
        constraints: list[ardy_rt.Constraint] | None = None,
        loop: bool = False,
        once: bool = False,
    ) -> ardy_rt.Motion:
        """It starts where and as the armature rests, unless a path or a pose says otherwise."""
        is_posed = bool(constraints) and 0 in self._poses
        is_placed = is_posed or bool(constraints and self._path)
        return self._model.generate(
            self._timeline,
            seconds,
            rig=self._character.rig,
            seed=self._seed,
            position=None if is_placed else self._character.home,
            heading=None if is_posed else self._character.heading + self._first_turn,
            constraints=constraints or [],
            loop=loop,
            once=once,
        )

    def _pace(self, seconds: float) -> Pace:
        actions = [self._model.actions[part] for name in self.action_names for part in name.split("+")]
        return Pace.of(self._generate(seconds), not all(action.in_place for action in actions))

    def _seconds(self, frames: int) -> float:
        """What the model must make, for its last frame to reach the last of `frames`."""
        return (math.ceil((frames - 1) / self._rate * self._model.fps) + 1) / self._model.fps

    def _usual_frames(self) -> int:
        start, prompt = self._timeline[-1]
        last_pose = max(self._poses, default=0)
        if not self._path and last_pose > start * self._rate:
            return last_pose + 1
        seconds = start + self._model.generate(prompt, seed=self._seed).duration
        if self._path:
            seconds = self._time_to_cover(self._path.length, seconds)
        return max(round(seconds * self._rate), last_pose + 1)

    def _time_to_cover(self, length: float, seconds: float) -> float:
        """Stretches or shrinks a clip of `seconds`, for as long as that brings its own travel nearer to `length`."""
        pace = self._pace(seconds)
        with suppress(ardy_rt.ArdyError):  # a sentence's steps do not fit in less time
            for _ in range(_FITTING_ROUNDS):
                short = length - pace.distances.max()
                tried = max(seconds + short / pace.top_speed, self._timeline[-1][0] + _SHORTEST)
                pace = self._pace(tried)
                if abs(length - pace.distances.max()) > 0.9 * abs(short):
                    break
                seconds = tried
        return seconds

    def _clip(self, frames: int) -> ardy_rt.Motion:
        seconds, poses = self._seconds(frames), self._poses
        constraints: list[ardy_rt.Constraint] = []
        if path := self._path:
            pace, end = self._pace(seconds), (frames - 1) / self._rate
            furthest = np.interp(np.minimum(pace.times, end), pace.times, pace.distances).max()
            distances = pace.distances * path.length / max(furthest, 1e-9)
            headings = path.directions(distances) - pace.bearing
            self._first_turn = float(headings[0]) - self._character.heading
            places = path.places(distances)
            constraints.append(ardy_rt.Trajectory(pace.times, places, headings, label="the path"))
            reached = np.interp(np.array(list(poses)) / self._rate, pace.times, distances)
            turns = path.directions(reached) - pace.bearing - self._character.heading
            poses = dict(zip(poses, map(placed, poses.values(), path.places(reached), turns), strict=True))
        constraints += [
            ardy_rt.Keyframe(
                frame / self._rate, pose, label=f"before easing, frame {self._first + frame}'s pose"
            )
            for frame, pose in poses.items()
        ]
        motion = self._generate(seconds, constraints).resampled(self._rate)
        return eased_onto(motion.trim(0, (frames - 1) / self._rate), poses)
