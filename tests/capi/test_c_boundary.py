"""The C API's edge: structs of other versions, bad input and errors."""

from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_void_p, sizeof

import numpy as np
import pytest

import c_api
from ardy_rt import limits
from ardy_rt.backends import gpu_backends
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import LLM2VEC, MINILM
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
from c_checks import JOINTS, assert_same_poses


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


@pytest.mark.parametrize("field", ["backend", "axes"])
def test_structs_of_an_earlier_version_are_read_no_further(c, field):
    options = c_api.ModelOptions(size=getattr(c_api.ModelOptions, field).offset, **{field: b"not part of it"})
    model = c.make("model_load", str(DEFAULT_MODEL), options)
    ground = c_api.HeightField(
        size=c_api.HeightField.model.offset, rows=1, columns=1, heights=floats(2), spacing=1, model=1
    )
    terrain, poses = c.make("terrain_create", ground), pose_buffers(1, JOINTS)
    stream = c.make(
        "stream_create", model, Character(size=Character.rig.offset, terrain=terrain, rig=1), None
    )
    poses.size = c_api.Poses.translations.offset
    c.read_poses(stream, poses)
    assert poses.arrays["root"][0, 1] > 2.5 and not poses.arrays["translations"].any()
    c.crowd_destroy(stream)
    c.terrain_destroy(terrain)
    c.model_destroy(model)


@pytest.mark.skipif("cuda" in gpu_backends(), reason="this machine has a GPU")
def test_the_cuda_backend_without_a_gpu_names_the_cause(c):
    with pytest.raises(c_api.StatusError, match=r"driver|GPU|without CUDA") as raised:
        c.load(DEFAULT_MODEL, backend=b"cuda")
    assert raised.value.status == c_api.GPU_FAILURE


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
    (
        "read_pose",
        [0, c_api.Poses(rows=1, joints=JOINTS, of_model=1)],
        INVALID_ARGUMENT,
        "poses that you give",
    ),
    ("crowd_add", [Character(), 1, None], INVALID_ARGUMENT, "full"),
    ("crowd_join", [None, 1, None], INVALID_ARGUMENT, "'characters' must not be NULL"),
    ("set_timeline", [0, 1, doubles(1), c_api.texts("run")], INVALID_ARGUMENT, "first time must be 0"),
    ("set_timeline", [0, 2, doubles(0, 1), c_api.texts("run", "fly")], UNKNOWN_PROMPT, "'fly'"),
    ("set_timeline", [0, 2, doubles(0, np.nan), c_api.texts("run", "sit")], INVALID_ARGUMENT, "rising"),
    ("set_detail", [0, c_api.Detail(steps=-1, paused=1)], INVALID_ARGUMENT, "steps"),
    ("set_detail_level", [0, 5], INVALID_ARGUMENT, "from 0 to 4"),
    ("member_describe", [0, c_api.MemberInfo(size=8)], INVALID_ARGUMENT, "its sizeof"),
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
    packed = c_api.files(
        {
            name: (DEFAULT_MODEL / name).read_bytes()[:99999]
            for name in ("manifest.json", "weights.safetensors")
        }
    )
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
        *[
            (
                "model_load",
                [str(DEFAULT_MODEL), c_api.ModelOptions(axes=axes)],
                INVALID_ARGUMENT,
                "axes must be",
            )
            for axes in (b"", b"blender", b"+x+x+z", b"+x-y+z", b"+x+y+zz")
        ],
        (
            "model_load",
            [str(DEFAULT_MODEL), c_api.ModelOptions(units_per_metre=-1)],
            INVALID_ARGUMENT,
            "units",
        ),
        ("model_load_memory", [None, 0, None], BAD_FILE, "no readable manifest.json"),
        ("model_load_memory", [packed, 1, None], BAD_FILE, "lack weights.safetensors"),
        ("model_load_memory", [packed, 2, None], BAD_FILE, "weights.safetensors is truncated"),
        ("model_load_memory", [packed, -1, None], INVALID_ARGUMENT, "negative"),
        (
            "model_load_memory",
            [c_api.File(name=b"a", bytes=b"", length=-1), 1, None],
            INVALID_ARGUMENT,
            "negative",
        ),
        ("model_load_memory", [c_api.File(name=b"a", length=9), 1, None], INVALID_ARGUMENT, "NULL"),
        (
            "model_load_memory",
            [(c_api.File * 2)(packed[0], packed[0]), 2, None],
            INVALID_ARGUMENT,
            "two files",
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
