"""Reads what `ardy-rt train` and `ardy-rt eval` are given: BVH files with captions."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from ardy_rt import ArdyError
from ardy_rt.checks import StrPath
from ardy_rt.limits import check_file_size
from ardy_rt.rigs.mapping import as_mapping
from ardy_train.data.caption_table import CaptionRow, read_caption_table
from ardy_train.data.captioned import Take, captioned_corpora
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import Corpus
from ardy_train.data.data_files import data_files
from ardy_train.data.takes import read_take
from ardy_train.humanoid import FPS

_LATE_END = 0.5  # seconds that a typed end may be rounded up by


@dataclass(frozen=True)
class Dataset:
    """Either corpus may be empty, but not both. `checksum` covers the training files, and how they were read."""

    training: Corpus
    held_out: Corpus
    checksum: str = ""
    # By action, the wordings that are kept back from training.
    unseen: Mapping[str, list[str]] = field(default_factory=dict)


class DataError(ArdyError):
    """`problems` has a line for each, which starts with the file and, if there is one, the line."""

    def __init__(self, problems: list[str]) -> None:
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        super().__init__(problems[0] + more)
        self.problems = problems


def _key(name: str) -> tuple[str, ...]:
    """What stays the same when a path is typed on another system."""
    plain = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return PurePosixPath(plain.removesuffix(".bvh")).parts


class _Finder:
    """Finds a file by its path, or by any end of its path that no other file shares."""

    def __init__(self, names: Iterable[str], home: PurePosixPath) -> None:
        self._home = home
        self._by_path: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in sorted(names):
            self._by_path[key := _key(name)].append(name)
            for skipped in range(len(key)):
                self._by_ending[key[skipped:]].append(name)

    def find(self, typed: str) -> str:
        key = _key(typed)
        found = self._by_path.get(_key(str(self._home / typed))) or self._by_ending.get(key, [])
        for skipped in range(1, len(key)):  # The typed path may start above the data's folder.
            found = found or self._by_path.get(key[skipped:], [])[:1]
        if not found:
            raise ArdyError(f"there is no BVH file {typed!r}")
        if len(found) > 1:
            raise ArdyError(f"{typed!r} could be {found[0]} or {found[1]}: give more of its path")
        return found[0]


def _choose_table(path: Path, tables: dict[PurePosixPath, bytes]) -> PurePosixPath:
    names = sorted(name for name in tables if name.stem.lower() == "captions") or sorted(tables)
    if not names:
        raise ArdyError(f"{path} holds no CSV file of captions: add one, or name it with --captions")
    if len(names) > 1:
        raise ArdyError(f"{path} holds both {names[0]} and {names[1]}: name the captions with --captions")
    return names[0]


def _read_rows(
    path: Path, captions: Path | None, tables: dict[PurePosixPath, bytes], problems: list[str]
) -> tuple[list[CaptionRow], PurePosixPath]:
    """The rows, and the folder inside `path` that their file names start from."""
    try:
        if captions is not None and (captions.exists() or PurePosixPath(captions) not in tables):
            check_file_size(captions)
            return read_caption_table(captions.read_bytes(), str(captions), problems), PurePosixPath()
        name = PurePosixPath(captions or _choose_table(path, tables))
        return read_caption_table(tables[name], str(name), problems), name.parent
    except OSError as error:
        problems.append(f"cannot read {captions}: {error.strerror}")
    except ArdyError as error:
        problems.append(str(error))
    return [], PurePosixPath()


def _check_row(row: CaptionRow, name: str, clip: Clip | None, first_with_split: CaptionRow | None) -> None:
    if first_with_split and {row.held_out, first_with_split.held_out} == {True, False}:
        raise ArdyError(f"{name} is in the other split at {first_with_split.place}; a file belongs to one")
    if clip is not None:
        seconds = len(clip) / FPS
        for verb, time, latest in (("starts", row.start, seconds), ("ends", row.end, seconds + _LATE_END)):
            if time is not None and time >= latest:
                raise ArdyError(f"it {verb} at {time:g} s, but {name} lasts {seconds:g} s")


def checksum_of(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def read_dataset(
    path: StrPath,
    captions: StrPath | None = None,
    *,
    units: str | None = None,
    up: str | None = None,
    mapping: Mapping[str, str] | StrPath | None = None,
    mirror: bool = True,
) -> Dataset:
    """Reads a folder or an archive. `captions` is its CSV file, if that is elsewhere or one of several.

    Everything that is wrong with the files is raised together, as a DataError.
    """
    path = Path(path)
    joint_names = as_mapping(mapping)
    problems: list[str] = []
    tables: dict[PurePosixPath, bytes] = {}
    clips: dict[str, Clip | None] = {}
    digests: dict[str, str] = {}
    for file, content in tqdm(data_files(path), "reading", unit="file", delay=1, leave=False, disable=None):
        if file.suffix.lower() == ".csv":
            tables[file] = content
            continue
        digests[str(file)] = hashlib.sha256(content).hexdigest()
        try:
            clips[str(file)] = read_take(content, str(file), units, up, joint_names)
        except ArdyError as error:
            clips[str(file)] = None
            problems.append(str(error))
    if not clips:
        raise ArdyError(f"{path} holds no BVH files; if they are in an archive there, name the archive")
    problems.sort()

    rows, home = _read_rows(path, None if captions is None else Path(captions), tables, problems)
    finder, rows_of = _Finder(clips, home), defaultdict[str, list[CaptionRow]](list)
    first_with_split: dict[str, CaptionRow] = {}
    for row in (row for row in rows if row.file):
        try:
            name = finder.find(row.file)
            _check_row(row, name, clips[name], first_with_split.get(name))
            rows_of[name].append(row)
            if row.held_out is not None:
                first_with_split.setdefault(name, row)
        except ArdyError as error:
            problems.append(f"{row.place}: {error}")
    if not problems and not any(row.captions or row.action_name for row in rows):
        problems.append(f"no clip in {path} has a caption")
    if problems:
        raise DataError(problems)

    takes = [Take(clip, rows_of[name]) for name, clip in sorted(clips.items()) if clip is not None]
    unseen: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if row.held_out and not row.file:
            unseen[row.action_name] += row.captions
    notes = [replace(row, captions=()) if row.held_out else row for row in rows if not row.file]
    training, held_out = captioned_corpora(takes, notes, mirror, problems)
    if problems:
        raise DataError(problems)
    trained = [digests[take.clip.name] for take in takes if not take.held_out]
    return Dataset(
        training, held_out, checksum_of((trained, units, up, sorted(joint_names.items()))), dict(unseen)
    )
