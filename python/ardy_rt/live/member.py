"""The commands that one live character takes."""

import math
import warnings
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import count, groupby, pairwise

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt.checks import ground_and_height, number, numbers
from ardy_rt.constraints import Constraint
from ardy_rt.errors import ArdyError, UnknownPromptError
from ardy_rt.geometry.gaze import Gaze, as_gaze
from ardy_rt.geometry.goals import Goal
from ardy_rt.geometry.terrain import Terrain
from ardy_rt.live.cast import Cast
from ardy_rt.live.detail import Detail, native_detail
from ardy_rt.live.snapshots import Notes
from ardy_rt.motion import Motion
from ardy_rt.options import Timeline, caption
from ardy_rt.rigs.rig import Rig
from ardy_rt.text.plan import NO_PROMPT, Cue, Plan, scheduled
from ardy_rt.text.prompts import Prompt

_INSTANT = 1e-6  # seconds by which two sums for one frame's time may differ


def _facing_angle(facing: ArrayLike | None) -> float | None:
    if facing is None:
        return None
    if np.ndim(facing) == 0:
        return number("facing", facing)
    x, z = numbers("a facing direction (x, z)", facing, 2)
    return math.atan2(x, z) if x or z else None


def warn_if_too_fast(velocities: ArrayLike) -> None:
    """`velocities` [..., 2] are in the model's metres. The text is constant, so it shows once for each caller."""
    x, z = np.transpose(velocities)
    if np.any(x * x + z * z > (_core.TOP_SPEED + 1e-3) ** 2):
        warnings.warn(
            f"the feet cannot follow more than {_core.TOP_SPEED:g} m/s at the model's own size, "
            "so a faster stick is cut to that",
            RuntimeWarning,
            stacklevel=3,
        )


def _warn_of_kept_prompt(error: ArdyError) -> None:
    # With no registry of past warnings, Python shows this one however often it comes.
    warnings.warn_explicit(f"the prompt stays as it was: {error}", RuntimeWarning, __file__, 0, "ardy_rt")


