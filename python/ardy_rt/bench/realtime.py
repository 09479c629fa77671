"""The measures that a game would take: characters play in real time, while a worker generates."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ardy_rt.bench.samples import FEWEST_SAMPLES
from ardy_rt.bench.scene import Scene
from ardy_rt.bench.traffic import Traffic
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.limits import MOST_MEMBERS
from ardy_rt.live.crowd import Crowd

TICK = 1 / 60
_VISIBLE = 1e-3  # metres
_LONGEST_ANSWER = 2.0  # seconds, or two windows if that is longer
_LONGEST_LAG = 0.1  # seconds that a game may fall behind its clock
_GOLDEN = (5**0.5 - 1) / 2


def _ticks(count: int) -> Iterator[float]:
    """Waits for each tick in turn, and yields how many seconds late it is."""
    start = time.perf_counter()
    for tick in range(count):
        early = start + tick * TICK - time.perf_counter()
        time.sleep(max(early, 0))
        yield max(-early, 0)


@dataclass
class Play:
    advances: list[float] = field(default_factory=list)
    answers: list[float] = field(default_factory=list)
    commands: int = 0
    underruns: int = 0

    def command(self, crowd: Crowd, prompt: Floats, due: int, undisturbed: Sequence[Floats]) -> None:
        """Gives the first member a prompt at tick `due`, and plays until it leaves its `undisturbed` poses.

        An underrun moves it from those too, so that is no answer.
        """
        given = None
        for tick, _ in enumerate(_ticks(len(undisturbed))):
            if tick == due:
                given = time.perf_counter()
                crowd[0].set_prompt(prompt)
            start = time.perf_counter()
            poses = crowd.advance(TICK)
            end = time.perf_counter()
            self.advances.append(end - start)
            if np.linalg.norm(poses[0].positions - undisturbed[tick], axis=1).max() > _VISIBLE:
                if given is not None and not crowd[0].underruns:
                    self.answers.append(end - given)
                break
        self.commands += 1
        self.underruns += crowd.underruns


def undisturbed_poses(scene: Scene) -> list[Floats]:
    """The first member's joint positions at each tick, for as long as a command and its answer may take."""
    seconds = scene.window_seconds + max(_LONGEST_ANSWER, 2 * scene.window_seconds)
    with scene.crowd(realtime=False, count=1) as crowd:
        return [crowd.advance(TICK)[0].positions for _ in range(round(seconds / TICK))]


def play_commands(scene: Scene, seconds: float) -> Play:
    """Each command gets a new crowd, whose motion without it is known. They fall all over a window."""
    play, undisturbed = Play(), undisturbed_poses(scene)
    end = time.perf_counter() + seconds
    while play.commands < FEWEST_SAMPLES or time.perf_counter() < end:
        due = int(play.commands * _GOLDEN % 1 * scene.window_seconds / TICK)
        with scene.crowd(realtime=True) as crowd:
            play.command(crowd, scene.prompts[1], due, undisturbed)
    return play


def keeps_up(scene: Scene, count: int, seconds: float) -> bool:
    """Whether a steered crowd plays without an underrun for `seconds`, and long enough to use up its head start."""
    with scene.crowd(realtime=True, count=count) as crowd:
        traffic, poses = Traffic(scene, crowd), None
        for tick, late in enumerate(_ticks(math.ceil(max(seconds, 3 * scene.window_seconds) / TICK))):
            traffic.command(tick * TICK)
            poses = crowd.advance(TICK, poses)
            if late > _LONGEST_LAG or (tick % 30 == 29 and crowd.underruns):
                return False
        return not crowd.underruns


def steered_pace(scene: Scene) -> float:
    """About how many members `keeps_up`, from how much faster than real time a far smaller crowd plays."""
    ticks, count = math.ceil(2 * scene.window_seconds / TICK), 1
    while True:
        with scene.crowd(realtime=False, count=count) as crowd:
            traffic, poses, start = Traffic(scene, crowd), None, time.perf_counter()
            for tick in range(ticks):
                traffic.command(tick * TICK)
                poses = crowd.advance(TICK, poses)
            pace = min(count * ticks * TICK / (time.perf_counter() - start), MOST_MEMBERS)
        if pace < 8 * count:
            return pace
        count = math.ceil(pace / 4)  # Larger batches are cheaper for each member, above all on a GPU.


def largest_passing(passes: Callable[[int], bool], guess: float) -> int:
    """A crowd's size that `passes`, within an eighth of one that does not; 0 if none does.

    A large crowd takes seconds to start and to play, so the search steps away from `guess` by an eighth at first.
    """
    passed, failed, size, stride = 0, math.inf, max(int(guess), 1), 9 / 8
    while passed < MOST_MEMBERS and failed - passed > max(1, passed // 8):
        size = min(size, MOST_MEMBERS)
        if passes(size):
            passed = size
        else:
            failed = size
        if failed == math.inf:
            size = max(int(size * stride), size + 1)
        elif passed == 0:
            size = min(math.ceil(size / stride), size - 1)
        else:
            size = int(passed + failed) // 2
        stride = min(stride**2, 2)
    return passed
