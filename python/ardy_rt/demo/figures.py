"""Mannequins in a viser scene. Both classes take joints' world positions and world rotations (w, x, y, z).

They are made of rigid parts, because a skinned mesh blanks viser 1.1's page when it reconnects.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import viser

from ardy_rt.geometry.anatomy import rest_positions
from ardy_rt.geometry.skeleton import Floats, Skeleton
from ardy_rt.preview.mannequin import COLOURS, Shape, build_mannequin
from ardy_rt.preview.mesh import Mesh, build_mesh

_CROWD_COLOUR = (105, 120, 145)
# (metres from the camera, share of the triangles)
_CROWD_DETAIL = ((5.0, 0.25), (12.0, 0.1))


class Figure:
    """One mannequin in colour."""

    def __init__(self, scene: viser.SceneApi, skeleton: Skeleton) -> None:
        self._frames: dict[int, viser.FrameHandle] = {}
        shapes = build_mannequin(skeleton)
        for colour in sorted({shape.colour for shape in shapes}):
            for joint, mesh in _parts(skeleton, [shape for shape in shapes if shape.colour == colour]):
                if joint not in self._frames:
                    self._frames[joint] = scene.add_frame(f"/lead/{joint}", show_axes=False)
                scene.add_mesh_simple(
                    f"/lead/{joint}/{colour}",
                    mesh.positions,
                    mesh.triangles,
                    color=COLOURS[colour],
                    receive_shadow=False,
                )

    def show(self, positions: Floats, rotations: Floats) -> None:
        """[J, 3] and [J, 4]."""
        for joint, frame in self._frames.items():
            frame.position, frame.wxyz = positions[joint], rotations[joint]


class InstancedFigures:
    """Any number of grey mannequins, for two messages a joint however many they are."""

    def __init__(self, scene: viser.SceneApi, skeleton: Skeleton) -> None:
        self._parts: dict[int, viser.BatchedMeshHandle] = {}
        for joint, mesh in _parts(skeleton, build_mannequin(skeleton)):
            self._parts[joint] = scene.add_batched_meshes_simple(
                f"/extras/{joint}",
                mesh.positions,
                mesh.triangles,
                np.array([[1.0, 0.0, 0.0, 0.0]]),
                np.array([[0.0, -1e6, 0.0]]),  # the browser may show it for a frame before its first pose
                batched_colors=_CROWD_COLOUR,
                lod=_CROWD_DETAIL,
                cast_shadow=False,
                receive_shadow=False,
                visible=False,
            )

    def show(self, positions: Floats, rotations: Floats) -> None:
        """[N, J, 3] and [N, J, 4]."""
        for joint, part in self._parts.items():
            if len(positions):
                part.batched_positions, part.batched_wxyzs = positions[:, joint], rotations[:, joint]
            part.visible = len(positions) > 0


def _parts(skeleton: Skeleton, shapes: list[Shape]) -> Iterator[tuple[int, Mesh]]:
    """A mesh for each joint that carries some of `shapes`, with that joint at its origin."""
    rest = rest_positions(skeleton)
    pieces = [piece for shape in shapes for piece in _rigid_pieces(shape)]
    for joint in sorted({piece.joints[0] for piece in pieces}):
        own = [piece for piece in pieces if piece.joints[0] == joint]
        yield joint, build_mesh([replace(piece, centres=piece.centres - rest[joint]) for piece in own])


def _rigid_pieces(shape: Shape) -> Iterator[Shape]:
    """Cuts a shape where its joint changes. Neighbouring pieces share a ball, which hides the seam."""
    start, last = 0, len(shape.joints) - 1
    for end in range(1, last + 1):
        if end == last or shape.joints[end] != shape.joints[start]:
            balls = slice(start, end + 1)
            joints = [shape.joints[start]] * (end + 1 - start)
            yield replace(shape, joints=joints, centres=shape.centres[balls], radii=shape.radii[balls])
            start = end
