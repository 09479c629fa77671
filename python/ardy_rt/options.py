"""What clips, streams and crowds share: their options, and the prompts and constraints that they begin with."""

import math
import secrets
from collections.abc import Iterable, Sequence
from typing import TypedDict, cast

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt import _core
from ardy_rt.checks import ground_and_height, integer, number, numbers
from ardy_rt.constraints import Constraint, as_constraints, goal_of
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import editing, resampling
from ardy_rt.geometry.gaze import Gaze, as_gaze
from ardy_rt.geometry.goals import Figure, Goal
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.geometry.terrain import Terrain, as_terrain
from ardy_rt.geometry.travel import check_travel, start_of
from ardy_rt.motion import Motion
from ardy_rt.rigs.retargeting import make_retargeter
from ardy_rt.text.plan import Cue
from ardy_rt.text.prompts import Prompt

Timeline = Sequence[tuple[float, Prompt]]

_LARGEST_INT = 2**31 - 1


class CharacterOptions(TypedDict, total=False):
    """The options in which members of a crowd may differ. Anything left out, or None, takes its default."""

    seed: int | None  # a random one by default
    position: ArrayLike | None  # (x, z) or (x, y, z) at the start; by default where the constraints begin
    heading: float | None  # which way it faces at the start; likewise
    start: Motion | None  # a motion to continue; its end gives the position and heading
    constraints: Iterable[Constraint]
    terrain: Terrain | None  # the ground; by default a flat floor at y = 0
    look_at: Gaze | ArrayLike | None  # a point (x, y, z) that it looks at from the start
    noise: ArrayLike | None  # [windows, tokens, values], in place of the seed's
    cleanup: bool  # False gives the network's own output
    route: bool  # False shows the network the constraints alone, with no path leading up to them
    acceleration: float | None  # m/s² at which the route speeds up and changes direction
    braking: float | None  # m/s² at which it slows down
    turn_rate: float | None  # rad/s at which it turns the character, at most
    nearest: bool  # True plays the nearest action in place of one that the model lacks
    check: bool  # False takes impossible constraints, and gives no warning of a clip's misses


class Options(CharacterOptions, total=False):
    steps: int | None  # denoising steps per window
    guidance: tuple[float, float] | None  # weights of the text and of the constraints
    history_frames: int | None  # how far back a window sees


def is_on(switch: bool | None) -> bool:
    return switch is None or bool(switch)


def check_names(options: CharacterOptions, kind: type[CharacterOptions]) -> None:
    if unknown := sorted(options.keys() - kind.__annotations__.keys()):
        raise TypeError(f"unknown option {unknown[0]!r}; the options are {', '.join(kind.__annotations__)}")


def as_timeline(prompt: Prompt | Timeline) -> list[tuple[float, Prompt]]:
    if not isinstance(prompt, list | tuple) or not any(isinstance(entry, list | tuple) for entry in prompt):
        return [(0.0, cast(Prompt, prompt))]
    if not all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in prompt):
        raise ArdyError("a timeline must be a list of (start_seconds, prompt) pairs")
    entries = [(number("a timeline's start time", start), text) for start, text in cast(Timeline, prompt)]
    return sorted(entries, key=lambda entry: entry[0])


def as_goals(constraints: Constraint | Iterable[Constraint] | None, figure: Figure) -> list[Goal]:
    return [goal_of(each, figure, index) for index, each in enumerate(as_constraints(constraints))]


def ground_of(options: CharacterOptions) -> Terrain | None:
    """What a character starts on, unless that is the flat floor. Its misses and its rig's feet are judged by it."""
    position = options.get("position")
    height = None if position is None else ground_and_height("position", position)[1]
    return options.get("terrain") or (None if height is None else Terrain([[height]]))


def caption(prompts: Iterable[Prompt]) -> str:
    return "; ".join(prompt.strip() for prompt in prompts if isinstance(prompt, str))


def seed_of(options: CharacterOptions) -> int:
    seed = options.get("seed")
    return secrets.randbits(62) if seed is None else integer("seed", seed, 0, 2**63 - 1)


