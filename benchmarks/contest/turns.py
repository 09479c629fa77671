"""Times contenders in turns, so that the machine's moods fall on all alike."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from contest.work import Contender

_TURN_SECONDS = 0.3
_WARM_UP_SECONDS = 0.05
_LONGEST_WAIT = 2.0


def _settle() -> None:
    """Waits until no thread of this process spins, as thread pools do for a while after their last task."""
    give_up = time.perf_counter() + _LONGEST_WAIT
    while time.perf_counter() < give_up:
        before = time.process_time()
        time.sleep(0.03)
        if time.process_time() - before < 0.002:
            return
    sys.exit(
        "a thread pool never stops spinning, and would slow its rivals: is OMP_WAIT_POLICY set to ACTIVE?"
    )


@contextmanager
def busy_neighbour() -> Iterator[None]:
    """Another process, which keeps one core busy."""
    loop = f"import os\nprint(flush=True)\nwhile os.getppid() == {os.getpid()}: sum(range(10000))"
    with subprocess.Popen([sys.executable, "-S", "-c", loop], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout is not None
            process.stdout.readline()
            yield
        finally:
            process.kill()


def _runs(contender: Contender, seconds: float) -> list[float]:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or not times:
        contender.run()
        times.append(time.perf_counter() - start)
    return times


def take_turns(contenders: Sequence[Contender], rounds: int) -> list[list[float]]:
    """The seconds of each contender's runs. Each must have run once already."""
    times: list[list[float]] = [[] for _ in contenders]
    for first in range(rounds):
        for offset in range(len(contenders)):
            index = (first + offset) % len(contenders)
            _settle()
            with contenders[index].surroundings():
                warm_up = _runs(contenders[index], _WARM_UP_SECONDS)
                # Work that outlasts a turn has long outgrown the caches, so it has nothing to warm.
                slow = warm_up[0] > _TURN_SECONDS / 2 and min(times[index], default=1) > _TURN_SECONDS / 2
                times[index] += warm_up if slow else _runs(contenders[index], _TURN_SECONDS)
    return times
