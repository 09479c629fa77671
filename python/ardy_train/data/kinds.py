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
    m = Measures(clip)
    if np.percentile(m.height, 90) < _LOW_HIPS and (
        not may_be_once or len(clip) > _LONGEST_ONCE or _recurs(clip)
    ):
        return "posture"
    # A take of a gait often starts and ends at rest.
    under_way = m.speed > max(0.25, 0.5 * np.percentile(m.speed, 80))
    strides = under_way.mean() > 0.6 and np.ptp(m.height[under_way]) < 0.2
    if strides:
        return "gait" if abs(np.mean(m.turn[under_way])) < 0.3 else "hold"
    return "once" if may_be_once and len(clip) <= _LONGEST_ONCE and not _recurs(clip) else "hold"


def measured_kind(examples: Sequence[Clip], may_be_once: bool = True) -> Kind:
    """The kind that most of the examples have."""
    some = examples[:: 1 + len(examples) // _MOST_EXAMINED]
    return Counter(_kind(clip, may_be_once) for clip in some).most_common(1)[0][0]
