"""Times every kind of job, small and large, through Python, the command line and C, to find the slow ones.

The inputs are random, so another --seed gives others. A row is the quickest of up to five runs.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ardy_rt
from ardy_rt import Constraint, JointTarget, Keyframe, Motion, Rig, Skeleton, Terrain, Trajectory, Waypoint
from ardy_rt.io.gltf_file import read_gltf
from ardy_rt.models.folder import DEFAULT_MODEL

ROOT = Path(__file__).resolve().parents[1]
SHORT, LONG = 2, 600  # seconds of a clip
TICK = 1 / 60
ENOUGH = 0.3  # seconds, after which a job is not run again
TRUNK = {"Hips": 1.1, "Spine": 0.2, "Neck": 0.35, "Head": 0.1}
ARM = {"Shoulder": (0.05, 0.3, 0), "Arm": (0.15, 0, 0), "ForeArm": (0.3, 0, 0), "Hand": (0.28, 0, 0)}
LEG = {"UpLeg": (0.1, -0.05, 0), "Leg": (0, -0.5, 0), "Foot": (0, -0.46, 0), "ToeBase": (0, -0.07, 0.15)}


class Job(NamedTuple):
    name: str
    run: Callable[[], object]
    amount: float = 1
    unit: str = "call"


def clocks() -> tuple[float, float]:
    """Seconds on the wall, and of the processor in this process and its children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime


def timed(run: Callable[[], object]) -> tuple[float, float]:
    runs: list[tuple[float, float]] = []
    while len(runs) < 5 and sum(cpu for _, cpu in runs) < ENOUGH:
        wall, cpu = clocks()
        run()
        later = clocks()
        runs.append((later[0] - wall, later[1] - cpu))
    return min(wall for wall, _ in runs), min(cpu for _, cpu in runs)


def show(name: str, wall: float, cpu: float, amount: float, unit: str) -> None:
    print(f"| {name:<64} | {1e3 * wall:9.2f} | {1e3 * cpu:9.2f} | {1e6 * cpu / amount:10.2f} | {unit:<14} |")


def write_rig(path: Path, joints: int, vertices: int, random: np.random.Generator) -> Path:
    """A skinned humanoid of 20 joints, and as many more of fingers and hair."""
    bones: list[tuple[str, int, object]] = [
        (name, index - 1, (0, height, 0)) for index, (name, height) in enumerate(TRUNK.items())
    ]

    def chain(parent: int, parts: dict[str, object]) -> None:
        for name, offset in parts.items():
            bones.append((name, parent, offset))
            parent = len(bones) - 1

    for side, sign in (("Left", 1), ("Right", -1)):
        for parent, limb in ((0, LEG), (1, ARM)):
            chain(parent, {side + name: np.multiply(offset, (sign, 1, 1)) for name, offset in limb.items()})
        hand = len(bones) - 1
        for place, finger in enumerate(("Thumb", "Index", "Middle", "Ring", "Pinky") if joints >= 50 else ()):
            chain(hand, {f"{side}Hand{finger}{k}": (0.04 * sign, 0, 0.01 * (2 - place)) for k in (1, 2, 3)})
    while len(bones) < joints:
        chain(3, {f"Hair{len(bones) + k}": random.normal(0, 0.03, 3) for k in range(5)})
    skeleton = Skeleton(*zip(*bones, strict=True))
    Motion(skeleton, 20, skeleton.offsets[:1], skeleton.rest_rotations[None], np.zeros((1, 4))).save(path)
    gltf = read_gltf(path)
    del gltf.document["animations"]
    positions = gltf.add_accessor(random.random((vertices, 3)), bounds=True)
    gltf.append("meshes", {"primitives": [{"attributes": {"POSITION": positions}}]})
    with path.open("wb") as file:
        gltf.write_glb(file)
    return path


