"""How closely a model follows constraints, with and without clean-up.

python benchmarks/control.py [--model FOLDER] [--seeds N] [--steps N] [--capture FOLDER]
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import ardy_rt
from ardy_rt import Constraint, JointTarget, Keyframe, Trajectory, Waypoint
from ardy_train.evaluation.physical import foot_slide, slowest_foot_speeds
from ardy_train.humanoid import FPS

Doubles = NDArray[np.float64]
Case = Callable[[int], tuple[str, float, list[Constraint]]]

SECONDS = 10.0
GAITS = {1.2: "a person walks", 3.0: "a person runs"}  # by speed in m/s
SPEED_MARGINS = {1.2: 0.2, 3.0: 0.4}  # within which real motion counts as that gait
RADIUS = 1.5  # of the tightest curve; 6 m/s² at 3 m/s
CURVES: dict[str, Callable[[Doubles], Doubles]] = {
    # The share of the tightest curvature, by distance in units of its radius.
    "circle": np.ones_like,
    "figure of eight": lambda distance: np.sin(distance / 2.405),
    "slalom": lambda distance: np.cos(distance / 0.7),
}


class RealTurns:
    """Every frame of plain walking and running in the public capture, from all splits."""

    def __init__(self, folder: Path) -> None:
        sys.path.append(str(Path(__file__).parents[1]))  # for recipes/
        # These need the extra "train", which the rest of this script does not.
        from ardy_train.data.measures import Measures
        from recipes.default_model.actions import travelling
        from recipes.default_model.mocap_sets import read_sets

        frames = []
        for clip in read_sets(folder) + read_sets(folder, held_out=True):
            measures = Measures(clip)
            columns = measures.forward[:-1], np.abs(measures.turn[:-1]), slowest_foot_speeds(clip.positions)
            frames.append(np.column_stack(columns)[travelling(measures)[:-1]])
        self._speeds, self._turn_rates, self._slides = np.concatenate(frames).T

    def beside(self, curve: str, speed: float) -> str:
        """The foot slide of frames near `speed` that turn at least 0.6 times as fast as the curve does on average."""
        curvatures = np.abs(CURVES[curve](np.arange(0, SECONDS, 0.01) * speed / RADIUS)) / RADIUS
        least_turn = 0.6 * curvatures.mean() * speed
        alike = (np.abs(self._speeds - speed) <= SPEED_MARGINS[speed]) & (self._turn_rates > least_turn)
        if alike.sum() < FPS:
            return "too little"
        return f"{self._slides[alike].mean():.2f} ({alike.sum() / FPS:.0f} s above {least_turn:.1f} rad/s)"


def case_name(curve: str, speed: float) -> str:
    return f"{curve}, {speed} m/s"


def path(curve: str, speed: float) -> Trajectory:
    times = np.arange(0, SECONDS, 0.01)
    headings = np.cumsum(CURVES[curve](times * speed / RADIUS)) * speed / RADIUS * 0.01
    positions = np.cumsum(np.column_stack([np.sin(headings), np.cos(headings)]), axis=0) * speed * 0.01
    return Trajectory(times, positions - positions[0])


def waypoints(seed: int) -> list[Constraint]:
    """Four, each 2 to 3 m on from the last and up to 60 degrees to the side, at walking pace."""
    random = np.random.default_rng(seed)
    headings, lengths = np.cumsum(random.uniform(-1.05, 1.05, 4)), random.uniform(2, 3, 4)
    places = np.cumsum(np.column_stack([np.sin(headings), np.cos(headings)]) * lengths[:, None], axis=0)
    return [Waypoint(time, place) for time, place in zip(np.cumsum(lengths) / 1.25, places, strict=True)]


def hand_target(seed: int) -> JointTarget:
    """In front of either shoulder of a person who stands at the origin, 35 to 48 cm from it."""
    random = np.random.default_rng(seed)
    outward, upward = random.uniform(-0.3, 1.2), random.uniform(-0.7, 0.9)
    direction = np.array([np.sin(outward) * np.cos(upward), np.sin(upward), np.cos(outward) * np.cos(upward)])
    x, y, z = direction * random.uniform(0.35, 0.48) + (0.18, 1.39, 0.0)
    return JointTarget(2.0, "LeftHand", (x, y, z)) if seed % 2 else JointTarget(2.0, "RightHand", (-x, y, z))


def cases(model: ardy_rt.Model) -> Iterator[tuple[str, Case]]:
    def other_take(prompt: str, seed: int) -> ardy_rt.Pose:
        return model.generate(prompt, 3, seed=seed + 1000).pose_at(2.0)

    def keyframe(prompt: str, posed_as: tuple[str, ...]) -> Case:
        return lambda seed: (prompt, 3, [Keyframe(2.0, other_take(posed_as[seed % len(posed_as)], seed))])

    def foot_target(seed: int) -> list[Constraint]:
        place = other_take("walk", seed).positions[model.skeleton.index("LeftFoot")]
        return [JointTarget(2.0, "LeftFoot", place)]

    def follow(curve: str, speed: float) -> Case:
        return lambda seed: (GAITS[speed], SECONDS, [path(curve, speed)])

    for speed in GAITS:
        for curve in CURVES:
            yield case_name(curve, speed), follow(curve, speed)
    yield "waypoints, walking", lambda seed: ("a person walks", SECONDS, waypoints(seed))
    yield "keyframe from another walk", keyframe("walk", ("walk",))
    yield "keyframe of another action", keyframe("stand", ("wave", "crouch", "box", "talk", "dance"))
    yield "hand target, standing", lambda seed: ("stand still", 3, [hand_target(seed)])
    yield "foot target, walking", lambda seed: ("walk", 3, foot_target(seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--guidance", type=float, nargs=2)
    parser.add_argument(
        "--capture", type=Path, help="the public capture sets, to show real turns beside the curves"
    )
    arguments = parser.parse_args()
    model = ardy_rt.load(arguments.model, threads=1)
    titles = ["Constraint", "Miss, cm: mean (worst)", "With clean-up", "Foot slide, m/s", "With clean-up"]
    real = {}
    if arguments.capture:
        turns = RealTurns(arguments.capture)
        real = {case_name(curve, speed): turns.beside(curve, speed) for speed in GAITS for curve in CURVES}
        titles.append("In real turns")
    print("|", " | ".join(titles), "|")
    print("|---" * len(titles) + "|")
    for name, case in cases(model):
        misses, slides = [], []
        for cleanup in (False, True):
            motions = [
                model.generate(
                    prompt,
                    seconds,
                    constraints=asked,
                    seed=seed,
                    cleanup=cleanup,
                    check=False,
                    guidance=arguments.guidance,
                    steps=arguments.steps,
                )
                for seed in range(arguments.seeds)
                for prompt, seconds, asked in [case(seed)]
            ]
            errors = 100 * np.array([motion.constraint_errors for motion in motions])
            misses.append(f"{errors.mean():.1f} ({errors.max():.1f})")
            slide = np.mean([foot_slide(motion.positions, model.skeleton, model.fps) for motion in motions])
            slides.append(f"{slide:.2f}")
        if real:
            slides.append(real.get(name, ""))
        print("|", " | ".join([name, *misses, *slides]), "|")


if __name__ == "__main__":
    main()
