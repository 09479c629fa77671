"""The most that this machine was seen to multiply, and to read, in a second."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits

_SIDE = 2048
_MEMORY_BYTES = 2**30  # far more than any cache


class Ceilings(NamedTuple):
    flops: float
    bytes: float


def _best_seconds(*works: Callable[[], object]) -> float:
    times = []
    for work in works:
        for _ in range(8):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return min(times)


def measure_ceilings(threads: int) -> Ceilings:
    """The best single run of NumPy's and PyTorch's libraries, so that shares of it err on the low side."""
    square, product = np.ones((2, _SIDE, _SIDE), np.float32)
    tall = np.ones((_MEMORY_BYTES // 4 // _SIDE, _SIDE), np.float32)
    tensor, result = torch.from_numpy(square), torch.from_numpy(product)
    with threadpool_limits(threads, "blas"):
        multiply = _best_seconds(
            lambda: np.matmul(square, square, out=product), lambda: torch.mm(tensor, tensor, out=result)
        )
        read = _best_seconds(lambda: tall @ square[0], torch.from_numpy(tall).sum)
    return Ceilings(2 * _SIDE**3 / multiply, _MEMORY_BYTES / read)
