"""Finds the trunk, head and limbs of a skeleton from its rest pose, so that any rig can be given a body."""

from dataclasses import dataclass

import numpy as np

from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton

# Sizes are written for an adult whose shoulders are this far above the toe joints, then scaled.
_ADULT_SHOULDER_HEIGHT = 1.385
_TOE_HEIGHT = 0.025


@dataclass(frozen=True)
class Limb:
    """`chain` runs from the hip to the ankle, or from the shoulder to the wrist."""

    chain: list[int]
    toe: int | None = None


@dataclass(frozen=True)
class Anatomy:
    """Joint indices. `trunk` runs from the root to the joint that carries the arms; pairs are left, right."""

    trunk: list[int]
    neck: list[int]  # Ends at the head. Empty for a robot that has no joint there.
    arms: tuple[Limb, Limb]
    legs: tuple[Limb, Limb]
    scale: float  # 1 for an adult.
    floor: float  # The height of the soles at rest.


def rest_positions(skeleton: Skeleton) -> Doubles:
    """World positions [J, 3] with every rotation at identity."""
    positions = skeleton.offsets.astype(np.float64)
    for joint, parent in enumerate(skeleton.parents[1:], 1):
        positions[joint] += positions[parent]
    return positions


def children_of(skeleton: Skeleton, joint: int) -> list[int]:
    return [int(child) for child in np.flatnonzero(skeleton.parents == joint)]


def path_to(skeleton: Skeleton, joint: int) -> list[int]:
    """The joints from the root to `joint`, both included."""
    path = [joint]
    while path[-1] != 0:
        path.append(int(skeleton.parents[path[-1]]))
    return path[::-1]


def find_anatomy(skeleton: Skeleton) -> Anatomy | None:
    """None unless the rest pose stands upright, facing +Z, on two legs and has two arms."""
    rest = rest_positions(skeleton)
    height = np.ptp(rest[:, 1])
    if height <= np.ptp(rest[:, 2]):
        return None
    sideways = rest[:, 0] - rest[0, 0]
    paths = [path_to(skeleton, joint) for joint in range(len(skeleton))]
    tips = [path for path in paths if path[-1] not in skeleton.parents]

    def reach(path: list[int]) -> float:
        return float(np.linalg.norm(skeleton.offsets[path[1:]], axis=1).sum())

    def longest_on_each_side(candidates: list[list[int]]) -> list[list[int]]:
        sides = [
            [path for path in candidates if side * sideways[path[-1]] > 0.02 * height] for side in (1, -1)
        ]
        return [max(side, key=reach) for side in sides if side]

    leg_paths = longest_on_each_side([p for p in tips if rest[p[-1], 1] < rest[:, 1].min() + 0.15 * height])
    if len(leg_paths) < 2:
        return None
    pelvis, *legs = _fork(*leg_paths)
    arm_paths = longest_on_each_side([path for path in tips if not set(path) & {*legs[0], *legs[1]}])
    if len(arm_paths) < 2:
        return None
    trunk, *arms = _fork(*arm_paths)

    left_arm, right_arm = (_arm(skeleton, sideways, chain, height) for chain in arms)
    left_leg, right_leg = (_leg(rest, sideways, chain, height) for chain in legs)
    if any(len(limb.chain) < 2 for limb in (left_arm, right_arm, left_leg, right_leg)):
        return None
    shoulder_height = rest[left_arm.chain[0], 1]
    if shoulder_height <= rest[[pelvis[-1], left_leg.chain[0]], 1].max():
        return None

    scale, floor = scale_and_floor(shoulder_height, rest[:, 1].min())
    crowns = [p for p in tips if trunk[-1] in p and not set(p) & {*arms[0], *arms[1]}]
    crown = max(crowns, key=lambda path: rest[path[-1], 1], default=trunk)
    neck = _up_to(skeleton, crown[len(trunk) :], "head") if rest[crown[-1], 1] > shoulder_height else []
    return Anatomy(trunk, neck, (left_arm, right_arm), (left_leg, right_leg), scale, floor)


def scale_and_floor(shoulders: float, lowest: float) -> tuple[float, float]:
    """As `Anatomy` has them, from the heights of the shoulders and of the lowest joint."""
    scale = float((shoulders - lowest) / _ADULT_SHOULDER_HEIGHT)
    return scale, 0.0 if -1e-4 <= lowest < 0.1 * scale else float(lowest - _TOE_HEIGHT * scale)


def _fork(left: list[int], right: list[int]) -> tuple[list[int], list[int], list[int]]:
    shared = len(set(left) & set(right))
    return left[:shared], left[shared:], right[shared:]


def _up_to(skeleton: Skeleton, chain: list[int], word: str) -> list[int]:
    """Ends the chain at the first name that holds `word`: geometry cannot tell a wrist from a finger."""
    named = [place for place, joint in enumerate(chain) if word in skeleton.names[joint].lower()]
    return chain[: named[0] + 1] if named else chain


def _beyond_trunk(sideways: Doubles, chain: list[int], half_width: float) -> list[int]:
    """Drops collar bones and the like, which lie inside the torso."""
    outside = [place for place, joint in enumerate(chain) if abs(sideways[joint]) > half_width]
    return chain[outside[0] :] if outside else chain


def _arm(skeleton: Skeleton, sideways: Doubles, chain: list[int], height: float) -> Limb:
    chain = _up_to(skeleton, chain, "hand")
    wrists = [place for place, joint in enumerate(chain) if "wrist" in skeleton.names[joint].lower()]
    return Limb(_beyond_trunk(sideways, chain[: wrists[-1] + 1] if wrists else chain, 0.075 * height))


def _leg(rest: Doubles, sideways: Doubles, chain: list[int], height: float) -> Limb:
    chain = _beyond_trunk(sideways, chain, 0.02 * height)
    for place in range(1, len(chain) - 1):
        _, rise, ahead = rest[chain[place + 1]] - rest[chain[place]]
        if ahead > max(-0.7 * rise, 0.02 * height):
            return Limb(chain[: place + 1], toe=chain[place + 1])
    return Limb(chain)
