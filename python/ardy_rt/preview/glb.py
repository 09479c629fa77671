"""glTF 2.0: a motion on the mannequin, which is skinned to its skeleton."""

import numpy as np

from ardy_rt.geometry.anatomy import rest_positions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io.export import Export
from ardy_rt.io.gltf_animation import add_animation
from ardy_rt.io.gltf_file import SIGNATURE, GltfFile, Json
from ardy_rt.io.gltf_nodes import joint_nodes
from ardy_rt.preview.mannequin import COLOURS, Shape, build_mannequin
from ardy_rt.preview.mesh import build_mesh

_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


def animated_mannequin(motion: Frames, export: Export) -> GltfFile:
    motion = motion.in_world_axes()
    gltf, joints = _mannequin(motion.skeleton), range(len(motion.skeleton))
    add_animation(gltf, motion, joints, joints, export)
    return gltf


def _mannequin(skeleton: Skeleton) -> GltfFile:
    """Node i is joint i, and the mesh comes next."""
    gltf = GltfFile({"asset": {"version": "2.0", **SIGNATURE}}, bytearray())
    shapes = build_mannequin(skeleton)
    colours = list(dict.fromkeys(shape.colour for shape in shapes))
    primitives = [
        _primitive([shape for shape in shapes if shape.colour == colour], gltf) | {"material": material}
        for material, colour in enumerate(colours)
    ]
    skin = _skin(skeleton, gltf)
    gltf.document |= {
        "scene": 0,
        "scenes": [{"nodes": [0, len(skeleton)]}],
        "nodes": [*joint_nodes(skeleton), {"name": "Mannequin", "mesh": 0, "skin": 0}],
        "meshes": [{"name": "Mannequin", "primitives": primitives}],
        "materials": [_material(colour) for colour in colours],
        "skins": [skin],
    }
    return gltf


def _primitive(shapes: list[Shape], gltf: GltfFile) -> Json:
    mesh = build_mesh(shapes)
    first_slot = np.array([1, 0, 0, 0])
    attributes = {
        "POSITION": gltf.add_accessor(mesh.positions, target=_VERTEX_BUFFER, bounds=True),
        "NORMAL": gltf.add_accessor(mesh.normals, target=_VERTEX_BUFFER),
        "JOINTS_0": gltf.add_accessor(np.outer(mesh.joints, first_slot), "<u2", target=_VERTEX_BUFFER),
        "WEIGHTS_0": gltf.add_accessor(np.tile(first_slot, (len(mesh.joints), 1)), target=_VERTEX_BUFFER),
    }
    index_type = "<u2" if len(mesh.positions) < 0xFFFF else "<u4"
    return {
        "attributes": attributes,
        "indices": gltf.add_accessor(mesh.triangles.ravel(), index_type, target=_INDEX_BUFFER),
    }


def _material(colour: str) -> Json:
    linear = [round((channel / 255) ** 2.2, 4) for channel in COLOURS[colour]]
    surface = {"baseColorFactor": [*linear, 1.0], "metallicFactor": 0.0, "roughnessFactor": 0.5}
    return {"name": colour, "pbrMetallicRoughness": surface}


def _skin(skeleton: Skeleton, gltf: GltfFile) -> Json:
    inverse_binds = np.tile(np.eye(4), (len(skeleton), 1, 1))
    inverse_binds[:, 3, :3] = -rest_positions(skeleton)  # glTF stores matrices column by column.
    joints = list(range(len(skeleton)))
    return {
        "name": "Armature",
        "skeleton": 0,
        "joints": joints,
        "inverseBindMatrices": gltf.add_accessor(inverse_binds),
    }
