"""Moments in a motion that a game reacts to."""

import math
from collections.abc import Iterable
from typing import NamedTuple

_INSTANT = 1e-6  # seconds by which two sums for one frame's time may differ


class Event(NamedTuple):
    """`name` is "start", "end", "strike", "takeoff" or "land". `action` is None if the model has no actions."""

    time: float
    name: str
    action: str | None


def retimed(events: Iterable[Event], scale: float = 1, shift: float = 0) -> list[Event]:
    return [event._replace(time=max(event.time * scale + shift, 0.0)) for event in events]


def between(events: Iterable[Event], first: float, last: float = math.inf) -> list[Event]:
    """Those from `first` to `last` seconds, with times that count from `first`."""
    return retimed((each for each in events if first - _INSTANT <= each.time <= last + _INSTANT), 1, -first)


def in_loop(events: Iterable[Event], seconds: float) -> list[Event]:
    """A loop's last frame is its first, so an event that both have is kept once."""
    moved = (each._replace(time=0.0) if each.time > seconds - _INSTANT else each for each in events)
    return sorted(dict.fromkeys(moved), key=lambda event: event.time)
