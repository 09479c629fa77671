"""Fits a head to a bank's embeddings by ridge regression, and measures it on prompts that it was not fitted to."""

from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.text.head import STUDENT, Head
from ardy_rt.text.minilm import MiniLm

_FEWEST_PROMPTS = 10
_MOST_HELD_OUT = 1000
_PENALTIES = np.logspace(-4, 3, 29)  # for inputs of unit length


class Score(NamedTuple):
    """Means over prompts: the distance to the real embedding as a share of its length, and the cosine with it."""

    error: float
    cosine: float


class Report(NamedTuple):
    """Three ways to guess the embeddings of `held_out` of the different `prompts` from the others."""

    prompts: int
    held_out: int
    head: Score
    nearest: Score  # the embedding of the prompt that the sentence encoder finds most alike
    mean: Score

    def __str__(self) -> str:
        rows = [
            ("the head", *self.head),
            ("the nearest stored prompt", *self.nearest),
            ("the mean embedding", *self.mean),
        ]
        return (
            f"{self.held_out} of {self.prompts} prompts were held out, and their embeddings guessed from the rest:\n"
            f"{tabulate(rows, ['guess', 'error', 'cosine'], floatfmt=('', '.1%', '.3f'))}\n"
            "The error is the distance to the real embedding, over its length. The saved head has seen every prompt."
        )


def _fit(inputs: Floats, targets: Floats) -> Head:
    """From `inputs` [N, 384] to `targets` [N, E]. Generalised cross-validation picks the penalty."""
    centre, mean = inputs.mean(axis=0), targets.mean(axis=0)
    left, singular, right = np.linalg.svd((inputs - centre).astype(np.float64), full_matrices=False)
    spread = (targets - mean).astype(np.float64)
    along = left.T @ spread
    explained = np.square(along).sum(axis=1)
    beyond = max(np.vdot(spread, spread) - explained.sum(), 0)
    kept = singular**2 / (singular**2 + _PENALTIES[:, None])
    residuals = beyond + np.square(1 - kept) @ explained
    penalty = _PENALTIES[np.argmin(residuals / np.square(len(inputs) - 1 - kept.sum(axis=1)))]
    weight = (right.T * (singular / (singular**2 + penalty)) @ along).astype(np.float32)
    return Head(weight, mean - centre @ weight)


def _score(guesses: Floats, real: Floats) -> Score:
    lengths, guessed = (np.linalg.norm(each, axis=-1).clip(1e-12) for each in (real, guesses))
    errors = np.linalg.norm(guesses - real, axis=-1) / lengths
    return Score(float(errors.mean()), float(((guesses * real).sum(axis=-1) / lengths / guessed).mean()))


def distil(embeddings: Mapping[str, Floats]) -> tuple[Head, Report]:
    """The report is of a head that saw none of the held-out prompts. The one returned is then fitted to all."""
    # Prompts that differ only in case or in a full stop would flatter the head, and so count as one.
    distinct = {STUDENT.normalise(text): embedding for text, embedding in embeddings.items()}
    if len(distinct) < _FEWEST_PROMPTS:
        raise ArdyError(
            f"distilling needs at least {_FEWEST_PROMPTS} different prompts, and thousands are better; "
            f"the bank has {len(distinct)}"
        )
    shuffled = sorted(distinct, key=lambda text: sha256(text.encode()).digest())
    inputs = MiniLm().encode_all(shuffled)
    targets = np.array([distinct[text] for text in shuffled], np.float32)
    count = min(len(shuffled) // 5, _MOST_HELD_OUT)
    (asked, seen), (real, known) = (np.split(each, [count]) for each in (inputs, targets))
    guesses = _fit(seen, known).apply(asked), known[(asked @ seen.T).argmax(axis=1)], known.mean(axis=0)
    return _fit(inputs, targets), Report(len(shuffled), count, *(_score(each, real) for each in guesses))
