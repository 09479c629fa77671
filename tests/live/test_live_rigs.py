import pickle

import numpy as np
import pytest

from ardy_rt import ArdyError, Keyframe, Motion, Rig, Waypoint
from ardy_rt.rigs.retargeting import joints_of
from sample_rigs import limb_errors, slide_ratio, write_character


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig.load(write_character(tmp_path_factory.mktemp("rig"), "rigify.glb"))


def test_a_stream_on_a_rig_shows_what_retargeting_its_frames_gives(model, rig):
    with model.stream("walk", seed=0, realtime=False) as plain:
        plain.start_recording()
        plain.advance(2)
        source = plain.stop_recording()
    with model.stream("walk", seed=0, realtime=False, rig=rig) as stream:
        stream.start_recording()
        poses = [stream.advance(dt) for dt in [0.0] + [0.05] * 40]
        recording = stream.stop_recording()
    expected = source.retarget(rig)
    np.testing.assert_allclose([pose.positions for pose in poses], expected.positions[:41], atol=1e-3)
    np.testing.assert_allclose([pose.rotations for pose in poses], expected.rotations[:41], atol=1e-3)
    np.testing.assert_allclose(recording.positions, expected.positions, atol=1e-5)
    assert recording.rig is rig
    assert poses[0].skeleton is rig.skeleton


def test_feet_stay_planted_at_a_games_frame_rate_and_root_motion_adds_up(model, rig):
    def play(rig):
        with model.stream("walk", seed=0, realtime=False, rig=rig) as stream:
            stream.steer((1.0 * (1.09 / 0.84 if rig else 1), 0))
            poses = [stream.advance(1 / 60) for _ in range(180)]
        fields = [[pose.positions[0] for pose in poses], [pose.rotations for pose in poses]]
        skeleton = rig.skeleton if rig else model.skeleton
        return poses, Motion(skeleton, 60, *fields, [pose.contacts for pose in poses])

    (_, source), (poses, target) = play(None), play(rig)
    assert slide_ratio(source, target) < 1.2
    assert limb_errors(source, target).max() < 5
    travelled = np.sum([pose.root_delta for pose in poses[1:]], axis=0)
    np.testing.assert_allclose(travelled, poses[-1].positions[0] - poses[0].positions[0], atol=1e-4)


def test_places_and_velocities_are_the_rigs(model, rig):
    places = [(10, 0), (0, -20), (5, 5)]
    with model.crowd(3, "walk", seed=0, realtime=False, rig=rig, positions=places) as crowd:
        np.testing.assert_allclose(crowd.advance(0).positions[:, 0, ::2], places, atol=0.15)
        crowd.remove(crowd[0])
        crowd[0].steer((1.5, 0))
        crowd[1].add(Waypoint(3, (7, 8)))
        crowd.add(position=(-30, 0))
        poses = [crowd.advance(0.05) for _ in range(60)]
        assert poses[0].positions.shape == (3, len(rig.skeleton), 3)
        np.testing.assert_allclose(poses[0].positions[2, 0, ::2], (-30, 0), atol=0.2)
        np.testing.assert_allclose(
            (poses[-1].positions - poses[-21].positions)[0, 0, ::2], (1.5, 0), atol=0.2
        )
        np.testing.assert_allclose(poses[-1].positions[1, 0, ::2], (7, 8), atol=0.15)

        crowd[0].teleport((1000, 2000), heading=2.0)
        moved = crowd.advance(0)[0]
        np.testing.assert_allclose(moved.positions[0, ::2], (1000, 2000), atol=0.15)
        np.testing.assert_allclose(moved.root_delta, 0, atol=1e-3)
        np.testing.assert_allclose(moved.rotations[1:], poses[-1].rotations[0, 1:], atol=1e-3)


def test_a_pose_on_a_rig_is_a_keyframe(model, rig):
    with (
        model.stream("bow", seed=0, realtime=False) as plain,
        model.stream("bow", seed=0, realtime=False, rig=rig) as rigged,
    ):
        ours, theirs = (Keyframe(3, each.advance(1)).goal(model.figure).joints for each in (plain, rigged))
    np.testing.assert_allclose(*([joint.position for joint in each] for each in (ours, theirs)), atol=0.08)


