import math
import time

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, Detail, Terrain, Waypoint
from cuda_on_host import ON_HOST, load_on
from sample_rigs import write_character

TICK = 1 / 60


def play(stream, seconds, dt=TICK):
    return np.array([stream.advance(dt).positions for _ in range(round(seconds / dt))])


def walker(model, detail=0, **options):
    stream = model.stream("walk", seed=0, realtime=False, **options)
    stream.set_detail(detail)
    return stream


@pytest.mark.parametrize("backend", ["cpu", ON_HOST])
@pytest.mark.parametrize("family", ["tiny_folder", "small_checkpoint"])
def test_each_member_takes_its_own_steps(family, backend, request):
    model = load_on(request.getfixturevalue(family), backend)
    seconds = 4 * model.window_frames / model.fps

    def played(details, seed=0):
        with model.crowd(len(details), seed=seed, steps=3, realtime=False) as crowd:
            for member, steps in zip(crowd, details, strict=True):
                member.set_detail(Detail(steps=steps))
            return crowd.advance(seconds).positions

    mixed = played([None, 2, 1, 7])
    for member, steps in enumerate([None, 2, 1, None]):
        np.testing.assert_allclose(mixed[member], played([steps], member)[0], atol=2e-3)
    changed = np.abs(mixed - played([None] * 4)).max(axis=(1, 2)) > 2e-3
    assert changed.tolist() == [False, True, True, False]


def test_without_replans_a_command_costs_nothing_and_still_comes(model):
    windows = {}
    for wait in (0, 1, math.inf):
        with model.crowd(1, "walk", seed=0, realtime=False) as crowd:
            crowd.set_detail(Detail(replan_seconds=wait))
            for turn in range(12):
                crowd.steer([(0.5 * (-1) ** turn, 1.2)])
                crowd.advance(0.3)
            crowd.steer([(-2.0, 0)])
            crowd.advance(2.5)
            assert crowd.advance(1).root_delta[0, ::2] == pytest.approx((-2, 0), abs=0.3)
            windows[wait] = crowd.windows
    assert windows[0] > windows[1] > windows[math.inf] == math.ceil((7.1 + 0.35) / 0.4)


def test_a_prompt_that_must_wait_is_replanned_when_the_wait_is_over(model):
    with walker(model) as left_alone:
        plain = play(left_alone, 2, 0.05)
    first_change = {}
    for wait in (0, 0.3, math.inf):
        with walker(model, Detail(replan_seconds=wait)) as stream:
            before = play(stream, 0.1, 0.05)
            stream.set_prompt("crouch")
            changed = (
                np.abs(np.concatenate([before, play(stream, 1.9, 0.05)]) - plain).max(axis=(1, 2)) > 1e-4
            )
            first_change[wait] = np.flatnonzero(changed)[0]
    assert first_change[0] < first_change[0.3] < first_change[math.inf] <= 16


def test_a_one_shot_does_not_wait_for_a_replan(model):
    def events(detail):
        with walker(model, detail) as stream:
            stream.advance(1)
            stream.play("jump")
            return [event.name for event in stream.advance(4).events]

    assert events(3) == events(0) == ["start", "takeoff", "land", "end"]


@pytest.mark.parametrize("on_rig", [False, True])
def test_at_a_low_pose_rate_the_joints_wait_and_the_root_does_not(model, tmp_path, on_rig):
    rig = ardy_rt.Rig.load(write_character(tmp_path, "mixamo.glb")) if on_rig else None
    with model.crowd(8, "walk", seed=0, realtime=False, rig=rig) as crowd:
        crowd.set_detail(Detail(pose_rate=10))
        crowd.advance(2)
        poses = [crowd.advance(TICK) for _ in range(61)]
    turned = np.diff([each.rotations for each in poses], axis=0).any(axis=(2, 3))
    assert turned.sum(axis=0).tolist() == [10] * 8
    assert turned.sum(axis=1).max() <= 2  # they take turns
    steps = np.diff([each.positions[:, 0] for each in poses], axis=0)
    assert steps[..., 2].min() > 0
    np.testing.assert_allclose(steps, [each.root_delta for each in poses[1:]], atol=1e-5)


def test_clean_up_stops_and_starts_without_a_jump(model):
    with walker(model) as clean, walker(model) as switched:
        gaps = []
        for cleanup in (True, False, True, False, True):
            switched.set_detail(Detail(cleanup=cleanup))
            gaps.append(play(switched, 1.35, 0.05) - play(clean, 1.35, 0.05))
    assert not gaps[0].any()
    assert np.abs(gaps[3][-15:]).max() > 0.01
    assert np.abs(gaps[4][-5:]).max() < 0.01
    assert np.abs(np.diff(np.concatenate(gaps), axis=0)).max() < 0.05


