"""The humanoid in a skinned glTF or VRM file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.formats import quaternions
from ardy_rt.formats.gltf_file import GltfFile, Json, read_gltf
from ardy_rt.formats.gltf_nodes import Nodes
from ardy_rt.rigs import stance
from ardy_rt.rigs.mapping import SIDES
from ardy_rt.rigs.matching import match_joints
from ardy_rt.rigs.retargeting import joints_of
from ardy_rt.skeleton import Skeleton, subtree

_VRM_LIMBS = {
    "Shoulder": "Shoulder",
    "UpperArm": "Arm",
    "LowerArm": "ForeArm",
    "Hand": "Hand",
    "UpperLeg": "UpLeg",
    "LowerLeg": "Leg",
    "Foot": "Foot",
    "Toes": "ToeBase",
}
_VRM_PARTS = {"head": "Head"} | {
    side.lower() + bone: side + part for side in SIDES for bone, part in _VRM_LIMBS.items()
}


@dataclass(frozen=True)
class GltfRig:
    """Joint i of `skeleton`, which starts at the hips, is node `nodes[i]` of `file`."""

    skeleton: Skeleton
    file: GltfFile
    nodes: list[int]
    is_vrm: bool


def read_gltf_rig(path: Path, mapping: Mapping[str, str]) -> GltfRig:
    file = read_gltf(path)
    tree = Nodes(file.document)
    skinned = [
        node
        for skin in file.document.get("skins", [])
        for node in tree.indices("a skin's joints", skin.get("joints"))
    ]
    if not skinned:
        raise ArdyError("it has no skin; export the character with its armature")
    declared = _vrm_bones(file.document)
    nodes = tree.with_ancestors([*skinned, *tree.indices("VRM's human bones", list(declared.values()))])
    place = {node: index for index, node in enumerate(nodes)}
    names, parents = _distinct_names(tree, nodes), [place.get(tree.parents[node], -1) for node in nodes]
    mapping = {**{part: names[place[node]] for part, node in declared.items()}, **mapping}
    joints = match_joints(names, parents, mapping)

    body = subtree(parents, joints.trunk[0])
    # Hair and props only follow, so their scale need not be even.
    carriers = {
        tree.parents[node] for node in tree.with_ancestors([nodes[joint] for joint in joints.driven()])
    }
    position, turn, size = tree.world(nodes[body[0]])
    offsets, rotations, sizes = [position], [turn], {body[0]: np.full(3, size)}
    for joint in body[1:]:
        translation, rotation, scale = tree.local(nodes[joint])
        offsets.append(translation * sizes[parents[joint]])
        rotations.append(rotation)
        scale = np.full(3, tree.even_scale(nodes[joint])) if nodes[joint] in carriers else scale
        sizes[joint] = np.clip(sizes[parents[joint]] * scale, -1e9, 1e9)
    row = {joint: index for index, joint in enumerate(body)}
    kept = [names[joint] for joint in body]
    skeleton = Skeleton(
        kept,
        [row.get(parents[joint], -1) for joint in body],
        offsets,
        rest_rotations=rotations,
        mapping={part: name for part, name in mapping.items() if name in kept},
    )
    return GltfRig(_upright(skeleton), file, [nodes[joint] for joint in body], bool(declared))


def _upright(skeleton: Skeleton) -> Skeleton:
    """VRM 0.x faces -Z, and some exports lie on their backs."""
    joints = joints_of(skeleton)
    stance.t_pose(skeleton, joints)  # refuses a rest pose that does not stand
    rotations = stance.upright_rest(skeleton, joints)
    turn = quaternions.multiply(rotations[0], quaternions.inverse(skeleton.rest_rotations[0]))
    return skeleton.with_rest(quaternions.rotate(turn, skeleton.offsets[0]), rotations)


def _distinct_names(tree: Nodes, nodes: list[int]) -> list[str]:
    names: dict[str, None] = {}
    for node in nodes:
        name = tree.name(node)
        while name in names:
            name += f"_{node}"
        names[name] = None
    return list(names)


def _vrm_bones(document: Json) -> dict[str, int]:
    """The nodes that VRM 1.0 or 0.x declares for the parts of a mapping; empty for plain glTF."""
    try:
        extensions = document.get("extensions", {})
        if "VRMC_vrm" in extensions:
            bones = extensions["VRMC_vrm"]["humanoid"]["humanBones"]
        elif "VRM" in extensions:
            bones = {bone["bone"]: bone for bone in extensions["VRM"]["humanoid"]["humanBones"]}
        else:
            return {}
        nodes = {part: bones[bone]["node"] for bone, part in _VRM_PARTS.items() if bone in bones}
    except (KeyError, TypeError) as error:
        raise ArdyError("its VRM extension has no usable humanoid.humanBones") from error
    # VRM 0.x exporters mark a missing bone with -1.
    return {part: node for part, node in nodes.items() if node != -1}
