"""Builds scenes, and measures what Blender evaluates in them."""

import bpy
import numpy as np


def imported(path):
    """The file's armature that deforms the most meshes, made active."""
    bpy.ops.import_scene.gltf(filepath=str(path), loglevel=40, disable_bone_shape=True)
    armatures = [item for item in bpy.context.scene.objects if item.type == "ARMATURE"]
    bpy.context.view_layer.objects.active = max(armatures, key=lambda each: len(meshes_of(each)))
    return bpy.context.object


def meshes_of(armature):
    return [item for item in armature.children_recursive if item.type == "MESH"]


def generate(armature, **settings):
    for name, value in settings.items():
        setattr(armature.ardy, name, value)
    bpy.context.view_layer.objects.active = armature
    bpy.context.view_layer.update()
    assert bpy.ops.ardy.generate() == {"FINISHED"}
    return armature.animation_data.action


def frames_of(action):
    first, last = map(round, action.frame_range)
    return range(first, last + 1)


def heads(armature, names, frames=None):
    """World positions [T, N, 3], by default through the whole action."""
    found = []
    for frame in frames or frames_of(armature.animation_data.action):
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        found.append([armature.matrix_world @ armature.pose.bones[name].head for name in names])
    return np.array(found)


def skin(armature, frame):
    """The world positions [V, 3] of the posed meshes' vertices."""
    bpy.context.scene.frame_set(frame)
    parts = []
    for item in meshes_of(armature):
        vertices = item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
        points, matrix = np.empty((len(vertices), 3), np.float32), np.array(item.matrix_world)
        vertices.foreach_get("co", points.ravel())
        parts.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return np.vstack(parts)


def polyline(points):
    curve = bpy.data.curves.new("Path", "CURVE")
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    for point, (x, y) in zip(spline.points, points, strict=True):
        point.co = x, y, 0, 1
    item = bpy.data.objects.new("Path", curve)
    bpy.context.scene.collection.objects.link(item)
    return item


def key_pose(armature, frames):
    """A new action, which holds the poses that the armature now has in `frames`, and only those."""
    bones, poses = armature.pose.bones, {}
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        poses[frame] = [bone.matrix_basis.copy() for bone in bones]
    armature.animation_data.action = None
    for frame, bases in poses.items():
        for bone, basis in zip(bones, bases, strict=True):
            bone.matrix_basis = basis
            bone.keyframe_insert("location", frame=frame)
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    return armature.animation_data.action
