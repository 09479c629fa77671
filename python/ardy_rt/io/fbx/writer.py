"""An animated glTF character as FBX, arranged so that Assimp's exporter gets it right."""

from io import BytesIO

import numpy as np

from ardy_rt.io.fbx import SIGNATURE, assimp
from ardy_rt.io.gltf_file import GltfFile, parse_gltf
from ardy_rt.io.gltf_nodes import Nodes

# FBX's codes for frame rates.
_TIME_MODES = {120: 1, 100: 2, 60: 3, 50: 4, 48: 5, 30: 6, 25: 10, 24: 11}
_CUSTOM_RATE = 14


def to_fbx(glb: bytes, library: str, fps: float) -> bytes:
    """It is in centimetres, as engines expect, unless the character came from an FBX file in other units."""
    gltf = parse_gltf(glb, None)
    document = gltf.document
    document["animations"] = document["animations"][-1:]
    _split_skinned_meshes(gltf)
    tree = Nodes(document)
    tops = [node for node in tree.shown() if tree.parents[node] < 0]
    if not any("skin" in node and "mesh" in node for node in document["nodes"]):
        tops.append(_add_speck(gltf, tree))
    # Assimp takes the one top node for the scene itself, and would drop its name and its transform.
    document |= {
        "scene": 0,
        "scenes": [{"nodes": [gltf.append("nodes", {"name": "Scene", "children": tops})]}],
    }
    extras = document["asset"].get("extras")
    unit = float(extras.get("fbxMetresPerUnit", 0.01)) if isinstance(extras, dict) else 0.01
    settings: dict[str, assimp.Setting] = {
        "UnitScaleFactor": 100 * unit,
        "OriginalUnitScaleFactor": 100 * unit,
        "TimeMode": _TIME_MODES.get(fps, _CUSTOM_RATE),  # type: ignore[call-overload]
        "CustomFrameRate": fps,
        "AmbientColor": SIGNATURE,
    }
    gltf.write_glb(arranged := BytesIO())
    return assimp.convert(library, arranged.getvalue(), 1 / unit, settings)


def _split_skinned_meshes(gltf: GltfFile) -> None:
    """Gives each primitive a node. Assimp 6.0 merges a node's primitives, and mixes up their weights."""
    nodes = gltf.document["nodes"]
    for node in [node for node in nodes if "skin" in node and "mesh" in node]:
        mesh = gltf.document["meshes"][node["mesh"]]
        node["mesh"], *others = (
            gltf.append("meshes", mesh | {"primitives": [each]}) for each in mesh["primitives"]
        )
        for number, other in enumerate(others, 2):
            part = {"name": f"{node.get('name', 'Mesh')}_{number}", "mesh": other, "skin": node["skin"]}
            node.setdefault("children", []).append(gltf.append("nodes", part))


def _add_speck(gltf: GltfFile, tree: Nodes) -> int:
    """A node with one tiny skinned triangle. Assimp writes a node as a bone only if a mesh is skinned to it."""
    keyed = (channel["target"]["node"] for channel in gltf.document["animations"][0]["channels"])
    joints = sorted({*keyed, *(node for skin in gltf.document.get("skins", []) for node in skin["joints"])})
    world, _ = tree.matrices(joints)
    binds = np.linalg.inv([world[node] for node in joints]).swapaxes(1, 2)
    attributes = {
        "POSITION": gltf.add_accessor(1e-3 * np.eye(3) + world[joints[0]][:3, 3], bounds=True),
        "JOINTS_0": gltf.add_accessor(np.zeros((3, 4)), "<u2"),
        "WEIGHTS_0": gltf.add_accessor([(1, 0, 0, 0)] * 3),
    }
    mesh = gltf.append("meshes", {"primitives": [{"attributes": attributes}]})
    skin = gltf.append("skins", {"joints": joints, "inverseBindMatrices": gltf.add_accessor(binds)})
    return gltf.append("nodes", {"name": "Placeholder", "mesh": mesh, "skin": skin})
