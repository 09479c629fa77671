"""The motion and CSV files of a folder or an archive. Archives are read in place, so nothing is written to disk."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from ardy_rt import ArdyError
from ardy_rt.formats import READABLE
from ardy_rt.limits import LARGEST_FILE, check_limit

_UNREADABLE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError)
_Files = Iterator[tuple[PurePosixPath, bytes | None]]
_Choice = Callable[[PurePosixPath], bool]


def _is_litter(name: str) -> bool:
    """What file managers and editors leave behind."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _wanted(name: PurePosixPath) -> bool:
    return name.suffix.lower() in (*READABLE, ".csv") and not any(map(_is_litter, name.parts))


def _fits(name: PurePosixPath, size: int) -> bool:
    check_limit(str(name), size, "bytes", LARGEST_FILE)
    return True


def _raise(error: OSError) -> None:
    raise error


def _in_folder(folder: Path, reads: _Choice) -> _Files:
    visited = set()
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name for name in folders if not _is_litter(name) and Path(parent, name).resolve() not in visited
        ]
        for path in (Path(parent, name) for name in files):
            if _wanted(name := PurePosixPath(path.relative_to(folder))):
                yield name, path.read_bytes() if reads(name) and _fits(name, path.stat().st_size) else None


def _in_zip(path: Path, reads: _Choice) -> _Files:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir() and _wanted(name := PurePosixPath(member.filename.replace("\\", "/"))):
                yield name, archive.read(member) if reads(name) and _fits(name, member.file_size) else None


def _in_tar(path: Path, reads: _Choice) -> _Files:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and _wanted(name := PurePosixPath(member.name)):
                file = archive.extractfile(member) if reads(name) and _fits(name, member.size) else None
                yield name, None if file is None else file.read()


def data_files(path: Path, reads: _Choice) -> _Files:
    """Each file's path inside `path`, and its content if it is one that `reads` chooses, in no particular order."""
    try:
        if path.is_dir():
            yield from _in_folder(path, reads)
        elif tarfile.is_tarfile(path):
            yield from _in_tar(path, reads)
        elif zipfile.is_zipfile(path):
            yield from _in_zip(path, reads)
        else:
            raise ArdyError(f"{path} is neither a folder nor a whole zip or tar archive")
    except OSError as error:
        raise ArdyError(f"cannot read {error.filename or path}: {error.strerror or error}") from error
    except _UNREADABLE as error:
        raise ArdyError(f"cannot read the archive {path}: {error}") from error
