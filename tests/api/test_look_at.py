import numpy as np
import pytest

from ardy_rt import ArdyError, Gaze, JointTarget, Terrain
from ardy_rt.geometry.quaternions import from_euler, rotate

HANDLE = (-0.25, 1.0, 0.45)


def joint(motion, name):
    return motion.positions[:, motion.skeleton.index(name)]


def face(motion):
    world = motion.skeleton.forward_kinematics(motion.root_positions, motion.rotations)[1]
    return rotate(world[:, motion.skeleton.index("Head")], (0, 0, 1))


def degrees(first, second):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), (first * second).sum(-1)))


def off(motion, point):
    return degrees(face(motion), point - joint(motion, "Head"))


@pytest.mark.parametrize("prompt", ["walk", "run", "wave", "sit"])
def test_the_face_holds_a_point_and_the_legs_do_not_notice(model, prompt):
    point = (9, 3, 20)
    plain, looking = (
        model.generate(prompt, 3, seed=0, look_at=each) for each in (None, Gaze(point, max_pitch=1.3))
    )
    assert off(looking, point).max() < 1
    np.testing.assert_array_equal(joint(looking, "LeftFoot"), joint(plain, "LeftFoot"))


def test_a_gaze_eases_in_over_and_out(model):
    left, right = (3, 1.6, 1), (-3, 2.5, 1)
    with model.stream("stand still", seed=0, realtime=False) as stream:
        stream.start_recording()
        for point in (None, left, right, None):
            stream.look_at(point)
            stream.advance(0.6)
        motion = stream.stop_recording()
    assert off(motion, left)[23] < 1
    assert off(motion, right)[35] < 1
    assert np.abs(np.diff(degrees(face(motion)[1:], face(motion)[:-1]))).max() < 12
    np.testing.assert_allclose(
        motion.positions[47], model.generate("stand still", seed=0).positions[47], atol=1e-5
    )


def test_limits_hold_and_a_point_behind_is_given_up(model):
    def looking(at):
        return model.generate("stand still", 1, seed=0, look_at=at)

    ahead = face(looking(None))
    assert degrees(face(looking(Gaze((5, 1.6, 0), max_yaw=0.5))), ahead)[-1] == pytest.approx(29, abs=10)
    np.testing.assert_allclose(face(looking((0, 1.6, -5))), ahead, atol=1e-5)
    stiff = looking(Gaze((5, 1.6, 1), spine=0))
    np.testing.assert_allclose(joint(stiff, "LeftHand"), joint(looking(None), "LeftHand"), atol=1e-5)


def test_a_head_rotation_is_met_and_leaves_the_walk_alone(model):
    target = JointTarget(2, "Head", None, from_euler("y", np.array([1.0])), hold=0.5)
    plain, turned = (model.generate("walk", 4, seed=0, constraints=each) for each in ([], [target]))
    assert turned.constraint_errors[0].worst[1] < 0.01
    np.testing.assert_array_equal(turned.root_positions, plain.root_positions)
    np.testing.assert_allclose(turned.positions[-10:], plain.positions[-10:], atol=1e-5)


@pytest.mark.parametrize(
    ("prompt", "name", "place"),
    [
        ("stand still", "RightForeArm", (-0.4, 1.35, 0.15)),
        ("walk", "LeftForeArm", (1, 1.5, 3)),
        ("stand still", "Head", (0, 1.1, 0.3)),
        ("walk", "Head", (0.3, 1.3, 3)),
    ],
)
def test_elbow_and_head_targets_are_met(model, prompt, name, place):
    motion = model.generate(prompt, 3, seed=0, constraints=JointTarget(2.5, name, place))
    assert motion.constraint_errors[0] < 0.01


def test_a_hand_is_held_while_the_head_turns_and_the_ground_is_raised(model):
    target = JointTarget(1, "RightHand", np.add(HANDLE, (0, 2, 0)), (0, 0.6, 0, 0.8), hold=2)
    motion = model.generate(
        "stand still", 4, seed=0, constraints=target, look_at=(4, 4, 1), terrain=Terrain([[2]])
    )
    assert motion.constraint_errors[0].worst == pytest.approx((0, 0), abs=0.005)
    assert off(motion, (4, 4, 1)).max() < 3


def test_a_walk_stops_short_of_the_hand_that_it_holds(model):
    motion = model.generate(
        "walk", 4, seed=0, constraints=JointTarget(2, "RightHand", (-0.25, 1, 2.4), hold=1.9)
    )
    assert motion.constraint_errors[0].worst[0] < 0.005
    assert motion.root_positions[:, 2].max() < 2.4


def test_a_hold_that_is_cleared_lets_go_gently(model):
    with model.stream("stand still", seed=0, realtime=False) as stream:
        stream.start_recording()
        stream.advance(0.5)
        stream.add(JointTarget(1.2, "RightHand", HANDLE, hold=60))
        stream.advance(1.5)
        stream.clear()
        stream.advance(2)
        hand = joint(stream.stop_recording(), "RightHand")
    away = np.linalg.norm(hand - HANDLE, axis=1)
    assert away[24:41].max() < 0.005
    assert away[-1] > 0.05
    assert np.linalg.norm(np.diff(hand, 2, axis=0), axis=1).max() < 0.05


def test_bad_input_is_named_and_changes_nothing(model):
    with model.stream("stand still", seed=0, realtime=False) as stream:
        for point, message in [
            ((1, 2), "x, y, z"),
            ((0, np.inf, 0), "finite"),
            (Gaze((0, 1, 1), spine=2), "spine"),
        ]:
            with pytest.raises(ArdyError, match=message):
                stream.look_at(point)
        with pytest.raises(ArdyError, match="hold"):
            stream.add(JointTarget(1, "RightHand", HANDLE, hold=-1))
        plain = model.generate("stand still", seed=0)
        np.testing.assert_allclose(stream.advance(1).positions, plain.positions[20], atol=1e-5)
