"""Saving onto a user's rig, the options of every export, and glTF files that must be refused."""

import base64
import json
import tracemalloc

import numpy as np
import pytest

from ardy_rt import ArdyError, Motion, Rig, limits
from ardy_rt.cli import main
from ardy_rt.io.bvh_reader import parse_bvh
from other_readers import positions_by_bvhio, validate
from sample_motions import flailing
from sample_rigs import (
    CHARACTERS,
    character,
    lopsided_character,
    play_glb,
    read_glb,
    write_character,
    write_document,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*slides by")


def played(path, motion):
    places = play_glb(path)
    return np.stack([places[name][: len(motion)] for name in motion.skeleton.names], axis=1)


def run(command):
    return main(command.split())


def assert_kept(before, after):
    """Everything in `before` is in `after`, whose lists may have grown."""
    for key, value in before.items():
        if key != "buffers":
            assert (after[key][: len(value)] if isinstance(value, list) else after[key]) == value, key


@pytest.mark.parametrize("root", ["hips", "bone"])
@pytest.mark.parametrize("name", CHARACTERS)
def test_the_saved_rig_plays_the_motion(tmp_path, name, root):
    motion = flailing().retarget(Rig.load(write_character(tmp_path, name)))
    path = tmp_path / ("out.vrm" if name.endswith(".vrm") else "out.glb")
    motion.save(path, root=root)
    forward = (-1, 1, -1) if name == "old.vrm" else 1
    np.testing.assert_allclose(played(path, motion) * forward, motion.positions, atol=1e-4)
    travel = motion.root_positions[-1] * (1, 0, 1) * (root == "bone")
    np.testing.assert_allclose(play_glb(path)["Armature"][-1] * forward, travel, atol=1e-5)
    if name != "unreal.gltf":  # its matrices become translations and rotations
        assert_kept(character(**CHARACTERS[name]), read_glb(path)[0])


def test_real_rigs_keep_every_byte_and_gain_one_animation(tmp_path, shared_data):
    for path in shared_data.glob("rigs/*.glb"):
        motion = flailing().retarget(Rig.load(path))
        motion.save(tmp_path / "out.glb")
        (before, old_bytes), (after, new_bytes) = read_glb(path), read_glb(tmp_path / "out.glb")
        assert_kept(before, after)
        assert new_bytes.startswith(old_bytes)
        assert len(after["animations"]) == len(before.get("animations", [])) + 1
        np.testing.assert_allclose(played(tmp_path / "out.glb", motion), motion.positions, atol=2e-4)


@pytest.mark.parametrize(("name", "output"), [("kenney", "out.gltf"), ("rigify_names", "out.glb")])
def test_khronos_finds_nothing_new_to_object_to(tmp_path, shared_data, name, output):
    path = shared_data / f"rigs/{name}.glb"
    flailing().retarget(Rig.load(path)).save(tmp_path / output, root="bone")
    before, after = (
        [issue["code"] for issue in validate(each)["issues"]["messages"]]
        for each in (path, tmp_path / output)
    )
    assert after == before


@pytest.mark.parametrize("root", ["hips", "bone"])
def test_rigifys_loose_deform_bones_move_as_if_joined(tmp_path, root):
    joined, loose = (
        character("rigify", a_pose=True),
        character("rigify", a_pose=True, loose=("collar", "arm", "thigh", "finger")),
    )
    expected, motion = (
        flailing().retarget(Rig.load(write_document(tmp_path / "hero.glb", each))) for each in (joined, loose)
    )
    motion.save(tmp_path / "out.glb", root=root)
    np.testing.assert_allclose(played(tmp_path / "out.glb", expected), expected.positions, atol=1e-3)
    assert_kept(loose, read_glb(tmp_path / "out.glb")[0])


def test_other_loose_limbs_are_refused(tmp_path):
    with pytest.raises(ArdyError, match="the arms must hang from the spine, not from 'Armature'"):
        Rig.load(write_document(tmp_path / "hero.glb", character(loose=("collar", "thigh"))))


def test_too_many_frames_for_the_joints_are_refused(tmp_path, monkeypatch):
    motion, rig = flailing(), Rig.load(write_character(tmp_path, "mixamo.glb"))
    motion.save(tmp_path / "take.bvh")
    for module in ("motion", "io.export", "io.bvh_reader"):
        monkeypatch.setattr(f"ardy_rt.{module}.MOST_JOINT_FRAMES", 800)
    for use in (
        lambda: motion.retarget(rig),
        lambda: motion.save(tmp_path / "a.npz", rate=30),
        lambda: Motion.load(tmp_path / "take.bvh"),
    ):
        with pytest.raises(ArdyError, match=r"the limit is (800|36 for 22 joints)"):
            use()


def test_clips_pile_up_in_one_file_under_names_of_their_own(tmp_path):
    path = write_character(tmp_path, "unreal.gltf")
    for text in ('say "<hi>"', 'say "<hi>"'):
        flailing(text=text).retarget(Rig.load(path)).save(path)
    animations = json.loads(path.read_text())["animations"]
    assert [animation["name"] for animation in animations] == ['say "<hi>"', 'say "<hi>" 2']


def test_a_bvh_rig_keeps_its_hierarchy_units_and_axes(tmp_path, shared_data):
    for path in shared_data.glob("mocap/bvh-samples/*.bvh"):
        rig = Rig.load(path)
        motion = flailing(frames=4).retarget(rig)
        motion.save(tmp_path / "out.bvh")
        assert (tmp_path / "out.bvh").read_text().split("MOTION")[0].split() == path.read_text().split(
            "MOTION"
        )[0].split()
        found = rig.contents.metres_per_unit * positions_by_bvhio(
            tmp_path / "out.bvh", rig.skeleton.names, range(4)
        )
        z_up = path.stem in ("zup_mixed_order", "makehuman_blender")
        found = found[..., [0, 2, 1]] * (1, 1, -1) if z_up else found
        np.testing.assert_allclose(found, motion.positions, atol=1e-3, err_msg=path.name)


@pytest.mark.parametrize("extension", [".bvh", ".npz"])
def test_a_motion_on_a_gltf_rig_comes_back_from_other_formats(tmp_path, extension):
    motion = flailing().retarget(Rig.load(write_character(tmp_path, "rigify.glb")))
    motion.save(tmp_path / f"out{extension}")
    loaded = Motion.load(tmp_path / f"out{extension}")
    rows = [loaded.skeleton.index(name) for name in motion.skeleton.names]
    np.testing.assert_allclose(loaded.positions[:, rows], motion.positions, atol=1e-4)
    np.testing.assert_allclose(
        loaded.skeleton.rest_pose()[0][rows, ::2], motion.skeleton.rest_pose()[0][:, ::2], atol=1e-4
    )


@pytest.mark.parametrize("rate", [0.1, 7, 29.97])
def test_another_frame_rate_keeps_the_last_pose(tmp_path, rate):
    flailing().save(tmp_path / "out.npz", rate=rate)
    np.testing.assert_allclose(
        Motion.load(tmp_path / "out.npz").positions[-1], flailing().positions[-1], atol=1e-5
    )


@pytest.mark.parametrize("name", ["a.npz", "a.glb", "a.gltf", "a.bvh"])
def test_saving_takes_no_more_memory_than_was_checked(tmp_path, monkeypatch, name):
    monkeypatch.setattr("ardy_rt.geometry.blocks._VALUES_AT_ONCE", 2**12)
    monkeypatch.setattr("numpy.savetxt", lambda *_, **__: None)  # slow when traced, and holds one row
    motion = flailing(frames=3000).retarget(Rig.load(write_character(tmp_path, "mixamo.glb")))
    motion.save(tmp_path / name)
    monkeypatch.setattr("ardy_rt.io.export.check_memory", lambda _, size: checked.append(size))
    checked = []
    tracemalloc.start()
    motion.save(tmp_path / name, rate=30, root="in-place")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < checked[0]


def test_another_frame_rate_samples_the_same_motion(tmp_path):
    motion = flailing()
    motion.save(tmp_path / "out.npz", rate=30)
    loaded = Motion.load(tmp_path / "out.npz")
    assert (loaded.fps, len(loaded)) == (30, 60)
    np.testing.assert_allclose(
        loaded.positions, [motion.pose_at(i / 30).positions for i in range(60)], atol=1e-5
    )


@pytest.mark.parametrize(
    ("options", "convert"),
    [
        ({"units": "cm"}, lambda x, y, z: (100 * x, 100 * y, 100 * z)),
        ({"axes": "z-up"}, lambda x, y, z: (x, -z, y)),
        ({"axes": "unity"}, lambda x, y, z: (-x, y, z)),
        ({"axes": "unreal"}, lambda x, y, z: (100 * z, -100 * x, 100 * y)),
    ],
)
def test_an_engines_axes_and_units(tmp_path, options, convert):
    motion = flailing()
    expected = np.stack(convert(*np.moveaxis(motion.positions, -1, 0)), axis=-1)
    motion.save(tmp_path / "out.bvh", **options)
    take = parse_bvh((tmp_path / "out.bvh").read_text(), "out.bvh")
    np.testing.assert_allclose(
        take.skeleton.forward_kinematics(take.root, take.rotations)[0], expected, atol=1e-3
    )
    motion.save(tmp_path / "out.npz", **options)
    with np.load(tmp_path / "out.npz") as archive:
        np.testing.assert_allclose(archive["posed_joints"], expected, atol=1e-3)
    np.testing.assert_allclose(Motion.load(tmp_path / "out.npz").rotations, motion.rotations, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.glb", {"units": "cm"}, "such a file says what it is in"),
        ("a.bvh", {"root": "bone"}, r"is for \.glb"),
        ("a.bvh", {"root": "none"}, "root must be one of"),
        ("a.bvh", {"axes": "x-up"}, "axes must be one of"),
        ("a.vrm", {}, "retargeted to a VRM rig"),
    ],
)
def test_options_that_a_format_cannot_take_are_refused(tmp_path, name, options, message):
    with pytest.raises(ArdyError, match=message):
        flailing().save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def folder(tmp_path):
    """A character's folder, beside a file that is none of its business."""
    (tmp_path / "private.bin").write_bytes(b"private!")
    (tmp_path / "hero/my textures").mkdir(parents=True)
    (tmp_path / "hero/my textures/skin.JPG").write_bytes(b"picture")
    (tmp_path / "hero/mesh.bin").write_bytes(b"vertices")
    (tmp_path / "hero/link.bin").symlink_to(tmp_path / "private.bin")
    (tmp_path / "hero/up").symlink_to(tmp_path)
    return tmp_path / "hero"


