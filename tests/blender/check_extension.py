"""Installs the extension's zip as Blender does, with online access off, and drives its operators.

ARDY_BLENDER_ZIP=dist/NAME.zip ARDY_TEST_DATA=../shared python -m pytest tests/blender
"""

import math
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

# Blender and the Hub's client read these as they start. The user's own settings and downloads stay out of it.
HOME = tempfile.TemporaryDirectory()
os.environ |= {"BLENDER_USER_RESOURCES": HOME.name, "HF_HOME": HOME.name}

import bpy  # noqa: E402
from scenes import frames_of, generate, heads, imported, key_pose, meshes_of, polyline, skin  # noqa: E402

DATA = Path(os.environ["ARDY_TEST_DATA"])
CHARACTERS = sorted({*DATA.glob("rigs/*.glb"), *DATA.glob("cases/*.glb"), DATA / "cases/cryptovoxels.vrm"})
CHARACTERS.remove(DATA / "cases/ruby_bip001_nodes.glb")  # which has no mesh
BODY = ["Hips", "Head", "LeftHand", "RightHand", "LeftFoot", "RightFoot"]


@pytest.fixture(scope="session", autouse=True)
def extension():
    import addon_utils
    from bl_pkg.bl_extension_cli import cli_extension_handler

    archive = os.environ["ARDY_BLENDER_ZIP"]
    bpy.context.preferences.system.use_online_access = False
    assert cli_extension_handler(["validate", archive]) == 0
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    assert not addon_utils._extensions_warnings_get()
    assert "ardy_rt" not in sys.modules
    yield
    assert sys.modules["ardy_rt"].__file__.startswith(HOME.name)
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.ardy_motion")
    assert not hasattr(bpy.types.Object, "ardy")


@pytest.fixture(autouse=True)
def scene():
    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy.context.scene


@pytest.fixture
def figure():
    bpy.ops.ardy.add_mannequin()
    return bpy.context.object


def contents():
    return [len(kind) for kind in (bpy.data.actions, bpy.data.objects, bpy.data.scenes, bpy.data.curves)]


def refused(armature, message, **settings):
    before = contents(), armature.animation_data and armature.animation_data.action
    with pytest.raises(RuntimeError, match=message) as raised:
        generate(armature, **settings)
    assert "Traceback" not in str(raised.value)
    assert (contents(), armature.animation_data and armature.animation_data.action) == before


@pytest.mark.parametrize("path", CHARACTERS, ids=lambda path: path.name)
def test_a_character_walks_along_a_path_on_the_floor(path):
    armature = imported(path)
    armature.data.pose_position = "REST"
    rest = skin(armature, 1)
    armature.data.pose_position = "POSE"
    floor, height = rest[:, 2].min(), np.ptp(rest[:, 2])
    start, end = np.array([(1, 0), (3, 1)]) * height
    frames = frames_of(generate(armature, prompt="walk", path=polyline([start, end])))
    posed = np.array([skin(armature, frame) for frame in frames]) / height
    soles = posed[:, rest[:, 2] < floor + 0.03 * height]
    lowest = soles[..., 2].min(axis=1) - floor / height
    slide = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1).min(axis=1) * 24
    trunk = np.median(posed[:, np.abs((rest[:, 2] - floor) / height - 0.5) < 0.1, :2], axis=1)
    assert -0.02 < lowest.min() <= lowest.max() < 0.02
    assert np.median(slide) < 0.02
    np.testing.assert_allclose(trunk[[0, -1]], np.array([start, end]) / height, atol=0.1)
    assert np.linalg.norm(posed[..., :2] - trunk[:, None], axis=-1).max() < 0.6  # nothing is left behind


@pytest.mark.parametrize("scale", [(0.01,) * 3, (30,) * 3, (1, 1, 1.3), (-1, 1, 1)])
def test_the_motion_goes_with_the_object_however_it_is_placed(figure, scene, scale):
    generate(figure, frames=40)
    plain = heads(figure, BODY)
    bpy.ops.object.empty_add(location=(3, -2, 5), rotation=(0, 0, 0.2))
    figure.parent, figure.scale, scene.unit_settings.scale_length = (
        bpy.context.object,
        scale,
        1 / abs(scale[0]),
    )
    generate(figure)
    back = np.array(figure.matrix_world.inverted())
    np.testing.assert_allclose(heads(figure, BODY) @ back[:3, :3].T + back[:3, 3], plain, atol=2e-3)


