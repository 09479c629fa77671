"""Everything that a stream can play: the corpus's actions, and the variants that are made from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ardy_rt.text.actions import WALKING
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import SHORTEST_SPAN, Action, Corpus, Kind, Span, stretches
from ardy_train.data.gaits import Profile, ordinary_gaits, profile, stays_in_place
from ardy_train.data.layering import layered_examples
from ardy_train.data.retiming import at_speeds, retimed
from ardy_train.data.settings import Splicing
from ardy_train.humanoid import FPS

NO_ACTION = -1

_FASTEST_TRANSITION = 1.7  # as a tempo
_WALKING_CAPTIONS = 24
_SHORTEST_LEGS = 30  # frames
_STOP_FRAMES = 26  # within which a run has to come to rest


@dataclass(frozen=True, eq=False)
class Move:
    """Spans that are played alike, under the action whose index is `label`."""

    name: str
    spans: Sequence[Span]
    weight: float = 0.0
    kind: Kind = "hold"
    label: int = NO_ACTION
    straightened: bool = False  # its drift in heading is taken out
    steered: bool = False  # it always comes with a path, which explains where the legs go
    gets_up: bool = False

    @property
    def single(self) -> bool:
        return self.kind == "once"


class Repertoire:
    """`actions` are the corpus's, with what is measured filled in, and then the layered ones on a walk."""

    def __init__(self, corpus: Corpus, settings: Splicing) -> None:
        self.clips = list(corpus.clips)
        profiles = {name: profile(corpus, action) for name, action in corpus.actions.items()}
        gaits = ordinary_gaits(corpus, profiles)
        self.actions = {
            name: replace(
                action, plain=bool(action.plain) or name in gaits, in_place=stays_in_place(corpus, action)
            )
            for name, action in corpus.actions.items()
        }
        for name, seen in profiles.items():
            if self.actions[name].plain and self.actions[name].kind == "gait" and seen.ahead:
                self.actions[name] = replace(self.actions[name], speed=seen.forward)
        own = {name: self._own_move(corpus, name, profiles[name]) for name in self.actions}
        self.moves = list(own.values())
        self.profiles = {move: profiles[name] for name, move in own.items()}
        self.plain = [move for name, move in own.items() if self.actions[name].plain]
        self.stand, self.walk, self.run = (own[name] if name else None for name in gaits)

        longest = settings.longest_transition * FPS
        self.descents = {
            own[name]: Move(name, self._hurried(corpus, action.enter, longest), kind="once")
            for name, action in self.actions.items()
            if action.enter
        }
        exits = dict.fromkeys(span for action in self.actions.values() for span in action.exit)
        self.rises = Move("rises", self._hurried(corpus, exits, longest)) if exits else None
        stops = [stop for clip in self._plain_clips() for stop in _stops(corpus, clip)]
        self.stops = Move("stops", stops) if stops else None

        self._add_steered(own)
        self._add_layered(corpus, own, settings.layer_examples)
        self.restride: Move | None = None
        self.corners: dict[Move, int] = {}  # with the side to which each turns
        self._add_retimed(corpus)

    @property
    def transitions(self) -> list[Move]:
        return [*self.descents.values(), *filter(None, (self.rises, self.stops))]

    def _own_move(self, corpus: Corpus, name: str, seen: Profile) -> Move:
        action = self.actions[name]
        if not action.captions:
            return Move(name, action.spans, action.weight, action.kind)
        spans = action.spans
        if action.kind == "gait" and not action.plain:
            # Its curves are shown only along a path.
            gentle = (span.where(np.abs(corpus.measures[span.clip].turn) < 0.45, 14) for span in spans)
            spans = [part for parts in gentle for part in parts] or spans
        return Move(
            name,
            spans,
            action.weight,
            action.kind,
            label=list(self.actions).index(name),
            straightened=action.kind != "hold" or not seen.turning,
            gets_up=action.gets_up,
        )

    def _added(self, clips: Iterable[Clip]) -> list[Span]:
        first = len(self.clips)
        self.clips += clips
        return [Span(index, 0, len(clip)) for index, clip in enumerate(self.clips[first:], first)]

    def _hurried(self, corpus: Corpus, spans: Iterable[Span], longest: float) -> list[Span]:
        kept = []
        for span in spans:
            tempo = min(len(span) / max(longest, 2 * SHORTEST_SPAN), _FASTEST_TRANSITION)
            kept += self._added([retimed(corpus.cut(span), tempo)]) if tempo > 1 else [span]
        return kept

    def _plain_clips(self) -> list[int]:
        return sorted({span.clip for move in self.plain for span in move.spans})

    def _add_steered(self, own: dict[str, Move]) -> None:
        for name, move in own.items():
            action = self.actions[name]
            if action.kind == "gait" and action.captions and not action.plain:
                self.moves.append(Move(name, action.spans, action.weight / 2, label=move.label, steered=True))
            if action.moving:
                kind: Kind = "once" if action.single else "hold"
                self.moves.append(
                    Move(name, action.moving, 3 * action.weight, kind, move.label, steered=True)
                )

    def _add_layered(self, corpus: Corpus, own: dict[str, Move], count: int) -> None:
        travel, walks = [], []
        for span in (span for move in self.plain for span in move.spans):
            m = corpus.measures[span.clip]
            straight = ~m.running & (np.abs(m.turn) < 0.3) & (np.abs(m.forward - 1.25) < 0.3)
            travel += span.where(m.upright & (m.forward > 0.45), _SHORTEST_LEGS)
            walks += span.where(m.upright & straight, _SHORTEST_LEGS)
        random = np.random.default_rng(0)
        for name, move in own.items():
            action, weight = self.actions[name], min(move.weight, 1)
            if not (action.layered and action.captions and travel):
                self.actions[name] = replace(action, layered=False)
                continue
            spans = self._added(layered_examples(random, corpus, action, travel, count))
            kind: Kind = "once" if action.single else "hold"
            self.moves.append(Move(name, spans, 0.5 * weight, kind, move.label, steered=True))
            if walks and name + WALKING not in self.actions:
                spans = self._added(layered_examples(random, corpus, action, walks, max(count * 2 // 5, 1)))
                kind = "once" if action.single else "gait"
                captions = [f"{caption} while walking" for caption in action.captions[:_WALKING_CAPTIONS]]
                self.moves.append(Move(name, spans, 0.3 * weight, kind, len(self.actions), straightened=True))
                self.actions[name + WALKING] = Action(
                    spans, captions, 0.3 * weight, kind, plain=False, hands=self.actions[name].hands
                )

    def _add_retimed(self, corpus: Corpus) -> None:
        """Uncaptioned gaits at tempos that capture seldom has."""
        percent = sum(move.weight for move in self.moves) / 100

        def copies(move: Move, speeds: tuple[float, ...], slowest: float) -> list[Span]:
            fastest = 1.35 if self.profiles[move].runs else 1.6
            clips = (at_speeds(corpus.cut(span), speeds, slowest, fastest) for span in move.spans)
            return self._added(copy for each in clips for copy in each)

        strides = []
        for move in self.plain:
            seen = self.profiles[move]
            if move.label == NO_ACTION or not seen.ahead:
                continue
            if not seen.runs and not seen.turning and move is not self.walk:
                # Short, quick steps or long, slow ones at an ordinary speed, as when a foot has to land somewhere.
                strides += copies(move, (1.0, 1.2, 1.4), 0.62)
            elif seen.runs and seen.turning and (spans := copies(move, (2.9, 3.2), 1)):
                self.moves.append(Move("corner", spans, 1.2 * percent))
                self.corners[self.moves[-1]] = int(np.sign(seen.turn)) * (abs(seen.turn) > seen.bend / 2)
            elif seen.speed > 3.8 and (spans := copies(move, (4.6, 5.3, 6.0), 1)):
                self.moves.append(Move("dash", spans, 0.7 * percent))
        if strides and self.walk:
            self.restride = Move("restride", strides, label=self.walk.label)
            self.moves.append(self.restride)


def _stops(corpus: Corpus, clip: int) -> Iterator[Span]:
    """Captured stops: from the last strides of a straight run to a standstill."""
    m = corpus.measures[clip]
    for rest, _ in stretches(m.speed < 0.25, 2):
        since = max(rest - _STOP_FRAMES, 2)
        fast = np.flatnonzero(m.forward[since:rest] > 2.2)
        if len(fast) and m.upright[rest + 1] and np.abs(m.turn[since:rest]).max() < 0.7:
            span = Span(clip, max(since + int(fast[-1]) - 8, 2), rest + 2)
            if len(span) >= SHORTEST_SPAN:
                yield span
