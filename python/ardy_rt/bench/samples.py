"""Takes samples of a duration, and claims no more from them than they show."""

import time
from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np

FEWEST_SAMPLES = 5
# A percentile with fewer samples than this above it is only one of the few slowest runs under another name.
_SAMPLES_ABOVE = 5
_PLENTY = 2000
_STRETCHES = 5


class Summary(TypedDict):
    """In seconds. A percentile is None if there are too few samples for it."""

    samples: int
    mean: float
    p50: float
    p95: float | None
    p99: float | None
    max: float
    drift: list[float]  # the lowest and the highest median among five stretches of the run


def samples_needed(percent: int) -> int:
    return 100 * _SAMPLES_ABOVE // (100 - percent)


def summarise(seconds: Sequence[float]) -> Summary:
    def tail(percent: int) -> float | None:
        return float(np.percentile(seconds, percent)) if len(seconds) >= samples_needed(percent) else None

    medians = [float(np.median(part)) for part in np.array_split(seconds, min(_STRETCHES, len(seconds)))]
    return {
        "samples": len(seconds),
        "mean": float(np.mean(seconds)),
        "p50": float(np.median(seconds)),
        "p95": tail(95),
        "p99": tail(99),
        "max": max(seconds),
        "drift": [min(medians), max(medians)],
    }


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def collect(sample: Callable[[], float], seconds: float) -> list[float]:
    """Samples for `seconds`; for longer if they would be too few, and for a fifth of it if that gives plenty."""
    samples: list[float] = []
    start = time.perf_counter()
    while len(samples) < FEWEST_SAMPLES or time.perf_counter() - start < (
        seconds if len(samples) < _PLENTY else seconds / 5
    ):
        samples.append(sample())
    return samples
