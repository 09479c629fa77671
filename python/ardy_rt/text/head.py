"""A linear head on the sentence encoder, which stands in for a larger encoder."""

from typing import NamedTuple

from ardy_rt.geometry.skeleton import Floats
from ardy_rt.text.encoders import ENCODERS, MINILM, Encode

STUDENT = ENCODERS[MINILM]
STUDENT_SIZE = 384


class Head(NamedTuple):
    """`weight` [384, E] and `bias` [E]."""

    weight: Floats
    bias: Floats

    def apply(self, sentence_embeddings: Floats) -> Floats:
        return sentence_embeddings @ self.weight + self.bias

    def load(self) -> Encode:
        """Takes the place of `TextEncoder.load`."""
        encode = STUDENT.load()
        return lambda text: self.apply(encode(STUDENT.normalise(text)))