class Survey:
    """The jobs. What one needs is made before it is yielded, so that is not timed."""

    def __init__(self, folder: Path, seed: int, threads: int | None) -> None:
        self.folder, self.threads, self.random = folder, threads, np.random.default_rng(seed)
        self.model = ardy_rt.load(backend="cpu", threads=threads)
        self.generate = partial(self.model.generate, seed=seed)
        self.rigs = {
            joints: write_rig(folder / f"rig{joints}.glb", joints, vertices, self.random)
            for joints, vertices in ((20, 3_000), (200, 1_500_000))
        }
        self.holds = [name for name, action in self.model.actions.items() if action.kind == "hold"]
        self.gait = str(self.random.choice(["walk", "run"]))
        self.phase = self.random.uniform(0, 2 * np.pi)

    def hills(self, side: int) -> np.ndarray:
        """Heights, 0.1 m apart."""
        z, x = np.ogrid[:side, :side]
        return 0.4 * np.sin(x / 23 + self.phase) * np.cos(z / 31)

    def on_path(self, seconds: float) -> tuple[float, float]:
        """A place on a winding path that is walked at about 1 m/s."""
        return 4 * (np.sin(seconds / 7 + self.phase) - np.sin(self.phase)), seconds

    def clip(
        self, name: str, seconds: float, samples: int = 1, prompt: object = None, **options: object
    ) -> Job:
        run = partial(self.generate, prompt or self.gait, seconds, num_samples=samples, **options)
        return Job(f"{name}, {samples:,} of {seconds:g} s", run, samples * seconds * self.model.fps, "frame")

    def start(self) -> Iterator[Job]:
        for code in ("import numpy", "import ardy_rt", "import ardy_rt; ardy_rt.load().generate('walk', 2)"):
            yield self.process(code, "-c", code)
        for precision in ("fp32", "int8"):
            yield Job(f"load, {precision}", partial(ardy_rt.load, precision=precision, threads=self.threads))
        sentence = f"{self.gait}, then {self.random.choice(self.holds)} for 3 seconds"
        yield Job("understand two stored prompts", partial(self.model.understand, sentence))

    def clips(self) -> Iterator[Job]:
        for seconds, samples in ((SHORT, 1), (LONG, 1), (SHORT, 1000)):
            yield self.clip("clip", seconds, samples)
        timeline = [(2 * index, str(name)) for index, name in enumerate(self.random.choice(self.holds, 300))]
        yield self.clip("300 prompts", LONG, prompt=timeline)
        for seconds in (SHORT, LONG):
            yield self.clip("look-at", seconds, look_at=self.random.uniform(0, 3, 3))
            yield self.clip(f"after a start of {seconds} s", SHORT, start=self.generate(self.gait, seconds))
        for seconds, samples in ((SHORT, 1), (60, 1), (SHORT, 100)):
            yield self.clip("loop", seconds, samples, loop=True)
        for samples in (1, 100):
            run = partial(self.generate, "punch", once=True, num_samples=samples)
            yield Job(f"once, {samples}", run, samples, "clip")

    def constraints(self) -> Iterator[Job]:
        pose = self.generate(self.gait, SHORT).pose_at(1)
        kinds: dict[str, Callable[[float], Constraint]] = {
            "waypoint": lambda at: Waypoint(at, self.on_path(at)),
            "keyframe": lambda at: Keyframe(at, pose, self.on_path(at)),
            "joint target": lambda at: JointTarget(at, "RightHand", np.insert(self.on_path(at), 1, 1.1)),
        }
        times = np.sort(self.random.uniform(1, LONG, 2000))
        for kind, make in kinds.items():
            yield self.clip(f"1 {kind}", SHORT, constraints=[make(1.5)])
            yield self.clip(f"2,000 {kind}s", LONG, constraints=[make(at) for at in times])
        path = Trajectory(times, [self.on_path(at) for at in times])
        yield self.clip("a trajectory of 2,000 points", LONG, constraints=[path])
        yield self.clip("10 waypoints", SHORT, 300, constraints=[kinds["waypoint"](k / 5) for k in range(10)])
        entries = [{"type": "waypoint", "time": at, "position": self.on_path(at)} for at in times]
        (file := self.folder / "goals.json").write_text(json.dumps(entries))
        yield Job("load 2,000 constraints", partial(ardy_rt.load_constraints, file), 2000, "constraint")

    def terrains(self) -> Iterator[Job]:
        for side, seconds in ((64, SHORT), (2000, SHORT), (2000, LONG)):
            make = partial(Terrain, self.hills(side), 0.1, (-side / 20, -1))
            if seconds == SHORT:
                yield Job(f"make a terrain of {side:,} x {side:,}", make, side**2, "height")
            yield self.clip(f"on a terrain of {side:,} x {side:,}", seconds, terrain=make())

    def characters(self) -> Iterator[Job]:
        motions = [self.generate(self.gait, seconds) for seconds in (SHORT, LONG)]
        for joints, path in self.rigs.items():
            yield Job(f"load a rig of {joints} joints", partial(Rig.load, path))
            rig = Rig.load(path)
            for motion in motions:
                size = f"{motion.duration:g} s on {joints} joints"
                yield Job(f"retarget {size}", partial(motion.retarget, rig), len(motion), "frame")
                save = partial(motion.retarget(rig).save, self.folder / "on rig.glb")
                yield Job(f"save {size} as .glb", save, len(motion), "frame")
            yield self.clip(f"on {joints} joints", SHORT, 100, rig=rig)

    def files(self) -> Iterator[Job]:
        for seconds in (SHORT, LONG):
            motion = self.generate(self.gait, seconds)
            jobs: dict[str, Callable[[], object]] = {}
            for suffix in (".npz", ".bvh", ".glb", ".gltf", ".gif")[: 5 if seconds == SHORT else 4]:
                jobs[f"save {suffix}"] = partial(motion.save, self.folder / f"clip{suffix}")
            for suffix in (".npz", ".bvh"):
                motion.save(self.folder / f"{seconds}{suffix}")
                jobs[f"load {suffix}"] = partial(Motion.load, self.folder / f"{seconds}{suffix}")
            jobs["save .glb at 60 Hz"] = partial(motion.save, self.folder / "clip.glb", rate=60)
            jobs |= {"mirror": motion.mirror, "join": partial(motion.join, motion)}
            jobs |= {"trim": partial(motion.trim, 0.5), "cut a loop": partial(motion.loop, 1)}
            for name, run in jobs.items():
                yield Job(f"{name}, {seconds} s", run, len(motion), "frame")
        yield Job("pose_at", partial(motion.pose_at, 1.23))

    def play(self, crowd: ardy_rt.Crowd, ticks: int) -> None:
        """Every stick turns on every tick."""
        poses, headings = None, self.random.uniform(0, 2 * np.pi, len(crowd))
        for _ in range(ticks):
            headings += 0.5 * TICK
            crowd.steer(1.4 * np.column_stack([np.sin(headings), np.cos(headings)]))
            poses = crowd.advance(TICK, poses)

    def live(self) -> Iterator[Job]:
        """Without `realtime`, so that the times include generation."""
        make = partial(self.model.crowd, prompt=self.gait, realtime=False)
        yield Job("open and close a real-time stream", lambda: self.model.stream(self.gait).close())
        yield Job("open and close a crowd of 1,000", lambda: make(1000).close(), 1000, "member")
        extras: dict[str, dict[str, Any]] = {
            " on a terrain": {"terrain": Terrain(self.hills(2000), 0.1, (-100, -100))},
            " with look-at": {"look_at": (1, 2, 3)},
            **{f" on {joints} joints": {"rig": Rig.load(path)} for joints, path in self.rigs.items()},
        }
        for name, count, ticks in [("", 1, 600), ("", 1000, 48), *((name, 100, 120) for name in extras)]:
            with make(count, **extras.get(name, {})) as crowd:
                run = partial(self.play, crowd, ticks)
                yield Job(f"steer {count:,}{name} for {ticks} ticks", run, count * ticks, "member's tick")
        with self.model.stream(self.gait, realtime=False) as stream:
            stream.advance(20)
            yield Job("snapshot", stream.snapshot)
            snapshot = stream.snapshot()
            yield Job("resume", lambda: self.model.stream(resume=snapshot, realtime=False).close())
            goals = [Waypoint(at, self.on_path(at)) for at in np.linspace(21, LONG, 2000)]

            def add_anew() -> None:
                stream.clear()
                stream.add(goals)

            yield Job("add 2,000 waypoints", add_anew, 2000, "constraint")

    def process(self, name: str, *arguments: object) -> Job:
        # An installed package has its bytecode, which the first run here makes.
        env = os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
        }
        command = [sys.executable, *map(str, arguments)]
        run = partial(subprocess.run, command, cwd=self.folder, env=env, check=True, capture_output=True)
        run()
        return Job(name, run)

    def commands(self) -> Iterator[Job]:
        np.save(self.folder / "hills.npy", self.hills(2000))
        self.generate(self.gait, 60).save(self.folder / "minute.bvh")
        for line in (
            "--help",
            "actions",
            f"generate walk --duration {SHORT} -o a.glb",
            f"generate walk --duration {LONG} -o a.bvh",
            f"generate walk --duration {SHORT} --num-samples 100 -o a.npz",
            f"generate walk --duration {SHORT} --terrain hills.npy -o a.npz",
            f"generate walk --duration {SHORT} --rig rig200.glb -o b.glb",
            "retarget minute.bvh --rig rig200.glb -o c.glb",
        ):
            yield self.process(line, "-m", "ardy_rt", *line.split())


