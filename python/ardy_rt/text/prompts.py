"""Finds the embedding of a prompt: in a bank if it is there, and otherwise from the text encoder."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ardy_rt import _core
from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError, UnfamiliarPromptWarning, UnknownPromptError, warn
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.limits import LONGEST_PROMPT, check_limit
from ardy_rt.text.actions import Vocabulary
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import TextEncoder
from ardy_rt.text.familiarity import Familiarity

Prompt = str | NDArray[np.floating[Any]] | Sequence[float] | None

_NO_PROMPT = np.zeros(0, np.float32)


def check_text(prompt: str) -> None:
    check_limit("the prompt", len(prompt), "characters", LONGEST_PROMPT)
    if any("\ud800" <= character <= "\udfff" for character in prompt):
        raise ArdyError("the prompt is not valid Unicode text")


class Prompts:
    """Earlier `banks` win. With `familiarity`, a newly encoded prompt that is far from training gives a warning."""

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
        self._load_encoder = cache(encoder.load)
        self._encode = lru_cache(maxsize=1024)(self._encode_anew)
        self._lock = threading.Lock()

    def stored(self, prompt: Prompt, nearest: bool = False) -> Floats | None:
        """The embedding [E], empty for no prompt, if it needs no encoder. Raises if `prompt` is not a prompt."""
        if prompt is None:
            return _NO_PROMPT
        if not isinstance(prompt, str):
            shape = (1, self._size) if getattr(prompt, "ndim", 1) == 2 else (self._size,)
            given = numbers("a prompt that is not text", prompt, *shape).astype(np.float32).ravel()
            return self._code(given, "that embedding", nearest)
        check_text(prompt)
        text = self.encoder.normalise(prompt)
        if not text:
            return _NO_PROMPT
        for bank in self._banks:
            if (found := bank.get(text)) is not None:
                return self._code(found, repr(text), nearest)
        action = self.vocabulary and self.vocabulary.stored(text)
        return action.code if action else None

    def _code(self, embedding: Floats, subject: str, nearest: bool) -> Floats:
        if self.vocabulary is None or not embedding.any():
            return embedding
        match = self.vocabulary.match(embedding)
        if not (match.understood or nearest):
            raise UnknownPromptError(match.refusal(subject), match.nearest)
        return self.vocabulary.with_layers[match.nearest[0]].code

    def embed(self, prompt: Prompt, nearest: bool = False) -> Floats:
        """The embedding [E], empty for no prompt. Loads the encoder if it must."""
        stored = self.stored(prompt, nearest)
        if stored is not None:
            return stored
        assert isinstance(prompt, str)
        with self._lock:
            return self._code(self._encode(self.encoder.normalise(prompt)), repr(prompt), nearest)

    def _encode_anew(self, text: str) -> Floats:
        try:
            encode = self._load_encoder()
        except ArdyError as error:
            raise ArdyError(
                f"{text!r} is not a stored prompt, so it needs the text encoder: {error}"
            ) from error
        embedding = encode(text)
        if self._familiarity and (nearest := self._familiarity.nearest_if_unfamiliar(text, embedding)):
            known = ", ".join(map(repr, nearest))
            message = (
                f"{text!r} is far from anything this model was trained on; the nearest it knows: {known}"
            )
            warn(message, UnfamiliarPromptWarning)
        return embedding
