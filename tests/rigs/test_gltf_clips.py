"""Animations in glTF and VRMA files, as motions and as keyframes."""

import json
import random
from contextlib import suppress

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation, Slerp

import ardy_rt
from ardy_rt import ArdyError, Motion, Rig
from ardy_rt.cli import main
from ardy_rt.io.gltf_accessors import read_accessor
from ardy_rt.io.gltf_file import GltfFile, read_gltf
from ardy_train.humanoid import HUMANOID
from sample_rigs import CHARACTERS, character, write_document

HIPS = 1  # its node in `character`


@pytest.fixture(scope="module")
def walk(model):
    return model.generate("walk", 2.05, seed=0, heading=0.7)


def save(gltf, path):
    with path.open("wb") as file:
        gltf.write_glb(file)
    return path


def keyed(document, *animations):
    """Each animation is a name, and then (node, path, times, keys, interpolation) for each channel."""
    gltf = GltfFile(document, bytearray())
    for name, *tracks in animations:
        samplers = [
            {"input": gltf.add_accessor(times), "output": gltf.add_accessor(keys), "interpolation": kind}
            for _, _, times, keys, kind in tracks
        ]
        channels = [{"sampler": n, "target": {"node": t[0], "path": t[1]}} for n, t in enumerate(tracks)]
        gltf.append("animations", {"name": name, "samplers": samplers, "channels": channels})
    return gltf


def sliding(name, times=(0, 1)):
    """The hips travel along X at 1 unit a second."""
    return name, (HIPS, "translation", times, [(time, 0, -1.26) for time in times], "LINEAR")


def foreign(motion, path, document):
    """As another program would have written it."""
    motion.retarget(Rig.load(write_document(path, document))).save(path)
    gltf = read_gltf(path)
    del gltf.document["animations"][0]["extras"]
    return gltf


def distance(motion, other):
    ours, theirs = (each.retarget(HUMANOID).positions for each in (motion, other))
    return np.linalg.norm(ours - theirs, axis=-1).mean()


@pytest.mark.parametrize("name", CHARACTERS)
def test_a_saved_clip_comes_back(tmp_path, walk, name):
    motion = walk.retarget(Rig.load(write_document(tmp_path / name, character(**CHARACTERS[name]))))
    motion.save(tmp_path / "clip.glb", root="bone")
    read = Motion.load(tmp_path / "clip.glb")
    assert (read.fps, read.text, read.contacts.tolist()) == (20, "walk", motion.contacts.tolist())
    assert read.skeleton.has_bones_of(motion.skeleton)
    np.testing.assert_allclose(read.positions, motion.positions, atol=1e-4)
    np.testing.assert_allclose(read.pose_at(1).positions, motion.positions[20], atol=1e-4)


def test_a_clips_mesh_shows_its_soles(tmp_path, walk, shared_data):
    (motion := walk.retarget(Rig.load(shared_data / "rigs/kenney.glb"))).save(tmp_path / "clip.glb")
    assert distance(Motion.load(tmp_path / "clip.glb"), motion) < 1e-3


def test_a_vrma_comes_back_with_its_events(tmp_path, model):
    (punch := model.generate("punch", once=True, seed=0)).save(tmp_path / "punch.vrma")
    read = Motion.load(tmp_path / "punch.vrma")
    assert [(round(e.time, 4), e.name) for e in read.events] == [
        (round(e.time, 4), e.name) for e in punch.events
    ]
    assert punch.events and distance(read.trim(0, 1), punch.trim(0, 1)) < 0.02  # it has one spine joint fewer


