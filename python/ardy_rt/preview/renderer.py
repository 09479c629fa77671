"""Draws single frames of a motion: the mannequin, its shadow and its path, on a checkered floor."""

import math
from itertools import chain

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import rest_positions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles
from ardy_rt.geometry.resampling import smoothed
from ardy_rt.preview.mannequin import COLOURS, build_mannequin

Colour = tuple[int, int, int]

DEFAULT_SIZE = (400, 300)
_SUPERSAMPLING = 2

_SKY, _TILE, _SHADOW, _INK = (248, 249, 251), (214, 220, 230), (172, 180, 196), (44, 52, 68)
_PATH_BEHIND, _PATH_AHEAD = (32, 158, 132), (160, 212, 200)
# Each shape is painted as nested outlines that shrink towards the light: (size, brightness).
_SHADES = ((1.0, 0.62), (0.88, 0.78), (0.7, 0.91), (0.46, 1.02), (0.2, 1.1))
_TOWARDS_LIGHT = np.array([-0.5, -0.6])  # On the screen, where y points down.
_PATH_SECONDS = 8.0  # Behind and ahead; a long clip's whole path is a scribble.

_AZIMUTH, _ELEVATION = math.radians(-52), math.radians(15)
_CAMERA_SMOOTHING_SECONDS = 0.25
# In heights of the figure. The floor ends before it reaches the camera, so nothing needs clipping.
_CAMERA_DISTANCE, _FLOOR_RADIUS = 3.4, 2.7
_TILES_PER_HEIGHT = 3.5
_FADE_STEPS = 6  # Few floor colours keep a GIF small.
_POINTS_PER_END = 9


def palette_colours() -> list[Colour]:
    """Every flat colour that a frame can hold, and the blends along their edges."""
    shades = [[_lit(colour, light) for _, light in _SHADES] for colour in COLOURS.values()]
    edged = [_SHADOW, _INK, _PATH_BEHIND, _PATH_AHEAD, *(darkest for darkest, *_ in shades)]
    blends = [_mix(_SKY, colour, quarters / 4) for colour in edged for quarters in range(1, 5)]
    return list(dict.fromkeys([*_floor_colours(), *chain(*shades), *blends]))


