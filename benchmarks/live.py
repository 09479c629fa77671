"""What a live character costs and how soon it responds. Takes about six minutes; use an idle machine.

python benchmarks/live.py [--model FOLDER] [PART ...]
"""

import argparse
import itertools
import math
import resource
import threading
import time
from collections.abc import Callable, Iterator
from operator import methodcaller
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import ardy_rt
from ardy_rt import JointTarget, Member, Model, Motion, Waypoint

TICK = 1 / 60
ACTIONS = ("stand still", "walk", "run", "jump", "wave", "crouch", "dance", "walk backward")
MORE_ACTIONS = ("look around", "bow", "punch", "kick")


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


def advance_cost(model: Model) -> None:
    def spin(stop: threading.Event) -> None:
        while not stop.is_set():
            sum(range(100))

    def timed(call: Callable[[float], object], hertz: int, each_tick: Callable[[int], object]) -> str:
        costs, dt = [], 1 / hertz
        for tick in ticks(10, dt):
            each_tick(tick)
            before = time.perf_counter()
            call(dt)
            costs.append(time.perf_counter() - before)
        return "p50 {:.0f} µs, p99 {:.0f} µs".format(*1e6 * np.percentile(costs, [50, 99]))

    def report(hertz: int, busy: bool) -> None:
        stop, random = threading.Event(), np.random.default_rng(0)
        if busy:
            threading.Thread(target=spin, args=(stop,)).start()
        with model.stream("walk", seed=0) as stream:

            def command(tick: int) -> None:
                if tick % (2 * hertz) == 0:
                    random_steering(stream, random)

            cost = timed(stream.advance, hertz, command)
            stop.set()
            beside = "beside a busy Python thread" if busy else "alone"
            print(f"advance at {hertz} Hz, {beside}: {cost}, {stream.underruns} underruns")

    for hertz in (1000, 60):
        report(hertz, busy=False)
        report(hertz, busy=True)
        # What any call costs once the caches have gone cold between ticks.
        print(f"np.empty at {hertz} Hz: {timed(lambda dt: np.empty((22, 3)), hertz, lambda tick: None)}")


def lead_seconds(seed: int) -> float:
    """Commands fall on every tick of a token in turn."""
    return (120 + seed % 12) * TICK


def delay(model: Model, prompt: str, seed: int, command: Callable[[Member], None]) -> float:
    """Seconds until some joint is 1 cm from where it would have been without the command."""
    with (
        model.stream(prompt, seed=seed, realtime=False) as left_alone,
        model.stream(prompt, seed=seed, realtime=False) as commanded,
    ):
        for stream in (left_alone, commanded):
            stream.advance(lead_seconds(seed))
        command(commanded)
        for tick in range(1, 61):
            moves = commanded.advance(TICK).positions - left_alone.advance(TICK).positions
            if np.linalg.norm(moves, axis=-1).max() > 0.01:
                return tick * TICK
    return math.inf


def peak_accelerations(motion: Motion) -> NDArray[np.float32]:
    """[J], in metres per frame squared."""
    return np.asarray(np.linalg.norm(np.diff(motion.positions, 2, axis=0), axis=-1).max(axis=0))


def peaks_across(model: Model, old: str, new: str, seed: int) -> NDArray[np.float32]:
    with model.stream(old, seed=seed, realtime=False) as stream:
        stream.advance(lead_seconds(seed))
        stream.start_recording()
        stream.advance(0.1)
        stream.set_prompt(new)
        stream.advance(1.0)
        return peak_accelerations(stream.stop_recording())


def report_accelerations(name: str, peaks: NDArray[np.float32], apart: NDArray[np.float32]) -> None:
    """Both are [changes, J]."""
    overall = peaks.max(axis=1) / apart.max(axis=1)
    for scope, ratios in (("over all joints", overall), ("in the worst joint", (peaks / apart).max(axis=1))):
        print(
            f"peak acceleration {name}, over the two motions' own, {scope}: median {np.median(ratios):.2f}, "
            f"worst {ratios.max():.2f}, {(ratios <= 1.5).sum()} within 1.5"
        )


