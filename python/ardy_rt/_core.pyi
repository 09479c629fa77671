from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ardy_rt.geometry import skeleton as _skeleton
from ardy_rt.geometry.events import Event

_Floats = NDArray[np.float32]
# Positions, rotations, contacts, headings and hands.
_Cues = Sequence[tuple[float, ArrayLike, float, Sequence[tuple[ArrayLike, float]]]]
_Frames = tuple[_Floats, _Floats, NDArray[np.bool_], _Floats, _Floats]

LARGEST_FILE: int
LARGEST_MANIFEST: int
LONGEST_PROMPT: int
MOST_MEMBERS: int
MOST_THREADS: int

TOP_SPEED: float

class Skeleton:
    def __init__(self, names: Sequence[str], parents: Sequence[int], offsets: ArrayLike) -> None: ...
    def index(self, name: str) -> int: ...
    def forward_kinematics(self, root: ArrayLike, rotations: ArrayLike) -> tuple[_Floats, _Floats]: ...
    def local_rotations(self, world_rotations: ArrayLike) -> _Floats: ...

class TerrainStyle:
    clearance: float
    max_shift: float
    max_tilt: float
    max_step: float
    lean: float
    def __init__(self, *values: float) -> None: ...

class Terrain:
    def __init__(
        self, heights: ArrayLike, spacing: float, origin: Sequence[float], style: TerrainStyle
    ) -> None: ...
    def heights_at(self, points: ArrayLike) -> NDArray[np.float32]: ...
    def scaled(self, factor: float) -> Terrain: ...

class GazeStyle:
    max_yaw: float
    max_pitch: float
    spine: float
    seconds: float
    def __init__(self, *values: float) -> None: ...

class Gaze:
    def __init__(self, point: Sequence[float] | None, style: GazeStyle) -> None: ...

def set_world(
    settings: Settings, model: Model, terrain: Terrain | None, height: float | None, gaze: Gaze | None
) -> None: ...

class Retargeter:
    def __init__(
        self,
        source: Skeleton,
        target: Skeleton,
        source_joints: Sequence[int],
        source_stance: ArrayLike,
        ankles: Sequence[int],
        target_stance: ArrayLike | None = None,
        twists: Sequence[tuple[int, int, float]] = (),
        soles: ArrayLike | None = None,
        knuckles: Sequence[tuple[int, int, int, ArrayLike, ArrayLike]] = (),
    ) -> None: ...
    @property
    def scale(self) -> float: ...
    def apply(
        self,
        root: ArrayLike,
        rotations: ArrayLike,
        positions: ArrayLike | None = None,
        hands: ArrayLike | None = None,
        terrain: Terrain | None = None,
    ) -> tuple[_Floats, _Floats]: ...

def reach_with_two_bones(limbs: ArrayLike, targets: ArrayLike, bend_hints: ArrayLike) -> _Floats: ...

class JointGoal:
    def __init__(
        self, joint: int, position: Sequence[float] | None, rotation: Sequence[float] | None, from_root: bool
    ) -> None: ...

class Constraint:
    def __init__(
        self,
        times: Sequence[float],
        ground: Sequence[Sequence[float]],
        headings: Sequence[float],
        joints: Sequence[JointGoal],
        heights: Sequence[float] = (),
    ) -> None: ...

_GivenFrames = tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike, ArrayLike]
_Legs = Sequence[Sequence[int]]

def find_cycles(
    skeleton: Skeleton, frames: _GivenFrames, fps: float, seconds: float, /
) -> tuple[int, int]: ...
def close_loop(skeleton: Skeleton, legs: _Legs, fps: float, frames: _GivenFrames, /) -> _Frames: ...
def replant_feet(
    skeleton: Skeleton, legs: _Legs, original: _GivenFrames, edited: _GivenFrames, /
) -> _Frames: ...
def steady_travel(skeleton: Skeleton, frames: _GivenFrames, /) -> list[list[float]]: ...

class _Description(TypedDict):
    names: list[str]
    parents: list[int]
    offsets: list[list[float]]
    fps: int
    hips: tuple[int, int]
    text_size: int
    window_frames: int
    follows_routes: bool

