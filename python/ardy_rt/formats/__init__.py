"""Picks a file format by extension. Each is imported on first use, which keeps start-up short."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ardy_rt.atomic import StrPath, atomic_write, check_target
from ardy_rt.errors import ArdyError
from ardy_rt.limits import check_file_size

if TYPE_CHECKING:
    from ardy_rt.motion import Motion

# Each names a module of this package that has `write(motion, file)`.
WRITABLE = (".glb", ".bvh", ".npz", ".gif", ".csv")
READABLE = (".bvh", ".npz")


def check_writable(path: StrPath) -> None:
    """Raises ArdyError if a motion could not be saved at `path`. Call it before any long work."""
    _extension(path, "write", WRITABLE)
    check_target(path)


def write(motion: "Motion", path: StrPath, rate: float | None = None, velocities: bool = False) -> None:
    extension = _extension(path, "write", WRITABLE)
    if extension != ".csv" and (rate is not None or velocities):
        raise ArdyError(f"rate and velocities are for .csv, not {extension}")
    options = (rate, velocities) if extension == ".csv" else ()
    module = import_module(extension, __name__)
    with atomic_write(path) as file:
        module.write(motion, file, *options)


def read(
    path: StrPath, metres_per_unit: float | None, up: str | None, mapping: Mapping[str, str]
) -> "Motion":
    extension = _extension(path, "read", READABLE)
    with reading(path):
        if extension == ".bvh":
            from ardy_rt.formats import bvh

            return bvh.read(Path(path), metres_per_unit, up, mapping)
        if metres_per_unit is not None or up is not None:
            raise ArdyError("units, metres_per_unit and up are for .bvh files; .npz is in metres, with Y up")
        from ardy_rt.formats import npz

        return npz.read(Path(path), mapping)


@contextmanager
def reading(path: StrPath) -> Iterator[None]:
    """Refuses what is too large or not a file, and turns the system's errors into ArdyError."""
    check_file_size(path)
    try:
        if Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()):
            raise OSError("it is not a regular file")
        yield
    except OSError as error:
        raise ArdyError(f"cannot read {os.fspath(path)!r}: {error.strerror or error}") from error


def _extension(path: StrPath, verb: str, known: Collection[str]) -> str:
    extension = Path(path).suffix.lower()
    if extension not in known:
        raise ArdyError(f"cannot {verb} {os.fspath(path)!r}: the extension must be one of {', '.join(known)}")
    return extension
