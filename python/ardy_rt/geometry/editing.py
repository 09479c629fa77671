"""Cuts, joins and mirrors frames."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt.checks import number
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.blending import inertialised, inertialised_rotations
from ardy_rt.geometry.events import between, retimed
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.mirroring import MIRRORED_POINT, mirrored_caption, mirrored_rotations
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats

Edited = TypeVar("Edited", bound=Frames)
Legs = Sequence[Sequence[int]]  # the hip, knee, ankle and toe of each, or none

_SWAY = 0.35  # radians by which a travelling pelvis turns with each step, and not to steer
_SLOWEST_TRAVEL = 0.4  # m/s
_SURE_CONTACTS = 5  # frames, since one false contact in a jump must not raise the ground
_CLIMB = 0.25  # of a figure's height; thick soles, or a large head in a roll, lift its joints by less
_RAISED = 0.15  # metres from y = 0, beyond which planted feet are on other ground
_REPLANTING = 1.0  # seconds after a blend, in which a foot may still make up for it


def arrays_of(frames: Frames) -> tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike, ArrayLike]:
    """As the core's edits take them."""
    return frames.root_positions, frames.rotations, frames.contacts, frames.headings, frames.hands


def _turns_of(angles: ArrayLike) -> Doubles:
    return quaternions.from_euler("y", np.asarray(angles, np.float64)[..., None])


def moved(frames: Edited, shift: ArrayLike, turn: ArrayLike) -> Edited:
    """Turned about the origin, and then shifted by (x, z). Each may be one value, or one for each frame."""
    turns, rotations = _turns_of(turn), frames.rotations.copy()
    rotations[:, 0] = quaternions.multiply(turns, rotations[:, 0])
    root = quaternions.rotate(turns, frames.root_positions)
    root[:, ::2] += np.asarray(shift)
    result = frames.with_frames(frames.fps, root, rotations, frames.contacts, frames.hands)
    result.headings = ((frames.headings + np.asarray(turn) + math.pi) % math.tau - math.pi).astype(np.float32)
    result.is_loop = frames.is_loop
    return result


def starting_at(frames: Edited, place: ArrayLike, turn: float) -> Edited:
    """Turned by `turn`, and moved so that the first root is over `place` (x, z)."""
    start = quaternions.rotate(_turns_of(turn), frames.root_positions[0])[::2]
    return moved(frames, np.asarray(place) - start, turn)


def _lowest(frames: Frames, rows: ArrayLike) -> Doubles:
    """How much higher than at rest the lowest joint is, in those frames."""
    at_rest = max(frames.skeleton.rest_pose()[0][:, 1].min(), 0)
    return np.asarray(frames.positions[np.asarray(rows), :, 1].min(axis=1) - at_rest, np.float64)


def floor_heights(frames: Frames) -> Doubles:
    """How far the ground is from y = 0 in each frame [T], as planted feet show it. All 0 on a flat floor."""
    planted = np.flatnonzero(frames.contacts.any(axis=1))
    heights = _lowest(frames, planted)
    size = np.ptp(frames.skeleton.rest_pose()[0], axis=0).max()
    if np.count_nonzero(np.abs(heights) > _CLIMB * size) < _SURE_CONTACTS:
        return np.zeros(len(frames))
    return np.interp(np.arange(len(frames)), planted, heights)


def floor_height(frames: Frames, index: int) -> float:
    """How far the ground is from y = 0, at the frame nearest to `index` that has a foot planted."""
    planted = np.flatnonzero(frames.contacts.any(axis=1))
    if len(planted) == 0:
        return 0
    nearest = planted[np.abs(planted - index % len(frames)).argsort()[:_SURE_CONTACTS]]
    heights = _lowest(frames, nearest)
    return float(heights[0]) if np.abs(heights).min() > _RAISED else 0


def raised(frames: Edited, height: float) -> Edited:
    if height == 0:
        return frames
    root = frames.root_positions + np.array([0, height, 0])
    return frames.with_frames(frames.fps, root, frames.rotations, frames.contacts, frames.hands)


def part(frames: Edited, first: int, last: int) -> Edited:
    """Both are kept."""
    kept = slice(first, last + 1)
    arrays = (frames.root_positions, frames.rotations, frames.contacts, frames.hands)
    result = frames.with_frames(frames.fps, *(array[kept].copy() for array in arrays))
    result.positions, result.headings = frames.positions[kept].copy(), frames.headings[kept].copy()
    result.events = between(frames.events, first / frames.fps, last / frames.fps)
    result.is_loop = frames.is_loop and len(result) == len(frames)
    return result


