"""Per-frame measurements that say when in a take an action happens."""

import re

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ardy_rt.geometry.skeleton import Floats
from ardy_train.data.clip import Clip, rate, smooth, to_heading_frame
from ardy_train.humanoid import FPS

Mask = NDArray[np.bool_]


def within(values: Floats, low: float, high: float) -> Mask:
    return (values >= low) & (values <= high)


def around(mask: Mask, before: int, after: int) -> Mask:
    """`mask` widened by `before` frames into the past and `after` frames into the future."""
    return np.convolve(mask, np.ones(before + after + 1))[before : before + len(mask)] > 0


def joint_accelerations(positions: Floats) -> Floats:
    """[T - 2] m/s²: the most that any of the joints [T, J, 3] shows."""
    return np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).max(axis=1) * FPS**2


class Measures:
    """Arrays of [T], or [T, 2] for the left and right side. Metres, seconds and radians."""

    def __init__(self, clip: Clip) -> None:
        self._title = f"{clip.name} {clip.description}"
        self._frames = len(clip)
        facing = smooth(clip.headings, 0.2)
        velocity = to_heading_frame(smooth(rate(clip.root), 0.2), facing)
        self.leftward, self.forward = velocity[:, 0], velocity[:, 2]
        self.speed = np.hypot(self.leftward, self.forward)
        self.steady = np.abs(smooth(rate(self.speed), 0.2)) < 0.25 + 0.25 * self.speed
        self.turn = smooth(rate(clip.headings), 0.3)
        self.height = clip.root[:, 1]
        self.trunk_rise = clip.joint("Neck")[:, 1] - self.height  # 0.5 when upright
        self.upright = clip.upright
        self.clearance = clip.foot_heights.min(axis=1)
        self.feet_still = clip.foot_speeds.max(axis=1) < 0.2
        self.stance_width = np.linalg.norm(clip.joint("LeftFoot") - clip.joint("RightFoot"), axis=-1)
        self.foot_height = np.minimum(clip.foot_heights[:, ::2], clip.foot_heights[:, 1::2])
        # Walking vaults over a straight leg, so the hips are lowest when the feet are furthest apart.
        # Running is the other way round.
        bob = (self.height - smooth(self.height, 0.2)) * (self.stance_width - smooth(self.stance_width, 0.2))
        self.running = uniform_filter1d(bob, 15, mode="nearest") > 0

        hands = np.stack([clip.joint("LeftHand"), clip.joint("RightHand")], axis=1)
        shoulders = np.stack([clip.joint("LeftArm"), clip.joint("RightArm")], axis=1)
        arms = to_heading_frame(hands - shoulders, clip.headings[:, None])
        self.hand_rise = arms[..., 1]  # -0.54 when hanging
        self.hand_reach = np.hypot(arms[..., 0], arms[..., 2])
        self.hand_speed = smooth(np.linalg.norm(rate(arms), axis=-1), 0.15)
        self.hand_sway = smooth(np.abs(rate(arms[..., 0])), 0.25)
        self.strike_speed = maximum_filter1d(np.linalg.norm(rate(hands), axis=-1), 5, axis=0)

    def titled(self, pattern: str) -> Mask:
        """True throughout if the take's name or description matches."""
        return np.full(self._frames, re.search(pattern, self._title, re.IGNORECASE) is not None)
