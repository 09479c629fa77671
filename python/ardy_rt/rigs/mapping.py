"""Mappings, which say what a skeleton calls each part of the body: {"LeftArm": "upperarm_l", ...}."""

import os
from collections.abc import Mapping

from ardy_rt import _core
from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.io.text_file import read_json
from ardy_rt.limits import LARGEST_SETTINGS

SIDES = ("Left", "Right")


def _encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def checked_mapping(mapping: object) -> dict[str, str]:
    """The same mapping, with its keys spelled in the usual way."""
    if not isinstance(mapping, Mapping):
        raise ArdyError('a mapping pairs parts of the body with joints, as in {"LeftArm": "upperarm_l"}')
    checked: dict[str, str] = {}
    for key, joint in mapping.items():
        part = _core.part_named(_encodable(str(key).strip()))
        if part in checked:
            raise ArdyError(f"the mapping gives {part} twice")
        if not isinstance(joint, str):
            raise ArdyError(f"the mapping's {part} must be a joint's name, not {joint!r:.60}")
        checked[part] = _encodable(joint)
    return checked


def load_mapping(path: StrPath) -> dict[str, str]:
    """Reads a JSON object whose keys are parts of the body, and whose values are joints' names."""
    mapping = read_json(path, LARGEST_SETTINGS)
    try:
        return checked_mapping(mapping)
    except ArdyError as error:
        raise ArdyError(f"cannot read {os.fspath(path)!r}: {error}") from error


def as_mapping(mapping: Mapping[str, str] | StrPath | None) -> dict[str, str]:
    """From a mapping, the path of one, or None."""
    if isinstance(mapping, str | os.PathLike):
        return load_mapping(mapping)
    return {} if mapping is None else checked_mapping(mapping)
