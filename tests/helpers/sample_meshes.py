"""Meshes on made-up characters, and a player for them that follows the glTF specification alone."""

import numpy as np

from ardy_rt.io.gltf_file import GltfFile
from sample_rigs import node_matrices, read_array, read_glb, world_matrices

TETRAHEDRON = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])


def skinned_vertices(path, frame):
    """World positions [V, 3] of every mesh in the scene, at one key of the last animation."""
    document, binary = read_glb(path)
    world = {node: matrices[frame] for node, matrices in node_matrices(path).items()}
    vertices = []
    for index in world:
        node = document["nodes"][index]
        for primitive in document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
            at = {name: read_array(document, binary, each) for name, each in primitive["attributes"].items()}
            matrices = world[index]
            if "skin" in node:
                skin = document["skins"][node["skin"]]
                binds = read_array(document, binary, skin["inverseBindMatrices"]).reshape(-1, 4, 4)
                bones = np.array([world[joint] for joint in skin["joints"]]) @ binds.swapaxes(1, 2)
                matrices = np.einsum("vk,vkab->vab", at["WEIGHTS_0"], bones[at["JOINTS_0"]])
            vertices.append((matrices @ np.insert(at["POSITION"], 3, 1, axis=1)[..., None])[:, :3, 0])
    return np.vstack(vertices)


def dressed(path, document, joints=None, space=None, size=0.02):
    """Writes the character with a tetrahedron on each of its skin's joints, bound where the nodes now are.

    `joints` replace the skin's, and the matrix `space` takes the stored vertices to the world.
    """
    skin, space = document["skins"][0], np.eye(4) if space is None else space
    joints = skin["joints"] = joints or skin["joints"]
    world = np.array([each[0] for each in map(world_matrices(document).get, joints)])
    points = (world[:, None, :3, 3] + size * TETRAHEDRON).reshape(-1, 3)
    gltf, first_slot = GltfFile(document, bytearray()), np.eye(4)[0]
    attributes = {
        "POSITION": gltf.add_accessor((points - space[:3, 3]) @ np.linalg.inv(space[:3, :3]).T, bounds=True),
        "JOINTS_0": gltf.add_accessor(np.outer(np.arange(len(points)) // 4, first_slot), "<u2"),
        "WEIGHTS_0": gltf.add_accessor(np.tile(first_slot, (len(points), 1))),
    }
    faces = 4 * np.arange(len(joints))[:, None] + (0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2)
    primitive = {"attributes": attributes, "indices": gltf.add_accessor(faces.ravel(), "<u2")}
    skin["inverseBindMatrices"] = gltf.add_accessor((np.linalg.inv(world) @ space).swapaxes(1, 2))
    mesh = gltf.append("meshes", {"primitives": [primitive]})
    document["scenes"][0]["nodes"].append(gltf.append("nodes", {"name": "Body", "mesh": mesh, "skin": 0}))
    return rewritten(path, gltf)


def rewritten(path, gltf):
    with path.open("wb") as file:
        gltf.write_glb(file)
    return path
