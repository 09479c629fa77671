"""A clip that is to be written as a BVH file, with its rows of the captions table."""

from dataclasses import dataclass

from ardy_train.data.clip import Clip


@dataclass(frozen=True)
class Row:
    """Frames `start` to `stop` show `action`, or that `part` of it."""

    action: str
    start: int
    stop: int
    part: str = ""
    odds: float = 1.0


@dataclass(frozen=True)
class Example:
    clip: Clip
    rows: list[Row]
    held_out: bool = False
