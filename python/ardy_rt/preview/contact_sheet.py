"""Several motions in one picture, each as a labelled strip of frames."""

import math
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.frames import Frames
from ardy_rt.io.atomic import atomic_write
from ardy_rt.preview.renderer import Renderer

_PICTURE = (120, 160)
_LABEL_HEIGHT, _FONT_SIZE, _GAP = 22, 14, 12


def contact_sheet(motions: Mapping[str, Frames], *, frames: int = 10, across: int = 1) -> Image.Image:
    """A strip for each label, with `frames` pictures from the motion's start to its end, `across` to a row."""
    if not motions:
        raise ArdyError("a contact sheet needs at least one motion")
    strip_width = frames * _PICTURE[0]
    width, height = strip_width + _GAP, _LABEL_HEIGHT + _PICTURE[1] + _GAP
    sheet = Image.new("RGB", (across * width - _GAP, math.ceil(len(motions) / across) * height), "white")
    for index, (label, motion) in enumerate(motions.items()):
        left, top = index % across * width, index // across * height
        title = Image.new("RGB", (strip_width, _LABEL_HEIGHT), "white")  # Cuts off a label that is too long.
        text = f"{' '.join(label.split())} ({motion.duration:.1f} s)"
        ImageDraw.Draw(title).text((4, 3), text, "black", ImageFont.load_default(_FONT_SIZE))
        sheet.paste(title, (left, top))
        renderer = Renderer(motion, _PICTURE, captioned=False)
        for column, frame in enumerate(np.linspace(0, len(motion) - 1, frames).round().astype(int).tolist()):
            sheet.paste(renderer.render(frame), (left + column * _PICTURE[0], top + _LABEL_HEIGHT))
    return sheet


def write_contact_sheet(motions: Mapping[str, Frames], path: StrPath, *, frames: int = 10) -> None:
    """Writes `contact_sheet` as a PNG, with one motion to a row."""
    sheet = contact_sheet(motions, frames=frames)
    with atomic_write(path) as file:
        sheet.save(file, "PNG")
