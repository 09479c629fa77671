"""A motion's events and foot contacts, as files hold them. docs/formats.md describes both forms."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ardy_rt.checks import number, numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.events import Event
from ardy_rt.geometry.frames import Frames
from ardy_rt.io.gltf_accessors import trusting

_FEET = ("leftAnkle", "leftToe", "rightAnkle", "rightToe")


def as_json(motion: Frames) -> dict[str, Any]:
    """Each stretch of a contact is the times of its first and its last frame."""
    contacts = {}
    for foot, planted in zip(_FEET, motion.contacts.T, strict=True):
        edges = np.flatnonzero(np.diff(planted, prepend=False, append=False)).reshape(-1, 2)
        contacts[foot] = ((edges - (0, 1)) / motion.fps).round(6).tolist()
    events = [event._replace(time=round(event.time, 6))._asdict() for event in motion.events]
    return {"events": events, "footContacts": contacts} | ({"loop": True} if motion.is_loop else {})


def from_json(extras: Mapping[str, Any], motion: Frames) -> None:
    """Gives `motion` all that `as_json` wrote, if it is there."""
    motion.is_loop = len(motion) > 1 and extras.get("loop") is True
    if "footContacts" not in extras:
        return
    with trusting("its list of events or of foot contacts"):
        for foot, planted in zip(_FEET, motion.contacts.T, strict=True):
            planted[:] = False
            for first, last in extras["footContacts"][foot]:
                planted[round(first * motion.fps) : round(last * motion.fps) + 1] = True
        events = (
            Event(
                number("an event's time", each["time"]), str(each["name"]), str(each["action"] or "") or None
            )
            for each in extras["events"]
        )
        motion.events = sorted((e for e in events if 0 <= e.time <= motion.duration), key=lambda e: e.time)


def as_arrays(events: list[Event]) -> dict[str, Any]:
    return {
        "event_times": np.array([event.time for event in events], np.float64),
        "event_names": np.array([event.name for event in events], np.str_),
        "event_actions": np.array([event.action or "" for event in events], np.str_),
    }


def from_arrays(archive: Mapping[str, Any], duration: float) -> list[Event]:
    """A file need not have any."""
    if "event_times" not in archive:
        return []
    times = numbers("event_times", archive["event_times"], None)
    if not ((times >= 0) & (times <= duration)).all():
        raise ArdyError(f"its event_times must be from 0 to {duration:g} s")
    columns = [np.asarray(archive.get(key)) for key in ("event_names", "event_actions")]
    if any(column.shape != times.shape or (column.size and column.dtype.kind != "U") for column in columns):
        raise ArdyError("its event_names and event_actions must each hold one text for each of event_times")
    rows = zip(times.tolist(), *(column.tolist() for column in columns), strict=True)
    return sorted((Event(time, name, action or None) for time, name, action in rows), key=lambda e: e.time)
