"""The level: a ramp and stairs up to a terrace, and a bench. Metres, Y up; places on the ground are (x, z)."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

import ardy_rt

Place = NDArray[np.floating]


class Block(NamedTuple):
    """It spans `x` and `z`, and its top goes from the first of `heights` to the second along z."""

    x: tuple[float, float]
    z: tuple[float, float]
    heights: tuple[float, float]
    colour: tuple[float, float, float] = (0.62, 0.58, 0.5)


EDGE = 7  # from the centre
RISE, TREAD, STEPS = 0.16, 0.35, 6
TOP = RISE * STEPS
GROUND = [
    Block((-3, 3), (5, EDGE), (TOP, TOP)),
    Block((1, 3), (2.5, 5), (0, TOP)),
    *(Block((-3, -1), (5 - TREAD * n, 5 - TREAD * (n - 1)), (TOP - RISE * n,) * 2) for n in range(1, STEPS)),
]
# The bench is no ground: sitting brings its own height.
BENCH = Block((-5.8, -4.2), (0.8, 1.25), (0.45, 0.45), (0.55, 0.33, 0.18))
SEAT, BENCH_HEADING = np.array([-5.0, 0.95]), math.pi
BEFORE_BENCH = SEAT - (0, 0.35)  # as far as sitting down takes the hips back

SPACING = 0.025
HIGHEST_STEP = 0.35
BODY_RADIUS = 12  # samples
AHEAD = np.arange(0, 2.1, 0.05)  # the distances at which to feel for a wall


def covers(block: Block, x: Place, z: Place) -> NDArray[np.bool_]:
    return (block.x[0] <= x) & (x <= block.x[1]) & (block.z[0] <= z) & (z <= block.z[1])


class Level:
    """`terrain` is for ardy-rt's feet. Collisions are the game's own business, and are kept simple here."""

    def __init__(self) -> None:
        x, z = np.meshgrid(*2 * [np.arange(-EDGE, EDGE, SPACING)])
        heights = np.max([covers(each, x, z) * np.interp(z, each.z, each.heights) for each in GROUND], axis=0)
        self.terrain = ardy_rt.Terrain(heights, SPACING, origin=(-EDGE, -EDGE))
        self.free = ~covers(BENCH, x, z) & (np.maximum(abs(x), abs(z)) < EDGE - BODY_RADIUS * SPACING)
        for shift in itertools.product((-BODY_RADIUS, 0, BODY_RADIUS), repeat=2):
            self.free &= abs(np.roll(heights, shift, (0, 1)) - heights) < HIGHEST_STEP

    def is_free(self, places: Place) -> NDArray[np.bool_]:
        """Whether a body at each place [..., 2] is clear of the edge, the bench, and any wall or drop."""
        samples = np.clip(((places + EDGE) / SPACING).astype(int), 0, len(self.free) - 1)
        return np.asarray(self.free[samples[..., 1], samples[..., 0]])

    def top_speed(self, place: Place, way: Place) -> float:
        """At which a body can still stop before whatever is in the direction `way`."""
        blocked = ~self.is_free(place + AHEAD[1:, None] * way)
        return 1.5 * float(AHEAD[:-1][blocked].min(initial=math.inf))

    def allowed_velocity(self, place: Place, velocity: Place) -> Place:
        """Slows down along x and along z, which slides along a wall, and then as a whole, for corners."""
        most = np.array([self.top_speed(place, way) for way in np.diag(np.sign(velocity))])
        velocity = np.clip(velocity, -most, most)
        speed = math.hypot(*velocity) or 1
        return velocity * min(1, self.top_speed(place, velocity / speed) / speed)

    def allowed_move(self, place: Place, move: Place) -> Place:
        """All of `move`, or the part that slides along a wall, or none. One who is on the bench may leave it."""
        parts = (part for part in (move, *np.diag(move)) if self.is_free(place + part))
        return move if covers(BENCH, *place) else next(parts, 0 * move)


def draw_level(parent: p3d.NodePath) -> None:
    """`parent` must have ardy-rt's axes."""
    tiles = [
        Block((x, x + 1), (z, z + 1), (0, 0), (0.3, 0.33, 0.38) if (x + z) % 2 else (0.35, 0.38, 0.43))
        for x, z in itertools.product(range(-EDGE, EDGE), repeat=2)
    ]
    scenery, card = parent.attach_new_node("scenery"), p3d.CardMaker("face")
    for block in [*tiles, *GROUND, BENCH]:
        top = [
            p3d.Point3(block.x[i], block.heights[j], block.z[j]) for i, j in ((0, 0), (0, 1), (1, 1), (1, 0))
        ]
        sides = [
            (b, a, p3d.Point3(a.x, 0, a.z), p3d.Point3(b.x, 0, b.z))
            for a, b in itertools.pairwise(top + top[:1])
        ]
        for face, shade in zip([top, *sides], (1, 0.6, 0.5, 0.6, 0.75), strict=True):
            card.set_frame(*face)
            card.set_color(p3d.Vec4(p3d.Vec3(*block.colour) * shade, 1))
            scenery.attach_new_node(card.generate())
    scenery.flatten_strong()
    scenery.set_light_off()
    sun = parent.attach_new_node(p3d.DirectionalLight("sun"))
    sun.node().set_direction((0.4, -0.7, 0.6))
    for light, strength in ((sun, 0.7), (parent.attach_new_node(p3d.AmbientLight("sky")), 0.4)):
        light.node().set_color((strength, strength, strength, 1))
        parent.set_light(light)
