"""Pairs the joints of two humanoids for the core's retargeter."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.anatomy import children_of
from ardy_rt.geometry.figures import figure_of
from ardy_rt.geometry.joint_names import words_of
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.rigs import stance
from ardy_rt.rigs.fingers import knuckles_of
from ardy_rt.rigs.matching import Joints, match_joints


def joints_of(skeleton: Skeleton) -> Joints:
    """Raises ArdyError, naming the unmatched joints, unless the skeleton is a humanoid."""
    joints = match_joints(skeleton.names, skeleton.parents.tolist(), skeleton.mapping)
    if not 1e-6 < stance.leg_length(skeleton, joints) < 1e9:
        raise ArdyError("the legs have no usable length")
    stance.check_sides(skeleton, joints)
    return joints


def legs_of(skeleton: Skeleton) -> list[list[int]]:
    """Each leg's hip, knee, ankle and toe. There are none on a robot, or on what is no humanoid."""
    figure = figure_of(skeleton)
    try:
        legs = () if figure and figure.hinges else joints_of(skeleton).legs
    except ArdyError:
        return []
    return [[leg.hip, leg.knee, leg.ankle, leg.toe or leg.ankle] for leg in legs]


class _Humanoid:
    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self.joints = joints_of(skeleton)
        self.stance = stance.t_pose(skeleton, self.joints)
        self.positions = skeleton.forward_kinematics(np.zeros((1, 3)), self.stance[None])[0][0]

    def soles(self) -> list[list[float]]:
        """For each foot, the way from the ankle to the toe (x, y, z), and the ankle's height above the floor."""
        legs, length = self.joints.legs, stance.leg_length(self.skeleton, self.joints)
        toes = [self.positions[leg.toe or leg.ankle] - self.positions[leg.ankle] for leg in legs]
        height = float(self.skeleton.rest_pose()[0][[leg.ankle for leg in legs], 1].mean())
        drop = -float(toes[0][1])
        # Some characters are modelled about their hips, not on the floor.
        if not drop - 0.05 * length < height < drop + 0.25 * length:
            height = max(drop + 0.02 * length, stance.USUAL_ANKLE_HEIGHT * length)
        return [[*toe, height] for toe in toes]

    def shares(self, chain: list[int], top: int) -> Doubles:
        """How far up each joint is, from 0 at the first to 1 at `top`, which is added at the end."""
        rise = np.maximum.accumulate(self.positions[[*chain, top], 1] - self.positions[chain[0], 1])
        return np.asarray(rise / max(rise[-1], 1e-9), np.float64)


def _level_with(source_shares: Doubles, target_shares: Doubles) -> list[int]:
    """For each bone of one column, the bone of another that is level with its middle."""
    middles = (target_shares[:-1] + target_shares[1:]) / 2
    return [int(place) for place in np.searchsorted(source_shares[1:-1], middles, side="right")]


def _drivers(source: _Humanoid, target: _Humanoid) -> list[int]:
    """The source joint that each target joint turns with; -1 to turn with its parent."""
    theirs, ours = source.joints, target.joints
    drivers = dict.fromkeys([0, ours.trunk[0], ours.pelvis], theirs.pelvis)
    places = _level_with(
        *(each.shares(each.joints.trunk, each.joints.arms[0].shoulder) for each in (source, target))
    )
    # The lowest bone is the pelvis, so a spine takes after the one above wherever there is one.
    for joint, place in zip(ours.trunk[1:], places[1:], strict=True):
        drivers[joint] = theirs.trunk[min(max(place, 1), len(theirs.trunk) - 1)]
    if len(ours.trunk) > 1:
        drivers[ours.trunk[-1]] = theirs.trunk[-1]
    if len(ours.neck) > 1 and len(theirs.neck) > 1:
        places = _level_with(
            *(each.shares(each.joints.neck[:-1], each.joints.neck[-1]) for each in (source, target))
        )
        drivers |= {joint: theirs.neck[place] for joint, place in zip(ours.neck, places, strict=False)}
    drivers[ours.neck[-1]] = theirs.neck[-1]
    for limb, driver in zip((*ours.arms, *ours.legs), (*theirs.arms, *theirs.legs), strict=True):
        for joint, source_joint in zip(vars(limb).values(), vars(driver).values(), strict=True):
            if joint is not None and source_joint is not None:
                drivers[joint] = source_joint
    return [drivers.get(joint, -1) for joint in range(len(target.skeleton))]


def _twists(target: _Humanoid) -> list[tuple[int, int, float]]:
    """The twist joints on each forearm, with its wrist, and how far toward that wrist they are."""
    twists = []
    for arm in target.joints.arms:
        if arm.wrist is None:
            continue
        along = target.positions[:, 0] - target.positions[arm.elbow, 0]
        for joint in children_of(target.skeleton, arm.elbow):
            named = {"twist", "roll"} & set(words_of(target.skeleton.names[joint]))
            if (
                joint != arm.wrist
                and along[arm.wrist]
                and (named or arm.wrist in target.skeleton.below(joint))
            ):
                twists.append((joint, arm.wrist, float(np.clip(along[joint] / along[arm.wrist], 0, 1))))
    return twists


@lru_cache(maxsize=8)  # each of a motion's keyframes asks for the same one
def make_retargeter(source: Skeleton, target: Skeleton, fingers: bool = False) -> _core.Retargeter:
    """Raises ArdyError unless both are humanoids that stand at rest. It poses the target's `fingers` if asked."""
    try:
        theirs = _Humanoid(source)
    except ArdyError as error:
        raise ArdyError(f"the motion is not on a humanoid that can be retargeted: {error}") from error
    ours = _Humanoid(target)
    return _core.Retargeter(
        source.native,
        target.native,
        _drivers(theirs, ours),
        theirs.stance,
        ankles=[leg.ankle for leg in ours.joints.legs],
        target_stance=ours.stance,
        twists=_twists(ours),
        soles=[theirs.soles(), ours.soles()],
        knuckles=knuckles_of(target, ours.joints, ours.stance) if fingers else (),
    )


def counterparts(source: Skeleton, target: Skeleton) -> list[tuple[int, int]]:
    """For each source joint, the nearest at or above it that drives a target joint, and that target joint."""
    drivers = _drivers(_Humanoid(source), _Humanoid(target))
    pairs: list[tuple[int, int]] = []
    for joint, parent in enumerate(source.parents):
        pairs.append(
            (joint, drivers.index(joint)) if joint in drivers else pairs[parent] if joint else (0, 0)
        )
    return pairs


def pose_for_model(
    source: Skeleton, model: Skeleton, root: Doubles, rotations: ArrayLike
) -> tuple[Doubles, Doubles]:
    """The `root` [3] and local `rotations` [J, 4] of a pose on `model`. It stands where it stood."""
    if source.has_bones_of(model):
        return root, np.array(rotations, np.float64)
    try:
        retargeter = make_retargeter(source, model)
    except ArdyError as error:
        raise ArdyError(
            f"the pose is not on this model's skeleton, and cannot be retargeted: {error}"
        ) from error
    (moved,), (local,) = retargeter.apply([root * (0, 1, 0)], np.asarray(rotations)[None])
    return np.array([root[0], moved[1], root[2]]), local.astype(np.float64)
