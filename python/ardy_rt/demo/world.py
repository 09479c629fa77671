"""What happens in the demo, apart from how it is shown. Metres, Y up; ground positions are (x, z)."""

import math
from collections import deque
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.constraints import Waypoint
from ardy_rt.demo.extras import Extras
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.model import Model
from ardy_rt.motion import Motion

FPS = 30
RECORDED_SECONDS = 30
FIRST_PROMPT = "walk"
FURTHEST_CLICK = 30.0  # metres

_SLOWEST_APPROACH = 0.5  # m/s
_TURNING_SECONDS = 0.7
_FOCUS_HALF_LIFE = 0.12  # seconds. It smooths the hips' sway, and leaves a sprinter 0.7 m ahead


def floor_point(origin: ArrayLike, direction: ArrayLike) -> Doubles | None:
    """Where a ray [3] meets the floor, as (x, z). None if it points away."""
    start, way = np.asarray(origin, np.float64), np.asarray(direction, np.float64)
    return start[::2] - way[::2] * start[1] / way[1] if start[1] * way[1] < 0 else None


class World:
    """The lead, whom the user directs, and the extras. `focus` trails the lead, for the camera."""

    def __init__(self, model: Model, realtime: bool = True) -> None:
        self.model = model
        # A stream of its own, so that the lead's commands never queue behind the crowd's.
        self.lead = model.stream(FIRST_PROMPT, realtime=realtime)
        self.extras = Extras(model, realtime)
        self.waypoints: list[Waypoint] = []
        self.focus = np.zeros(2)
        self.pose = self.lead.advance(0)
        self._velocity = np.zeros(2)  # the focus's
        self.extra_poses = self.extras.advance(0, self.focus, self._velocity)
        self._steered = False
        self._recent = deque([self.pose], RECORDED_SECONDS * FPS)

    def step(self) -> None:
        """Plays 1 / FPS seconds."""
        self.pose = self.lead.advance(1 / FPS)
        self._recent.append(self.pose)
        self.waypoints = [waypoint for waypoint in self.waypoints if waypoint.time > self.lead.time]
        share = 1 - 0.5 ** (1 / FPS / _FOCUS_HALF_LIFE)
        move = (self.pose.positions[0, ::2] - self.focus) * share
        self.focus += move
        self._velocity += (move * FPS - self._velocity) * share
        self.extra_poses = self.extras.advance(1 / FPS, self.focus, self._velocity)

    @property
    def underruns(self) -> int:
        return self.lead.underruns + self.extras.crowd.underruns

    @property
    def prompt(self) -> str:
        return self.lead.text

    def set_prompt(self, text: str) -> None:
        """Takes over from waypoints, but not from the steering."""
        self.lead.set_prompt(text)
        self._drop_waypoints()
        if not self._steered:
            self.lead.steer(None)

    def steer(self, direction: float, speed: float, facing: float | None) -> None:
        """Replaces any waypoints. `direction` and `facing` are headings, and `speed` is m/s."""
        self.lead.steer((speed * math.sin(direction), speed * math.cos(direction)), facing)
        self._steered = True
        self._drop_waypoints()

    def let_go(self) -> None:
        if self._steered:
            self.lead.steer(None)
        self._steered = False

    def walk_to(self, place: ArrayLike, speed: float, after_the_others: bool = False) -> None:
        """Goes to `place`, or FURTHEST_CLICK towards it, at about `speed` m/s, and stays there."""
        if not after_the_others:
            self._drop_waypoints()
        last = self.waypoints[-1] if self.waypoints else Waypoint(self.lead.time, self.pose.positions[0, ::2])
        start = np.asarray(last.position, np.float64)
        way = np.asarray(place, np.float64) - start
        way *= FURTHEST_CLICK / max(math.hypot(*way), FURTHEST_CLICK)
        seconds = math.hypot(*way) / max(speed, _SLOWEST_APPROACH) + _TURNING_SECONDS
        waypoint = Waypoint(last.time + seconds, start + way)
        self.lead.add(waypoint)
        self.lead.steer((0, 0))  # takes over after the last waypoint
        self._steered = False
        self.waypoints.append(waypoint)

    def change_pace(self, speed: float) -> None:
        """Goes on to the same waypoints, at about `speed` m/s."""
        for index, waypoint in enumerate(self.waypoints.copy()):
            self.walk_to(waypoint.position, speed, after_the_others=index > 0)

    def _drop_waypoints(self) -> None:
        self.lead.clear()
        self.waypoints = []

    def recording(self) -> Motion:
        """The lead's last RECORDED_SECONDS, moved to start above the origin. Any thread may call this."""
        poses = self._recent.copy()
        roots = np.array([pose.positions[0] for pose in poses])
        rotations, contacts = [pose.rotations for pose in poses], [pose.contacts for pose in poses]
        return Motion(
            self.model.skeleton, FPS, roots - roots[0] * (1, 0, 1), rotations, contacts, text=self.prompt
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.lead.close()
        self.extras.crowd.close()
