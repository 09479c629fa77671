"""Many live characters on one clock, generated in batches."""

import atexit
import weakref
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Self, Unpack

from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt._core import Poses
from ardy_rt.checks import integer, number, numbers
from ardy_rt.errors import ArdyError
from ardy_rt.limits import MOST_MEMBERS
from ardy_rt.live.background import Background
from ardy_rt.live.member import Member
from ardy_rt.options import CharacterOptions, Options, Timeline, as_goals, as_timeline, check_names, seed_of
from ardy_rt.text.prompts import Prompt

if TYPE_CHECKING:
    from ardy_rt.model import Model

_open_crowds: weakref.WeakSet[_core.Crowd] = weakref.WeakSet()


@atexit.register
def _close_open_crowds() -> None:
    # A worker must not outlive the interpreter: some backends call into Python.
    for crowd in list(_open_crowds):
        crowd.close()


class Crowd(Sequence[Member]):
    """Made by `Model.crowd`. `crowd[i]` takes a stream's commands, and is row i of what `advance` returns."""

    def __init__(
        self,
        model: "Model",
        count: int,
        prompt: Prompt | Timeline,
        positions: ArrayLike | None,
        headings: ArrayLike | None,
        capacity: int | None,
        realtime: bool,
        options: Options,
    ) -> None:
        count = integer("a crowd's size", count, 0, MOST_MEMBERS)
        if capacity is None:
            capacity = min(count + max(count, 64), MOST_MEMBERS)
        capacity = integer("capacity", capacity, max(count, 1), MOST_MEMBERS)
        own: list[CharacterOptions] = [{} for _ in range(count)]
        if positions is not None:
            for member, position in zip(own, numbers("positions (x, z)", positions, count, 2), strict=True):
                member["position"] = position
        if headings is not None:
            for member, heading in zip(own, numbers("headings", headings, count), strict=True):
                member["heading"] = heading
        self._model, self._prompt, self._seed = model, prompt, seed_of(options)
        self._goals = as_goals(options.get("constraints"), model.body)
        self._options = options
        self._members: list[Member] = []
        self._joinings = 0
        self._underruns_of_the_departed = 0
        self._encoder = Background() if realtime else None
        self._native = _core.Crowd(model.native, model.settings(options, live=True), capacity, bool(realtime))
        _open_crowds.add(self._native)
        self._join(prompt, own)

    def _join(self, prompt: Prompt | Timeline, newcomers: list[CharacterOptions]) -> None:
        timeline, now = as_timeline(prompt), self.time
        settings, goals = [], []
        shared = [goal for goal in self._goals if goal.times[-1] >= now]
        for number_joined, own in enumerate(newcomers, self._joinings):
            goals.append(as_goals(own["constraints"], self._model.body) if "constraints" in own else shared)
            options = self._options.copy()
            if own.keys() & {"position", "heading"}:
                options["start"] = None
            if "start" in own:
                options["position"] = options["heading"] = None
            options["seed"] = (self._seed + number_joined) % 2**63
            options.update(own)  # type: ignore[typeddict-item]
            settings.append(self._model.settings(options, timeline, goals[-1], live=True))
        first = self._native.add(settings)
        self._joinings += len(newcomers)
        prompts = [text for _, text in timeline]
        for name, its_goals in enumerate(goals, first):
            self._members.append(Member(self._model, self._native, name, self._encoder, prompts, its_goals))

    def add(self, prompt: Prompt | Timeline = None, **options: Unpack[CharacterOptions]) -> Member:
        """A new last member, with the crowd's prompt and options unless given others. Waits for its first frames."""
        check_names(options, CharacterOptions)
        self._join(self._prompt if prompt is None else prompt, [options])
        return self._members[-1]

    def remove(self, member: Member) -> None:
        """Later members move up one place."""
        if member not in self._members:
            raise ArdyError("that is not a member of this crowd; pass crowd[i] or what add() returned")
        self._underruns_of_the_departed += member.underruns
        self._native.remove(member._name)
        self._members.remove(member)

    def advance(self, dt: float) -> Poses:
        """Plays `dt` seconds and returns everyone's pose. In real time it never blocks."""
        return self._native.advance(dt if type(dt) is float else number("dt", dt))

    @property
    def time(self) -> float:
        """Seconds played: the sum of every `dt`."""
        return self._native.time()

    @property
    def underruns(self) -> int:
        """How many times any member's playback has outrun generation."""
        return self._underruns_of_the_departed + sum(member.underruns for member in self._members)

    def close(self) -> None:
        """Stops the worker and frees the characters. Closing again does nothing."""
        self._native.close()
        if self._encoder:
            self._encoder.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Member]:
        return iter(self._members.copy())

    def __getitem__(self, index: int) -> Member:  # type: ignore[override]
        return self._members[index]
