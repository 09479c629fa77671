import math
import shlex
from pathlib import Path

import numpy as np
import pytest

from ardy_rt import ArdyError, JointTarget, Keyframe, Motion, Rig, Terrain, Trajectory, Waypoint
from ardy_rt.cli import main
from ardy_rt.rigs.retargeting import joints_of
from sample_rigs import write_character

ALONG = np.clip(np.arange(0, 9, 0.02) - 1.5, 0, 6)[:, None]
SHAPES = {"slope": ALONG * math.tan(math.radians(25)), "stairs": np.ceil(ALONG / 0.28 - 1e-9) * 0.17}
SLOPE, STAIRS = (Terrain(heights, spacing=0.02) for heights in SHAPES.values())


def heights(motion, terrain=None):
    """[T, J] above the ground."""
    x, y, z = motion.positions.transpose(2, 0, 1)
    return y - (terrain.height_at(x, z) if terrain else 0)


def feet(motion):
    return [joint for leg in joints_of(motion.skeleton).legs for joint in (leg.ankle, leg.toe)]


def off_the_ground(motion, flat, terrain):
    return np.abs(heights(motion, terrain) - heights(flat))[:, feet(flat)][flat.contacts]


def jolt(places):
    return np.linalg.norm(np.diff(places, 2, axis=0), axis=-1).max()


def test_heights_are_bilinear_by_z_and_x_and_level_beyond_the_border():
    terrain = Terrain([[0, 1], [2, 5]], spacing=2, origin=(10, 20))
    assert terrain.height_at([10, 12, 10, 11, -99, 99], [20, 20, 22, 21, 21, 99]).tolist() == [
        0,
        1,
        2,
        2,
        1,
        5,
    ]


def test_level_ground_only_lifts_the_motion(model):
    flat = model.generate("walk", 3, seed=0)
    raised = model.generate("walk", 3, seed=0, terrain=Terrain([[2.0]]))
    np.testing.assert_allclose(raised.positions, np.add(flat.positions, (0, 2, 0)), atol=0.01)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("prompt", "seconds"), [("walk", 7), ("run", 3.5)])
def test_gaits_follow_slopes_and_stairs(model, prompt, seconds, shape, sign):
    terrain = Terrain(sign * SHAPES[shape], spacing=0.02)
    flat, motion = (model.generate(prompt, seconds, seed=0, terrain=each) for each in (None, terrain))
    assert off_the_ground(motion, flat, terrain).max() < 0.02
    assert heights(motion, terrain).min() > 0
    assert 0.6 < heights(motion, terrain)[:, 0].min() < heights(motion, terrain)[:, 0].max() < 1.25
    assert jolt(motion.root_positions) < 0.1
    assert jolt(motion.positions[:, feet(flat)]) < 1.6 * jolt(flat.positions[:, feet(flat)])
    slide = np.diff((motion.positions - flat.positions)[:, feet(flat)], axis=0)[..., ::2]
    assert np.linalg.norm(slide, axis=-1)[flat.contacts[1:] & flat.contacts[:-1]].mean() < 0.004


@pytest.mark.parametrize("terrain", [SLOPE, STAIRS])
@pytest.mark.parametrize("heading", [0, 1.57, 3.14])
@pytest.mark.parametrize("prompt", ["stand still", "jump"])
def test_feet_find_their_own_ground_on_the_spot(model, prompt, heading, terrain):
    options = {"seed": 0, "position": (0, 3.1), "heading": heading}
    flat, motion = (model.generate(prompt, 3, terrain=each, **options) for each in (None, terrain))
    assert off_the_ground(motion, flat, terrain).max() < 0.02


@pytest.mark.parametrize("terrain", [SLOPE, STAIRS])
def test_a_body_lies_along_the_ground(model, terrain):
    motion = model.generate("lie on your back", 7, seed=0, position=(0, 4), terrain=terrain)
    over = heights(motion, terrain)[-1]
    assert over.min() > 0
    assert over.max() < 0.5


