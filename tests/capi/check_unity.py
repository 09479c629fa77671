"""The Unity package under Mono, against a stand-in for Unity. `scripts/test-slow unity` runs it."""

import os
import re
import subprocess
from collections import defaultdict

import numpy as np
import pytest

import c_api
from ardy_rt.models.folder import DEFAULT_MODEL
from c_api import Character, CrowdOptions, doubles, floats, pose_buffers, texts
from c_checks import ROOT, run
from c_rigs import UNITY, description, joints_of
from sample_rigs import character

JOINTS = joints_of(character("unreal", a_pose=True, twists="beside", scale=0.01), UNITY)
LIMBS = {"clavicle": "Shoulder", "upperarm": "UpperArm", "lowerarm": "LowerArm", "hand": "Hand"}
LIMBS |= {"thigh": "UpperLeg", "calf": "LowerLeg", "foot": "Foot", "ball": "Toes"}
HUMAN_BONES = {
    f"{name}_{side[0].lower()}": side + bone for name, bone in LIMBS.items() for side in ("Left", "Right")
}
HUMAN_BONES |= {"pelvis": "Hips", "head": "Head"}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """What Checks.cs prints, by label, in a project that has been set up as the manual says."""
    project, runtime = tmp_path_factory.mktemp("My Gäme"), ROOT / "integrations/unity/Runtime"
    run("cmake", "--install", os.environ["ARDY_BUILD"], "--component", "unity", "--prefix", project)
    sources, made = ROOT / "tests/capi/unity", []
    script, statements = re.findall(
        r"```csharp\n(.*?)```", (ROOT / "docs/unity.md").read_text("utf-8"), re.DOTALL
    )
    (manual := project / "Manual.cs").write_text(f"{script} class Manual {{ void Run() {{ {statements} }} }}")
    # The bindings come first, since they must need nothing else.
    for name, files, options in [
        ("Ardy.dll", runtime.glob("Bindings/*.cs"), ["-t:library", "-unsafe"]),
        (
            "UnityEngine.dll",
            [sources / "StandIn.cs"],
            ["-t:library", "-r:System.Numerics", "-nowarn:660,661"],
        ),
        ("Ardy.Components.dll", runtime.glob("Components/*.cs"), ["-t:library"]),
        ("Checks.exe", [sources / "Checks.cs", manual], []),
    ]:
        run("mcs", "-warnaserror", *options, *made, f"-out:{project / name}", *files)
        made.append(f"-r:{project / name}")
    transforms = (
        np.hstack([JOINTS[key] for key in ("translations", "rotations", "scales")]).astype("f4").tolist()
    )
    rows = zip(JOINTS["names"], JOINTS["parents"], transforms, strict=True)
    lines = [
        "\t".join(map(str, [name, parent, HUMAN_BONES.get(name, ""), *values]))
        for name, parent, values in rows
    ]
    (project / "joints.tsv").write_text("\n".join(lines))
    environment = os.environ | {"LD_LIBRARY_PATH": "Assets/Ardy/Plugins", "LC_ALL": "C.UTF-8"}
    output = subprocess.check_output(
        ["mono", "Checks.exe", DEFAULT_MODEL], cwd=project, env=environment, text=True
    )
    labelled = defaultdict(list)
    for label, *values in (line.split("\t") for line in output.splitlines()):
        labelled[label].append(values)
    return labelled


@pytest.fixture(scope="module")
def handles(c):
    model = c.load(DEFAULT_MODEL, axes=b"unity", threads=1)
    yield model, (rig := c.make("rig_create", model, description(**JOINTS)))
    c.rig_destroy(rig)
    c.model_destroy(model)


def test_every_struct_has_the_layout_that_it_has_in_c(said, tmp_path):
    checks = [f'_Static_assert({claim}, "");' for (claim,) in said["layout"]]
    assert len(checks) > 100
    (source := tmp_path / "layout.c").write_text(
        "\n".join(["#include <stddef.h>", "#include <ardy_rt.h>", *checks])
    )
    run("cc", "-fsyntax-only", f"-I{ROOT / 'csrc/capi/include'}", source)


