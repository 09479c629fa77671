"""The BVH and CSV files of a folder or an archive. Archives are read in place, so nothing is written to disk."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ardy_rt import ArdyError
from ardy_rt.limits import LARGEST_FILE, check_limit

_UNREADABLE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError)


def _is_litter(name: str) -> bool:
    """What file managers and editors leave behind."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _wanted(name: PurePosixPath) -> bool:
    return name.suffix.lower() in (".bvh", ".csv") and not any(map(_is_litter, name.parts))


def _raise(error: OSError) -> None:
    raise error


def _in_folder(folder: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    visited = set()
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name for name in folders if not _is_litter(name) and Path(parent, name).resolve() not in visited
        ]
        for path in (Path(parent, name) for name in files):
            if _wanted(name := PurePosixPath(path.relative_to(folder))):
                check_limit(str(name), path.stat().st_size, "bytes", LARGEST_FILE)
                yield name, path.read_bytes()


def _in_zip(path: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir() and _wanted(name := PurePosixPath(member.filename.replace("\\", "/"))):
                check_limit(str(name), member.file_size, "bytes", LARGEST_FILE)
                yield name, archive.read(member)


def _in_tar(path: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and _wanted(name := PurePosixPath(member.name)):
                check_limit(str(name), member.size, "bytes", LARGEST_FILE)
                file = archive.extractfile(member)
                assert file is not None
                yield name, file.read()


def data_files(path: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Each file's path inside `path`, and its content, in no particular order."""
    try:
        if path.is_dir():
            yield from _in_folder(path)
        elif tarfile.is_tarfile(path):
            yield from _in_tar(path)
        elif zipfile.is_zipfile(path):
            yield from _in_zip(path)
        else:
            raise ArdyError(f"{path} is neither a folder nor a whole zip or tar archive")
    except OSError as error:
        raise ArdyError(f"cannot read {error.filename or path}: {error.strerror or error}") from error
    except _UNREADABLE as error:
        raise ArdyError(f"cannot read the archive {path}: {error}") from error
