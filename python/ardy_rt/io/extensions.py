"""Tells kinds of file apart by their extensions."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.limits import check_file_size

GLTF = (".glb", ".gltf", ".vrm")
SCENES = (*GLTF, ".fbx")  # which hold a character, and clips that have names
VRMA = ".vrma"  # glTF too, but it holds no character


@contextmanager
def reading(path: StrPath, known: Collection[str]) -> Iterator[str]:
    """Yields the extension. Refuses what is too large or not a file, and turns the system's errors into ours."""
    extension = extension_of(path, "read", known)
    check_file_size(path)
    try:
        try:
            mode = Path(path).stat().st_mode
        except ValueError as error:  # a NUL, or half of a surrogate pair
            raise OSError("no file can have that name") from error
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise OSError("it is not a regular file")
        yield extension
    except OSError as error:
        raise ArdyError(f"cannot read {os.fspath(path)!r}: {error.strerror or error}") from error


def extension_of(path: StrPath, verb: str, known: Collection[str]) -> str:
    extension = Path(path).suffix.lower()
    if extension not in known:
        raise ArdyError(f"cannot {verb} {os.fspath(path)!r}: the extension must be one of {', '.join(known)}")
    return extension
