"""What each level of detail costs the motion, and how many characters it lets play. docs/detail.md has the results.

python benchmarks/detail.py [--model FOLDER] [PART ...]
"""

import argparse
from functools import partial

import numpy as np

import ardy_rt
from ardy_rt import Model
from ardy_rt.bench.realtime import keeps_up, largest_passing, steered_pace
from ardy_rt.bench.scene import Scene
from steering import GAITS, TICK, followed, sticks, table

LEVELS = range(4)
SEEDS = 12
TRIAL_SECONDS = 10
# A tenth of the crowd is near, and each further ring holds a tenth more.
BY_DISTANCE = (0, 1, 1, 2, 2, 2, 3, 3, 3, 3)


def answers(model: Model, level: int) -> str:
    """From a prompt, which comes 0.3 s after a turn of the stick, until the pose shows it."""
    delays = []
    for seed in range(SEEDS):
        plays = []
        for prompt in ("walk", "crouch_walk"):
            with model.stream("walk", seed=seed, realtime=False) as stream:
                stream.set_detail(level)
                stream.advance(2 + 0.4 * seed / SEEDS)
                stream.steer((0.5, 1.0))
                stream.advance(0.3)
                stream.set_prompt(prompt)
                plays.append([stream.advance(TICK).positions for _ in range(120)])
        delays.append(TICK * (1 + np.argmax(np.abs(np.diff(plays, axis=0)[0]).max(axis=(1, 2)) > 1e-3)))
    return f"{np.mean(delays):.2f} ({max(delays):.2f})"


def motion(model: Model) -> None:
    table("Level", "Gait", "Windows a second", "Stray, cm: mean (worst)", "Foot slide, m/s")
    directions = next(each for name, each in sticks(SEEDS) if name.startswith("wandering"))
    for prompt in GAITS:
        for level in LEVELS:
            print(f"| {level} | {prompt} | {followed(model, prompt, directions, level)} |")
    table("Level", "Until a prompt shows, s: mean (worst)")
    for level in LEVELS:
        print(f"| {level} | {answers(model, level)} |")


def capacity(model: Model) -> None:
    table("Levels", "Characters in real time")
    for levels in (*((level,) for level in LEVELS), BY_DISTANCE):
        scene = Scene(model, detail=levels)
        count = largest_passing(partial(keeps_up, scene, seconds=TRIAL_SECONDS), steered_pace(scene))
        print(f"| {' '.join(map(str, levels))} | {count} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (motion, capacity)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART", help=", ".join(parts))
    parser.add_argument("--model")
    arguments = parser.parse_args()
    if unknown := [part for part in arguments.parts if part not in parts]:
        parser.error(f"unknown part {unknown[0]!r}")
    model = ardy_rt.load(arguments.model)
    for part in arguments.parts:
        parts[part](model)


if __name__ == "__main__":
    main()