class Action:
    name: str
    prompt: str
    kind: str
    seconds: float
    while_moving: bool
    in_place: bool
    speed: float
    hands: tuple[str, str]
    wordings: list[str]
    code: NDArray[np.float32]

ONE_SHOT_GUIDANCE: float
HAND_SHAPES: list[str]
RELAXED_HAND: list[float]

class Match:
    understood: bool
    score: float
    nearest: list[str]
    def refusal(self, subject: str) -> str: ...

class ActionTable:
    def __init__(self, path: Path, code_size: int) -> None: ...
    def all(self) -> list[Action]: ...
    def match(self, embedding: ArrayLike) -> Match: ...

class Model:
    def actions(self) -> ActionTable: ...
    def describe(self) -> _Description: ...
    def generate(
        self, settings: Settings, frames: int, samples: int, progress: Callable[[int], object]
    ) -> tuple[_Frames, list[list[Event]]]: ...

class Settings:
    def __init__(
        self,
        model: Model,
        seed: int,
        steps: int | None,
        guidance: Sequence[float] | None,
        history_frames: int | None,
        position: Sequence[float],
        heading: float,
        start: tuple[ArrayLike, ArrayLike, ArrayLike] | None,
        prompts: _Cues,
        constraints: Sequence[Constraint],
        noise: ArrayLike | None,
        cleanup: bool,
        route: bool,
        live: bool,
        agility: Sequence[float | None],
    ) -> None: ...
    @property
    def steps(self) -> int: ...
    @property
    def history_frames(self) -> int: ...

class _PoseFields:
    def __init__(
        self,
        skeleton: _skeleton.Skeleton,
        positions: ArrayLike,
        rotations: ArrayLike,
        contacts: ArrayLike,
        heading: ArrayLike,
        root_delta: ArrayLike,
        heading_delta: ArrayLike,
        events: Sequence[Event] | dict[int, list[Event]] = ...,
    ) -> None: ...
    @property
    def positions(self) -> _Floats: ...
    @property
    def rotations(self) -> _Floats: ...
    @property
    def contacts(self) -> NDArray[np.bool_]: ...
    @property
    def root_delta(self) -> _Floats: ...
    @property
    def skeleton(self) -> _skeleton.Skeleton: ...

class LivePose(_PoseFields):
    @property
    def events(self) -> list[Event]: ...
    @property
    def heading(self) -> float: ...
    @property
    def heading_delta(self) -> float: ...

class Poses(_PoseFields):
    @property
    def events(self) -> dict[int, list[Event]]: ...
    @property
    def heading(self) -> _Floats: ...
    @property
    def heading_delta(self) -> _Floats: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> LivePose: ...

class Body:
    @property
    def rig(self) -> int: ...
    scale: float
    def __init__(self, rig: int, scale: float) -> None: ...

class Snapshot:
    def __init__(self, model: Model, data: bytes) -> None: ...
    @property
    def steps(self) -> int: ...
    @property
    def guidance(self) -> tuple[float, float]: ...
    @property
    def history_frames(self) -> int: ...
    @property
    def scale(self) -> float: ...
    @property
    def notes(self) -> bytes: ...

