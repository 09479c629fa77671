"""Engines' axes, and glTF characters as an engine would describe them to the C API."""

from ctypes import c_int32
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from c_api import RigDescription, floats, texts


@dataclass
class Engine:
    """The columns of `matrix` are where the library's own x, y and z point in the engine."""

    name: bytes
    matrix: np.ndarray
    units: float = 1

    def point(self, places):
        return self.units * np.asarray(places, float) @ self.matrix.T

    def ground(self, x, z):
        return self.point((x, 0, z))[self.matrix[:, 1] == 0]

    def rotation(self, quaternions):
        """By way of matrices, which is not how the library does it."""
        turns = Rotation.from_quat(np.reshape(quaternions, (-1, 4))).as_matrix()
        return (
            Rotation.from_matrix(self.matrix @ turns @ self.matrix.T).as_quat().reshape(np.shape(quaternions))
        )

    def heading(self, angle):
        return np.asarray(angle) * round(np.linalg.det(self.matrix))


GODOT = Engine(b"godot", np.eye(3))
UNITY = Engine(b"unity", np.diag([-1.0, 1, 1]))
UNREAL = Engine(b"unreal", np.array([[0.0, 0, 1], [-1, 0, 0], [0, 1, 0]]), 100)
Z_UP_INCHES = Engine(b"-x+z-y", np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]), 1 / 0.0254)


def joints_of(document, engine=GODOT, shuffle=False):
    """The arrays of an ardy_rig_description, with a joint for each node."""
    nodes = document["nodes"]
    order = (np.random.default_rng(0).permutation if shuffle else np.arange)(len(nodes)).tolist()
    above = {
        child: order.index(index) for index, node in enumerate(nodes) for child in node.get("children", [])
    }

    def column(key, default):
        return np.array([nodes[index].get(key, default) for index in order])

    return {
        "names": column("name", "").tolist(),
        "parents": [above.get(index, -1) for index in order],
        "translations": engine.point(column("translation", (0, 0, 0))),
        "rotations": engine.rotation(column("rotation", (0, 0, 0, 1))),
        "scales": column("scale", (1, 1, 1)) @ np.abs(engine.matrix.T),
    }


def description(names, parents, roles=None, **arrays):
    return RigDescription(
        joints=len(names),
        names=texts(*names),
        parents=(c_int32 * len(parents))(*parents),
        roles=roles and texts(*map(roles.get, names)),
        **{f"{name}_points": len(values) for name, values in arrays.items() if name.endswith("_sole")},
        **{name: floats(*np.ravel(values)) for name, values in arrays.items()},
    )


def posed(joints, translations, rotations):
    """World positions, as an engine works them out from local transforms."""

    def matrix(joint):
        local = np.eye(4)
        local[:3, :3] = Rotation.from_quat(rotations[joint]).as_matrix() * joints["scales"][joint]
        local[:3, 3] = translations[joint]
        return local if (parent := joints["parents"][joint]) < 0 else matrix(parent) @ local

    return np.array([matrix(joint)[:3, 3] for joint in range(len(rotations))])


def assert_same_rotations(got, expected, tolerance):
    signs = np.sign((got * expected).sum(axis=-1, keepdims=True))
    np.testing.assert_allclose(got * signs, expected, 0, tolerance)
