"""Lays an action of the upper body over the legs of a gait."""

from collections.abc import Iterator, Sequence

import numpy as np

from ardy_rt.geometry import quaternions
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import Action, Corpus, Span
from ardy_train.data.measures import Measures
from ardy_train.humanoid import HUMANOID

_TRUNK_SHARES = {"Spine1": 0.4, "Spine2": 0.7, "Neck": 0.8, "Head": 0.8}
_LONGEST_HOLD = 64  # frames


def layered(legs: Clip, upper: Clip) -> Clip:
    """`upper`'s chest and busy arms on `legs`. An arm that only hangs keeps its swing."""
    shares = dict(_TRUNK_SHARES)
    for side, rise in zip(("Left", "Right"), Measures(upper).hand_rise.T, strict=True):
        if np.mean(rise > -0.4) > 0.15:
            shares |= {side + joint: 1.0 for joint in ("Shoulder", "Arm", "ForeArm", "Hand")}
    joints = [HUMANOID.index(name) for name in shares]
    own, laid = quaternions.continuous([legs.rotations[:, joints], upper.rotations[:, joints]])
    rotations = legs.rotations.copy()
    rotations[:, joints] = quaternions.normalised(own + np.array([*shares.values()])[:, None] * (laid - own))
    return Clip("layered", "", legs.root, rotations)


def layered_examples(
    random: np.random.Generator, corpus: Corpus, action: Action, gaits: Sequence[Span], count: int
) -> Iterator[Clip]:
    """`count` clips of `action`, each over a random stretch of `gaits`."""
    lengths = np.array([len(span) for span in gaits])
    for index in random.integers(len(action.spans), size=count):
        upper = corpus.cut(action.spans[index])
        frames = int(min(len(upper), lengths.max(), np.inf if action.single else _LONGEST_HOLD))
        first = 0 if action.single else int(random.integers(len(upper) - frames + 1))
        room = (lengths - frames + 1).clip(0, 60)
        legs = corpus.cut(gaits[random.choice(len(room), p=room / room.sum())])
        start = int(random.integers(len(legs) - frames + 1))
        yield layered(legs.part(start, start + frames), upper.part(first, first + frames))