def test_the_bindings_give_the_poses_of_c_bit_for_bit(c, said, handles, model):
    handle, rig = handles
    field = c_api.HeightField(
        rows=2,
        columns=3,
        heights=floats(0, 0.5, 0.25, 1, 0.5, 1),
        spacing=8,
        origin=(-4, -2),
        lean=floats(0.5),
        model=handle,
    )
    hill, poses = c.make("terrain_create", field), pose_buffers(2, len(JOINTS["names"]))
    crowd = c.make("crowd_create", handle, 3, CrowdOptions(blocking=1, steps=3, blend_seconds=doubles(0.3)))
    c.crowd_add(
        crowd,
        Character(prompt=b"walk", seed=3, position=(1, 2), heading=0.5, scale=0.8, rig=rig, terrain=hill),
        1,
        None,
    )
    c.crowd_join(crowd, Character(seed=4), 1, None)
    commands = [
        ("steer", 0, doubles(1, 0.5), doubles(0.3)),
        ("look_at", 0, doubles(3, 2, 4), c_api.GazeOptions(spine=floats(0.5))),
        ("teleport", 0, doubles(3, 1), doubles(2)),
        ("steer_all", doubles(0.5, -1, 1, 0), doubles(1, np.nan), 2),
        ("set_prompts", None, texts("jog", "run"), 2),
        ("correct_root_3d", 0, doubles(0.1, 0.2, 0.3)),
        ("teleport_3d", 0, doubles(2, 1.5, 1), None),
        ("steer", 0, None, None),
        ("set_prompt", 0, "walk"),
        ("add_waypoint", 0, 5.5, doubles(3, 1), doubles(1)),
        ("add_trajectory_3d", 0, 1, doubles(6), doubles(3.5, 1.4, 1.2), None),
        ("hold_joint_target", 0, 6.0, 0.2, model.skeleton.index("LeftHand"), doubles(4, 2.6, 1.2), None),
        ("add_keyframe", 0, 7.0, poses, doubles(4, 2), doubles(0.4)),
        ("clear_constraints", 0),
        ("set_timeline", 0, 2, doubles(0, 0.5), texts("crouch", "walk")),
        ("set_detail_level", 0, 2),
        ("set_detail", 0, c_api.Detail(steps=2, pose_rate=5)),
        ("play", 0, "punch"),
    ]
    for (function, *arguments), got in zip(commands, said["poses"], strict=True):
        getattr(c, function)(crowd, *arguments)
        c.advance(crowd, 0.5)
        c.read_poses(crowd, poses)
        expected = np.concatenate([array.ravel() for array in poses.arrays.values()])
        np.testing.assert_array_equal(np.array(got, float), expected, function)
    c.crowd_destroy(crowd)
    c.terrain_destroy(hill)


def test_the_bindings_answer_refuse_and_make_no_garbage(c, said, model):
    facts = [
        c.version().decode(),
        "20",
        "RightToeBase",
        "-1",
        "66",
        "True",
        str(len(model.actions)),
        "Once",
        "run",
    ]
    assert said["model"] == [facts]
    assert said["state"] == [["punch_right", "Start", "punch_right", "9", "0", "0", "0", "0.5"]]
    assert (said["resumed"], said["recording"]) == ([["2", "punch_right"]], [["181", "punch_right", "True"]])
    assert said["garbage"] == [["0"]]
    kinds = [
        "UnknownPrompt",
        "ArgumentException",
        "BadFile",
        "ObjectDisposedException",
        "ObjectDisposedException",
    ]
    assert [kind for kind, _ in said["refused"]] == kinds
    assert "'飛ぶ 🚶'" in said["refused"][0][1]


def test_the_component_puts_a_humanoids_bones_where_c_does(c, said, handles):
    handle, rig = handles
    start = Character(
        prompt=b"walk", position=(1, 2), height=doubles(0.5), heading=np.pi / 2, scale=0.75, rig=rig
    )
    stream, poses = (
        c.make("stream_create", handle, start, CrowdOptions(blocking=1)),
        pose_buffers(1, len(JOINTS["names"])),
    )
    seconds = [
        [("steer", doubles(1, 0.5), None)],
        [("set_prompt", "run"), ("steer", doubles(1, 0.5), doubles(np.pi / 4))],
        [("teleport_3d", doubles(10, 0, 10), None)],
        [("play", "jump")],
    ]
    for commands, got in zip(seconds, said["bones"], strict=True):
        for function, *arguments in commands:
            getattr(c, function)(stream, 0, *arguments)
        for _ in range(32):
            c.advance(stream, 1 / 32)
        c.read_poses(stream, poses)
        # The armature goes along with the character's own transform, which is the last.
        _, *bones, own = np.array(got, float).reshape(-1, 3)
        np.testing.assert_allclose(bones, poses.arrays["positions"][0, 1:], atol=1e-3)
        np.testing.assert_allclose(own, c.member(stream).ground, atol=1e-3)
    c.crowd_destroy(stream)
    assert ["Start", "jump"] in said["happened"]
    assert ["'fly'" in text for (text,) in said["warning"]] == [True]
