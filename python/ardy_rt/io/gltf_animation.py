"""Adds a motion to a glTF file whose nodes are its joints."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles, inverse, multiply, rotate
from ardy_rt.geometry.root_motion import ground_poses
from ardy_rt.io import marks
from ardy_rt.io.export import ENGINE_RATE, Export
from ardy_rt.io.gltf_file import SIGNATURE, GltfFile
from ardy_rt.io.gltf_nodes import Nodes, Placement

_LONGEST_HOLD = 0.2  # seconds

Tracks = dict[tuple[int, str], Doubles]  # by node and path


def add_animation(
    gltf: GltfFile,
    motion: Frames,
    joints: Sequence[int],
    keyed: Sequence[int],
    export: Export,
    rest: Mapping[int, Placement] | None = None,
    grounded: Mapping[int, Placement] | None = None,
) -> None:
    """Joint i is node `joints[i]`, and those in `keyed` get keys.

    `rest` has the local placements of nodes that the file holds in another pose. The `grounded` nodes go along with
    the root motion, from those placements in the world.
    """
    # A root that moves no vertex leaves all the height to the hips.
    grounded, climbs = dict(grounded or {}), bool(grounded)
    if export.root == "bone" and Nodes(gltf.document).parents[joints[0]] < 0:
        _put_under_new_node(gltf, joints[0])
    nodes = Nodes(gltf.document, rest)
    if export.root == "bone" and grounded.keys().isdisjoint(nodes.with_ancestors([joints[0]])):
        grounded[nodes.parents[joints[0]]] = nodes.world(nodes.parents[joints[0]])[:2]

    tracks: Tracks = {}
    for node, (place, turn) in (rest or {}).items():
        tracks |= {(node, "translation"): place[None], (node, "rotation"): turn[None]}
    tracks |= {(joints[joint], "rotation"): motion.rotations[:, joint].astype(np.float64) for joint in keyed}
    tracks |= _placing_tracks(nodes, motion, joints, grounded, climbs)

    times = _key_times(motion)
    held, timing = np.arange(len(times)), gltf.add_accessor(times, bounds=True)
    animation = {
        "name": _free_name(gltf, export.name, motion.text or "motion"),
        "extras": SIGNATURE | marks.as_json(motion),
        "samplers": (samplers := []),
        "channels": [
            {"sampler": sampler, "target": {"node": node, "path": path}}
            for sampler, (node, path) in enumerate(tracks)
        ],
    }
    for (node, path), values in tracks.items():
        # An animated node may not have a matrix.
        if "matrix" in (described := gltf.document["nodes"][node]):
            parts = (part.tolist() for part in nodes.stored(node))
            described |= dict(zip(("translation", "rotation", "scale"), parts, strict=True))
            del described["matrix"]
        if path == "rotation":
            values = quaternions.continuous(multiply(values, inverse(nodes.turn_in_scale(node))))
        samplers.append({"input": timing, "output": gltf.add_accessor(values.take(held, 0, mode="clip"))})
    gltf.append("animations", animation)


def _placing_tracks(
    nodes: Nodes, motion: Frames, joints: Sequence[int], grounded: Mapping[int, Placement], climbs: bool
) -> Tracks:
    """For the grounded nodes, and for joints that the file does not hang from their parent, as the hips."""
    positions, turns = motion.skeleton.forward_kinematics(motion.root_positions, motion.rotations)
    moving = {node: (positions[:, joint], turns[:, joint]) for joint, node in enumerate(joints)}
    placed: dict[int, Placement] = {}
    if grounded:
        travel, steering = ground_poses(motion, climbs)
        for node, (place, turn) in grounded.items():
            placed[node] = travel + rotate(steering, place), multiply(steering, turn)
    for node, parent in zip(joints, motion.skeleton.parents, strict=True):
        if parent < 0 or nodes.parents[node] != joints[parent]:
            placed[node] = moving[node][0].astype(np.float64), moving[node][1].astype(np.float64)

    tracks: Tracks = {}
    for node, (place, turn) in placed.items():
        origin, axes, size = nodes.world(nodes.parents[node])
        for above in reversed(nodes.with_ancestors([nodes.parents[node]])):
            if now := placed.get(above) or moving.get(above):
                start, start_axes, _ = nodes.world(above)
                change = multiply(now[1], inverse(start_axes))
                origin, axes = now[0] + rotate(change, origin - start), multiply(change, axes)
                break
        tracks[node, "translation"] = rotate(inverse(axes), place - origin) / size
        tracks[node, "rotation"] = multiply(inverse(axes), turn)
    return tracks


def _key_times(motion: Frames) -> Doubles:
    """A key for each frame. The last pose holds until a whole frame at the engines' rate, and at its own if near."""
    frames, fps = len(motion), motion.fps
    if motion.is_loop:
        return np.arange(frames) / fps
    shared = math.gcd(int(fps), ENGINE_RATE) if fps == int(fps) else 1
    if 1 / shared <= _LONGEST_HOLD:
        step = int(fps) // shared
        return np.arange(math.ceil((frames - 1) / step) * step + 1) / fps
    times = np.arange(frames) / fps
    end = math.ceil(times[-1] * ENGINE_RATE - 1e-6) / ENGINE_RATE
    return np.append(times[times.astype(np.float32) < np.float32(end)], end)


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
