"""An FBX scene as glTF. ufbx folds pre-rotations, pivots, rotation orders and layers into plain transforms."""

from typing import Any

import numpy as np
import ufbx

from ardy_rt.geometry.quaternions import from_euler, inverse, multiply
from ardy_rt.io.fbx.holding import held
from ardy_rt.io.fbx.meshes import add_mesh, add_skin, as_columns
from ardy_rt.io.gltf_file import GltfFile, Json
from ardy_rt.limits import LONGEST_DURATION, MOST_JOINT_FRAMES, check_limit

_LEAST_RATE = 24  # a second, at which curves are sampled between their keys
_DENSE_RATE = 19.5  # keys a second that count as one in every frame, whatever rate the file states


def to_gltf(content: bytes, animations: bool) -> GltfFile:
    """With its `animations`, or else with its textures. A clip needs its meshes too, which show its soles."""
    scene = ufbx.load_memory(
        content,
        file_format=ufbx.FileFormat.FBX,
        ignore_animation=not animations,
        ignore_embedded=animations,
        generate_missing_normals=True,
        clean_skin_weights=True,
        target_axes=ufbx.axes_right_handed_y_up,
        target_unit_meters=1.0,
        space_conversion=ufbx.SpaceConversion.MODIFY_GEOMETRY,
        handedness_conversion_axis=ufbx.MirrorAxis.X,
        geometry_transform_handling=ufbx.GeometryTransformHandling.MODIFY_GEOMETRY,
        inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE,
    )
    held([scene])
    # Node 0 is the scene itself, so FBX's node n is glTF's n - 1.
    root, *nodes = held(scene.nodes)
    asset = {"version": "2.0", "extras": {"fbxMetresPerUnit": scene.settings.unit_meters}}
    document = {"asset": asset, "scene": 0, "scenes": [{"nodes": _children(root)}]}
    gltf = GltfFile(document | {"nodes": [_node(node) for node in nodes]}, bytearray())
    materials: dict[int, int] = {}
    for node, described in zip(nodes, gltf.document["nodes"], strict=True):
        if node.mesh and node.mesh.num_triangles and node.visible:
            skin = next((skin for skin in held(node.mesh.skin_deformers) if len(skin.clusters)), None)
            if skin:
                described["skin"] = add_skin(gltf, skin)
            described["mesh"] = add_mesh(gltf, node, skin, materials)
    still: dict[int, list[float]] = {}
    if "skins" not in gltf.document and (bones := [node for node in nodes if node.bone]):
        still = _add_bare_skin(gltf, bones)
    for stack in held(scene.anim_stacks) if animations else ():
        _add_animation(gltf, scene, stack, still)
    return gltf


def _add_bare_skin(gltf: GltfFile, bones: list[Any]) -> dict[int, list[float]]:
    """For a skeleton without a mesh, whose nodes often hold some frame. Returns the rotations that it replaces.

    The rest pose is the file's bind pose, or else that of the pre-rotations, in which Maya and Mixamo keep it.
    """
    joints = [bone.typed_id - 1 for bone in bones]
    poses = {
        bone.typed_id - 1: pose.bone_to_world
        for bone in bones
        if bone.bind_pose and (pose := ufbx.get_bone_pose(bone.bind_pose, bone))
    }
    gltf.append("skins", {"joints": joints})
    if 2 * len(poses) > len(bones):
        binds = gltf.add_accessor(np.linalg.pinv(as_columns(list(poses.values()))))
        gltf.append("skins", {"joints": list(poses), "inverseBindMatrices": binds})
        return {}
    pre_rotations = (ufbx.find_prop(bone.props, "PreRotation") for bone in bones)
    if 4 * sum(bool(each and any(each.value_vec4[:3])) for each in pre_rotations) < len(bones):
        return {}
    replaced = {}
    for joint, bone in zip(joints, bones, strict=True):
        replaced[joint] = (described := gltf.document["nodes"][joint])["rotation"]
        order = bone.rotation_order.name.lower()[::-1]  # FBX names the first turn first
        posing = from_euler(order, np.radians([bone.euler_rotation["xyz".index(axis)] for axis in order]))
        described["rotation"] = multiply(replaced[joint], inverse(posing)).tolist()
    return replaced


def _children(node: Any) -> list[int]:
    return [child.typed_id - 1 for child in held(node.children)]


def _node(node: Any) -> Json:
    translation, rotation, scale = map(list, node.local_transform)
    described = {"name": node.name, "translation": translation, "rotation": rotation, "scale": scale}
    return described | ({"children": children} if (children := _children(node)) else {})


def _add_animation(gltf: GltfFile, scene: Any, stack: Any, still: dict[int, list[float]]) -> None:
    """Nodes without keys get their `still` rotations. One that moves nothing, as in Mixamo's files, is left out."""
    start, end = stack.time_begin, stack.time_end
    rate = max(scene.settings.frames_per_second, _LEAST_RATE)
    check_limit("an animation", end - start, "seconds", LONGEST_DURATION)
    check_limit("an animation", (end - start) * rate * len(scene.nodes), "joint frames", MOST_JOINT_FRAMES)
    # A key in every frame needs no sampling, which would follow an Euler angle the long way where it wraps.
    dense = min(0.98 * scene.settings.frames_per_second, _DENSE_RATE)
    (baked,) = held([ufbx.bake_anim(scene, stack.anim, resample_rate=rate, minimum_sample_rate=dense)])
    if end <= start:  # Some files leave the span out.
        start, end = baked.key_time_min, baked.key_time_max
    tracks = {(node, "rotation"): np.array([(start, *turn)]) for node, turn in still.items()}
    for node in (node for node in baked.nodes if node.typed_id):
        for path, keys, at in (
            ("translation", node.translation_keys, ufbx.evaluate_baked_vec3),
            ("rotation", node.rotation_keys, ufbx.evaluate_baked_quat),
            ("scale", node.scale_keys, ufbx.evaluate_baked_vec3),
        ):
            if len(keys):
                inside = [(key.time, *key.value) for key in keys if start < key.time < end]
                rows = [(start, *at(keys, start)), *inside, (end, *at(keys, end))]
                tracks[node.typed_id - 1, path] = np.array(rows)
    samplers = [
        {"input": gltf.add_accessor(keys[:, 0] - start), "output": gltf.add_accessor(keys[:, 1:])}
        for keys in tracks.values()
    ]
    channels = [
        {"sampler": sampler, "target": {"node": node, "path": path}}
        for sampler, (node, path) in enumerate(tracks)
    ]
    if len(baked.nodes):
        gltf.append("animations", {"name": stack.name, "samplers": samplers, "channels": channels})
