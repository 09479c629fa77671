"""The streams that batches are cut from, which are renewed while training runs.

Streams are numbered, and each is spliced from a seed of its own. At step s the pool holds the `size` streams from
number s * `fresh` on, with stream n in row n % `size`. So nothing depends on timing or on who splices, and a run
that resumes can splice the same pool again.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice

import numpy as np
import torch
from tqdm import tqdm

from ardy_rt import ArdyError
from ardy_train.data.streams import Arrays, Streams

Splice = Callable[[int], Arrays]  # from a stream's number

_WORTH_A_PROCESS = 100  # streams
_MOST_PROCESSES = 61  # Windows allows a pool no more
_STREAMS_PER_TASK = 8
_TASKS_AHEAD = 4  # for each process
_ROWS_PER_COPY = 64

_splice: Splice  # in a splicing process


def _start_process(splice: Splice) -> None:
    global _splice
    _splice = splice
    gc.freeze()  # a forked process must not free what its parent holds on a GPU
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        """An orphan would keep the run's folder locked."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _splice_all(numbers: Iterable[int]) -> list[Arrays]:
    return [_splice(number) for number in numbers]


def _in_order(splice: Splice, numbers: range, cores: int) -> Generator[Arrays, None, None]:
    """Processes, if they are worth starting, work a little ahead of the caller."""
    processes = min(cores, len(numbers) // _WORTH_A_PROCESS, _MOST_PROCESSES)
    if processes < 2:
        yield from map(splice, numbers)
        return
    pool = ProcessPoolExecutor(processes, initializer=_start_process, initargs=(splice,))
    try:
        tasks = (
            pool.submit(_splice_all, numbers[first : first + _STREAMS_PER_TASK])
            for first in range(0, len(numbers), _STREAMS_PER_TASK)
        )
        ahead = deque(islice(tasks, processes * _TASKS_AHEAD))
        while ahead:
            ahead.extend(islice(tasks, 1))
            yield from ahead.popleft().result()
    except BrokenProcessPool as error:
        raise ArdyError("a process that splices streams was killed, perhaps for want of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


class StreamPool:
    """`streams` keeps its tensors, which a CUDA graph reads. It begins as at the first of `steps`."""

    def __init__(
        self,
        splice: Splice,
        size: int,
        fresh: int,
        steps: range,
        device: torch.device,
        cores: int = 1,
        name: str = "splicing",
    ) -> None:
        self._size, self._fresh, self._next = size, fresh, steps.start * fresh
        self._coming = _in_order(splice, range(self._next, steps.stop * fresh + size), cores)
        first = next(self._coming)
        like = {field: torch.from_numpy(array) for field, array in first.items()}
        self.streams = Streams(
            **{field: each.new_empty((size, *each.shape), device=device) for field, each in like.items()}
        )
        rest = islice(self._coming, size - 1)
        self._take(tqdm(chain([first], rest), name, size, False, unit="stream", delay=1, disable=None))

    def _take(self, streams: Iterable[Arrays]) -> None:
        waiting = iter(streams)
        while rows := list(islice(waiting, min(_ROWS_PER_COPY, self._size - self._next % self._size))):
            at = slice(self._next % self._size, self._next % self._size + len(rows))
            stacked = {name: torch.from_numpy(np.stack([row[name] for row in rows])) for name in rows[0]}
            for name, tensor in vars(self.streams).items():
                tensor[at].copy_(stacked[name])
            self._next += len(rows)

    def advance(self, step: int) -> None:
        """Waits for the streams that have entered by `step`."""
        self._take(islice(self._coming, step * self._fresh + self._size - self._next))

    def close(self) -> None:
        self._coming.close()
