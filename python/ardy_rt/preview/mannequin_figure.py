"""Draws the mannequin, as outlines around its balls."""

import numpy as np
from PIL import Image, ImageDraw

from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import rest_positions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.preview.camera import Camera
from ardy_rt.preview.colours import SHADOW, Colour, fading_in
from ardy_rt.preview.mannequin import COLOURS, build_mannequin

# Each shape is painted as nested outlines that shrink towards the light: (size, brightness).
_SHADES = ((1.0, 0.62), (0.88, 0.78), (0.7, 0.91), (0.46, 1.02), (0.2, 1.1))
_TOWARDS_LIGHT = np.array([-0.5, -0.6])  # On the screen, where y points down.
_POINTS_PER_END = 9


class MannequinFigure:
    def __init__(self, motion: Frames) -> None:
        self._motion = motion = motion.in_world_axes()
        _, self._world_rotations = motion.skeleton.forward_kinematics(motion.root_positions, motion.rotations)

        # The balls of all shapes lie in flat arrays; a link joins ball i to ball i + 1 of the same shape.
        shapes = build_mannequin(motion.skeleton)
        centres = np.concatenate([shape.centres for shape in shapes])
        self._joints = np.concatenate([shape.joints for shape in shapes])
        self._from_joint = centres - rest_positions(motion.skeleton)[self._joints]
        self._half_axes = np.concatenate([np.outer(shape.radii, shape.stretch) for shape in shapes])
        shape_of = np.repeat(np.arange(len(shapes)), [len(shape.joints) for shape in shapes])
        self._links = np.flatnonzero(np.diff(shape_of) == 0)
        pieces = [shape for shape in shapes if not shape.continues]
        self._piece_of = np.cumsum([not shape.continues for shape in shapes])[shape_of] - 1
        self._links_of = [np.flatnonzero(self._piece_of[self._links] == i) for i in range(len(pieces))]
        self._shades = [[_lit(COLOURS[piece.colour], light) for _, light in _SHADES] for piece in pieces]

        self.height = float(np.ptp([centres - self._half_axes, centres + self._half_axes], (0, 1)).max())

    @staticmethod
    def palette() -> list[Colour]:
        """Every shade, and the blends along the edges."""
        shades = [[_lit(colour, light) for _, light in _SHADES] for colour in COLOURS.values()]
        return [colour for each in shades for colour in (*each, *fading_in(each[0], 4))]

    def draw_shadow(self, image: Image.Image, frame: int, camera: Camera) -> None:
        (centres, axes), draw = self._balls(frame), ImageDraw.Draw(image)
        for outline in self._outlines(centres @ camera.cast.T, camera.cast @ axes, camera, [1.0])[0]:
            draw.polygon(outline, SHADOW)

    def draw(self, image: Image.Image, frame: int, camera: Camera) -> None:
        (centres, axes), draw = self._balls(frame), ImageDraw.Draw(image)
        outlines = self._outlines(centres, axes, camera, [size for size, _ in _SHADES])
        # Height is left out of the order, or the torso would hide the nearer thigh from a raised camera.
        nearness = centres[:, ::2] @ camera.right_up_back[2, ::2]
        for piece in np.argsort(np.bincount(self._piece_of, nearness) / np.bincount(self._piece_of)):
            for layer, colour in zip(outlines, self._shades[piece], strict=True):
                for link in self._links_of[piece]:
                    draw.polygon(layer[link], colour)

    def _balls(self, frame: int) -> tuple[Doubles, Doubles]:
        """Centres [B, 3] and half-axes [B, 3, 3] in the world."""
        turned = quaternions.to_matrices(self._world_rotations[frame])[self._joints]
        centres = self._motion.positions[frame, self._joints] + np.einsum(
            "bij,bj->bi", turned, self._from_joint
        )
        return centres, turned * self._half_axes[:, None, :]

    def _outlines(
        self, centres: Doubles, axes: Doubles, camera: Camera, sizes: list[float]
    ) -> list[list[list[float]]]:
        """For each size and link, the flat x, y list of the hull around the link's two ellipses."""
        points, zoom = camera.project(centres)
        ellipses = (camera.right_up_back[:2] * [[1], [-1]]) @ axes * zoom[:, None]
        ends = np.stack([self._links, self._links + 1], axis=1)
        along = points[self._links + 1] - points[self._links]
        # Half of the directions face each end, and the pairs across the link give its straight sides.
        half = np.linspace(np.pi / 2, 3 * np.pi / 2, _POINTS_PER_END)
        turns = np.arctan2(along[:, 1], along[:, 0])[:, None, None] + np.stack([half, half + np.pi])
        outward = np.stack([np.cos(turns), np.sin(turns)], axis=-1)
        on_ball = outward @ ellipses[ends]
        reach = np.maximum(np.linalg.norm(on_ball, axis=-1, keepdims=True), 1e-9)
        rims = on_ball / reach @ ellipses[ends].swapaxes(-1, -2)
        lightward = (np.linalg.norm(ellipses, axis=-1) * _TOWARDS_LIGHT)[ends][:, :, None]
        layers = [points[ends][:, :, None] + size * rims + (1 - size) * lightward for size in sizes]
        return [layer.reshape(len(ends), -1).tolist() for layer in layers]


def _lit(colour: Colour, brightness: float) -> Colour:
    red, green, blue = (min(round(channel * brightness), 255) for channel in colour)
    return red, green, blue
