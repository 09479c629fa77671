"""What steering costs, how closely it is followed, and what it does to the feet. docs/steering.md has the results.

python benchmarks/steering.py [--model FOLDER] [--seeds N] [--capture FOLDER] [PART ...]
"""

import argparse
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import ardy_rt
from ardy_rt import Model, Waypoint
from ardy_rt.geometry.skeleton import Floats
from ardy_train.evaluation.physical import foot_slide
from ardy_train.humanoid import CONTACT_JOINTS, FPS, HUMANOID

Doubles = NDArray[np.float64]

TICK = 1 / 60
GAITS = {"walk": 1.2, "run": 3.0}
# The stick's turn in rad/s, by time and by a phase that differs between characters.
CURVES: dict[str, Callable[[Doubles, Doubles], Doubles]] = {
    "straight": lambda t, phase: 0 * (t + phase),
    "circle, 0.8 rad/s": lambda t, phase: 0.8 + 0 * (t + phase),
    "wandering, up to 0.8 rad/s": lambda t, phase: 0.8 * np.sin(0.7 * t + phase),
    "slalom, up to 1.5 rad/s": lambda t, phase: 1.5 * np.sin(2 * t + phase),
}
SETTLING_TICKS = 120
STANDING_SPEED = 0.3  # m/s
FEET = [HUMANOID.index(name) for name in CONTACT_JOINTS]
SOLES = HUMANOID.rest_pose()[0][FEET, 1]


def table(*titles: str) -> None:
    print("\n|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")


def sticks(seeds: int) -> Iterator[tuple[str, Doubles]]:
    """Directions [ticks, seeds, 2], of about unit length."""
    random = np.random.default_rng(0)
    times = np.arange(0, 14, TICK)[:, None]
    for name, turn in CURVES.items():
        angles = np.cumsum(turn(times, random.uniform(0, math.tau, seeds)), axis=0) * TICK
        directions = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
        yield name, directions
        if name.startswith("wandering"):
            yield "the same, with 2% of noise", directions + random.normal(0, 0.02, directions.shape)


def followed(model: Model, prompt: str, directions: Doubles, detail: int = 0) -> str:
    """Cells for windows a second, stray and foot slide.

    The stray is from the stick's integral, laid over the path where it fits best.
    """
    seeds, speed = directions.shape[1], GAITS[prompt]
    with model.crowd(seeds, prompt, seed=0, realtime=False) as crowd:
        crowd.set_detail(detail)
        played = []
        for tick, velocities in enumerate(speed * directions):
            if tick == SETTLING_TICKS:
                before = crowd.windows
            crowd.steer(velocities)
            played.append(crowd.advance(TICK).positions)
        joints = np.array(played[SETTLING_TICKS:])
        rate = (crowd.windows - before) / seeds / (len(joints) * TICK)
    gaps = joints[:, :, 0, ::2] - np.cumsum(speed * directions[SETTLING_TICKS:], axis=0) * TICK
    stray = 100 * np.linalg.norm(gaps - gaps.mean(axis=0), axis=-1)
    slide = np.mean([foot_slide(each, model.skeleton) for each in joints[2::3].swapaxes(0, 1)])
    return f"{rate:.2f} | {stray.mean():.0f} ({stray.max():.0f}) | {slide:.2f}"


def curves(model: Model, seeds: int) -> None:
    table("Stick, on every tick", "Gait", "Windows a second", "Stray, cm: mean (worst)", "Foot slide, m/s")
    for name, directions in sticks(seeds):
        for prompt in GAITS:
            print(f"| {name} | {prompt} | {followed(model, prompt, directions)} |")