def test_bones_may_lie_along_any_axes_about_any_origin(figure):
    generate(figure, frames=40)
    plain = heads(figure, BODY)
    # As FBX files arrive: in centimetres with Y up, under an object that is scaled and turned.
    figure.rotation_mode, figure.scale = "XYZ", (100,) * 3
    figure.rotation_euler, figure.location = (-math.pi / 2, 0, 0), (0, -100, 0)
    before = figure.matrix_basis.copy()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.transform_apply()
    figure.matrix_basis = before.inverted()
    generate(figure)
    np.testing.assert_allclose(heads(figure, BODY), plain, atol=0.02)


@pytest.mark.parametrize(("fps", "base"), [(12, 1), (30, 1.001), (60, 1)])
def test_any_frame_rate_plays_at_the_same_speed(figure, scene, fps, base):
    generate(figure, frames=73, frame_start=0)
    plain = heads(figure, BODY, [24, 48])
    scene.render.fps, scene.render.fps_base = fps, base
    assert frames_of(generate(figure, frames=3 * fps, frame_start=-7)) == range(-7, 3 * fps - 7)
    np.testing.assert_allclose(heads(figure, BODY, [fps / base - 7, 2 * fps / base - 7]), plain, atol=0.015)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "AXIS_ANGLE"])
def test_rotation_modes_and_bone_options_do_not_change_the_motion(figure, mode):
    between = np.arange(1, 60, 0.5).tolist()
    generate(figure, prompt="turn around", frames=60)
    plain = heads(figure, BODY, between)
    bpy.ops.object.mode_set(mode="EDIT")
    bones = figure.data.edit_bones
    root = bones.new("Root")
    root.tail, bones["Hips"].parent = bones["Hips"].head, root
    bones["Hips"].use_connect, bones["Hips"].use_local_location = True, False
    bones["Head"].use_inherit_rotation = bones["LeftArm"].use_inherit_rotation = False
    bpy.ops.object.mode_set(mode="POSE")
    for bone in figure.pose.bones:
        bone.rotation_mode = mode
    generate(figure)
    assert {bone.rotation_mode for bone in figure.pose.bones} == {mode}
    misses = np.abs(heads(figure, BODY, between) - plain)
    assert misses[::2].max() < 1e-3
    assert misses.max() < 0.05  # Euler angles stray between frames near gimbal lock, but must not spin


def test_travel_goes_to_the_root_bone_to_the_hips_or_nowhere():
    armature, tracks = imported(DATA / "rigs/unreal_names.glb"), {}
    for travel in ("ROOT", "HIPS", "NONE"):
        generate(armature, travel=travel, frames=72)
        tracks[travel] = heads(armature, ["root", "pelvis", "hand_l"])
    np.testing.assert_allclose(tracks["ROOT"][:, 1:], tracks["HIPS"][:, 1:], atol=1e-3)
    x, y, z = np.ptp(tracks["ROOT"][:, 0], axis=0)
    assert x < 0.3 and y > 2 and z < 1e-4
    assert np.ptp(tracks["HIPS"][:, 0], axis=0).max() < 1e-4
    assert np.ptp(tracks["NONE"][:, 1, :2], axis=0).max() < 0.15
    generate(armature, path=polyline([(2, 0), (5, 0)]))
    on_treadmill = heads(armature, ["foot_l"])[:, 0]
    assert np.abs(on_treadmill[:, 0]).max() < 0.25 < np.abs(on_treadmill[:, 1]).max() < 0.6


def test_a_timeline_changes_the_action_at_its_frames(figure):
    bpy.ops.ardy.add_change()
    bpy.ops.ardy.add_change()
    bpy.ops.ardy.remove_change(index=0)
    assert [(change.frame, change.prompt) for change in figure.ardy.changes] == [(97, "stand still")]
    generate(figure, prompt="run")
    speeds = np.linalg.norm(np.diff(heads(figure, ["Hips"])[:, 0], axis=0), axis=1) * 24
    assert speeds[60:90].min() > 2 and speeds[150:].max() < 0.2
    refused(figure, "at frame 97 must come", frames=50)