def test_a_paused_member_goes_on_as_if_no_time_had_passed(model):
    with model.crowd(2, "walk", seed=0, realtime=False) as crowd, walker(model) as twin:
        before = crowd.advance(1).positions[0]
        crowd.set_detail([4, 0])
        crowd[0].steer((1, 0))
        crowd[0].add(Waypoint(3, (2, 2)))
        held = crowd.advance(5)
        assert np.array_equal(held.positions[0], before)
        assert not held.root_delta[0].any()
        assert held.root_delta[1, 2] > 4
        assert (crowd[0].time, crowd[1].time, crowd[0].detail) == (1, 6, Detail(paused=True))
        crowd.set_detail(0, [0])
        twin.advance(1)
        twin.steer((1, 0))
        twin.add(Waypoint(3, (2, 2)))
        assert np.array_equal(crowd.advance(2).positions[0], twin.advance(2).positions)


@pytest.mark.parametrize("level", [1, 2, 3])
def test_every_level_follows_a_stick_over_a_hill(model, level):
    hill = Terrain(np.add.outer(np.arange(40.0), np.zeros(40)) * 0.2, spacing=1, origin=(-20, -20))
    with walker(model, level, terrain=hill) as stream:
        stream.steer((0.6, 1.0))
        stream.advance(2)
        roots = play(stream, 3)[:, 0]
    assert (roots[-1] - roots[0])[::2] / 3 == pytest.approx((0.6, 1.0), abs=0.1)
    assert roots[:, 1] - 0.2 * (roots[:, 2] + 20) == pytest.approx(0.92, abs=0.1)


def test_a_teleport_faces_as_told_between_two_posings(model):
    with walker(model, Detail(pose_rate=1)) as stream:
        stream.advance(1.01)
        stream.steer((0, -1.2))
        play(stream, 0.4)
        stream.teleport((5, 5), heading=1)
        stream.set_detail(0)
        assert stream.advance(0).heading == pytest.approx(1, abs=1e-4)


def test_a_member_may_be_paused_as_it_joins(model):
    with model.crowd(50, "walk", capacity=100) as crowd:
        for _ in range(50):
            crowd.add(wait=False).set_detail(4)
        deadline = time.monotonic() + 60
        while not all(member.ready for member in crowd) and time.monotonic() < deadline:
            time.sleep(0.01)
            crowd.advance(0)
        assert all(member.ready for member in crowd)
        assert not crowd.advance(0.1).root_delta[50:].any()


def test_a_snapshot_resumes_at_full_detail(model):
    with walker(model, 3) as stream:
        pose = stream.advance(2)
        with model.stream(resume=stream.snapshot(), realtime=False) as resumed:
            assert resumed.detail == Detail()
            assert np.abs(resumed.advance(0.1).positions - pose.positions).max() < 0.6


@pytest.mark.parametrize(
    ("detail", "message"),
    [
        (5, "from 0 to 4, not 5"),
        ([0, 1.5], "must be an integer, not 1.5"),
        (np.array([0, -1]), "from 0 to 4, not -1"),
        ("far", "must be an integer"),
        ([1, 2, 3], "2 members"),
        (Detail(steps=0), "steps must be from 1"),
        (Detail(replan_seconds=-1), "replan_seconds must be at least 0"),
        (Detail(pose_rate=math.nan), "pose_rate must be finite"),
    ],
)
def test_a_bad_detail_changes_nothing(model, detail, message):
    with model.crowd(2, realtime=False) as crowd:
        with pytest.raises(ArdyError, match=message):
            crowd.set_detail(detail)
        assert [member.detail for member in crowd] == [Detail()] * 2


def test_a_member_that_is_not_waited_for_takes_commands_and_then_plays(model):
    with model.crowd(0, "walk", seed=0) as crowd:
        crowd.advance(0.25)
        members = [crowd.add(position=(10.0 * row, 5), wait=False) for row in range(20)]
        crowd.steer([(0, 1.0)] * 20)
        members[-1].start_recording()
        poses, deadline = crowd.advance(0), time.monotonic() + 60
        while not all(member.ready for member in members) and time.monotonic() < deadline:
            time.sleep(0.01)
            poses = crowd.advance(1e-4)
            assert np.abs(poses.root_delta).max() < 1e-3
        np.testing.assert_allclose(poses.positions[:, 0, ::2], [(10 * row, 5) for row in range(20)], atol=0.2)
        assert all(member.ready and member.time == pytest.approx(crowd.time) for member in members)
        assert len(members[-1].stop_recording()) >= 1
        assert crowd.underruns == 0