@pytest.mark.parametrize("kind", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_keys_are_interpolated_as_the_file_says(tmp_path, kind):
    times, frames = np.array([0.5, 0.8, 1.5]), 0.5 + np.arange(31) / 30
    places, slopes = np.random.default_rng(0).normal(size=(2, 3, 3))
    turns = Rotation.random(3, random_state=0)
    held = np.searchsorted(times, frames + 1e-6) - 1
    quats, bends = turns.as_quat(), np.full((3, 4), 0.2)
    tracks, expected = (places, quats * [[1], [-1], [1]]), (places[held], turns[held])
    if kind == "LINEAR":
        expected = (
            np.column_stack([np.interp(frames, times, axis) for axis in places.T]),
            Slerp(times, turns)(frames),
        )
    if kind == "CUBICSPLINE":
        pairs = (places, slopes), (quats, bends)
        tracks = [np.stack([slope, key, slope], axis=1).reshape(9, -1) for key, slope in pairs]
        curves = [CubicHermiteSpline(times, *pair)(frames) for pair in pairs]
        expected = curves[0], Rotation.from_quat(curves[1])
    channels = [
        (HIPS, path, times, keys, kind)
        for path, keys in zip(("translation", "rotation"), tracks, strict=True)
    ]
    document = character(scale=0.01)
    gltf = keyed(document, ("a", *channels))
    gltf.document["animations"][0]["extras"] = {"generator": "ardy-rt"}  # so that it is not put on the floor
    read = Motion.load(save(gltf, tmp_path / "a.glb"))
    armature = Rotation.from_quat(document["nodes"][0]["rotation"])
    np.testing.assert_allclose(read.root_positions, 0.01 * armature.apply(expected[0]), atol=1e-6)
    assert (Rotation.from_quat(read.rotations[:, 0]).inv() * armature * expected[1]).magnitude().max() < 1e-4


@pytest.mark.parametrize(
    ("times", "fps"),
    [
        *((np.arange(1, 50) / fps, fps) for fps in (20, 24, 29.97, 120)),
        (np.array([0, 7, 19, 41]) / 24, 24),
        (np.array([0, 0.123, 0.777]), 30),
        (np.array([2.0]), 30),
    ],
)
def test_the_frame_rate_is_that_of_the_keys(tmp_path, times, fps):
    read = Motion.load(save(keyed(character(), sliding("a", times)), tmp_path / "a.glb"))
    assert read.fps == fps
    np.testing.assert_allclose(read.root_positions[[0, -1], 0], times[[0, -1]], atol=1e-5)


def test_quantised_and_sparse_keys_are_read(tmp_path, walk):
    gltf = foreign(walk, tmp_path / "a.glb", character())
    plain = Motion.load(save(gltf, tmp_path / "a.glb"))
    rows = {"bufferView": gltf.add_view(np.arange(len(walk), dtype="<u2").tobytes()), "componentType": 5123}
    for sampler in gltf.document["animations"][0]["samplers"]:
        accessor = gltf.document["accessors"][sampler["output"]]
        if accessor["type"] == "VEC4":
            shorts = np.round(32767 * read_accessor(gltf, sampler["output"], 4)).astype("<i2")
            accessor |= {
                "bufferView": gltf.add_view(shorts.tobytes()),
                "componentType": 5122,
                "normalized": True,
            }
        accessor["sparse"] = {
            "count": len(walk),
            "indices": rows,
            "values": {"bufferView": accessor.pop("bufferView")},
        }
    np.testing.assert_allclose(
        Motion.load(save(gltf, tmp_path / "a.glb")).positions, plain.positions, atol=1e-3
    )


def test_keys_may_scale_the_armature_and_move_joints(tmp_path):
    document = character()
    hand = next(n for n, node in enumerate(document["nodes"]) if node["name"].endswith("LeftHand"))
    place = np.array(document["nodes"][hand]["translation"])
    tracks = (
        (0, "scale", [0], [(2, 2, 2)], "STEP"),
        (hand, "translation", [0, 1], [place, 2 * place], "LINEAR"),
    )
    read = Motion.load(save(keyed(document, ("a", *tracks)), tmp_path / "a.glb"))
    elbow, wrist = (read.skeleton.index(f"mixamorig:Left{part}") for part in ("ForeArm", "Hand"))
    reach = np.linalg.norm(read.positions[:, wrist] - read.positions[:, elbow], axis=1)
    np.testing.assert_allclose(reach, np.linspace(0.6, 1.2, 31), atol=1e-4)
    np.testing.assert_allclose(read.root_positions[:, 1], 2 * 1.26, atol=0.05)
    assert read.retarget(HUMANOID).root_positions[0, 1] == pytest.approx(0.97, abs=0.03)


@pytest.mark.parametrize("fault", ["floating", "on its back", "posed", "half turn"])
def test_a_careless_export_is_the_same_motion(tmp_path, walk, fault):
    gltf = foreign(walk, tmp_path / "a.glb", document := character())
    nodes, animation = gltf.document["nodes"], gltf.document["animations"][0]
    if fault == "floating":
        nodes[0]["translation"] = [0, 0.8, 0]
    elif fault == "on its back":
        nodes[0]["rotation"] = [0, 0, 0, 1]
    elif fault == "half turn":
        turn = Rotation.from_quat(document["nodes"][0]["rotation"]) * Rotation.from_quat([0, 1, 0, 0])
        nodes[0] |= {"rotation": turn.as_quat().tolist(), "scale": [-1, 1, -1]}
        animation["channels"].append(
            {"sampler": len(animation["samplers"]), "target": {"node": 0, "path": "scale"}}
        )
        animation["samplers"].append(
            {"input": gltf.add_accessor([0]), "output": gltf.add_accessor([(-1, 1, -1)])}
        )
    else:
        del gltf.document["skins"]
        for channel, sampler in zip(animation["channels"], animation["samplers"], strict=True):
            keys = read_accessor(gltf, sampler["output"], 3, 4)
            nodes[channel["target"]["node"]][channel["target"]["path"]] = keys[30].tolist()
    assert distance(Motion.load(save(gltf, tmp_path / "a.glb")), walk) < (0.06 if fault == "posed" else 0.02)


def test_an_animation_is_chosen_by_name(tmp_path, capsys):
    names = "Rig|Run", "Rig|Run fast", "Rig|Idle", "Other|Idle", ""
    clips = (sliding(name, (0, seconds)) for seconds, name in enumerate(names, 1))
    path = save(keyed(character(), *clips), tmp_path / "a.glb")
    for name, seconds in {"run": 1, "Rig|Run fast": 2, "other|idle": 4, "5": 5}.items():
        assert len(Motion.load(path, animation=name)) == 30 * seconds + 1
    for name, cause in {None: "it holds 5", "Idle": "it has 2", "swim": "it has no"}.items():
        with pytest.raises(ArdyError, match=rf"a\.glb: {cause} animations.*'Rig\|Run', .*'5'$"):
            Motion.load(path, animation=name)

    rig, output = write_document(tmp_path / "rig.glb", character("unreal")), tmp_path / "out.glb"
    main(["retarget", str(path), "--animation", "run", "--rig", str(rig), "-o", str(output)])
    assert "31 frames" in capsys.readouterr().out and Motion.load(output).text == "Run"
    with pytest.raises(ArdyError, match=r"rig\.glb: it holds no animation"):
        Motion.load(rig)

    entry = {"type": "keyframe", "time": 1, "motion": "a.glb", "animation": "run fast", "motion_time": 1.5}
    (tmp_path / "keys.json").write_text(json.dumps([entry]))
    (keyframe,) = ardy_rt.load_constraints(tmp_path / "keys.json")
    assert keyframe.pose.positions[0, 0] == pytest.approx(1.5)


def test_a_clip_needs_no_textures(tmp_path):
    gltf = keyed(character() | {"images": [{"uri": "lost.png"}]}, sliding("mixamo.com"))
    assert Motion.load(save(gltf, tmp_path / "a.glb")).text == ""


def test_a_damaged_animation_is_one_error_or_a_motion(tmp_path):
    values = [None, -1, 0, 2, 10**9, 1e300, "x", "CUBICSPLINE", "rotation", "VEC4", 5121, [], {}, True]
    refused = 0
    for seed in range(80):
        draw, gltf = random.Random(seed), keyed(character(), sliding("a", (0, 0.1)))
        (animation,) = gltf.document["animations"]
        (channel,), (sampler,) = animation["channels"], animation["samplers"]
        holder = draw.choice([animation, channel, channel["target"], sampler, *gltf.document["accessors"]])
        holder[draw.choice(list(holder))] = draw.choice(values)
        with suppress(ArdyError):
            refused += 1
            Motion.load(save(gltf, tmp_path / "a.glb"))
            refused -= 1
    assert 40 < refused < 80


@pytest.mark.parametrize(
    ("file", "animation"),
    [
        ("rigs/rigify_names.glb", None),
        ("cases/godot_platformer_player.glb", "walk"),
        ("cases/quaternius_knight.glb", "walking"),
        ("cases/cesiumman.glb", None),
    ],
)
def test_real_clips_stand_on_the_floor(shared_data, file, animation):
    positions = Motion.load(shared_data / file, animation=animation).retarget(HUMANOID).positions
    assert abs(positions[..., 1].min()) < 0.06
    assert positions[:, HUMANOID.index("Head"), 1].min() > 1.3
