"""Turns a prompt into an animation file. Commands for NVIDIA's generate.py work too, given --model."""

import argparse
import secrets
import warnings

from ardy_rt import formats
from ardy_rt.checks import integer
from ardy_rt.cli.export_arguments import add_export_arguments, export_from
from ardy_rt.cli.model_arguments import add_model_arguments, load_model
from ardy_rt.cli.outputs import Outputs
from ardy_rt.cli.overwriting import add_overwrite_argument
from ardy_rt.cli.progress import progress_bar
from ardy_rt.cli.rig_arguments import add_rig_arguments, load_rig, wants_rig
from ardy_rt.cli.world_arguments import add_world_arguments, load_terrain
from ardy_rt.constraint_file import AtFrames, files_of, load_constraints
from ardy_rt.constraints import Constraint
from ardy_rt.errors import ArdyError, UnknownPromptError
from ardy_rt.limits import LONGEST_DURATION
from ardy_rt.model import Model
from ardy_rt.models.sources import default_checkpoint, find_model
from ardy_rt.once import Once
from ardy_rt.options import as_goals, as_timeline

_MOST_SAMPLES = 10_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prompt", help='what the character does, such as "a person walks forward"; "" for no prompt')
    add(
        "-o",
        "--output",
        metavar="FILE",
        default="output",
        help=f"one of {', '.join(formats.WRITABLE)}; a bare NAME means outputs/NAME.npz (default: output)",
    )
    add_overwrite_argument(parser)
    add("--duration", metavar="S", type=float, help="seconds (default: 5, or what the actions take)")
    add("--nearest", action="store_true", help="play the nearest action in place of one that the model lacks")
    add(
        "--loop",
        action="store_true",
        help="whole cycles, about --duration long; the last frame repeats the first",
    )
    add("--once", action="store_true", help="a one-shot from standing to standing, as long as that takes")
    add("--seed", metavar="N", type=int, help="default: a random one, which is printed")
    add(
        "--at",
        nargs=2,
        metavar=("S", "PROMPT"),
        action="append",
        default=[],
        help="change the prompt at S seconds",
    )
    add("--constraints", metavar="FILE", help="a JSON file of waypoints, paths, keyframes and joint targets")
    add(
        "--constraints-fps",
        metavar="F",
        type=float,
        help="the rate at which that file counts frames (default: that of its poses' skeleton, else the model's)",
    )
    add(
        "--position",
        nargs=2,
        metavar=("X", "Z"),
        type=float,
        help="where to start, in metres (default: as the first constraints say, or 0 0)",
    )
    add("--heading", metavar="A", type=float, help="which way to face at the start, in radians; 0 faces +Z")
    add(
        "--num-samples", "--num_samples", metavar="N", type=int, default=1, help="write FILE_00, FILE_01, ..."
    )
    add("--acceleration", metavar="A", type=float, help="m/s² at which a route to a goal speeds up")
    add("--braking", metavar="A", type=float, help="m/s² at which it slows down")
    add("--turn-rate", metavar="R", type=float, help="rad/s; a route to a goal turns at half of this")
    add("--steps", "--diffusion_steps", metavar="N", type=int, help="denoising steps")
    add(
        "--guidance",
        "--cfg_weight",
        nargs="+",
        metavar="W",
        type=float,
        help="weights of the text and of the constraints; 1 is no guidance; one weight alone turns constraints off",
    )
    add("--history-frames", "--history_frames", metavar="N", type=int, help="how far back the model sees")
    add(
        "--no-cleanup",
        "--no-postprocess",
        dest="cleanup",
        action="store_false",
        help="write the network's own output",
    )
    add(
        "--checkpoints-dir",
        "--checkpoints_dir",
        metavar="DIR",
        help="where to find --model, then core or else soma unless given (default: $CHECKPOINTS_DIR, else the Hub)",
    )
    add_world_arguments(parser)
    add_model_arguments(parser)
    add_rig_arguments(parser)
    add_export_arguments(parser)


def _timeline(arguments: argparse.Namespace) -> list[tuple[float, str]]:
    try:
        changes = [(float(seconds), text) for seconds, text in arguments.at]
    except ValueError as error:
        raise ArdyError(f"--at takes seconds and then a prompt: {error}") from error
    return [(0.0, arguments.prompt), *changes]


def _understood(timeline: list[tuple[float, str]], model: Model, nearest: bool) -> list[str]:
    """A line for each prompt that is not blank, if the model has actions."""
    lines = []
    for _, text in timeline if model.actions else ():
        try:
            names, verb = model.understand(text), "understood"
        except UnknownPromptError as error:
            if not nearest:
                hint = "--nearest plays the first, and " if error.nearest else ""
                raise ArdyError(f"{error} ({hint}`ardy-rt actions` lists all)") from error
            names, verb = model.understand(text, nearest=True), "nearest to"
        if names:
            lines.append(f"{verb} {text!r}: {', then '.join(names)}")
    return lines


