"""How closely the model follows paths, poses and joint positions taken from held-out motion."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np

from ardy_rt import Constraint, JointTarget, Keyframe, Motion, Trajectory, Waypoint
from ardy_rt.options import Options
from ardy_train.data.clip import Clip
from ardy_train.evaluation.excerpts import Excerpt, distinct, sample
from ardy_train.evaluation.measures import CENTIMETRES
from ardy_train.evaluation.physical import foot_slide
from ardy_train.evaluation.report import Cell, Missing, Row, Table, mean_of
from ardy_train.evaluation.study import Study, new_seed
from ardy_train.humanoid import FPS

_HISTORY, _SHORTEST, _LONGEST = 8, 20, 60  # frames
_MOST_PER_ACTION, _MOST_TRIALS = 12, 100


def _end(clip: Clip) -> float:
    return (len(clip) - 1) / FPS


def _joint(name: str) -> Callable[[Clip], Constraint]:
    return lambda clip: JointTarget(_end(clip), name, clip.joint(name)[-1])


KINDS: dict[str, Callable[[Clip], Constraint]] = {
    "path": lambda clip: Trajectory(np.arange(len(clip)) / FPS, clip.root[:, ::2]),
    "waypoint": lambda clip: Waypoint(_end(clip), clip.root[-1, ::2]),
    "keyframe": lambda clip: Keyframe(_end(clip), clip.as_motion().pose_at(_end(clip))),
    "hand": _joint("RightHand"),
    "foot": _joint("LeftFoot"),
}


def _trials(study: Study) -> list[Excerpt]:
    """Distinct stretches that end within an action, and have real motion before them to start from."""
    excerpts = sample(chain(*study.held_out.values()), _MOST_PER_ACTION, study.random("constraints"))
    widened = [replace(excerpt, start=max(excerpt.stop - _LONGEST, _HISTORY)) for excerpt in excerpts]
    long_enough = [excerpt for excerpt in widened if excerpt.stop - excerpt.start >= _SHORTEST]
    return distinct(long_enough, _MOST_PER_ACTION)[:_MOST_TRIALS]


def control_tables(study: Study) -> list[Table]:
    trials, random = _trials(study), study.random("constraint seeds")
    seeds = [new_seed(random) for _ in trials]

    def continuations(asked: list[list[Constraint]], cleanup: bool) -> list[Motion]:
        motions = []
        for trial, constraints, seed in zip(trials, asked, seeds, strict=True):
            start = trial.whole.part(trial.start - _HISTORY, trial.start).as_motion()
            options: Options = {"start": start, "constraints": constraints, "seed": seed, "cleanup": cleanup}
            motions.append(study.generate(study.wordings[trial.action][0], len(trial), options))
        return motions

    def miss(constraints: list[Constraint], motions: list[Motion]) -> Cell:
        goals = [constraint.goal(study.model.figure) for constraint in constraints]
        return mean_of(
            [CENTIMETRES * goal.misses(motion)[0] for goal, motion in zip(goals, motions, strict=True)]
        )

    unconstrained = continuations([[] for _ in trials], cleanup=True)
    real_slide = mean_of([foot_slide(trial.clip.positions) for trial in trials])
    misses, slides = [], []
    for kind, constraint_from in KINDS.items():
        constraints = [constraint_from(trial.clip) for trial in trials]
        asked = [[constraint] for constraint in constraints]
        columns = {
            "model": continuations(asked, cleanup=True),
            "no_cleanup": continuations(asked, cleanup=False),
            "unconstrained": unconstrained,
        }
        cells = {column: miss(constraints, motions) for column, motions in columns.items()}
        misses.append(Row(kind, kind.capitalize(), 1, cells | {"held_out": Missing("the reference")}))
        cells = {
            column: mean_of([foot_slide(motion.positions) for motion in motions])
            for column, motions in columns.items()
        }
        slides.append(Row(kind, kind.capitalize(), 3, cells | {"held_out": real_slide}))
    method = (
        "The model continues a held-out take for 1 to 3 s, and is given its path, or its last place, pose or joint "
        'position. "Not asked" is the same without the constraint.'
    )
    return [
        Table("constraint_error", "Constraint error, cm", method, misses),
        Table("constrained_foot_slide", "Foot slide under constraints, m/s", "The same trials.", slides),
    ]
