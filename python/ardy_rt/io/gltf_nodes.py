"""The node tree of a glTF document, checked before it is trusted."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ardy_rt.checks import numbers
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import children_of
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.io.gltf_file import Json
from ardy_rt.limits import MOST_JOINTS, check_limit

_LARGEST_NUMBER = 1e9

Placement = tuple[Doubles, Doubles]  # a translation and a rotation


def joint_nodes(skeleton: Skeleton) -> list[Json]:
    """A node for each joint of a skeleton that has the world's axes."""
    nodes: list[Json] = []
    for joint, name in enumerate(skeleton.names):
        nodes.append({"name": name, "translation": skeleton.offsets[joint].tolist()})
        if children := children_of(skeleton, joint):
            nodes[-1]["children"] = children
    return nodes


def as_matrices(places: ArrayLike, turns: ArrayLike, scales: ArrayLike = (1, 1, 1)) -> Doubles:
    """Matrices [..., 4, 4] that scale, turn and then move column vectors."""
    linear = quaternions.to_matrices(turns) * np.asarray(scales)[..., None, :]
    matrices = np.zeros((*linear.shape[:-2], 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, places, 1
    return matrices


class Nodes:
    """A `pose` gives some nodes other local placements than the document does."""

    def __init__(self, document: Json, pose: Mapping[int, Placement] | None = None) -> None:
        self.pose = pose or {}
        self._stored: dict[int, tuple[Doubles, Doubles, Doubles]] = {}
        self._nodes: list[Json] = document.get("nodes", [])
        self.parents = [-1] * len(self._nodes)
        for node, described in enumerate(self._nodes):
            for child in self.indices(f"node {node}'s children", described.get("children", [])):
                if self.parents[child] >= 0:
                    raise ArdyError(f"node {child} has two parents")
                self.parents[child] = node
        scenes = [
            self.indices("a scene's nodes", each.get("nodes", [])) for each in document.get("scenes", [])
        ]
        scene = document.get("scene", 0)
        self._tops = (
            scenes[scene] if type(scene) is int and 0 <= scene < len(scenes) else range(len(self._nodes))
        )

    def indices(self, subject: str, value: object) -> list[int]:
        if not isinstance(value, list) or not all(
            type(n) is int and 0 <= n < len(self._nodes) for n in value
        ):
            raise ArdyError(f"{subject} must be indices of the {len(self._nodes)} nodes, not {value!r:.60}")
        return value

    def name(self, node: int) -> str:
        name = self._nodes[node].get("name")
        return name.encode(errors="replace").decode() if name and isinstance(name, str) else f"node_{node}"

    def shown(self) -> list[int]:
        """The nodes of the default scene, parents first."""
        nodes = [node for node in dict.fromkeys(self._tops) if self.parents[node] < 0]
        for node in nodes:
            nodes += self._nodes[node].get("children", [])
        return nodes

    def with_ancestors(self, nodes: list[int]) -> list[int]:
        """Those nodes and all above them, depth first."""
        wanted: set[int] = set()
        for node in nodes:
            while node >= 0 and node not in wanted:
                wanted.add(node)
                node = self.parents[node]
        check_limit("the rig", len(wanted), "joints", MOST_JOINTS)
        ordered, pending = [], sorted((node for node in wanted if self.parents[node] < 0), reverse=True)
        while pending:
            ordered.append(pending.pop())
            pending += [
                child for child in self._nodes[ordered[-1]].get("children", [])[::-1] if child in wanted
            ]
        if len(ordered) < len(wanted):
            raise ArdyError("its nodes form a loop")
        return ordered

    def _field(self, node: int, name: str, default: list[float]) -> Doubles:
        subject = f"the {name} of node {self.name(node)!r:.80}"
        values = numbers(subject, self._nodes[node].get(name, default), len(default))
        if np.abs(values).max() > _LARGEST_NUMBER or (name == "rotation" and np.abs(values).max() < 1e-6):
            raise ArdyError(f"{subject} is out of range")
        return values

    def local(self, node: int) -> tuple[Doubles, Doubles, Doubles]:
        """The node's translation [3], rotation [4] and scale [3]."""
        place, turn, scale = self.stored(node)
        return *self.pose.get(node, (place, turn)), scale

    def stored(self, node: int) -> tuple[Doubles, Doubles, Doubles]:
        """The same, whatever the `pose`."""
        if node not in self._stored:
            self._stored[node] = self._read(node)
        return self._stored[node]

    def turn_in_scale(self, node: int) -> Doubles:
        """A scale such as (-1, 1, -1) is a half turn. `local` counts it in the rotation, and a key must not."""
        scale = self._field(node, "scale", [1, 1, 1])
        return np.append(scale > 0, 0.0) if (scale < 0).sum() == 2 and scale.all() else quaternions.IDENTITY

    def _read(self, node: int) -> tuple[Doubles, Doubles, Doubles]:
        if "matrix" not in self._nodes[node]:
            rotation = quaternions.normalised(self._field(node, "rotation", [0, 0, 0, 1]))
            scale = self._field(node, "scale", [1, 1, 1])
            if scale.min() < 0 < scale.prod():
                rotation, scale = quaternions.multiply(rotation, self.turn_in_scale(node)), np.abs(scale)
            return self._field(node, "translation", [0, 0, 0]), rotation, scale
        matrix = self._field(node, "matrix", [0] * 16).reshape(4, 4).T
        scale = np.copysign(np.linalg.norm(matrix[:3, :3], axis=0), np.linalg.det(matrix[:3, :3]))
        return matrix[:3, 3], quaternions.from_matrix(matrix[:3, :3] / np.where(scale, scale, 1)), scale

    def world(self, node: int) -> tuple[Doubles, Doubles, float]:
        """Translation [3], rotation [4] and even scale, from the node's axes to those of the scene, which is -1."""
        place, turn, size = np.zeros(3), quaternions.IDENTITY, 1.0
        for above in self.with_ancestors([node]):
            translation, rotation, _ = self.local(above)
            place = place + size * quaternions.rotate(turn, translation)
            turn, size = quaternions.multiply(turn, rotation), size * self.even_scale(above)
            if not 1 / _LARGEST_NUMBER < size < _LARGEST_NUMBER:
                raise ArdyError(f"the scale of node {self.name(above)!r:.80} is out of range")
        return place, turn, size

    def matrices(self, nodes: list[int]) -> tuple[dict[int, Doubles], dict[int, Doubles]]:
        """World matrices [4, 4] of those nodes and all above them, parents first: with their scale, and without."""
        nodes = self.with_ancestors(nodes)
        places, turns, scales = zip(*map(self.local, nodes), strict=True)
        world, rigid = {-1: np.eye(4)}, {-1: np.eye(4)}
        for node, scaled, plain in zip(
            nodes, as_matrices(places, turns, scales), as_matrices(places, turns), strict=True
        ):
            world[node], rigid[node] = world[self.parents[node]] @ scaled, rigid[self.parents[node]] @ plain
            rigid[node][:, 3] = world[node][:, 3]
            if np.abs(world[node]).max() > _LARGEST_NUMBER**2:
                raise ArdyError(f"the scale of node {self.name(node)!r:.80} is out of range")
        del world[-1], rigid[-1]
        return world, rigid

    def even_scale(self, node: int) -> float:
        """A joint that is stretched or mirrored would shear all that turns below it."""
        scale = self.local(node)[2]
        if scale.min() <= 0 or np.ptp(scale) > 2e-3 * scale.max():
            raise ArdyError(
                f"node {self.name(node)!r:.80} has the uneven or mirrored scale {scale.round(4).tolist()};"
                " apply the scale before exporting"
            )
        return float(scale.mean())
