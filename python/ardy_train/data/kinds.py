"""Tells an action's kind from its motion, where the captions do not say it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ardy_train.data.clip import Clip
from ardy_train.data.corpus import Kind
from ardy_train.data.library import match_features
from ardy_train.data.measures import Measures
from ardy_train.humanoid import FPS

_LONGEST_ONCE = 5 * FPS
_LOW_HIPS = 0.65  # metres
_APART = 8  # frames; nearer ones are alike in any motion
_STILL = 0.12  # as a distance between `match_features`
_MOST_EXAMINED = 40


def _recurs(clip: Clip) -> bool:
    """Whether nearly every moment comes back, as in a cycle or a held pose and unlike in a kick."""
    features = match_features(clip)
    distances, frames = cdist(features, features), np.arange(len(clip))
    extent = np.percentile(distances.max(axis=1), 50)
    distances[np.abs(frames - frames[:, None]) < min(_APART, len(clip) // 2)] = np.inf
    return bool(np.percentile(distances.min(axis=1), 97) < max(0.25 * extent, _STILL))


def _kind(clip: Clip, may_be_once: bool) -> Kind:
    m, lasts = Measures(clip), not may_be_once or len(clip) > _LONGEST_ONCE or _recurs(clip)
    if lasts and np.percentile(m.height, 75) < _LOW_HIPS:
        return "posture"
    # A take of a gait often starts and ends at rest.
    under_way = m.speed > max(0.2, 0.5 * np.percentile(m.speed, 80))
    distance = np.linalg.norm(np.ptp(clip.root[:, ::2], axis=0))
    if (
        under_way.mean() > 0.6
        and distance > (0.4 if lasts or under_way.all() else 1.2)
        and np.ptp(m.height[under_way]) < 0.25
    ):
        along = np.hypot(m.forward[under_way].mean(), m.leftward[under_way].mean())
        if along > 0.85 * m.speed[under_way].mean():
            return "gait" if abs(m.turn[under_way].mean()) < 0.3 else "hold"
    return "hold" if lasts else "once"


def measured_kind(examples: Sequence[Clip], may_be_once: bool = True) -> Kind:
    """The kind that most of the examples have."""
    some = examples[:: 1 + len(examples) // _MOST_EXAMINED]
    return Counter(_kind(clip, may_be_once) for clip in some).most_common(1)[0][0]
