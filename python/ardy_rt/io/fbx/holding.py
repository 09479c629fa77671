"""Keeps ufbx 0.0.5's objects alive. Its lists lend their items without a reference, so dropping one frees it early."""

from collections.abc import Iterable
from typing import Any

_HELD: list[list[Any]] = []


def held(items: Iterable[Any]) -> list[Any]:
    """The items, which stay until the process ends. Every list of nodes or other elements is read through it."""
    _HELD.append(list(items))
    return _HELD[-1]
