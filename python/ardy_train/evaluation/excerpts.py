"""Samples of real motion in which no frame counts twice, either as itself or as its mirror image."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ardy_train.data.clip import Clip
from ardy_train.data.corpus import SHORTEST_SPAN, Corpus, Span

SHORTEST, LONGEST = SHORTEST_SPAN, 40  # frames
_TRIES = 20


def source_of(clip: Clip) -> bytes:
    """A digest that a clip shares with its copies and its mirror image."""
    sideless = np.abs(clip.root).tobytes() + np.sort(np.abs(clip.rotations), axis=1).tobytes()
    return hashlib.sha256(sideless).digest()


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Frames `start` to `stop` of `whole`, out of a `span` that shows `action`."""

    action: str
    whole: Clip
    source: bytes
    span: Span
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def take(self) -> str:
        return self.whole.name

    @property
    def odds(self) -> float:
        return self.span.odds

    @cached_property
    def clip(self) -> Clip:
        return self.whole.part(self.start, self.stop)

    def overlaps(self, other: "Excerpt") -> bool:
        return self.source == other.source and self.start < other.stop and other.start < self.stop

    def pieces(self) -> list["Excerpt"]:
        """Equal parts of at most `LONGEST` frames."""
        edges = np.linspace(self.start, self.stop, -(-len(self) // LONGEST) + 1).astype(int).tolist()
        return [replace(self, start=start, stop=stop) for start, stop in pairwise(edges)]

    def crop(self, length: int, random: np.random.Generator) -> "Excerpt":
        start = int(random.integers(self.start, self.stop - length + 1))
        return replace(self, start=start, stop=start + length)


Spans = dict[str, list[Excerpt]]
Wordings = dict[str, list[str]]


def captioned_spans(corpus: Corpus, without: Iterable[Clip] = ()) -> Spans:
    """The whole spans of each action that has a caption, except in copies or mirror images of `without`."""
    banned = set(map(source_of, without))
    sources = [source_of(clip) for clip in corpus.clips]
    spans = {
        name: [
            Excerpt(name, corpus.clips[span.clip], sources[span.clip], span, span.start, span.stop)
            for span in action.spans
            if span.stop - span.start >= SHORTEST and sources[span.clip] not in banned
        ]
        for name, action in corpus.actions.items()
        if action.captions and not action.gets_up  # its spans only show what follows
    }
    return {name: found for name, found in spans.items() if found}


def distinct(excerpts: Iterable[Excerpt], most_per_action: int) -> list[Excerpt]:
    """Those that overlap no earlier one."""
    kept: list[Excerpt] = []
    by_source: dict[bytes, list[Excerpt]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for excerpt in excerpts:
        neighbours = by_source[excerpt.source]
        if counts[excerpt.action] < most_per_action and not any(map(excerpt.overlaps, neighbours)):
            kept.append(excerpt)
            neighbours.append(excerpt)
            counts[excerpt.action] += 1
    return kept


def sample(spans: Iterable[Excerpt], most_per_action: int, random: np.random.Generator) -> list[Excerpt]:
    """Distinct pieces of `spans`, in an order that is random by their odds."""
    pieces = [piece for span in spans for piece in span.pieces()]
    order = np.argsort(random.exponential(size=len(pieces)) / [piece.odds for piece in pieces])
    return distinct((pieces[index] for index in order), most_per_action)


def matching_sample(
    lengths: Sequence[int], choices: Sequence[Sequence[Excerpt]], random: np.random.Generator
) -> list[Excerpt]:
    """A crop of each length, from the spans given for it. Crops overlap only where the spans run out."""
    chosen: list[Excerpt] = []
    for length, spans in zip(lengths, choices, strict=True):
        odds = np.array([max(len(span) - length + 1, 0) * span.odds for span in spans])
        for index in random.choice(len(spans), _TRIES, p=odds / odds.sum()):
            crop = spans[index].crop(length, random)
            if not any(map(crop.overlaps, chosen)):
                break
        chosen.append(crop)
    return chosen


def comparable_pairs(excerpts: Sequence[Excerpt]) -> list[tuple[int, int]]:
    """The indices of those that show one action in two different takes."""
    return [
        (index, earlier)
        for index, excerpt in enumerate(excerpts)
        for earlier, other in enumerate(excerpts[:index])
        if excerpt.action == other.action and excerpt.take != other.take
    ]
