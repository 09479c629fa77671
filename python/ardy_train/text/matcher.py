"""Fits what csrc/text/matcher.cpp scores: a space in which wordings of one class lie close, and points in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ardy_rt.geometry.skeleton import Floats

_DIMENSIONS = 256
_ROUNDS = 10


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)


@dataclass(frozen=True)
class Space:
    centre: Floats  # [E]
    projection: Floats  # [E, D]

    def directions(self, embeddings: Floats) -> Floats:
        return _unit((embeddings - self.centre) @ self.projection)

    def prototypes(self, embeddings: Floats, most: int) -> Floats:
        """The direction of a class's mean, and then up to `most` more that cover its wordings, by k-means."""
        points = self.directions(embeddings)
        chosen, nearness = [0], points @ points[0]
        while len(chosen) < most and nearness.min() < 0.999:
            chosen.append(int(nearness.argmin()))
            nearness = np.maximum(nearness, points @ points[chosen[-1]])
        centres = points[chosen]
        for _ in range(_ROUNDS):
            owners = (points @ centres.T).argmax(axis=1)
            centres = _unit(np.array([points[owners == owner].sum(axis=0) for owner in np.unique(owners)]))
        return np.concatenate([self.directions(embeddings.mean(axis=0, keepdims=True)), centres])


def fit_space(classes: Sequence[Floats]) -> Space:
    """Linear discriminant analysis: it shrinks what varies among one class's embeddings, such as the subject."""
    means = np.array([each.mean(axis=0) for each in classes])
    within = np.concatenate([each - mean for each, mean in zip(classes, means, strict=True)])
    variances, axes = np.linalg.eigh(within.T @ within / len(within))
    whitening = axes / np.sqrt(variances + variances.mean())
    centre = means.mean(axis=0)
    kept = np.linalg.svd((means - centre) @ whitening, full_matrices=False)[2][:_DIMENSIONS]
    return Space(centre, (whitening @ kept.T).astype(np.float16).astype(np.float32))
