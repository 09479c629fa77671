"""What is worked out about a BVH file, and what is asked for."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Motion, Rig, Skeleton
from ardy_rt.formats.clips import Import, parse
from ardy_rt.geometry.editing import raised
from ardy_rt.rigs.bvh_loading import read_take
from ardy_train.humanoid import HUMANOID
from other_readers import positions_by_bvhio
from sample_motions import gliding

pytestmark = pytest.mark.filterwarnings("ignore:.*slides by")

CMU = 0.0254 / 0.45
UNITS = {"blender_metres": 1, "makehuman_blender": 0.1, "cmu_3dsmax": CMU, "cmu_motionbuilder": CMU}
UNITS |= dict.fromkeys(["biovision_classic", "zup_mixed_order", "motionbuilder_xyz"], 0.0254)


@pytest.fixture(scope="module")
def walk(model):
    return model.generate("a person walks forward", 3, seed=0)


def test_every_sample_loads_where_an_independent_reader_puts_it(shared_data):
    paths = sorted(shared_data.glob("mocap/bvh-samples/*.bvh"))
    assert len(paths) == 14
    for path in paths:
        motion = Motion.load(path)
        frames = [0, len(motion) // 2, len(motion) - 1]
        expected = positions_by_bvhio(path, motion.skeleton.names, frames)
        if path.stem in ("blender_metres", "makehuman_blender"):  # their roots count from the OFFSET
            expected += read_take(path).skeleton.offsets[0]
        if path.stem in ("zup_mixed_order", "makehuman_blender"):
            expected = expected[..., [0, 2, 1]] * (1, 1, -1)
        expected *= UNITS.get(path.stem, 0.01)
        np.testing.assert_allclose(motion.positions[frames], expected, atol=1e-4, err_msg=path.name)
        assert -0.05 < motion.positions[..., 1].min() < 0.15, path.name


def reposed(motion, turns):
    """The same positions, on a skeleton whose joints' axes are each turned by one of `turns`."""
    skeleton, above = motion.skeleton, turns[motion.skeleton.parents]
    _, world = skeleton.forward_kinematics(motion.root_positions, motion.rotations)
    world = [(Rotation.from_quat(frame) * turns.inv()).as_quat() for frame in world]
    other = Skeleton(skeleton.names, skeleton.parents, above.apply(np.array(skeleton.offsets)))
    return Motion(other, motion.fps, motion.root_positions, other.local_rotations(world), motion.contacts)


def turned(degrees):
    return Rotation.from_euler(
        "xyz", [degrees(name, 1 if "Left" in name else -1) for name in HUMANOID.names], True
    )


def is_in(name, *parts):
    return name.endswith(parts)


REST_POSES = {
    "arms down": turned(lambda name, side: (0, 0, -90 * side * is_in(name, "Arm", "Hand"))),
    "spread legs": turned(lambda name, side: (0, 0, 20 * side * is_in(name, "Leg", "Foot", "ToeBase"))),
    "facing back": turned(lambda name, side: (0, 180, 0)),
    "lying along z": turned(lambda name, side: (90, 0, 0)),
    "any axes": Rotation.from_quat(np.random.default_rng(0).normal(size=(len(HUMANOID), 4))),
}


@pytest.mark.parametrize("rest_pose", REST_POSES)
def test_a_take_is_the_same_motion_whatever_its_rest_pose(tmp_path, walk, rest_pose):
    far_off = walk.with_frames(
        walk.fps, walk.root_positions + np.array([0, 0, 2]), walk.rotations, walk.contacts
    )
    reposed(far_off, REST_POSES[rest_pose]).save(tmp_path / "take.bvh", units="cm")
    positions = Motion.load(tmp_path / "take.bvh").retarget(HUMANOID).positions
    # Joints that never stand at rest are judged by their average pose, which is a guess.
    tolerance = 0.06 if rest_pose == "any axes" else 0.02
    assert np.linalg.norm(positions - far_off.positions, axis=-1).mean() < tolerance


@pytest.mark.parametrize("axes", ["y-up", "z-up"])
def test_someone_lying_down_does_not_change_which_way_is_up(tmp_path, walk, axes):
    on_the_face = Rotation.from_euler("x", 90, degrees=True).as_quat()
    for motion in (walk, gliding([(0, 0.15, 3)] * 3, on_the_face)):
        motion.save(tmp_path / "take.bvh", axes=axes)
        np.testing.assert_allclose(Motion.load(tmp_path / "take.bvh").positions, motion.positions, atol=1e-4)


def test_an_up_axis_that_could_be_either_is_asked_for(tmp_path):
    motion = gliding([(0, 0.15, 0.97)] * 3, Rotation.from_euler("x", 90, degrees=True).as_quat())
    motion.save(tmp_path / "take.bvh")
    with pytest.raises(ArdyError, match=r"take\.bvh: .*give up \(--up\)"):
        Motion.load(tmp_path / "take.bvh")
    np.testing.assert_allclose(
        Motion.load(tmp_path / "take.bvh", up="Y").positions, motion.positions, atol=1e-4
    )


