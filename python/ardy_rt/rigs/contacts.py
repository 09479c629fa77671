"""Foot contacts for the motions in files that have none."""

import numpy as np
from numpy.typing import NDArray

from ardy_rt._core import Joints
from ardy_rt.geometry.anatomy import find_anatomy
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.rigs.stance import leg_length

# Metres per second and metres, for an adult.
_PLANTED_SPEED, _PLANTED_HEIGHT, _ADULT_LEG = 0.3, 0.06, 0.84


def estimate_contacts(
    skeleton: Skeleton, humanoid: Joints | None, positions: Floats | Doubles, fps: float
) -> NDArray[np.bool_]:
    """An ankle or toe counts as planted when it is slow and low."""
    if humanoid is not None:
        joints = [joint for leg in humanoid.legs for joint in (leg.ankle, leg.toe or leg.ankle)]
        scale = leg_length(skeleton, humanoid) / _ADULT_LEG
    elif anatomy := find_anatomy(skeleton):
        joints = [joint for leg in anatomy.legs for joint in (leg.chain[-1], leg.toe or leg.chain[-1])]
        scale = anatomy.scale
    else:
        return np.zeros((len(positions), 4), dtype=bool)
    feet = np.asarray(positions[:, joints], np.float32)
    velocities = np.gradient(feet, axis=0) * fps if len(feet) > 1 else np.zeros_like(feet)
    slow = np.linalg.norm(velocities, axis=-1) < _PLANTED_SPEED * scale
    low = feet[..., 1] - skeleton.rest_pose()[0][joints, 1] < _PLANTED_HEIGHT * scale
    return np.asarray(slow & low)
