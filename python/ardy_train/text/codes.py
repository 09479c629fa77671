"""An action's code is what the network takes as its text: the mean embedding of some wordings, plus a mark.

The mark is a random direction. It keeps actions apart whose wordings are nearly alike, such as left and right.
"""

import random
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ardy_rt.geometry.skeleton import Floats
from ardy_rt.text.encoders import ENCODERS, MINILM
from ardy_rt.text.minilm import MiniLm

Embed = Callable[[Sequence[str]], Floats]

_MARK_LENGTH = 0.7  # an embedding's is 1
_VERSIONS = 12
_PLAINEST = 60

_encoder = cache(MiniLm)


def embed_all(texts: Sequence[str]) -> Floats:
    """The embeddings [N, 384] that the runtime would give `texts`."""
    return _encoder().encode_all([ENCODERS[MINILM].normalise(text) for text in texts])


def _drawn(wordings: Sequence[str], embed: Embed) -> Floats:
    return embed(random.Random(0).choices(wordings[:_PLAINEST], k=_VERSIONS))


def new_code(name: str, wordings: Sequence[str], embed: Embed = embed_all) -> Floats:
    """The code [384] of a new action, whose `wordings` come plainest first. The name alone decides the mark."""
    mean = _drawn(wordings, embed).mean(axis=0)
    mark = np.random.default_rng(list(name.encode())).standard_normal(len(mean))
    return (mean + _MARK_LENGTH * mark / np.linalg.norm(mark)).astype(np.float32)


def noisy_codes(code: Floats, wordings: Sequence[str], embed: Embed = embed_all) -> Floats:
    """Versions [12, 384] of `code` to train on. They differ as the wordings do, and their mean is the code."""
    embeddings = _drawn(wordings, embed)
    return (code + embeddings - embeddings.mean(axis=0)).astype(np.float32)
