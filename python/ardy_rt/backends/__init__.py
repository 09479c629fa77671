"""Opens a model on a backend."""

import os
from dataclasses import dataclass

from ardy_rt import _core
from ardy_rt.backends.availability import BACKENDS, probe
from ardy_rt.backends.family import Family
from ardy_rt.backends.graphs import PRECISIONS, Runner
from ardy_rt.checks import integer
from ardy_rt.errors import ArdyError
from ardy_rt.limits import MOST_THREADS

DEFAULT_PRECISION = "fp32"
_GPU_BACKENDS = ("cuda", "tensorrt")
_MOST_THREADS_FOR_CUDA = 16  # they pack and pose its large batches


@dataclass(frozen=True)
class BackendRequest:
    name: str
    precision: str
    threads: int | None

    def __post_init__(self) -> None:
        if self.name not in ("auto", *BACKENDS):
            raise ArdyError(f"unknown backend {self.name!r}; the backends are auto, {', '.join(BACKENDS)}")
        if self.threads is not None:
            integer("threads", self.threads, 1, MOST_THREADS)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def gpu_backends() -> list[str]:
    """Those that are installed and have a GPU to run on."""
    return [backend for backend in _GPU_BACKENDS if _available(backend)]


def _available(backend: str) -> bool:
    try:
        probe(backend)
    except ArdyError:
        return False
    return True


def _tensorrt_runner(family: Family, precision: str, gpu: _core.Gpu) -> Runner:
    from ardy_rt.backends.tensorrt_library import Target, tensorrt
    from ardy_rt.backends.tensorrt_runner import TensorRtRunner

    target = Target(gpu.capability, gpu.name)
    return TensorRtRunner(tensorrt(target), family.graphs(precision), target)


def default_threads(backend: str, most_on_cpu: int) -> int:
    return min(usable_cores(), _MOST_THREADS_FOR_CUDA if backend == "cuda" else most_on_cpu)


def open_model(family: Family, request: BackendRequest) -> _core.Model:
    """On the backend that the request names, which is not `auto`. Never falls back."""
    backend, precision = request.name, request.precision
    try:
        probe(backend)
    except ArdyError as error:
        raise ArdyError(f"the {backend} backend is not available: {error}") from error
    offered = family.cpu_precisions if backend == "cpu" else PRECISIONS
    if precision not in offered:
        raise ArdyError(
            f"the {backend} backend computes this model in {' or '.join(offered)}, not {precision!r}"
        )
    threads = request.threads or default_threads(backend, family.most_threads)
    if backend == "onnxruntime":
        from ardy_rt.backends.onnxruntime_runner import OnnxRuntimeRunner

        runner = OnnxRuntimeRunner(family.graphs(precision), threads)
        native = family.on_graphs(_core.GraphRuntime(runner, None))
    elif backend == "tensorrt":
        gpu = _core.current_gpu()
        native = family.on_graphs(_core.GraphRuntime(_tensorrt_runner(family, precision, gpu), gpu))
    else:
        native = family.on_native(_core.NativeTarget(backend, precision, threads))
    if backend != "cpu":
        # Only running a window shows that a backend works. The first clip then finds its capture ready.
        _core.warm_up(native)
    return native