class Member:
    """One character of a crowd. Commands take effect on the next motion frame; one that raises changes nothing."""

    def __init__(
        self,
        cast: Cast,
        name: int,
        timeline: Timeline,
        goals: Sequence[Goal],
        nearest: bool,
        terrain: Terrain | None,
    ) -> None:
        self._terrain = terrain  # in the model's metres
        self._cast, self._native, self._name = cast, cast.native, name
        # Both are for recordings, and what is over is dropped unless one is being made.
        joined = self.time
        self._captions = [
            (
                self._native.prompt_shows_at(name, joined + start) if start > 0 else -math.inf,
                caption([prompt]),
            )
            for start, prompt in timeline
        ]
        self._goals = list(goals)
        self._goals_when_pruned = 0
        self._recording = False
        self._prompt_lock = cast.prompt_lock
        self._nearest = nearest
        self._requests = count(1)
        self._latest_request = self._request_given = 0

    @property
    def time(self) -> float:
        """Seconds played: the sum of every `dt`. Constraints' times are on this clock, which a snapshot keeps."""
        return self._native.member_time(self._name)

    @property
    def rig(self) -> Rig | None:
        """The character that its poses are on, or None for the model's skeleton."""
        return self._cast.rig

    @property
    def scale(self) -> float:
        """How many times as large as that character it is."""
        return self._cast.body.scale

    @property
    def underruns(self) -> int:
        """How many times playback has outrun generation, and the character has eased to a hold."""
        return self._native.underruns(self._name)

    @property
    def text(self) -> str:
        """The text of the prompt that was last taken, and so not of one that was refused or is being encoded."""
        with self._prompt_lock:
            return self._captions[-1][1]

    def set_prompt(self, prompt: Prompt, *, nearest: bool | None = None) -> None:
        """Text, an embedding or None. In real time, text that is not stored takes effect once it is encoded.

        If the model cannot do it, the prompt stays as it was. That is a warning in real time, and otherwise an
        `UnknownPromptError`. `nearest`, by default the character's own option, plays the nearest action instead.
        """
        prompts, encoder = self._cast.model.prompts, self._cast.encoder
        nearest = self._nearest if nearest is None else bool(nearest)
        self._native.underruns(self._name)  # raises if the member is gone
        request = self._latest_request = next(self._requests)
        if encoder is None:
            self._give_prompt(prompt, prompts.plan(prompt, nearest), request)
            return
        try:
            plan = prompts.stored_plan(prompt, nearest)
        except UnknownPromptError as error:
            _warn_of_kept_prompt(error)
            return
        if plan is None:
            encoder.submit(lambda: self._encode(prompt, nearest, request))
        else:
            self._give_prompt(prompt, plan, request)

    def play(self, action: Prompt, *, nearest: bool | None = None) -> None:
        """Plays a one-shot once, and then goes back to the prompt. None cuts it short.

        If one is playing, this comes next, in place of any that was waiting. Unlike `set_prompt`, it raises if the
        model cannot do it, and waits for the encoder if the text is not stored.
        """
        self._native.underruns(self._name)  # raises if the member is gone
        code = NO_PROMPT
        if action is not None:
            plan = self._cast.model.prompts.plan(action, self._nearest if nearest is None else bool(nearest))
            (code, _), *more = plan.one_shots()
            if more:
                raise ArdyError("play takes a single one-shot; give a sequence to set_prompt")
        self._native.play(self._name, code)

    @property
    def playing(self) -> str | None:
        """The name of the one-shot that has been begun and has not ended."""
        return self._native.playing(self._name)

    def _give_prompt(self, prompt: Prompt, plan: Plan, request: int) -> None:
        with self._prompt_lock:
            if request > self._request_given:
                self._native.set_prompts(self._name, scheduled([(0, plan)]))
                self._request_given = request
                self._note_caption(caption([prompt]), self._native.prompt_shows_at(self._name, self.time))

    def _took_prompt(self, text: str, shows_at: float) -> None:
        """For a prompt that the crowd gave it, under the lock. Any that is still being encoded is too late."""
        self._request_given = self._latest_request = next(self._requests)
        self._note_caption(text, shows_at)

    def _note_caption(self, text: str, shows_at: float) -> None:
        while self._captions and self._captions[-1][0] > shows_at - _INSTANT:
            self._captions.pop()
        if not self._recording:
            del self._captions[:-2]  # either may be the one on show
        self._captions.append((shows_at, text))

    def _caption_between(self, first: float, last: float) -> str:
        """The texts of the prompts that the frames from `first` to `last` seconds were made for."""
        texts = [
            text
            for (start, text), (end, _) in pairwise([*self._captions, (math.inf, "")])
            if start < last + _INSTANT and end > max(start, first) + _INSTANT
        ]
        return "; ".join(text for text, _ in groupby(texts) if text)

    def _encode(self, prompt: Prompt, nearest: bool, request: int) -> None:
        prompts = self._cast.model.prompts
        # An encoder may take seconds. But where a prompt can be refused, a newer one may never take its place.
        if request != self._latest_request and prompts.vocabulary is None:
            return
        try:
            plan = prompts.plan(prompt, nearest)
        except ArdyError as error:
            _warn_of_kept_prompt(error)
            return
        with suppress(ArdyError):  # the member may have left in the meantime
            self._give_prompt(prompt, plan, request)

    def steer(self, velocity: ArrayLike | None, facing: ArrayLike | None = None) -> None:
        """Travels at `velocity` (x, z) in m/s until told otherwise; None lets go of the stick.

        `facing` is a heading or a direction (x, z); without it the character faces where it goes.
        A constraint that has a place takes over from the stick until it is met.
        """
        if velocity is None and facing is not None:
            raise ArdyError("a facing needs a velocity; (0, 0) turns on the spot")
        ground = None if velocity is None else self._for_model("velocity (x, z)", velocity)
        angle = _facing_angle(facing)
        if ground is not None and math.hypot(*ground) > _core.TOP_SPEED:
            warn_if_too_fast(ground)
        self._native.steer(self._name, ground, angle)

    def _for_model(self, name: str, on_ground: ArrayLike) -> list[float]:
        return list((numbers(name, on_ground, 2) / self._cast.scale).tolist())

    def add(self, *constraints: Constraint | Iterable[Constraint]) -> None:
        """Adds constraints, with times on the clock of `time`. Those over 10 s ahead wait their turn."""
        goals = [goal for given in constraints for goal in self._cast.goals(given)]
        self._native.add_constraints(self._name, [goal.native() for goal in goals])
        self._goals += goals
        # Waiting until the list has doubled keeps the cost of each call constant.
        if not self._recording and len(self._goals) > 2 * self._goals_when_pruned:
            self._goals = self._pending_goals()
            self._goals_when_pruned = len(self._goals)

    def clear(self) -> None:
        """Drops every constraint. The prompt and the stick stay."""
        self._native.clear_constraints(self._name)
        now = self.time
        self._goals = [goal for goal in self._goals if self._recording and goal.times[-1] <= now]

    def _pending_goals(self) -> list[Goal]:
        now = self.time
        return [goal for goal in self._goals if goal.times[-1] > now]

    def teleport(self, position: ArrayLike, heading: float | None = None) -> None:
        """Puts the root at `position` (x, z), facing `heading` if given, in mid-stride. Constraints stay put.

        The character stands on the terrain, or at y = 0 without one. With (x, y, z) it stands at height y.
        """
        turned = None if heading is None else number("heading", heading)
        ground, height = self._place_for_model("position", position)
        self._native.teleport(self._name, ground, turned, height)
        if height and self._terrain is None:
            self._terrain = Terrain([[height]])

    def _place_for_model(self, name: str, place: ArrayLike) -> tuple[list[float], float | None]:
        ground, height = ground_and_height(name, place)
        return (ground / self._cast.scale).tolist(), None if height is None else float(
            height
        ) / self._cast.scale

    def correct_root(self, offset: ArrayLike) -> None:
        """Shifts the character by `offset` (x, z) or (x, y, z), as after a collision. It is not root motion."""
        ground, rise = self._place_for_model("offset", offset)
        self._native.shift(self._name, ground, rise or 0.0)

    def look_at(self, point: Gaze | ArrayLike | None) -> None:
        """Turns the face to `point` (x, y, z) until told otherwise, whatever is playing. None lets go."""
        self._native.look_at(self._name, as_gaze(point, self._cast.scale).native())

    def set_detail(self, detail: Detail | int) -> None:
        """Spends less on this character: a level from 0, which is full detail, to 4, which is paused, or a `Detail`."""
        self._native.set_detail(self._name, native_detail(self._native, detail))

    @property
    def detail(self) -> Detail:
        """What `set_detail` last chose."""
        return Detail(*self._native.detail(self._name).values())

    @property
    def ready(self) -> bool:
        """False while one that was added with `wait=False` stands in its rest pose, without its first frames."""
        return self._native.is_ready(self._name)

    def snapshot(self) -> bytes:
        """The character as it is now, for `Model.stream(resume=...)` or `Crowd.add(resume=...)`. It changes nothing."""
        with self._prompt_lock:
            now = self.time
            over = sum(start < now - _INSTANT for start, _ in self._captions[1:])
            return self._native.snapshot(
                self._name, Notes(self._captions[max(over - 1, 0) :], self._nearest).encoded()
            )

    def start_recording(self) -> None:
        """Keeps every motion frame from now on, so memory grows until `stop_recording`."""
        self._native.start_recording(self._name)
        self._goals = self._pending_goals()
        self._recording = True

    def stop_recording(self) -> Motion:
        """The frames since `start_recording`, with the errors of the constraints in force during them.

        They are at a scale of 1, which is what fits the rig's file.
        """
        start, arrays, events = self._native.stop_recording(self._name)
        text = self._caption_between(start, start + (len(arrays[0]) - 1) / self._cast.model.fps)
        self._recording = False
        goals = [replace(goal, scale=goal.scale / self.scale) for goal in self._goals]
        return self._cast.model.motion_from(arrays, text, events, goals, start, self._cast.rig, self._terrain)


