"""What a live character costs and how soon it responds. Takes about three minutes; use an idle machine.

python benchmarks/live.py [--model FOLDER] [PART ...]
"""

import argparse
import itertools
import math
import resource
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ardy_rt
from actions import is_right
from ardy_rt import JointTarget, LivePose, Member, Model, Motion, Waypoint

TICK = 1 / 60
# By the names of their judges in actions.py.
ACTIONS = {
    "stand": "stand still",
    "walk": "walk",
    "run": "run",
    "walk_backward": "walk backward",
    "crouch": "crouch",
    "jump": "jump",
    "kick_right": "kick with the right leg",
    "punch_right": "punch with the right hand",
    "wave_right": "wave with the right hand",
    "dance": "dance",
}
JUDGED_FRAMES = 10
PATIENCE = 3.0  # seconds


def ticks(seconds: float, dt: float = TICK) -> Iterator[int]:
    """Counts a game's ticks in real time."""
    start = time.perf_counter()
    for tick in range(round(seconds / dt)):
        time.sleep(max(0.0, start + tick * dt - time.perf_counter()))
        yield tick


def random_steering(member: Member, random: np.random.Generator) -> None:
    prompt, speed = (("walk", 1.2), ("run", 3.0))[random.integers(2)]
    angle = random.uniform(-math.pi, math.pi)
    member.set_prompt(prompt)
    member.steer((speed * math.sin(angle), speed * math.cos(angle)))


def read(pose: LivePose) -> object:
    return pose.positions, pose.rotations, pose.contacts, pose.heading, pose.root_delta, pose.heading_delta


def advance_cost(model: Model) -> None:
    """What a game's tick pays to advance a steered stream and read every field. It sleeps between ticks."""

    def spin(stop: threading.Event) -> None:
        while not stop.is_set():
            sum(range(100))

    for busy, reuse in itertools.product((False, True), repeat=2):
        stop, random, costs = threading.Event(), np.random.default_rng(0), []
        if busy:
            threading.Thread(target=spin, args=(stop,), daemon=True).start()
        with model.stream("walk", seed=0) as stream:
            out = stream.advance(0) if reuse else None
            for tick in ticks(10):
                if tick % 120 == 0:
                    random_steering(stream, random)
                before = time.perf_counter()
                read(stream.advance(TICK, out=out))
                costs.append(time.perf_counter() - before)
            stop.set()
            p50, p99 = 1e6 * np.percentile(costs, [50, 99])
            print(
                f"advance and read at 60 Hz, {'with out=' if reuse else 'a new pose'}, "
                f"{'beside a busy Python thread' if busy else 'alone'}: "
                f"p50 {p50:.0f} µs, p99 {p99:.0f} µs of {len(costs)} ticks, {stream.underruns} underruns"
            )


def time_to_recognise(model: Model, old: str, new: str, seed: int) -> float:
    """Seconds from `set_prompt` until the last frames that were shown pass the new action's judge.

    Infinite if they do not within `PATIENCE`, and NaN if the old action passed it already.
    """
    with model.stream(ACTIONS[old], seed=seed, realtime=False) as stream:
        stream.start_recording()
        stream.advance(2 + seed % 12 * TICK)  # on every tick of a token in turn
        given = stream.time
        stream.set_prompt(ACTIONS[new])
        stream.advance(PATIENCE)
        motion = stream.stop_recording()
    on_show = math.ceil(given * motion.fps - 1e-6)
    for last in range(on_show, len(motion)):
        seen = slice(last + 1 - JUDGED_FRAMES, last + 1)
        frames = (each[seen] for each in (motion.root_positions, motion.rotations, motion.contacts))
        if is_right(new, Motion(motion.skeleton, motion.fps, *frames)):
            return math.nan if last == on_show else last / motion.fps - given
    return math.inf


def response(model: Model) -> None:
    """Every ordered pair of actions, with 4 seeds each."""
    times: dict[str, list[float]] = {action: [] for action in ACTIONS}
    for seed, (old, new) in enumerate(4 * list(itertools.permutations(ACTIONS, 2))):
        if not math.isnan(seconds := time_to_recognise(model, old, new, seed)):
            times[new].append(seconds)
    print(
        f"| New action | Changes | Median until recognisable | 90th percentile | Not within {PATIENCE:g} s |"
    )
    print("|---|---|---|---|---|")
    rows = {ACTIONS[action]: each for action, each in times.items()}
    for name, each in (rows | {"all": list(itertools.chain(*rows.values()))}).items():
        median, slow = np.percentile(each, [50, 90], method="inverted_cdf")
        print(f"| {name} | {len(each)} | {median:.2f} s | {slow:.2f} s | {each.count(math.inf)} |")


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def endurance(model: Model) -> None:
    for origin in (0.0, 10_000.0):
        random, memory, jerks = np.random.default_rng(0), [], []
        with model.stream("walk", seed=0, realtime=False, position=(origin, origin)) as stream:
            for _ in range(1800):
                poses = [stream.advance(1 / 20) for _ in range(40)]
                assert all(
                    np.isfinite(pose.positions).all() and 0.2 < pose.positions[0, 1] < 1.7 for pose in poses
                )
                jerks.append(
                    np.linalg.norm(np.diff([pose.root_delta for pose in poses], 2, axis=0), axis=1).mean()
                    * 20**3
                )
                memory.append(resident_megabytes())
                x, _, z = poses[-1].positions[0] + random.uniform(-1, 1, 3)
                match random.integers(6):
                    case 0 | 1:
                        random_steering(stream, random)
                    case 2:
                        stream.steer(None)
                        stream.set_prompt(str(random.choice(list(ACTIONS.values()))))
                    case 3:
                        stream.add(Waypoint(stream.time + 1.5, (x, z)))
                    case 4:
                        stream.add(JointTarget(stream.time + 1.5, "LeftHand", (x, 1.3, z)))
                    case _:
                        stream.teleport((x, z), random.uniform(-3, 3))
        print(
            f"an hour of random commands, {origin / 1000:.0f} km out: "
            f"memory grew {memory[-1] - memory[100]:.2f} MB; "
            f"root jerk {np.mean(jerks[:300]):.0f} m/s³ in the first ten minutes, "
            f"{np.mean(jerks[-300:]):.0f} in the last"
        )


def main() -> None:
    parts = {part.__name__: part for part in (advance_cost, response, endurance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="PART", help=", ".join(parts))
    parser.add_argument("--model")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    model = ardy_rt.load(arguments.model, threads=arguments.threads)
    for name in arguments.parts:
        parts[name](model)


if __name__ == "__main__":
    main()
