"""A stretch of motion on the training skeleton, and the measurements that labels and features share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from ardy_rt import Motion
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.mirroring import MIRRORED_POINT, mirrored_rotations
from ardy_rt.geometry.skeleton import Floats
from ardy_train.humanoid import CONTACT_JOINTS, FPS, HUMANOID

FEET = [HUMANOID.index(name) for name in CONTACT_JOINTS]
FOOT_REST_HEIGHTS = HUMANOID.rest_pose()[0][FEET, 1]


def smooth(values: Floats, seconds: float) -> Floats:
    """A Gaussian blur along time, with `seconds` as its deviation."""
    return np.asarray(gaussian_filter1d(values, seconds * FPS, axis=0, mode="nearest"), np.float32)


def rate(values: Floats) -> Floats:
    """Change per second along time."""
    return np.asarray(np.gradient(values, 1 / FPS, axis=0), np.float32)


def to_heading_frame(vectors: Floats, headings: Floats) -> Floats:
    """Turns world vectors [..., 3] or ground vectors [..., 2] so that `headings` [...] faces +Z."""
    cos, sin = np.cos(headings), np.sin(headings)
    result = vectors.copy()
    result[..., 0] = cos * vectors[..., 0] - sin * vectors[..., -1]
    result[..., -1] = sin * vectors[..., 0] + cos * vectors[..., -1]
    return result


def turned(rotations: Floats, headings: Floats) -> Floats:
    """Quaternions [..., 4] followed by a turn of `headings` [...] about +Y."""
    turns = quaternions.from_euler("y", np.asarray(headings, np.float64)[..., None])
    return quaternions.multiply(turns, rotations).astype(np.float32)


@dataclass(frozen=True)
class Clip:
    """`root` [T, 3] in metres and local `rotations` [T, J, 4], at 20 frames a second."""

    name: str
    description: str
    root: Floats
    rotations: Floats

    @staticmethod
    def of(motion: Motion, name: str = "") -> "Clip":
        return Clip(name, motion.text, motion.root_positions, motion.rotations)

    def as_motion(self) -> Motion:
        return Motion(HUMANOID, FPS, self.root, self.rotations, self.contacts)

    def __len__(self) -> int:
        return len(self.root)

    @cached_property
    def _kinematics(self) -> tuple[Floats, Floats]:
        return HUMANOID.forward_kinematics(self.root, self.rotations)

    @property
    def positions(self) -> Floats:
        return self._kinematics[0]

    @property
    def world_rotations(self) -> Floats:
        return self._kinematics[1]

    def joint(self, name: str) -> Floats:
        return self.positions[:, HUMANOID.index(name)]

    @cached_property
    def headings(self) -> Floats:
        """[T] radians, unwrapped: where the pelvis faces."""
        across = self.joint("LeftUpLeg") - self.joint("RightUpLeg")
        return np.unwrap(np.arctan2(-across[:, 2], across[:, 0])).astype(np.float32)

    @cached_property
    def foot_heights(self) -> Floats:
        """[T, 4]: how far each ankle and toe is above its standing height."""
        return self.positions[:, FEET, 1] - FOOT_REST_HEIGHTS

    @cached_property
    def foot_speeds(self) -> Floats:
        """[T, 4] m/s. The slower of the steps before and after, since a run's stance lasts few frames."""
        steps = np.linalg.norm(np.diff(self.positions[:, FEET], axis=0), axis=-1) * FPS
        padded = np.pad(steps, ((1, 1), (0, 0)), mode="edge")
        return np.asarray(np.minimum(padded[:-1], padded[1:]), np.float32)

    @cached_property
    def contacts(self) -> NDArray[np.bool_]:
        """[T, 4]: left ankle, left toe, right ankle, right toe."""
        limit = 0.25 + 0.1 * np.linalg.norm(rate(self.root), axis=-1, keepdims=True)
        return np.asarray((self.foot_speeds < limit) & (self.foot_heights < 0.05))

    @property
    def upright(self) -> NDArray[np.bool_]:
        """[T]: neither crouched nor bent over."""
        return (self.root[:, 1] > 0.82) & (self.joint("Neck")[:, 1] - self.root[:, 1] > 0.44)

    def local_positions(self) -> Floats:
        """[T, J, 3]: the joints of the same poses, standing over the origin and facing +Z."""
        ground = self.root * np.array([1, 0, 1], np.float32)
        return to_heading_frame(self.positions - ground[:, None], self.headings[:, None])

    def rotations_without_heading(self) -> Floats:
        """Local rotations [T, J, 4] of the same poses, turned to face +Z."""
        rotations = self.rotations.copy()
        rotations[:, 0] = turned(rotations[:, 0], -self.headings)
        return rotations

    def part(self, start: int, stop: int) -> "Clip":
        return Clip(self.name, self.description, self.root[start:stop], self.rotations[start:stop])

    def mirrored(self) -> "Clip":
        rotations = mirrored_rotations(HUMANOID, self.rotations)
        return Clip(self.name, self.description, self.root * MIRRORED_POINT, rotations)
