"""The actions that a model knows."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType

from ardy_rt import _core
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.skeleton import Floats

# NAME+walking is the action NAME on a straight walk.
WALKING = "+walking"

HAND_SHAPES = _core.HAND_SHAPES
RELAXED = ("relaxed", "relaxed")


def hand_shapes(text: str) -> tuple[str, str]:
    """The left and the right, from "BOTH" or "LEFT RIGHT"."""
    shapes = re.split(r"[\s,;/]+", text.strip().lower())
    if len(shapes) > 2 or not set(shapes) <= set(HAND_SHAPES):
        raise ArdyError(
            f"hands must be one of {', '.join(HAND_SHAPES)}, or the left's and the right's, not {text[:40]!r}"
        )
    return shapes[0], shapes[-1]


def has_words(name: str, prompt: str, words: str) -> bool:
    """Whether a search for `words` finds the action with this name and prompt."""
    return all(word in f"{name} {prompt}".lower() for word in words.lower().split())


@dataclass(frozen=True)
class Action:
    """One of `Model.actions`."""

    name: str
    prompt: str  # its plainest wording
    kind: str  # "hold", "once", "gait" or "posture"
    seconds: float | None  # how long a one-shot takes
    while_moving: bool  # it goes on while the character is steered, or follows a path
    in_place: bool  # it neither travels nor turns, so clean-up anchors it
    speed: float  # m/s of a plain gait, on which another action can be layered; else 0
    hands: tuple[str, str]  # the left's and the right's shape, on a rig with fingers
    code: Floats = field(repr=False, compare=False)  # what the network takes as its text


@dataclass(frozen=True)
class Step:
    """An action, with the `gait` that carries it if it is layered on one, and how long the prompt wants it."""

    action: Action
    gait: Action | None = None
    seconds: float | None = None
    times: float | None = None  # if the prompt says how often

    @property
    def is_one_shot(self) -> bool:
        """One that is asked for by time repeats instead."""
        return self.action.kind == "once" and self.seconds is None

    @property
    def count(self) -> int:
        return max(round(self.times or 1), 1)

    @property
    def name(self) -> str:
        return f"{self.action.name}+{self.gait.name}" if self.gait else self.action.name


class Vocabulary:
    """A model's action table. `normalise` gives the form in which texts are compared."""

    def __init__(self, table: _core.ActionTable, normalise: Callable[[str], str]) -> None:
        self.match = table.match
        self._table, self._normalise = table, normalise

    @cached_property
    def _all(self) -> dict[str, Action]:
        actions = {}
        for own in self._table.all():
            code, seconds = own.code, round(own.seconds, 2) or None
            code.flags.writeable = False
            actions[own.name] = Action(
                own.name,
                own.prompt,
                own.kind,
                seconds,
                own.while_moving,
                own.in_place,
                round(own.speed, 2),
                own.hands,
                code,
            )
        return actions

    @cached_property
    def actions(self) -> Mapping[str, Action]:
        return MappingProxyType({name: own for name, own in self._all.items() if not name.endswith(WALKING)})

    @cached_property
    def _names(self) -> dict[str, str]:
        # Names win over wordings, and an earlier action over a later one.
        actions = [(own.name, own.wordings) for own in reversed(self._table.all())]
        by_wording = {text: name for name, wordings in actions for text in wordings}
        return by_wording | {self._normalise(name): name for name, _ in actions}

    def stored(self, text: str) -> Step | None:
        """What `text`, once normalised, is the name or a stored wording of."""
        if name := self._names.get(text):
            return self.step(name)
        top, base = (self.actions.get(self._names.get(part, "")) for part in text.partition("+")[::2])
        return self.layered(top, base) if top and base else None

    def step(self, name: str) -> Step:
        """For a name in the table."""
        top = self.actions.get(name.removesuffix(WALKING)) if name.endswith(WALKING) else None
        return Step(top, self._walk) if top and self._walk else Step(self._all[name])

    @cached_property
    def _walk(self) -> Action | None:
        return self.actions.get(self._names.get("walk", ""))

    @cached_property
    def rest(self) -> Action | None:
        """What a character does who is only told what not to do."""
        return self.actions.get(self._names.get("stand still", ""))

    def _on_a_walk(self, action: Action, gait: Action | None) -> Action | None:
        return self._all.get(action.name + WALKING) if gait and gait is self._walk else None

    def layered(self, action: Action, gait: Action) -> Step | None:
        """None if the model cannot do both at once."""
        is_carried = action.while_moving and action.kind != "gait" and gait.speed > 0
        return Step(action, gait) if is_carried or self._on_a_walk(action, gait) else None

    def played_as(self, step: Step) -> tuple[Floats, float]:
        """The code to give the network, and the speed of the path that carries it, or 0."""
        if trained := self._on_a_walk(step.action, step.gait):
            return trained.code, 0
        return step.action.code, step.gait.speed if step.gait else 0
