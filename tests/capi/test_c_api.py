"""The installed C library and its example, against the Python API."""

import os
import re
import subprocess
import sys
import tomllib
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_void_p, pointer, sizeof, string_at
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import ardy_rt
import c_api
from ardy_rt import JointTarget, Keyframe, Trajectory, Waypoint, limits
from ardy_rt.backends import gpu_backends
from ardy_rt.cli import main
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, LLM2VEC, MINILM
from c_api import (
    BAD_FILE,
    INVALID_ARGUMENT,
    UNKNOWN_PROMPT,
    Character,
    CrowdOptions,
    doubles,
    floats,
    pose_buffers,
)

ROOT = Path(__file__).parents[2]
JOINTS = 22
SHARED_FIELDS = ["positions", "rotations", "contacts", "heading", "root_delta", "heading_delta"]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The package, installed and then moved."""
    if not (build := os.environ.get("ARDY_BUILD")):
        pytest.skip("set ARDY_BUILD to a build folder with ARDY_C_API on, as scripts/test does")
    folder = tmp_path_factory.mktemp("c-api")
    run("cmake", "--install", build, "--component", "c_api", "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved here")


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("example")
    strict = "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -Wpedantic -Werror"
    run("cmake", "-S", ROOT / "examples/c", "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", strict)
    run("cmake", "--build", build)
    return build / "steer"


@pytest.fixture(scope="module")
def library_path(prefix):
    return next(path for suffix in ("so", "dylib") for path in prefix.glob(f"lib*/libardy_rt.{suffix}"))


@pytest.fixture(scope="module")
def c(library_path):
    return c_api.Library(library_path)


@pytest.fixture(scope="module")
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


def assert_same_poses(c, crowd, python, seconds, tolerance=0):
    poses = pose_buffers(c.crowd_size(crowd), JOINTS)
    for _ in range(round(seconds * 30)):
        c.advance(crowd, 1 / 30)
        c.read_poses(crowd, poses)
        expected = python.advance(1 / 30)
        for name in SHARED_FIELDS:
            got = poses.arrays[name].reshape(np.shape(getattr(expected, name)))
            np.testing.assert_allclose(got, getattr(expected, name), 0, tolerance, err_msg=name)
    assert c.crowd_time(crowd) == python.time
    return poses.arrays


def test_one_shots_and_events_are_those_of_python(c, c_stream, model):
    def read(function, handle, room=8):
        function(handle, events := (c_api.Event * 8)(c_api.Event()), room, byref(count := c_int64()))
        names = ("start", "end", "strike", "takeoff", "land")
        return count.value, [(e.time, names[e.kind], e.action.decode()) for e in events if e.action]

    with model.stream("walk", seed=3, realtime=False) as python:
        c.start_recording(c_stream, 0)
        for action in ("jump", "punch"):
            c.play(c_stream, 0, action)
            python.play(action)
        c.advance(c_stream, 4.0)
        events = python.advance(4).events
        assert read(c.read_events, c_stream) == (7, events)
        assert read(c.read_events, c_stream, 2) == (7, events[:2])
        assert_same_poses(c, c_stream, python, 0.2)
    assert read(c.read_events, c_stream) == (0, [])
    recording = c.make("stop_recording", c_stream, 0)
    assert read(c.recording_events, recording) == (7, events)
    c.recording_destroy(recording)
    with pytest.raises(c_api.StatusError, match="run is a gait"):
        c.play(c_stream, 0, "run")


def test_terrain_heights_gazes_and_holds_are_those_of_python(c, c_model, model):
    field = c_api.HeightField(
        rows=2, columns=2, heights=floats(0, 1, 3, 4), spacing=8, origin=(-4, 0), lean=floats(0.5)
    )
    terrain = c.make("terrain_create", field)
    c.terrain_height(terrain, doubles(0, 4), height := doubles(0))
    assert height[0] == 2
    character = Character(prompt=b"walk", seed=3, terrain=terrain, height=doubles(0.75))
    crowd = c.make("stream_create", c_model, character, CrowdOptions(blocking=1))
    c.terrain_destroy(terrain)
    hill = ardy_rt.Terrain([[0, 1], [3, 4]], 8, (-4, 0), lean=0.5)
    with model.stream("walk", seed=3, realtime=False, terrain=hill, position=(0, 0.75, 0)) as python:
        c.look_at(crowd, 0, doubles(3, 2, 4), c_api.GazeOptions(spine=floats(0.5)))
        python.look_at(ardy_rt.Gaze((3, 2, 4), spine=0.5))
        assert_same_poses(c, crowd, python, 0.5)
        c.teleport_3d(crowd, 0, doubles(1, 2, 1), None)
        python.teleport((1, 2, 1))
        c.correct_root_3d(crowd, 0, doubles(0.1, -0.25, 0))
        python.correct_root((0.1, -0.25, 0))
        c.add_trajectory_3d(crowd, 0, 1, doubles(1.5), doubles(1, 2.25, 2), None)
        c.hold_joint_target(
            crowd, 0, 2.0, 0.5, model.skeleton.index("LeftHand"), doubles(1.3, 3.5, 2.5), None
        )
        python.add(Waypoint(1.5, (1, 2.25, 2)), JointTarget(2, "LeftHand", (1.3, 3.5, 2.5), hold=0.5))
        assert_same_poses(c, crowd, python, 2.5)
    c.crowd_destroy(crowd)
    with pytest.raises(c_api.StatusError, match="spacing"):
        c.make("terrain_create", c_api.HeightField(rows=1, columns=1, heights=floats(0)))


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


def test_the_model_describes_itself(c, c_model, model):
    info, skeleton, joint = c.describe(c_model), model.skeleton, c_int32()
    assert (info.fps, info.joints, info.embedding_size) == (
        model.fps,
        JOINTS,
        len(model.prompts.embed("walk")),
    )
    assert [name.decode() for name in info.joint_names[:JOINTS]] == skeleton.names
    assert info.parents[:JOINTS] == skeleton.parents.tolist()
    assert info.offsets[: 3 * JOINTS] == skeleton.offsets.ravel().tolist()
    assert skeleton.names[info.contact_joints[3]] == "RightToeBase"
    stored = [text.decode() for text in info.prompts[: info.prompt_count]]
    assert {*model.actions, "a person walks forward"} < set(stored)
    for text in stored:
        np.testing.assert_array_equal(c.embedding(c_model, text), model.prompts.stored(text))
    c.model_find_joint(c_model, "Head", byref(joint))
    assert joint.value == skeleton.index("Head")
    assert c.version().decode() == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def test_every_command_does_what_pythons_does(c, c_stream, model):
    hand, run_embedding = model.skeleton.index("LeftHand"), model.prompts.embed("run")
    commands = [
        ("steer", [doubles(1, 0.5), doubles(0.3)], "steer", [(1, 0.5), 0.3]),
        ("set_prompt", ["  A person JUMPS. "], "set_prompt", ["a person jumps"]),
        ("set_embedding", [floats(*run_embedding), len(run_embedding)], "set_prompt", ["run"]),
        ("teleport", [doubles(5, -2), doubles(2)], "teleport", [(5, -2), 2]),
        ("steer", [None, None], "steer", [None]),
        ("correct_root", [doubles(0.1, 0.2)], "correct_root", [(0.1, 0.2)]),
        ("add_waypoint", [6.0, doubles(8, 0), doubles(1)], "add", [Waypoint(6, (8, 0), 1)]),
        ("clear_constraints", [], "clear", []),
        ("set_prompt", [None], "set_prompt", [None]),
        (
            "add_trajectory",
            [2, doubles(4.6, 5), doubles(8, 0, 8, 1), doubles(0, 1)],
            "add",
            [Trajectory([4.6, 5], [(8, 0), (8, 1)], [0, 1])],
        ),
        (
            "add_joint_target",
            [5.4, hand, doubles(8, 1.5, 1.5), floats(0, 0.6, 0, 0.8)],
            "add",
            [JointTarget(5.4, "LeftHand", (8, 1.5, 1.5), (0, 0.6, 0, 0.8))],
        ),
    ]
    with model.stream("walk", seed=3, realtime=False) as stream:
        for function, arguments, method, python_arguments in commands:
            getattr(c, function)(c_stream, 0, *arguments)
            getattr(stream, method)(*python_arguments)
            arrays = assert_same_poses(c, c_stream, stream, 0.5)
    _, world = model.skeleton.forward_kinematics(arrays["root"], arrays["rotations"])
    np.testing.assert_allclose(arrays["world_rotations"], world, atol=1e-5)
    np.testing.assert_array_equal(arrays["root"].astype(np.float32), arrays["positions"][:, 0])


def test_a_crowd_is_steered_and_prompted_at_once_as_in_python(c, c_model, model):
    agility = {"acceleration": 3.0, "braking": 2.0, "turn_rate": 1.5}
    crowd = c.make("crowd_create", c_model, 2, CrowdOptions(blocking=1))
    c.crowd_add(crowd, (Character * 2)(*(Character(seed=seed, **agility) for seed in (0, 1))), 2, None)
    excess, arrays = c_double(), pose_buffers(2, JOINTS)
    with model.crowd(2, seed=0, realtime=False, **agility) as same:
        c.advance(crowd, 0.5)
        same.advance(0.5)
        c.steer_all(crowd, doubles(1, 0, 0, 8), doubles(0.5, np.nan), 2)
        with pytest.warns(RuntimeWarning, match="cannot follow"):
            same.steer([(1, 0), (0, 8)], [(np.sin(0.5), np.cos(0.5)), (0, 0)])
        c.set_prompts(crowd, None, (c_char_p * 2)(b"walk", b"jog"), 2)
        c.set_prompts(crowd, (c_int64 * 1)(1), (c_char_p * 1)(b"run"), 1)
        same.set_prompts(["walk", "run"])
        for members, last in (((0, 7), b"dance"), ((0, 1), b"no such text")):
            with pytest.raises(c_api.StatusError):
                c.set_prompts(crowd, (c_int64 * 2)(*members), (c_char_p * 2)(b"dance", last), 2)
        with pytest.raises(c_api.StatusError, match="2 members, but got 1"):
            c.steer_all(crowd, doubles(0, 0), None, 1)
        c.advance(crowd, 1.5)
        c.read_poses(crowd, arrays)
        np.testing.assert_allclose(arrays.arrays["positions"], same.advance(1.5).positions, atol=1e-3)
    for member, expected in enumerate((0, 2)):
        c.excess_speed(crowd, member, byref(excess))
        assert excess.value == expected
    c.crowd_destroy(crowd)


@pytest.mark.parametrize(("position", "heading"), [(None, None), ((1.0, 2.0), 2.5)])
def test_a_keyframe_does_what_pythons_does(c, c_stream, model, position, heading):
    pose, given = model.generate("crouch", 2, seed=0, heading=1).pose_at(1.5), pose_buffers(1, JOINTS)
    given.arrays["root"][0], given.arrays["rotations"][0] = pose.positions[0], pose.rotations
    c.add_keyframe(c_stream, 0, 2.0, given, position and doubles(*position), heading and doubles(heading))
    with model.stream("walk", seed=3, realtime=False) as stream:
        stream.add(Keyframe(2, pose, position, heading))
        assert_same_poses(c, c_stream, stream, 2.2, tolerance=1e-3)


def test_a_crowd_with_options_matches_python_and_outlives_its_model(c, model):
    handle, first, start = c.load(DEFAULT_MODEL, threads=1), c_int64(), model.generate("run", 1, seed=0)
    options = CrowdOptions(blocking=1, steps=2, history_frames=8, guidance=floats(2, 1.5))
    crowd = c.make("crowd_create", handle, 3, options)
    c.model_destroy(handle)
    past, embedding = pose_buffers(len(start), JOINTS), model.prompts.embed("dance")
    for name, values in (
        ("root", start.root_positions),
        ("rotations", start.rotations),
        ("contacts", start.contacts),
    ):
        past.arrays[name][:] = values
    characters = (Character * 3)(
        Character(prompt=b"walk", seed=1, position=(1, 2), heading=0.5, no_route=1),
        Character(embedding=floats(*embedding), embedding_size=len(embedding), seed=2, no_cleanup=1),
        Character(seed=3, start=pointer(past)),
    )
    c.crowd_add(crowd, characters, 3, None)
    c.add_waypoint(crowd, 0, 3.0, doubles(3, 3), None)
    with model.crowd(0, realtime=False, steps=2, history_frames=8, guidance=(2, 1.5)) as python:
        python.add("walk", seed=1, position=(1, 2), heading=0.5, route=False).add(Waypoint(3, (3, 3)))
        leaver = python.add("dance", seed=2, cleanup=False)
        python.add(seed=3, start=start)
        assert_same_poses(c, crowd, python, 1)
        c.crowd_remove(crowd, 1)
        c.crowd_add(crowd, Character(seed=4), 1, byref(first))
        python.remove(leaver)
        python.add(seed=4)
        arrays = assert_same_poses(c, crowd, python, 1)
    c.read_pose(crowd, first.value, alone := pose_buffers(1, JOINTS, ["positions"]))
    assert first.value == 3
    np.testing.assert_array_equal(alone.arrays["positions"][0], arrays["positions"][2])
    c.crowd_destroy(crowd)


@pytest.mark.parametrize(
    ("family", "precision"), [("causal", "int8"), ("released", "fp16"), ("released", "int8")]
)
def test_a_precision_matches_pythons(c, family, precision, request):
    folder = DEFAULT_MODEL if family == "causal" else request.getfixturevalue("small_export")
    handle = c.load(folder, precision=precision.encode())
    stream, poses = (
        c.make("stream_create", handle, None, CrowdOptions(blocking=1)),
        pose_buffers(1, c.describe(handle).joints),
    )
    c.advance(stream, 1.0)
    c.read_poses(stream, poses)
    c.crowd_destroy(stream)
    c.model_destroy(handle)
    with ardy_rt.load(folder, backend="cpu", precision=precision).stream(seed=0, realtime=False) as python:
        np.testing.assert_array_equal(poses.arrays["positions"][0], python.advance(1.0).positions)


def test_a_recording_matches_python(c, c_stream, model):
    with model.stream("walk", seed=3, realtime=False) as stream:
        assert_same_poses(c, c_stream, stream, 0.5)
        c.start_recording(c_stream, 0)
        stream.start_recording()
        assert_same_poses(c, c_stream, stream, 1)
        recording, expected = c.make("stop_recording", c_stream, 0), stream.stop_recording()
    c.recording_read(recording, frames := pose_buffers(c.recording_frames(recording), JOINTS, ["positions"]))
    np.testing.assert_array_equal(frames.arrays["positions"], expected.positions)
    assert c.recording_start(recording) == pytest.approx(0.5, abs=0.051)
    c.recording_destroy(recording)


def test_threads_share_a_model_and_each_has_its_own_error(c, c_model):
    def play(thread):
        stream, poses = (
            c.make("stream_create", c_model, None, CrowdOptions(blocking=1)),
            pose_buffers(1, JOINTS),
        )
        with pytest.raises(c_api.StatusError):
            c.set_prompt(stream, 0, f"thread {thread}")
        c.advance(stream, 2.0)
        c.read_poses(stream, poses)
        c.crowd_destroy(stream)
        assert f"'thread {thread}'" in c.last_error().decode()
        return poses.arrays["positions"].tobytes()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(play, range(6)))) == 1


def test_a_real_time_stream_counts_its_underruns(c, c_model):
    stream, count = c.make("stream_create", c_model, None, None), c_int32(-1)
    c.underruns(stream, 0, byref(count))
    assert count.value == 0
    c.advance(stream, 60.0)
    c.underruns(stream, 0, byref(count))
    c.crowd_destroy(stream)
    assert count.value > 0


@pytest.mark.parametrize("encoder", [MINILM, LLM2VEC])
def test_text_is_matched_as_in_python(c, encoder, request, tmp_path):
    folder = request.getfixturevalue("tiny_folder" if encoder == MINILM else "small_export")
    size = ardy_rt.load(folder, backend="cpu").native.describe()["text_size"]
    # An older utf8proc lacks the capitals that came after Unicode 14.
    known = unicodedata if unicodedata.unidata_version == "14.0.0" else unicodedata.ucd_3_2_0
    letters = [chr(code) for code in range(1, 0x1F000) if known.category(chr(code)) not in ("Cn", "Cs")]
    prompts = ["".join(letters[first : first + 1500]) for first in range(0, len(letters), 1500)]
    prompts += [
        f"{space}Go{space}{space}On {index}.{space}!{space}"
        for index, space in enumerate(filter(str.isspace, letters))
    ]
    prompts += ["ΟΔΟΣ ΣΑΣ", "Walk", "walk", "walk?", ". walk"]
    texts = [ENCODERS[encoder].normalise(prompt) for prompt in prompts]
    prompts += [unicodedata.normalize("NFD", "Café"), "Café"]
    texts.append(ENCODERS[encoder].normalise(prompts[-1]))
    banks = [tmp_path / "bänk 1.safetensors", tmp_path / "2.safetensors"]
    for seed, bank in enumerate(banks):
        PromptBank(encoder, texts, np.random.default_rng(seed).random((len(texts), size), np.float32)).save(
            bank
        )
    handle, python = c.load(folder, *banks), ardy_rt.load(folder, backend="cpu", prompts=banks[0]).prompts
    for prompt in prompts:
        np.testing.assert_array_equal(c.embedding(handle, prompt), python.stored(prompt))
    c.model_destroy(handle)


def test_banks_and_embeddings_play_the_action_that_python_plays(c, model, tmp_path):
    bank, played = tmp_path / "bank", ["she strolls down the corridor", "don't run, just walk"]
    assert main(["embed", *played, "swim to the shore", "-o", str(bank)]) == 0
    handle = c.load(DEFAULT_MODEL, bank)
    for prompt in played:
        stream = c.make("stream_create", handle, Character(prompt=prompt.encode()), CrowdOptions(blocking=1))
        with pytest.raises(
            c_api.StatusError, match="no action for 'swim to the shore'; the nearest"
        ) as raised:
            c.set_prompt(stream, 0, b"swim to the shore")
        assert raised.value.status == UNKNOWN_PROMPT
        with pytest.raises(c_api.StatusError, match="no action for that embedding"):
            c.set_embedding(stream, 0, floats(*model.prompts.encode("climb a ladder")), 384)
        with model.stream(prompt, seed=0, realtime=False) as python:
            assert_same_poses(c, stream, python, 1)
            c.set_embedding(stream, 0, floats(*model.prompts.encode("he takes a seat")), 384)
            python.set_prompt("sit")
            assert_same_poses(c, stream, python, 1)
        c.crowd_destroy(stream)
    c.model_destroy(handle)


def longer(struct, extra):
    """The struct as a later header might declare it."""
    struct.size += 8
    return bytes(struct) + extra.to_bytes(8)


def test_structs_of_a_later_version_work_unless_they_set_what_is_new(c, c_model):
    crowd = c.make("crowd_create", c_model, 2, longer(CrowdOptions(blocking=1), 0))
    c.crowd_add(crowd, b"".join(longer(Character(position=(x, 0)), 0) for x in (10, 20)), 2, None)
    c.read_poses(crowd, poses := pose_buffers(2, JOINTS))
    c.crowd_destroy(crowd)
    np.testing.assert_allclose(poses.arrays["root"][:, 0], [10, 20], atol=0.1)
    with pytest.raises(c_api.StatusError, match="upgrade the library"):
        c.make("crowd_create", c_model, 2, longer(CrowdOptions(), 1))


@pytest.mark.parametrize(
    ("size", "blend"), [(sizeof(CrowdOptions), 1.0), (CrowdOptions.blend_seconds.offset, 0.4)]
)
def test_blend_seconds_is_read_only_from_options_that_have_it(c, c_model, model, size, blend):
    options = CrowdOptions(size=size, blocking=1, blend_seconds=doubles(1.0))
    crowd = c.make("stream_create", c_model, Character(prompt=b"walk"), options)
    with model.stream("walk", seed=0, realtime=False, blend_seconds=blend) as python:
        assert_same_poses(c, crowd, python, 1)
        c.set_prompt(crowd, 0, b"crouch")
        python.set_prompt("crouch")
        assert_same_poses(c, crowd, python, 1)
    c.crowd_destroy(crowd)


def test_options_from_before_the_backend_field_are_read_no_further(c):
    options = c_api.ModelOptions(size=c_api.ModelOptions.backend.offset, backend=b"not part of it")
    model = c.make("model_load", str(DEFAULT_MODEL), options)
    assert c.describe(model).joints == JOINTS
    c.model_destroy(model)


@pytest.mark.skipif("cuda" in gpu_backends(), reason="this machine has a GPU")
def test_the_cuda_backend_without_a_gpu_names_the_cause(c):
    with pytest.raises(c_api.StatusError, match=r"driver|GPU|without CUDA") as raised:
        c.load(DEFAULT_MODEL, backend=b"cuda")
    assert raised.value.status == c_api.GPU_FAILURE


@pytest.mark.skipif("cuda" not in gpu_backends(), reason="needs a GPU")
def test_the_cuda_backend_gives_pythons_poses(c):
    c_model = c.load(DEFAULT_MODEL, backend=b"cuda")
    c_stream = c.make("stream_create", c_model, Character(prompt=b"walk", seed=3), CrowdOptions(blocking=1))
    with ardy_rt.load(backend="cuda").stream("walk", seed=3, realtime=False) as stream:
        assert_same_poses(c, c_stream, stream, 2)
    c.crowd_destroy(c_stream)
    c.model_destroy(c_model)


BAD_COMMANDS = [
    ("set_prompt", [0, "fly\nto the moon"], UNKNOWN_PROMPT, "'fly to the moon' is in no prompt bank"),
    ("set_prompt", [0, "é" * limits.LONGEST_PROMPT], UNKNOWN_PROMPT, "^'é+$"),
    (
        "set_prompt",
        [0, "é" * (limits.LONGEST_PROMPT + 1)],
        INVALID_ARGUMENT,
        "2001 characters; the limit is 2000",
    ),
    *[
        ("set_prompt", [0, text], INVALID_ARGUMENT, "not UTF-8")
        for text in (b"\xe9t\xe9", b"\xc0\xaf", b"\xed\xa0\x80", b"\xff")
    ],
    ("set_prompt", [1, "run"], INVALID_ARGUMENT, "member"),
    ("set_embedding", [0, floats(1), 1], INVALID_ARGUMENT, "384 values, not 1"),
    ("set_embedding", [0, floats(*[np.nan] * 384), 384], INVALID_ARGUMENT, "not finite"),
    ("steer", [0, None, doubles(1)], INVALID_ARGUMENT, "needs a velocity"),
    ("steer", [0, doubles(np.inf, 0), None], INVALID_ARGUMENT, "finite"),
    ("teleport", [0, None, None], INVALID_ARGUMENT, "'position' must not be NULL"),
    ("add_waypoint", [0, -1.0, doubles(0, 0), None], INVALID_ARGUMENT, "not negative"),
    ("add_trajectory", [0, -1, None, None, None], INVALID_ARGUMENT, "at least one point"),
    ("add_joint_target", [0, 1.0, JOINTS, doubles(0, 0, 0), None], INVALID_ARGUMENT, "joint 22 of 22"),
    ("add_keyframe", [0, 1.0, pose_buffers(1, JOINTS), None, None], INVALID_ARGUMENT, "unit quaternions"),
    ("advance", [float("nan")], INVALID_ARGUMENT, "from 0 to 60"),
    ("read_poses", [pose_buffers(0, JOINTS)], INVALID_ARGUMENT, "0 rows, but need 1"),
    ("read_pose", [0, pose_buffers(1, 5)], INVALID_ARGUMENT, "for 5 joints"),
    ("read_pose", [0, c_api.Poses(size=0)], INVALID_ARGUMENT, f"its sizeof, {sizeof(c_api.Poses)}, not 0"),
    ("crowd_add", [Character(), 1, None], INVALID_ARGUMENT, "full"),
    ("stop_recording", [0, byref(c_void_p())], INVALID_ARGUMENT, "nothing is being recorded"),
]


def test_a_bad_command_is_named_and_changes_nothing(c, c_stream, model):
    for function, arguments, status, cause in BAD_COMMANDS:
        with pytest.raises(c_api.StatusError, match=cause) as raised:
            getattr(c, function)(c_stream, *arguments)
        assert raised.value.status == status
        with pytest.raises(c_api.StatusError):
            getattr(c, function)(None, *arguments)
    with model.stream("walk", seed=3, realtime=False) as stream:
        assert_same_poses(c, c_stream, stream, 1)


def test_what_cannot_be_made_is_named_and_leaves_null(c, c_model, small_checkpoint, tmp_path):
    PromptBank(LLM2VEC, ["a"], np.ones((1, 384), np.float32)).save(bank := tmp_path / "other.safetensors")
    with_bank = c_api.ModelOptions(prompt_banks=(c_api.c_char_p * 1)(bytes(bank)), prompt_bank_count=1)
    (twice := tmp_path / "twice").mkdir()
    (twice / "manifest.json").write_text('{"a": [{"a": 1}, {"a": 1}], "b": {"a": {}}, "b": 2}')
    for function, arguments, status, cause in [
        ("model_load", [str(tmp_path), None], BAD_FILE, "not a model folder"),
        ("model_load", [str(twice), None], BAD_FILE, 'gives "b" twice'),
        ("model_load", [str(small_checkpoint), None], BAD_FILE, "ardy-rt export"),
        ("model_load", [str(DEFAULT_MODEL), with_bank], BAD_FILE, f"needs {MINILM}"),
        ("model_load", [None, None], INVALID_ARGUMENT, "'folder'"),
        ("model_load", [str(DEFAULT_MODEL), c_api.ModelOptions(threads=-1)], INVALID_ARGUMENT, "threads"),
        ("model_load", [str(DEFAULT_MODEL), c_api.ModelOptions(precision=b"fp16")], INVALID_ARGUMENT, "int8"),
        (
            "model_load",
            [str(DEFAULT_MODEL), c_api.ModelOptions(backend=b"gpu")],
            INVALID_ARGUMENT,
            "cpu and cuda",
        ),
        (
            "model_load",
            [str(DEFAULT_MODEL), c_api.ModelOptions(backend=b"cuda", precision=b"int8")],
            INVALID_ARGUMENT,
            "fp16",
        ),
        ("crowd_create", [None, 1, None], INVALID_ARGUMENT, "'model'"),
        ("crowd_create", [c_model, limits.MOST_MEMBERS + 1, None], INVALID_ARGUMENT, "from 1 to 100000"),
        ("crowd_create", [c_model, 1, CrowdOptions(steps=-1)], INVALID_ARGUMENT, "steps"),
        ("stream_create", [c_model, Character(prompt=b"fly"), None], UNKNOWN_PROMPT, "ardy-rt embed"),
        ("stream_create", [c_model, Character(heading=np.nan), None], INVALID_ARGUMENT, "heading"),
    ]:
        handle = c_void_p(1)
        with pytest.raises(c_api.StatusError, match=cause) as raised:
            getattr(c, function)(*arguments, byref(handle))
        assert (raised.value.status, handle.value) == (status, None)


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


def test_a_recording_becomes_the_loop_that_python_makes_of_it(c, c_stream, model):
    c.set_prompt(c_stream, 0, "run")
    c.advance(c_stream, 2.0)
    c.start_recording(c_stream, 0)
    c.advance(c_stream, 5.0)
    recording = c.make("stop_recording", c_stream, 0)
    with model.stream("walk", seed=3, realtime=False) as stream:
        stream.set_prompt("run")
        stream.advance(2)
        stream.start_recording()
        stream.advance(5)
        expected = stream.stop_recording().loop(1.5)
    loop = c.make("recording_loop", recording, 1.5)
    c.recording_read(loop, poses := pose_buffers(c.recording_frames(loop), JOINTS, ["positions", "hands"]))
    np.testing.assert_allclose(poses.arrays["positions"], expected.positions, atol=1e-3)
    np.testing.assert_allclose(poses.arrays["hands"], expected.hands, atol=1e-5)
    assert expected.hands.min() > 0.5
    with pytest.raises(c_api.StatusError, match="must be positive"):
        c.make("recording_loop", recording, -1.0)
    for each in (recording, loop):
        c.recording_destroy(each)


def test_a_scaled_character_moves_as_in_python(c, c_model, model):
    character = Character(prompt=b"walk", seed=3, position=(2, 1), scale=0.5)
    stream = c.make("stream_create", c_model, character, CrowdOptions(blocking=1))
    with model.stream("walk", seed=3, position=(2, 1), scale=0.5, realtime=False) as python:
        c.steer(stream, 0, doubles(0.5, 0), None)
        python.steer((0.5, 0))
        assert_same_poses(c, stream, python, 0.5)
        c.steer_all(stream, doubles(0, 0.5), None, 1)
        python.steer((0, 0.5))
        assert_same_poses(c, stream, python, 0.5)
        c.teleport(stream, 0, doubles(5, 5), None)
        c.correct_root(stream, 0, doubles(0.25, 0))
        c.add_waypoint(stream, 0, 3.0, doubles(6, 6), None)
        python.teleport((5, 5))
        python.correct_root((0.25, 0))
        python.add(Waypoint(3, (6, 6)))
        np.testing.assert_allclose(assert_same_poses(c, stream, python, 2)["root"][0, ::2], (6, 6), atol=0.05)
    c.crowd_destroy(stream)
    with pytest.raises(c_api.StatusError, match="scale must be from"):
        c.make("stream_create", c_model, Character(scale=-1), None)


def test_snapshots_pass_between_c_and_python(c, c_model, c_stream, model):
    c.steer(c_stream, 0, doubles(1, 1), None)
    c.advance(c_stream, 0.73)
    snapshot = c.make("snapshot_create", c_stream, 0)
    saved = string_at(c.snapshot_bytes(snapshot), c.snapshot_size(snapshot))
    c.snapshot_destroy(snapshot)
    with model.stream(resume=saved, realtime=False) as python:
        assert_same_poses(c, c_stream, python, 1)
        saved = python.snapshot()
    stream = c.make("stream_resume", c_model, saved, len(saved), None, 1)
    crowd = c.make("crowd_create", c_model, 2, CrowdOptions(blocking=1))
    for arguments, message in [
        ((saved, len(saved) - 1), "damaged"),
        ((saved, -1), "size"),
        ((None, 9), "NULL"),
    ]:
        with pytest.raises(c_api.StatusError, match=message):
            c.crowd_resume(crowd, *arguments, None, None)
    c.crowd_resume(crowd, saved, len(saved), None, None)
    for resumed in (stream, crowd):
        with model.stream(resume=saved, realtime=False) as python:
            assert_same_poses(c, resumed, python, 1)
            c.member_time(resumed, 0, time := doubles(0))
            assert time[0] == python.time
        c.crowd_destroy(resumed)
