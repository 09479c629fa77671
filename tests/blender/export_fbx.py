"""Exports each .glb from Blender as FBX, in the ways that users' files come. Run it with a Python that has `bpy`.

python tests/blender/export_fbx.py walk.glb    # writes walk.blender.fbx, walk.mixamo.fbx, ...
"""

import sys
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from check_import import play_action, start_scene
from io_scene_fbx import encode_bin, parse_fbx
from mathutils import Euler, Matrix

STYLES = {
    "blender": {},
    "metres": {"apply_scale_options": "FBX_SCALE_ALL", "axis_up": "Z", "axis_forward": "Y"},
    "skinless": {"object_types": {"ARMATURE"}, "primary_bone_axis": "X", "secondary_bone_axis": "-Y"},
    "mixamo": {"add_leaf_bones": False},
    "mixamo_skinless": {"add_leaf_bones": False},
    "bind_pose_only": {},
}
# The encoder's method for each type of property.
NUMBERS = {"I": "int32", "L": "int64", "F": "float32", "D": "float64"}
ADDERS = NUMBERS | {code.lower(): f"{name}_array" for code, name in NUMBERS.items()}
ADDERS |= {"B": "bool", "C": "char", "Y": "int16", "R": "bytes", "S": "string", "b": "bool_array"}


def child(element, name):
    return next(each for each in element.elems if each.id == name)


def encoded(element):
    result = encode_bin.FBXElem(element.id)
    for kind, value in zip(element.props_type, element.props, strict=True):
        getattr(result, f"add_{ADDERS[chr(kind)]}")(value)
    result.elems += map(encoded, element.elems)
    return result


@contextmanager
def editing(path):
    root, version = parse_fbx.parse(str(path))
    yield root
    encode_bin.write(str(path), encoded(root), version)


def remove(root, *kinds):
    objects = child(root, b"Objects").elems
    objects[:] = [each for each in objects if each.id not in kinds]


def use_pre_rotations(root):
    """Moves each bone's rest rotation into its PreRotation, as Maya and Mixamo have it. Blender never writes one."""
    objects = {each.props[0]: each for each in child(root, b"Objects").elems}
    links = [link.props[1:] for link in child(root, b"Connections").elems if len(link.props) == 4]
    bound = {
        child(node, b"Node").props[0]: Matrix(np.reshape(child(node, b"Matrix").props[0], (4, 4)).T.tolist())
        for pose in objects.values()
        for node in pose.elems
        if node.id == b"PoseNode"
    }
    parents = {
        link.props[1]: link.props[2] for link in child(root, b"Connections").elems if link.props[2] in bound
    }
    for key, bone in objects.items():
        if bone.id != b"Model" or bone.props[2] != b"LimbNode":
            continue
        properties = child(bone, b"Properties70").elems
        rest = (bound[parents[key]].inverted() @ bound[key]).to_3x3().normalized()

        def without_rest(degrees, near, rest=rest):
            return (rest.transposed() @ Euler(np.radians(degrees)).to_matrix()).to_euler("XYZ", near)

        old = next((each.props[4:] for each in properties if each.props[0] == b"Lcl Rotation"), (0, 0, 0))
        properties[:] = [each for each in properties if each.props[0] != b"Lcl Rotation"]
        for *head, turn in (
            (b"PreRotation", b"Vector3D", b"Vector", b"", rest.to_euler()),
            (b"Lcl Rotation", b"Lcl Rotation", b"", b"A", without_rest(old, Euler())),
        ):
            properties.append(parse_fbx.FBXElem(b"P", [*head, *np.degrees(turn).tolist()], b"SSSSDDD", []))
        properties.append(parse_fbx.FBXElem(b"P", [b"RotationActive", b"bool", b"", b"", 1], b"SSSSI", []))
        for node in (source for source, target, name in links if (target, name) == (key, b"Lcl Rotation")):
            curves = sorted((name, source) for source, target, name in links if target == node)
            axes = [child(objects[curve], b"KeyValueFloat").props[0] for _, curve in curves]
            angles = Euler()
            for frame, degrees in enumerate(np.transpose(axes)):
                angles = without_rest(degrees, angles)
                for axis, angle in zip(axes, np.degrees(angles), strict=True):
                    axis[frame] = angle


def export(path):
    motion = np.load(path.with_suffix(".npz"))
    start_scene(float(motion["fps"]))
    bpy.ops.import_scene.gltf(filepath=str(path), loglevel=40, disable_bone_shape=True)
    play_action(motion["text"].item())
    for style, options in STYLES.items():
        target = path.with_suffix(f".{style}.fbx")
        bpy.ops.export_scene.fbx(filepath=str(target), bake_anim_simplify_factor=0, **options)
    with editing(path.with_suffix(".mixamo.fbx")) as root:
        use_pre_rotations(root)
    with editing(path.with_suffix(".mixamo_skinless.fbx")) as root:
        use_pre_rotations(root)
        remove(root, b"Deformer", b"Geometry", b"Pose")
    with editing(path.with_suffix(".bind_pose_only.fbx")) as root:
        remove(root, b"Deformer", b"Geometry")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        export(Path(name))
