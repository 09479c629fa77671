"""A glTF character's surface, as its skeleton moves it: skinned meshes, and meshes that hang from bones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.root_motion import ground_poses
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.io.gltf_accessors import item
from ardy_rt.io.gltf_file import GltfFile
from ardy_rt.io.gltf_meshes import Indices, Primitive, inverse_binds, read_primitives
from ardy_rt.io.gltf_nodes import Nodes, Placement, as_matrices
from ardy_rt.limits import check_limit

_LARGEST_MESH = 10_000_000


@dataclass(frozen=True)
class Skin:
    """The vertices are those of the `primitives`, in order.

    Bone b is the file's node `nodes[b]`. It moves with the skeleton's joint `joints[b]`, into whose axes `binds[b]`
    [4, 4] takes its vertices. A joint of -1 is the ground under the character, as for a root above the hips.
    """

    skeleton: Skeleton
    primitives: list[Primitive]
    first_bones: list[int]  # of each primitive
    nodes: Indices
    joints: Indices
    binds: Doubles

    @property
    def triangles(self) -> Indices:
        """Vertices [F, 3]."""
        starts = np.cumsum([0, *(len(each.points) for each in self.primitives)])
        return np.vstack(
            [each.triangles + start for each, start in zip(self.primitives, starts, strict=False)]
        )

    def weights_of(self, joints: Sequence[int]) -> Floats:
        """For each vertex, the share of its weight that those joints have."""
        is_theirs = np.isin(self.joints, joints)
        return np.concatenate(
            [
                np.einsum("vk,vk->v", each.weights, is_theirs[first:][each.bones])
                for each, first in self._parts()
            ]
        )

    def ground_nodes(self) -> list[int]:
        """The nodes outside the skeleton that move some vertex."""
        bones = np.concatenate([first + each.bones[each.weights > 0] for each, first in self._parts()])
        return sorted({*self.nodes[bones[self.joints[bones] < 0]].tolist()})

    def vertices(self, root: ArrayLike, rotations: ArrayLike, ground: Placement | None = None) -> Floats:
        """World positions [V, 3], for the hips' position [3] and local `rotations` [J, 4].

        The `ground` has a position and a rotation too. By default it is under the hips, and not turned.
        """
        (places,), (turns,) = self.skeleton.forward_kinematics(np.array([root]), np.array([rotations]))
        ground = ground or ((places[0] - self.skeleton.offsets[0]) * (1, 0, 1), quaternions.IDENTITY)
        bones = np.vstack([as_matrices(places, turns), [as_matrices(*ground)]])[self.joints] @ self.binds
        rows = bones[:, :3].reshape(-1, 12).astype(np.float32)
        moved = []
        for each, first in self._parts():
            blended = (each.weights[:, None] @ rows[first:][each.bones]).reshape(-1, 3, 4)
            moved.append(np.einsum("vij,vj->vi", blended[..., :3], each.points) + blended[..., 3])
        return np.vstack(moved)

    def at_rest(self) -> Floats:
        return self.vertices(self.skeleton.offsets[0], self.skeleton.rest_rotations)

    def at(self, motion: Frames, frame: int) -> Floats:
        travel, steering = ground_poses(motion)
        return self.vertices(
            motion.root_positions[frame], motion.rotations[frame], (travel[frame], steering[frame])
        )

    def _parts(self) -> Iterator[tuple[Primitive, int]]:
        return zip(self.primitives, self.first_bones, strict=True)


def read_skin(file: GltfFile, tree: Nodes, nodes: Sequence[int], skeleton: Skeleton, is_vrm: bool) -> Skin:
    """Joint i of `skeleton` is node `nodes[i]`. Raises ArdyError if there is no mesh that can be read."""
    primitives: list[Primitive] = []
    first_bones: list[int] = []
    bones: list[int] = []
    binds, size = [], 0
    for node in _character_meshes(file, tree, nodes, is_vrm):
        described = item(file, "nodes", node)
        skin = item(file, "skins", described["skin"]) if "skin" in described else None
        read = read_primitives(file, described["mesh"], len(skin["joints"]) if skin else 0)
        primitives += read
        first_bones += [len(bones)] * len(read)
        bones += skin["joints"] if skin else [node]
        binds.append(inverse_binds(file, skin) if skin else np.eye(4)[None])
        # Many nodes may show one mesh, so the file's size is no bound.
        size += len(binds[-1]) + sum(len(each.points) + len(each.triangles) for each in read)
        check_limit("its mesh", size, "vertices, triangles and bones", _LARGEST_MESH)
    if not any(len(each.triangles) for each in primitives):
        raise ArdyError("it has no mesh")

    joint_of = {-1: -1} | {node: joint for joint, node in enumerate(nodes)}
    world, rigid = tree.matrices([*bones, *nodes])
    for node in world:
        joint_of.setdefault(node, joint_of[tree.parents[node]])
    joints = np.array([joint_of[node] for node in bones])
    to_joint = np.linalg.inv([rigid[node] for node in nodes])
    # The skeleton has been stood upright, and the ground turns with it.
    to_ground = as_matrices(skeleton.offsets[0], skeleton.rest_rotations[0]) @ to_joint[0]
    to_own = np.vstack([to_joint, [to_ground]])[joints] @ np.array([world[node] for node in bones])
    return Skin(skeleton, primitives, first_bones, np.array(bones), joints, to_own @ np.vstack(binds))


def _character_meshes(file: GltfFile, tree: Nodes, nodes: Sequence[int], is_vrm: bool) -> list[int]:
    """The mesh nodes that are not scenery: those that hang from its armature, or are skinned to it."""
    described, armature = file.document["nodes"], set(nodes)
    for skin in file.document.get("skins", []):
        if not armature.isdisjoint(skin["joints"]):
            armature.update(skin["joints"])
    shown = tree.shown()
    for node in shown:
        if is_vrm or tree.parents[node] in armature:
            armature.add(node)

    def movers(node: int) -> list[int]:
        return item(file, "skins", described[node]["skin"])["joints"] if "skin" in described[node] else [node]

    return [node for node in shown if "mesh" in described[node] and not armature.isdisjoint(movers(node))]
