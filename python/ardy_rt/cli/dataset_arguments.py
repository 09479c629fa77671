"""The options of every command that reads a data set. PyTorch is imported only when one is read."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.conventions import METRES_PER_UNIT, TO_Y_UP

if TYPE_CHECKING:
    from ardy_train.data.dataset import Dataset


def add_dataset_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the positional argument DATA too."""
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="a folder, zip or tar archive of motion files with a CSV of captions",
    )
    group = parser.add_argument_group("data")
    group.add_argument("--captions", metavar="CSV", type=Path, help="default: the CSV file in DATA")
    group.add_argument(
        "--units", type=str.lower, choices=METRES_PER_UNIT, help="of BVH files (default: worked out for each)"
    )
    group.add_argument(
        "--up", type=str.lower, choices=TO_Y_UP, help="of BVH files (default: worked out for each)"
    )
    group.add_argument(
        "--mapping", metavar="JSON", type=Path, help="names the joints that cannot be worked out"
    )
    group.add_argument("--no-mirror", action="store_true", help="do not add each clip's mirror image")


@contextmanager
def needing_train_extra(work: str) -> Iterator[None]:
    """Put the imports of `ardy_train` and `ardy_export` inside. `work` is such as "training"."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ArdyError(f'{work} needs {error.name}: install ardy-rt with the extra "train"') from error


def load_dataset(arguments: argparse.Namespace) -> "Dataset":
    """If the data has several problems, prints a line for each before raising."""
    with needing_train_extra("reading a data set"):
        from ardy_train.data.dataset import DataError, read_dataset
    try:
        return read_dataset(
            arguments.data,
            arguments.captions,
            units=arguments.units,
            up=arguments.up,
            mapping=arguments.mapping,
            mirror=not arguments.no_mirror,
        )
    except DataError as error:
        if len(error.problems) == 1:
            raise
        print(*error.problems, sep="\n", file=sys.stderr)
        raise ArdyError(f"{arguments.data} has the {len(error.problems)} problems above") from error
