"""The triangles in a glTF file, and the nodes that move them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.io.gltf_accessors import item, read_accessor, trusting
from ardy_rt.io.gltf_file import GltfFile, Json

Indices = NDArray[np.intp]

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


@dataclass(frozen=True)
class Primitive:
    """Each of `points` [V, 3] has `weights` [V, K] for its `bones` [V, K], which count its mesh's joints."""

    points: Floats
    bones: Indices
    weights: Floats
    triangles: Indices
    described: Json


def inverse_binds(gltf: GltfFile, skin: Json) -> Doubles:
    """Matrices [joints, 4, 4] from the mesh's space to each joint's."""
    count = len(skin["joints"])
    if "inverseBindMatrices" not in skin:
        return np.tile(np.eye(4), (count, 1, 1))
    columns = read_accessor(gltf, skin["inverseBindMatrices"], 16)
    if len(columns) < count:
        raise ArdyError("a skin has fewer inverse bind matrices than joints")
    return columns[:count].reshape(-1, 4, 4).swapaxes(1, 2).astype(np.float64)


def read_primitives(gltf: GltfFile, mesh: int, joints: int) -> list[Primitive]:
    """Those made of triangles. With no `joints` the mesh is rigid, and all its bones are 0."""
    with trusting(f"mesh {mesh!r:.20}"):
        return [
            _primitive(gltf, described, joints)
            for described in item(gltf, "meshes", mesh)["primitives"]
            if described.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in described["attributes"]
        ]


def _primitive(gltf: GltfFile, described: Json, joints: int) -> Primitive:
    attributes = described["attributes"]
    is_stored = "bufferView" in item(gltf, "accessors", attributes["POSITION"])
    if "KHR_draco_mesh_compression" in described.get("extensions", {}) and not is_stored:
        raise ArdyError("its mesh is compressed with Draco")
    points = read_accessor(gltf, attributes["POSITION"], 3).astype(np.float32)
    bones, weights = np.zeros((len(points), 1), np.intp), np.ones((len(points), 1), np.float32)
    if joints and (
        sets := [name.removeprefix("JOINTS") for name in attributes if name.startswith("JOINTS_")]
    ):
        bones, weights = (
            np.hstack([read_accessor(gltf, attributes[kind + each], 4) for each in sets])
            for kind in ("JOINTS", "WEIGHTS")
        )
        # Exporters leave anything in the slots that have no weight.
        bones = np.where(weights > 0, bones, 0).astype(np.intp)
        weights = weights.clip(0, 1).astype(np.float32)
        weights[~weights.any(axis=1), 0] = 1
        weights /= weights.sum(axis=1, keepdims=True)
    corners = np.arange(len(points))
    if "indices" in described:
        corners = read_accessor(gltf, described["indices"], 1)[:, 0].astype(np.intp)
    if not (len(bones) == len(weights) == len(points) and _within(bones, joints or 1)):
        raise ValueError("its weights do not fit")
    if not _within(corners, len(points)):
        raise ValueError("its indices do not fit")
    return Primitive(points, bones, weights, _triangles(corners, described.get("mode")), described)


def _within(indices: Indices, count: int) -> bool:
    return bool(indices.min(initial=0) >= 0 and indices.max(initial=-1) < count)


def _triangles(corners: Indices, mode: int | None) -> Indices:
    if mode not in (_STRIP, _FAN):
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    first = np.arange(len(corners) - 2)
    if mode == _FAN:
        return corners[np.column_stack([0 * first, first + 1, first + 2])]
    return corners[np.column_stack([first, first + 1 + first % 2, first + 2 - first % 2])]
