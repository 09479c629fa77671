"""Turns what users pass into plain numbers, or into an error that names the argument."""

import operator
import os
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ardy_rt.errors import ArdyError

StrPath = str | os.PathLike[str]


def numbers(name: str, value: object, *shape: int | None) -> NDArray[np.float64]:
    """`value` as a finite array of `shape`, in which None is any size."""
    wanted = (
        "a number" if not shape else f"numbers of shape [{', '.join(str(size or 'N') for size in shape)}]"
    )
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ArdyError(f"{name} must be {wanted}") from error
    if array.dtype.kind not in "fiu":
        raise ArdyError(f"{name} must be {wanted}, not {brief(value)}")
    if array.ndim != len(shape) or any(
        size not in (None, got) for size, got in zip(shape, array.shape, strict=True)
    ):
        raise ArdyError(f"{name} must be {wanted}, not of shape {list(array.shape)}")
    if not np.isfinite(array).all():
        raise ArdyError(f"{name} must be finite, not {brief(value)}")
    return array.astype(np.float64)


def number(name: str, value: object) -> float:
    return float(numbers(name, value))


def ground_and_height(
    name: str, value: object, *rows: int
) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
    """Places (x, z) or (x, y, z), as their (x, z) and their y if they have one."""
    try:
        has_height = np.shape(cast(ArrayLike, value))[-1:] == (3,)
    except ValueError:
        has_height = False
    if not has_height:
        return numbers(f"{name} (x, z)", value, *rows, 2), None
    places = numbers(f"{name} (x, y, z)", value, *rows, 3)
    return places[..., ::2], places[..., 1]


def integer(name: str, value: Any, least: int, most: int) -> int:
    try:
        whole = operator.index(value)
    except TypeError as error:
        raise ArdyError(f"{name} must be an integer, not {brief(value)}") from error
    if not least <= whole <= most:
        raise ArdyError(f"{name} must be from {least} to {most}, not {whole}")
    return whole


def integers(name: str, values: Any, least: int, most: int) -> NDArray[np.int64]:
    """An array of any shape, each of whose values `integer` takes."""
    array = values if isinstance(values, np.ndarray) else np.array(values, object)
    suspects = array[(array < least) | (array > most)] if array.dtype.kind in "iu" else array.ravel()
    for value in suspects.tolist():
        integer(name, value, least, most)
    return array.astype(np.int64)


def brief(value: object, most: int = 60) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= most else text[: most - 3] + "..."