def test_a_rig_of_another_size_stands_on_the_same_ground(model, tmp_path):
    rig = Rig.load(write_character(tmp_path, "rigify.glb"))
    flat, motion = (model.generate("walk", 5, seed=0, rig=rig, terrain=each) for each in (None, SLOPE))
    assert off_the_ground(motion, flat, SLOPE).max() < 0.025
    with model.stream("walk", seed=0, rig=rig, terrain=SLOPE, realtime=False) as stream:
        shown = [stream.advance(dt).positions for dt in [0.0] + [0.05] * 99]
    np.testing.assert_allclose(shown, motion.positions, atol=0.01)


def test_members_of_any_scale_share_a_terrain(model):
    with model.crowd(
        2, "stand still", seed=0, terrain=SLOPE, positions=[(0, 4)] * 2, scale=[0.6, 1.3]
    ) as crowd:
        x, y, z = crowd.advance(0).positions[:, model.skeleton.index("LeftToeBase")].T
    np.testing.assert_allclose(y - SLOPE.height_at(x, z), 0.025, atol=0.02)


def test_teleports_and_corrections_take_heights(model):
    def floor():
        return stream.advance(0).positions[:, 1].min() - 0.025

    with model.stream("stand still", seed=0, realtime=False, position=(0, 1, 0)) as stream:
        assert floor() == pytest.approx(1, abs=0.02)
        stream.teleport((5, -3, 5))
        stream.correct_root((0, 0.5, 0))
        stream.correct_root((1, 0))
        assert floor() == pytest.approx(-2.5, abs=0.02)
        assert abs(stream.advance(0.5).root_delta[1]) < 0.02
    with model.stream("stand still", seed=0, realtime=False, terrain=STAIRS) as stream:
        top = STAIRS.height_at(0, 20)
        for place, expected in [((0, 20), top), ((0, 9, 20), 9), ((0, -9, 20), top), ((0, 0), 0)]:
            stream.teleport(place)
            assert floor() == pytest.approx(expected, abs=0.02)
            stream.advance(0.3)
            assert floor() == pytest.approx(expected, abs=0.02)


def test_a_push_up_the_stairs_does_not_pop(model):
    with model.stream("stand still", seed=0, realtime=False, terrain=STAIRS, position=(0, 2)) as stream:
        poses = [stream.correct_root((0, 0.01)) or stream.advance(1 / 60) for _ in range(120)]
    assert np.abs(np.diff([pose.positions[:, 1] for pose in poses], axis=0)).max() < 0.04
    assert 0.7 < poses[-1].positions[0, 1] - STAIRS.height_at(0, 3.2) < 1.1


def test_a_path_with_heights_is_a_ramp(model):
    path = Trajectory([0, 1, 4, 6], [(0, 0, 0), (0, 0, 1.2), (0, 1, 4.8), (0, 1, 7.2)])
    ramp = Terrain([[0], [0], [1 / 3], [2 / 3], [1]], spacing=1.2)
    flat = model.generate(
        "walk", 6, seed=0, constraints=Trajectory(path.times, np.array(path.positions)[:, ::2])
    )
    assert np.median(off_the_ground(model.generate("walk", 6, seed=0, constraints=path), flat, ramp)) < 0.01


def test_constraints_are_met_up_a_slope(model):
    crouched = model.generate("crouch", seed=0).pose_at(2.0)
    goals = [
        JointTarget(2.5, "RightHand", (-0.3, SLOPE.height_at(0, 3) + 1.3, 3)),
        Waypoint(4, (0, SLOPE.height_at(0, 4.5), 4.5)),
        Keyframe(6, crouched, position=(0, 6), heading=0),
    ]
    motion = model.generate("walk", 7, seed=0, terrain=SLOPE, constraints=goals, check=False)
    assert max(motion.constraint_errors[:2]) < 0.01
    assert heights(motion, SLOPE)[120, 0] == pytest.approx(crouched.positions[0, 1], abs=0.1)


def test_a_keyframe_is_met_on_an_upper_floor(model):
    pose = Keyframe(2, model.generate("crouch", seed=0).pose_at(2.0))
    motion = model.generate("stand still", 3, seed=0, position=(0, 3, 0), constraints=pose)
    assert motion.constraint_errors[0] < 0.02
    assert motion.root_positions[40, 1] == pytest.approx(pose.pose.positions[0, 1] + 3, abs=0.02)


