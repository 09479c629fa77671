"""Fits what csrc/text/matcher.cpp scores: a space in which wordings of one class lie close, and points in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from ardy_rt.geometry.skeleton import Floats

_DIMENSIONS = 256
_ROUNDS = 10
_STEPS, _BATCH, _RATE, _DROPOUT = 600, 512, 2e-3, 0.1
_SHARPNESS = 16  # turns cosines into logits
_FIRST_SPREAD = 0.05  # of the projection's values, which suits the rate


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)


@dataclass(frozen=True)
class Space:
    centre: Floats  # [E]
    projection: Floats  # [E, D]

    def directions(self, embeddings: Floats) -> Floats:
        return _unit((embeddings - self.centre) @ self.projection)

    def prototypes(self, embeddings: Floats, most: int, centre: Floats | None = None) -> Floats:
        """A class's `centre`, by default its mean, and then up to `most` more that cover its wordings, by k-means."""
        points = self.directions(embeddings)
        chosen, nearness = [0], points @ points[0]
        while len(chosen) < most and nearness.min() < 0.999:
            chosen.append(int(nearness.argmin()))
            nearness = np.maximum(nearness, points @ points[chosen[-1]])
        covering = points[chosen]
        for _ in range(_ROUNDS):
            owners = (points @ covering.T).argmax(axis=1)
            covering = _unit(np.array([points[owners == owner].sum(axis=0) for owner in np.unique(owners)]))
        return np.vstack([self.directions(embeddings.mean(axis=0)) if centre is None else centre, covering])


def _whitened(classes: Sequence[Floats]) -> Space:
    """Linear discriminant analysis: it shrinks what varies among one class's embeddings, such as the subject."""
    means = np.array([each.mean(axis=0) for each in classes])
    within = np.concatenate([each - mean for each, mean in zip(classes, means, strict=True)])
    variances, axes = np.linalg.eigh(within.T @ within / len(within))
    whitening = axes / np.sqrt(variances + variances.mean())
    centre = means.mean(axis=0)
    kept = np.linalg.svd((means - centre) @ whitening, full_matrices=False)[2][:_DIMENSIONS]
    projection = whitening @ kept.T
    return Space(centre, (projection * _FIRST_SPREAD / projection.std()).astype(np.float32))


def fit_space(classes: Sequence[Floats]) -> tuple[Space, Floats]:
    """With each class's centre [classes, D]. Both are trained as a classifier, which parts the near misses."""
    start, random = _whitened(classes), torch.Generator().manual_seed(0)
    sizes = torch.tensor([len(each) for each in classes])
    embeddings, labels = torch.tensor(np.concatenate(classes) - start.centre), torch.repeat_interleave(sizes)
    odds = sizes[labels] ** -0.7  # a class with many wordings is a common one, but not by that much
    projection = torch.tensor(start.projection, requires_grad=True)
    means = np.array([each.mean(axis=0) for each in classes])
    centres = torch.tensor(start.directions(means), requires_grad=True)
    optimiser = torch.optim.Adam([projection, centres])
    for step, rows in enumerate(
        torch.multinomial(odds, _STEPS * _BATCH, True, generator=random).split(_BATCH)
    ):
        optimiser.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
        seen = embeddings[rows] * (torch.rand(_BATCH, len(projection), generator=random) > _DROPOUT)
        cosines = functional.normalize(seen @ projection) @ functional.normalize(centres).T
        optimiser.zero_grad()
        functional.cross_entropy(_SHARPNESS * cosines, labels[rows]).backward()
        optimiser.step()
    return Space(start.centre, projection.detach().half().float().numpy()), _unit(centres.detach().numpy())
