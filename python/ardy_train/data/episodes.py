"""Chooses what a stream does next, with extra practice at the changes that games ask for most."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ardy_train.data.repertoire import NO_ACTION, Move, Repertoire
from ardy_train.data.settings import Splicing
from ardy_train.humanoid import FPS


@dataclass(frozen=True)
class Episode:
    """A few seconds of one move. `length` is in frames, and only a wish: one-shots and transitions take their own."""

    move: Move
    length: int
    for_goal: bool = False  # the prompt stays as it was until the goal is reached
    out_of_step: bool = False  # the same gait as before, at another phase
    restriding: bool = False  # and with another length of stride
    reaching: bool = False
    swerve: int | None = None  # the side to which it is bent, or 0 for either; it then has no caption


def _draw(random: np.random.Generator, moves: Sequence[Move], otherwise: Move) -> Move:
    """One of `moves`, by weight."""
    weights = np.cumsum([move.weight for move in moves])
    return moves[int(np.searchsorted(weights, random.random() * weights[-1]))] if moves else otherwise


def _any(random: np.random.Generator, moves: Sequence[Move], otherwise: Move) -> Move:
    return moves[int(random.integers(len(moves)))] if moves else otherwise


def _family(move: Move) -> str:
    return re.split(r"[ _]", move.name)[0]


class Chooser:
    def __init__(self, repertoire: Repertoire, settings: Splicing, can_reach: bool) -> None:
        self._settings, self._can_reach = settings, can_reach
        seen, plain = repertoire.profiles, repertoire.plain
        self._moves = repertoire.moves
        self._walk, self._restride = repertoire.walk, repertoire.restride
        self._standing = [repertoire.stand] if repertoire.stand else []
        self._ordinary = [move for move in (repertoire.stand, repertoire.walk, repertoire.run) if move]
        captioned = [move for move in seen if move.label != NO_ACTION]
        self._travel = [
            move for move in captioned if move in plain and seen[move].speed > 0.3 and not seen[move].turning
        ]
        self._ahead = [move for move in self._travel if seen[move].ahead]
        self._runs = [move for move in self._ahead if seen[move].runs]
        self._unhurried = 3 * self._standing + [move for move in self._ahead if move not in self._runs]
        self._under_way = self._ahead + [move for move in plain if move.label == NO_ACTION]
        self._calm = [
            move for move in captioned if move.kind == "hold" and seen[move].still and not move.gets_up
        ]
        self._steered = [move for move in self._moves if move.steered]
        self._getting_up = [move for move in captioned if move.gets_up]
        self._swerves = {move: 0 for move in self._ahead if 1 < seen[move].speed < 3.8} | repertoire.corners
        self._similar = {
            move: [other for other in captioned if other is not move and _family(other) == _family(move)]
            for move in captioned
        }

    def after(self, random: np.random.Generator, before: Move | None) -> Episode:
        """`before` is None at the start of a stream."""
        settings = self._settings
        move = _draw(random, self._moves, self._moves[0])
        if before is None:
            return self._with_practice(random, move, first=True)
        if before.kind == "posture":
            if (draw := random.random()) < settings.getting_up:
                move = _any(random, self._getting_up, move)
            elif draw < settings.getting_up + 0.3:
                move = _any(random, self._ordinary, move)
        elif random.random() < self._chance_out_of_step(before):
            if self._restride and (
                before is self._restride or (before is self._walk and random.random() < 0.75)
            ):
                length = round(random.uniform(0.6, 1.5) * FPS)
                return Episode(self._restride, length, for_goal=True, out_of_step=True, restriding=True)
            return Episode(before, _length(random, lasting=False), for_goal=True, out_of_step=True)
        elif sequel := self._sequel(random, before):
            move = _draw(random, sequel, move)
        else:
            return self._with_practice(random, self._favoured(random, before, move), first=False)
        return Episode(move, _length(random, lasting=move.single))

    def _chance_out_of_step(self, before: Move) -> float:
        share = (
            1 if before is self._walk else 1.3 if before is self._restride else 0.55 * (before in self._ahead)
        )
        return share * self._settings.out_of_step

    def _sequel(self, random: np.random.Generator, before: Move) -> list[Move]:
        """Moves that only make sense on the way, and the ways back from them."""
        if before in self._under_way and random.random() < self._settings.on_the_move:
            return self._steered
        if before in self._runs and random.random() < self._settings.stopping_from_run:
            return self._standing
        return self._under_way if before.steered and random.random() < 0.6 else []

    def _favoured(self, random: np.random.Generator, before: Move, otherwise: Move) -> Move:
        settings = self._settings
        if before in self._standing and random.random() < settings.setting_off:
            return _draw(random, self._travel, otherwise)
        if before in self._calm and random.random() < settings.calm:
            # Between two still poses the smallest jolt shows.
            return _draw(random, [move for move in self._calm if move is not before], otherwise)
        if random.random() < settings.stopping:
            return _any(random, self._standing, otherwise)
        if random.random() < settings.similar:
            # Only the prompt tells a left kick from a right one, or a fast walk from a slow one.
            return _any(random, self._similar.get(before, []), otherwise)
        return otherwise

    def _with_practice(self, random: np.random.Generator, move: Move, first: bool) -> Episode:
        """Perhaps with a reach, a swerve or a goal, which teach the model to read its constraints."""
        settings, draw = self._settings, random.random()
        reaching, swerve = False, None
        if draw < settings.reaching:
            move, reaching = _any(random, self._unhurried, move), self._can_reach
        elif draw < settings.reaching + settings.swerving:
            move = _any(random, list(self._swerves), move)
            swerve = self._swerves.get(move)
        busy = reaching or swerve is not None
        length = _length(random, lasting=busy or move.single or move.label == NO_ACTION)
        if move.kind == "posture" or move.gets_up or move.steered:
            return Episode(move, length)
        # A goal may lead into any pose, but should seldom take the place of a one-shot's prompt.
        for_goal = not (first or busy) and random.random() < settings.for_goal * (0.4 if move.single else 1)
        return Episode(move, length, for_goal=for_goal, reaching=reaching, swerve=swerve)


def _length(random: np.random.Generator, lasting: bool) -> int:
    return round(FPS * (random.uniform(2.2, 4.8) if lasting else random.uniform(1.2, 3.6)))
