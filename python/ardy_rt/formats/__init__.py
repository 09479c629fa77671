"""Picks a file format by extension. Each is imported on first use, which keeps start-up short."""

from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.formats.clips import READABLE as READABLE
from ardy_rt.formats.clips import read as read
from ardy_rt.geometry.frames import Frames
from ardy_rt.io.atomic import atomic_write, check_target
from ardy_rt.io.export import Export
from ardy_rt.io.extensions import SCENES, VRMA, extension_of
from ardy_rt.rigs.rig import Rig

WRITABLE = (".glb", ".bvh", ".npz", ".gif", ".csv", ".gltf", ".vrm", VRMA, ".fbx")
# Modules with a function `write(motion, file, export)`.
_WRITERS = {".bvh": "io.bvh", ".npz": "io.npz", ".csv": "io.csv", ".gif": "preview.gif"}


def check_writable(path: StrPath) -> None:
    """Raises ArdyError if a motion could not be saved at `path`. Call it before any long work."""
    if extension_of(path, "write", WRITABLE) == ".fbx":
        from ardy_rt.io import fbx

        fbx.find_assimp()
    check_target(path)


def check_export(export: Export, extension: str, rig: Rig | None) -> None:
    """Raises ArdyError if a motion on `rig` could not be saved like this."""
    export.check(extension)
    if extension == ".vrm" and not (rig and getattr(rig.contents, "is_vrm", False)):
        raise ArdyError("only a motion that was retargeted to a VRM rig can be saved as .vrm")


def write(motion: Frames, rig: Rig | None, path: StrPath, export: Export) -> None:
    extension = extension_of(path, "write", WRITABLE)
    check_export(export, extension, rig)
    if extension == ".fbx" and rig and Path(path).resolve() == rig.path.resolve():
        raise ArdyError(f"an .fbx clip keeps only part of its rig, so it cannot replace {rig.path.name!r}")
    export.check_size(len(motion), motion.fps, len(motion.skeleton))
    with atomic_write(path) as file:
        _write(export.prepare(motion, extension), rig, extension, file, export)


def _write(motion: Frames, rig: Rig | None, extension: str, file: BinaryIO, export: Export) -> None:
    """A motion goes into a copy of its rig's file, if that is of the same kind."""
    own = rig and rig.contents
    if extension == VRMA:
        from ardy_rt.rigs.vrma import animation_file

        return animation_file(motion, getattr(own, "human_bones", {}), export).write_glb(file)
    if extension in SCENES:
        from ardy_rt.io import fbx
        from ardy_rt.preview.glb import animated_mannequin
        from ardy_rt.rigs.gltf_rig import GltfRig

        if isinstance(own, GltfRig):
            gltf = own.animated(motion, export, as_vrm=extension == ".vrm")
        else:
            gltf = animated_mannequin(motion, export)
        if extension == ".fbx":
            return fbx.write(gltf, own.tree.pose if isinstance(own, GltfRig) else {}, motion.fps, file)
        return gltf.write_gltf(file) if extension == ".gltf" else gltf.write_glb(file)
    if own and extension == ".bvh" and not export.converts:
        from ardy_rt.rigs.bvh_rig import BvhRig

        if isinstance(own, BvhRig):
            return own.write(motion, file)
    import_module(f"ardy_rt.{_WRITERS[extension]}").write(motion, file, export)
    return None
