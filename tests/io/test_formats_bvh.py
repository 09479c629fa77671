import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Skeleton
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.conventions import METRES_PER_UNIT
from ardy_rt.io.bvh_reader import parse_bvh
from ardy_rt.motion import Motion
from ardy_train.humanoid import HUMANOID
from other_readers import positions_by_bvhio
from sample_motions import CRANE, flailing, gliding

ORDERS = ["".join(order) for order in itertools.permutations("xyz")]
ARM = """HIERARCHY
ROOT upper arm
{
  OFFSET 5 5 5
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT lower {
    OFFSET 10 0 0
    CHANNELS 4 Xposition Yrotation Xrotation Zrotation
    End Site
    {
      OFFSET 0 0 4
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
1 2 3 0 0 0 10 0 0 0
1 2 3 90 0 0 10.0 90 0 0
"""


def channels(path):
    return np.loadtxt(path.read_text().partition("Frame Time:")[2].splitlines()[1:], ndmin=2)


@pytest.mark.parametrize("skeleton", [HUMANOID, CRANE], ids=["humanoid", "crane"])
def test_an_independent_reader_finds_the_same_positions(tmp_path, skeleton):
    motion = flailing(skeleton)
    motion.save(tmp_path / "clip.bvh")
    names = [name.replace(" ", "_") for name in skeleton.names]
    found = positions_by_bvhio(tmp_path / "clip.bvh", names, range(len(motion)))
    assert np.linalg.norm(found - motion.positions, axis=-1).max() < 1e-3


def test_zero_rotations_are_a_standing_t_pose_with_end_sites(tmp_path):
    gliding(HUMANOID.offsets[:1]).save(tmp_path / "rest.bvh")
    assert not channels(tmp_path / "rest.bvh")[:, 3:].any()
    take = parse_bvh((tmp_path / "rest.bvh").read_text(), "rest.bvh", end_sites=True)
    positions, _ = take.skeleton.forward_kinematics(take.root, take.rotations)
    at = dict(zip(take.skeleton.names, positions[0], strict=True))
    assert at["LeftHand_End"][1] == pytest.approx(at["LeftArm"][1])
    assert at["LeftHand_End"][0] == pytest.approx(-at["RightHand_End"][0])
    assert at["LeftHand_End"][0] > at["LeftHand"][0] > 0.7
    assert at["RightToeBase_End"][1] == pytest.approx(0, abs=1e-5)
    assert 1.7 < at["Head_End"][1] < 1.8


@pytest.mark.parametrize("axis", "xyz")
def test_angles_stay_continuous_through_whole_turns(tmp_path, axis):
    degrees = np.arange(0, 1080, 5.0)
    wobble = Rotation.from_rotvec(np.outer(np.sin(np.radians(degrees)), (0.02, 0.03, 0.01)))
    turns = Rotation.from_rotvec(np.outer(degrees, np.eye(3)["xyz".index(axis)]), degrees=True) * wobble
    gliding(np.zeros((len(degrees), 3)), turns.as_quat(canonical=True)).save(tmp_path / "spin.bvh")
    assert np.abs(np.diff(channels(tmp_path / "spin.bvh"), axis=0)).max() < (90 if axis == "x" else 6)
    # Some readers assume this order, so it holds even for a turn about X, which passes through gimbal lock.
    assert (tmp_path / "spin.bvh").read_text().count("Zrotation Xrotation Yrotation") == len(HUMANOID)
    loaded = Rotation.from_quat(Motion.load(tmp_path / "spin.bvh", up="y").rotations[:, 0])
    assert (loaded.inv() * turns).magnitude().max() < 1e-5


@pytest.mark.parametrize("order", ORDERS)
def test_euler_angles_carry_on_past_gimbal_lock_and_are_exact_in_it(order):
    angles = np.radians(np.linspace((10, 5, -20), (400, 305, 250), 31))
    turns = Rotation.from_euler(order.upper(), angles)
    np.testing.assert_allclose(quaternions.to_continuous_euler(order, turns.as_quat()), angles, atol=1e-9)
    locked = Rotation.from_euler(order.upper(), [(30, 90, 50), (-70, -90, 10)], degrees=True)
    found = Rotation.from_euler(order.upper(), quaternions.to_continuous_euler(order, locked.as_quat()))
    assert (found.inv() * locked).magnitude().max() < 1e-9


@pytest.mark.parametrize("fps", [20, 30, 29.97])
def test_a_motion_comes_back(tmp_path, fps):
    motion = flailing(fps=fps)
    motion.save(tmp_path / "clip.bvh")
    loaded = Motion.load(tmp_path / "clip.bvh")
    assert loaded.fps == pytest.approx(fps, rel=1e-7)
    assert loaded.skeleton.names == HUMANOID.names
    np.testing.assert_allclose(loaded.skeleton.offsets, HUMANOID.offsets, atol=1e-5)
    np.testing.assert_allclose(loaded.positions, motion.positions, atol=1e-4)


def test_loaded_contacts_are_feet_that_are_both_slow_and_low(tmp_path):
    standing, hovering = [(0, 0.97, 0)] * 4, [(0, 1.3, 0)] * 4
    sliding = [(0, 0.97, 0.1 * step) for step in range(4)]
    gliding(standing + sliding + hovering).save(tmp_path / "clip.bvh")
    contacts = Motion.load(tmp_path / "clip.bvh").contacts
    assert contacts[:4].all()
    assert not contacts[5:].any()


