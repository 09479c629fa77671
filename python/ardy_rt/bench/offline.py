"""The measures that need no clock to keep up with: windows and their stages, the first frame, and error."""

import math
import time

import numpy as np

from ardy_rt import _core
from ardy_rt.bench.report import Distance
from ardy_rt.bench.samples import collect, timed
from ardy_rt.bench.scene import Scene
from ardy_rt.model import Model

_ERROR_CLIPS = 4


def time_first_frame(scene: Scene) -> float:
    start = time.perf_counter()
    with scene.crowd(realtime=True) as crowd:
        crowd.advance(0.0)
        return time.perf_counter() - start


def time_windows(scene: Scene, history_frames: int, seconds: float) -> tuple[list[float], dict[str, float]]:
    """Each window's seconds, and the mean seconds of each stage in those same windows, the longest first."""
    samples: list[float] = []
    with scene.crowd(realtime=False) as crowd:
        span = scene.window_seconds

        def window() -> float:
            return timed(lambda: crowd.advance(span))

        # A window costs less until the history is full, and more until caches and clock speeds have settled.
        warmed = sum(window() for _ in range(math.ceil(history_frames / scene.model.window_frames)))
        while warmed < seconds / 20:
            warmed += window()
        totals = _core.stage_seconds(lambda: samples.extend(collect(window, seconds)))
    if totals:
        totals["other"] = sum(samples) - sum(totals.values())
    return samples, {
        name: totals[name] / len(samples) for name in sorted(totals, key=lambda name: -totals[name])
    }


def distance_from(scene: Scene, exact: Model) -> Distance:
    """Of the joints, over first windows. Later ones would show how motions part, and not how large the error is."""
    ours, theirs = (
        [
            clip.positions
            for clip in model.generate(
                scene.prompts[0],
                scene.window_seconds,
                num_samples=_ERROR_CLIPS,
                **scene.options | {"cleanup": False},
            )
        ]
        for model in (scene.model, exact)
    )
    distances = np.linalg.norm(np.subtract(ours, theirs), axis=-1)
    return {"mean": float(distances.mean()), "max": float(distances.max())}
