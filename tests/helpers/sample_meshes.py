"""Meshes on made-up characters, and a player for them that follows the glTF specification alone."""

import numpy as np

from sample_rigs import node_matrices, read_array, read_glb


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
