"""What is installed with the C library: its example, its symbols and its manual."""

import re
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import ardy_rt
from ardy_rt import Waypoint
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


def test_each_engines_row_of_the_manual_keeps_rotations_and_positions_in_step():
    rows = re.findall(
        r"\| (\w+) \| `(.+)` \| `(.+)` \| `(-?h)`", (ROOT / "docs/engines.md").read_text("utf-8")
    )
    ahead_and_up = {"Godot": np.eye(3)[[2, 1]], "Unity": np.eye(3)[[2, 1]], "Unreal": 100 * np.eye(3)[[0, 2]]}
    assert [row[0] for row in rows] == list(ahead_and_up)
    rotation, point = Rotation.from_rotvec([0.3, -1.1, 0.7]), [0.2, 1.3, -0.8]
    for engine, position, quaternion, turn in rows:

        def convert(formula, values):
            return np.array(eval(formula, dict(zip("xyzw", values, strict=False))), float)

        ahead, up = ahead_and_up[engine]
        np.testing.assert_array_equal(
            [convert(position, [0, 0, 1]), convert(position, [0, 1, 0])], [ahead, up]
        )
        theirs = Rotation.from_quat(convert(quaternion, rotation.as_quat()))
        np.testing.assert_allclose(
            theirs.apply(convert(position, point)), convert(position, rotation.apply(point))
        )
        yaw = Rotation.from_rotvec(eval(turn, {"h": 0.4}) * up / up.max())
        np.testing.assert_allclose(
            yaw.apply(ahead), convert(position, [np.sin(0.4), 0, np.cos(0.4)]), atol=1e-9
        )
