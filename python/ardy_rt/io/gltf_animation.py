"""Adds a motion to a glTF file whose nodes are its joints."""

from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import editing, loops, quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.io import marks
from ardy_rt.io.export import Export
from ardy_rt.io.gltf_file import SIGNATURE, GltfFile
from ardy_rt.io.gltf_nodes import Nodes


def add_animation(
    gltf: GltfFile, motion: Frames, joints: Sequence[int], keyed: Sequence[int], export: Export
) -> None:
    """Joint i is node `joints[i]`, and those in `keyed` get keys."""
    root_bone = export.root == "bone"
    if root_bone and Nodes(gltf.document).parents[joints[0]] < 0:
        _put_under_new_node(gltf, joints[0])
    nodes = Nodes(gltf.document)
    carrier = nodes.parents[joints[0]]
    travel = motion.root_positions * np.array([root_bone, 0, root_bone], float)
    turns = np.zeros(len(motion))
    if root_bone and motion.is_loop:
        # The bone goes steadily, and leaves the sway to the hips, so that an engine can drop its motion.
        still = loops.in_place(motion)
        turns = loops.steady_travel(motion)[1]
        travel = motion.root_positions - editing.moved(still, (0, 0), turns).root_positions
    steering = quaternions.from_euler("y", turns[:, None])
    positions, world = motion.skeleton.forward_kinematics(motion.root_positions, motion.rotations)
    rotations = {joint: motion.rotations[:, joint].astype(np.float64) for joint in keyed}
    tracks: list[tuple[int, str, Doubles]] = []
    for joint, (node, parent) in enumerate(zip(joints, motion.skeleton.parents, strict=True)):
        # The hips, and a control rig's loose limbs, hang from nodes that are not joints.
        if parent < 0 or nodes.parents[node] != joints[parent]:
            place, turn, size = nodes.world(nodes.parents[node])
            if carrier in nodes.with_ancestors([node]):
                place, turn = (
                    travel + quaternions.rotate(steering, place),
                    quaternions.multiply(steering, turn),
                )
            moved = positions[:, joint] - place
            tracks.append((node, "translation", quaternions.rotate(quaternions.inverse(turn), moved) / size))
            rotations[joint] = quaternions.multiply(quaternions.inverse(turn), world[:, joint])
    tracks += [(joints[joint], "rotation", quaternions.continuous(own)) for joint, own in rotations.items()]
    if root_bone:
        (origin, axes, size), (place, turn, _) = nodes.world(nodes.parents[carrier]), nodes.world(carrier)
        moved = travel + quaternions.rotate(steering, place) - origin
        tracks.append((carrier, "translation", quaternions.rotate(quaternions.inverse(axes), moved) / size))
        if np.abs(turns).max() > 1e-4:
            turn = quaternions.multiply(quaternions.inverse(axes), quaternions.multiply(steering, turn))
            tracks.append((carrier, "rotation", turn))

    for node, _, _ in tracks:
        # An animated node may not have a matrix.
        if "matrix" in (described := gltf.document["nodes"][node]):
            parts = (part.tolist() for part in nodes.local(node))
            described |= dict(zip(("translation", "rotation", "scale"), parts, strict=True))
            del described["matrix"]
    times = gltf.add_accessor(np.arange(len(motion)) / motion.fps, bounds=True)
    animation = {
        "name": _free_name(gltf, export.name, motion.text or "motion"),
        "extras": SIGNATURE | marks.as_json(motion),
        "samplers": [{"input": times, "output": gltf.add_accessor(values)} for _, _, values in tracks],
        "channels": [
            {"sampler": sampler, "target": {"node": node, "path": path}}
            for sampler, (node, path, _) in enumerate(tracks)
        ],
    }
    gltf.append("animations", animation)


def _put_under_new_node(gltf: GltfFile, node: int) -> None:
    added = gltf.append("nodes", {"name": "Root", "children": [node]})
    for scene in gltf.document.get("scenes", []):
        if node in scene.get("nodes", []):
            scene["nodes"][scene["nodes"].index(node)] = added


def _free_name(gltf: GltfFile, given: str | None, text: str) -> str:
    taken = {str(animation.get("name")) for animation in gltf.document.get("animations", [])}
    if given in taken:
        raise ArdyError(f"the rig already has a clip named {given!r:.80}: choose another name")
    return given or next(
        each for each in chain([text], (f"{text} {n}" for n in count(2))) if each not in taken
    )