class Crowd:
    def __init__(
        self,
        model: Model,
        settings: Settings,
        capacity: int,
        realtime: bool,
        blend_seconds: float | None,
        skeleton: _skeleton.Skeleton,
    ) -> None: ...
    def stop_worker(self) -> None: ...
    def close(self) -> None: ...
    def add(self, newcomers: Sequence[Settings], bodies: Sequence[Body]) -> int: ...
    def resume(self, snapshot: Snapshot, terrain: Terrain | None, rig: int) -> int: ...
    def snapshot(self, member: int, notes: bytes) -> bytes: ...
    def member_time(self, member: int) -> float: ...
    def advance(self, dt: float, out: Poses | None) -> Poses: ...
    def advance_alone(self, dt: float, out: LivePose | None) -> LivePose: ...
    def add_rig(self, retargeter: Retargeter, skeleton: _skeleton.Skeleton) -> int: ...
    def time(self) -> float: ...
    def windows(self) -> int: ...
    def prompt_many(
        self,
        members: Sequence[int],
        choices: Sequence[int],
        prompts: Sequence[_Cues],
    ) -> list[float]: ...
    def remove(self, member: int) -> None: ...
    def all_underruns(self) -> int: ...
    def underruns(self, member: int) -> int: ...
    def set_prompts(self, member: int, cues: _Cues) -> None: ...
    def play(self, member: int, code: ArrayLike) -> None: ...
    def playing(self, member: int) -> str | None: ...
    def prompt_shows_at(self, member: int, seconds: float) -> float: ...
    def steer(self, member: int, velocity: Sequence[float] | None, facing: float | None) -> None: ...
    def steer_all(self, velocities: ArrayLike | None, facings: ArrayLike | None) -> None: ...
    def add_constraints(self, member: int, constraints: Sequence[Constraint]) -> None: ...
    def clear_constraints(self, member: int) -> None: ...
    def teleport(
        self, member: int, position: Sequence[float], heading: float | None, height: float | None
    ) -> None: ...
    def shift(self, member: int, offset: Sequence[float], rise: float) -> None: ...
    def look_at(self, member: int, gaze: Gaze) -> None: ...
    def start_recording(self, member: int) -> None: ...
    def stop_recording(self, member: int) -> tuple[float, _Frames, list[Event]]: ...

class Gpu:
    index: int
    name: str
    capability: int
    driver: int

class GraphArgument:
    name: str
    address: int
    shape: list[int]

class GraphCall:
    graph: str
    inputs: list[GraphArgument]
    outputs: list[GraphArgument]

class GraphDevice:
    stream: int
    def scratch(self, size: int, /) -> int: ...

class GraphRuntime:
    def __init__(self, runner: object, gpu: Gpu | None) -> None: ...

def cuda_compiled() -> bool: ...
def current_gpu() -> Gpu: ...
def stage_seconds(work: Callable[[], object]) -> dict[str, float]: ...
def push_range(name: str) -> None: ...
def pop_range() -> None: ...
def warm_up(model: Model) -> None: ...
def load_causal_on_graphs(folder: str | PathLike[str], runtime: GraphRuntime) -> Model: ...

class ReleasedDescription:
    def __init__(
        self,
        config: object,
        skeleton: Skeleton,
        motion: Sequence[ArrayLike],
        latent: Sequence[ArrayLike],
        denoiser: str | PathLike[str],
    ) -> None: ...

def read_released_description(folder: str | PathLike[str]) -> ReleasedDescription: ...
def inner_file(folder: str | PathLike[str], name: str) -> Path: ...

class TensorFile:
    def __init__(self, path: str | PathLike[str]) -> None: ...
    def locate(self, name: str, shape: Sequence[int]) -> tuple[int, bool]: ...

class NativeTarget:
    def __init__(self, backend: str, precision: str, threads: int) -> None: ...

def load_model(folder: str | PathLike[str], target: NativeTarget) -> Model: ...
def load_released(
    description: ReleasedDescription,
    denoiser: str | PathLike[str],
    tokenizer: str | PathLike[str],
    target: NativeTarget,
) -> Model: ...
def load_released_on_graphs(description: ReleasedDescription, runtime: GraphRuntime) -> Model: ...
def instruction_set() -> str: ...

# A submodule: what only tests and benchmarks use.
class testing:  # noqa: N801
    class Generator:
        def __init__(
            self, model: Model, settings: Settings, characters: int, rewind_tokens: int, live: bool = False
        ) -> None: ...
        def generate(
            self, requests: Sequence[tuple[int, ArrayLike, Sequence[Constraint], ArrayLike]]
        ) -> _Floats: ...
        def rewind(self, character: int, tokens: int) -> None: ...

    class ReleasedProbe:
        def __init__(self, model: Model) -> None: ...
        def schedule(self, steps: int) -> list[tuple[int, float, float]]: ...
        def goals(self, constraints: Sequence[Constraint], tokens: int) -> _Floats: ...
        def features(self, root: ArrayLike, rotations: ArrayLike, contacts: ArrayLike) -> _Floats: ...
        def poses(self, features: ArrayLike) -> tuple[_Floats, _Floats, NDArray[np.bool_]]: ...
