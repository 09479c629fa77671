"""A glTF file that holds nothing but joints."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.io.gltf_file import SIGNATURE, GltfFile, Json


def file_of_joints(
    names: Sequence[str], parents: ArrayLike, offsets: ArrayLike, rotations: ArrayLike | None
) -> GltfFile:
    """A node for each joint, and a skin of them all."""
    count = len(names)
    if count == 0 or len(set(names)) < count or not all(name and isinstance(name, str) for name in names):
        raise ArdyError("each joint needs a name of its own")
    above = numbers("parents", parents, count)
    if not np.isin(above, range(-1, count)).all():
        raise ArdyError(f"each parent must be -1, or the index of one of the {count} joints")
    if rotations is None:
        rotations = np.tile(quaternions.IDENTITY, (count, 1))
    places, turns = numbers("offsets", offsets, count, 3), numbers("rest_rotations", rotations, count, 4)
    nodes: list[Json] = [
        {"name": name, "translation": place, "rotation": turn}
        for name, place, turn in zip(names, places.tolist(), turns.tolist(), strict=True)
    ]
    scene: Json = {"nodes": []}
    for joint, parent in enumerate(above.astype(int)):
        (scene["nodes"] if parent < 0 else nodes[parent].setdefault("children", [])).append(joint)
    document = {
        "asset": {"version": "2.0", **SIGNATURE},
        "scene": 0,
        "scenes": [scene],
        "nodes": nodes,
        "skins": [{"joints": list(range(count))}],
    }
    return GltfFile(document, bytearray())
