"""Binary glTF 2.0: the mannequin, skinned to the skeleton, with one animation."""

import json
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.formats import quaternions
from ardy_rt.formats.anatomy import children_of, rest_positions
from ardy_rt.formats.mannequin import COLOURS, Shape, build_mannequin
from ardy_rt.formats.mesh import build_mesh
from ardy_rt.motion import Motion
from ardy_rt.skeleton import Skeleton

Json = dict[str, Any]

_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_ELEMENT_TYPES = {(): "SCALAR", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


class _Buffer:
    """The binary chunk, with one view and one accessor for each array in it."""

    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[Json] = []
        self.accessors: list[Json] = []

    def add(
        self, values: ArrayLike, dtype: str = "<f4", target: int | None = None, bounds: bool = False
    ) -> int:
        array = np.asarray(values, dtype=dtype)
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": array.nbytes}
        accessor = {
            "bufferView": len(self.views),
            "componentType": _COMPONENT_TYPES[dtype],
            "count": len(array),
            "type": _ELEMENT_TYPES[array.shape[1:]],
        }
        if target:
            view["target"] = target
        if bounds:
            rows = array.reshape(len(array), -1)
            accessor |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        self.data += array.tobytes() + bytes(-array.nbytes % 4)
        self.views.append(view)
        self.accessors.append(accessor)
        return len(self.accessors) - 1


def write(motion: Motion, file: BinaryIO) -> None:
    motion = motion.in_world_axes()
    skeleton, buffer = motion.skeleton, _Buffer()
    shapes = build_mannequin(skeleton)
    colours = list(dict.fromkeys(shape.colour for shape in shapes))
    primitives = [
        _primitive([shape for shape in shapes if shape.colour == colour], buffer) | {"material": material}
        for material, colour in enumerate(colours)
    ]
    # Node i is joint i, and the mesh comes last.
    document = {
        "asset": {"version": "2.0", "generator": "ardy-rt"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(skeleton)]}],
        "nodes": [*_joint_nodes(skeleton), {"name": "Mannequin", "mesh": 0, "skin": 0}],
        "meshes": [{"name": "Mannequin", "primitives": primitives}],
        "materials": [_material(colour) for colour in colours],
        "skins": [_skin(skeleton, buffer)],
        "animations": [_animation(motion, buffer)],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
    text += b" " * (-len(text) % 4)
    file.write(struct.pack("<4sII", b"glTF", 2, 12 + 8 + len(text) + 8 + len(buffer.data)))
    file.write(struct.pack("<I4s", len(text), b"JSON") + text)
    file.write(struct.pack("<I4s", len(buffer.data), b"BIN\0") + buffer.data)


def _joint_nodes(skeleton: Skeleton) -> list[Json]:
    nodes: list[Json] = []
    for joint, name in enumerate(skeleton.names):
        nodes.append({"name": name, "translation": skeleton.offsets[joint].tolist()})
        if children := children_of(skeleton, joint):
            nodes[-1]["children"] = children
    return nodes


def _primitive(shapes: list[Shape], buffer: _Buffer) -> Json:
    mesh = build_mesh(shapes)
    first_slot = np.array([1, 0, 0, 0])
    attributes = {
        "POSITION": buffer.add(mesh.positions, target=_VERTEX_BUFFER, bounds=True),
        "NORMAL": buffer.add(mesh.normals, target=_VERTEX_BUFFER),
        "JOINTS_0": buffer.add(np.outer(mesh.joints, first_slot), "<u2", _VERTEX_BUFFER),
        "WEIGHTS_0": buffer.add(np.tile(first_slot, (len(mesh.joints), 1)), target=_VERTEX_BUFFER),
    }
    index_type = "<u2" if len(mesh.positions) < 0xFFFF else "<u4"
    return {
        "attributes": attributes,
        "indices": buffer.add(mesh.triangles.ravel(), index_type, _INDEX_BUFFER),
    }


def _material(colour: str) -> Json:
    linear = [round((channel / 255) ** 2.2, 4) for channel in COLOURS[colour]]
    surface = {"baseColorFactor": [*linear, 1.0], "metallicFactor": 0.0, "roughnessFactor": 0.5}
    return {"name": colour, "pbrMetallicRoughness": surface}


def _skin(skeleton: Skeleton, buffer: _Buffer) -> Json:
    inverse_binds = np.tile(np.eye(4), (len(skeleton), 1, 1))
    inverse_binds[:, 3, :3] = -rest_positions(skeleton)  # glTF stores matrices column by column.
    joints = list(range(len(skeleton)))
    return {
        "name": "Armature",
        "skeleton": 0,
        "joints": joints,
        "inverseBindMatrices": buffer.add(inverse_binds),
    }


def _animation(motion: Motion, buffer: _Buffer) -> Json:
    times = buffer.add(np.arange(len(motion)) / motion.fps, bounds=True)
    rotations = quaternions.continuous(motion.rotations)
    tracks = [(0, "translation", buffer.add(motion.root_positions))]
    tracks += [(joint, "rotation", buffer.add(rotations[:, joint])) for joint in range(len(motion.skeleton))]
    return {
        "name": motion.text or "motion",
        "samplers": [{"input": times, "output": values} for _, _, values in tracks],
        "channels": [
            {"sampler": sampler, "target": {"node": node, "path": path}}
            for sampler, (node, path, _) in enumerate(tracks)
        ],
    }