def test_unknown_joints_are_asked_for_only_when_they_matter(tmp_path, walk):
    walk.save(path := tmp_path / "take.bvh")
    path.write_text(path.read_text().replace("RightLeg", "LeftLeg 2"))
    np.testing.assert_allclose(Motion.load(path).positions, walk.positions, atol=1e-4)
    with pytest.raises(ArdyError, match=r"take\.bvh: no joint was matched to LeftLeg .*'LeftLeg 2'"):
        parse(path.read_bytes(), path.name, None, Import(), humanoid=True)
    mapping = {"LeftLeg": "LeftLeg", "RightLeg": "LeftLeg 2"}
    root = Motion.load(path, mapping=mapping).retarget(HUMANOID).root_positions
    np.testing.assert_allclose(root, walk.root_positions, atol=0.03)


def under_a_reference_joint(path):
    header, frames = path.read_text().replace("ROOT", "JOINT").split("MOTION\n")
    reference = "HIERARCHY\nROOT Reference\n{\nOFFSET 0 0 1\nCHANNELS 3 Zrotation Xrotation Yrotation"
    lines = frames.splitlines()
    rows = [*lines[:2], *(f"0 0 0 {line}" for line in lines[2:])]
    path.write_text(header.replace("HIERARCHY", reference) + "}\nMOTION\n" + "\n".join(rows))


def test_hips_may_travel_under_a_reference_joint(tmp_path, walk):
    walk.save(path := tmp_path / "take.bvh")
    under_a_reference_joint(path)
    np.testing.assert_allclose(Motion.load(path).positions, walk.positions + np.array([0, 0, 1]), atol=1e-4)

    path.write_text(path.read_text().partition("Frames:")[0] + "Frames: 0\nFrame Time: 0.05\n")
    carried = walk.retarget(Rig.load(path))
    carried.save(tmp_path / "out.bvh")
    found = positions_by_bvhio(tmp_path / "out.bvh", ["Reference", *HUMANOID.names], [40])[0]
    np.testing.assert_allclose(found, [(0, 0, 1), *carried.positions[40]], atol=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Frames: 1", "Frames: 5000001", "5000001 frames; the limit is 1818181 for 22 joints"),
        ("0.050000000", "1e6", "the limit is 259200"),
        (
            "End Site",
            "".join(f"JOINT j{n}\n{{ OFFSET 0 0 0 CHANNELS 0 }}\n" for n in range(4096)) + "End",
            "4096",
        ),
    ],
    ids=["frames", "duration", "joints"],
)
def test_a_take_past_a_limit_is_refused_by_line(tmp_path, old, new, message):
    gliding([(0, 0.97, 0)]).save(path := tmp_path / "take.bvh")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ArdyError, match=rf"take\.bvh, line \d+: .*{message}"):
        Motion.load(path)


@pytest.mark.parametrize("axes", ["y-up", "z-up"])
@pytest.mark.parametrize("height", [0.76, 0.15, -0.97])
@pytest.mark.parametrize("prompt", ["run", "jump"])
def test_a_take_that_floats_or_is_sunk_is_put_on_the_floor(tmp_path, model, prompt, height, axes):
    motion = model.generate(prompt, 3, seed=0)
    raised(motion, height).save(tmp_path / "take.bvh", axes=axes)
    loaded = Motion.load(tmp_path / "take.bvh", up=axes[0])
    np.testing.assert_allclose(loaded.positions, motion.positions, atol=0.02)
    assert loaded.contacts.any()


@pytest.mark.parametrize(
    "heights", [[0] * 3 + [1] * 30, [0] * 3 + [-1] * 30, np.linspace(3, 1, 40)], ids=["up", "down", "falling"]
)
def test_a_take_that_stands_on_the_floor_or_nowhere_keeps_its_height(tmp_path, heights):
    motion = gliding([(0, 0.97 + height, 0) for height in heights])
    motion.save(tmp_path / "take.bvh")
    np.testing.assert_allclose(Motion.load(tmp_path / "take.bvh").positions, motion.positions, atol=1e-4)


def test_the_real_floating_and_six_number_takes_stand_on_the_floor(shared_data):
    for name in ("floating_floor", "soma_six_number_offsets"):
        motion = Motion.load(shared_data / f"cases/{name}.bvh").retarget(HUMANOID)
        np.testing.assert_allclose(motion.positions[..., 1].min(axis=1), 0.025, atol=0.025)


def test_an_offsets_last_three_numbers_are_the_rotation_at_rest(tmp_path, walk):
    turns, path = REST_POSES["any axes"], tmp_path / "take.bvh"
    reposed(walk, turns).save(path)
    at_rest = reposed(gliding([(0, 0.97, 0)]), turns).rotations[0]
    text = path.read_text()
    for name, (z, x, y) in zip(
        HUMANOID.names, Rotation.from_quat(at_rest).as_euler("ZXY", True), strict=True
    ):
        text = re.sub(rf"( {name}\s+{{\s+OFFSET.*)", rf"\1 {x} {y} {z}", text)
    path.write_text(text)
    np.testing.assert_allclose(Motion.load(path).positions, walk.positions, atol=1e-4)
    np.testing.assert_allclose(Motion.load(path).retarget(HUMANOID).positions, walk.positions, atol=0.01)
    carried = walk.retarget(Rig.load(path))
    carried.save(tmp_path / "out.bvh")
    np.testing.assert_allclose(Motion.load(tmp_path / "out.bvh").positions, walk.positions, atol=0.01)
