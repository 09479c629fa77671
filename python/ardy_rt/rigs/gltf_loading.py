"""Motions from the animations in glTF and VRMA files."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles, inverse, multiply, rotate
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.io import marks
from ardy_rt.io.gltf_file import SIGNATURE, GltfFile, Json
from ardy_rt.io.gltf_nodes import Nodes
from ardy_rt.io.gltf_playback import Animation, read_animation, rotations_of
from ardy_rt.io.vrm import faces_backward
from ardy_rt.rigs import stance
from ardy_rt.rigs.bind_pose import lopsidedness
from ardy_rt.rigs.contacts import estimate_contacts
from ardy_rt.rigs.gltf_rig import GltfRig, find_gltf_rig
from ardy_rt.rigs.retargeting import joints_of
from ardy_rt.rigs.takes import floors_of_humanoid

_ABOUT_FACE = (0, 1, 0, 0)  # a half turn about Y
_MOST_EXAMINED = 1000  # frames
_MOST_LOPSIDED = 0.02  # leg lengths, of a pose that was modelled
# What tools call an animation that nobody has named.
_DEFAULT_NAME = re.compile(
    r"(mixamo\.com|(unreal )?take|anim(ation)?|(armature)?(action)?|scene|(base)?layer)[ _.\d]*",
    re.IGNORECASE,
)


def read(file: GltfFile, wanted: str | None, mapping: Mapping[str, str], as_vrm: bool = False) -> Frames:
    """The `wanted` animation, or the only one, on the humanoid that it moves. `as_vrm`, it faces as in a VRM player."""
    tree = Nodes(file.document)
    animation = read_animation(file, tree, wanted)
    rig = find_gltf_rig(_moved_armature(file, tree, animation), mapping, any_pose=True)
    if {*tree.with_ancestors(rig.nodes)}.isdisjoint(node for node, _ in animation.channels):
        raise ArdyError(f"the animation {animation.name!r:.80} moves none of the character's joints")
    world = animation.world_matrices(tree, rig.nodes)
    positions, turns = world[..., :3, 3], rotations_of(world)
    if as_vrm and faces_backward(file.document):
        positions, turns = rotate(_ABOUT_FACE, positions), multiply(_ABOUT_FACE, turns)
    is_ours = SIGNATURE.items() <= animation.extras.items()
    if not is_ours:
        upright = _upright_turn(rig, positions)
        positions, turns = rotate(upright, positions), multiply(upright, turns)
    rotations, some = rig.skeleton.local_rotations(turns), slice(None, None, 1 + len(turns) // _MOST_EXAMINED)
    skeleton = _as_keyed(rig.skeleton, positions[some], turns[some])
    if not is_ours:
        skeleton, ground = _standing(skeleton, _has_rest_pose(rig), positions[some, 0], rotations[some])
        positions[..., 1] -= ground
    contacts = estimate_contacts(skeleton, joints_of(skeleton), positions, animation.fps)
    motion = Frames(skeleton, animation.fps, positions[:, 0], rotations, contacts, positions=positions)
    if is_ours:
        motion.text = animation.name
        marks.from_json(animation.extras, motion)
    else:
        parts = [part for part in animation.name.split("|") if not _DEFAULT_NAME.fullmatch(part)]
        motion.text = parts[-1] if parts else ""
    return motion


def _moved_armature(file: GltfFile, tree: Nodes, animation: Animation) -> GltfFile:
    """The file with no joints in the skins that the animation leaves alone, such as another character's."""
    moved = {node for node, _ in animation.channels}
    skins: list[Json] = [
        skin
        if moved & {*tree.with_ancestors(tree.indices("a skin's joints", skin.get("joints")))}
        else {"joints": []}
        for skin in file.document.get("skins", [])
    ]
    # The mannequin only shows a motion, which was not made for its soles.
    meshes = [] if SIGNATURE.items() <= file.document["asset"].items() else file.document.get("meshes", [])
    return GltfFile(file.document | {"skins": skins, "meshes": meshes}, file.binary)


def _has_rest_pose(rig: GltfRig) -> bool:
    """A file without a skin may hold a frame of the animation in its place."""
    return rig.is_vrm or any("inverseBindMatrices" in skin for skin in rig.file.document["skins"])


def _upright_turn(rig: GltfRig, positions: Doubles) -> Doubles:
    """Some exports lie on their backs, both at rest and in motion. The skeleton has been stood up already."""
    up = rotate(multiply(rig.tree.world(rig.nodes[0])[1], inverse(rig.skeleton.rest_rotations[0])), (0, 1, 0))
    up = np.round(up) * (np.abs(up) > 0.999)
    body = stance.body_axis(positions, joints_of(rig.skeleton)).mean(axis=0)
    return quaternions.swing(up, (0, 1, 0)) if body @ up > max(body[1], 0.5) else quaternions.IDENTITY


def _standing(
    skeleton: Skeleton, has_rest_pose: bool, root: Doubles, rotations: Floats
) -> tuple[Skeleton, float]:
    """The skeleton, at rest on the floor, and the height of the ground in its motion."""
    joints, places = joints_of(skeleton), root.astype(np.float32)
    is_lopsided = lopsidedness(skeleton) > _MOST_LOPSIDED * stance.leg_length(skeleton, joints)
    if is_posed := not stance.stands_at_rest(skeleton, joints) or (is_lopsided and not has_rest_pose):
        skeleton = skeleton.with_rest(
            (0, 0, 0), stance.t_pose_from_motion(skeleton, joints, places, rotations)
        )
    floor, ground = floors_of_humanoid(skeleton, joints, {}, places, rotations)
    if is_posed or not has_rest_pose:
        skeleton = skeleton.with_rest((0, skeleton.offsets[0, 1] - floor, 0), skeleton.rest_rotations)
    return skeleton, ground


def _as_keyed(skeleton: Skeleton, positions: Doubles, turns: Doubles) -> Skeleton:
    """With the bones that the animation usually has. Its keys may move and scale joints as well as turn them."""
    parents = skeleton.parents[1:]
    bones = rotate(inverse(turns[:, parents]), positions[:, 1:] - positions[:, parents])
    offsets = np.vstack([skeleton.offsets[:1], np.median(bones, axis=0)])
    joints, rest = joints_of(skeleton), skeleton.rest_rotations
    keyed = partial(Skeleton, skeleton.names, skeleton.parents, rest_rotations=rest, mapping=skeleton.mapping)
    size = stance.leg_length(keyed(offsets), joints) / stance.leg_length(skeleton, joints)
    offsets[0] *= size
    return keyed(
        offsets, soles={ankle: each * (size, size, size, 1, 1) for ankle, each in skeleton.soles.items()}
    )