def response(model: Model) -> None:
    changes = list(enumerate(4 * list(itertools.permutations(ACTIONS + MORE_ACTIONS, 2))))
    prompt_ms = 1e3 * np.array(
        [delay(model, old, seed, methodcaller("set_prompt", new)) for seed, (old, new) in changes]
    )
    print(
        f"prompt change to 1 cm, {len(changes)} changes: median {np.median(prompt_ms):.0f} ms, "
        f"worst {prompt_ms.max():.0f} ms, "
        f"{(prompt_ms < 100.5).sum()} within 100 ms"
    )
    apart = np.array(
        [[peak_accelerations(model.generate(p, 6, seed=seed)) for p in pair] for seed, pair in changes]
    ).max(axis=1)
    across = np.array([peaks_across(model, old, new, seed) for seed, (old, new) in changes])
    report_accelerations("across it", across, apart)
    for (seed, (old, new)), ratio in zip(changes, across.max(axis=1) / apart.max(axis=1), strict=True):
        if ratio > 1.5:
            print(f"  {old} to {new}, seed {seed}: {ratio:.2f}")
    # Two takes of one action differ too, which shows how much of a ratio is chance.
    unchanged = [peaks_across(model, new, new, seed + len(changes)) for seed, (_, new) in changes]
    report_accelerations("of another take of the new action, with no change", np.array(unchanged), apart)


def first_strike(model: Model) -> None:
    """What gentle changes cost an action that is meant to be sudden."""

    def peak_speed(prompt: str, seed: int, cleanup: bool) -> float:
        with model.stream("stand still", seed=seed, realtime=False, cleanup=cleanup) as stream:
            stream.advance(lead_seconds(seed))
            stream.set_prompt(prompt)
            positions = [stream.advance(1 / model.fps).positions for _ in range(30)]
        return float(np.linalg.norm(np.diff(positions, axis=0), axis=-1).max())

    for prompt in ("punch", "kick"):
        shares = [peak_speed(prompt, seed, True) / peak_speed(prompt, seed, False) for seed in range(48)]
        print(
            f"a first {prompt}'s peak speed, over that without clean-up: "
            f"mean {np.mean(shares):.2f}, least {min(shares):.2f}"
        )


def first_move(model: Model) -> None:
    """The other commands, each to a character that stands still."""
    commands: dict[str, Callable[[Member], None]] = {
        "stick": lambda member: member.steer((0, 1.2)),
        "waypoint": lambda member: member.add(Waypoint(4, (1, 1.5))),
        "hand target": lambda member: member.add(JointTarget(3, "LeftHand", (0.3, 1.4, 0.4))),
    }
    for name, command in commands.items():
        delays = [1e3 * delay(model, "stand still", seed, command) for seed in range(12)]
        print(f"{name} to 1 cm: median {np.median(delays):.0f} ms, worst {max(delays):.0f} ms")


def turning(model: Model) -> None:
    for prompt, speed in (("walk", 1.2), ("run", 3.0)):
        times = []
        for seed in range(12):
            with model.stream(prompt, seed=seed, realtime=False) as stream:
                stream.steer((0, speed))
                stream.advance(2 + seed * TICK)
                stream.steer((speed, 0))
                poses = [stream.advance(TICK) for _ in range(90)]
            travel = np.array([math.atan2(pose.root_delta[0], pose.root_delta[2]) for pose in poses])
            errors = np.abs(np.array([travel, [pose.heading for pose in poses]]) - math.pi / 2).max(axis=0)
            times.append(TICK * (1 + np.argmax(np.append(errors, 0) < math.radians(15))))
        print(
            f"stick turned 90° at {speed} m/s, travel and facing within 15°: "
            f"mean {np.mean(times):.2f} s, worst {max(times):.2f} s"
        )


def crowds(model: Model) -> None:
    for count in (15, 150):
        random = np.random.default_rng(0)
        with model.crowd(count, "walk", seed=0) as crowd:
            before, costs = time.process_time(), []
            for tick in ticks(60):
                for index in range(count):
                    if tick % 120 == index * 120 // count:
                        random_steering(crowd[index], random)
                start = time.perf_counter()
                crowd.advance(TICK)
                costs.append(time.perf_counter() - start)
            cost = (time.process_time() - before) / 60 / count
            print(
                f"{count} steered characters for a minute: {crowd.underruns} underruns, {1e3 * cost:.1f} ms of CPU per "
                f"character-second, advance p99 {1e6 * np.percentile(costs, 99):.0f} µs"
            )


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
                        stream.set_prompt(str(random.choice(ACTIONS)))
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
    parts = {
        part.__name__: part
        for part in (advance_cost, response, first_strike, first_move, turning, crowds, endurance)
    }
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
