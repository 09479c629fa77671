"""The pose that a glTF character was modelled in, for files whose nodes hold a frame of some animation."""

import math
from collections.abc import Sequence

import numpy as np

from ardy_rt.geometry import quaternions
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io.gltf_file import GltfFile, Json
from ardy_rt.io.gltf_meshes import inverse_binds
from ardy_rt.io.gltf_nodes import Nodes, Placement
from ardy_rt.rigs.retargeting import joints_of

_LEAST_TURN = math.radians(2)  # less is an exporter's rounding, or too little to see


def bind_pose(file: GltfFile, tree: Nodes, skins: Sequence[Json]) -> dict[int, Placement]:
    """Local placements for the nodes that are not where the `skins` were bound. Empty if no joint is turned."""
    bound: dict[int, Doubles] = {}  # world matrices
    if not (skins := [skin for skin in skins if "inverseBindMatrices" in skin]):
        return {}
    world, _ = tree.matrices([node for skin in skins for node in skin["joints"]])
    is_posed = False
    for skin in sorted(skins, key=lambda each: -len(each["joints"])):
        binds = dict(zip(skin["joints"], inverse_binds(file, skin), strict=True))
        # What a joint does to the mesh. In the bind pose that is the same for all, and some are never filled in.
        moves = {node: world[node] @ binds[node] for node in world if node in binds}
        if not (moves := {node: move for node, move in moves.items() if np.linalg.det(move) > 0}):
            continue
        linear = np.array([move[:3, :3] / np.cbrt(np.linalg.det(move)) for move in moves.values()])
        is_posed |= bool(np.abs(linear - linear[0]).max() > _LEAST_TURN)
        # Each skin has a space of its own, which a joint that they share ties to the others'.
        shared = next((node for node in moves if node in bound), None)
        space = _on_axes(next(iter(moves.values()))) if shared is None else bound[shared] @ binds[shared]
        bound = {node: space @ np.linalg.inv(binds[node]) for node in moves} | bound
    return _placements(tree, world, bound) if is_posed else {}


def _on_axes(move: Doubles) -> Doubles:
    """Its scale, and the nearest turn by right angles: what is left of a posed top joint's `move` without the pose."""
    space, left = np.diag([0.0, 0, 0, 1]), np.abs(move[:3, :3])
    for _ in range(3):
        row, column = divmod(int(left.argmax()), 3)
        space[row, column] = np.copysign(np.cbrt(np.linalg.det(move)), move[row, column])
        left[row], left[:, column] = -1, -1
    space[row] *= np.sign(np.linalg.det(space))
    return space


def _placements(tree: Nodes, world: dict[int, Doubles], bound: dict[int, Doubles]) -> dict[int, Placement]:
    placements, posed = {}, {-1: np.eye(4)}
    for node in world:
        parent = tree.parents[node]
        if node not in bound:
            above = world.get(parent, np.eye(4))
            posed[node] = posed[parent] @ np.linalg.pinv(above) @ world[node]
            continue
        posed[node] = bound[node]
        local = np.linalg.pinv(posed[parent]) @ bound[node]
        own = local[:3, 3], quaternions.from_matrix(quaternions.unit(local[:3, :3].T).T)
        if _is_turned(tree, node, own, 1e-3) or _is_moved(tree, node, own, 1e-3):
            placements[node] = own
    return placements


def _is_turned(tree: Nodes, node: int, placement: Placement, radians: float) -> bool:
    return bool(abs(placement[1] @ tree.local(node)[1]) < math.cos(radians / 2))


def _is_moved(tree: Nodes, node: int, placement: Placement, share: float) -> bool:
    return bool(np.linalg.norm(placement[0] - tree.local(node)[0]) > share * np.linalg.norm(placement[0]))


def body_pose(tree: Nodes, pose: dict[int, Placement], driven: list[int]) -> dict[int, Placement]:
    """The bind `pose` without props that have been put elsewhere, such as a sword in a hand.

    Empty unless it turns one of the `driven` nodes, since a face or hair may differ from it on purpose.
    """
    if not any(_is_turned(tree, node, pose[node], _LEAST_TURN) for node in driven if node in pose):
        return {}
    body = set(tree.with_ancestors(driven))
    return {node: own for node, own in pose.items() if node in body or not _is_moved(tree, node, own, 0.1)}


def lopsidedness(skeleton: Skeleton) -> float:
    """How far the limbs of an upright rest pose are from mirroring each other, in metres."""
    joints, (positions, _) = joints_of(skeleton), skeleton.rest_pose()
    left, right = (
        positions[[arm.shoulder, arm.elbow, arm.wrist or arm.elbow, leg.hip, leg.knee, leg.ankle]]
        - positions[0]
        for arm, leg in zip(joints.arms, joints.legs, strict=True)
    )
    return float(np.linalg.norm(left - right * (-1, 1, 1), axis=1).mean())
