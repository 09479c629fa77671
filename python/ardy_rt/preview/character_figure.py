"""Draws a user's own character: its mesh, in its base colours, under one light."""

import numpy as np
from PIL import Image

from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.quaternions import Doubles, unit
from ardy_rt.geometry.root_motion import ground_poses
from ardy_rt.io.gltf_meshes import Indices
from ardy_rt.preview import raster
from ardy_rt.preview.camera import Camera
from ardy_rt.preview.colours import SHADOW
from ardy_rt.preview.paint import paints_of
from ardy_rt.rigs.gltf_rig import GltfRig

_TOWARDS_LIGHT = unit((-0.45, 0.6, 0.65))  # right, up and back
_AMBIENT, _DIRECT = 0.7, 0.27  # they add up to less than 1, so that white shows against the sky


class CharacterFigure:
    """Raises ArdyError unless the rig has a mesh that can be read."""

    def __init__(self, motion: Frames, rig: GltfRig) -> None:
        self._motion, self._skin, self._ground = motion, rig.skin(), ground_poses(motion)
        primitives = self._skin.primitives
        self._paints = paints_of(rig.file, primitives)
        self._values = np.vstack([paint.vertices for paint in self._paints])
        self._triangles = self._skin.triangles
        self._paint_of = np.repeat(np.arange(len(primitives)), [len(each.triangles) for each in primitives])
        self._cutoffs = np.array([paint.cutoff for paint in self._paints])[self._paint_of]
        self._is_double_sided = np.array([paint.is_double_sided for paint in self._paints])[self._paint_of]
        self.height = max(float(np.ptp(self._skin.at_rest()[:, 1])), 1e-6)
        self._posed = -1, np.zeros((0, 3))  # a frame's shadow and body share its vertices

    def draw_shadow(self, image: Image.Image, frame: int, camera: Camera) -> None:
        mask = np.zeros(camera.canvas[::-1], bool)
        places, _ = camera.project(self._points(frame) @ camera.cast.T)
        for _, x, y in raster.covered(places[self._triangles], camera.canvas):
            mask[y, x] = True
        image.paste(SHADOW, (0, 0), Image.fromarray(mask))

    def draw(self, image: Image.Image, frame: int, camera: Camera) -> None:
        points = self._points(frame)
        places, zoom = camera.project(points)
        corners = places[self._triangles]
        shown = self._nearest_faces(corners, zoom[self._triangles, 0], camera.canvas)
        y, x = np.nonzero(shown >= 0)
        faces = shown[y, x]
        a, b, c = (points @ camera.right_up_back.T)[self._triangles[faces].T]
        normals = unit(np.cross(b - a, c - a))
        light = _AMBIENT + _DIRECT * (normals @ _TOWARDS_LIGHT) * np.sign(normals[:, 2])
        pixels = np.array(image)
        pixels[y, x] = 255 * self._colours(faces, raster.shares(corners[faces], x, y))[:, :3] * light[:, None]
        image.paste(Image.fromarray(pixels))

    def _points(self, frame: int) -> Doubles:
        if (posed := self._posed)[0] != frame:
            ground = self._ground[0][frame], self._ground[1][frame]
            root, rotations = self._motion.root_positions[frame], self._motion.rotations[frame]
            self._posed = posed = frame, self._skin.vertices(root, rotations, ground).astype(np.float64)
        return posed[1]

    def _nearest_faces(self, corners: Doubles, nearness: Doubles, canvas: tuple[int, int]) -> Indices:
        """For each pixel [height, width], or -1."""
        (facing,) = np.nonzero((raster.signed_areas(corners) < 0) | self._is_double_sided)
        shown, nearest = np.full(canvas[0] * canvas[1], -1), np.zeros(canvas[0] * canvas[1])
        for faces, x, y in raster.covered(corners[facing], canvas):
            faces, pixels = facing[faces], y * canvas[0] + x
            shares = raster.shares(corners[faces], x, y)
            near = np.einsum("nk,nk->n", shares, nearness[faces])
            (cut,) = np.nonzero(self._cutoffs[faces])
            near[cut[self._colours(faces[cut], shares[cut])[:, 3] < self._cutoffs[faces[cut]]]] = -1
            np.maximum.at(nearest, pixels, near)
            wins = near == nearest[pixels]
            shown[pixels[wins]] = faces[wins]
        return shown.reshape(canvas[::-1])

    def _colours(self, faces: Indices, shares: Doubles) -> Doubles:
        values = np.einsum("nk,nkv->nv", shares, self._values[self._triangles[faces]])
        colours, paints = np.empty((len(faces), 4)), self._paint_of[faces]
        for paint in np.unique(paints):
            colours[paints == paint] = self._paints[paint].colours(values[paints == paint])
        return colours
