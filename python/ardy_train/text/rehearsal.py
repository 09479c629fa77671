"""What a one-shot was seen to do, as an action table stores it. docs/models.md describes the fields."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from ardy_rt.geometry.skeleton import Floats


@dataclass(frozen=True)
class Layer:
    shares: dict[int, float]  # by rising joint
    rotations: Floats  # [T, len(shares), 4] in world axes
    strike: int  # a frame, or -1


@dataclass(frozen=True)
class Rehearsal:
    climax: str = "none"  # or "takeoff", "mark" or "strike"
    lead: float = 0
    follow: float = 0
    joint: int = 0
    reach: float = 0
    bearing: float = 0
    spread: float = math.pi
    lowest: float = 0
    highest: float = 0
    speeds: Sequence[Sequence[float]] = ()
    layer: Layer | None = None

    def header(self) -> dict[str, Any]:
        """All but the layer's rotations."""
        header = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "layer"}
        header |= {
            name: round(float(value), 2)
            for name, value in header.items()
            if isinstance(value, Real) and name != "joint"
        }
        if layer := self.layer:
            joints = [{"joint": joint, "share": share} for joint, share in layer.shares.items()]
            header["layer"] = {"joints": joints, "frames": len(layer.rotations), "strike": layer.strike}
        return header


def read_rehearsals(actions: list[dict[str, Any]], rotations: Floats) -> dict[str, Rehearsal]:
    """`rotations` [N, 4] are those of every layer, in order."""
    rehearsals = {}
    for action in (each for each in actions if "rehearsal" in each):
        header = dict(action["rehearsal"])
        if layer := header.get("layer"):
            shares = {each["joint"]: each["share"] for each in layer["joints"]}
            count = layer["frames"] * len(shares)
            own, rotations = rotations[:count], rotations[count:]
            header["layer"] = Layer(shares, own.reshape(layer["frames"], -1, 4), layer["strike"])
        rehearsals[action["name"]] = Rehearsal(**header)
    return rehearsals
