"""Many live characters on one clock, generated in batches."""

import atexit
import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial
from types import EllipsisType
from typing import Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt._core import Poses
from ardy_rt.checks import ground_and_height, integer, integers, number, numbers
from ardy_rt.constraints import Constraint, as_constraints
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.goals import Goal
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.terrain import Terrain, as_terrain
from ardy_rt.limits import MOST_MEMBERS
from ardy_rt.live.background import Background
from ardy_rt.live.cast import Cast, LiveModel
from ardy_rt.live.detail import LAST_LEVEL, Detail, native_detail
from ardy_rt.live.member import Member, give_prompts, warn_if_too_fast
from ardy_rt.live.snapshots import Notes, open_snapshot
from ardy_rt.options import CharacterOptions, Options, Timeline, as_timeline, check_names, ground_of, seed_of
from ardy_rt.places import as_rig, retargeter_to, scale_start
from ardy_rt.rigs.rig import Rig
from ardy_rt.text.prompts import Prompt

_open_crowds: weakref.WeakSet[_core.Crowd] = weakref.WeakSet()


@atexit.register
def _stop_workers() -> None:
    # A worker must not outlive the interpreter: some backends call into Python. The crowds stay open,
    # since daemon threads may still be playing them.
    for crowd in list(_open_crowds):
        crowd.stop_worker()


def _goals(cast: Cast, constraints: Sequence[Constraint], scale: float) -> list[Goal]:
    return replace(cast, scale=scale).goals(constraints)


