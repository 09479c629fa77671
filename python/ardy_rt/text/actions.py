"""The actions that a model knows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType

from ardy_rt import _core
from ardy_rt.geometry.skeleton import Floats

# NAME+walking is the action NAME on a straight walk.
WALKING = "+walking"


@dataclass(frozen=True)
class Action:
    """One of `Model.actions`."""

    name: str
    prompt: str  # its plainest wording
    kind: str  # "hold", "once", "gait" or "posture"
    seconds: float | None  # how long a one-shot takes
    while_moving: bool  # it goes on while the character is steered, or follows a path
    in_place: bool  # it neither travels nor turns, so clean-up anchors it
    code: Floats = field(repr=False, compare=False)  # what the network takes as its text


class Vocabulary:
    """A model's action table. `normalise` gives the form in which texts are compared."""

    def __init__(self, table: _core.ActionTable, normalise: Callable[[str], str]) -> None:
        self.match = table.match
        self._table, self._normalise = table, normalise

    @cached_property
    def with_layers(self) -> dict[str, Action]:
        actions = {}
        for own in self._table.all():
            code, seconds = own.code, round(own.seconds, 2) or None
            code.flags.writeable = False
            actions[own.name] = Action(
                own.name, own.prompt, own.kind, seconds, own.while_moving, own.in_place, code
            )
        return actions

    @cached_property
    def actions(self) -> Mapping[str, Action]:
        return MappingProxyType(
            {name: own for name, own in self.with_layers.items() if not name.endswith(WALKING)}
        )

    @cached_property
    def _names(self) -> dict[str, str]:
        # Names win over wordings, and an earlier action over a later one.
        actions = [(own.name, own.wordings) for own in reversed(self._table.all())]
        by_wording = {text: name for name, wordings in actions for text in wordings}
        return by_wording | {self._normalise(name): name for name, _ in actions}

    def stored(self, text: str) -> Action | None:
        """The action that has `text`, once normalised, as its name or as a stored wording."""
        name = self._names.get(text)
        return None if name is None else self.with_layers[name]
