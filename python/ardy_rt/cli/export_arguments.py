"""The options of every command that saves a motion."""

import argparse

from ardy_rt.geometry.axes import AXES
from ardy_rt.geometry.conventions import METRES_PER_UNIT
from ardy_rt.io.export import ROOTS, Export


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the output file").add_argument
    add("--rate", "--fps", metavar="HZ", type=float, help="frames a second (default: the motion's own)")
    add(
        "--root",
        choices=ROOTS,
        default="hips",
        help="what travels and turns: the hips (default), nothing, or a root bone",
    )
    add("--in-place", dest="root", action="store_const", const="in-place", help="the same as --root in-place")
    add("--axes", type=str.lower, choices=AXES, help="of .bvh and .npz (default: y-up, or a .bvh rig's own)")
    add(
        "--output-units",
        type=str.lower,
        choices=METRES_PER_UNIT,
        help="of .bvh and .npz (default: as --axes has it)",
    )
    add("--name", help="of the clip in a glTF or FBX file (default: the prompt)")
    add("--velocities", action="store_true", help="add MuJoCo's qvel to each row of .csv")


def export_from(arguments: argparse.Namespace) -> Export:
    return Export(
        arguments.rate,
        arguments.velocities,
        arguments.root,
        arguments.axes,
        arguments.output_units,
        arguments.name,
    )