def test_a_path_is_not_a_rig(model):
    with pytest.raises(ArdyError, match="rig must be a Rig"):
        model.stream("walk", rig="hero.glb")


def test_members_on_different_rigs_move_as_each_would_alone(model, rig, tmp_path):
    rigs = [None, rig, Rig.load(write_character(tmp_path, "unreal.gltf"))]
    with model.crowd(3, "walk", seed=0, realtime=False, rig=rigs) as crowd:
        poses = crowd.advance(1)
        assert poses.positions.shape[1] == max(len(poses[row].skeleton) for row in range(3))
        for row, own in enumerate(rigs):
            with model.stream("walk", seed=row, realtime=False, rig=own) as stream:
                alone = stream.advance(1)
            assert poses[row].skeleton is alone.skeleton
            np.testing.assert_array_equal(poses[row].positions, alone.positions)
            np.testing.assert_array_equal(pickle.loads(pickle.dumps(poses))[row].rotations, alone.rotations)
        assert (poses.positions[0, len(model.skeleton) :] == poses.positions[0, 0]).all()
        with pytest.raises(ArdyError, match=r"poses\[i\].skeleton"):
            _ = poses.skeleton
        assert (crowd.add().rig, crowd.add(rig=rig, scale=2).rig) == (None, rig)
        for member in [member for member in crowd if member.rig is not rig]:
            crowd.remove(member)
        assert crowd.advance(0, poses).skeleton is rig.skeleton


@pytest.mark.parametrize("is_rigged", [False, True])
def test_scaled_members_keep_to_the_worlds_places_with_strides_of_their_own_size(model, rig, is_rigged):
    scales, places = np.array([0.6, 1.3]), [(4, 0), (-8, 2)]
    own = rig if is_rigged else None
    with model.crowd(2, "walk", seed=0, realtime=False, rig=own, scale=scales, positions=places) as crowd:
        np.testing.assert_allclose(crowd.advance(0).positions[:, 0, ::2], places, atol=0.15)
        crowd.steer([(0, 1), (0, 1)])
        crowd.advance(2)
        poses = [crowd.advance(0.05) for _ in range(120)]
        crowd[0].start_recording()
        goal = poses[-1].positions[0, 0, ::2] + (0.5, 2)
        crowd[0].add(Waypoint(crowd.time + 3, goal))
        np.testing.assert_allclose(crowd.advance(3).positions[0, 0, ::2], goal, atol=0.15)
        recording = crowd[0].stop_recording()
    np.testing.assert_allclose(recording.root_positions[-1, ::2], goal / 0.6, atol=0.2)
    assert recording.constraint_errors[0] < 0.1
    np.testing.assert_allclose(np.sum([pose.root_delta for pose in poses], axis=0)[:, 2], 6, rtol=0.1)
    bones = np.linalg.norm(poses[0].positions[:, 1] - poses[0].positions[:, 0], axis=-1)
    np.testing.assert_allclose(bones, scales * np.linalg.norm(poses[0].skeleton.offsets[1]), rtol=1e-3)
    small, large = (np.diff([pose.contacts[:, ::2] for pose in poses], axis=0)).sum(axis=(0, 2))
    assert small > 1.2 * large
    toe = joints_of(poses[0].skeleton).legs[0].toe
    steps = np.linalg.norm(np.diff([pose.positions[:, toe, ::2] for pose in poses], axis=0), axis=-1)
    planted = np.array([pose.contacts[:, 1] for pose in poses])
    assert np.median(steps[planted[1:] & planted[:-1]]) < 0.005


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"scale": 0}, "scale must be from"),
        ({"scale": [1, 2, 3]}, "scale"),
        ({"rig": [None]}, "one for each of 2"),
        ({"rig": [None, "hero.glb"]}, "must be a Rig"),
    ],
)
def test_bad_bodies_are_refused(model, given, message):
    with pytest.raises(ArdyError, match=message):
        model.crowd(2, realtime=False, **given)
