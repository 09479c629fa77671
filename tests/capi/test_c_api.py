"""The C API does what the Python API does."""

import time
import tomllib
import unicodedata
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, pointer
from dataclasses import replace

import numpy as np
import pytest

import ardy_rt
import c_api
from ardy_rt import JointTarget, Keyframe, Trajectory, Waypoint
from ardy_rt.backends import gpu_backends
from ardy_rt.cli import main
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, LLM2VEC, MINILM
from ardy_rt.text.head import Head
from c_api import (
    UNKNOWN_PROMPT,
    Character,
    CrowdOptions,
    doubles,
    floats,
    pose_buffers,
)
from c_checks import JOINTS, ROOT, assert_same_poses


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
    ("fixture", "precision"),
    [(None, "int8"), ("small_export", "fp16"), ("small_export", "int8"), ("small_soma", "fp32")],
)
def test_a_precision_matches_pythons(c, fixture, precision, request):
    folder = request.getfixturevalue(fixture) if fixture else DEFAULT_MODEL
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
    head = Head(np.ones((384, size), np.float32), np.ones(size, np.float32))  # C passes over it
    for seed, bank in enumerate(banks):
        embeddings = np.random.default_rng(seed).random((len(texts), size), np.float32)
        PromptBank(encoder, texts, embeddings, head if encoder == LLM2VEC else None).save(bank)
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


@pytest.mark.skipif("cuda" not in gpu_backends(), reason="needs a GPU")
def test_the_cuda_backend_gives_pythons_poses(c):
    c_model = c.load(DEFAULT_MODEL, backend=b"cuda")
    c_stream = c.make("stream_create", c_model, Character(prompt=b"walk", seed=3), CrowdOptions(blocking=1))
    with ardy_rt.load(backend="cuda").stream("walk", seed=3, realtime=False) as stream:
        assert_same_poses(c, c_stream, stream, 2)
    c.crowd_destroy(c_stream)
    c.model_destroy(c_model)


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
    saved = c.snapshot(c_stream)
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
            c.member_time(resumed, 0, clock := doubles(0))
            assert clock[0] == python.time
        c.crowd_destroy(resumed)


def test_the_actions_are_those_of_python(c, c_model, model):
    listed, action = {}, c_api.Action()
    for index in range(c.model_action_count(c_model)):
        c.model_action(c_model, index, action)
        kind = ("hold", "once", "gait", "posture")[action.kind]
        assert model.understand(action.wordings[action.wording_count - 1].decode()) == [action.name.decode()]
        listed[action.name.decode()] = (
            kind,
            action.wordings[0].decode(),
            round(action.seconds, 4) or None,
            bool(action.while_moving),
            round(action.speed, 4),
        )
    assert listed == {
        name: (its.kind, its.prompt, its.seconds, its.while_moving, its.speed)
        for name, its in model.actions.items()
    }
    c.model_find_action(c_model, "A person jumps.", action)
    assert action.name == b"jump"
    embedding = model.prompts.encode("climb a ladder")
    c.model_nearest_action(c_model, floats(*embedding), len(embedding), action)
    assert [action.name.decode()] == model.prompts.plan(embedding, nearest=True).names
    with pytest.raises(c_api.StatusError, match="no action -1 of"):
        c.model_action(c_model, -1, action)


def test_timelines_and_levels_of_detail_are_those_of_python(c, c_model, model):
    stream, detail = c.make("stream_create", c_model, None, CrowdOptions(blocking=1)), c_api.Detail()
    c.set_timeline(stream, 0, 2, doubles(0, 1), c_api.texts("walk", "crouch"))
    with model.crowd(1, seed=0, realtime=False) as python:
        python.set_prompts("walk")
        assert_same_poses(c, stream, python, 1)
        python.set_prompts("crouch")
        assert_same_poses(c, stream, python, 0.5)
        c.set_detail_level(stream, 0, 3)
        python[0].set_detail(3)
        assert_same_poses(c, stream, python, 0.5)
        c.member_detail(stream, 0, detail)
        detail.pose_rate = 5
        c.set_detail(stream, 0, detail)
        python[0].set_detail(replace(python[0].detail, pose_rate=5))
        assert_same_poses(c, stream, python, 0.5)
        assert c.crowd_windows(stream) == python.windows
    c.crowd_destroy(stream)


def test_a_member_that_joins_without_waiting_takes_commands_and_then_plays(c, c_model):
    crowd, deadline = c.make("crowd_create", c_model, 1, None), time.monotonic() + 60
    c.crowd_join(crowd, Character(prompt=b"walk", position=(5, 0)), 1, None)
    c.teleport(crowd, 0, doubles(5, 7), None)
    while not (info := c.member(crowd)).ready:
        assert list(info.ground) == [5, 0, 7] and time.monotonic() < deadline
        c.advance(crowd, 0.0)
    np.testing.assert_allclose(info.ground, (5, 0, 7), atol=0.1)
    c.crowd_destroy(crowd)


@pytest.mark.parametrize("family", ["causal", "released"])
def test_a_model_and_a_bank_in_memory_are_the_same_as_on_disk(c, family, request, tmp_path):
    folder = DEFAULT_MODEL if family == "causal" else request.getfixturevalue("small_export")
    encoder, values = (
        (MINILM, request.getfixturevalue("model").actions["run"].code)
        if family == "causal"
        else (LLM2VEC, np.ones(24, "f4"))
    )
    PromptBank(encoder, ["mine"], values[None]).save(bank := tmp_path / "bank")
    packed = c_api.files(
        {
            path.name: path.read_bytes()
            for path in folder.iterdir()
            if path.suffix in (".json", ".safetensors")
        }
    )
    options = c_api.ModelOptions(bank_files=c_api.files({"bank": bank.read_bytes()}), bank_file_count=1)
    handles, snapshots = [c.load(folder, bank), c.make("model_load_memory", packed, len(packed), options)], []
    del packed, options
    for handle in handles:
        stream = c.make("stream_create", handle, Character(prompt=b"mine"), CrowdOptions(blocking=1))
        c.advance(stream, 1.0)
        snapshots.append(c.snapshot(stream))
        c.crowd_destroy(stream)
        c.model_destroy(handle)
    assert snapshots[0] == snapshots[1]
