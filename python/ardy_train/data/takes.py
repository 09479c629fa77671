"""Turns a user's motion file into a clip on the training skeleton."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from ardy_rt import ArdyError
from ardy_rt.formats.clips import Import, parse
from ardy_rt.geometry.resampling import linear, spherical
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.rigs.retargeting import make_retargeter
from ardy_train.data.clip import FEET, Clip, smooth
from ardy_train.humanoid import FPS, HUMANOID

_FASTEST_HIPS = 30.0  # m/s
_CLEAR_OF_FLOOR = 0.15  # metres
_STANDING_HIPS = 0.8  # metres
_FLOOR_TOLERANCE = 0.1  # metres


def resampled(root: Floats, rotations: Floats, fps: float) -> tuple[Floats, Floats]:
    """`root` [T, 3] and `rotations` [T, J, 4] at `fps`, brought to the training rate."""
    # Frame times are rounded in files, so allow for a last frame that is due a moment after the end.
    places = np.arange(int((len(root) - 1) * FPS / fps + 1.05)) * fps / FPS
    return linear(root, places).astype(np.float32), spherical(rotations, places).astype(np.float32)


def _opens_with_rest_pose(root: Floats, rotations: Floats) -> bool:
    """Many exporters put a T-pose before the motion."""
    positions, _ = HUMANOID.forward_kinematics(root[:3], rotations[:3])
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=-1).max(axis=1)
    return len(steps) == 2 and bool(steps[0] > max(0.25, 3 * steps[1]))


def _check_for_teleports(root: Floats, fps: float, content: bytes, name: str) -> None:
    steps = np.linalg.norm(np.diff(root, axis=0), axis=-1)
    if len(jumps := np.flatnonzero(steps > max(0.5, _FASTEST_HIPS / fps))):
        place = f"at {(jumps[0] + 1) / fps:.2f} s"
        if name.lower().endswith(".bvh"):
            lines = [number for number, line in enumerate(content.splitlines(), 1) if line.strip()]
            place = f"line {lines[jumps[0] + 1 - len(root)]}"
        raise ArdyError(f"{name}, {place}: the hips jump by {steps[jumps[0]]:.2g} m in one frame")


def _floor(clip: Clip) -> Floats:
    """[T]: its height, which drifts in some captures. Planted feet show it, while they alone bear the weight."""
    soles = clip.foot_heights.min(axis=1)
    others = np.delete(clip.positions[..., 1], FEET, axis=1).min(axis=1)
    on_feet = others - soles > _CLEAR_OF_FLOOR
    if on_feet.any():
        planted = on_feet & (clip.foot_speeds.min(axis=1) < 0.4)
        # Someone who sits may rest their feet on a rung.
        standing = planted & (clip.root[:, 1] - soles > _STANDING_HIPS)
        bearing = standing if standing.sum() >= 5 else on_feet
        frames = np.flatnonzero(planted & bearing & (soles < np.median(soles[bearing]) + 0.06))
        if len(frames) == 0:
            frames = np.argmin(np.where(on_feet, soles, np.inf), keepdims=True)
        levels = np.interp(np.arange(len(clip)), frames, median_filter(soles[frames], 21, mode="mirror"))
        return smooth(levels.astype(np.float32), 0.5)
    # Lying, kneeling or on the hands: the file's own floor is better than any guess, unless it is far off.
    lowest = np.percentile(np.minimum(soles, others), 10)
    return np.full(len(clip), lowest if abs(lowest) > _FLOOR_TOLERANCE else 0, np.float32)


def _grounded(clip: Clip) -> Clip:
    return replace(clip, root=clip.root - _floor(clip)[:, None] * np.array([0, 1, 0], np.float32))


def held_to(clip: Clip, frames: int) -> Clip:
    """At least `frames` long, by holding the last pose."""
    rows = np.minimum(np.arange(max(frames, len(clip))), len(clip) - 1)
    return Clip(clip.name, clip.description, clip.root[rows], clip.rotations[rows])


def read_take(content: bytes, name: str, how: Import, folder: Path | None = None) -> Clip:
    """Raises an ArdyError that starts with `name`."""
    take = parse(content, name, folder, how, humanoid=True)
    try:
        retargeter = make_retargeter(take.skeleton, HUMANOID)
    except ArdyError as error:
        raise ArdyError(f"{name}: {error}") from error
    root, rotations = retargeter.apply(take.root_positions, take.rotations, take.positions)
    if _opens_with_rest_pose(root, rotations):
        root[0], rotations[0] = 2 * root[1] - root[2], rotations[1]
    _check_for_teleports(root, take.fps, content, name)
    return _grounded(held_to(Clip(name, "", *resampled(root, rotations, take.fps)), 2))
