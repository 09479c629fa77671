"""Plays a stream's cuts one into the next, and puts the result in the world."""

from collections.abc import Sequence

import numpy as np

from ardy_rt.geometry.blending import inertialised, inertialised_rotations
from ardy_rt.geometry.skeleton import Floats
from ardy_train.data.clip import Clip, smooth, to_heading_frame, turned
from ardy_train.data.cutting import LONGEST_BLEND, Cut
from ardy_train.data.library import Library
from ardy_train.data.measures import joint_accelerations
from ardy_train.humanoid import FPS, HUMANOID


def _accelerations(rotations: Floats, root: Floats) -> Floats:
    """[T - 2] m/s²: the most that any joint shows, without the root's travel."""
    positions, _ = HUMANOID.forward_kinematics(root[:, 3:4] * (0, 1, 0), rotations)
    return joint_accelerations(positions)


def _without_drift(library: Library, cut: Cut, source: slice) -> Floats:
    """The root's channels. Capture drifts round, and a prompt that asks for no turn should get none."""
    root, kind = library.root[source].copy(), cut.move.kind if cut.move.straightened else None
    turns = root[:, 2]
    if kind == "gait":
        turns -= library.drift[source]
    elif (kind == "hold" and cut.count > 14 and abs(turns.mean()) * FPS < 0.3) or (
        kind == "once" and abs(turns.sum()) < 0.7
    ):
        turns -= turns.mean()
    return root


def play(library: Library, cuts: Sequence[Cut]) -> tuple[Floats, Floats]:
    """The rotations and the root's channels, as the library holds them."""
    frames = sum(cut.count for cut in cuts)
    rotations = np.empty((frames, len(HUMANOID), 4), np.float32)
    root = np.empty((frames, library.root.shape[1]), np.float32)
    for cut in cuts:
        source = slice(cut.first - 2, cut.first + cut.count)
        new_rotations, new_root = library.rotations[source], _without_drift(library, cut, source)
        shown, played = slice(cut.at - 2, cut.at), slice(cut.at, cut.at + cut.count)
        if cut.at == 0:
            rotations[played], root[played] = new_rotations[2:], new_root[2:]
            continue
        seam = slice(cut.at - 2, cut.at + min(cut.count, LONGEST_BLEND))
        own = _accelerations(new_rotations[: LONGEST_BLEND + 2], new_root[: LONGEST_BLEND + 2])
        for blend in cut.blends:
            rotations[played] = inertialised_rotations(new_rotations, rotations[shown], blend, FPS)
            root[played] = inertialised(new_root, root[shown], blend, 0.5, FPS)
            if np.all(_accelerations(rotations[seam], root[seam]) <= 1.2 * np.maximum(own, cut.usual)):
                break
    return rotations, root


def in_world(rotations: Floats, root: Floats) -> Clip:
    headings = np.cumsum(root[:, 2])
    ground = np.cumsum(to_heading_frame(root[:, :2], -headings), axis=0)
    rotations[:, 0] = turned(rotations[:, 0], headings)
    position = np.column_stack([ground[:, 0], root[:, 3], ground[:, 1]])
    blended = Clip("", "", position.copy(), rotations)
    # Blended legs are longer or shorter than blended hips expect, so put the feet back where they belong.
    on_feet = ((root[:, 3] - 0.3) / 0.15).clip(0, 1)
    lift = smooth((root[:, 4].clip(0) - blended.foot_heights.min(axis=1)) * on_feet, 0.06)
    # A body on the floor lies on it, not in it.
    sunk = (0.02 - lift - blended.positions[..., 1].min(axis=1)).clip(0) * (root[:, 3] + lift < 0.7)
    position[:, 1] += lift + smooth(sunk, 0.1)
    return Clip("stream", "", position, rotations)
