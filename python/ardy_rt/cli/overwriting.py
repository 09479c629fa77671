"""Which existing files a command may replace without --overwrite."""

import argparse
import mmap
import os
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.io.atomic import check_target
from ardy_rt.io.extensions import GLTF, SCENES, VRMA
from ardy_rt.models.folder import CONFIG, MANIFEST
from ardy_rt.rigs.rig import Rig

# Of model folders, checkpoints and training runs.
_MODEL_FILES = (MANIFEST, CONFIG, "run.json", "*.safetensors", "*.onnx", "*.npy")
# BVH has no place for a signature, so our own files are known by how they print numbers.
_OUR_ROOT = re.compile(rb"HIERARCHY\nROOT \S+\n\{\n\tOFFSET( -?0\.0{6}){3}\n")
_OUR_FRAMES = re.compile(rb"\nMOTION\nFrames: \d+\nFrame Time: \d+\.\d{9}\n(-?\d+\.\d{5} )+-?\d+\.\d{5}\n")


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace the output even if it holds a model, a character, another program's motion or an input",
    )


def check_output(
    output: Path, overwrite: bool, inputs: Iterable[StrPath | None] = (), rig: Rig | None = None
) -> None:
    """Raises if `output` cannot be written, or holds more than an earlier result, which may be on `rig`."""
    check_target(output)
    if overwrite or not output.exists() or output.stat().st_size == 0:
        return
    if rig and _is_same(output, rig.path) and {output.suffix.lower(), rig.path.suffix.lower()} <= {*GLTF}:
        return  # A glTF rig keeps all that it held, and gains an animation.
    if any(_is_same(output, each) for each in (*inputs, rig.path if rig else None)):
        loss: str | None = "the motion or other input in it, which this command reads"
    else:
        # A link is written through, and either name may be the one that says what the file is.
        loss = _loss(output, rig) or _loss(output.resolve(), rig)
    if loss:
        raise ArdyError(
            f"writing {str(output)!r} would lose {loss}: choose another output, or add --overwrite"
        )


def _is_same(output: Path, other: StrPath | None) -> bool:
    return other is not None and os.path.exists(other) and output.samefile(other)  # noqa: PTH110


def _loss(path: Path, rig: Rig | None) -> str | None:
    if any(map(path.match, _MODEL_FILES)):
        return "part of a model"
    if (suffix := path.suffix.lower()) not in (*SCENES, VRMA, ".bvh", ".npz"):
        return None
    with suppress(ArdyError, OSError, zipfile.BadZipFile):
        tests = {".bvh": _is_our_bvh, ".npz": _is_our_npz, ".fbx": _is_our_fbx}
        if tests.get(suffix, _is_our_gltf)(path, rig):
            return None
    return "the character or the motion in it"


def _is_our_gltf(path: Path, rig: Rig | None) -> bool:
    """True for the mannequin or a copy of `rig`, with the one animation that we added."""
    from ardy_rt.io.gltf_file import SIGNATURE, read_gltf
    from ardy_rt.rigs.gltf_rig import GltfRig

    old = read_gltf(path)
    animations = old.document.get("animations", [])
    if SIGNATURE.items() <= old.document["asset"].items() and len(animations) == 1:
        return True
    if not (rig and isinstance(rig.contents, GltfRig) and animations):
        return False
    base = rig.contents.file
    return (
        isinstance(extras := animations[-1].get("extras"), dict)
        and SIGNATURE.items() <= extras.items()
        and animations[:-1] == base.document.get("animations", [])
        and old.binary.startswith(base.binary)
    )


def _is_our_bvh(path: Path, rig: Rig | None) -> bool:
    """True for our frames, under a hierarchy that is ours or a copy of `rig`'s."""
    header = getattr(rig and rig.contents, "header", "").rstrip().encode()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        is_copy = bool(header) and data[: len(header)] == header
        return bool((is_copy or _OUR_ROOT.match(data)) and _OUR_FRAMES.search(data))


def _is_our_fbx(path: Path, _rig: Rig | None) -> bool:
    from ardy_rt.io import fbx

    with path.open("rb") as file:
        return fbx.is_ours(file)


def _is_our_npz(path: Path, _rig: Rig | None) -> bool:
    """NVIDIA's script writes the same names and keys, and `generate` stands in for it."""
    with zipfile.ZipFile(path) as archive:
        return {"posed_joints.npy", "local_rot_mats.npy"} <= {*archive.namelist()}
