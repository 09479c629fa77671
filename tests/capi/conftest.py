"""The installed C library, and a model and a stream that are open in it."""

import os

import pytest

import c_api
from ardy_rt.models.folder import DEFAULT_MODEL
from c_api import (
    Character,
    CrowdOptions,
)
from c_checks import run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The package, installed and then moved."""
    if not (build := os.environ.get("ARDY_BUILD")):
        pytest.skip("set ARDY_BUILD to a build folder with ARDY_C_API on, as scripts/test does")
    folder = tmp_path_factory.mktemp("c-api")
    run("cmake", "--install", build, "--component", "c_api", "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved here")


@pytest.fixture(scope="session")
def library_path(prefix):
    return next(path for suffix in ("so", "dylib") for path in prefix.glob(f"lib*/libardy_rt.{suffix}"))


@pytest.fixture(scope="session")
def c(library_path):
    return c_api.Library(library_path)


@pytest.fixture(scope="session")
def c_model(c):
    yield (handle := c.load(DEFAULT_MODEL))
    c.model_destroy(handle)


@pytest.fixture
def c_stream(c, c_model):
    yield (
        handle := c.make(
            "stream_create", c_model, Character(prompt=b"walk", seed=3), CrowdOptions(blocking=1)
        )
    )
    c.crowd_destroy(handle)
