"""From a prompt to the actions that it asks for. docs/prompts.md describes what a user may write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ardy_rt import _core
from ardy_rt.errors import UnknownPromptError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.text import english
from ardy_rt.text.actions import Action, Step, Vocabulary

# Scores, where a stored wording has 1. Below the first, words are taken to describe and not to ask.
_ASKS, _SURE = 0.55, 0.7
# By which the items of a list must beat the list as a whole.
_LIST_MARGIN = 0.08
_OTHER_SIDE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class _Reading:
    """What some words ask for. With a `refusal`, `steps` are only the nearest that the model can do."""

    steps: list[Step]
    score: float
    refusal: UnknownPromptError | None = None
    near: Sequence[str] = ()

    @property
    def action(self) -> Action:
        return self.steps[0].action


def _mean_score(readings: Sequence[_Reading]) -> float:
    return sum(reading.score for reading in readings) / len(readings)


def _joined(readings: Sequence[_Reading]) -> _Reading:
    return _Reading(
        [step for reading in readings for step in reading.steps],
        _mean_score(readings),
        next((reading.refusal for reading in readings if reading.refusal), None),
    )


class Reader:
    """`banked` gives a text's embedding if a bank has it, and `encode` gives any text's."""

    def __init__(
        self, vocabulary: Vocabulary, banked: Callable[[str], Floats | None], encode: Callable[[str], Floats]
    ) -> None:
        self._vocabulary, self._banked, self._encode = vocabulary, banked, encode

    def steps(self, prompt: str | Floats, nearest: bool) -> list[Step]:
        """For an embedding, or for normalised text. Unless `nearest`, raises if the model cannot do it all."""
        if isinstance(prompt, str):
            reading = self._sequence(prompt)
        else:
            reading = self._matched(self._vocabulary.match(prompt), "that embedding")
        if reading.refusal and not nearest:
            raise reading.refusal
        return reading.steps

    def _is_stored(self, text: str) -> bool:
        return self._vocabulary.stored(text) is not None

    def _asks(self, text: str) -> bool:
        return english.forbids(text) or self._list(text).score >= _SURE

    def _sequence(self, text: str) -> _Reading:
        if self._is_stored(text):
            return self._action(text)
        parts = [english.negated(part, self._is_stored) for part in english.in_order(text, self._asks)]
        if not any(part.wanted or part.forbidden for part in parts):
            return self._action(text)
        # In "don't run. Walk", the first sentence is no step, and it holds for the second.
        always = [each for part in parts if not part.wanted for each in part.forbidden]
        wanted = [part for part in parts if part.wanted] or [english.Negated("", [])]
        return _joined([self._without(part.wanted, part.forbidden + always, text) for part in wanted])

    def _without(self, wanted: str, forbidden: Sequence[str], text: str) -> _Reading:
        rest = self._vocabulary.rest
        reading = self._list(wanted) if wanted else None
        if reading and not english.side_of(wanted) and (side := english.side_of(" ".join(forbidden))):
            reading = self._on_side(reading, _OTHER_SIDE[side])
        meant = [self._action(each) for each in forbidden]
        # A few words such as "much effort" forbid no action, though they are nearest to some.
        least = min(reading.score, _SURE) if reading else _SURE
        banned = {each.action for each in meant if each.score >= least and not each.refusal}
        if reading and not any({step.action, step.gait} & banned for step in reading.steps):
            return reading
        refusal = UnknownPromptError(f"{text!r} says what not to do, and leaves this model nothing to play")
        if rest is None or rest in banned:
            raise refusal
        return _Reading([Step(rest)], 1, refusal if reading else None)

    def _list(self, text: str, separators: Sequence[str] = (", ", " and ")) -> _Reading:
        """Commas and "and" also join the halves of one action, so a list must read better than the whole does."""
        if not separators or self._is_stored(text):
            return self._clause(text)
        items = english.listed(text, separators[0])
        if len(items) < 2:
            return self._list(text, separators[1:])
        readings = [self._list(item, separators[1:]) for item in items]
        asked = [
            (item, reading) for item, reading in zip(items, readings, strict=True) if reading.score >= _ASKS
        ]
        if any(reading.score < 1 for reading in readings):
            whole = self._list(text, separators[1:])
            if len(asked) < 2 or _mean_score([reading for _, reading in asked]) < whole.score + _LIST_MARGIN:
                return whole
        elif separators[0] == " and " and len(readings) == 2:
            # A bare "run and shoot" means both at once.
            gait, top = (reading.action for reading in readings)
            if top.kind == "hold" and (step := self._vocabulary.layered(top, gait)):
                return _Reading([step], 1)
        # "Punch, punch" is two punches, but other words for the same action go on describing it.
        fresh = [
            own
            for (last, before), (item, own) in pairwise(asked)
            if item == last or own.steps != before.steps
        ]
        return _joined([asked[0][1], *fresh])

    def _clause(self, text: str) -> _Reading:
        if self._is_stored(text):
            return self._action(text)
        text, seconds, times = english.with_length(text)
        if times == 0:
            raise UnknownPromptError(
                f"{text!r} is asked for no times, which leaves this model nothing to play"
            )
        reading = self._layered(text)
        return replace(reading, steps=[replace(step, seconds=seconds, times=times) for step in reading.steps])

    def _layered(self, text: str) -> _Reading:
        sides = None if self._is_stored(text) else english.at_once(text)
        if sides is None:
            return self._action(text)
        top, base = self._action(sides[0]), self._action(sides[1])
        if top.action.kind == "gait" and base.action.kind != "gait":
            top, base = base, top
        is_explicit, score = sides[2], min(top.score, base.score)
        if score < (_ASKS if is_explicit else _SURE) or top.action == base.action:
            return self._action(text)
        if refused := next((each for each in (top, base) if each.refusal), None):
            return refused if is_explicit else self._action(text)
        if base.action == self._vocabulary.rest:
            return top
        if step := self._vocabulary.layered(top.action, base.action):
            return _Reading([step], score)
        whole = self._action(text)
        # One action may be both, as a running jump is, or the two sides may describe the same thing.
        are_alike = top.action.name in base.near or base.action.name in top.near
        if (
            not is_explicit
            or are_alike
            or (whole.score >= _ASKS and whole.action not in (top.action, base.action))
        ):
            return whole
        message = f"this model cannot {top.action.prompt!r} and {base.action.prompt!r} at once; join them with 'then'"
        return replace(top, refusal=UnknownPromptError(message, [top.action.name, base.action.name]))

    def _action(self, text: str) -> _Reading:
        """All of `text` as one action. A user's bank comes before the model's own wordings."""
        embedding = self._banked(text)
        if embedding is None and (step := self._vocabulary.stored(text)):
            return _Reading([step], 1)
        reading = self._matched(
            self._vocabulary.match(self._encode(text) if embedding is None else embedding), repr(text)
        )
        # An encoder hardly tells left from right, or forward from backward.
        action = reading.action
        if english.is_backward(text) and action.kind == "gait" and not english.is_backward(action.prompt):
            message = f"this model has no action for {text!r}: it can {action.prompt!r} only forward"
            return replace(reading, refusal=reading.refusal or UnknownPromptError(message, reading.near))
        return self._on_side(reading, english.side_of(text))

    def _on_side(self, reading: _Reading, side: str | None) -> _Reading:
        if side is None:
            return reading
        actions, other = self._vocabulary.actions, f"_{_OTHER_SIDE[side]}"
        twins = [
            actions.get(step.action.name.replace(other, f"_{side}"), step.action) for step in reading.steps
        ]
        steps = [replace(step, action=twin) for step, twin in zip(reading.steps, twins, strict=True)]
        return replace(reading, steps=steps)

    def _matched(self, match: _core.Match, subject: str) -> _Reading:
        steps = [self._vocabulary.step(name) for name in match.nearest]
        names = [step.name for step in steps]
        refusal = None if match.understood else UnknownPromptError(match.refusal(subject), names)
        return _Reading(steps[:1], match.score, refusal, names)
