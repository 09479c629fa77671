"""A glTF file of the joints, and the mesh, that a program holds in memory."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.io.gltf_file import SIGNATURE, GltfFile, Json
from ardy_rt.io.gltf_nodes import Nodes


def file_of_joints(
    names: Sequence[str], parents: ArrayLike, offsets: ArrayLike, rotations: ArrayLike | None
) -> GltfFile:
    """A node for each joint, and a skin of them all."""
    count = len(names)
    if count == 0 or len(set(names)) < count or not all(name and isinstance(name, str) for name in names):
        raise ArdyError("each joint needs a name of its own")
    above = numbers("parents", parents, count)
    if not np.isin(above, range(-1, count)).all():
        raise ArdyError(f"each parent must be -1, or the index of one of the {count} joints")
    if rotations is None:
        rotations = np.tile(quaternions.IDENTITY, (count, 1))
    places, turns = numbers("offsets", offsets, count, 3), numbers("rest_rotations", rotations, count, 4)
    nodes: list[Json] = [
        {"name": name, "translation": place, "rotation": turn}
        for name, place, turn in zip(names, places.tolist(), turns.tolist(), strict=True)
    ]
    scene: Json = {"nodes": []}
    for joint, parent in enumerate(above.astype(int)):
        (scene["nodes"] if parent < 0 else nodes[parent].setdefault("children", [])).append(joint)
    document = {
        "asset": {"version": "2.0", **SIGNATURE},
        "scene": 0,
        "scenes": [scene],
        "nodes": nodes,
        "skins": [{"joints": list(range(count))}],
    }
    return GltfFile(document, bytearray())


def add_mesh(gltf: GltfFile, points: ArrayLike, triangles: ArrayLike, weights: ArrayLike) -> None:
    """Skins a mesh to the joints of a `file_of_joints`, each point to its four heaviest."""
    (skin,) = gltf.document["skins"]
    gltf.append("buffers", {})
    places = numbers("the mesh's points", points, None, 3)
    corners = numbers("the mesh's triangles", triangles, None, 3).ravel()
    shares = numbers("the mesh's weights", weights, len(places), len(skin["joints"]))
    if len(corners) == 0 or not np.isin(corners, range(len(places))).all():
        raise ArdyError(f"the mesh needs triangles, whose corners are among its {len(places)} points")
    if shares.min() < 0 or not shares.any(axis=1).all():
        raise ArdyError("each of the mesh's points needs some weight, and none may be negative")
    shares = np.pad(shares, ((0, 0), (0, 3)))  # in case there are fewer than four joints
    bones = np.argsort(-shares, axis=1)[:, :4]
    shares = np.take_along_axis(shares, bones, axis=1)
    attributes = {
        "POSITION": gltf.add_accessor(places, bounds=True),
        "JOINTS_0": gltf.add_accessor(bones * (shares > 0), "<u2"),
        "WEIGHTS_0": gltf.add_accessor(shares / shares.sum(axis=1, keepdims=True)),
    }
    world, _ = Nodes(gltf.document).matrices(skin["joints"])
    skin["inverseBindMatrices"] = gltf.add_accessor([np.linalg.inv(world[node]).T for node in skin["joints"]])
    primitive = {"attributes": attributes, "indices": gltf.add_accessor(corners, "<u4")}
    mesh = gltf.append("meshes", {"primitives": [primitive]})
    gltf.document["scenes"][0]["nodes"].append(gltf.append("nodes", {"mesh": mesh, "skin": 0}))
