"""Figures as text, with no more digits than a measurement has."""

import numpy as np


def significant(value: float, digits: int = 3) -> str:
    return np.format_float_positional(value, digits, unique=False, fractional=False).removesuffix(".")


def milliseconds(seconds: float) -> str:
    return significant(1e3 * seconds)


def megabytes(count: int) -> str:
    return f"{count / 1e6:.0f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
