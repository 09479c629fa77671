"""Works out what a BVH file leaves unsaid: its units, which way is up, where the floor is and how it stands."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ardy_rt._core import Joints
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import find_anatomy, rest_positions
from ardy_rt.geometry.conventions import METRES_PER_UNIT, turn_to_y_up
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.io.bvh_reader import BvhTake
from ardy_rt.rigs import stance
from ardy_rt.rigs.retargeting import joints_of
from ardy_rt.rigs.soles import mapping_by_tips

# A figure of this size is in metres: in feet, the next unit down, even a child is larger.
_SIZES_IN_METRES = (0.5, 2.6)
# Thigh plus shin, in metres. No length fits two units. Feet are never guessed: a giant in metres looks the same.
_HUMAN_LEGS = (0.6, 1.05)
_LONGEST_LEG_IN_METRES = 1.8
_UPRIGHT = math.cos(math.radians(35))
# In leg lengths: the heights of the lowest joint of someone who is on the floor.
_ON_FLOOR = (-0.12, 0.2)
# In leg lengths: how far planted ankles may be from their expected height, on a floor that is at 0.
_ANKLE_LEEWAY = 0.08
_MOST_FRAMES_EXAMINED = 2000


@dataclass(frozen=True)
class PlacedTake:
    """A take in metres with Y up. The joints keep their own axes: only the root is turned, by `to_y_up`."""

    skeleton: Skeleton
    root: Floats
    rotations: Floats
    joints: Joints | None  # None unless it is a humanoid
    metres_per_unit: float
    to_y_up: Doubles
    slides: Mapping[int, Doubles]  # as in BvhTake, in the file's units

    def positions(self) -> Floats:
        """World positions [T, J, 3], true to the file even where its bones change length."""
        positions, world = self.skeleton.forward_kinematics(self.root, self.rotations)
        for joint, slide in self.slides.items():
            moved = quaternions.rotate(world[:, self.skeleton.parents[joint]], self.metres_per_unit * slide)
            positions[:, self.skeleton.below(joint)] += moved[:, None]
        return positions


def place_take(
    take: BvhTake,
    metres_per_unit: float | None,
    up: str | None,
    mapping: Mapping[str, str],
    *,
    humanoid: bool,
) -> PlacedTake:
    """What is None is worked out, or else asked for. A take must be a `humanoid` if that or a mapping is given."""
    try:
        skeleton = _resized(take.skeleton, 1, mapping)
        try:
            tips = {joint.name: joint.end_site for joint in take.declared if joint.end_site}
            skeleton = _resized(skeleton, 1, mapping_by_tips(skeleton, tips))
            joints = joints_of(skeleton)
        except ArdyError:
            if humanoid or mapping:
                raise
            joints = None
        return _place(replace(take, skeleton=skeleton), joints, metres_per_unit, up)
    except ArdyError as error:
        raise ArdyError(f"{take.source}: {error}") from error


def _resized(skeleton: Skeleton, unit: float, mapping: Mapping[str, str]) -> Skeleton:
    offsets, rest = skeleton.offsets * unit, skeleton.rest_rotations
    return Skeleton(skeleton.names, skeleton.parents, offsets, rest_rotations=rest, mapping=mapping)


def _place(take: BvhTake, joints: Joints | None, unit: float | None, up: str | None) -> PlacedTake:
    skeleton = take.skeleton
    some = slice(None, None, 1 + len(take.root) // _MOST_FRAMES_EXAMINED)
    positions, _ = skeleton.forward_kinematics(take.root[some], take.rotations[some])
    unit = unit or _guess_unit(skeleton, joints)
    to_y_up = turn_to_y_up(_guess_up(skeleton, joints, positions) if up is None else up)
    lift = np.zeros(3)
    if joints is not None:
        # Some exporters count the root's position from its OFFSET, and others from the origin.
        heights = quaternions.rotate(to_y_up, positions)[..., 1]
        raised = heights + quaternions.rotate(to_y_up, skeleton.offsets[0])[1]
        leg = stance.leg_length(skeleton, joints)
        if np.median(heights.min(axis=1)) < -leg / 2 and _on_floor(raised, leg):
            lift = skeleton.offsets[0].astype(np.float64)
    root = (unit * quaternions.rotate(to_y_up, take.root + lift)).astype(np.float32)
    rotations = take.rotations.copy()
    rotations[:, 0] = quaternions.multiply(to_y_up, rotations[:, 0])

    skeleton = _resized(skeleton, unit, skeleton.mapping)
    rest = skeleton.rest_rotations.copy()
    if joints is None:
        rest[0] = quaternions.multiply(to_y_up, rest[0])
    elif stance.stands_at_rest(skeleton, joints):
        rest = stance.upright_rest(skeleton, joints)
    else:
        rest = stance.t_pose_from_motion(skeleton, joints, root[some], rotations[some])
    skeleton = skeleton.with_rest((0, 0, 0), rest)
    if joints is None:
        floor = _floor_of_any(skeleton)
    else:
        ends = {joint.name: np.multiply(joint.end_site, unit) for joint in take.declared if joint.end_site}
        floor, ground = floors_of_humanoid(skeleton, joints, ends, root[some], rotations[some])
        root[:, 1] -= ground
    return PlacedTake(
        skeleton.with_rest((0, -floor, 0), rest), root, rotations, joints, unit, to_y_up, take.slides
    )


def _guess_unit(skeleton: Skeleton, joints: Joints | None) -> float:
    span = np.ptp(skeleton.rest_pose()[0], axis=0).max()
    if _SIZES_IN_METRES[0] <= span <= _SIZES_IN_METRES[1]:
        return 1.0
    if joints is not None:
        leg = stance.leg_length(skeleton, joints)
        if _HUMAN_LEGS[0] <= leg <= _LONGEST_LEG_IN_METRES:
            return 1.0
        for name, unit in METRES_PER_UNIT.items():
            if name != "ft" and _HUMAN_LEGS[0] <= leg * unit <= _HUMAN_LEGS[1]:
                return unit
    raise ArdyError(
        f"its skeleton spans {span:.3g} units, which does not tell what they are;"
        f" give units (--units) as one of {', '.join(METRES_PER_UNIT)}"
    )


def _on_floor(heights: Floats | Doubles, leg: float) -> bool:
    return bool(_ON_FLOOR[0] < np.quantile(heights.min(axis=1), 0.1) / leg < _ON_FLOOR[1])


def _guess_up(skeleton: Skeleton, joints: Joints | None, positions: Floats) -> str:
    """The rest pose may stand along one axis and the motion along another, and someone may be lying down."""
    rest = skeleton.rest_pose()[0]
    if joints is None:
        likely = {"y"} if np.ptp(rest[:, 2]) <= np.ptp(rest[:, 1]) else set()
    else:
        axes = {"y": 1, "z": 2}
        leg, body = stance.leg_length(skeleton, joints), stance.body_axis(positions, joints)
        at_rest = stance.body_axis([rest], joints)[0] * stance.stands_at_rest(skeleton, joints)
        resting = {name for name, axis in axes.items() if at_rest[axis] > _UPRIGHT}
        standing = {name for name, axis in axes.items() if np.mean(body[:, axis] > _UPRIGHT) > 0.1}
        grounded = {name for name, axis in axes.items() if _on_floor(positions[..., axis], leg)}
        likely = resting | standing
        if len(likely) > 1:
            likely = (likely & grounded) or likely
        if len(likely) > 1:
            likely = resting & standing
    if len(likely) != 1:
        raise ArdyError("its poses do not tell which way is up; give up (--up) as y or z")
    return likely.pop()


def _floor_of_any(skeleton: Skeleton) -> float:
    """The floor's height at rest."""
    upright = Skeleton(
        skeleton.names, skeleton.parents, quaternions.rotate(skeleton.rest_rotations[0], skeleton.offsets)
    )
    anatomy = find_anatomy(upright)
    return float(anatomy.floor if anatomy else rest_positions(upright)[:, 1].min())


