"""The mannequin's proportions, as rounded shapes around any skeleton. Both .glb and .gif draw these."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.anatomy import Anatomy, Limb, find_anatomy, path_to, rest_positions, scale_and_floor
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.rigs.retargeting import joints_of

# sRGB. Orange and blue stay apart under every common kind of colour blindness.
COLOURS = {"body": (206, 211, 220), "left": (240, 142, 58), "right": (66, 139, 224), "visor": (44, 52, 68)}

# (share of the way along, radius in metres for an adult)
_TORSO = [(0.0, 0.15), (0.14, 0.15), (0.3, 0.134), (0.46, 0.132), (0.64, 0.15), (0.82, 0.168), (1.0, 0.168)]
_ARM = [(0.0, 0.054), (0.2, 0.05), (0.52, 0.037), (0.66, 0.04), (1.0, 0.025)]
_LEG = [(0.0, 0.083), (0.16, 0.08), (0.5, 0.052), (0.65, 0.056), (1.0, 0.034)]

_UP, _AHEAD = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Shape:
    """The skin around a row of K balls, in the rest pose's world space.

    Ball k lies at `centres[k]` and moves with `joints[k]`. Its half-axes are `radii[k] * stretch`.
    A shape that `continues` the one before it is shaded as one piece with it.
    """

    colour: str
    joints: list[int]
    centres: Doubles
    radii: Doubles
    stretch: tuple[float, float, float] = (1.0, 1.0, 1.0)
    continues: bool = False


def build_mannequin(skeleton: Skeleton) -> list[Shape]:
    """A figure with a torso, a face, hands and feet; plain rods if the skeleton is not a biped."""
    rest = rest_positions(skeleton)
    anatomy = _anatomy_of(skeleton, rest)
    if anatomy is None:
        return list(_rods(skeleton, rest))
    shapes = [_torso(anatomy, rest), *_shoulders_and_head(skeleton, anatomy, rest)]
    for colour, arm, leg in zip(("left", "right"), anatomy.arms, anatomy.legs, strict=True):
        shapes += _limb(colour, arm, rest, _ARM, anatomy.scale)
        shapes += _limb(colour, leg, rest, _LEG, anatomy.scale)
        shapes += _hand(colour, arm, rest, anatomy.scale)
        shapes += _foot(colour, leg, rest, anatomy)
    return shapes


def _anatomy_of(skeleton: Skeleton, rest: Doubles) -> Anatomy | None:
    """By shape alone, unless that takes something else for a limb, such as a cape or a tail."""
    anatomy = find_anatomy(skeleton)
    try:
        joints = joints_of(skeleton)
    except ArdyError:
        return anatomy

    def between(top: int, end: int) -> list[int]:
        return (path := path_to(skeleton, end))[path.index(top) :]

    left_arm, right_arm = (Limb(between(arm.shoulder, arm.wrist or arm.elbow)) for arm in joints.arms)
    left_leg, right_leg = (Limb(between(leg.hip, leg.ankle), leg.toe) for leg in joints.legs)
    middles = [*(arm.elbow for arm in joints.arms), *(leg.knee for leg in joints.legs)]
    if anatomy is None or {*middles} <= {
        joint for limb in (*anatomy.arms, *anatomy.legs) for joint in limb.chain
    }:
        return anatomy
    scale, floor = scale_and_floor(
        rest[left_arm.chain[0], 1], rest[skeleton.below(left_leg.chain[0]), 1].min()
    )
    trunk = path_to(skeleton, joints.trunk[-1])
    return Anatomy(trunk, joints.neck, (left_arm, right_arm), (left_leg, right_leg), scale, floor)


def _rigid(
    colour: str,
    joint: int,
    centres: ArrayLike,
    radii: ArrayLike,
    stretch: tuple[float, float, float] = (1.0, 1.0, 1.0),
) -> Shape:
    points = np.array(centres, dtype=np.float64)
    return Shape(colour, [joint] * len(points), points, np.array(radii, dtype=np.float64), stretch)


def _rods(skeleton: Skeleton, rest: Doubles) -> Iterator[Shape]:
    radius = 0.03 * (float(np.ptp(rest, axis=0).max()) or 1.0)
    yield _rigid("body", 0, [rest[0], rest[0] + radius * _AHEAD], [1.5 * radius, radius])
    for joint, parent in enumerate(skeleton.parents.tolist()[1:], 1):
        if np.linalg.norm(rest[joint] - rest[parent]) > 0.1 * radius:
            sideways = rest[joint, 0] - rest[0, 0]
            colour = "left" if sideways > radius else "right" if sideways < -radius else "body"
            yield _rigid(colour, parent, rest[[parent, joint]], [radius, 0.7 * radius])


def _torso(anatomy: Anatomy, rest: Doubles) -> Shape:
    hips = rest[[leg.chain[0] for leg in anatomy.legs]].mean(axis=0)
    shoulders = rest[[arm.chain[0] for arm in anatomy.arms]].mean(axis=0)
    shares, radii = np.array(_TORSO).T
    centres = hips + np.outer(0.04 + 0.88 * shares, shoulders - hips)
    joints = [
        max((joint for joint in anatomy.trunk if rest[joint, 1] <= height), default=anatomy.trunk[0])
        for height in centres[:, 1]
    ]
    return Shape("body", joints, centres, radii * anatomy.scale, (1.0, 0.5, 0.68))


def _shoulders_and_head(skeleton: Skeleton, anatomy: Anatomy, rest: Doubles) -> Iterator[Shape]:
    scale, chest = anatomy.scale, anatomy.trunk[-1]
    collar = rest[[arm.chain[0] for arm in anatomy.arms]].mean(axis=0) + 0.04 * scale * _UP
    for arm in anatomy.arms:
        joints = [chest, int(skeleton.parents[arm.chain[0]])]
        slope = np.array([collar - 0.012 * scale * _UP, rest[arm.chain[0]]])
        yield Shape("body", joints, slope, scale * np.array([0.068, 0.048]), continues=True)
    head = anatomy.neck[-1] if anatomy.neck else chest
    nape = collar + scale * np.array([0.0, 0.12, 0.02])
    if anatomy.neck and rest[head, 1] > collar[1] + 0.05 * scale:
        nape = rest[head]
    yield Shape(
        "body", [chest, head], np.array([collar, nape]), scale * np.array([0.056, 0.046]), continues=True
    )

    skull = np.array([(0.0, 0.025, 0.028), (0.0, 0.065, 0.016), (0.0, 0.1, 0.01)])
    yield _rigid(
        "body", head, nape + scale * skull, scale * np.array([0.072, 0.092, 0.098]), (0.86, 0.95, 1.0)
    )
    visor = np.array([(-0.036, 0.085, 0.07), (0.0, 0.085, 0.082), (0.036, 0.085, 0.07)])
    yield _rigid(
        "visor", head, nape + scale * visor, scale * np.array([0.038, 0.04, 0.038]), (1.0, 0.72, 1.0)
    )


def _limb(
    colour: str, limb: Limb, rest: Doubles, profile: list[tuple[float, float]], scale: float
) -> Iterator[Shape]:
    lengths = np.linalg.norm(np.diff(rest[limb.chain], axis=0), axis=1)
    places = np.concatenate([[0.0], np.cumsum(lengths)]) / max(lengths.sum(), 1e-9)
    shares, radii = np.array(profile).T
    for (joint, child), (start, end) in zip(pairwise(limb.chain), pairwise(places), strict=True):
        if end - start > 1e-3:
            along = np.linspace(0.0, 1.0, 4 if end - start > 0.25 else 2)
            centres = rest[joint] + np.outer(along, rest[child] - rest[joint])
            yield _rigid(
                colour, joint, centres, scale * np.interp(start + along * (end - start), shares, radii)
            )


def _hand(colour: str, arm: Limb, rest: Doubles, scale: float) -> Iterator[Shape]:
    wrist = arm.chain[-1]
    forearm = rest[wrist] - rest[arm.chain[-2]]
    outward = forearm / max(float(np.linalg.norm(forearm)), 1e-9)
    palm = rest[wrist] + scale * np.outer([0.025, 0.075, 0.135], outward)
    # Palms face down in a T-pose, and inward when the arms hang or reach ahead.
    t_pose = abs(outward[0]) > 0.7
    stretch = (1.0, 0.5, 1.0) if t_pose else (0.5, 1.0, 1.0)
    yield _rigid(colour, wrist, palm, scale * np.array([0.036, 0.044, 0.032]), stretch)
    thumbward = _UP if outward[2] > 0.7 else _AHEAD
    thumb = rest[wrist] + scale * (np.outer([0.03, 0.08], outward) + np.outer([0.018, 0.058], thumbward))
    yield replace(_rigid(colour, wrist, thumb, scale * np.array([0.017, 0.012])), continues=True)


def _foot(colour: str, leg: Limb, rest: Doubles, anatomy: Anatomy) -> Iterator[Shape]:
    scale, ankle = anatomy.scale, leg.chain[-1]
    toe = ankle if leg.toe is None else leg.toe
    ball = rest[ankle] + 0.135 * scale * _AHEAD if leg.toe is None else rest[toe]

    def on_floor(joint: int, above: list[Doubles], radii: list[float], width: float) -> Shape:
        centres = np.array(above)
        centres[:, 1] = anatomy.floor + scale * np.array(radii)
        return _rigid(colour, joint, centres, scale * np.array(radii), (width, 1.0, 1.0))

    heel = rest[ankle] - 0.015 * scale * _AHEAD
    yield on_floor(ankle, [heel, (2 * heel + ball) / 3, ball], [0.04, 0.044, 0.032], 1.2)
    toes = on_floor(toe, [ball - 0.01 * scale * _AHEAD, ball + 0.05 * scale * _AHEAD], [0.028, 0.02], 1.6)
    yield replace(toes, continues=True)