@pytest.mark.parametrize(
    ("prompt", "slowest", "fastest"), [("walk", 0.9, 1.6), ("run", 2.3, 4), ("walk backward", 0.4, 1.3)]
)
def test_a_closed_curve_is_followed_at_the_pace_of_the_gait(figure, prompt, slowest, fastest):
    bpy.ops.curve.primitive_bezier_circle_add(radius=1, location=(5, 1, 0.5))
    circle = bpy.context.object
    circle.scale, circle.data.bevel_depth = (3, 3, 3), 0.3
    figure.rotation_mode, figure.rotation_euler, figure.location = "XYZ", (0, 0, 1), (1, 2, 0)
    generate(figure, prompt=prompt, path=circle)
    hips, left, right = heads(figure, ["Hips", "LeftUpLeg", "RightUpLeg"])[..., :2].swapaxes(0, 1) @ (1, 1j)
    np.testing.assert_allclose(np.abs(hips - (5 + 1j)), 3, atol=0.05)
    assert abs(hips[0] - hips[-1]) < 0.1
    assert slowest < 6 * math.pi / (len(hips) / 24) < fastest
    ahead = (left - right)[:-6] * (1j if "backward" in prompt else -1j)
    assert np.abs(np.angle((hips[6:] - hips[:-6]) / ahead)).max() < math.radians(35)


@pytest.mark.parametrize("prompt", ["walk", "wave"])
def test_feet_keep_planted_round_sharp_corners(figure, prompt):
    generate(figure, prompt=prompt, path=polyline([(0, 0), (3, 0), (3, 3), (0, 3)]))
    feet = heads(figure, ["LeftFoot", "RightFoot", "LeftToeBase", "RightToeBase"])
    assert np.linalg.norm(np.diff(feet[..., :2], axis=0), axis=-1).min(axis=1).mean() * 24 < 0.06


def test_keyed_poses_are_met_and_their_action_is_kept(figure):
    generate(figure, prompt="walk, then crouch", seed=5, frames=130)
    poses, keyed = key_pose(figure, [10, 61, 125]), [10, 61, 125]
    wanted = heads(figure, BODY, keyed)
    for seed in (0, 1):
        assert frames_of(generate(figure, poses=poses, seed=seed, frames=0)) == range(1, 126)
        np.testing.assert_allclose(heads(figure, BODY, keyed), wanted, atol=1e-3)
        assert np.abs(np.diff(heads(figure, BODY), 2, axis=0)).max() < 0.08  # with no jump to get there
    generate(figure, path=polyline([(2, 0), (5, 0)]))
    on_path = heads(figure, BODY, keyed)
    np.testing.assert_allclose(on_path[..., 2], wanted[..., 2], atol=1e-3)
    np.testing.assert_allclose(on_path[-1, 0, :2], (5, 0), atol=1e-3)
    refused(figure, "from frame 10 to 125", frame_start=200)


def test_keys_on_the_object_place_the_poses(figure):
    for frame, x in ((1, 0), (80, 3)):
        figure.location.x = x
        figure.keyframe_insert("location", frame=frame)
    wanted = heads(figure, ["Hips"], [1, 80])
    generate(figure, poses=figure.animation_data.action)
    np.testing.assert_allclose(heads(figure, ["Hips"], [1, 80])[..., :2], wanted[..., :2], atol=0.02)


@pytest.mark.parametrize("travel", ["ROOT", "NONE"])
@pytest.mark.parametrize("prompt", ["run", "walk, then jump"])
def test_a_loop_repeats_without_a_seam(prompt, travel):
    armature = imported(DATA / "rigs/kenney.glb")
    action = generate(armature, prompt=prompt, kind="LOOP", travel=travel)
    steps = len(frames_of(action)) - 1
    twice = heads(armature, armature.pose.bones.keys(), range(1, 2 * steps + 2))
    moved = twice[steps:] - twice[: steps + 1]
    assert action.use_cyclic and np.ptp(moved, axis=(0, 1)).max() < 1e-3
    assert (np.linalg.norm(moved[0, 0]) > 1) == (travel == "ROOT")
    jerks = np.linalg.norm(np.diff(twice, 2, axis=0), axis=-1).mean(axis=1)
    assert jerks[steps - 1] < 1.2 * np.quantile(jerks, 0.95)


def test_a_one_shot_has_its_events_as_markers(figure):
    action = generate(figure, prompt="punch", kind="ONCE")
    (strike,) = (marker.frame for marker in action.pose_markers if marker.name.endswith("strike"))
    reach = -heads(figure, ["LeftHand", "RightHand"])[..., 1].min(axis=1)
    assert abs(reach.argmax() + 1 - strike) <= 3


