"""The options that give a clip its ground and something to look at."""

import argparse

from numpy.lib.format import open_memmap

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.terrain import Terrain


def add_world_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the world").add_argument
    add("--terrain", metavar="FILE", help="a NumPy .npy file of heights[z, x], in metres")
    add("--spacing", metavar="M", type=float, help="metres between the terrain's samples (default: 0.1)")
    add("--origin", nargs=2, metavar=("X", "Z"), type=float, help="of its first sample (default: 0 0)")
    add("--look-at", nargs=3, metavar=("X", "Y", "Z"), type=float, help="a point for the face to follow")


def load_terrain(arguments: argparse.Namespace) -> Terrain | None:
    grid = {name: value for name in ("spacing", "origin") if (value := getattr(arguments, name)) is not None}
    if arguments.terrain is None:
        if grid:
            raise ArdyError(f"--{next(iter(grid))} needs --terrain")
        return None
    try:
        heights = open_memmap(arguments.terrain, mode="r")
    except (OSError, ValueError) as error:
        raise ArdyError(f"cannot read {arguments.terrain!r} as a .npy file of heights: {error}") from error
    return Terrain(heights, **grid)
