"""VRM Animation files: a motion on VRM's human bones, which a player puts on any avatar."""

from collections.abc import Mapping

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import path_to
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io.export import Export
from ardy_rt.io.gltf_animation import add_animation
from ardy_rt.io.gltf_file import SIGNATURE, GltfFile
from ardy_rt.io.gltf_nodes import joint_nodes
from ardy_rt.io.vrm import VRM_ANIMATION
from ardy_rt.rigs import stance
from ardy_rt.rigs.retargeting import joints_of

_FACE = ("leftEye", "rightEye", "jaw")  # a player's gaze and expressions move these


def animation_file(motion: Frames, declared: Mapping[str, int], export: Export) -> GltfFile:
    """`declared` has the joint of each human bone, if the motion is on a VRM avatar."""
    skeleton = motion.skeleton
    if declared:
        # Players take an avatar's rest pose for its T-pose, however far it is from one.
        bones = {name: joint for name, joint in declared.items() if name not in _FACE}
    else:
        bones, skeleton = _found_bones(skeleton)
    names = sorted(bones, key=bones.__getitem__)
    joints = [bones[name] for name in names]
    paths = [path_to(skeleton, joint) for joint in joints]
    parents = [
        max((other for other in range(row) if joints[other] in paths[row]), default=-1)
        for row in range(len(names))
    ]
    places, axes = (part[joints] for part in skeleton.rest_pose())
    human = Skeleton(names, parents, places - np.vstack([places, np.zeros(3)])[parents])
    positions, world = motion.skeleton.forward_kinematics(motion.root_positions, motion.rotations)
    rotations = human.local_rotations(quaternions.multiply(world[:, joints], quaternions.inverse(axes)))
    played = Frames(
        human,
        motion.fps,
        positions[:, joints[0]],
        rotations,
        motion.contacts,
        text=motion.text,
        events=motion.events,
    )
    played.is_loop = motion.is_loop

    humanoid = {"humanBones": {name: {"node": node} for node, name in enumerate(names)}}
    document = {
        "asset": {"version": "2.0", **SIGNATURE},
        "extensionsUsed": [VRM_ANIMATION],
        "extensions": {VRM_ANIMATION: {"specVersion": "1.0", "humanoid": humanoid}},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": joint_nodes(human),
    }
    is_still = np.abs(rotations[..., :3]).max(axis=(0, 2)) < 1e-5
    is_finger = [
        "Hand" in "".join(names[row] for row in path_to(human, end)[:-1]) for end in range(len(names))
    ]
    gltf = GltfFile(document, bytearray())
    add_animation(gltf, played, range(len(names)), np.flatnonzero(~(is_still & is_finger)).tolist(), export)
    return gltf


def _found_bones(skeleton: Skeleton) -> tuple[dict[str, int], Skeleton]:
    """The joint of each human bone, parents first, and the skeleton with a T-pose for its rest pose.

    A required bone that the skeleton lacks is its parent again. There is no upper chest, since a player drops the
    turn of a bone that its avatar lacks.
    """
    try:
        joints = joints_of(skeleton)
    except ArdyError as error:
        raise ArdyError(f"only a humanoid's motion can be saved as .vrma: {error}") from error
    trunk, neck = joints.trunk, joints.neck
    bones: dict[str, int | None] = {
        "hips": trunk[0],
        "spine": trunk[len(trunk) // 2 if len(trunk) > 4 else min(1, len(trunk) - 1)],
        "chest": trunk[-1] if len(trunk) > 2 else None,
        "neck": neck[0] if len(neck) > 1 else None,
        "head": [*trunk, *neck][-1],
    }
    for side, arm, leg in zip(("left", "right"), joints.arms, joints.legs, strict=True):
        limbs = {"Shoulder": arm.collar, "UpperArm": arm.shoulder, "LowerArm": arm.elbow}
        limbs |= {"Hand": arm.wrist or arm.elbow, "UpperLeg": leg.hip, "LowerLeg": leg.knee}
        limbs |= {"Foot": leg.ankle, "Toes": leg.toe}
        bones |= {side + name: joint for name, joint in limbs.items()}
    posed = skeleton.with_rest(skeleton.offsets[0], stance.t_pose(skeleton, joints))
    ankles = [leg.ankle for leg in joints.legs]
    lift = (skeleton.rest_pose()[0] - posed.rest_pose()[0])[ankles, 1].mean()
    posed = posed.with_rest((0, skeleton.offsets[0, 1] + lift, 0), posed.rest_rotations)
    return {name: joint for name, joint in bones.items() if joint is not None}, posed
