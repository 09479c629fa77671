"""A loaded model."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self, Unpack, cast, overload

from numpy.typing import ArrayLike, NDArray

from ardy_rt import _core
from ardy_rt.checks import integer, number
from ardy_rt.errors import ArdyError, MissedConstraintWarning, warn
from ardy_rt.geometry.events import Event
from ardy_rt.geometry.goals import Figure, Goal, misses_of, warn_of_misses
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.geometry.terrain import Terrain
from ardy_rt.limits import LONGEST_DURATION, MOST_FRAMES, MOST_JOINT_FRAMES, check_limit
from ardy_rt.live.crowd import Crowd
from ardy_rt.live.snapshots import open_snapshot, sampling_of
from ardy_rt.live.stream import Stream
from ardy_rt.looping import Looping
from ardy_rt.motion import Motion
from ardy_rt.once import Once
from ardy_rt.options import (
    Options,
    Timeline,
    as_goals,
    as_timeline,
    caption,
    check_names,
    ground_of,
    is_on,
    native_settings,
)
from ardy_rt.places import for_model, retargeter_to, scale_start
from ardy_rt.rigs.rig import Rig
from ardy_rt.text.actions import Action
from ardy_rt.text.plan import Cue, clip_seconds, scheduled
from ardy_rt.text.prompts import Prompt, Prompts

Progress = Callable[[int, int], object]


def _measured(
    motions: list[Motion],
    goals: Sequence[Goal],
    start: float,
    rig: Rig | None,
    warns: bool,
    terrain: Terrain | None,
    end_to_end: Motion | None = None,
) -> list[Motion]:
    """The `motions` with their misses, on the rig if there is one. Their first frames are at `start` seconds.

    They are measured at once if one motion holds them all `end_to_end`.
    """
    if goals or terrain:
        misses = end_to_end and misses_of(goals, end_to_end, start, terrain is not None, len(motions))
        for index, motion in enumerate(motions):
            motion.measure(goals, start, warns and rig is None, terrain, misses[index] if misses else None)
    if rig is not None:
        motions = [motion.retarget(rig) for motion in motions]
    if warns and goals:
        warn_of_misses(goals, [motion.constraint_errors for motion in motions], " on the rig" if rig else "")
    return motions


class Model:
    """Made by `ardy_rt.load`. Immutable, so threads may share it. It pickles as its source and settings."""

    reopen: Callable[[int], "Model"] | None = None  # internal: loads it again, given its fingerprint

    def __init__(self, native: _core.Model, prompts: Prompts, *, backend: str, precision: str) -> None:
        described = native.describe()
        self.native = native
        self.prompts = prompts
        self.backend = backend
        self.precision = precision
        self.skeleton = Skeleton(described["names"], described["parents"], described["offsets"])
        self.fps = described["fps"]
        self.figure = Figure(self.skeleton, *described["hips"], self.fps)
        self.window_frames = described["window_frames"]

    def __repr__(self) -> str:
        return f"Model({len(self.skeleton)} joints at {self.fps} fps, on {self.backend} in {self.precision})"

    def __reduce__(self) -> tuple[Callable[[int], "Model"], tuple[int]]:
        if self.reopen is None:
            raise TypeError("only a model that ardy_rt.load made can be pickled")
        return self.reopen, (self.native.describe()["fingerprint"],)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def actions(self) -> Mapping[str, Action]:
        """What the model can do, by name. It is empty for a model that takes plain embeddings."""
        return self.prompts.vocabulary.actions if self.prompts.vocabulary else {}

    def understand(self, prompt: Prompt, *, nearest: bool = False) -> list[str]:
        """The names of the actions that `prompt` plays, in order. One that is layered on a gait is ACTION+GAIT.

        Raises an `UnknownPromptError` if the model cannot do one of them, unless `nearest` is set.
        """
        if self.prompts.vocabulary is None:
            raise ArdyError("this model has no list of actions: its network takes any prompt as it is")
        return self.prompts.plan(prompt, nearest).names

    def duration_of(self, timeline: Timeline, nearest: bool) -> float:
        """Internal: the seconds of a clip whose duration is not given."""
        start, last = timeline[-1]
        return clip_seconds(start, self.prompts.plan(last, nearest))

    def for_job(self, *, frames: int = 0, characters: int = 0) -> "Model":
        """The model that makes clips of `frames` in all, or runs a crowd of `characters`.

        Its backend is this one's, unless `backend="auto"` left a small model on the CPU and the job is worth a GPU.
        """
        return self

    @overload
    def generate(
        self,
        prompt: Prompt | Timeline = ...,
        duration: float | None = ...,
        *,
        num_samples: None = ...,
        progress: Progress | None = ...,
        rig: Rig | None = ...,
        loop: bool = ...,
        once: bool = ...,
        **options: Unpack[Options],
    ) -> Motion: ...

    @overload
    def generate(
        self,
        prompt: Prompt | Timeline = ...,
        duration: float | None = ...,
        *,
        num_samples: int,
        progress: Progress | None = ...,
        rig: Rig | None = ...,
        loop: bool = ...,
        once: bool = ...,
        **options: Unpack[Options],
    ) -> list[Motion]: ...

    def generate(
        self,
        prompt: Prompt | Timeline = None,
        duration: float | None = None,
        *,
        num_samples: int | None = None,
        progress: Progress | None = None,
        rig: Rig | None = None,
        loop: bool = False,
        once: bool = False,
        **options: Unpack[Options],
    ) -> Motion | list[Motion]:
        """A clip of `duration` seconds, or a list of `num_samples` clips, of which clip i has the seed plus i.

        `prompt` is text, an embedding, None, or a timeline [(start_seconds, prompt), ...]. Without a `duration`,
        a clip lasts 5 s, or as long as its actions take. On long jobs `progress(frames_done, frames)` is called
        about ten times a second, and always once at the end.
        With a `rig`, the clips are on it, and places are the rig's. `Options` lists the other keywords.
        With `loop`, a clip is whole cycles, about `duration` long, and its last frame repeats its first.
        With `once`, it is a one-shot from standing to standing, as long as that takes.
        """
        samples = 1 if num_samples is None else integer("num_samples", num_samples, 1, MOST_FRAMES)
        timeline = as_timeline(prompt)
        if once and (loop or duration is not None):
            raise ArdyError(
                f"once takes as long as its action does, so it takes no {'loop' if loop else 'duration'}"
            )
        single = Once(self.prompts, timeline, options) if once else None
        if single:
            duration = single.seconds
        if duration is None:
            duration = self.duration_of(timeline, bool(options.get("nearest")))
        frames = self._frames(duration, samples)
        looping = Looping(self.prompts, prompt, duration, options) if loop else None
        if looping:
            frames = self._frames(looping.seconds, samples)
        constraints = options.get("constraints")
        if rig is not None:
            scale = retargeter_to(rig, self.skeleton).scale
            check_limit(
                "on that rig, the motion", frames * len(rig.skeleton), "joint frames", MOST_JOINT_FRAMES
            )
            constraints = for_model(constraints, scale)
            scale_start(options, scale)
        goals = [goal.ending_within(frames, self.fps) for goal in as_goals(constraints, self.figure)]
        settings = self.settings(
            options, timeline, goals, frames=frames, cues=single.cues if single else None
        )
        report = progress or (lambda done, total: None)
        native = self.for_job(frames=frames * samples).native
        arrays, events = native.generate(
            settings, frames, samples, lambda done: report(done, frames * samples)
        )
        report(frames * samples, frames * samples)
        text = caption(prompt for _, prompt in timeline)
        checks = is_on(options.get("check"))
        clips = partial(Motion.from_core, self.skeleton, self.fps, text, arrays)
        motions, end_to_end = clips(events), None
        if cutter := looping or single:
            motions = [cutter.cut_from(motion) for motion in motions]
        elif goals:
            (end_to_end,) = clips([[]])
        motions = _measured(motions, goals, 0, rig, checks, ground_of(options), end_to_end)
        if checks and (late := [goal for goal in goals if goal.times[0] * self.fps + 0.5 >= frames]):
            more = f", and so are {len(late) - 1} more" if len(late) > 1 else ""
            message = f"{late[0].label} is at {late[0].times[0]:g} s, after the clip's end{more}"
            warn(message, MissedConstraintWarning)
        return motions[0] if num_samples is None else motions

    def stream(
        self,
        prompt: Prompt | Timeline = None,
        *,
        realtime: bool = True,
        rig: Rig | None = None,
        scale: float | None = None,
        blend_seconds: float | None = None,
        resume: bytes | None = None,
        **options: Unpack[Options],
    ) -> Stream:
        """A live character, with `generate`'s options.

        With `realtime` off, `advance` waits for its frames, and the same commands at the same times give the
        same motion. With a `rig`, poses are on `rig.skeleton`, and places and velocities are the rig's.
        `scale` makes the character that many times as large, and its strides as much longer.
        A command replaces frames that are playing, and the jump to the new ones is eased out over `blend_seconds`,
        by default 0.4. With `resume`, it goes on from a `snapshot`, which holds all but its `rig` and its `terrain`.
        """
        if resume is not None:
            check_names(options, Options)
            own = {"prompt": prompt, "scale": scale, "blend_seconds": blend_seconds, **options}
            snapshot = open_snapshot(self.native, resume, own)
            crowd = Crowd(self, 0, None, None, None, 1, realtime, None, 1, sampling_of(snapshot), Stream)
            return cast(Stream, crowd._resume(snapshot, rig, options.get("terrain")))
        scale = 1 if scale is None else scale
        return cast(
            Stream,
            Crowd(self, 1, prompt, None, None, 1, realtime, rig, scale, options, Stream, blend_seconds)[0],
        )

    def crowd(
        self,
        count: int,
        prompt: Prompt | Timeline = None,
        *,
        positions: ArrayLike | None = None,
        headings: ArrayLike | None = None,
        capacity: int | None = None,
        realtime: bool = True,
        rig: Rig | Sequence[Rig | None] | None = None,
        scale: ArrayLike = 1.0,
        blend_seconds: float = 0.4,
        **options: Unpack[Options],
    ) -> Crowd:
        """`count` live characters, at `positions` [count, 2] and `headings` [count]. Member i has the seed plus i.

        `capacity` is the most there will be at once: by default twice `count`, and at least 64 more.
        The other keywords are as in `stream`, but `rig` and `scale` may also list one for each member.
        """
        return Crowd(
            self,
            count,
            prompt,
            positions,
            headings,
            capacity,
            realtime,
            rig,
            scale,
            options,
            blend_seconds=blend_seconds,
        )

    def settings(
        self,
        options: Options,
        timeline: Timeline = (),
        goals: Sequence[Goal] = (),
        live: bool = False,
        now: float = 0,
        frames: float = math.inf,
        cues: Sequence[Cue] | None = None,
    ) -> _core.Settings:
        """Internal: what the core needs to start a character. `cues` take the place of the timeline."""
        if cues is None:
            nearest = bool(options.get("nearest"))
            plans = [(start, self.prompts.plan(prompt, nearest)) for start, prompt in timeline]
            cues = scheduled(plans, frames / self.fps)
        return native_settings(self.native, self.skeleton, self.fps, options, cues, goals, live, now, frames)

    def motion_from(
        self,
        arrays: Sequence[NDArray[Any]],
        text: str,
        events: list[Event],
        goals: Sequence[Goal],
        start: float,
        rig: Rig | None,
        terrain: Terrain | None,
    ) -> Motion:
        """Internal: wraps the core's frames, the first of which is at `start` seconds."""
        positions, rotations, contacts, headings, hands = arrays
        motion = Motion(
            self.skeleton,
            self.fps,
            positions[:, 0],
            rotations,
            contacts,
            text=text,
            positions=positions,
            headings=headings,
            hands=hands,
            events=events,
        )
        return _measured([motion], goals, start, rig, True, terrain)[0]

    def _frames(self, duration: float, samples: int) -> int:
        # The allowance keeps 0.35 s at 20 fps from rounding down to 6 frames.
        frames = number("duration", duration) * self.fps + 1e-6
        if frames < 1:
            raise ArdyError(f"duration must be at least one frame ({1 / self.fps:g} s), not {duration:g}")
        if frames * samples >= MOST_FRAMES + 1:
            raise ArdyError(
                f"{frames * samples:.3g} frames were asked for; the limit for one call is {MOST_FRAMES}"
            )
        check_limit("the clip", float(duration), "seconds", LONGEST_DURATION)
        return int(frames)
