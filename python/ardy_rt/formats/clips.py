"""Reads a clip in any format. `Motion.load`, keyframes and training data all come through here."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.frames import Frames
from ardy_rt.io.extensions import reading

ONE_MOTION = (".bvh", ".npz")
READABLE = (*ONE_MOTION, ".glb", ".gltf", ".vrma", ".vrm", ".fbx")


@dataclass(frozen=True)
class Import:
    """The keywords of `Motion.load`. What is None is worked out."""

    metres_per_unit: float | None = None
    up: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    animation: str | None = None


def read(path: StrPath, how: Import) -> Frames:
    with reading(path, READABLE):
        return parse(Path(path).read_bytes(), os.fspath(path), Path(path).parent, how)


def parse(content: bytes, name: str, folder: Path | None, how: Import, *, humanoid: bool = False) -> Frames:
    """`name` gives the format, and is in every error. A .gltf may name other files, if it is in a `folder`.

    A BVH file's skeleton may be of any shape, unless a `humanoid` is asked for.
    """
    extension = Path(name).suffix.lower()
    if how.animation is not None and extension in ONE_MOTION:
        raise ArdyError(f"{name}: it holds one motion, so there is no animation to choose")
    if extension == ".bvh":
        from ardy_rt.rigs import bvh_loading

        return bvh_loading.read(content, name, how.metres_per_unit, how.up, how.mapping, humanoid)
    if how.metres_per_unit is not None or how.up is not None:
        raise ArdyError(f"up, units and metres_per_unit are for .bvh files; {extension} says what it is in")
    try:
        if extension == ".npz":
            from ardy_rt.io import npz

            return npz.read(content, how.mapping)
        from ardy_rt.io import fbx
        from ardy_rt.io.gltf_file import parse_gltf
        from ardy_rt.rigs import gltf_loading

        file = (
            fbx.read_animations(content) if extension == ".fbx" else parse_gltf(content, folder, images=False)
        )
        return gltf_loading.read(file, how.animation, how.mapping, as_vrm=extension == ".vrm")
    except ArdyError as error:
        raise ArdyError(f"{name}: {error}") from error