def test_files_beside_a_gltf_are_packed_into_the_output(folder):
    buffers, images = [{"uri": "./mesh.bin", "byteLength": 8}] * 2, [{"uri": "my%20textures/skin.JPG"}]
    path = write_document(folder / "hero.gltf", character() | {"buffers": buffers, "images": images})
    flailing().retarget(Rig.load(path)).save(folder.parent / "out.glb")
    document, binary = read_glb(folder.parent / "out.glb")
    assert binary.startswith(b"verticespicture")
    assert document["images"] == [{"bufferView": 0, "mimeType": "image/jpeg"}]
    assert document["buffers"][1]["uri"].endswith(base64.b64encode(b"vertices").decode())


@pytest.mark.parametrize("kind", ["buffers", "images"])
@pytest.mark.parametrize(
    "uri",
    [
        "../private.bin",
        "my textures/../../private.bin",
        "%2e%2e%2fprivate.bin",
        "..\\private.bin",
        "{parent}/private.bin",
        "%2F{parent}/private.bin",
        "file://{parent}/private.bin",
        "https://assets.invalid/private.bin",
        "C:private.bin",
        "link.bin",
        "up/private.bin",
    ],
)
def test_a_gltf_cannot_name_a_file_outside_its_folder(folder, kind, uri):
    item = {"uri": uri.format(parent=folder.parent), "byteLength": 8}
    with pytest.raises(ArdyError, match="is outside its folder"):
        Rig.load(write_document(folder / "hero.gltf", character() | {kind: [item]}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(nodes=[], skins=[], scenes=[]), "it has no nodes"),
        (lambda d: d["nodes"][3].update(scale=[1, 2, 1]), "Spine1' has the uneven or mirrored scale"),
        (lambda d: d["nodes"][0].update(scale=[-1, -1, -1]), "'Armature' has the uneven or mirrored scale"),
        (lambda d: d["nodes"][9].update(children=[0]), "form a loop"),
        (lambda d: d["nodes"][9].update(children=[2]), "node 2 has two parents"),
        (lambda d: d["nodes"][9].update(children=[-1]), "must be indices"),
        (lambda d: d["nodes"][2].update(rotation=[0, 0, 0, 0]), "out of range"),
        (lambda d: d.update(buffers=[{"uri": "gone.bin", "byteLength": 4}]), "needs the file 'gone.bin'"),
        (lambda d: d.update(nodes=[{}] * 5000, skins=[{"joints": list(range(5000))}]), "the limit is 4096"),
    ],
)
def test_an_unusable_rig_is_explained(tmp_path, change, message):
    document = character()
    change(document)
    with pytest.raises(ArdyError, match=rf"hero\.glb: .*{message}"):
        Rig.load(write_document(tmp_path / "hero.glb", document))


