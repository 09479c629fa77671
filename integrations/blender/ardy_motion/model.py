"""The default model, which is loaded once, and its access to the network."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import bpy
from huggingface_hub import constants

import ardy_rt


@cache
def default_model() -> ardy_rt.Model:
    return ardy_rt.load(backend="cpu")


@contextmanager
def online_only_if_allowed() -> Iterator[None]:
    """Makes the text encoder's download obey Blender's preference."""
    before = constants.HF_HUB_OFFLINE
    constants.HF_HUB_OFFLINE = before or not bpy.app.online_access
    try:
        yield
    except ardy_rt.ArdyError as error:
        reason, needs_encoder, _ = str(error).partition("needs the text encoder")
        if needs_encoder and not bpy.app.online_access:
            raise ardy_rt.ArdyError(
                f"{reason}{needs_encoder}, a download of 90 MB: tick Allow Online Access in Preferences > System,"
                " or pick an action from the prompt's list"
            ) from error
        raise
    finally:
        constants.HF_HUB_OFFLINE = before
