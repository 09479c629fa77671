"""Swaps the sides that a caption names."""

import re

_OPPOSITES = {"left": "right", "l": "r", "cw": "ccw", "clockwise": "counterclockwise"}
_OPPOSITES |= {other: word for word, other in _OPPOSITES.items()}
# Underscores and digits end a word too: "kick_left2".
_SIDED = re.compile(
    r"(?<![a-z'])(?:(?:left|right)(?=(?:wards?|most|hand(?:ed)?)?(?![a-z]))"
    r"|(?:(?:counter|anti)[- ]?)?clockwise|(?:l|r|c?cw)(?![a-z]))"
)


def mirrored_caption(caption: str) -> str:
    """A lower-case caption as it reads for the mirror image."""
    return _SIDED.sub(lambda match: _OPPOSITES.get(match[0], "clockwise"), caption)
