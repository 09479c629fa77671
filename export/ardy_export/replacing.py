"""Replaces a model folder's files all together, or not at all."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ardy_rt.errors import ArdyError
from ardy_rt.model_folder import MANIFEST

_MODEL_CARD = "README.md"
_SCRATCH = ".ardy-export-"


def model_files(folder: Path) -> set[str]:
    """The files of the model that is there. Anything else in the folder is its owner's."""
    present = {path.name for path in folder.iterdir() if not path.name.startswith(".")} - {_MODEL_CARD}
    if not present:
        return set()
    try:
        listed = set(json.loads((folder / MANIFEST).read_bytes())["sha256"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ArdyError(f"{folder} is neither empty nor a model folder: export to another folder") from error
    return present & {MANIFEST, *listed}


def _swap(folder: Path, old: set[str], staged: Path, backup: Path) -> None:
    new = {path.name for path in staged.iterdir()}
    if taken := sorted(name for name in new - old if (folder / name).exists()):
        raise ArdyError(f"{folder / taken[0]} is not part of the model there, and would be overwritten")
    moves = [(folder / name, backup / name) for name in sorted(old)]
    moves += [(staged / name, folder / name) for name in sorted(new, key=MANIFEST.__eq__)]
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.rename(source)
        raise
    for name in old:
        (backup / name).unlink()


@contextmanager
def replacing_model(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, whose files take the place of the model in `folder` if the block succeeds."""
    try:
        created = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        old = model_files(folder)
        scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=folder))
        staged, backup = scratch / "new", scratch / "old"
        try:
            staged.mkdir()
            backup.mkdir()
            yield staged
            _swap(folder, old, staged, backup)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
            # Only empty folders go, so the old files survive even if they could not be put back.
            for leftover in (backup, scratch, *[folder] * created):
                with suppress(OSError):
                    leftover.rmdir()
    except OSError as error:
        raise ArdyError(f"cannot write {folder}: {error.strerror or error}") from error