def actions(model: Model, seeds: int) -> None:
    """Each character changes between walking and running every 3 s or so, in real time at 60 Hz."""
    table("Stick", "Windows a second", "Underruns")
    prompts, speeds = np.array(list(GAITS)), np.array(list(GAITS.values()))
    for name, directions in (
        ("none", None),
        ("wandering", dict(sticks(seeds))["wandering, up to 0.8 rad/s"]),
    ):
        with model.crowd(seeds, "walk", seed=0) as crowd:
            gaits, before, start = np.zeros(seeds, int), crowd.windows, time.perf_counter()
            for tick in range(720):
                time.sleep(max(0.0, start + tick * TICK - time.perf_counter()))
                rows = np.flatnonzero(np.arange(seeds) * 180 // seeds == tick % 180)
                gaits[rows] = 1 - gaits[rows]
                crowd.set_prompts(prompts[gaits[rows]].tolist(), rows)
                if directions is not None:
                    crowd.steer(speeds[gaits, None] * directions[tick])
                crowd.advance(TICK)
            print(f"| {name} | {(crowd.windows - before) / seeds / crowd.time:.2f} | {crowd.underruns} |")


def response(model: Model, seeds: int) -> None:
    """Until travel and facing have both covered five sixths of the turn. The stick was still, or circling."""
    table("Gait", "Turn", "From a still stick, s: mean (worst)", "From a moving one")
    for prompt, speed in GAITS.items():
        for degrees in (30, 90, 170):
            turn, cells = math.radians(degrees), []
            for rate in (0, 0.3):
                times = []
                for seed in range(seeds):
                    with model.stream(prompt, seed=seed, realtime=False) as stream:
                        for tick in range(-120 - seed, 120):
                            angle = rate * stream.time + turn * (tick >= 0)
                            stream.steer((speed * math.sin(angle), speed * math.cos(angle)))
                            pose = stream.advance(TICK)
                            ways = np.array([math.atan2(*pose.root_delta[::2]), pose.heading])
                            if tick >= 0 and (np.cos(ways - angle) > math.cos(turn / 6)).all():
                                break
                    times.append((tick + 1) * TICK)
                cells.append(f"{np.mean(times):.2f} ({max(times):.2f})")
            print(f"| {prompt} | {degrees}° |", " | ".join(cells), "|")


def shaking(model: Model, seeds: int) -> None:
    table("±3 m/s, reversed every", "Furthest from the start in 30 s, m: mean (worst)")
    for ticks in (1, 6, 15):
        with model.crowd(seeds, "run", seed=0, realtime=False) as crowd:
            crowd.steer(np.zeros((seeds, 2)))
            start, furthest = crowd.advance(1).positions[:, 0, ::2], np.zeros(seeds)
            for turn in range(1800 // ticks):
                crowd.steer(np.tile((0, 3 * (-1) ** turn), (seeds, 1)))
                places = crowd.advance(ticks * TICK).positions[:, 0, ::2]
                furthest = np.maximum(furthest, np.linalg.norm(places - start, axis=1))
        print(f"| {ticks * TICK:.3g} s | {furthest.mean():.2f} ({furthest.max():.2f}) |")


def skid(positions: Floats) -> float:
    """Metres that the slowest foot joint within 3 cm of the floor moves. Flight does not count."""
    feet = positions[:, FEET]
    low = feet[..., 1] < SOLES + 0.03
    grounded = low[1:] & low[:-1]
    steps = np.linalg.norm(np.diff(feet[..., ::2], axis=0), axis=-1)
    return float(np.where(grounded, steps, np.inf).min(axis=1)[grounded.any(axis=1)].sum())


def stops_in(positions: Floats) -> Iterator[tuple[float, float, float]]:
    """The seconds, metres and skid of each stop from 3.5 to 4.5 m/s: from 92% of that speed until just after it."""
    roots = positions[:, 0, ::2]
    speeds = np.linalg.norm(roots[2:] - roots[:-2], axis=1) * FPS / 2
    previous = 0
    stands = speeds < STANDING_SPEED
    for end in (np.flatnonzero(stands[1:] & ~stands[:-1]) + 1).tolist():
        since = max(end - 3 * FPS, previous)
        before, previous = speeds[since:end], end
        if 3.5 < before.max() < 4.5 and speeds[end : end + 6].max() < 2 * STANDING_SPEED:
            start = since + np.flatnonzero(before > 0.92 * before.max())[-1]
            yield (end - start) / FPS, speeds[start:end].sum() / FPS, skid(positions[start + 1 : end + 6])


def print_stops(name: str, takes: Iterable[Floats]) -> None:
    found = np.array([stop for positions in takes for stop in stops_in(positions)])
    seconds, metres, _ = np.median(found, axis=0)
    skids = "{1:.0f} ({0:.0f} to {2:.0f})".format(*np.percentile(100 * found[:, 2], [25, 50, 75]))
    print(f"| {name} | {len(found)} | {seconds:.2f} | {metres:.1f} | {skids} |")


def stops(model: Model, seeds: int) -> None:
    def take(seed: int, prompt: str, braking: float | None) -> Floats:
        with model.stream("run", seed=seed, realtime=False, braking=braking) as stream:
            stream.steer((0, 4))
            stream.advance(2)
            stream.start_recording()
            stream.advance(0.5 + seed / FPS)
            stream.steer((0, 0))
            stream.set_prompt(prompt)
            stream.advance(3)
            return stream.stop_recording().positions

    table("Stop from 4 m/s", "Stops", "Seconds", "Metres", "Skid, cm: median (quartiles)")
    for prompt, braking in (("stand still", None), ("stand still", 8), ("run", None)):
        name = f'"{prompt}"' + (f", `braking={braking}`" if braking else "")
        print_stops(name, (take(seed, prompt, braking) for seed in range(seeds)))


def real_stops(folder: Path) -> None:
    sys.path.append(str(Path(__file__).parents[1]))  # for recipes/, which needs the extra "train"
    from recipes.default_model.mocap_sets import read_sets

    print_stops("Capture", (clip.positions for clip in read_sets(folder) + read_sets(folder, held_out=True)))


def speeds(model: Model, seeds: int) -> None:
    table("Prompt", "Asked, m/s", "Reached", "Foot slide, m/s", "Skid, m/s")
    for prompt, asked in (("walk", (1.2, 1.8, 2.4, 3)), ("run", (3, 4, 5, 6)), ("sprint", (4, 5, 6))):
        for speed in asked:
            with model.crowd(seeds, prompt, seed=0, realtime=False) as crowd:
                crowd.steer(np.tile((0, speed), (seeds, 1)))
                crowd.advance(2)
                joints = np.array([crowd.advance(1 / FPS).positions for _ in range(81)]).swapaxes(0, 1)
            reached = np.mean(joints[:, -1, 0, 2] - joints[:, 0, 0, 2]) / 4
            slides = np.mean([(foot_slide(each), skid(each) / 4) for each in joints], axis=0)
            print(f"| {prompt} | {speed} | {reached:.2f} | {slides[0]:.2f} | {slides[1]:.2f} |")


def waypoints(model: Model, seeds: int) -> None:
    table("Prompt", "Waypoint 4 m away", "Degrees between facing and travel, after 1 s", "Foot slide, m/s")
    for prompt in ("walk", "stand still", "walk backward"):
        for side, place in (("to the side", (4, 0)), ("behind", (0, -4))):
            rows = []
            for seed in range(seeds):
                with model.stream(prompt, seed=seed, realtime=False) as stream:
                    start = stream.advance(1).positions[0, ::2]
                    stream.add(Waypoint(4.5, start + place))
                    poses = [stream.advance(1 / FPS) for _ in range(70)]
                off = [math.remainder(pose.heading - math.atan2(*place), math.tau) for pose in poses[20:]]
                rows.append(
                    (np.degrees(np.abs(off)).mean(), foot_slide(np.array([p.positions for p in poses])))
                )
            print(f"| {prompt} | {side} |", "{:.0f} | {:.2f} |".format(*np.mean(rows, axis=0)))


def main() -> None:
    parts = {part.__name__: part for part in (curves, actions, response, shaking, stops, speeds, waypoints)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART", help=", ".join(parts))
    parser.add_argument("--model")
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--capture", type=Path, help="the public capture sets, to show real stops")
    arguments = parser.parse_args()
    model = ardy_rt.load(arguments.model, threads=1)
    for name in arguments.parts:
        parts[name](model, arguments.seeds)
        if name == "stops" and arguments.capture:
            real_stops(arguments.capture)


if __name__ == "__main__":
    main()
