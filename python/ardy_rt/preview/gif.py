"""A looping preview at real-time speed, written a frame at a time so that memory does not grow."""

import math
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from ardy_rt.geometry.frames import Frames
from ardy_rt.io.export import Export
from ardy_rt.preview.renderer import Renderer

# Browsers slow down delays under 20 ms, and a preview gains little from more than this.
_MAX_FPS = 30


def write(motion: Frames, file: BinaryIO, _export: Export) -> None:
    renderer = Renderer(motion)
    frames = range(0, len(motion), math.ceil(motion.fps / _MAX_FPS))
    # Delays are whole hundredths of a second. Rounding the clock, not each delay, keeps the speed true.
    delays = np.diff(np.rint(np.array([*frames, len(motion)]) / motion.fps * 100)).clip(2, 0xFFFF)
    palette = Image.new("P", (1, 1))
    palette.putpalette([channel for colour in renderer.palette() for channel in colour])

    # Image.save would hold every frame until the end.
    for index, (frame, delay) in enumerate(zip([*frames[:-1], len(motion) - 1], delays, strict=True)):
        image = renderer.render(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        if index == 0:
            header, _ = GifImagePlugin.getheader(image, info={"loop": 0, "optimize": False})
            file.writelines(header)
        chunks = GifImagePlugin.getdata(image, duration=10 * int(delay))
        file.writelines(chunks)
        chunks.clear()  # Pillow leaves this list in a reference cycle.
    file.write(b";")