@pytest.mark.parametrize(("load", "name"), [(Rig.load, "a.glb"), (Rig.load, "a.bvh"), (Motion.load, "a.npz")])
def test_a_file_past_the_limit_is_not_read(tmp_path, load, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limits.LARGEST_FILE + 1)
    with pytest.raises(ArdyError, match="bytes; the limit is"):
        load(tmp_path / name)


def test_the_command_line_generates_and_retargets(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_character(tmp_path, "mixamo.glb")
    (tmp_path / "goal.json").write_text('[{"type": "waypoint", "time": 1.9, "position": [0.5, 2]}]')
    assert run("generate walk --duration 2 --seed 0 --rig mixamo.glb --constraints goal.json") == 0
    hips = play_glb(tmp_path / "outputs/output.glb")["mixamorig:Hips"]
    np.testing.assert_allclose(hips[38, ::2], (0.5, 2), atol=0.15)

    flailing().save("take.bvh", units="cm")
    assert run("retarget take.bvh --rig outputs/output.glb -o both.glb --fps 40 --in-place") == 0
    assert [animation["name"] for animation in read_glb(tmp_path / "both.glb")[0]["animations"]] == [
        "walk",
        "take",
    ]
    hips = play_glb(tmp_path / "both.glb")["mixamorig:Hips"]
    assert len(hips) == 81
    np.testing.assert_allclose(hips[[0, -1], ::2], 0, atol=1e-5)

    write_document(tmp_path / "odd.glb", lopsided_character())
    for command, message in [
        ("retarget take.bvh --rig odd.glb -o a.glb", "(--rig-mapping)"),
        ("retarget take.bvh --rig mixamo.glb -o take.bvh", "would lose the motion"),
        ("generate walk --rig take.bvh -o take.bvh", "would lose the motion"),
        ("generate walk --rig-up z", "need --rig"),
    ]:
        assert run(command) == 1
        assert message in capsys.readouterr().err