class Renderer:
    """A camera that follows the root, starting ahead of the figure and to its right."""

    def __init__(
        self, motion: Frames, size: tuple[int, int] = DEFAULT_SIZE, *, captioned: bool = True
    ) -> None:
        self._motion = motion = motion.in_world_axes()
        self._canvas = (size[0] * _SUPERSAMPLING, size[1] * _SUPERSAMPLING)
        self._caption = _caption_mask(motion.text if captioned else "", size)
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

        self._height = float(np.ptp([centres - self._half_axes, centres + self._half_axes], (0, 1)).max())
        headroom = max(self._height, float(motion.positions[..., 1].max()) + 0.14 * self._height)
        self._distance = _CAMERA_DISTANCE * headroom
        self._focal = 0.72 * min(self._canvas[1], 1.2 * self._canvas[0]) * _CAMERA_DISTANCE
        self._targets = smoothed(
            motion.root_positions.astype(np.float64), _CAMERA_SMOOTHING_SECONDS * motion.fps
        )
        self._targets[:, 1] = 0.53 * headroom
        turn = np.array([_AZIMUTH + float(motion.headings[0]), -_ELEVATION])
        self._right_up_back = quaternions.to_matrices(quaternions.from_euler("yx", turn)).T
        # Flattens a point onto the floor, to the right of where it stands and away from the camera.
        self._cast = np.eye(3)
        self._cast[:, 1] = (0.42 * self._right_up_back[0] - 0.3 * self._right_up_back[2]) * (1, 0, 1)

    def render(self, frame: int) -> Image.Image:
        image = Image.new("RGB", self._canvas, _SKY)
        draw = ImageDraw.Draw(image)
        frame = range(len(self._motion))[frame]
        target = self._targets[frame]
        turned = quaternions.to_matrices(self._world_rotations[frame])[self._joints]
        centres = self._motion.positions[frame, self._joints] + np.einsum(
            "bij,bj->bi", turned, self._from_joint
        )
        axes = turned * self._half_axes[:, None, :]

        self._draw_floor(draw, target)
        for outline in self._outlines(centres @ self._cast.T, self._cast @ axes, target, [1.0])[0]:
            draw.polygon(outline, _SHADOW)
        self._draw_path(draw, frame, target)
        self._draw_figure(draw, centres, axes, target)
        image = image.reduce(_SUPERSAMPLING)
        image.paste(_INK, (0, 0), self._caption)
        return image

    def _project(self, points: Doubles, target: Doubles) -> tuple[Doubles, Doubles]:
        """Canvas positions [..., 2] and pixels per metre [..., 1] for world points [..., 3]."""
        view = (points - target) @ self._right_up_back.T
        zoom = self._focal / np.maximum(self._distance - view[..., 2:], 0.05 * self._distance)
        return view[..., :2] * zoom * (1, -1) + np.array(self._canvas) / 2, zoom

    def _draw_floor(self, draw: ImageDraw.ImageDraw, target: Doubles) -> None:
        side, radius = round(self._height / _TILES_PER_HEIGHT, 1) or 0.05, _FLOOR_RADIUS * self._height
        reach = math.ceil(radius / side)
        cells = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T + np.floor(
            target[::2] / side
        )
        strengths = 1 - (np.linalg.norm((cells + 0.5) * side - target[::2], axis=1) / radius) ** 2
        steps = np.rint(strengths * _FADE_STEPS).astype(int)
        dark = (cells.sum(axis=1) % 2 == 0) & (steps > 0)
        corners = (cells[dark, None] + np.array([(0, 0), (0, 1), (1, 1), (1, 0)])) * side
        outlines, _ = self._project(np.insert(corners, 1, 0.0, axis=-1), target)
        colours = _floor_colours()
        for outline, step in zip(outlines.reshape(-1, 8).tolist(), steps[dark], strict=True):
            draw.polygon(outline, colours[step])

    def _draw_path(self, draw: ImageDraw.ImageDraw, frame: int, target: Doubles) -> None:
        reach = math.ceil(_PATH_SECONDS * self._motion.fps)
        now = min(frame, reach)
        ground = self._motion.root_positions[frame - now : frame + reach] * np.array([1.0, 0.0, 1.0])
        near = np.linalg.norm((ground - target)[:, ::2], axis=1) < _FLOOR_RADIUS * self._height
        points, _ = self._project(ground, target)
        width = max(self._canvas[1] // 130, 1)
        for frames, colour in ((np.s_[now:], _PATH_AHEAD), (np.s_[: now + 1], _PATH_BEHIND)):
            shown = np.flatnonzero(near[frames])
            for run in np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1):
                if len(run) > 1:
                    draw.line(points[frames][run].ravel().tolist(), colour, width)

    def _draw_figure(
        self, draw: ImageDraw.ImageDraw, centres: Doubles, axes: Doubles, target: Doubles
    ) -> None:
        outlines = self._outlines(centres, axes, target, [size for size, _ in _SHADES])
        # Height is left out of the order, or the torso would hide the nearer thigh from a raised camera.
        nearness = centres[:, ::2] @ self._right_up_back[2, ::2]
        for piece in np.argsort(np.bincount(self._piece_of, nearness) / np.bincount(self._piece_of)):
            for layer, colour in zip(outlines, self._shades[piece], strict=True):
                for link in self._links_of[piece]:
                    draw.polygon(layer[link], colour)

    def _outlines(
        self, centres: Doubles, axes: Doubles, target: Doubles, sizes: list[float]
    ) -> list[list[list[float]]]:
        """For each size and link, the flat x, y list of the hull around the link's two ellipses."""
        points, zoom = self._project(centres, target)
        ellipses = (self._right_up_back[:2] * [[1], [-1]]) @ axes * zoom[:, None]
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


def _mix(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + share * (b - a)) for a, b in zip(start, end, strict=True))
    return red, green, blue


def _floor_colours() -> list[Colour]:
    return [_mix(_SKY, _TILE, step / _FADE_STEPS) for step in range(_FADE_STEPS + 1)]


def _caption_mask(text: str, size: tuple[int, int]) -> Image.Image:
    """The text on one line, shrunk and then cut short until it fits."""
    width, height = size
    line = " ".join(text.split())[:200]
    for share in (0.052, 0.046, 0.04):
        font = ImageFont.load_default(max(round(share * height), 8))
        if font.getlength(line) <= 0.94 * width:
            break
    while len(line) > 4 and font.getlength(line) > 0.94 * width:
        line = line[:-4] + "..."
    mask = Image.new("L", (width, max(height // 8, 14)))
    ImageDraw.Draw(mask).text((0.03 * width, 0.025 * height), line, 255, font)
    return mask
