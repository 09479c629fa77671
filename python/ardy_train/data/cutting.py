"""Finds the captured frames that play a stream's episodes, and the transitions between them."""

from dataclasses import dataclass

import numpy as np

from ardy_train.data.episodes import Episode
from ardy_train.data.library import Entries, Library
from ardy_train.data.repertoire import Move, Repertoire
from ardy_train.data.settings import Splicing
from ardy_train.humanoid import FPS, FRAMES_PER_TOKEN

LONGEST_BLEND = 30  # frames
_LONGEST_QUICK_BLEND = 15  # a slower one would swallow a kick or a jump
_BRAKING_FRAMES = 8
_GENTLEST_CHANGE = 4.0  # m/s²
_PROMPT_DEPARTURE = 0.05  # metres
_NEAR_POSTURE = 0.45  # metres; from one that near, there is no need to get up first
_MOST_PLAYS = 3


@dataclass(frozen=True)
class Cut:
    """Plays `count` library frames of `move` from `first`, at stream frame `at`."""

    move: Move
    at: int
    first: int
    count: int
    blends: range  # lengths to try, in frames, until one is gentle enough
    usual: float  # the peak acceleration, in m/s², of the livelier of the two moves by itself
    entering: int  # frames that would make an odd start for a new stream


@dataclass(frozen=True)
class _Entry:
    """Library frames, as in `Entries`, and the frames to blend over."""

    first: int
    start: int
    stop: int
    blend: int


def _whole_tokens(frames: int) -> int:
    return frames // FRAMES_PER_TOKEN * FRAMES_PER_TOKEN