@pytest.mark.parametrize("units", ["m", "dm", "cm", "mm", "in", "cmu"])
def test_units_are_worked_out_from_the_legs(tmp_path, units):
    unit = METRES_PER_UNIT[units]
    motion = flailing(Skeleton(HUMANOID.names, HUMANOID.parents, HUMANOID.offsets / unit))
    motion.save(tmp_path / "clip.bvh")
    np.testing.assert_allclose(
        Motion.load(tmp_path / "clip.bvh").positions, motion.positions * unit, atol=1e-4
    )


def test_units_that_fit_no_human_are_asked_for(tmp_path):
    path = tmp_path / "clip.bvh"
    in_feet = flailing(Skeleton(HUMANOID.names, HUMANOID.parents, HUMANOID.offsets / 0.3048))
    in_feet.save(path)
    with pytest.raises(ArdyError, match=r"clip\.bvh: its skeleton spans 5\.\d+ units.*--units"):
        Motion.load(path)
    for wrong, message in [({"metres_per_unit": 0}, "must be positive"), ({"units": "yd"}, "one of m, dm")]:
        with pytest.raises(ArdyError, match=message):
            Motion.load(path, **wrong)
    for given in ({"units": "FT"}, {"metres_per_unit": 0.3048}):
        np.testing.assert_allclose(
            Motion.load(path, **given).positions, in_feet.positions * 0.3048, atol=1e-4
        )


@pytest.mark.parametrize(
    "text",
    [ARM, ARM.replace("\n", "\r\n").replace("  ", "\t"), ARM.replace(": ", ":")],
    ids=["lf", "crlf", "tight"],
)
def test_parsing_a_small_take(text):
    take = parse_bvh(text, "arm.bvh", end_sites=True)
    assert (take.skeleton.names, take.fps) == (["upper arm", "lower", "lower_End"], 25)
    positions, _ = take.skeleton.forward_kinematics(take.root, take.rotations)
    expected = [[(1, 2, 3), (11, 2, 3), (11, 2, 7)], [(1, 2, 3), (1, 12, 3), (1, 16, 3)]]
    np.testing.assert_allclose(positions, expected, atol=1e-5)
    assert len(parse_bvh(text, "arm.bvh").skeleton) == 2


@pytest.mark.parametrize("order", ORDERS)
def test_every_rotation_order_is_read(order):
    named = " ".join(f"{axis.upper()}rotation" for axis in order)
    text = ARM.replace("Zrotation Xrotation Yrotation", named).replace("3 90 0 0", "3 20 -50 130")
    found = Rotation.from_quat(parse_bvh(text, "arm.bvh").rotations[1, 0])
    assert (found.inv() * Rotation.from_euler(order.upper(), (20, -50, 130), degrees=True)).magnitude() < 1e-6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("channel", "length"), [("12", 12), ("0", 10)])
def test_constant_position_channels_are_offsets(channel, length):
    text = ARM.replace(" 10 0 0 0", f" {channel} 0 0 0").replace("10.0", channel)
    assert parse_bvh(text, "arm.bvh").skeleton.offsets[1].tolist() == [length, 0, 0]


def test_a_bone_that_stretches_a_little_is_held_at_its_mean_with_a_warning():
    with pytest.warns(UserWarning, match=r"arm\.bvh, line 6: joint 'lower' slides by 0\.5"):
        assert parse_bvh(ARM.replace("10.0", "11"), "arm.bvh").skeleton.offsets[1, 0] == 10.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (ARM, "", "line 1: expected 'HIERARCHY', but the file ends"),
        ("OFFSET 10 0", "OFFSET ten 0", "line 7: expected a finite number, found 'ten'"),
        ("4 Xposition", "4 Xscale", "line 8: unknown or repeated channel 'Xscale'"),
        ("JOINT lower", "JOINT upper arm", "line 6: two joints are named"),
        ("}\nMOTION", "MOTION", "line 14: expected 'JOINT', 'End Site' or '}'"),
        ("Frames: 2", "Frames: 0", "line 16: the take has no frames"),
        ("Frames: 2", "Frames: 3", "line 19: the header promises 3 frames, but the file holds 2"),
        ("0.04", "0", "line 17: the frame time must be positive"),
        ("10.0 90", "10.0", "line 19: expected 10 values, found 9"),
        ("10.0", "nan", "line 19: expected a finite number"),
        ("10.0", "1,5", "line 19: expected a finite number"),
        ("10.0", "90", "line 6: joint 'lower' slides by 40 units, but only the root may"),
    ],
)
def test_errors_name_the_source_and_line(old, new, message):
    with pytest.raises(ArdyError, match=rf"^arm\.bvh, {message}"):
        parse_bvh(ARM.replace(old, new), "arm.bvh")


@pytest.mark.filterwarnings("ignore:.*slides by")
def test_files_from_other_tools_agree_with_an_independent_reader(shared_data):
    paths = sorted((shared_data / "mocap/bvh-samples").glob("*.bvh"))
    assert len(paths) > 10
    for path in paths:
        take = parse_bvh(path.read_text(), path.name)
        positions, _ = take.skeleton.forward_kinematics(take.root[-1:], take.rotations[-1:])
        expected = positions_by_bvhio(path, take.skeleton.names, [len(take.root) - 1])
        stretches = path.stem in ("blender_metres", "six_channels")
        tolerance = (1e-2 if stretches else 1e-4) * np.ptp(expected, axis=1).max()
        np.testing.assert_allclose(positions, expected, atol=tolerance, err_msg=path.name)
