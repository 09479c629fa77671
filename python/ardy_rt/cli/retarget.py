"""Puts a motion on your own character, and adds it to a copy of that character's file."""

import argparse
from pathlib import Path

from ardy_rt import formats
from ardy_rt.cli.export_arguments import add_export_arguments, export_from
from ardy_rt.cli.outputs import save
from ardy_rt.cli.overwriting import add_overwrite_argument, check_output
from ardy_rt.cli.rig_arguments import add_rig_arguments, load_rig
from ardy_rt.geometry.conventions import METRES_PER_UNIT, TO_Y_UP
from ardy_rt.motion import Motion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("motion", metavar="MOTION", type=Path, help=f"one of {', '.join(formats.READABLE)}")
    add(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        required=True,
        help=f"one of {', '.join(formats.WRITABLE)}",
    )
    add_overwrite_argument(parser)
    add("--animation", metavar="NAME", help="the one to read, if MOTION holds several")
    add("--mapping", metavar="JSON", help="names the joints of MOTION that cannot be worked out")
    add("--units", type=str.lower, choices=METRES_PER_UNIT, help="of a .bvh MOTION (default: worked out)")
    add("--up", type=str.lower, choices=TO_Y_UP, help="of a .bvh MOTION (default: worked out)")
    add_rig_arguments(parser, required=True)
    add_export_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    output, export = arguments.output, export_from(arguments)
    formats.check_writable(output)
    rig = load_rig(arguments)
    check_output(
        output, arguments.overwrite, [arguments.motion, arguments.mapping, arguments.rig_mapping], rig
    )
    formats.check_export(export, output.suffix.lower(), rig)
    motion = Motion.load(
        arguments.motion,
        animation=arguments.animation,
        units=arguments.units,
        up=arguments.up,
        mapping=arguments.mapping,
    )
    motion.text = motion.text or arguments.motion.stem
    export.check_size(len(motion), motion.fps, len(rig.skeleton))
    print(f"{save(motion.retarget(rig), output, export)}, on {len(rig.skeleton)} joints")
