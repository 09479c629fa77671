"""Motions from BVH files, with the contacts that the format lacks."""

import math
from collections.abc import Mapping
from pathlib import Path

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.frames import Frames
from ardy_rt.io.bvh_reader import BvhTake, parse_bvh
from ardy_rt.rigs.contacts import estimate_contacts
from ardy_rt.rigs.takes import place_take


def read_take(path: Path, *, may_be_empty: bool = False) -> BvhTake:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return parse_bvh(text, str(path), may_be_empty=may_be_empty)


def read(
    content: bytes,
    name: str,
    metres_per_unit: float | None,
    up: str | None,
    mapping: Mapping[str, str],
    humanoid: bool,
) -> Frames:
    if metres_per_unit is not None and not 1e-6 < metres_per_unit < 1e6:
        raise ArdyError(f"metres_per_unit must be positive, from 1e-6 to 1e6, not {metres_per_unit}")
    take = parse_bvh(content.decode("utf-8-sig", errors="replace"), name)
    placed = place_take(take, metres_per_unit, up, mapping, humanoid=humanoid)
    skeleton = placed.skeleton
    # Frame times are printed with few digits: 0.033333 means 30 fps.
    fps = round(take.fps) if math.isclose(take.fps, round(take.fps), rel_tol=2e-4) else take.fps
    positions = placed.positions()
    contacts = estimate_contacts(skeleton, placed.joints, positions, fps)
    return Frames(skeleton, fps, placed.root, placed.rotations, contacts, positions=positions)
