"""Loops: frames whose last repeats the first, further along the ground. The core finds and closes them."""

import math

import numpy as np

from ardy_rt import _core
from ardy_rt.geometry.editing import Edited, Legs, arrays_of, moved, part, starting_at
from ardy_rt.geometry.events import in_loop
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles

_SLIGHT_VEER = math.radians(15)
_SAME_WAY = math.radians(60)  # a fighter's pelvis is turned by less


def closed(frames: Edited, legs: Legs) -> Edited:
    """All the `frames`, as a loop."""
    positions, rotations, contacts, headings, hands = _core.close_loop(
        frames.skeleton.native, legs, frames.fps, arrays_of(frames)
    )
    loop = frames.with_frames(frames.fps, positions[:, 0], rotations, contacts, hands)
    loop.headings, loop.is_loop = headings, True
    loop.events = in_loop(frames.events, (len(frames) - 1) / frames.fps)
    return loop


def best_loop(frames: Edited, seconds: float, legs: Legs) -> Edited:
    """The whole cycles among `frames` that last about `seconds`."""
    first, steps = _core.find_cycles(frames.skeleton.native, arrays_of(frames), frames.fps, seconds)
    return closed(part(frames, first, first + steps), legs)


def steady_travel(loop: Frames) -> tuple[Doubles, Doubles]:
    """The shifts [T, 2] and turns [T], as `moved` takes them, that carry a loop along without its sway."""
    rows = np.array(_core.steady_travel(loop.skeleton.native, arrays_of(loop)))
    return rows[:, :2], rows[:, 2]


def in_place(loop: Edited) -> Edited:
    """About the origin, as on a treadmill: planted feet go back at the loop's steady speed."""
    shifts, turns = steady_travel(loop)
    still = moved(moved(loop, -shifts, 0), (0, 0), -turns)
    return moved(still, -still.root_positions[:-1, ::2].mean(axis=0, dtype=float), 0)


def unrolled(loop: Edited, times: int) -> Edited:
    """`times` over, ending with the loop itself."""
    shifts, turns = steady_travel(loop)
    rounds = [loop]
    while len(rounds) < times:
        rounds.insert(0, moved(moved(rounds[0], -shifts[-1], 0), (0, 0), -turns[-1]))
    arrays = zip(
        *((each.root_positions, each.rotations, each.contacts, each.hands) for each in rounds), strict=True
    )
    return loop.with_frames(
        loop.fps, *(np.vstack([own[0][:1], *(each[1:] for each in own)]) for own in arrays)
    )


def placed_as(loop: Edited, source: Frames) -> Edited:
    """Starting where and as `source` does, from which it was cut. A loop that goes nearly straight does so exactly."""
    heading, turns = float(source.headings[0]), steady_travel(loop)[1]
    turn = math.remainder(heading - loop.headings[0], math.tau)
    is_straight = abs(turns[-1]) < 1e-3
    if is_straight and abs(turn) < _SAME_WAY:
        turn = 0
    x, _, z = loop.root_positions[-1] - loop.root_positions[0]
    veer = math.remainder(math.atan2(x, z) + turn - heading, math.pi / 2)
    if is_straight and math.hypot(x, z) > 1e-3 and abs(veer) < _SLIGHT_VEER:
        turn -= veer
    return starting_at(loop, source.root_positions[0, ::2], turn)
