"""How much work a live character is worth."""

import math
from dataclasses import dataclass

from ardy_rt import _core
from ardy_rt.checks import integer, number

LAST_LEVEL = _core.Detail.LEVELS - 1


@dataclass(frozen=True)
class Detail:
    """Settings for `set_detail`, where the numbered levels do not suit. The defaults are full detail."""

    steps: int | None = None  # of denoising, if fewer than the crowd's
    replan_seconds: float = 0.0  # the least time from one replan to the next; may be infinite
    cleanup: bool = True
    pose_rate: float = 0.0  # how many times a second the joints turn; at 0 they do on every `advance`
    paused: bool = False  # its clock stands still


def native_detail(crowd: _core.Crowd, detail: Detail | int) -> _core.Detail:
    if not isinstance(detail, Detail):
        return crowd.detail_level(integer("a level of detail", detail, 0, LAST_LEVEL))
    wait = detail.replan_seconds
    return _core.Detail(
        steps=None if detail.steps is None else integer("a detail's steps", detail.steps, 1, 2**31 - 1),
        replan_seconds=wait if wait == math.inf else number("replan_seconds", wait),
        cleanup=bool(detail.cleanup),
        pose_rate=number("pose_rate", detail.pose_rate),
        paused=bool(detail.paused),
    )