def test_a_motion_on_a_terrain_can_be_continued(model):
    first = model.generate("walk", 4, seed=0, terrain=SLOPE)
    second = model.generate("walk", 2, seed=0, terrain=SLOPE, start=first)
    assert abs(second.root_positions[0, 1] - first.root_positions[-1, 1]) < 0.1
    assert 0.6 < heights(second, SLOPE)[:, 0].min() < 1


def test_a_wall_or_a_drop_beside_the_path_is_not_stepped_on(model):
    flat = model.generate("walk", 3, seed=0)
    for height in (3, -3):
        terrain = Terrain([[0, height]], spacing=0.01, origin=(0.1, 0))
        motion = model.generate("walk", 3, seed=0, terrain=terrain)
        assert np.abs(motion.positions - flat.positions)[..., 1].max() < 0.1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda model: Terrain([1, 2]), "heights"),
        (lambda model: Terrain(np.zeros((0, 3))), "at least one row"),
        (lambda model: Terrain([[np.nan]]), "finite"),
        (lambda model: Terrain([[1e300]]), "within"),
        (lambda model: Terrain([[0]], spacing=0), "spacing"),
        (lambda model: Terrain([[0]], max_tilt=2), "max_tilt"),
        (lambda model: model.generate("walk", terrain=[[0]]), "ardy_rt.Terrain"),
        (lambda model: model.generate("walk", terrain=SLOPE, cleanup=False), "clean-up"),
        (lambda model: model.generate("walk", constraints=Waypoint(1, (0, 1e9, 0))), "height"),
    ],
)
def test_bad_input_is_named(model, make, message):
    with pytest.raises(ArdyError, match=message):
        make(model)


def test_the_command_line_takes_a_terrain_a_gaze_and_a_file_with_heights(
    model, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    np.save("hill.npy", SHAPES["slope"])
    Path("goals.json").write_text('[{"type": "waypoint", "time": 3, "position": [0, 1.5, 3]}]')
    command = shlex.split("generate walk --seed 0 --look-at 4 2 9 --constraints goals.json -o a.npz")
    command += ["--spacing", "0.02", "--terrain"]
    assert main([*command, "goals.json"]) != 0
    assert "as a .npy file" in capsys.readouterr().err
    assert main([*command, "hill.npy"]) == 0
    expected = model.generate(
        "walk", seed=0, terrain=SLOPE, look_at=(4, 2, 9), constraints=Waypoint(3, (0, 1.5, 3))
    )
    np.testing.assert_allclose(Motion.load("a.npz").positions, expected.positions, atol=1e-4)


@pytest.mark.parametrize("height", [0.96, 3, -3])
@pytest.mark.parametrize(("prompt", "speed"), [("walk", 1.2), ("run", 3)])
def test_a_character_that_is_held_back_from_a_wall_or_a_drop_stays_on_its_ground(
    model, height, prompt, speed
):
    def heights(terrain):
        with model.stream(prompt, seed=0, realtime=False, terrain=terrain) as stream:
            stream.steer((0, speed))
            shown = []
            for _ in range(120):
                shown.append(stream.advance(1 / 30).positions)
                stream.correct_root((0, min(0, 1.7 - shown[-1][0, 2])))
        # An arm that swings into the wall is lifted out of it.
        is_arm = [name.endswith(("Arm", "Hand")) for name in model.skeleton.names]
        return np.array(shown)[:, ~np.array(is_arm), 1]

    wall = Terrain([[0], [height]], spacing=0.02, origin=(0, 2))
    assert np.abs(heights(wall) - heights(Terrain([[0]]))).max() < 0.1


def test_a_raised_motion_goes_on_at_its_height(model):
    flat, high = (model.generate("walk", 2, seed=0, position=(0, y, 0)) for y in (0, 3))
    for motion in (model.generate("walk", 2, seed=1, start=high), high.join(flat)):
        np.testing.assert_allclose(motion.root_positions[:, 1], 3.94, atol=0.08)
    climb = model.generate("walk", 3, seed=0, terrain=Terrain([[0], [3]], spacing=10))
    with pytest.raises(ArdyError, match="flat ground"):
        climb.mirror().loop()
