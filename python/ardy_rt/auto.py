"""`backend="auto"`: a GPU where it pays, but only through a backend that has agreed with the CPU there."""

import hashlib
import json
import threading
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ardy_rt import _core
from ardy_rt.backends import gpu_backends
from ardy_rt.backends.availability import probe
from ardy_rt.backends.family import Family
from ardy_rt.backends.graphs import PRECISIONS
from ardy_rt.constraints import Waypoint
from ardy_rt.errors import ArdyError, warn
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.io.atomic import atomic_write
from ardy_rt.model import Model

Open = Callable[[str, str], Model]  # from a backend and a precision

# Starting a GPU takes about a second. With weights up to this size, only these jobs take a CPU longer.
_SMALL_MODEL_BYTES = 32 << 20
_MANY_FRAMES = 100_000
_MANY_CHARACTERS = 100
_LARGE_BATCH = 32

# In metres: the root's worst error, and the joints' mean, which allows for a latent that rounds to the next code.
_LIMITS = {"fp32": (1e-3, 1e-2), "fp16": (2e-2, 5e-2)}


class _Verdict(NamedTuple):
    backend: str
    window: Floats  # the CPU's


def _window(model: Model, samples: int = 1) -> Floats:
    """The joints' positions in a first window that has both a prompt and a goal."""
    text = np.random.default_rng(0).standard_normal(model.native.describe()["text_size"])
    motions = model.generate(
        text / np.linalg.norm(text),
        model.window_frames / model.fps,
        num_samples=samples,
        constraints=[Waypoint((model.window_frames - 1) / model.fps, (0.1, 0.2))],
        seed=0,
        cleanup=False,
        check=False,
        nearest=True,
    )
    return motions[0].positions


def _checked(model: Model, expected: Floats) -> Model:
    distances = np.linalg.norm(_window(model) - expected, axis=-1)
    root, joints = distances[:, 0].max(), distances.mean()
    root_limit, joint_limit = _LIMITS[model.precision]
    if not (root <= root_limit and joints <= joint_limit):
        raise ArdyError(
            f"it disagrees with the cpu backend, by {1000 * root:.1f} mm at the root and {1000 * joints:.1f} mm "
            "at the average joint"
        )
    return model


def _seconds(model: Model, samples: int) -> float:
    # The first run may capture.
    return min(timeit.repeat(lambda: _window(model, samples), number=1, repeat=6))


def _verdict_path(family: Family, candidates: list[str], precision: str, samples: int) -> Path:
    """It changes with the GPU, the driver, the libraries and the weights, which would be slow to hash."""
    from ardy_rt.backends.engine_cache import cache_folder

    gpu, files = _core.current_gpu(), filter(Path.exists, (Path(_core.__file__), *family.weights_files))
    key = [
        [gpu.name, gpu.driver, precision, samples, *map(probe, candidates)],
        [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files],
    ]
    return cache_folder() / "auto" / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.json"


def _remember(path: Path, verdict: _Verdict) -> None:
    # Without a cache, the next load only repeats the trial.
    with suppress(OSError, ArdyError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(json.dumps(verdict._asdict()).encode())


def _on_gpu(family: Family, open_on: Open, precision: str, samples: int) -> Model | None:
    """The fastest for batches of `samples`. Warns of each backend that it tried in vain."""
    candidates = gpu_backends()
    if not candidates:
        return None
    path = _verdict_path(family, candidates, precision, samples)
    # If the verdict is missing or damaged, or no longer holds, the trial below replaces it.
    with suppress(OSError, ValueError, TypeError, ArdyError):
        verdict = _Verdict(**json.loads(path.read_bytes()))
        if verdict.backend in candidates:
            return _checked(open_on(verdict.backend, precision), verdict.window)

    expected, working = _window(open_on("cpu", "fp32")), []
    for backend in candidates:
        try:
            model = _checked(open_on(backend, precision), expected)
            working.append((_seconds(model, samples) if len(candidates) > 1 else 0, model))
        except ArdyError as error:
            warn(f"not using the {backend} backend: {error}", RuntimeWarning)
    if not working:
        return None
    _, fastest = min(working, key=lambda timed: timed[0])
    # A failure may pass, as a full GPU does, so it must not decide for good.
    if len(working) == len(candidates):
        _remember(path, _Verdict(fastest.backend, expected.tolist()))
    return fastest


class _CpuFirst(Model):
    """A small model on the CPU, which hands large jobs to a GPU. The first of them starts it."""

    def __init__(self, on_cpu: Model, start_gpu: Callable[[], Model | None]) -> None:
        super().__init__(on_cpu.native, on_cpu.prompts, backend=on_cpu.backend, precision=on_cpu.precision)
        self._on_cpu, self._start_gpu, self._lock = on_cpu, cache(start_gpu), threading.Lock()

    def for_job(self, *, frames: int = 0, characters: int = 0) -> Model:
        if frames < _MANY_FRAMES and characters < _MANY_CHARACTERS:
            return self._on_cpu
        with self._lock:
            return self._start_gpu() or self._on_cpu


def open_best(family: Family, open_on: Open, precision: str) -> Model:
    if precision not in PRECISIONS:
        return open_on("cpu", precision)
    # A missing file is for the loader to report.
    size = sum(file.stat().st_size for file in family.weights_files if file.exists())
    if size <= _SMALL_MODEL_BYTES and precision in family.cpu_precisions:
        return _CpuFirst(open_on("cpu", precision), lambda: _on_gpu(family, open_on, precision, _LARGE_BATCH))
    return _on_gpu(family, open_on, precision, 1) or open_on("cpu", precision)
