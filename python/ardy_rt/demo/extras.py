"""The crowd that wanders around the character whom the user directs."""

import math
from dataclasses import dataclass, field

import numpy as np

from ardy_rt._core import Poses
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.model import Model

MOST_EXTRAS = 100

_CLEARING = 2.2  # metres around the centre where nobody starts or aims
_AREA_EACH = 3.0  # m²
_WIDEST_TURN = 1.0  # radians around the centre on one errand, so that nobody cuts across the clearing
_PASTIMES = ("dance", "look around")
_PASTIME_SHARE = 0.2
# The rest are in m/s. Each prompt is used up to its speed.
_GAITS = {"stand still": 0.3, "walk": 1.8, "jog": 2.6, "run": 3.6, "sprint": 5.0}
_STROLL, _DRIFT, _CATCHING_UP = 1.2, 0.5, 1.5  # relative to the centre
_NOTICED_CHANGE = 0.5


@dataclass
class _Errand:
    until: float  # on the crowd's clock
    given: float = -math.inf
    centre_velocity: Doubles = field(default_factory=lambda: np.zeros(2))


class Extras:
    """Grows or shrinks to `wanted` members, who travel with a moving centre and wander within `radius` of it."""

    def __init__(self, model: Model, realtime: bool) -> None:
        self.crowd = model.crowd(0, "walk", capacity=MOST_EXTRAS, realtime=realtime)
        self.wanted = 0
        self._random = np.random.default_rng(0)
        self._errands: list[_Errand] = []

    @property
    def radius(self) -> float:
        return math.sqrt(_CLEARING**2 + max(self.wanted, 10) * _AREA_EACH / math.pi)

    def advance(self, dt: float, centre: Doubles, velocity: Doubles) -> Poses:
        """Plays `dt` seconds. `centre` and its `velocity` are (x, z)."""
        while len(self.crowd) > self.wanted:
            self.crowd.remove(self.crowd[-1])
            self._errands.pop()
        # Joining waits for first frames, so a whole crowd at once would freeze the picture.
        if len(self.crowd) < self.wanted:
            self.crowd.add(position=centre + self._spot(0, math.pi), heading=math.atan2(*velocity))
            self._errands.append(_Errand(self.crowd.time))
        poses, now = self.crowd.advance(dt), self.crowd.time
        for index, errand in enumerate(self._errands):
            is_stale = (
                now > errand.given + 0.3 and math.dist(errand.centre_velocity, velocity) > _NOTICED_CHANGE
            )
            if is_stale or errand.until <= now:
                self._redirect(index, poses.positions[index, 0, ::2] - centre, velocity)
        return poses

    def _spot(self, bearing: float, spread: float) -> Doubles:
        """Any offset from the centre that is within `spread` radians of `bearing`."""
        radius = math.sqrt(self._random.uniform(_CLEARING**2, self.radius**2))
        angle = bearing + self._random.uniform(-spread, spread)
        return np.array([radius * math.sin(angle), radius * math.cos(angle)])

    def _redirect(self, index: int, offset: Doubles, centre_velocity: Doubles) -> None:
        """`offset` is from the centre to the member."""
        member, now, seconds = self.crowd[index], self.crowd.time, self._random.uniform(2, 4)
        self._errands[index] = _Errand(now + seconds, now, centre_velocity.copy())
        is_outside = math.hypot(*offset) > self.radius
        is_travelling = math.hypot(*centre_velocity) > _NOTICED_CHANGE
        if not (is_outside or is_travelling) and self._random.random() < _PASTIME_SHARE:
            member.set_prompt(str(self._random.choice(_PASTIMES)))
            member.steer(None)
            return
        pace = _CATCHING_UP if is_outside else _DRIFT if is_travelling else _STROLL
        way = self._spot(math.atan2(*offset), _WIDEST_TURN) - offset
        velocity = centre_velocity + way / max(math.hypot(*way) / pace, seconds)
        velocity /= max(math.hypot(*velocity) / _GAITS["sprint"], 1)
        gait = next((gait for gait, most in _GAITS.items() if math.hypot(*velocity) <= most), "sprint")
        member.set_prompt(gait)
        member.steer((0, 0) if gait == "stand still" else velocity)
