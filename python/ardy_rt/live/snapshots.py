"""What Python adds to the core's snapshots: the options that resuming takes, and a member's captions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from ardy_rt import _core
from ardy_rt.errors import ArdyError
from ardy_rt.options import Options

Captions = list[tuple[float, str]]  # each prompt's text, and the time at which it shows


@dataclass(frozen=True)
class Notes:
    captions: Captions
    nearest: bool

    def encoded(self) -> bytes:
        return json.dumps([self.captions, self.nearest], separators=(",", ":")).encode()

    @staticmethod
    def of(snapshot: _core.Snapshot) -> "Notes":
        """A snapshot from the C API has none."""
        try:
            captions, nearest = json.loads(snapshot.notes or "[[], false]")
            read = [(float(time), str.__str__(text)) for time, text in captions]
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise ArdyError("the snapshot is damaged: its captions are not valid") from error
        return Notes(read or [(-float("inf"), "")], bool(nearest))


def open_snapshot(model: _core.Model, resume: object, others: Mapping[str, object]) -> _core.Snapshot:
    """`others` are the options that were given beside it, where None is one that was not."""
    if not isinstance(resume, bytes | bytearray | memoryview):
        raise ArdyError(f"resume must be the bytes that snapshot() returned, not {type(resume).__name__}")
    if given := [name for name, value in others.items() if value is not None and name != "terrain"]:
        raise ArdyError(f"a snapshot has its own {given[0]}, so pass that or resume, not both")
    return _core.Snapshot(model, bytes(resume))


def sampling_of(snapshot: _core.Snapshot) -> Options:
    return {"steps": snapshot.steps, "guidance": snapshot.guidance, "history_frames": snapshot.history_frames}