def give_prompts(cast: Cast, members: Sequence[Member], prompts: str | Iterable[Prompt] | None) -> None:
    """Reads each distinct text once, and tells the core in one call."""
    given = [prompts] * len(members) if prompts is None or isinstance(prompts, str) else list(prompts)
    if len(given) != len(members):
        raise ArdyError(f"there are {len(members)} members, but {len(given)} prompts")
    read = cast.model.prompts.plan if cast.encoder is None else cast.model.prompts.stored_plan
    known: dict[object, int | None] = {}
    timelines: list[list[Cue]] = []
    captions, ready, choices, others = [], [], [], []
    for member, prompt in zip(members, given, strict=True):
        key = prompt if isinstance(prompt, str) else id(prompt), member._nearest
        if key not in known:
            known[key] = None
            # In real time a refusal is a warning, which `set_prompt` gives below.
            with suppress(UnknownPromptError) if cast.encoder else nullcontext():
                if (plan := read(prompt, member._nearest)) is not None:
                    known[key] = len(timelines)
                    timelines.append(scheduled([(0, plan)]))
                    captions.append(caption([prompt]))
        if (choice := known[key]) is None:
            others.append((member, prompt))
        else:
            ready.append(member)
            choices.append(choice)
    with cast.prompt_lock:
        times = cast.native.prompt_many([member._name for member in ready], choices, timelines)
        for member, choice, shows_at in zip(ready, choices, times, strict=True):
            member._took_prompt(captions[choice], shows_at)
    for member, prompt in others:
        member.set_prompt(prompt)
