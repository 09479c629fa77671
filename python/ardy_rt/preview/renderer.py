"""Draws single frames of a motion: its character or the mannequin, with a shadow and a path, on a checkered floor."""

import math
import warnings

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.resampling import smoothed
from ardy_rt.preview.camera import Camera
from ardy_rt.preview.character_figure import CharacterFigure
from ardy_rt.preview.colours import INK, PATH_AHEAD, PATH_BEHIND, SHADOW, SKY, TILE, Colour, fading_in
from ardy_rt.preview.mannequin_figure import MannequinFigure
from ardy_rt.rigs.gltf_rig import GltfRig
from ardy_rt.rigs.retargeting import joints_of
from ardy_rt.rigs.stance import leg_length

DEFAULT_SIZE = (400, 300)
_SUPERSAMPLING = 2
_LEAST_BODY = 0.5  # leg lengths, of a mesh that is worth showing

_PATH_SECONDS = 8.0  # Behind and ahead; a long clip's whole path is a scribble.

_AZIMUTH, _ELEVATION = math.radians(-52), math.radians(15)
_CAMERA_SMOOTHING_SECONDS = 0.25
# In heights of the figure. The floor ends before it reaches the camera, so nothing needs clipping.
_CAMERA_DISTANCE, _FLOOR_RADIUS = 3.4, 2.7
_TILES_PER_HEIGHT = 3.5
_FADE_STEPS = 6  # Few floor colours keep a GIF small.
_FLOOR_COLOURS = fading_in(TILE, _FADE_STEPS)


class Renderer:
    """A camera that follows the root, starting ahead of the figure and to its right."""

    def __init__(
        self, motion: Frames, size: tuple[int, int] = DEFAULT_SIZE, *, captioned: bool = True
    ) -> None:
        self._motion, self._figure = motion, _figure_of(motion)
        self._canvas = (size[0] * _SUPERSAMPLING, size[1] * _SUPERSAMPLING)
        self._caption = _caption_mask(motion.text if captioned else "", size)
        self._height = self._figure.height
        headroom = max(self._height, float(motion.positions[..., 1].max()) + 0.14 * self._height)
        self._distance = _CAMERA_DISTANCE * headroom
        self._focal = 0.72 * min(self._canvas[1], 1.2 * self._canvas[0]) * _CAMERA_DISTANCE
        self._targets = smoothed(
            motion.root_positions.astype(np.float64), _CAMERA_SMOOTHING_SECONDS * motion.fps
        )
        self._targets[:, 1] = 0.53 * headroom
        turn = np.array([_AZIMUTH + float(motion.headings[0]), -_ELEVATION])
        self._right_up_back = quaternions.to_matrices(quaternions.from_euler("yx", turn)).T

    def render(self, frame: int) -> Image.Image:
        image = Image.new("RGB", self._canvas, SKY)
        draw = ImageDraw.Draw(image)
        frame = range(len(self._motion))[frame]
        camera = Camera(self._targets[frame], self._right_up_back, self._distance, self._focal, self._canvas)
        self._draw_floor(draw, camera)
        self._figure.draw_shadow(image, frame, camera)
        self._draw_path(draw, frame, camera)
        self._figure.draw(image, frame, camera)
        image = image.reduce(_SUPERSAMPLING)
        image.paste(INK, (0, 0), self._caption)
        return image

    def palette(self) -> list[Colour]:
        """At most 256 colours, among which every frame finds its own or a near one."""
        edges = (colour for each in (SHADOW, INK, PATH_BEHIND, PATH_AHEAD) for colour in fading_in(each, 4))
        scene = list(dict.fromkeys([*_FLOOR_COLOURS, *edges]))
        if isinstance(self._figure, MannequinFigure):
            return list(dict.fromkeys([*scene, *self._figure.palette()]))
        frames = np.unique(np.linspace(0, len(self._motion) - 1, 4).astype(int)).tolist()
        # Each colour counts once, so that a face gets its share beside the sky.
        seen = [colour for frame in frames for _, colour in self.render(frame).getcolors(2**24) or []]
        reduced = Image.fromarray(np.array([seen], np.uint8)).quantize(256 - len(scene))
        channels = (reduced.getpalette() or [])[: 3 * (256 - len(scene))]
        return [*scene, *zip(channels[::3], channels[1::3], channels[2::3], strict=True)]

    def _draw_floor(self, draw: ImageDraw.ImageDraw, camera: Camera) -> None:
        target = camera.target
        side, radius = round(self._height / _TILES_PER_HEIGHT, 1) or 0.05, _FLOOR_RADIUS * self._height
        reach = math.ceil(radius / side)
        cells = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T + np.floor(
            target[::2] / side
        )
        strengths = 1 - (np.linalg.norm((cells + 0.5) * side - target[::2], axis=1) / radius) ** 2
        steps = np.rint(strengths * _FADE_STEPS).astype(int)
        dark = (cells.sum(axis=1) % 2 == 0) & (steps > 0)
        corners = (cells[dark, None] + np.array([(0, 0), (0, 1), (1, 1), (1, 0)])) * side
        outlines, _ = camera.project(np.insert(corners, 1, 0.0, axis=-1))
        for outline, step in zip(outlines.reshape(-1, 8).tolist(), steps[dark], strict=True):
            draw.polygon(outline, _FLOOR_COLOURS[step])

    def _draw_path(self, draw: ImageDraw.ImageDraw, frame: int, camera: Camera) -> None:
        reach = math.ceil(_PATH_SECONDS * self._motion.fps)
        now = min(frame, reach)
        ground = self._motion.root_positions[frame - now : frame + reach] * np.array([1.0, 0.0, 1.0])
        near = np.linalg.norm((ground - camera.target)[:, ::2], axis=1) < _FLOOR_RADIUS * self._height
        points, _ = camera.project(ground)
        width = max(self._canvas[1] // 130, 1)
        for frames, colour in ((np.s_[now:], PATH_AHEAD), (np.s_[: now + 1], PATH_BEHIND)):
            shown = np.flatnonzero(near[frames])
            for run in np.split(shown, np.flatnonzero(np.diff(shown) > 1) + 1):
                if len(run) > 1:
                    draw.line(points[frames][run].ravel().tolist(), colour, width)


def _figure_of(motion: Frames) -> CharacterFigure | MannequinFigure:
    contents = getattr(getattr(motion, "rig", None), "contents", None)
    if isinstance(contents, GltfRig) and contents.file.document.get("meshes"):
        try:
            figure = CharacterFigure(motion, contents)
            # Some rigs have only their feet, or the one triangle that makes an FBX file's nodes bones.
            if figure.height > _LEAST_BODY * leg_length(contents.skeleton, joints_of(contents.skeleton)):
                return figure
        except ArdyError as error:
            warnings.warn(f"the preview shows the mannequin in place of the rig: {error}", stacklevel=3)
    return MannequinFigure(motion)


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
