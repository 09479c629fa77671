"""The meshes, skins and materials that ufbx has read, as glTF's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ardy_rt.geometry import quaternions
from ardy_rt.io.fbx.holding import held
from ardy_rt.io.gltf_file import GltfFile, Json

_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_IMAGE_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def as_columns(matrices: list[Any]) -> NDArray[Any]:
    """ufbx's matrices as glTF's [N, 4, 4], column by column."""
    columns = np.tile(np.eye(4), (len(matrices), 1, 1))
    columns[:, :, :3] = matrices
    return columns


def add_skin(gltf: GltfFile, skin: Any) -> int:
    binds = as_columns([cluster.geometry_to_bone for cluster in held(skin.clusters)])
    joints = [cluster.bone_node.typed_id - 1 for cluster in held(skin.clusters)]
    return gltf.append("skins", {"joints": joints, "inverseBindMatrices": gltf.add_accessor(binds)})


def add_mesh(gltf: GltfFile, node: Any, skin: Any, materials: dict[int, int]) -> int:
    """`materials` has the glTF's index for each that has been added, by its FBX one."""
    mesh = node.mesh
    layers = {"POSITION": mesh.vertex_position, "NORMAL": mesh.vertex_normal, "TEXCOORD_0": mesh.vertex_uv}
    layers = {name: layer for name, layer in layers.items() if layer.exists}
    # FBX gives each corner of a face an index into each layer, and glTF gives it one for all.
    vertices, corners = np.unique(
        np.column_stack([list(layer.indices) for layer in layers.values()]), axis=0, return_inverse=True
    )
    values = {
        name: np.array(list(layer.values)).take(rows, axis=0, mode="clip")
        for (name, layer), rows in zip(layers.items(), vertices.T, strict=True)
    }
    values["NORMAL"] = np.where(
        values["NORMAL"].any(axis=1)[:, None], quaternions.unit(values["NORMAL"]), (0, 1, 0)
    )
    if "TEXCOORD_0" in values:
        values["TEXCOORD_0"] = values["TEXCOORD_0"] * (1, -1) + (0, 1)
    if skin:
        values["JOINTS_0"], values["WEIGHTS_0"] = (part[vertices[:, 0]] for part in _weights(skin))
    attributes = {
        name: gltf.add_accessor(
            array, "<u2" if name == "JOINTS_0" else "<f4", bounds=name == "POSITION", target=_VERTEX_BUFFER
        )
        for name, array in values.items()
    }
    faces, primitives = np.array(list(mesh.faces)), []
    for part in (part for part in mesh.material_parts if part.num_triangles):
        triangles = corners.ravel()[_fans(faces[list(part.face_indices)])].ravel()
        primitive = {
            "attributes": attributes,
            "indices": gltf.add_accessor(triangles, "<u4", target=_INDEX_BUFFER),
        }
        if part.index < len(node.materials):
            if (material := held(node.materials)[part.index]).typed_id not in materials:
                materials[material.typed_id] = gltf.append("materials", _material(gltf, material))
            primitive["material"] = materials[material.typed_id]
        primitives.append(primitive)
    return gltf.append("meshes", {"name": node.name, "primitives": primitives})


def _fans(faces: NDArray[Any]) -> NDArray[Any]:
    """Corners [triangles, 3], for faces [F, 2] that are a first corner and a count."""
    counts = np.maximum(faces[:, 1] - 2, 0)
    first = np.repeat(faces[:, 0], counts)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.column_stack([first, second, second + 1])


def _weights(skin: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each vertex's four heaviest clusters [V, 4], and their weights. ufbx lists the heaviest first."""
    spans, listed = np.array(list(skin.vertices), int), np.array([*skin.weights, (0, 0)], float)
    clusters, weights = listed[np.where(np.arange(4) < spans[:, 1:2], spans[:, :1] + np.arange(4), -1)].T
    weights[0, ~weights.any(axis=0)] = 1
    return clusters.T, (weights / weights.sum(axis=0)).T


def _material(gltf: GltfFile, material: Any) -> Json:
    """Its colour, or its colour's picture if that is embedded."""
    colour = material.pbr.base_color
    surface: Json = {"metallicFactor": 0.0, "roughnessFactor": 0.7}
    picture = colour.texture.content if colour.texture else b""
    if kind := next((kind for start, kind in _IMAGE_TYPES.items() if picture.startswith(start)), None):
        image = gltf.append("images", {"bufferView": gltf.add_view(picture), "mimeType": kind})
        surface["baseColorTexture"] = {"index": gltf.append("textures", {"source": image})}
    elif colour.has_value:
        surface["baseColorFactor"] = [*np.clip(colour.value_vec4[:3], 0, 1).tolist(), 1.0]
    return {"name": material.name, "pbrMetallicRoughness": surface}