class Cutter:
    """Plans one stream. `leaps` are the stretches that go on although the next action has been asked for."""

    def __init__(
        self, repertoire: Repertoire, library: Library, settings: Splicing, random: np.random.Generator
    ) -> None:
        self._repertoire, self._library, self._settings, self._random = repertoire, library, settings, random
        self.now = 0
        self.cuts: list[Cut] = []
        self.leaps: list[range] = []
        self._last = -1  # the library frame that was played last
        self._usual = _GENTLEST_CHANGE

    def add(self, episode: Episode, before: Move | None) -> range:
        """Returns the frames that the episode took."""
        move, begin = episode.move, self.now
        self._expect(move, before or move)
        low = before is not None and before.kind == "posture"
        if low or move.kind == "posture":
            aim = self._best(self._library.entries[move], 200).first
            if not (low and move.kind == "posture" and self._library.gap(self._last, aim) < _NEAR_POSTURE):
                if low:
                    self._get_up(None if move.kind == "posture" else aim)
                if move.kind == "posture":
                    self._get_down(move, aim)
        elif move.gets_up and not begin:
            self._get_up(None)
        self._perform(episode, changing=0 < begin == self.now)
        return range(begin, self.now)

    def _expect(self, *moves: Move) -> None:
        self._usual = max(_GENTLEST_CHANGE, *(self._library.usual_accelerations[move] for move in moves))

    def _play(
        self, move: Move, first: int, count: int, blends: tuple[int, int], entering: int | None
    ) -> None:
        """`blends` are the shortest and the longest. With `entering` None, no stream may start within the cut."""
        if (count := min(count, self._settings.frames - self.now)) > 0:
            lengths = range(blends[0], max(blends) + 1, 3)
            unsettled = count if entering is None else entering
            self.cuts.append(
                Cut(move, self.now, first, count, lengths, self._usual, unsettled * (self.now > 0))
            )
            self.now, self._last = self.now + count, first + count - 1

    def _best(self, entries: Entries, tries: int, changing: bool = False) -> _Entry:
        """The best of some random entries to follow the frame that was played last."""
        library, last, usual = self._library, self._last, self._usual
        drawn = entries.draw(self._random, tries)
        frames, starts, stops = entries.frames[drawn], entries.starts[drawn], entries.stops[drawn]
        if last < 0:
            return _Entry(int(frames[0]), int(starts[0]), int(stops[0]), 0)
        distances = library.distances(frames - 1, last)
        costs = distances + 0.025 * np.maximum(starts - frames, 0)
        costs += np.maximum(library.accelerations[frames] / usual - (1 if changing else 1.3), 0)
        if changing:
            # A change should show at once, and yet be no more abrupt than the two moves are themselves.
            departures = library.departures(last, frames)
            costs += 10 * np.maximum(_PROMPT_DEPARTURE - departures, 0)
            costs += np.maximum(departures / max(usual * 3 / FPS**2, 2 * _PROMPT_DEPARTURE) - 1, 0)
        else:
            # The nearest match is just behind, which would loop the last half second of a take.
            costs += 0.005 * np.maximum(30 - (stops - frames), 0)
        best = np.argmin(costs)
        unhurried = FPS * np.sqrt(8 * library.gap(last, int(frames[best]) - 1) / usual)
        blend = max(np.clip(5 + 9 * distances[best], 6, 15), min(unhurried, 22))
        return _Entry(int(frames[best]), int(starts[best]), int(stops[best]), int(blend))

    def _get_up(self, aim: int | None) -> None:
        """By the captured way up that starts nearest, unless library frame `aim` is nearer still."""
        if (rises := self._repertoire.rises) is None:
            return
        library, entries = self._library, self._library.entries[rises]
        skipped, chance = entries.frames - entries.starts, self._random.random(len(entries.frames))
        if self._last < 0:
            best = np.argmin(skipped + 1.6 * chance)
        else:
            best = np.argmin(library.distances(entries.frames, self._last) + 0.004 * skipped + 0.08 * chance)
        first = int(entries.frames[best])
        if aim is None or library.gap(self._last, first) < library.gap(self._last, aim):
            self._play(rises, first, int(entries.stops[best]) - first, (8, 20), None)

    def _get_down(self, posture: Move, held: int) -> None:
        """By the posture's own way down, or by another's that ends near its library frame `held`."""
        library, descents = self._library, self._repertoire.descents
        if (descent := descents.get(posture)) is None:
            misses = {
                each: min(library.gap(held, stop - 1) for stop in np.unique(library.entries[each].stops))
                for each in descents.values()
            }
            descent = min(misses, key=lambda each: misses[each] + 0.05 * self._random.random(), default=None)
            if descent is None or misses[descent] > 1.5 * _NEAR_POSTURE:
                return
        entry = self._best(library.entries[descent], 3, changing=self.now > 0)
        self._brake(entry.first)
        self._play(descent, entry.first, entry.stop - entry.first, (entry.blend, _LONGEST_QUICK_BLEND), None)

    def _brake(self, aim: int) -> bool:
        """Blending straight from a stride to a standstill would skate, so this borrows a captured stop."""
        library, stops, stand = self._library, self._repertoire.stops, self._repertoire.stand
        if self._last < 0 or library.speed(self._last) < 0.9 or library.speed(aim) > 0.4:
            return False
        if stops and library.root[self._last, 1] * FPS > 2.2:
            entry = self._best(library.entries[stops], 400)
            self._play(stops, entry.first, entry.stop - entry.first, (min(entry.blend, 8), 12), None)
        elif stand:
            entry = self._best(library.early_entries[stand], 1500)
            self._play(stand, entry.first, _BRAKING_FRAMES, (entry.blend, LONGEST_BLEND), None)
        else:
            return False
        return True

    def _perform(self, episode: Episode, changing: bool) -> None:
        move, library, end = episode.move, self._library, self._settings.frames
        stop = min(_whole_tokens(self.now + episode.length + FRAMES_PER_TOKEN // 2), end)
        whole = move.single and not episode.for_goal and self._random.random() >= self._settings.held
        plays, may_brake = 0, changing
        while self.now < stop:
            early = changing and not episode.out_of_step and move.kind != "posture"
            tries = 2 if changing and episode.out_of_step else 8 if move.single else 300
            entry = self._best((library.early_entries if early else library.entries)[move], tries, changing)
            braked, may_brake = may_brake and self._brake(entry.first), False
            if braked:
                stop = min(max(stop, _whole_tokens(self.now) + 16), end)
                continue
            plays += 1
            if whole:
                stop = min(self._end_of_one_shot(entry, plays), end)
            entering: int | None = max(entry.blend, entry.start - entry.first) if changing else 0
            if move.kind in ("once", "posture") or move.gets_up:
                entering = None
            blends = entry.blend, _LONGEST_QUICK_BLEND if move.single else LONGEST_BLEND
            self._play(move, entry.first, min(entry.stop - entry.first, stop - self.now), blends, entering)
            changing = False
            self._expect(move)

    def _end_of_one_shot(self, entry: _Entry, plays: int) -> int:
        """The stream frame at which its episode ends. That is past its own end if it is to be played again."""
        settings, random = self._settings, self._random
        frames = entry.stop - entry.first
        end = _whole_tokens(self.now + frames)
        if plays < _MOST_PLAYS and random.random() < settings.repeating * (1 if frames < 30 else 0.5):
            return end + 2 * FRAMES_PER_TOKEN

        def some_time_after(tokens: int) -> int:
            return _whole_tokens(
                int(random.integers(min(self.now + tokens * FRAMES_PER_TOKEN, end), end + 1))
            )

        *_, heights, clearances = self._library.root[entry.first : entry.stop].T
        if clearances.max() > 0.12 or heights.min() < 0.55:
            # A leap or a roll is finished whatever is asked for next.
            if random.random() < 0.5:
                self.leaps.append(range(some_time_after(3), end))
            return end
        return some_time_after(2) if random.random() < settings.interrupted else end