def time_c(library: Path, folder: Path, threads: int | None) -> None:
    program, source, include = (
        folder / "interfaces",
        Path(__file__).with_suffix(".c"),
        ROOT / "csrc/capi/include",
    )
    link = [f"-L{library}", f"-Wl,-rpath,{library}", "-lardy_rt", "-lm"]
    subprocess.run(["cc", "-O2", f"-I{include}", source, "-o", program, *link], check=True)
    for line in subprocess.check_output([program, DEFAULT_MODEL, str(threads or 0)], text=True).splitlines():
        name, wall, cpu, amount, unit = line.split("\t")
        show(f"c: {name}", float(wall), float(cpu), float(amount), unit)


def main() -> None:
    parts = ["start", "clips", "constraints", "terrains", "characters", "files", "live", "commands", "c"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--library", type=Path, default=ROOT / "build/test", help="the C library's folder")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if "c" in arguments.parts and not any(arguments.library.glob("libardy_rt.*")):
        parser.error(f"{arguments.library} has no libardy_rt: run scripts/test, or give --library or --parts")
    warnings.simplefilter("ignore", ardy_rt.MissedConstraintWarning)
    print(f"| {'Job':<64} | {'ms':>9} | {'CPU ms':>9} | {'CPU µs':>10} | {'for each':<14} |")
    print("|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as name:
        survey = Survey(Path(name), arguments.seed, arguments.threads)
        for part in arguments.parts:
            if part == "c":
                time_c(arguments.library.resolve(), Path(name), arguments.threads)
                continue
            for job in getattr(survey, part)():
                show(f"{part}: {job.name}", *timed(job.run), job.amount, job.unit)


if __name__ == "__main__":
    main()
