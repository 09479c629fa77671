"""What is installed with the C library: its examples, its symbols and its header."""

import re
import sys

import numpy as np
import pytest

import ardy_rt
from ardy_rt import Waypoint
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import LLM2VEC
from c_checks import ROOT, run


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("example")
    strict = "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -Wpedantic -Werror"
    run("cmake", "-S", ROOT / "examples/c", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", strict)
    run("cmake", "--build", build)
    return build / "steer"


@pytest.mark.parametrize("family", ["causal", "released"])
def test_the_example_gives_the_poses_of_python(example, family, request, tmp_path):
    if family == "causal":
        arguments, prompt, model = [], "walk", request.getfixturevalue("model")
    else:
        prompt, bank = "A person walks.", tmp_path / "bank.safetensors"
        PromptBank(LLM2VEC, [prompt], np.linspace(-1, 1, 24, dtype=np.float32)[None]).save(bank)
        arguments = [request.getfixturevalue("small_export"), prompt, bank]
        model = ardy_rt.load(request.getfixturevalue("small_checkpoint"), backend="cpu", prompts=bank)
    expected = []
    with model.stream(prompt, seed=7, realtime=False) as stream:
        stream.steer((1.2, 0.0))
        for tick in range(1, 301):
            pose = stream.advance(1 / 60)
            if tick == 120:
                stream.add(Waypoint(5, (4, 3)))
            if tick % 60 == 0:
                expected += list(pose.positions)
    rows = [line.split() for line in run(example, *arguments).splitlines()]
    assert [row[1] for row in rows] == 5 * model.skeleton.names
    np.testing.assert_array_equal(np.array([row[2:] for row in rows], np.float32), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="reads ELF")
def test_the_library_exports_its_header_and_nothing_else(prefix, library_path):
    declared = set(re.findall(r"ARDY_API [^(\n]*\b(ardy_\w+)\(", (prefix / "include/ardy_rt.h").read_text()))
    exported = {line.split()[-1] for line in run("nm", "-D", "--defined-only", library_path).splitlines()}
    assert exported == declared
    assert not re.search("python|cuda", run("readelf", "-d", "--dyn-syms", library_path), re.IGNORECASE)


def declarations(header):
    """Each function and constant, and each struct up to its last field."""
    code = " ".join(re.sub(r"/\*.*?\*/", "", header.read_text("utf-8"), flags=re.DOTALL).split())
    found = re.findall(
        r"ARDY_API [\w *]+ ardy_\w+\(.*?\);|typedef [^{;]+(?:;|{.*?})|ARDY_\w+ =? ?[\d.]+", code
    )
    return [re.sub(r"\s", "", each).removesuffix("}") for each in found]


def test_a_program_that_was_built_against_the_released_header_works(example, prefix, library_path, tmp_path):
    released, today = ROOT / "tests/capi/released", declarations(prefix / "include/ardy_rt.h")
    before = declarations(released / "ardy_rt.h")
    assert len(before) > 80
    assert [
        old for old in before if not any(new == old or ("{" in old and new.startswith(old)) for new in today)
    ] == []
    library = [library_path, f"-Wl,-rpath,{library_path.parent}"]
    run(
        "cc",
        f"-I{released}",
        '-DDEFAULT_MODEL=""',
        ROOT / "examples/c/steer.c",
        *library,
        "-o",
        tmp_path / "old",
    )
    assert run(tmp_path / "old", DEFAULT_MODEL) == run(example)


def test_the_rigged_example_walks_to_its_waypoint_in_unreals_axes(example):
    *_, last = (line.split() for line in run(example.with_name("rigged")).splitlines() if "pelvis" in line)
    np.testing.assert_allclose(np.array(last[2:], float), (300, 100, 93), atol=6)
