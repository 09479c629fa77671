"""The humanoid in a glTF or VRM file."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ardy_rt._core import find_body
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import editing, quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io.export import Export
from ardy_rt.io.gltf_accessors import item
from ardy_rt.io.gltf_animation import add_animation
from ardy_rt.io.gltf_file import GltfFile, Json
from ardy_rt.io.gltf_nodes import Nodes, Placement
from ardy_rt.io.vrm import faces_backward, human_bones
from ardy_rt.rigs import stance
from ardy_rt.rigs.bind_pose import bind_pose, body_pose, lopsidedness
from ardy_rt.rigs.mapping import SIDES
from ardy_rt.rigs.retargeting import joints_of
from ardy_rt.rigs.skinning import Skin, read_skin
from ardy_rt.rigs.soles import with_soles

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
    """Joint i of `skeleton`, which starts at the hips, is node `nodes[i]` of `file`. `tree` is in the rest pose."""

    skeleton: Skeleton
    file: GltfFile
    tree: Nodes
    nodes: list[int]

    @property
    def is_vrm(self) -> bool:
        return bool(human_bones(self.file.document))

    @property
    def human_bones(self) -> dict[str, int]:
        """The joint of each bone that a VRM declares."""
        declared = human_bones(self.file.document).items()
        return (
            {"hips": 0} | {bone: self.nodes.index(n) for bone, n in declared if n in self.nodes}
            if declared
            else {}
        )

    def skin(self) -> Skin:
        """Raises ArdyError if it has no mesh, or one that is compressed or damaged."""
        return read_skin(self.file, self.tree, self.nodes, self.skeleton, self.is_vrm)

    def animated(self, motion: Frames, export: Export, as_vrm: bool = False) -> GltfFile:
        """A copy of the file, with `motion` added. Heading 0 faces +Z, or `as_vrm` the way that its version says."""
        # What stays at rest, such as hair, gets no keys, which leaves it to the engine's other layers.
        # The turn from rest is linear in the rotation, and a matrix product is many times faster than `multiply`.
        to_rest = quaternions.multiply(quaternions.inverse(self.skeleton.rest_rotations)[:, None], np.eye(4))
        from_rest = motion.rotations.swapaxes(0, 1) @ to_rest[..., :3].astype(np.float32)
        at_rest = np.abs(from_rest, out=from_rest).max(axis=(1, 2)) < 1e-5
        keyed = sorted({*joints_of(self.skeleton).driven(), *np.flatnonzero(~at_rest).tolist()})
        facing = math.pi if as_vrm and faces_backward(self.file.document) else 0
        if facing:
            motion = editing.moved(motion, (0, 0), facing)
        gltf = self.file.copy()
        add_animation(gltf, motion, self.nodes, keyed, export, self.tree.pose, self._grounded(facing))
        return gltf

    def _grounded(self, facing: float) -> dict[int, Placement]:
        """The topmost nodes that would leave vertices behind, as they stand beside the skeleton at rest."""
        if not self.file.document.get("meshes"):
            return {}
        try:
            nodes = set(self.skin().ground_nodes())
        except ArdyError:
            # A compressed mesh may have weights on any joint.
            nodes = {node for skin in _worn_skins(self.file, self.tree) for node in skin["joints"]}
            nodes = {node for node in nodes if {*self.nodes}.isdisjoint(self.tree.with_ancestors([node]))}
        _, rigid = self.tree.matrices([*nodes, self.nodes[0]])
        hips = quaternions.multiply(
            quaternions.from_euler("y", np.array([facing])), self.skeleton.rest_rotations[0]
        )
        turn = quaternions.to_matrices(hips) @ rigid[self.nodes[0]][:3, :3].T
        return {
            node: (turn @ rigid[node][:3, 3], quaternions.from_matrix(turn @ rigid[node][:3, :3]))
            for node in sorted(nodes)
            if nodes.isdisjoint(self.tree.with_ancestors([self.tree.parents[node]]))
        }


def find_gltf_rig(file: GltfFile, mapping: Mapping[str, str], any_pose: bool = False) -> GltfRig:
    """With `any_pose`, a rest pose that does not stand is left as it is, and not refused."""
    tree = Nodes(file.document)
    skins = _worn_skins(file, tree)
    # A VRM's nodes hold its T-pose, by that format's rule.
    if skins and not human_bones(file.document):
        with suppress(ArdyError):
            if rig := _rig_as_bound(file, tree, skins, mapping):
                return rig
    return _rig_in(file, tree, skins, mapping, any_pose)


def _rig_as_bound(
    file: GltfFile, tree: Nodes, skins: list[Json], mapping: Mapping[str, str]
) -> GltfRig | None:
    """None if the nodes hold the body in its bind pose, or in a better one."""
    if not (pose := bind_pose(file, tree, skins)):
        return None
    rig = _rig_in(file, Nodes(file.document, pose), skins, mapping)
    if not (pose := body_pose(tree, pose, [rig.nodes[joint] for joint in joints_of(rig.skeleton).driven()])):
        return None
    # Some meshes are bound as they were scanned, and only the nodes stand square.
    with suppress(ArdyError):
        if lopsidedness(rig.skeleton) > 2 * lopsidedness(_rig_in(file, tree, skins, mapping).skeleton) + 0.01:
            return None
    return _rig_in(file, Nodes(file.document, pose), skins, mapping)


def _worn_skins(file: GltfFile, tree: Nodes) -> list[Json]:
    """All but spare armatures, which share no joint with a skin that a mesh in the scene uses."""
    skins, nodes = file.document.get("skins", []), file.document.get("nodes", [])
    for skin in skins:
        tree.indices("a skin's joints", skin.get("joints"))
    worn = [item(file, "skins", nodes[node]["skin"]) for node in tree.shown() if "skin" in nodes[node]]
    used = {joint for skin in worn for joint in skin["joints"]}
    return [skin for skin in skins if skin["joints"] and not (used and used.isdisjoint(skin["joints"]))]


def _rig_in(
    file: GltfFile, tree: Nodes, skins: list[Json], mapping: Mapping[str, str], any_pose: bool = False
) -> GltfRig:
    bones = human_bones(file.document)
    declared = {part: bones[bone] for bone, part in _VRM_PARTS.items() if bone in bones}
    joint_nodes = [node for skin in skins for node in skin["joints"]]
    joint_nodes += tree.indices("VRM's human bones", list(bones.values()))
    # Without a skin, meshes hang from the bones, and any node may be one.
    if not (nodes := tree.with_ancestors(joint_nodes or tree.shown())):
        raise ArdyError("it has no nodes; export the character with its armature")
    place = {node: index for index, node in enumerate(nodes)}
    names = _distinct_names(tree, nodes)
    mapping = {**{part: names[place[node]] for part, node in declared.items()}, **mapping}
    world, _ = tree.matrices(nodes)
    rows, parents, driven = find_body(
        names,
        [place.get(tree.parents[node], -1) for node in nodes],
        [world[node][:3, 3] for node in nodes],
        list(mapping.items()),
    )
    nodes, names = [nodes[row] for row in rows], [names[row] for row in rows]
    # Hair and props only follow, so their scale need not be even.
    for node in {tree.parents[node] for node in tree.with_ancestors([nodes[j] for j in driven])} - {-1}:
        tree.even_scale(node)
    offsets, rotations = _rest_pose(tree, nodes, parents)
    mapping = {part: name for part, name in mapping.items() if name in names}
    skeleton = Skeleton(names, parents, offsets, rest_rotations=rotations, mapping=mapping)
    if any_pose and not stance.stands_at_rest(skeleton, joints_of(skeleton)):
        return GltfRig(skeleton, file, tree, nodes)
    with suppress(ArdyError):  # without a mesh that can be read, the feet are judged by their joints
        skeleton = with_soles(GltfRig(skeleton, file, tree, nodes).skin())
    return GltfRig(_upright(skeleton), file, tree, nodes)


def _rest_pose(tree: Nodes, nodes: list[int], parents: list[int]) -> tuple[list[Doubles], list[Doubles]]:
    """Each joint's offset in metres and its rotation, both in the axes of its parent joint."""
    offsets, rotations = [], []
    sizes: list[Doubles] = []
    for node, parent in zip(nodes, parents, strict=True):
        above = nodes[parent] if parent >= 0 else -1
        if parent >= 0 and tree.parents[node] == above:
            translation, rotation, scale = tree.local(node)
            offsets.append(translation * sizes[parent])
            rotations.append(rotation)
            sizes.append(np.clip(sizes[parent] * scale, -1e9, 1e9))
        else:
            (place, turn, size), (origin, axes, _) = tree.world(node), tree.world(above)
            offsets.append(quaternions.rotate(quaternions.inverse(axes), place - origin))
            rotations.append(quaternions.multiply(quaternions.inverse(axes), turn))
            sizes.append(np.full(3, size))
    return offsets, rotations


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
