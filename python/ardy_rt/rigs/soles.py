"""Measures a character's feet on its mesh, so that retargeting can keep them out of the floor."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from ardy_rt.geometry.quaternions import Doubles, inverse, rotate, unit
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.rigs.mapping import SIDES
from ardy_rt.rigs.retargeting import joints_of
from ardy_rt.rigs.skinning import Skin

_DIRECTIONS = unit([each for each in product((-3, -1, 0, 1, 3), repeat=3) if 3 in np.abs(each)])
_CLOSE_ENOUGH = 0.02  # of a foot's size, by which its outline may lie inside its skin
# In shins, from the ankle: what is higher or further is no part of a foot.
_HIGHEST, _FURTHEST = 0.25, 3


def with_soles(skin: Skin) -> Skeleton:
    """The skin's skeleton with its `soles`, unless a foot has none."""
    skeleton, vertices = skin.skeleton, skin.at_rest()
    places, turns = skeleton.rest_pose()
    soles = {}
    for leg in joints_of(skeleton).legs:
        on_leg, on_foot = (skin.weights_of(skeleton.below(joint)) for joint in (leg.knee, leg.ankle))
        on_toes = skin.weights_of(skeleton.below(leg.toe) if leg.toe else [])
        points, shin = vertices - places[leg.ankle], places[leg.knee] - places[leg.ankle]
        length = max(float(np.linalg.norm(shin)), 1e-9)
        heights, distances = points @ unit(shin) / length, np.linalg.norm(points, axis=1) / length
        kept = (on_leg >= 0.5) & (heights < _HIGHEST) & (distances < _FURTHEST)
        # A leg that ends above its ankle, as under a robe, has no sole to stand on.
        if not (heights[kept] < _HIGHEST / 4).any():
            return skeleton
        points = rotate(inverse(turns[leg.ankle]), points[kept])
        shares = (np.column_stack([on_toes, on_leg - on_foot])[kept] / on_leg[kept, None]).clip(0, 1)
        # The toes, the foot and the shin turn against each other, so each needs an outline of its own.
        bones = (shares >= 0.5) @ (1, 2)
        parts = [np.flatnonzero(bones == bone) for bone in np.unique(bones)]
        rows = np.concatenate([part[_outline(points[part])] for part in parts])
        soles[skeleton.names[leg.ankle]] = np.column_stack([points[rows], shares[rows]])
    return _remade(skeleton, _mapping_by_feet(skeleton, soles), soles)


def mapping_by_tips(skeleton: Skeleton, tips: Mapping[str, Sequence[float]]) -> dict[str, str]:
    """As `_mapping_by_feet`, for a skeleton without a mesh whose last joints have `tips`, in their own axes."""
    ankles = [skeleton.names[leg.ankle] for leg in joints_of(skeleton).legs]
    return _mapping_by_feet(
        skeleton, {name: np.array([[*tips[name], 0, 0]]) for name in ankles if name in tips}
    )


def _mapping_by_feet(skeleton: Skeleton, soles: Mapping[str, Doubles]) -> dict[str, str]:
    """The skeleton's mapping. It names the legs too, if only the `soles` show that their names are mirrored."""
    legs = joints_of(_remade(skeleton, skeleton.mapping, soles)).legs
    if legs[0].hip == joints_of(skeleton).legs[0].hip:
        return skeleton.mapping
    return skeleton.mapping | {
        side + part: skeleton.names[joint]
        for side, leg in zip(SIDES, legs, strict=True)
        for part, joint in {"UpLeg": leg.hip, "Leg": leg.knee, "Foot": leg.ankle, "ToeBase": leg.toe}.items()
        if joint
    }


def _remade(skeleton: Skeleton, mapping: Mapping[str, str], soles: Mapping[str, Doubles]) -> Skeleton:
    bones = skeleton.names, skeleton.parents, skeleton.offsets
    return Skeleton(*bones, rest_rotations=skeleton.rest_rotations, mapping=mapping, soles=soles)


def _outline(points: Doubles) -> list[int]:
    """A few of the `points`, which reach nearly as far in every direction as all of them do."""
    reaches = points @ _DIRECTIONS.T
    outermost, furthest = reaches.argmax(axis=0), reaches.max(axis=0)
    chosen, tolerance = [int(outermost[0])], _CLOSE_ENOUGH * np.ptp(reaches, axis=0).max()
    while (gaps := furthest - reaches[chosen].max(axis=0)).max() > tolerance:
        chosen.append(int(outermost[gaps.argmax()]))
    return chosen
