"""A generated Rigify rig holds its deform bones together by constraints, which glTF drops. This joins them again."""

from collections.abc import Callable, Sequence

import numpy as np

from ardy_rt._core import words_of
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import subtree

_HAND_PARTS = {"f", "palm", "thumb"}


def rejoined(names: Sequence[str], parents: Sequence[int], position: Callable[[int], Doubles]) -> list[int]:
    """`parents`, with each loose chain of deform bones hung where it belongs. `position` is a joint's, at rest."""
    index = {name: joint for joint, name in enumerate(names)}
    needed = [
        f"DEF-{name}" for name in ("spine", "shoulder.L", "shoulder.R", "upper_arm.L", "hand.L", "hand.R")
    ]
    if not index.keys() >= set(needed):
        return list(parents)
    hips = index["DEF-spine"]
    attached = set(subtree(parents, hips))
    if index["DEF-upper_arm.L"] in attached:
        return list(parents)

    spine = [joint for joint in sorted(attached) if words_of(names[joint]) == ["def", "spine"]]
    shoulder = position(index["DEF-shoulder.L"])
    # The bone that passes the shoulders starts below them.
    up = position(spine[-1]) - position(hips)
    chest = [hips, *(joint for joint in spine if (position(joint) - shoulder) @ up < 0)][-1]

    def host(joint: int) -> int:
        part, side = words_of(names[joint])[1:2], ".R" if ".R" in names[joint] else ".L"
        if part == ["upper"]:
            return index[f"DEF-shoulder{side}"]
        if _HAND_PARTS.intersection(part):
            return index[f"DEF-hand{side}"]
        if part in (["thigh"], ["pelvis"]):
            return hips
        if part in (["shoulder"], ["breast"]):
            return chest
        if (position(joint) - shoulder) @ up > 0:
            return spine[-1]  # the face
        return min(spine, key=lambda other: float(np.linalg.norm(position(other) - position(joint))))

    joined = list(parents)
    for joint, name in enumerate(names):
        if (
            name.startswith("DEF-")
            and joint not in attached
            and hips not in (chain := subtree(parents, joint))
        ):
            joined[joint] = host(joint)
            attached.update(chain)
    return joined