def _duration(arguments: argparse.Namespace, timeline: list[tuple[float, str]], model: Model) -> float:
    duration: float | None = arguments.duration
    if duration is None:
        duration = model.duration_of(as_timeline(timeline), arguments.nearest)
    for seconds, text in timeline:
        if seconds >= duration > 0:
            raise ArdyError(f"{text!r} starts at {seconds:g} s, but --duration is only {duration:g}")
    return duration


def _guidance(weights: list[float] | None) -> tuple[float, float] | None:
    if weights is None:
        return None
    if len(weights) > 2:
        raise ArdyError(f"guidance takes one or two weights, not {len(weights)}")
    return weights[0], weights[1] if len(weights) == 2 else 0.0


def _constraints(arguments: argparse.Namespace, model: Model) -> list[Constraint]:
    if arguments.constraints is None:
        if arguments.constraints_fps is not None:
            raise ArdyError("--constraints-fps is the rate of a file, and no --constraints names one")
        return []
    constraints = load_constraints(arguments.constraints, arguments.constraints_fps)
    ends = [goal.times[-1] for goal in as_goals(constraints, model.figure)]
    if (latest := max(ends, default=0)) > arguments.duration > 0:
        last = constraints[ends.index(latest)]
        rate = last.rate(model.figure) if isinstance(last, AtFrames) else model.fps
        hint = f"; if it does not count {rate:g} frames a second, give --constraints-fps"
        raise ArdyError(
            f"{arguments.constraints!r} reaches {latest:g} s (frame {round(latest * rate)}), "
            f"but --duration is only {arguments.duration:g}{hint * isinstance(last, AtFrames)}"
        )
    if arguments.guidance is not None and len(arguments.guidance) == 1:
        warnings.warn("one guidance weight alone turns the constraints off", stacklevel=1)
        return []
    return constraints


def run(arguments: argparse.Namespace) -> None:
    # Python would show a warning once, however many samples it is true of.
    warnings.simplefilter("always", UserWarning, append=True)
    samples = integer("--num-samples", arguments.num_samples, 1, _MOST_SAMPLES)
    rig = load_rig(arguments) if wants_rig(arguments) else None
    inputs = [
        arguments.rig_mapping,
        arguments.prompts,
        *(files_of(arguments.constraints) if arguments.constraints else ()),
    ]
    outputs = Outputs(arguments.output, samples, export_from(arguments), rig, arguments.overwrite, inputs)
    timeline, guidance = _timeline(arguments), _guidance(arguments.guidance)
    if arguments.checkpoints_dir is not None:
        folder = arguments.checkpoints_dir
        arguments.model = find_model(arguments.model or default_checkpoint(folder), folder)
    model = load_model(arguments)
    understood = _understood(timeline, model, arguments.nearest)
    given = arguments.duration
    if arguments.once:
        arguments.duration = Once(
            model.prompts, as_timeline(timeline), {"nearest": arguments.nearest}
        ).seconds
    arguments.duration = _duration(arguments, timeline, model)
    # A duration that is out of range is for `generate` to refuse.
    frames = int(arguments.duration * model.fps + 1e-6) if 0 < arguments.duration <= LONGEST_DURATION else 0
    outputs.check_motions(model.skeleton, frames, model.fps)
    constraints = _constraints(arguments, model)
    seed = secrets.randbelow(1_000_000) if arguments.seed is None else arguments.seed
    with progress_bar("generating", "frame") as advance:
        motions = model.generate(
            timeline,
            given if arguments.once else arguments.duration,
            num_samples=samples,
            progress=advance,
            rig=rig,
            loop=arguments.loop,
            once=arguments.once,
            constraints=constraints,
            seed=seed,
            position=arguments.position,
            heading=arguments.heading,
            terrain=load_terrain(arguments),
            look_at=arguments.look_at,
            acceleration=arguments.acceleration,
            braking=arguments.braking,
            turn_rate=arguments.turn_rate,
            steps=arguments.steps,
            guidance=guidance,
            history_frames=arguments.history_frames,
            cleanup=arguments.cleanup,
            nearest=arguments.nearest,
        )
    for line in understood:
        print(line)
    backend = model.for_job(frames=sum(map(len, motions))).backend
    for index, motion in enumerate(motions):
        for line in outputs.save(index, motion):
            print(f"{line}, seed {seed + index}, {backend}")