def test_no_action_is_lost_and_undo_goes_back(figure, tmp_path):
    figure.keyframe_insert("location", frame=1)
    own, name = figure.animation_data.action.name, figure.name
    bpy.context.view_layer.objects.active = meshes_of(figure)[0]
    bpy.ops.ed.undo_push()
    bpy.ops.ardy.generate("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert bpy.data.actions.keys() == [own] == [bpy.data.objects[name].animation_data.action.name]
    for _ in range(2):
        generate(bpy.data.objects[name])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert set(bpy.data.actions.keys()) == {own, "walk", "walk.001"}


@pytest.mark.parametrize("metarig", ["human", "basic_human"])
def test_a_rigify_rig_moves_as_its_metarig_does_in_ik_and_in_fk(metarig):
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
    plain = bpy.context.object
    bpy.ops.pose.rigify_generate()
    rig, names = (
        bpy.context.object,
        ["spine", "spine.006", "hand.R", "foot.L", "toe.R", "forearm.L", "shin.R"],
    )
    generate(plain, prompt="run, then crouch", frames=90)
    wanted = heads(plain, names)
    rig.pose.bones["chest"].location.x = 0.2
    generate(rig, prompt="run, then crouch", frames=90)
    for is_fk in (0.0, 1.0):
        for bone in rig.pose.bones:
            if "IK_FK" in bone:
                bone["IK_FK"] = is_fk
        rig.update_tag()
        misses = np.abs(heads(rig, [f"DEF-{name}" for name in names]) - wanted)
        assert misses[:, :-2].max() < 2e-3
        assert misses.max() < (2e-3 if is_fk else 0.03)  # Rigify's IK shortens a bent limb


def test_the_panel_shows_every_setting_and_button(figure):
    """There is no window to draw in, so this checks the names that the panel asks for."""
    bpy.ops.ardy.add_change()
    layout = mock.Mock()
    layout.row.return_value = layout.column.return_value = layout
    for active in (figure, None):
        bpy.types.ARDY_PT_motion.draw(mock.Mock(layout=layout), mock.Mock(object=active))
    shown = {name for _, name in (call.args for call in layout.prop.call_args_list)}
    assert shown == {*figure.ardy.bl_rna.properties.keys(), "frame"} - {"rna_type", "name", "changes"}
    buttons = {call.args[0] for call in layout.operator.call_args_list}
    assert buttons == {f"ardy.{name}" for name in dir(bpy.ops.ardy)}
    icons = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items
    assert all(call.kwargs.get("icon", "NONE") in icons for call in layout.method_calls)


def test_what_cannot_be_done_is_reported_and_changes_nothing(figure):
    generate(figure, frames=30)
    refused(figure, "has no length", path=polyline([(1, 1), (1, 1)]))
    refused(figure, "the path cannot be met", path=polyline([(0, 0), (90, 0)]))
    refused(figure, "only a Clip", kind="LOOP")
    refused(figure, "has no keys", kind="CLIP", path=None, poses=bpy.data.actions.new("Empty"))
    constraint = figure.pose.bones["LeftLeg"].constraints.new("IK")
    constraint.target, constraint.chain_count = bpy.data.objects["Path"], 2
    refused(figure, "constraint 'IK' on 'LeftLeg'", poses=None)
    bpy.ops.object.armature_add()
    refused(bpy.context.object, "^Error: Armature")


def test_a_mapping_names_bones_that_are_not_recognised(figure, tmp_path):
    (tmp_path / "bones.json").write_text('{"LeftHand": "Nowhere"}')
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    refused(figure, "Nowhere", mapping="//bones.json")
    figure.data.bones["LeftHand"].name = "Nowhere"
    generate(figure)
    assert np.ptp(heads(figure, ["Nowhere"])[..., 1]) > 2


def test_a_free_prompt_downloads_the_encoder_if_blender_may_go_online(figure):
    refused(figure, "Allow Online Access", prompt="the guard ambles down a corridor")
    bpy.context.preferences.system.use_online_access = True
    try:
        generate(figure)
    finally:
        bpy.context.preferences.system.use_online_access = False
    assert np.ptp(heads(figure, ["Hips"])[..., 1]) > 2
    refused(figure, "nearest", prompt="swim across the lake")
