"""Root motion: the travel and turning that carry a character over the ground, without the sway of its hips."""

import math

import numpy as np

from ardy_rt.geometry import loops, quaternions
from ardy_rt.geometry.editing import Edited, floor_heights, moved
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.resampling import smoothed

_BLUR_SECONDS = 0.45  # lets through a twentieth of a sway that repeats once a second
# In heights of the figure: how far the hips may be from the root, and how far they go in an action on the spot.
_WIDEST_SWAY, _SPOT = 0.07, 0.25
_SAME_WAY = math.radians(45)
_SPIN = math.radians(240)  # a second; people turn round more slowly
_STEEP = math.sin(math.radians(60))


def root_motion(motion: Frames) -> tuple[Doubles, Doubles]:
    """The shifts [T, 2] and turns [T], as `moved` takes them, that make `motion` from `in_place(motion)`."""
    path = motion.root_positions[:, ::2].astype(np.float64)
    if motion.is_loop:
        turns = loops.steady_travel(motion)[1]
        return path - moved(loops.in_place(motion), (0, 0), turns).root_positions[:, ::2], turns
    height = max(float(np.ptp(motion.skeleton.rest_pose()[0], axis=0).max()), 1e-6)
    turning, blur = _turning(motion), _BLUR_SECONDS * motion.fps
    is_on_spot = np.linalg.norm(path - path[0], axis=1).max() < _SPOT * height
    turns, drift = _trend(turning[:, None], blur)[:, 0], math.remainder(turning[-1], math.tau)
    spins = np.abs(np.diff(turns)).max(initial=0) * motion.fps > _SPIN
    # A dance or a spinning kick that ends as it began keeps its turns, and a lunge its reach.
    if is_on_spot and abs(drift if spins else turning[-1]) < _SAME_WAY:
        turns = np.linspace(0, drift, len(path))
    if is_on_spot:
        return np.linspace(path[0], path[-1], len(path)), turns
    sway = path - _trend(path, blur)
    # A blur sets off before a sprint does, so the root is held near the hips.
    widths = np.linalg.norm(sway, axis=1, keepdims=True) / (_WIDEST_SWAY * height)
    return path - sway / (1 + widths**4) ** 0.25, turns


def in_place(motion: Edited) -> Edited:
    """About the origin and facing one way, as on a treadmill."""
    shifts, turns = root_motion(motion)
    return moved(moved(motion, -shifts, 0), (0, 0), -turns)


def ground_poses(motion: Frames, climbs: bool = True) -> tuple[Doubles, Doubles]:
    """Root motion as positions [T, 3] and rotations [T, 4]. If it `climbs`, it is on the ground and not at y = 0."""
    shifts, turns = root_motion(motion)
    heights = _trend(floor_heights(motion)[:, None], _BLUR_SECONDS * motion.fps)[:, 0] if climbs else 0
    return np.insert(shifts, 1, heights, axis=1), quaternions.from_euler("y", turns[:, None])


def _trend(values: Doubles, blur: float) -> Doubles:
    """Adding the blur of what a blur leaves out stops it from cutting the corners of a curve."""
    once = smoothed(values, blur)
    return once + smoothed(values - once, blur)


def _turning(motion: Frames) -> Doubles:
    """How far it has turned [T]. A heading flips when one hip passes over the other, as in a cartwheel."""
    from_rest = quaternions.multiply(
        motion.rotations[:, 0], quaternions.inverse(motion.skeleton.rest_rotations[0])
    )
    is_level = np.abs(quaternions.rotate(from_rest, (1, 0, 0))[:, 1]) < _STEEP
    steps = np.diff(np.unwrap(motion.headings.astype(np.float64))) * (is_level[1:] & is_level[:-1])
    return np.concatenate([[0], np.cumsum(steps)])
