"""Takes every measure of one configuration, in a process of its own."""

import multiprocessing
import os
import threading
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ardy_rt.backends import default_threads, gpu_backends
from ardy_rt.backends.availability import probe
from ardy_rt.bench.machine import peak_memory
from ardy_rt.bench.offline import distance_from, time_first_frame, time_windows
from ardy_rt.bench.realtime import keeps_up, largest_passing, play_commands, steered_pace
from ardy_rt.bench.report import Live, Result
from ardy_rt.bench.samples import collect, summarise
from ardy_rt.bench.scene import Scene
from ardy_rt.errors import ArdyError
from ardy_rt.loading import load
from ardy_rt.models.causal import CausalFamily
from ardy_rt.models.released.family import ReleasedFamily
from ardy_rt.models.sources import is_released


@dataclass(frozen=True)
class Request:
    """None is the default of the model or of the backend."""

    folder: Path
    path: bool
    seconds: float  # the most that a timer runs for, once it has its fewest samples
    live: bool
    backend: str
    precision: str | None
    threads: int | None
    steps: int | None
    history_frames: int | None
    batch: int


def measure(request: Request) -> Result:
    family = ReleasedFamily if is_released(request.folder) else CausalFamily
    threads = request.threads or default_threads(request.backend, family.most_threads)
    seconds = request.seconds
    start = time.perf_counter()
    model = load(request.folder, backend=request.backend, precision=request.precision, threads=threads)
    # Every figure comes from the backend that this batch gets.
    model = model.for_job(characters=request.batch)
    load_seconds = time.perf_counter() - start
    scene = Scene(model, request.batch, request.steps, request.history_frames, request.path)
    settings = model.settings(scene.options, [(0, scene.prompts[0])], live=True)

    cold_first_frame = time_first_frame(scene)
    windows, stages = time_windows(scene, settings.history_frames, seconds)
    samples = {
        "window": windows,
        "frame": [window / model.window_frames for window in windows],
        "first_frame": collect(lambda: time_first_frame(scene), seconds / 4),
    }
    # Before larger crowds, or a second model, add to it.
    memory = peak_memory()
    live: Live | None = None
    if request.live:
        play = play_commands(scene, seconds)
        samples |= {"advance": play.advances, "command": play.answers}
        characters = largest_passing(lambda count: keeps_up(scene, count, seconds / 2), steered_pace(scene))
        live = {"commands": play.commands, "underruns": play.underruns, "characters": characters}
    error = None
    if model.precision != "fp32":
        error = distance_from(
            scene, load(request.folder, backend=model.backend, precision="fp32", threads=threads)
        )
    return {
        "settings": {
            "backend": model.backend,
            "precision": model.precision,
            "threads": None if model.backend in gpu_backends() else threads,
            "steps": settings.steps,
            "history_frames": settings.history_frames,
            "batch": request.batch,
            "path": request.path,
        },
        "runs_on": probe(model.backend),
        "fps": model.fps,
        "window_frames": model.window_frames,
        "load_seconds": load_seconds,
        "cold_first_frame_seconds": cold_first_frame,
        "timers": {name: summarise(taken) for name, taken in samples.items() if taken},
        "stage_seconds": stages,
        "peak_memory_bytes": memory,
        "live": live,
        "error_against_fp32": error,
    }


def _end_with_parent() -> None:
    """A worker whose parent is killed would otherwise wait for ever, with a model in its memory."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def measure_apart(request: Request) -> Result:
    """No earlier configuration has left its memory, its threads or its warm caches in a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent) as pool:
        try:
            return pool.submit(measure, request).result()
        except (BrokenExecutor, MemoryError) as error:
            raise ArdyError("the process that was measuring died, perhaps for want of memory") from error
