"""Imports .glb, .fbx and .bvh files into Blender, and compares every joint with the .npz of the same name.

Run it with a Python that has `bpy`. A file in other axes or units is compared with NAME.bvh.npz, if that exists.

    python tests/blender/check_import.py walk.glb walk.bvh [--render FRAME ...]
"""

import argparse
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector, kdtree

TOLERANCE_METRES = 1e-3


def start_scene(fps):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = round(fps)
    bpy.context.scene.render.fps_base = round(fps) / fps


def find_armature():
    (armature,) = (item for item in bpy.context.scene.objects if item.type == "ARMATURE")
    return armature


def play_action(name):
    """A rig's file may hold other animations, of which Blender plays the first."""
    animation = find_armature().animation_data
    animation.action = bpy.data.actions[name]
    animation.action_slot = animation.action.slots[0]


def worst_error(expected, names, first_frame):
    """The distance between Blender's bone heads and `expected` [T, J, 3], which has Y up."""
    armature = find_armature()
    found = []
    for frame in range(len(expected)):
        bpy.context.scene.frame_set(first_frame + frame)
        found.append([tuple(armature.matrix_world @ armature.pose.bones[name].head) for name in names])
    y_up = np.array(found)[..., [0, 2, 1]] * (1, 1, -1)
    return np.linalg.norm(y_up - expected, axis=-1).max()


def worst_vertex(expected):
    """The furthest that a vertex of the posed meshes is from any of `expected` [V, 3], which has Y up."""
    tree, graph = kdtree.KDTree(len(expected)), bpy.context.evaluated_depsgraph_get()
    for index, (x, y, z) in enumerate(expected):
        tree.insert((x, -z, y), index)
    tree.balance()
    meshes = [item.evaluated_get(graph) for item in bpy.context.scene.objects if item.type == "MESH"]
    return max(
        tree.find(mesh.matrix_world @ vertex.co)[2] for mesh in meshes for vertex in mesh.data.vertices
    )


def render(path, frame, joints, heading):
    scene = bpy.context.scene
    scene.frame_set(frame)
    root, size = joints[0], float(joints[:, 1].max())
    target = Vector((root[0], -root[2], 0.55 * size))
    back = Vector((np.sin(heading - 0.6), -np.cos(heading - 0.6), 0.2))
    bpy.ops.object.camera_add(
        location=target + 2.1 * size * back, rotation=back.to_track_quat("Z", "Y").to_euler()
    )
    scene.camera = bpy.context.object
    if scene.world is None:
        bpy.ops.mesh.primitive_plane_add(size=200)
        bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0.3, heading))
        bpy.context.object.data.energy = 3.0
        scene.world = bpy.data.worlds.new("Sky")
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 6
    scene.cycles.use_denoising = False
    scene.render.resolution_x, scene.render.resolution_y = 360, 360
    scene.render.filepath = str(path.resolve())
    bpy.ops.render.render(write_still=True)


def check(path, frames_to_render):
    own = path.with_name(f"{path.name}.npz")
    motion = np.load(own if own.exists() else path.with_suffix(".npz"))
    axes = motion.get("axes", np.eye(3))
    expected, names = motion["posed_joints"], motion["joint_names"].tolist()
    start_scene(float(motion["fps"]))
    if path.suffix == ".bvh":
        bpy.ops.import_anim.bvh(filepath=str(path))
        return worst_error(expected, names, first_frame=1) / np.abs(axes).max()
    if path.suffix == ".fbx":
        start_scene(1)
        bpy.ops.import_scene.fbx(filepath=str(path))
        timing = bpy.context.scene.render
        assert np.isclose(timing.fps / timing.fps_base, motion["fps"]), f"{path} has the wrong frame rate"
        first, last = bpy.data.actions[0].frame_range
        assert first == 1 and abs(last - len(expected)) < 0.01, f"{path} ends at frame {last}"
        error, vertices = worst_error(expected, names, first_frame=1), path.with_suffix(".vertices.npy")
        return max(error, worst_vertex(np.load(vertices))) if vertices.exists() else error
    bpy.ops.import_scene.gltf(filepath=str(path), loglevel=40)
    play_action(motion["text"].item() or "motion")
    error = worst_error(expected, names, first_frame=0)
    for frame in frames_to_render:
        cosine, sine = motion["global_root_heading"][frame]
        render(path.with_name(f"{path.stem}_{frame}.png"), frame, expected[frame], np.arctan2(sine, cosine))
    return error


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument(
        "--render", nargs="+", type=int, default=[], help="save these frames beside each .glb"
    )
    arguments = parser.parse_args()
    errors = {path: check(path, arguments.render) for path in arguments.files}
    for path, error in errors.items():
        print(f"{path.name}: worst error {1000 * error:.4f} mm in Blender {bpy.app.version_string}")
    return 0 if all(error <= TOLERANCE_METRES for error in errors.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
