"""A joint hierarchy and its kinematics."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ardy_rt import _core
from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError
from ardy_rt.limits import MOST_JOINTS, check_limit

Floats = NDArray[np.float32]


def subtree(parents: Sequence[int], joint: int) -> list[int]:
    """`joint` and its descendants, in order. Parents must come before their children."""
    inside = {joint}
    for other in range(joint + 1, len(parents)):
        if parents[other] in inside:
            inside.add(other)
    return sorted(inside)


class Skeleton:
    """Joints, parents first. `offsets` [J, 3] are metres from the parent, in the parent's axes.

    The root's parent is -1 and its offset is where it stands at rest. Right-handed, Y up.
    `rest_rotations` [J, 4] are the local rotations of the rest pose: identity on a model's skeleton, and the
    bones' own on a rig's. `mapping` names the parts of the body that the joints' names do not give away.
    `soles` has, by each ankle's name, points [N, 5] on that foot's skin: where each is in the ankle's axes, and
    the shares by which it turns with the toe joint and with the shin.
    """

    def __init__(
        self,
        names: Sequence[str],
        parents: ArrayLike,
        offsets: ArrayLike,
        *,
        rest_rotations: ArrayLike | None = None,
        mapping: Mapping[str, str] | None = None,
        soles: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        check_limit("the skeleton", len(names), "joints", MOST_JOINTS)
        self.names = list(names)
        self.parents = np.array(parents, dtype=np.int32)
        self.offsets = np.array(offsets, dtype=np.float32)
        self.native = _core.Skeleton(self.names, self.parents.tolist(), self.offsets)
        if rest_rotations is None:
            rest_rotations = np.tile((0, 0, 0, 1), (len(names), 1))
        self.rest_rotations = numbers("rest_rotations", rest_rotations, len(names), 4).astype(np.float32)
        if not np.allclose(np.linalg.norm(self.rest_rotations, axis=-1), 1.0, atol=1e-2):
            raise ArdyError("rest_rotations must be unit quaternions")
        self.mapping = dict(mapping or {})
        self.soles = {ankle: np.array(points, np.float32) for ankle, points in (soles or {}).items()}
        for array in (self.parents, self.offsets, self.rest_rotations):
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"Skeleton({len(self)} joints, root {self.names[0]!r})"

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        make = partial(Skeleton, rest_rotations=self.rest_rotations, mapping=self.mapping, soles=self.soles)
        return make, (self.names, self.parents, self.offsets)

    def index(self, name: str) -> int:
        """The joint's row in every per-joint array."""
        return self.native.index(name)

    @property
    def has_world_axes(self) -> bool:
        """True if no joint is turned at rest."""
        return not self.rest_rotations[:, :3].any()

    def has_bones_of(self, other: "Skeleton") -> bool:
        """True if the same local rotations make the same pose on both, to a millimetre a bone."""
        if other is self:
            return True
        same_joints = self.names == other.names and np.array_equal(self.parents, other.parents)
        return same_joints and np.allclose(self.offsets[1:], other.offsets[1:], atol=1e-3)

    def below(self, joint: int) -> list[int]:
        """`joint` and all that hangs from it, in order."""
        return subtree(self.parents.tolist(), joint)

    def from_joint(self, joint: int) -> "Skeleton":
        """The part that hangs from `joint`, where it is at rest."""
        kept = self.below(joint)
        rows, names = {old: new for new, old in enumerate(kept)}, [self.names[old] for old in kept]
        offsets, rotations = self.offsets[kept], self.rest_rotations[kept]
        offsets[0], rotations[0] = (part[joint] for part in self.rest_pose())
        parents = [rows.get(self.parents[old], -1) for old in kept]
        mapping = {part: name for part, name in self.mapping.items() if name in names}
        return Skeleton(names, parents, offsets, rest_rotations=rotations, mapping=mapping)

    def with_rest(self, root: ArrayLike, rotations: ArrayLike) -> "Skeleton":
        """The same bones, at rest with the `root` position [3] and the local `rotations` [J, 4]."""
        offsets = np.vstack([np.asarray(root), self.offsets[1:]])
        return Skeleton(
            self.names,
            self.parents,
            offsets,
            rest_rotations=rotations,
            mapping=self.mapping,
            soles=self.soles,
        )

    def rest_pose(self) -> tuple[Floats, Floats]:
        """World positions [J, 3] and world rotations [J, 4] at rest."""
        positions, rotations = self.forward_kinematics(self.offsets[:1], self.rest_rotations[None])
        return positions[0], rotations[0]

    def forward_kinematics(self, root: ArrayLike, rotations: ArrayLike) -> tuple[Floats, Floats]:
        """World positions [T, J, 3] and world rotations [T, J, 4].

        `root` [T, 3] is the root's world position; `rotations` [T, J, 4] are local, as (x, y, z, w).
        """
        return self.native.forward_kinematics(root, rotations)

    def local_rotations(self, world_rotations: ArrayLike) -> Floats:
        """Rotations [T, J, 4] relative to each parent, from world rotations [T, J, 4]."""
        return self.native.local_rotations(world_rotations)
