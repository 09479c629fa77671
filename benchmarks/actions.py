"""Whether the default model's actions come out right, judged by measuring the motion.

python benchmarks/actions.py [--model FOLDER] [--steps N]
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ardy_rt
from ardy_rt import Motion
from ardy_train.data.clip import Clip
from ardy_train.data.measures import Measures

sys.path.append(str(Path(__file__).parents[1]))
from recipes.default_model.wordings import held_out_wordings, wordings

SEEDS = 20


def _travels(m: Measures, slowest: float, fastest: float) -> bool:
    return bool(slowest < m.forward.mean() < fastest and m.upright.mean() > 0.9)


def _strikes(m: Measures, side: int) -> bool:
    return bool(
        ((m.hand_reach[:, side] > 0.4) & (m.strike_speed[:, side] > 2) & (m.hand_rise[:, side] > -0.3)).any()
    )


def _waves(m: Measures, side: int) -> bool:
    raised = m.hand_rise[:, side] > 0.05
    return bool(
        raised.mean() > 0.6
        and m.hand_sway[raised, side].mean() > 0.15
        and m.hand_rise[:, 1 - side].mean() < -0.2
    )


JUDGES: dict[str, Callable[[Measures], object]] = {
    "stand": lambda m: m.speed.mean() < 0.1 and m.upright.all() and m.hand_speed.mean() < 0.15,
    "walk": lambda m: _travels(m, 0.8, 1.8) and abs(m.turn.mean()) < 0.2,
    "walk_slowly": lambda m: _travels(m, 0.4, 1.05),
    "walk_fast": lambda m: _travels(m, 1.5, 2.2),
    "jog": lambda m: _travels(m, 1.5, 2.7) and m.running.mean() > 0.5,
    "run": lambda m: _travels(m, 2.2, 5),
    "sprint": lambda m: _travels(m, 3.6, 7),
    "walk_backward": lambda m: _travels(m, -1.5, -0.4),
    "run_backward": lambda m: _travels(m, -4, -1.5),
    "walk_left": lambda m: _travels(m, 0.6, 1.8) and m.turn.mean() > 0.35,
    "walk_right": lambda m: _travels(m, 0.6, 1.8) and m.turn.mean() < -0.35,
    "turn_left": lambda m: m.speed.mean() < 0.4 and m.turn.mean() > 0.5,
    "turn_right": lambda m: m.speed.mean() < 0.4 and m.turn.mean() < -0.5,
    "sidestep_left": lambda m: m.leftward.mean() > 0.3 + abs(m.forward.mean()),
    "sidestep_right": lambda m: m.leftward.mean() < -0.3 - abs(m.forward.mean()),
    "crouch": lambda m: np.median(m.height) < 0.68 and m.speed.mean() < 0.25,
    "crouch_walk": lambda m: np.median(m.height) < 0.82 and m.forward.mean() > 0.3,
    "jump": lambda m: m.clearance.max() > 0.1 and m.speed.mean() < 0.4,
    "kick_left": lambda m: m.foot_height[:, 0].max() > max(0.5, m.foot_height[:, 1].max()),
    "kick_right": lambda m: m.foot_height[:, 1].max() > max(0.5, m.foot_height[:, 0].max()),
    "punch_left": lambda m: _strikes(m, 0),
    "punch_right": lambda m: _strikes(m, 1),
    "wave_left": lambda m: _waves(m, 0),
    "wave_right": lambda m: _waves(m, 1),
    "dance": lambda m: m.hand_speed.mean() > 0.3 and abs(m.forward.mean()) < 0.4 and m.height.mean() > 0.75,
}


def is_right(action: str, motion: Motion, first: int = 0) -> bool:
    return bool(JUDGES[action](Measures(Clip.of(motion).part(first, len(motion)))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--guidance", type=float, nargs=2)
    parser.add_argument("--steps", type=int)
    arguments = parser.parse_args()
    model = ardy_rt.load(arguments.model, threads=1)
    plain, unseen, actions = {name: wordings(name) for name in JUDGES}, held_out_wordings(), list(JUDGES)

    def plays(
        action: str, prompts: list[tuple[float, str]], seconds: float, seed: int, last: int = 0
    ) -> bool:
        """Judges the `last` frames, or all. A prompt that is refused is a miss."""
        try:
            motion = model.generate(
                prompts, seconds, seed=seed, guidance=arguments.guidance, steps=arguments.steps
            )
        except ardy_rt.UnknownPromptError:
            return False
        return is_right(action, motion, first=len(motion) - last if last else 0)

    def reworded(action: str, seed: int) -> str:
        return unseen[action][seed % len(unseen[action])]

    def takes_hold(action: str, before: str, seed: int) -> bool:
        """Judges the motion from 1.5 to 3 s after the change."""
        change = 2 + seed % 7 * 0.2
        return plays(
            action, [(0, plain[before][0]), (change, reworded(action, seed))], change + 3, seed, last=30
        )

    def row(action: str) -> list[int]:
        others = [other for other in actions if other != action]
        return [
            sum(plays(action, [(0, plain[action][0])], 5, seed) for seed in range(SEEDS)),
            sum(plays(action, [(0, reworded(action, seed))], 5, seed) for seed in range(SEEDS)),
            sum(takes_hold(action, before, seed) for seed, before in enumerate(others)),
        ]

    print(
        f"| Prompt | Right, of {SEEDS} | In unseen wordings, of {SEEDS} "
        f"| Within 1.5 s after each other action, of {len(actions) - 1} |"
    )
    print("|---|---|---|---|")
    rows = {plain[action][0]: row(action) for action in actions}
    for prompt, counts in (rows | {"all": np.sum(list(rows.values()), axis=0).tolist()}).items():
        print("|", " | ".join([prompt, *map(str, counts)]), "|")


if __name__ == "__main__":
    main()
