"""A keyframed wave, laid over captured standing. The capture's own few seconds are of directing traffic."""

import numpy as np

from ardy_rt.geometry import quaternions
from ardy_train.data.clip import Clip
from ardy_train.humanoid import FPS, HUMANOID
from recipes.default_model.examples import Example, Row

_TAKES = 40
_FRAMES = (45, 90)


def _waving(standing: Clip, random: np.random.Generator) -> Clip:
    """`standing`, with its left hand up and swinging from the elbow."""
    phase = 2 * np.pi * random.uniform(1.45, 1.6) * np.arange(len(standing)) / FPS
    swing, still = random.uniform(30, 36) * np.sin(phase), np.zeros(len(standing))
    lift = random.uniform(-24, 2)
    # Degrees about X (rolling the palm forward), Z (raising) and Y (forward, and the elbow's hinge), in that order.
    angles = {
        "LeftShoulder": (still, still + 10 + 0.2 * lift, still),
        "LeftArm": (still - random.uniform(75, 88), lift + 0.3 * swing, still - random.uniform(20, 40)),
        "LeftForeArm": (still, still, lift - random.uniform(74, 88) - swing),
        "LeftHand": (still, still, -14 * np.sin(phase - 0.9)),
    }
    rotations = standing.rotations.copy()
    for joint, degrees in angles.items():
        rotations[:, HUMANOID.index(joint)] = quaternions.from_euler("yzx", np.radians(degrees[::-1]).T)
    return Clip("keyframed/wave", "wave", standing.root, rotations)


def keyframed_waves(examples: list[Example]) -> list[Example]:
    """Waves of the left hand, over the standing in `examples`."""
    random = np.random.default_rng(0)
    stands = [
        (example.clip.part(row.start, min(row.stop, row.start + _FRAMES[1])), row.odds)
        for example in examples
        for row in example.rows
        if row.action == "stand" and row.stop - row.start >= _FRAMES[0]
    ]
    odds = np.array([each for _, each in stands])
    chosen = random.choice(len(stands), _TAKES, p=odds / odds.sum())
    # Mirroring every other one keeps the legs from telling the side.
    legs = [
        stands[index][0].mirrored() if count % 2 else stands[index][0] for count, index in enumerate(chosen)
    ]
    return [Example(_waving(clip, random), [Row("wave_left", 0, len(clip))]) for clip in legs]
