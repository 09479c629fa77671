"""Motion that the base model plays, so that fine-tuning needs none of its capture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from ardy_rt import Trajectory
from ardy_rt.text.actions import WALKING
from ardy_train.data.clip import Clip, smooth
from ardy_train.data.corpus import Action, Corpus, Kind, Span
from ardy_train.data.repertoire import NO_ACTION
from ardy_train.data.splicing import Stream
from ardy_train.data.streams import Arrays, arrays_of
from ardy_train.humanoid import FPS, FRAMES_PER_TOKEN
from ardy_train.training.base_model import BaseModel
from ardy_train.training.recipe import Recipe
from ardy_train.training.vocabulary import owners_of_wordings

# An example, in frames: it stands, takes up the action, holds it, and stands again.
_ASKED, _UNDER_WAY, _RELEASED, _END = 20, 72, 140, 200


def _wandering_path(random: np.random.Generator, frames: int) -> tuple[Trajectory, float]:
    """One that bends, speeds up and stops, and now and then faces another way than it goes; and its first heading."""

    def wandering(low: float, high: float) -> np.ndarray:
        held = np.repeat(random.uniform(low, high, frames), random.integers(20, 60, frames))[:frames]
        return smooth(held.astype(np.float32), 0.3)

    strafing = random.random() < 0.25
    speeds = wandering(-0.3, 1.4 if strafing else random.choice([1.8, 4.5])).clip(0)
    courses = np.cumsum(wandering(-1.5, 1.5)) / FPS
    ground = np.cumsum(np.column_stack([np.sin(courses), np.cos(courses)]) * speeds[:, None], axis=0) / FPS
    headings = courses + wandering(-2.5, 2.5) * strafing
    return Trajectory(np.arange(frames) / FPS, ground - ground[0], headings), float(headings[0])


class Replay:
    def __init__(self, base: BaseModel, recipe: Recipe) -> None:
        self._base, self._recipe, self._known = base, recipe, base.table.actions
        self._names = list(self._known)
        self._order = np.random.default_rng(recipe.seed).permutation(self._names).tolist()
        self._movers = [name for name, action in self._known.items() if action.while_moving]
        owners = owners_of_wordings(base.table)
        self._gaits = [owners.get(prompt) for prompt in recipe.keeping.plain_prompts]

    def stream(self, number: int) -> Arrays:
        """Changes action at arbitrary moments. Its `actions` are indices into the base model's."""
        settings, frames = self._recipe.keeping, self._recipe.splicing.frames
        random = np.random.default_rng([self._recipe.seed, number])
        steered, gaits = random.random() < settings.steered_share, list(filter(None, self._gaits))
        actions, timeline, now = np.full(frames, NO_ACTION), [], 0
        while now < frames:
            # The streams open with each action in turn, so that none is missed.
            choices = self._names if now else [self._order[number % len(self._order)]]
            if now and random.random() < settings.plain_share:
                choices = gaits or choices
            elif now and steered:
                choices = self._movers or choices
            timeline.append((now, name := str(random.choice(choices))))
            actions[now:] = self._names.index(name)
            now += FRAMES_PER_TOKEN * round(
                random.uniform(*settings.episode_seconds) * FPS / FRAMES_PER_TOKEN
            )
        path, heading = _wandering_path(random, frames)
        constraints = [path] * steered
        clip = self._base.play(
            timeline, frames, seed=number, constraints=constraints, heading=heading, cleanup=False
        )
        return arrays_of(
            Stream(clip, actions, np.ones(frames, bool), np.full((frames, 2), -1), np.full(frames, steered))
        )

    def _examples(self, name: str, count: int, clips: list[Clip]) -> Action:
        """Adds `count` clips of the action to `clips`."""
        known, stand = self._known[name], self._gaits[0]
        timeline = [(0, stand), (_ASKED, name), (_RELEASED, stand)]
        rows = range(len(clips), len(clips) + count)
        clips += [self._base.play(timeline, _END, seed=row) for row in rows]

        def spans(start: int, stop: int) -> Sequence[Span]:
            return tuple(Span(row, start, stop) for row in rows)

        shown = _UNDER_WAY, _RELEASED
        if known.kind == "once":
            shown = _ASKED, min(_ASKED + max(round((known.seconds or 0) * FPS), FPS), _RELEASED)
        action = Action(
            list(spans(*shown)), [known.wordings[0]], kind=cast(Kind, known.kind), plain=name in self._gaits
        )
        if known.kind == "posture":
            return replace(action, enter=spans(_ASKED, _UNDER_WAY), exit=spans(_RELEASED, _END))
        return action

    def around(self, new: Corpus) -> Corpus:
        """`new`, with old actions to change from and to. An old action that it names gets both sets of clips."""
        settings, clips, actions = self._recipe.keeping, list(new.clips), dict(new.actions)
        for name in (name for name in new.actions if name in self._known):
            own, old = actions[name], self._examples(name, settings.clips, clips)
            # Half of what is shown is the new clips.
            odds = sum(len(span) * span.odds for span in own.spans) / sum(map(len, old.spans))
            actions[name] = replace(
                own,
                spans=own.spans + [replace(span, odds=odds) for span in old.spans],
                kind=old.kind,
                enter=(*own.enter, *old.enter),
                exit=(*own.exit, *old.exit),
                plain=own.plain or old.plain,
            )
        gaits = [name for name in self._gaits if name and name not in actions]
        others = [
            name for name in self._order if name not in (*actions, *gaits) and not name.endswith(WALKING)
        ]
        weight = sum(action.weight for action in new.actions.values()) * (1 / settings.new_share - 1) / 2
        for names, count in ((gaits, settings.clips), (others[: settings.neighbours], 1)):
            for name in names:
                actions[name] = replace(self._examples(name, count, clips), weight=weight / len(names))
        return Corpus(clips, actions)
