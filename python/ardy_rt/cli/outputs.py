"""Where commands write their files."""

import os
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ardy_rt import formats
from ardy_rt.checks import StrPath
from ardy_rt.cli.overwriting import check_output
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io.export import Export
from ardy_rt.io.extensions import VRMA
from ardy_rt.motion import Motion
from ardy_rt.rigs.rig import Rig

_BYTES_TO_HOLD = 50  # of memory for each joint in each frame of a motion that is being made


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArdyError(f"cannot make the folder {str(folder)!r}: {error.strerror}") from error


def save(motion: Motion, path: Path, export: Export) -> str:
    """Returns a line that says what was written."""
    formats.write(motion, motion.rig, path, export)
    fps = export.timed(motion, path.suffix.lower()).fps
    frames = export.frames_saved(len(motion), fps, motion.is_loop)
    seconds = (frames - motion.is_loop) / (export.rate or fps)
    if path.suffix.lower() == ".vrm":
        warnings.warn(
            f"VRM players, such as three-vrm, ignore the animation in a .vrm: for them, save it as {VRMA}",
            stacklevel=1,
        )
    return f"wrote {path}: {'a loop of ' * motion.is_loop}{seconds:g} s, {frames} frames"


class Outputs:
    """A name with an extension is used as it is. Any other is laid out as NVIDIA's script does.

    That is NAME.npz, or NAME/NAME_00.npz and so on for several samples; under outputs/ if it names no folder; and
    with a .csv beside each for the G1 robot. A `rig` gives its own extension in place of .npz, and a VRM .vrma.
    """

    def __init__(
        self,
        name: str,
        samples: int,
        export: Export,
        rig: Rig | None,
        overwrite: bool,
        inputs: Collection[StrPath | None],
    ) -> None:
        path = Path(name)
        if path.name in ("", "..") or name.endswith(("/", os.sep)):
            raise ArdyError(f"the output needs a file's name, not {name!r}")
        # In "walk_cfg2.5", the end is part of the name.
        self._laid_out = not path.suffix[1:2].isalpha()
        self._export, self._rig, self._overwrite, self._inputs = export, rig, overwrite, inputs
        if self._laid_out:
            folder = Path("outputs") if name == path.name else path.parent
            suffix = rig.path.suffix if rig else ".npz"
            if suffix.lower() == ".vrm" and export.root != "bone":
                suffix = VRMA
            path = (folder / path.name if samples > 1 else folder) / (path.name + suffix)
        self._paths = (
            [path]
            if samples == 1
            else [path.with_stem(f"{path.stem}_{index:02d}") for index in range(samples)]
        )
        self._adds_csv = False
        self._check()

    def check_motions(self, skeleton: Skeleton, frames: int, fps: float) -> None:
        """Raises ArdyError if samples of that many `frames` could not be saved as asked."""
        from ardy_rt.io import csv

        saved = self._rig.skeleton if self._rig else skeleton
        held = frames * (len(self._paths) * len(skeleton) + len(saved)) * _BYTES_TO_HOLD
        self._adds_csv = self._laid_out and bool(csv.hinges_of(saved))
        if self._adds_csv or self._is_csv(self._paths[0]):
            csv.check(saved)
            self._check()
        for path in self._files(self._paths[0]):
            formats.check_export(self._export_for(path), path.suffix.lower(), self._rig)
            self._export_for(path).check_size(frames, fps, len(saved), held)

    def save(self, sample: int, motion: Motion) -> list[str]:
        """Returns a line for each file."""
        self._make_folder(self._paths[sample].parent)
        return [save(motion, path, self._export_for(path)) for path in self._files(self._paths[sample])]

    def _export_for(self, path: Path) -> Export:
        """Beside the robot's .csv, which takes the rate, the .npz stays as NVIDIA's script writes it."""
        if self._adds_csv and not self._is_csv(path):
            return replace(self._export, rate=None, velocities=False)
        return self._export

    @staticmethod
    def _is_csv(path: Path) -> bool:
        return path.suffix.lower() == ".csv"

    def _files(self, path: Path) -> list[Path]:
        return [path, path.with_suffix(".csv")] if self._adds_csv else [path]

    def _make_folder(self, folder: Path) -> list[Path]:
        """Returns the folders that it made, innermost first."""
        if not self._laid_out:
            return []
        missing = [path for path in (folder, *folder.parents) if not os.path.exists(path)]  # noqa: PTH110
        make_folder(folder)
        return missing

    def _check(self) -> None:
        made = self._make_folder(self._paths[0].parent)
        try:
            for path in self._paths:
                for file in self._files(path):
                    formats.check_writable(file)
                    check_output(file, self._overwrite, self._inputs, self._rig)
        finally:
            # A run that fails later leaves nothing behind.
            with suppress(OSError):
                for folder in made:
                    folder.rmdir()
