"""Reads the public capture sets, with the reader and the retargeting that a user's files get."""

import csv
import tarfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from ardy_rt import ArdyError
from ardy_rt.formats.clips import Import
from ardy_train.data.clip import Clip
from ardy_train.data.takes import read_take

# The rules of `actions` search every take of these. Of the others, only the takes that are named are read.
SEARCHED_SETS = ("cmu", "cmu-more", "accad", "o3de", "mesh2motion", "100style", "reactidle")
SETS = (*SEARCHED_SETS, "cmu-rest", "rocketbox", "kaykit", "mesh2motion-more")

_UNUSABLE_FLAGS = {"not_flat", "seat", "obstacle"}
_SHORTEST_CLIP = 16
_IDLE_EXCERPT = (400, 700)  # that set is long and nearly still


@dataclass(frozen=True)
class Capture:
    """A whole take, whose clip is named as "set/take". `spikes` are the frames at which it has glitches."""

    clip: Clip
    test: bool
    flags: frozenset[str]
    spikes: list[int]

    def sound_parts(self) -> list[Clip]:
        """What lies between the glitches, if it is on open, flat ground."""
        clip = self.clip.part(*_IDLE_EXCERPT) if self.clip.name.startswith("reactidle/") else self.clip
        edges = [] if self.flags & _UNUSABLE_FLAGS else [-2, *self.spikes, len(clip) + 1]
        return [
            clip.part(before + 2, after - 1)
            for before, after in pairwise(edges)
            if after - before - 3 >= _SHORTEST_CLIP
        ]


def _index(folder: Path) -> dict[str, dict[str, str]]:
    with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as index:
        table = csv.DictReader(index)
        if missing := {"file", "description", "split"} - set(table.fieldnames or ()):
            raise ArdyError(f"{index.name} has no column {min(missing)!r}")
        return {row["file"]: row for row in table}


def read_set(folder: Path, wanted: Callable[[str], bool] = bool) -> Iterator[Capture]:
    """The takes of one set whose names are `wanted`."""
    archive_path = folder / f"{folder.name}-20fps.tar.xz"
    for path in (archive_path, folder / "index.csv"):
        if not path.is_file():
            raise ArdyError(f"the capture set's file {path} is missing")
    rows = _index(folder)
    with tarfile.open(archive_path) as archive:
        for member in archive:
            name, row = member.name.removesuffix(".bvh"), rows.get(member.name)
            if row is None or not wanted(name) or (file := archive.extractfile(member)) is None:
                continue
            # The markerless set's hip sockets slide by a few millimetres, which the reader warns of.
            with warnings.catch_warnings(action="ignore"):
                clip = read_take(file.read(), member.name, Import(up="y"))
            flags = frozenset(row.get("flags", "").split(";"))
            # Fast kicks and punches trip the spike rule without being glitches.
            real_speed = folder.name == "accad" or "keyframed" in flags
            spikes = [] if real_speed else [int(frame) for frame in row.get("spike_frames", "").split()]
            yield Capture(
                replace(clip, name=name, description=row["description"]),
                row["split"] == "test",
                flags,
                spikes,
            )


def read_sets(folder: Path, held_out: bool = False) -> list[Clip]:
    """The sound parts of the searched sets outside the test split, or in it if `held_out`."""
    takes = (take for name in SEARCHED_SETS for take in read_set(folder / name) if take.test == held_out)
    return sorted((clip for take in takes for clip in take.sound_parts()), key=lambda clip: clip.name)
