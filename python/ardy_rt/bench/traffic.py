"""The commands that a game gives a busy crowd."""

import numpy as np

from ardy_rt.bench.scene import Scene
from ardy_rt.live.crowd import Crowd

_SECONDS_PER_ACTION = 4.0
_SPEEDS = {"walk": 1.3, "run": 3.0, "wave_right": 1.2, "jog": 2.2}  # m/s
_FASTEST_TURN = 0.8  # rad/s


class Traffic:
    """Each member is steered along a winding path of its own, and takes the next action every few seconds."""

    def __init__(self, scene: Scene, crowd: Crowd) -> None:
        self._crowd, self._prompts = crowd, scene.embeddings(list(_SPEEDS))
        self._speeds = np.array(list(_SPEEDS.values()))
        random = np.random.default_rng(0)
        self._bends = 2 * np.pi / random.uniform(4, 10, len(crowd))  # rad/s
        self._swings = random.choice([-_FASTEST_TURN, _FASTEST_TURN], len(crowd)) / self._bends
        self._delays = random.uniform(0, _SECONDS_PER_ACTION, len(crowd))
        self._actions = np.zeros(len(crowd), int)

    def command(self, seconds: float) -> None:
        actions = ((seconds + self._delays) / _SECONDS_PER_ACTION).astype(int) % len(_SPEEDS)
        rows = np.flatnonzero(actions != self._actions)
        self._crowd.set_prompts([self._prompts[action] for action in actions[rows]], rows)
        self._actions = actions
        headings = self._swings * np.sin(self._bends * seconds)
        self._crowd.steer(self._speeds[actions, None] * np.column_stack([np.sin(headings), np.cos(headings)]))
