"""The meshes that an armature moves, at rest. They show where the floor is, and what must stay above it."""

from collections.abc import Iterator

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray


def rest_meshes(
    armature: bpy.types.Object, space: Matrix
) -> Iterator[tuple[bpy.types.Object, NDArray[np.float32]]]:
    """Each with its points [V, 3]. `space` leads from the armature's to the one that they are wanted in."""
    for item in bpy.context.scene.objects:
        if item.type != "MESH":
            continue
        matrix = armature.matrix_world.inverted() @ item.matrix_world
        if bone := _parent_bone(item, armature):
            matrix = bone.bone.matrix_local @ bone.matrix.inverted_safe() @ matrix
        elif item.find_armature() != armature:
            continue
        points, rows = (
            np.empty((len(item.data.vertices), 3), np.float32),
            np.array(space @ matrix, np.float32),
        )
        item.data.vertices.foreach_get("co", points.ravel())
        yield item, points @ rows[:3, :3].T + rows[:3, 3]


def _parent_bone(item: bpy.types.Object, armature: bpy.types.Object) -> bpy.types.PoseBone | None:
    is_on_bone = item.parent == armature and item.parent_type == "BONE"
    return armature.pose.bones.get(item.parent_bone) if is_on_bone else None


def lower_skin(
    armature: bpy.types.Object, space: Matrix, joints: dict[str, int], height: float
) -> tuple[NDArray[np.float32], NDArray[np.intp], NDArray[np.float32]] | None:
    """What `joints` move below `height`, as `Rig.from_joints` takes a mesh. Weights are slow to read."""
    points, triangles, weights, count = [], [], [], 0
    for item, places in rest_meshes(armature, space):
        low = np.flatnonzero(places[:, 1] < height)
        shares = _weights(item, armature, low, joints)
        kept = low[shares.any(axis=1)]
        corners = np.empty((len(item.data.loop_triangles), 3), np.int32)
        item.data.loop_triangles.foreach_get("vertices", corners.ravel())
        points.append(places[kept])
        weights.append(shares[shares.any(axis=1)])
        triangles.append(count + np.searchsorted(kept, corners[np.isin(corners, kept).all(axis=1)]))
        count += len(kept)
    return (np.vstack(points), np.vstack(triangles), np.vstack(weights)) if any(map(len, triangles)) else None


def _weights(
    item: bpy.types.Object, armature: bpy.types.Object, vertices: NDArray[np.intp], joints: dict[str, int]
) -> NDArray[np.float32]:
    weights = np.zeros((len(vertices), len(joints)), np.float32)
    if (bone := _parent_bone(item, armature)) and bone.name in joints:
        weights[:, joints[bone.name]] = 1
        return weights
    columns = {group.index: joints[group.name] for group in item.vertex_groups if group.name in joints}
    for row, vertex in enumerate(vertices.tolist()):
        for each in item.data.vertices[vertex].groups:
            if each.group in columns:
                weights[row, columns[each.group]] = each.weight
    return weights
