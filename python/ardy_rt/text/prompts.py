"""Turns a prompt into what the network takes, through the banks, the action table and the text encoder."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ardy_rt import _core
from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError, UnfamiliarPromptWarning, warn
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.limits import LONGEST_PROMPT, check_limit
from ardy_rt.text import english
from ardy_rt.text.actions import Vocabulary
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import Encode, TextEncoder
from ardy_rt.text.familiarity import Familiarity
from ardy_rt.text.plan import NO_PROMPT, Part, Plan
from ardy_rt.text.understanding import Reader

Prompt = str | NDArray[np.floating[Any]] | Sequence[float] | None


class _NoEncoderError(ArdyError):
    pass


def _refuse_to_encode(text: str) -> Floats:
    raise _NoEncoderError(text)


def check_text(prompt: str) -> None:
    check_limit("the prompt", len(prompt), "characters", LONGEST_PROMPT)
    if any("\ud800" <= character <= "\udfff" for character in prompt):
        raise ArdyError("the prompt is not valid Unicode text")


class Prompts:
    """Earlier `banks` win, and a bank's head takes the encoder's place.

    With `familiarity`, an encoded prompt that is far from training gives a warning.
    """

    def __init__(
        self,
        encoder: TextEncoder,
        size: int,
        banks: Sequence[PromptBank],
        familiarity: Familiarity | None = None,
        table: _core.ActionTable | None = None,
    ) -> None:
        for bank in banks:
            if (bank.encoder, bank.embeddings.shape[1]) != (encoder.name, size):
                raise ArdyError(
                    f"a prompt bank holds {bank.encoder!r} embeddings of {bank.embeddings.shape[1]} values, "
                    f"but this model needs {encoder.name} embeddings of {size}"
                )
        self.encoder = encoder
        self.vocabulary = Vocabulary(table, encoder.normalise) if table and table.all() else None
        self._size, self._banks, self._familiarity = size, list(banks), familiarity
        self._load_encoder = cache(next((bank.head for bank in banks if bank.head), encoder).load)
        self._encode = lru_cache(maxsize=1024)(self._encode_anew)
        self._lock = threading.Lock()

    def plan(self, prompt: Prompt, nearest: bool = False) -> Plan:
        """Loads the encoder if it must. With `nearest`, what the model cannot do gives way to what it can."""
        try:
            return self.plan_with(self.encode, prompt, nearest)
        except _NoEncoderError:
            # A bank that was made for another model has whole prompts, and not their parts.
            assert isinstance(prompt, str)
            text = self.encoder.normalise(prompt)
            if (whole := self._banked(text)) is None or english.forbids(text):
                raise
            return self.plan_with(self.encode, whole, nearest)

    def stored_plan(self, prompt: Prompt, nearest: bool = False) -> Plan | None:
        """As `plan`, but None if that needs the encoder."""
        try:
            return self.plan_with(_refuse_to_encode, prompt, nearest)
        except _NoEncoderError:
            return None

    def embed(self, prompt: Prompt) -> Floats:
        """What the network takes [E] for the first thing that `prompt` asks for. It is empty for no prompt."""
        return self.plan(prompt).parts[0].embedding

    def stored(self, prompt: Prompt) -> Floats | None:
        """As `embed`, but None if that needs the encoder."""
        plan = self.stored_plan(prompt)
        return plan.parts[0].embedding if plan else None

    def plan_with(self, encode: Encode, prompt: Prompt, nearest: bool) -> Plan:
        """`encode` gets each text that is in no bank."""
        given = self._checked(prompt)
        if not (given if isinstance(given, str) else given.any()):
            return Plan([Part(NO_PROMPT if isinstance(given, str) else given)])
        if self.vocabulary:
            steps = Reader(self.vocabulary, self._banked, encode).steps(given, nearest)
            parts = [Part(*self.vocabulary.played_as(step), step) for step in steps]
            return Plan(parts, self.vocabulary.rest.code if self.vocabulary.rest else NO_PROMPT)
        if isinstance(given, str):
            banked = self._banked(given)
            given = encode(given) if banked is None else banked
        return Plan([Part(given)])

    def _checked(self, prompt: Prompt) -> str | Floats:
        if prompt is None:
            return ""
        if not isinstance(prompt, str):
            shape = (1, self._size) if getattr(prompt, "ndim", 1) == 2 else (self._size,)
            return numbers("a prompt that is not text", prompt, *shape).astype(np.float32).ravel()
        check_text(prompt)
        text = self.encoder.normalise(prompt)
        if self.vocabulary and not self.vocabulary.stored(text):
            return self.encoder.normalise(english.in_words(prompt))
        return text

    def _banked(self, text: str) -> Floats | None:
        return next((found for bank in self._banks if (found := bank.get(text)) is not None), None)

    def encode(self, text: str) -> Floats:
        """The encoder's embedding [E] of normalised text."""
        with self._lock:
            embedding = self._encode(text)
        if self._familiarity and (nearest := self._familiarity.nearest_if_unfamiliar(text, embedding)):
            known = ", ".join(map(repr, nearest))
            message = (
                f"{text!r} is far from anything this model was trained on; the nearest it knows: {known}"
            )
            warn(message, UnfamiliarPromptWarning)
        return embedding

    def _encode_anew(self, text: str) -> Floats:
        try:
            encode = self._load_encoder()
        except ArdyError as error:
            raise _NoEncoderError(
                f"{text!r} is not a stored prompt, so it needs the text encoder: {error}"
            ) from error
        return encode(text)
