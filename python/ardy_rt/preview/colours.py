"""The colours of a preview's scene, in sRGB."""

Colour = tuple[int, int, int]

SKY, TILE, SHADOW, INK = (248, 249, 251), (214, 220, 230), (172, 180, 196), (44, 52, 68)
PATH_BEHIND, PATH_AHEAD = (32, 158, 132), (160, 212, 200)


def fading_in(colour: Colour, steps: int) -> list[Colour]:
    """From the sky's to `colour`, both included."""
    mixes = (
        [round(a + step / steps * (b - a)) for a, b in zip(SKY, colour, strict=True)]
        for step in range(steps + 1)
    )
    return [(red, green, blue) for red, green, blue in mixes]
