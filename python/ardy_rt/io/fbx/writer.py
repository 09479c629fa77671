"""An animated glTF character as FBX, arranged so that Assimp's exporter gets it right."""

from io import BytesIO

import numpy as np

from ardy_rt.geometry.quaternions import Doubles, unit
from ardy_rt.io.fbx import SIGNATURE, assimp
from ardy_rt.io.gltf_accessors import item, read_accessor
from ardy_rt.io.gltf_file import GltfFile, Json, parse_gltf
from ardy_rt.io.gltf_meshes import inverse_binds, read_primitives
from ardy_rt.io.gltf_nodes import Nodes

# FBX's codes for frame rates.
_TIME_MODES = {120: 1, 100: 2, 60: 3, 50: 4, 48: 5, 30: 6, 25: 10, 24: 11}
_CUSTOM_RATE = 14
# Assimp writes a second set of texture coordinates wrongly, and tangents would have to be turned.
_KEPT = ("NORMAL", "TEXCOORD_0", "COLOR_0", "JOINTS_", "WEIGHTS_")


def to_fbx(glb: bytes, library: str, fps: float) -> bytes:
    """It is in centimetres, as engines expect, unless the character came from an FBX file in other units."""
    gltf = parse_gltf(glb, None)
    document = gltf.document
    document["animations"] = document["animations"][-1:]
    tree = Nodes(document)
    # A node that only holds a skinned mesh would be left empty.
    tops = [
        node
        for node in tree.shown()
        if tree.parents[node] < 0 and not _is_only_skinned(document["nodes"][node])
    ]
    tops += _rebound_meshes(gltf, tree) or [_add_speck(gltf, tree)]
    # Assimp takes the one top node for the scene itself, and would drop its name and its transform.
    document |= {
        "scene": 0,
        "scenes": [{"nodes": [gltf.append("nodes", {"name": "Scene", "children": tops})]}],
    }
    extras = document["asset"].get("extras")
    metres = float(extras.get("fbxMetresPerUnit", 0.01)) if isinstance(extras, dict) else 0.01
    settings: dict[str, assimp.Setting] = {
        "UnitScaleFactor": 100 * metres,
        "OriginalUnitScaleFactor": 100 * metres,
        "TimeMode": _TIME_MODES.get(fps, _CUSTOM_RATE),  # type: ignore[call-overload]
        "CustomFrameRate": fps,
        "AmbientColor": SIGNATURE,
    }
    gltf.write_glb(arranged := BytesIO())
    return assimp.convert(library, arranged.getvalue(), 1 / metres, settings)


def _is_only_skinned(node: Json) -> bool:
    return "skin" in node and not node.get("children")


def _rebound_meshes(gltf: GltfFile, tree: Nodes) -> list[int]:
    """Moves each skinned primitive to a new node, bound in the world as the joints now stand.

    Assimp takes that for the bind pose, whatever the skin says, and mixes up the weights of one node's primitives.
    """
    added = []
    for node in tree.shown():
        if not {"mesh", "skin"} <= (described := gltf.document["nodes"][node]).keys():
            continue
        skin = item(gltf, "skins", described.pop("skin"))
        world = _world_matrices(tree, skin["joints"])
        moves, rebound = world @ inverse_binds(gltf, skin), _add_skin(gltf, skin["joints"], world)
        for number, part in enumerate(read_primitives(gltf, described.pop("mesh"), len(world)), 1):
            move = np.einsum("vk,vkij->vij", part.weights, moves[part.bones])
            attributes = {
                name: each for name, each in part.described["attributes"].items() if name.startswith(_KEPT)
            }
            points = np.einsum("vij,vj->vi", move[:, :3, :3], part.points) + move[:, :3, 3]
            attributes["POSITION"] = gltf.add_accessor(points, bounds=True)
            if "NORMAL" in attributes:
                normals = np.einsum(
                    "vij,vj->vi", move[:, :3, :3], read_accessor(gltf, attributes["NORMAL"], 3)
                )
                attributes["NORMAL"] = gltf.add_accessor(unit(normals))
            primitive = part.described | {"attributes": attributes, "targets": []}
            name = f"{tree.name(node)}_{number}"
            mesh = gltf.append("meshes", {"name": name, "primitives": [primitive]})
            added.append(gltf.append("nodes", {"name": name, "mesh": mesh, "skin": rebound}))
    return added


def _world_matrices(tree: Nodes, joints: list[int]) -> Doubles:
    world, _ = tree.matrices(joints)
    return np.array([world[node] for node in joints])


def _add_skin(gltf: GltfFile, joints: list[int], world: Doubles) -> int:
    binds = gltf.add_accessor(np.linalg.pinv(world).swapaxes(1, 2))
    return gltf.append("skins", {"joints": joints, "inverseBindMatrices": binds})


def _add_speck(gltf: GltfFile, tree: Nodes) -> int:
    """A node with one tiny skinned triangle. Assimp writes a node as a bone only if a mesh is skinned to it."""
    keyed = (channel["target"]["node"] for channel in gltf.document["animations"][0]["channels"])
    joints = sorted({*keyed, *(node for skin in gltf.document.get("skins", []) for node in skin["joints"])})
    world = _world_matrices(tree, joints)
    attributes = {
        "POSITION": gltf.add_accessor(1e-3 * np.eye(3) + world[0, :3, 3], bounds=True),
        "JOINTS_0": gltf.add_accessor(np.zeros((3, 4)), "<u2"),
        "WEIGHTS_0": gltf.add_accessor([(1, 0, 0, 0)] * 3),
    }
    mesh = gltf.append("meshes", {"primitives": [{"attributes": attributes}]})
    return gltf.append("nodes", {"name": "Placeholder", "mesh": mesh, "skin": _add_skin(gltf, joints, world)})
