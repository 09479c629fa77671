"""FBX, by way of glTF: ufbx reads it, and Assimp writes it.

Both run in a process of their own, so that a fault in either is an error here, and not a crash.
"""

import ctypes.util
import os
import struct
import subprocess
import sys
from collections.abc import Mapping
from functools import lru_cache
from importlib import metadata, util
from io import BytesIO
from typing import BinaryIO

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.quaternions import inverse, multiply
from ardy_rt.io.gltf_file import GltfFile, parse_gltf
from ardy_rt.io.gltf_nodes import Nodes, Placement

# Assimp writes no text of ours, so our files are known by this ambient colour, which is as good as black.
SIGNATURE = (2.0**-20, 2.0**-21, 2.0**-22)
_EXTRA = 'install ardy-rt with the extra "fbx"'
_SETTINGS_END = 8192  # bytes into a file that Assimp wrote


def read_character(content: bytes) -> GltfFile:
    """Its nodes, skins, meshes and materials, in metres with Y up."""
    return _read("character", content)


def read_animations(content: bytes) -> GltfFile:
    """The same, with its animations and without its textures."""
    return _read("animations", content)


def write(gltf: GltfFile, rest: Mapping[int, Placement], fps: float, file: BinaryIO) -> None:
    """The character, with its last animation. The nodes in `rest`, which that must key, are first put there."""
    tree = Nodes(gltf.document)
    for node, (place, turn) in rest.items():
        turn = multiply(turn, inverse(tree.turn_in_scale(node)))
        gltf.document["nodes"][node] |= {"translation": place.tolist(), "rotation": turn.tolist()}
    gltf.write_glb(glb := BytesIO())
    file.write(_convert(glb.getvalue(), "Assimp could not write it as FBX", "write", find_assimp(), str(fps)))


def is_ours(file: BinaryIO) -> bool:
    start = file.read(_SETTINGS_END)
    return b"(Assimp)" in start and b"D".join(struct.pack("<d", part) for part in SIGNATURE) in start


def find_assimp() -> str:
    """The library's path. The extra has it for Linux and macOS; there is no such wheel for Windows."""
    for wheel in metadata.distributions(name="cmeel-assimp"):
        for file in wheel.files or ():
            if file.name in ("libassimp.so", "libassimp.dylib"):
                return str(file.locate())
    for name in ("assimp", "assimp-vc143-mt"):
        if found := ctypes.util.find_library(name):
            return found
    advice = "install Assimp 6, with its DLL's folder on PATH" if os.name == "nt" else _EXTRA
    raise ArdyError(f"writing FBX needs Assimp: {advice}")


def _read(job: str, content: bytes) -> GltfFile:
    if not util.find_spec("ufbx"):
        raise ArdyError(f"reading FBX needs ufbx: {_EXTRA}")
    return parse_gltf(_as_glb(job, content), None)


@lru_cache(maxsize=1)  # a data set or a constraint file may ask for many animations of one file
def _as_glb(job: str, content: bytes) -> bytes:
    return _convert(content, "it is damaged or not FBX", job)


def _convert(content: bytes, failure: str, *arguments: str) -> bytes:
    # The process imports what this one would, and nothing from the working folder unless this one does.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))}
    command = [sys.executable, "-P", "-m", __name__, *arguments]
    done = subprocess.run(command, input=content, capture_output=True, env=environment, check=False)
    if done.returncode == 0:
        return done.stdout
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
    raise ArdyError(f"{failure} ({last_line or f'its process ended with status {done.returncode}'})")
