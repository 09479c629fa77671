"""Reads what `ardy-rt train` and `ardy-rt eval` are given: motion files with captions."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from ardy_rt import ArdyError
from ardy_rt.checks import StrPath
from ardy_rt.formats.clips import ONE_MOTION, READABLE, Import
from ardy_rt.geometry.conventions import metres_in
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
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts


def _is_bvh(name: PurePosixPath | str) -> bool:
    return str(name).lower().endswith(".bvh")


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

    def _matches(self, typed: str) -> list[str]:
        key = _key(typed)
        found = self._by_path.get(_key(str(self._home / typed))) or self._by_ending.get(key, [])
        for skipped in range(1, len(key)):  # The typed path may start above the data's folder.
            found = found or self._by_path.get(key[skipped:], [])[:1]
        return found

    def find(self, typed: str) -> str:
        """The extension may be left out, and then a BVH file comes first."""
        found = (
            self._matches(f"{typed}.bvh")
            or self._matches(typed)
            or [name for extension in READABLE for name in self._matches(typed + extension)]
        )
        if not found:
            raise ArdyError(f"there is no motion file {typed!r}")
        if len(found) > 1:
            raise ArdyError(f"{typed!r} could be {found[0]} or {found[1]}: give more of its path")
        return found[0]


def _clip_name(file: str, animation: str) -> str:
    """Only some formats hold several, and a studio's table may use that heading for something else."""
    return f"{file} ({animation})" if animation and not file.lower().endswith(ONE_MOTION) else file


class _Files:
    """What has been read from a folder or an archive. A clip that could not be read is None, with a problem."""

    def __init__(self, path: Path, how: Import) -> None:
        self._path, self._how = path, how
        self.names: set[str] = set()
        self.tables: dict[PurePosixPath, bytes] = {}
        self.clips: dict[str, Clip | None] = {}
        self.digests: dict[str, str] = {}
        self.problems: list[str] = []

    def read(self, animations: Callable[[PurePosixPath], list[str]]) -> None:
        """Reads the files for which there are `animations`. The name "" stands for a file's only one."""
        files = data_files(self._path, lambda file: bool(animations(file)))
        for file, content in tqdm(files, "reading", unit="file", delay=1, leave=False, disable=None):
            if file.suffix.lower() != ".csv":
                self.names.add(str(file))
            if content is not None and file.suffix.lower() == ".csv":
                self.tables[file] = content
            elif content is not None:
                for animation in animations(file):
                    self._add(file, animation, content)

    def _add(self, file: PurePosixPath, animation: str, content: bytes) -> None:
        name = _clip_name(str(file), animation)
        animation = "" if name == str(file) else animation
        how = self._how if _is_bvh(file) else Import(mapping=self._how.mapping, animation=animation or None)
        folder = self._path / file.parent if self._path.is_dir() else None
        self.digests[name] = hashlib.sha256(content + animation.encode()).hexdigest()
        try:
            self.clips[name] = replace(read_take(content, str(file), how, folder), name=name)
        except ArdyError as error:
            self.clips[name] = None
            self.problems.append(str(error).replace("animation (--animation)", "the column 'animation'"))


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
    files = _Files(path, Import(None if units is None else metres_in(units), up, joint_names))
    files.read(lambda name: [""] if _is_bvh(name) or name.suffix.lower() == ".csv" else [])
    if not files.names:
        raise ArdyError(f"{path} holds no motion files; if they are in an archive there, name the archive")
    problems: list[str] = []
    rows, home = _read_rows(path, None if captions is None else Path(captions), files.tables, problems)
    finder, rows_of = _Finder(files.names, home), defaultdict[str, list[CaptionRow]](list)

    # A folder may well hold characters and previews too, so other formats are read only where a row names them.
    named: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        with suppress(ArdyError):
            if row.file and not _is_bvh(file := finder.find(row.file)):
                named[file].add(row.animation)
    if named:
        files.read(lambda name: sorted(named.get(str(name), ())))
    clips, digests, problems = files.clips, files.digests, sorted(files.problems) + problems

    first_with_split: dict[str, CaptionRow] = {}
    for row in (row for row in rows if row.file):
        try:
            name = _clip_name(finder.find(row.file), row.animation)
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