def ending_at(motion: Motion, place: Floats) -> Motion:
    """`motion`, moved along the ground so that its last root is over `place` [3]."""
    root = motion.root_positions + (place - motion.root_positions[-1]) * (1, 0, 1)
    return motion.with_frames(motion.fps, root, motion.rotations, motion.contacts)


def _as_start(start: object, skeleton: Skeleton, fps: float) -> Motion:
    """`start` on the model's skeleton and at its rate."""
    if not isinstance(start, Motion):
        raise ArdyError(f"start must be a Motion, not {type(start).__name__}")
    if abs(start.fps - fps) > 0.01:
        # Counted back from the last frame, since that is the one to continue.
        places = np.arange(len(start) - 1, -1e-9, -start.fps / fps)[::-1].clip(0)
        root, rotations = (
            resampling.linear(start.root_positions, places),
            resampling.spherical(start.rotations, places),
        )
        start = start.with_frames(fps, root, rotations, start.contacts[places.round().astype(int)])
    if start.skeleton.has_bones_of(skeleton):
        return start
    try:
        arrays = make_retargeter(start.skeleton, skeleton).apply(
            start.root_positions, start.rotations, start.positions
        )
    except ArdyError as error:
        raise ArdyError(
            f"start is not on this model's skeleton, and cannot be retargeted: {error}"
        ) from error
    # Retargeting scales travel, but the character must go on from where it stands.
    return ending_at(Motion(skeleton, fps, *arrays, start.contacts), start.root_positions[-1])


def native_settings(
    native: _core.Model,
    skeleton: Skeleton,
    fps: float,
    options: Options,
    cues: Sequence[Cue] = (),
    goals: Sequence[Goal] = (),
    live: bool = False,
    now: float = 0,
    frames: float = math.inf,
) -> _core.Settings:
    """For a character who begins at the time `now` and lasts `frames`. `goals` stands in for `constraints`."""
    check_names(options, Options)
    steps, guidance, history = options.get("steps"), options.get("guidance"), options.get("history_frames")
    position, heading, start, noise = (
        options.get(name) for name in ("position", "heading", "start", "noise")
    )
    if start is not None and (position is not None or heading is not None):
        raise ArdyError("a starting motion gives the position and heading, so pass it or them")
    past = None if start is None else _as_start(start, skeleton, fps)
    # NVIDIA's checkpoints must give the reference's results, so they are neither moved nor refused anything.
    may_move = bool(goals or past) and native.describe()["follows_routes"]
    is_led = may_move and bool(goals)
    place, facing = start_of(goals if is_led and past is None else (), skeleton, fps, now)
    place, height = ground_and_height("position", place if position is None else position)
    floor = None if height is None else float(height)
    # The core takes a starting motion off a terrain by itself.
    if may_move and past and options.get("terrain") is None and is_on(options.get("cleanup")):
        level = editing.floor_height(past, -1)
        past, floor = editing.raised(past, -level), level or None
    settings = _core.Settings(
        native,
        seed=seed_of(options),
        steps=None if steps is None else integer("steps", steps, -_LARGEST_INT, _LARGEST_INT),
        guidance=None if guidance is None else numbers("guidance (text, constraints)", guidance, 2).tolist(),
        history_frames=None
        if history is None
        else integer("history_frames", history, -_LARGEST_INT, _LARGEST_INT),
        position=place.tolist(),
        heading=facing if heading is None else number("heading", heading),
        start=None if past is None else (past.root_positions, past.rotations, past.contacts),
        prompts=cues,
        constraints=[goal.native() for goal in goals],
        noise=None if noise is None else numbers("noise", noise, None, None, None),
        cleanup=is_on(options.get("cleanup")),
        route=is_on(options.get("route")),
        live=live,
        agility=[
            None if (value := options.get(name)) is None else number(name, value)
            for name in ("acceleration", "braking", "turn_rate")
        ],
    )
    terrain, look = as_terrain(options.get("terrain")), options.get("look_at")
    if terrain or floor is not None or look is not None:
        _core.set_world(settings, native, terrain.native if terrain else None, floor, as_gaze(look).native())
    # Whoever joins a crowd late may be too far from the others' goals, and that must not stop a game.
    if is_led and now == 0 and is_on(options.get("check")):
        check_travel(goals, place if past is None else past.root_positions[-1, ::2], fps, frames)
    return settings
