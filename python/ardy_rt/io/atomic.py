"""Writes a file completely or not at all."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError

_PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 0.5, 0.5, 0)  # seconds


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yields a binary file that takes the place of `path` once the block ends without an error.

    An existing file keeps its permissions, and a symbolic link is written through.
    """
    with _scratch_beside(path) as (target, scratch):
        with scratch.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            scratch.chmod(stat.S_IMODE(target.stat().st_mode))
        _replace(scratch, target)


def _replace(scratch: Path, target: Path) -> None:
    """Windows refuses while any program has either file open, as a virus scanner or an importer briefly does."""
    if sys.platform != "win32":
        scratch.replace(target)
        return
    for pause in _PAUSES:
        with suppress(PermissionError):
            scratch.replace(target)
            return
        time.sleep(pause)
    raise PermissionError("another program has it open")


def check_target(path: StrPath) -> None:
    """Raises the ArdyError that `atomic_write` would raise on entry, and leaves nothing behind."""
    with _scratch_beside(path) as (_, scratch):
        # Permission bits say nothing of read-only mounts or quotas; only trying does.
        scratch.touch(exist_ok=False)


@contextmanager
def _scratch_beside(path: StrPath) -> Iterator[tuple[Path, Path]]:
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".ardy-{os.urandom(6).hex()}.tmp"
    try:
        if obstacle := _obstacle(target):
            raise ArdyError(f"cannot write {os.fspath(path)!r}: {obstacle}")
        yield target, scratch
    except OSError as error:
        raise ArdyError(f"cannot write {os.fspath(path)!r}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def _obstacle(target: Path) -> str | None:
    if not target.parent.is_dir():
        return f"there is no folder {str(target.parent)!r}"
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(mode):
        return "it is a folder"
    if not stat.S_ISREG(mode):
        return "it is not a regular file"
    return None if os.access(target, os.W_OK) else "it is read-only"
