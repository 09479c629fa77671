"""The demo's main loop."""

import itertools
import time
import warnings
from contextlib import closing

from ardy_rt.demo.latency import LatencyProbe
from ardy_rt.demo.panel import Panel
from ardy_rt.demo.server import LoopbackServer
from ardy_rt.demo.view import View
from ardy_rt.demo.world import FPS, World
from ardy_rt.errors import UnfamiliarPromptWarning

_FIRST_CROWD = 5
_STATUS_FRAMES = FPS // 2
_LONGEST_CATCH_UP = 0.1  # seconds; after a longer stall the motion resumes where it stopped


def play(world: World, server: LoopbackServer) -> None:
    """Runs until the process ends. The world pauses while no page is open."""
    world.extras.wanted = _FIRST_CROWD
    view, panel = View(server, world), Panel(server, world)
    view.draw()
    with closing(LatencyProbe(world.model)) as probe, warnings.catch_warnings():
        warnings.showwarning = panel.warn
        warnings.filterwarnings("always", category=RuntimeWarning, module="ardy_rt")
        warnings.simplefilter("always", UnfamiliarPromptWarning)
        print(f"Open {server.url} in a browser. Ctrl-C stops the demo.", flush=True)
        due, busy = time.perf_counter(), 0.0
        for frame in itertools.count(1):
            time.sleep(max(0.0, due - time.perf_counter()))
            start = time.perf_counter()
            due = max(due, start - _LONGEST_CATCH_UP) + 1 / FPS
            panel.obey()
            if server.get_clients():
                world.step()
                view.draw()
            busy += time.perf_counter() - start
            if frame % _STATUS_FRAMES == 0:
                panel.show_status(probe.seconds, busy / _STATUS_FRAMES)
                busy = 0.0