def trimmed(frames: Edited, start: float, end: float | None) -> Edited:
    start, end = number("start", start), frames.duration if end is None else number("end", end)
    if not 0 <= start <= end <= frames.duration + 1e-6:
        raise ArdyError(f"cannot keep {start:g} to {end:g} s of a motion that lasts {frames.duration:g} s")
    first, last = (min(math.floor(time * frames.fps + 0.5), len(frames) - 1) for time in (start, end))
    return part(frames, first, last)


def _mirrored_name(action: str) -> str:
    return "_".join({"left": "right", "right": "left"}.get(word, word) for word in action.split("_"))


def mirrored(frames: Edited) -> Edited:
    rotations = mirrored_rotations(frames.skeleton, frames.rotations)
    root, contacts = frames.root_positions * MIRRORED_POINT, frames.contacts[:, [2, 3, 0, 1]]
    result = frames.with_frames(frames.fps, root, rotations, contacts, frames.hands[:, ::-1])
    result.headings, result.is_loop = -frames.headings, frames.is_loop
    if (text := mirrored_caption(frames.text.lower())) != frames.text.lower():
        result.text = text
    result.events = [
        each._replace(action=each.action and _mirrored_name(each.action)) for each in frames.events
    ]
    return result


def _last_two(values: Floats) -> Floats:
    return values[[max(len(values) - 2, 0), -1]]


def _blended(before: Frames, after: Edited, steps: int, legs: Legs) -> Edited:
    """`after`, eased over `steps` frames from the pose and the velocity that `before` ends with."""
    fps, root, rotations = after.fps, after.root_positions, after.rotations
    # The frame that would have come before its first.
    earlier_root = 2 * root[0] - root[1]
    earlier_rotations = quaternions.slerp(rotations[0], rotations[1], -1.0).astype(np.float32)
    root = inertialised(np.vstack([earlier_root, root]), _last_two(before.root_positions), steps, 1.0, fps)
    rotations = inertialised_rotations(
        np.vstack([[earlier_rotations], rotations]), _last_two(before.rotations), steps, fps
    )
    hands = inertialised(np.vstack([after.hands[:1], after.hands]), _last_two(before.hands), steps, 0.0, fps)
    eased = after.with_frames(
        fps,
        np.vstack([before.root_positions[-1:], root]),
        np.vstack([before.rotations[-1:], rotations]),
        np.vstack([before.contacts[-1:], after.contacts[1:]]),
        np.vstack([before.hands[-1:], hands.clip(0, 1)]),
    )
    last = min(steps + round(_REPLANTING * fps), len(after) - 1)
    original, edited = (arrays_of(part(each, 0, last)) for each in (after, eased))
    eased.rotations[: last + 1] = _core.replant_feet(after.skeleton.native, legs, original, edited)[1]
    return eased


def joined(before: Edited, after: Frames, blend_seconds: float, legs: Legs) -> Edited:
    """Both are on one skeleton. `after`'s first frame stands for `before`'s last, and is dropped."""
    if not 0 <= number("blend_seconds", blend_seconds) <= 5:
        raise ArdyError(f"blend_seconds must be from 0 to 5, not {blend_seconds:g}")
    after = after.resampled(before.fps)
    turn = math.remainder(before.headings[-1] - after.headings[0], math.tau)
    speeds = [
        np.linalg.norm(np.diff(ends[:, ::2], axis=0)) * before.fps
        for ends in (_last_two(before.root_positions), after.root_positions[:2])
    ]
    if blend_seconds > 0 and abs(turn) < _SWAY and max(speeds) > _SLOWEST_TRAVEL:
        turn = 0
    after = starting_at(after, before.root_positions[-1, ::2], turn)
    after = raised(after, floor_height(before, -1) - floor_height(after, 0))
    steps = min(round(blend_seconds * before.fps), len(after) - 1)
    if steps > 0:
        after = _blended(before, after, steps, legs)
    arrays = [(each.root_positions, each.rotations, each.contacts, each.hands) for each in (before, after)]
    result = before.with_frames(before.fps, *(np.vstack([a, b[1:]]) for a, b in zip(*arrays, strict=True)))
    result.events += retimed(after.events, shift=(len(before) - 1) / before.fps)
    result.text = "; ".join(filter(None, dict.fromkeys([before.text, after.text])))
    return result
