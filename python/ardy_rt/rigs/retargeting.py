"""Retargeting between skeletons. The core finds each one's joints and pairs them, in csrc/rigs/."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.figures import figure_of
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton


def joints_of(skeleton: Skeleton) -> _core.Joints:
    """Raises ArdyError, naming the unmatched joints, unless the skeleton is a humanoid."""
    return _core.joints_of(skeleton)


def legs_of(skeleton: Skeleton) -> list[list[int]]:
    """Each leg's hip, knee, ankle and toe. There are none on a robot, or on what is no humanoid."""
    figure = figure_of(skeleton)
    try:
        legs = () if figure and figure.hinges else joints_of(skeleton).legs
    except ArdyError:
        return []
    return [[leg.hip, leg.knee, leg.ankle, leg.toe or leg.ankle] for leg in legs]


@lru_cache(maxsize=8)  # each of a motion's keyframes asks for the same one
def make_retargeter(source: Skeleton, target: Skeleton, fingers: bool = False) -> _core.Retargeter:
    """Raises ArdyError unless both are humanoids that stand at rest. It poses the target's `fingers` if asked."""
    try:
        theirs = _core.Humanoid(source)
    except ArdyError as error:
        raise ArdyError(f"the motion is not on a humanoid that can be retargeted: {error}") from error
    return _core.make_retargeter(theirs, _core.Humanoid(target), fingers)


def counterparts(source: Skeleton, target: Skeleton) -> list[tuple[int, int]]:
    """For each source joint, the nearest at or above it that drives a target joint, and that target joint."""
    drivers = _core.drivers_of(_core.Humanoid(source), _core.Humanoid(target))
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
