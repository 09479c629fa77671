"""How far actions in place creep, spin and lean in a minute, and how far gaits veer, with and without clean-up.

python benchmarks/drift.py [--model FOLDER] [--seeds N] [--steps N]
"""

import argparse
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

import ardy_rt
from ardy_rt import Motion
from ardy_train.evaluation.physical import foot_slide, jerk

STANDING, SECONDS = 1, 60  # before the action, and of it
ARRIVAL = 6  # seconds that an action may take to reach its spot, as lying down does
SPAN = 10  # seconds over which a place is averaged, so that an action's own moves do not count
FIRST_METRES = 5


def ground(motion: Motion, joint: str) -> NDArray[np.complex128]:
    """[T] z + ix, whose angle is a heading."""
    places = motion.positions[:, motion.skeleton.index(joint)].astype(np.float64)
    return places[:, 2] + 1j * places[:, 0]


def stance(motion: Motion) -> NDArray[np.complex128]:
    """[T]: the middle of the ankles, as seen from the pelvis."""
    middle = (ground(motion, "LeftFoot") + ground(motion, "RightFoot")) / 2
    return np.asarray((middle - ground(motion, "Hips")) * np.exp(-1j * motion.headings))


def in_place(motion: Motion, raw: Motion) -> dict[str, float]:
    """Between the first span after its arrival and the last. Lean is how far clean-up holds the feet from `raw`'s."""
    span, first = int(SPAN * motion.fps), int((STANDING + ARRIVAL) * motion.fps)
    early, late = slice(first, first + span), slice(-span, None)
    root, headings = ground(motion, "Hips"), np.unwrap(motion.headings)
    return {
        "Creep, cm": 100 * abs(root[late].mean() - root[early].mean()),
        "Spin, degrees": np.degrees(abs(headings[late].mean() - headings[early].mean())),
        "Lean, cm": 100 * abs((stance(motion) - stance(raw))[late].mean()),
        "Foot slide in place, cm/s": 100 * foot_slide(motion.positions, motion.skeleton, motion.fps),
        "Jerk in place, m/s³": jerk(motion.positions),
    }


def gait(motion: Motion, raw: Motion) -> dict[str, float]:
    """Veer is the angle between the way it has come and its first heading, or the reverse if it goes backward."""
    first = int(STANDING * motion.fps) - 1
    root = ground(motion, "Hips")[first:]
    way = (root - root[0]) * np.exp(-1j * motion.headings[0])
    early = way[np.argmax(np.abs(way) >= min(FIRST_METRES, np.abs(way).max()))]
    ahead = np.sign(early.real)
    headings, width = np.unwrap(motion.headings), int(2 * motion.fps) + 1
    sway = headings[width // 2 : -(width // 2)] - np.convolve(headings, np.ones(width) / width, "valid")
    return {
        f"Veer after {FIRST_METRES} m, degrees": abs(np.angle(early * ahead, deg=True)),
        "Veer after a minute, degrees": abs(np.angle(way[-1] * ahead, deg=True)),
        "Sway of a gait's heading, degrees": np.degrees(sway.std()),
        "Foot slide in gaits, cm/s": 100 * foot_slide(motion.positions, motion.skeleton, motion.fps),
        "Jerk in gaits, m/s³": jerk(motion.positions),
    }


def summary(values: list[tuple[float, str]]) -> str:
    median, most = np.percentile([value for value, _ in values], [50, 95])
    worst, name = max(values)
    return f"{median:.1f} / {most:.1f} / {worst:.1f}" + (f" (`{name}`)" if worst else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int)
    arguments = parser.parse_args()
    model = ardy_rt.load(arguments.model, threads=1)
    measures = {name: in_place for name, action in model.actions.items() if action.in_place}
    measures |= {name: gait for name, action in model.actions.items() if action.kind == "gait"}
    found = defaultdict[str, tuple[list[tuple[float, str]], ...]](lambda: ([], []))
    for name, measure in measures.items():
        raws, cleaned = (
            model.generate(
                [(0, "stand"), (STANDING, name)],
                STANDING + SECONDS,
                seed=0,
                num_samples=arguments.seeds,
                steps=arguments.steps,
                cleanup=cleanup,
            )
            for cleanup in (False, True)
        )
        for column, motions in enumerate((raws, cleaned)):
            for motion, raw in zip(motions, raws, strict=True):
                for title, value in measure(motion, raw).items():
                    found[title][column].append((value, name))
    print("| Figure | Clips | No clean-up: median / 95th percentile / worst | With clean-up |")
    print("|---|---|---|---|")
    for title, columns in found.items():
        print("|", " | ".join([title, str(len(columns[0])), *map(summary, columns)]), "|")


if __name__ == "__main__":
    main()
