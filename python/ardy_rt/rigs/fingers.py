"""Finds a rig's fingers, and how each of their joints is turned in an open hand and in a fist."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import children_of
from ardy_rt.geometry.joint_names import words_of
from ardy_rt.geometry.quaternions import IDENTITY, Doubles, inverse, multiply, rotate, unit
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.rigs.matching import Arm, Joints

_THUMB, _OTHERS = 0, 2  # curls, with the index between them
_DIGITS = {"thumb": 0, "index": 1, "middle": 2, "mid": 2, "ring": 3, "pinky": 4, "pinkie": 4, "little": 4}
_NUMBERED = re.compile(r"finger([0-4])\d?$", re.IGNORECASE)  # 3ds Max's Biped
_TIPS = {"end", "leaf", "nub", "tip"}
_FIST = np.radians([85, 100, 60])  # at each joint of a finger, from the knuckle on
# Where a thumb's bones point in a fist: along the hand, towards the thumb's side, and out of the palm.
_THUMB_IN_FIST = unit([(0.78, 0.3, 0.52), (0.82, -0.3, 0.45), (0.25, -0.95, 0.0)])


class Finger(NamedTuple):
    digit: int  # from 0 for the thumb to 4 for the little finger
    joints: list[int]  # two or three, from the knuckle on
    tip: int | None


class Knuckle(NamedTuple):
    """One joint of a finger, as the core takes it. Both rotations are local."""

    joint: int
    side: int
    curl: int  # which of the hand's three it follows
    straight: ArrayLike
    fist: ArrayLike


def _digit_of(name: str) -> int | None:
    if numbered := _NUMBERED.search(name):
        return int(numbered[1])
    return next((_DIGITS[word] for word in words_of(name) if word in _DIGITS), None)


def fingers_of(skeleton: Skeleton, arm: Arm) -> list[Finger]:
    """The thumb's side first. A lone joint, which only marks where a hand points, is no finger."""
    if arm.wrist is None:
        return []
    places, inside = skeleton.rest_pose()[0], skeleton.below(arm.wrist)[1:]
    digits = {joint: _digit_of(skeleton.names[joint]) for joint in inside}
    fingers = []
    for digit in range(5):
        chain = [joint for joint in inside if digits[joint] == digit][:1]
        while chain and (below := children_of(skeleton, chain[-1])):
            chain.append(max(below, key=lambda joint: len(skeleton.below(joint))))
        if digit != _THUMB and len(chain) > 2:
            # A bone that is longer than its way from the wrist lies in the palm.
            first, second = np.linalg.norm(np.diff(places[[arm.wrist, *chain[:2]]], axis=0), axis=1)
            chain = chain[1:] if first < second else chain
        joints = [joint for joint in chain[:3] if not _TIPS.intersection(words_of(skeleton.names[joint]))]
        if len(joints) > 1:
            fingers.append(Finger(digit, joints, chain[len(joints)] if len(chain) > len(joints) else None))
    return fingers


def _bones(finger: Finger, places: Doubles) -> Doubles:
    """The direction of each. Without a tip, the last is taken to go straight on."""
    bones = unit(np.diff(places[finger.joints + ([] if finger.tip is None else [finger.tip])], axis=0))
    return bones if finger.tip is not None else np.vstack([bones, bones[-1]])


def _hand_axes(fingers: list[Finger], wrist: Doubles, places: Doubles, sign: int) -> Doubles:
    """Rows that point along the hand, towards the thumb's side, and out of the palm."""
    knuckles = places[[finger.joints[0] for finger in fingers if finger.digit != _THUMB]]
    along = unit(knuckles.mean(axis=0) - wrist)
    across = knuckles[0] - knuckles[-1]
    if len(knuckles) == 1:
        # A thumb stands out of the palm, so it only tells whether a mitten is the usual way up.
        thumb = places[fingers[0].joints[-1]] - wrist
        across = unit(thumb - thumb @ along * along)
        across = np.array([0, 0, 1.0]) if fingers[0].digit != _THUMB or across[2] > 0.5 else across
    palm = unit(sign * np.cross(along, across))
    return np.array([along, sign * np.cross(palm, along), palm])


def _turns(finger: Finger, bones: Doubles, axes: Doubles) -> tuple[Doubles, Doubles]:
    """How each bone is turned from the stance, in world axes, when it is straight and in a fist."""
    if finger.digit == _THUMB:
        turns = [IDENTITY]
        for bone, goal in zip(bones, _THUMB_IN_FIST[-len(bones) :] @ axes, strict=True):
            turns.append(multiply(quaternions.swing(rotate(turns[-1], bone), goal), turns[-1]))
        return np.tile(IDENTITY, (len(bones), 1)), np.array(turns[1:])
    palm = axes[2]
    hinge = unit(np.cross(bones[0], palm))
    ahead = np.cross(palm, hinge)
    modelled = np.unwrap(np.arctan2(bones @ palm, bones @ ahead))
    # Fingers that are modelled spread come together as they close.
    together = quaternions.slerp(IDENTITY, quaternions.swing(ahead, axes[0]), 0.6)
    straight, fist = (
        quaternions.from_rotation_vectors((bends - modelled)[:, None] * hinge)
        for bends in (0, np.cumsum(_FIST[: len(bones)]))
    )
    return straight, multiply(together, fist)


def _knuckles(skeleton: Skeleton, arm: Arm, side: int, places: Doubles, world: Doubles) -> Iterator[Knuckle]:
    fingers = fingers_of(skeleton, arm)
    if all(finger.digit == _THUMB for finger in fingers):
        return
    axes = _hand_axes(fingers, places[arm.wrist], places, 1 - 2 * side)
    is_mitten = sum(finger.digit != _THUMB for finger in fingers) == 1
    for finger in fingers:
        curl = _OTHERS if is_mitten and finger.digit != _THUMB else min(finger.digit, _OTHERS)
        chain = world[[skeleton.parents[finger.joints[0]], *finger.joints]]
        posed = (
            multiply(np.vstack([IDENTITY, turns]), chain)
            for turns in _turns(finger, _bones(finger, places), axes)
        )
        straight, fist = (multiply(inverse(each[:-1]), each[1:]) for each in posed)
        for joint, *rotations in zip(finger.joints, straight, fist, strict=True):
            yield Knuckle(joint, side, curl, *rotations)


def knuckles_of(skeleton: Skeleton, body: Joints, stance: Doubles) -> list[Knuckle]:
    """`stance` has the local rotations of a T-pose."""
    places, world = (
        each[0].astype(float) for each in skeleton.forward_kinematics(np.zeros((1, 3)), stance[None])
    )
    return [
        each for side, arm in enumerate(body.arms) for each in _knuckles(skeleton, arm, side, places, world)
    ]