class Crowd(Sequence[Member]):
    """Made by `Model.crowd`. `crowd[i]` takes a stream's commands, and is row i of what `advance` returns."""

    def __init__(
        self,
        model: LiveModel,
        count: int,
        prompt: Prompt | Timeline,
        positions: ArrayLike | None,
        headings: ArrayLike | None,
        capacity: int | None,
        realtime: bool,
        rig: Rig | Sequence[Rig | None] | None,
        scale: ArrayLike,
        options: Options,
        member_type: type[Member] = Member,
        blend_seconds: float | None = None,
    ) -> None:
        count = integer("a crowd's size", count, 0, MOST_MEMBERS)
        if capacity is None:
            expected, capacity = count, min(count + max(count, 64), MOST_MEMBERS)
        else:
            expected = capacity = integer("capacity", capacity, max(count, 1), MOST_MEMBERS)
        own: list[CharacterOptions] = [{} for _ in range(count)]
        if positions is not None:
            ground, heights = ground_and_height("positions", positions, count)
            places = ground if heights is None else np.insert(ground, 1, heights, axis=1)
            for member, position in zip(own, places, strict=True):
                member["position"] = position
        if headings is not None:
            for member, heading in zip(own, numbers("headings", headings, count), strict=True):
                member["heading"] = heading
        self._model, self._prompt, self._seed = model, prompt, seed_of(options)
        # What is listed by member says nothing of those who join later.
        self._rig: object = None if isinstance(rig, list | tuple) else rig
        rigs = rig if isinstance(rig, list | tuple) else [rig] * count
        if len(rigs) != count:
            raise ArdyError(f"rig must be one Rig, or list one for each of {count} members, not {len(rigs)}")
        is_listed = isinstance(scale, list | tuple) or np.ndim(scale) > 0
        self._scale = 1.0 if is_listed else number("scale", scale)
        scales = numbers("scale", scale, count).tolist() if is_listed else [self._scale] * count
        self._options, self._member_type = options, member_type
        self._members: list[Member] = []
        self._joinings = 0
        # Newcomers take their seeds and rows in turn. By process, since a fork may copy a lock that is held.
        self._joining_locks: dict[int, threading.RLock] = {}
        self._underruns_of_the_departed = 0
        native = model.for_job(characters=expected).native
        self._native = _core.Crowd(
            native,
            model.settings(options, live=True),
            capacity,
            bool(realtime),
            blend_seconds=None if blend_seconds is None else number("blend_seconds", blend_seconds),
            skeleton=model.skeleton,
        )
        _open_crowds.add(self._native)
        self._cast = Cast(model, self._native, Background() if realtime else None)
        self._rigs: dict[Rig | None, tuple[int, float]] = {None: (-1, 1.0)}  # each one's number and scale
        self._scales: Doubles | None = None  # each member's metres in one of the model's, once asked for
        constraints = as_constraints(options.get("constraints"))
        self._goals_by_scale = lru_cache(maxsize=8)(partial(_goals, self._cast, constraints))
        self._goals_by_scale(self._cast_as(self._rig, self._scale).scale)  # an empty crowd checks them too
        self._join(prompt, own, [self._cast_as(*each) for each in zip(rigs, scales, strict=True)])

    def _cast_as(self, rig: object, scale: float) -> Cast:
        if rig is not None:
            rig = as_rig(rig)
            if rig not in self._rigs:
                retargeter = retargeter_to(rig, self._model.skeleton)
                self._rigs[rig] = self._native.add_rig(retargeter, rig.skeleton), retargeter.scale
        index, stride = self._rigs[rig]
        return replace(self._cast, rig=rig, scale=stride * scale, body=_core.Body(index, scale))

    def _join(
        self,
        prompt: Prompt | Timeline,
        newcomers: list[CharacterOptions],
        casts: list[Cast],
        wait: bool = True,
    ) -> None:
        timeline, now = as_timeline(prompt), self.time
        settings, goals, nearest, terrains = [], [], [], []
        for number_joined, (own, cast) in enumerate(zip(newcomers, casts, strict=True), self._joinings):
            # At the start nothing is over, so the core gets to refuse times that are missing or negative.
            shared = [
                goal for goal in self._goals_by_scale(cast.scale) if now == 0 or (goal.times >= now).any()
            ]
            goals.append(cast.goals(own["constraints"]) if "constraints" in own else shared)
            options = self._options.copy()
            if own.keys() & {"position", "heading"}:
                options["start"] = None
            if "start" in own:
                options["position"] = options["heading"] = None
            options["seed"] = (self._seed + number_joined) % 2**63
            options.update(own)  # type: ignore[typeddict-item]
            scale_start(options, cast.scale)
            nearest.append(bool(options.get("nearest")))
            terrains.append(ground_of(options))
            settings.append(self._model.settings(options, timeline, goals[-1], live=True, now=now))
        # The core names its members as they are counted here.
        named = list(
            enumerate(zip(casts, zip(goals, nearest, terrains, strict=True), strict=True), self._joinings)
        )
        with self._joining(len(named)):
            self._native.add(settings, [cast.body for cast in casts], wait)
            self._members += [self._member_type(cast, name, timeline, *its) for name, (cast, its) in named]

    def _resume(self, snapshot: _core.Snapshot, rig: object, terrain: Terrain | None) -> Member:
        cast, notes = self._cast_as(rig, snapshot.scale), Notes.of(snapshot)
        if terrain := as_terrain(terrain):
            terrain = terrain.scaled(1 / cast.scale)
        with self._joining(1):
            name = self._native.resume(snapshot, terrain.native if terrain else None, cast.body.rig)
            member = self._member_type(cast, name, [], [], notes.nearest, terrain)
            member._captions = notes.captions
            self._members.append(member)
        return member

    @contextmanager
    def _joining(self, count: int) -> Iterator[None]:
        try:
            yield
            self._scales = None
            self._joinings += count
        except BaseException:
            # Ctrl-C may have come just after the core took them in.
            with suppress(ArdyError):
                for name in range(self._joinings, self._joinings + count):
                    self._native.remove(name)
                    self._joinings += 1
            raise

    def add(
        self,
        prompt: Prompt | Timeline = None,
        *,
        rig: Rig | EllipsisType | None = ...,
        scale: float | None = None,
        resume: bytes | None = None,
        wait: bool = True,
        **options: Unpack[CharacterOptions],
    ) -> Member:
        """A new last member. It has the crowd's prompt, rig, scale and options unless given others.

        `rig=None` is the model's own skeleton. It waits for the member's first frames; with `wait=False` a
        real-time crowd does not, and `Member.ready` says when they have come.
        With `resume`, it goes on from a `Member.snapshot`, which holds all but its rig and its terrain.
        """
        check_names(options, CharacterOptions)
        with self._joining_locks.setdefault(os.getpid(), threading.RLock()):
            if resume is not None:
                snapshot = open_snapshot(
                    self._model.native, resume, {"prompt": prompt, "scale": scale, **options}
                )
                terrain = options.get("terrain", self._options.get("terrain"))
                return self._resume(snapshot, self._rig if rig is ... else rig, terrain)
            cast = self._cast_as(
                self._rig if rig is ... else rig, self._scale if scale is None else number("scale", scale)
            )
            self._join(self._prompt if prompt is None else prompt, [options], [cast], bool(wait))
            return self._members[-1]

    def remove(self, member: Member) -> None:
        """Later members move up one place."""
        if member not in self._members:
            raise ArdyError("that is not a member of this crowd; pass crowd[i] or what add() returned")
        self._underruns_of_the_departed += member.underruns
        self._native.remove(member._name)
        self._members.remove(member)
        self._scales = None

    def _member_scales(self) -> Doubles:
        if (scales := self._scales) is None:
            scales = self._scales = np.array([member._cast.scale for member in self])
        return scales

    def steer(self, velocities: ArrayLike | None, facings: ArrayLike | None = None) -> None:
        """`Member.steer` for everyone: `velocities` [N, 2], and `facings` as headings [N] or directions [N, 2]."""
        if velocities is None and facings is not None:
            raise ArdyError("facings need velocities; (0, 0) turns on the spot")
        if velocities is not None:
            velocities = (
                numbers("velocities (x, z)", velocities, len(scales := self._member_scales()), 2)
                / scales[:, None]
            )
        if facings is not None and np.ndim(facings) == 2:
            x, z = numbers("facing directions (x, z)", facings, len(self), 2).T
            facings = np.where((x != 0) | (z != 0), np.arctan2(x, z), np.nan)
        elif facings is not None:
            facings = numbers("facings", facings, len(self))
        if velocities is not None:
            warn_if_too_fast(velocities)
        self._native.steer_all(velocities, facings)

    def set_prompts(self, prompts: str | Iterable[Prompt] | None, rows: Iterable[int] | None = None) -> None:
        """`Member.set_prompt` for `rows`, as indices or a mask, by default everyone. One text, or None, serves all."""
        give_prompts(self._cast, [self[row] for row in self._rows(rows)], prompts)

    def set_detail(self, detail: Detail | ArrayLike, rows: Iterable[int] | None = None) -> None:
        """`Member.set_detail` for `rows`, by default everyone: one `Detail` or level, or a level for each."""
        chosen = self._rows(rows)
        if isinstance(detail, Detail):
            self._native.set_details(chosen, [0] * len(chosen), [native_detail(self._native, detail)])
            return
        levels = integers("a level of detail", detail, 0, LAST_LEVEL)
        if levels.shape not in ((), (len(chosen),)):
            raise ArdyError(f"there are {len(chosen)} members, but levels of shape {list(levels.shape)}")
        presets = [self._native.detail_level(level) for level in range(LAST_LEVEL + 1)]
        self._native.set_details(chosen, np.broadcast_to(levels, len(chosen)).tolist(), presets)

    def _rows(self, rows: Iterable[int] | None) -> Sequence[int]:
        """From indices or a mask."""
        if rows is None:
            return range(len(self))
        chosen = np.ravel(
            list(rows) if isinstance(rows, Iterable) and not isinstance(rows, np.ndarray) else rows
        )
        if chosen.dtype == bool:
            if len(chosen) != len(self):
                raise ArdyError(f"a mask of rows needs {len(self)} values, not {len(chosen)}")
            chosen = np.flatnonzero(chosen)
        chosen = integers("a row", chosen, -len(self), len(self) - 1)
        return list(np.where(chosen < 0, chosen + len(self), chosen).tolist())

    def advance(self, dt: float, out: Poses | None = None) -> Poses:
        """Plays `dt` seconds and returns everyone's pose, written over `out` if given. In real time it never blocks."""
        return self._native.advance(dt, out)

    @property
    def time(self) -> float:
        """Seconds played: the sum of every `dt`."""
        return self._native.time()

    @property
    def underruns(self) -> int:
        """How many times any member's playback has outrun generation."""
        return self._underruns_of_the_departed + self._native.all_underruns()

    @property
    def windows(self) -> int:
        """How many windows have been generated, counting those that a command replaced. Most of the cost is theirs."""
        return self._native.windows()

    def close(self) -> None:
        """Stops the worker and frees the characters. Closing again does nothing."""
        self._cast.close()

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
