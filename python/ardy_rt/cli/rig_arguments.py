"""The options that name a user's character."""

import argparse
from pathlib import Path

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.conventions import METRES_PER_UNIT, TO_Y_UP
from ardy_rt.rigs.rig import Rig


def add_rig_arguments(parser: argparse.ArgumentParser, required: bool = False) -> None:
    add = parser.add_argument_group("your own character").add_argument
    add("--rig", metavar="FILE", type=Path, required=required, help="a .glb, .gltf, .vrm, .fbx or .bvh")
    add("--rig-mapping", metavar="JSON", help="names the rig's joints that cannot be worked out")
    add("--rig-units", type=str.lower, choices=METRES_PER_UNIT, help="of a .bvh rig (default: worked out)")
    add("--rig-up", type=str.lower, choices=TO_Y_UP, help="of a .bvh rig (default: worked out)")
    add("--no-fingers", dest="fingers", action="store_false", help="leave the rig's fingers without keys")


def wants_rig(arguments: argparse.Namespace) -> bool:
    if arguments.rig is None and (arguments.rig_mapping or arguments.rig_units or arguments.rig_up):
        raise ArdyError("--rig-mapping, --rig-units and --rig-up need --rig")
    return arguments.rig is not None


def load_rig(arguments: argparse.Namespace) -> Rig:
    try:
        return Rig.load(
            arguments.rig,
            mapping=arguments.rig_mapping,
            units=arguments.rig_units,
            up=arguments.rig_up,
            fingers=arguments.fingers,
        )
    except ArdyError as error:
        # What the library asks for by name, the rig takes under a prefix.
        raise ArdyError(str(error).replace(" (--", " (--rig-")) from error