def floors_of_humanoid(
    skeleton: Skeleton, joints: Joints, ends: Mapping[str, Doubles], root: Floats, rotations: Floats
) -> tuple[float, float]:
    """The floor's height at rest, and in the frames.

    At rest it is under the feet's End Sites, unless the take's own planted ankles say otherwise.
    """
    leg, ankles = stance.leg_length(skeleton, joints), [leg.ankle for leg in joints.legs]
    (positions,), (world,) = skeleton.forward_kinematics(
        np.zeros((1, 3)), stance.t_pose(skeleton, joints)[None]
    )
    foot = skeleton.below(ankles[0])
    tips = [
        positions[j] + quaternions.rotate(world[j], ends.get(skeleton.names[j], np.zeros(3))) for j in foot
    ]
    ankle_height = positions[ankles[0], 1] - min(point[1] for point in (*tips, *positions[foot]))
    if ankle_height < 0.02 * leg:
        ankle_height = stance.USUAL_ANKLE_HEIGHT * leg
    moving, turns = skeleton.forward_kinematics(root, rotations)
    soles = quaternions.rotate(
        quaternions.multiply(turns[:, ankles], quaternions.inverse(world[ankles])), (0, 1, 0)
    )
    toes = [leg.toe or leg.ankle for leg in joints.legs]
    standing = positions[:, 1] - positions[ankles[0], 1] + ankle_height
    under = np.minimum(*(moving[:, pair, 1] - standing[pair] for pair in (ankles, toes)))
    bears = (soles[..., 1] > _UPRIGHT) & (
        under < moving[..., 1].min(axis=1, keepdims=True) + _ANKLE_LEEWAY * leg
    )
    ground = leg * _ground_level(np.where(bears, under, np.nan) / leg)
    heights = moving[:, ankles, 1] - ground
    flat = heights[
        (soles[..., 1] > math.cos(math.radians(15))) & (np.abs(heights - ankle_height) < _ANKLE_LEEWAY * leg)
    ]
    if len(flat) > len(root) / 4 and abs((planted := np.quantile(flat, 0.3)) - ankle_height) > 0.01 * leg:
        ankle_height = planted
    return float(skeleton.rest_pose()[0][ankles, 1].mean() - ankle_height), ground


def _ground_level(soles: Doubles) -> float:
    """The lowest level that a take stands on, or 0 if it ever stands there or never stands.

    `soles` [T, 2] are the heights of soles that face down and are lowest, in leg lengths, and otherwise NaN.
    """
    levels = np.sort(soles[~np.isnan(soles)])
    if len(levels) == 0 or np.abs(levels).min() < -_ON_FLOOR[0]:
        return 0
    # A foot passes through any height in a jump, but stays only at the ground's.
    stays = np.searchsorted(levels, levels + _ANKLE_LEEWAY / 4) - np.arange(len(levels))
    if not (is_stood_on := stays > len(soles) / 8).any():
        return 0
    first = int(is_stood_on.argmax())
    return float(np.median(levels[first : first + stays[first]]))
