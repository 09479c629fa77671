import math
import warnings

import numpy as np
import pytest

from ardy_rt import ArdyError, UnknownPromptError, Waypoint

TICK = 1 / 60


def toward(angle, speed):
    return speed * np.array([math.sin(angle), math.cos(angle)])


def roots(stream, seconds):
    return np.array([stream.advance(0.05).positions[0, ::2] for _ in range(round(20 * seconds))])


def facing(motion, time):
    hips = [motion.skeleton.index(name) for name in ("LeftUpLeg", "RightUpLeg")]
    x, _, z = np.subtract(*motion.pose_at(time).positions[hips])
    return math.atan2(-z, x)


def speeds(places):
    return 20 * np.linalg.norm(np.diff(places, axis=0), axis=1)


@pytest.mark.parametrize("every", [1, 6])
def test_a_wandering_stick_is_followed_for_the_cost_of_none(model, every):
    with model.crowd(1, "walk", seed=0, realtime=False) as crowd:
        gaps, integral = [], np.zeros(2)
        for tick in range(720):
            if tick % every == 0:
                velocity = toward(math.sin(0.7 * tick * TICK), 1.2)
                crowd.steer([velocity])
            if tick == 120:
                before = crowd.windows
            integral += velocity * TICK
            gaps.append(crowd.advance(TICK).positions[0, 0, ::2] - integral)
        assert crowd.windows - before < 1.4 * 25
    assert np.linalg.norm(gaps, axis=1).max() < 0.3


def test_a_tiny_change_is_not_replanned_and_yet_adds_up(model):
    with model.crowd(2, "walk", seed=0, realtime=False) as crowd:
        crowd.steer([(0, 1.2), (0, 1.2)])
        crowd.advance(1)
        before = crowd.windows
        crowd[1].steer((0.04, 1.2))
        places = crowd.advance(20).positions[:, 0, 0]
        assert crowd.windows - before == 2 * 50
    np.testing.assert_allclose(places, (0, 0.8), atol=0.08)


@pytest.mark.parametrize("drift", [0, 0.3])
@pytest.mark.parametrize("turn", [0.5, math.pi / 2])
def test_a_real_turn_is_taken_at_once(model, drift, turn):
    with model.stream("run", seed=0, realtime=False) as stream:
        for tick in range(-120, 27):
            angle = drift * stream.time + turn * (tick >= 0)
            stream.steer(toward(angle, 3))
            pose = stream.advance(TICK)
    assert math.atan2(*pose.root_delta[::2]) == pytest.approx(angle, abs=0.2)
    assert pose.heading == pytest.approx(angle, abs=0.25)


def test_a_stick_that_stops_turning_is_not_extrapolated_further(model):
    with model.stream("walk", seed=0, realtime=False) as stream:
        for tick in range(61):
            stream.steer(toward(tick / 60 * math.pi / 2, 1.2))
            stream.advance(TICK)
        assert np.ptp(roots(stream, 2)[4:, 1]) < 0.1


@pytest.mark.parametrize("options", [{}, {"braking": 1, "acceleration": 12}])
def test_a_stick_that_is_shaken_stays_put(model, options):
    with model.stream("run", seed=0, realtime=False, **options) as stream:
        stream.steer((0, 0))
        start = stream.advance(1).positions[0]
        for turn in range(100):
            stream.steer((0, 3 * (-1) ** turn))
            place = stream.advance(0.1).positions[0]
    assert np.linalg.norm(place - start) < (1.5 if options else 0.4)


@pytest.mark.parametrize(("braking", "metres"), [(None, 2), (2, 4), (8, 1)])
def test_a_stop_takes_the_distance_that_braking_says_and_holds(model, braking, metres):
    with model.stream("run", seed=0, realtime=False, braking=braking) as stream:
        stream.steer((0, 4))
        start = roots(stream, 2)[-1]
        stream.steer((0, 0))
        stream.set_prompt("stand still")
        places = roots(stream, 5)
    assert places[-1, 1] - start[1] == pytest.approx(metres, abs=0.3)
    assert np.ptp(places[-40:], axis=0).max() < 0.1


def test_members_have_their_own_acceleration_and_turn_rate(model):
    with model.crowd(1, "run", seed=0, realtime=False) as crowd:
        crowd.add(acceleration=1, turn_rate=1)
        crowd.add(acceleration=2, turn_rate=1, scale=2)
        crowd.steer(np.zeros((3, 2)))
        crowd.advance(1)
        crowd.steer(np.tile((3, 0), (3, 1)))
        crowd.advance(0.8)
        poses = crowd.advance(0.4)
    np.testing.assert_allclose(poses.root_delta[:, 0] / 0.4, (3, 1, 2), atol=0.25)
    np.testing.assert_allclose(poses.heading, (math.pi / 2, 1.2, 1.2), atol=0.25)


def test_a_clip_sets_out_and_turns_at_its_own_rates(model):
    def take(**options):
        return model.generate(
            "walk", 5, seed=0, constraints=[Waypoint(1, (0, 0)), Waypoint(5, (5, 0))], **options
        )

    brisk, slow = take(), take(acceleration=0.5, turn_rate=1)
    assert (
        speeds(slow.root_positions[30:40, ::2]).mean() < 0.7 * speeds(brisk.root_positions[30:40, ::2]).mean()
    )
    assert facing(slow, 2) < 0.8 < 1.3 < facing(brisk, 2)
    assert max(slow.constraint_errors) < 0.05


@pytest.mark.parametrize("name", ["acceleration", "braking", "turn_rate"])
@pytest.mark.parametrize("value", [0, -1, math.nan, "fast"])
def test_a_bad_rate_is_refused_by_name(model, name, value):
    with pytest.raises(ArdyError, match=name):
        model.stream("walk", **{name: value})


def test_a_speed_that_the_feet_cannot_follow_is_reported(model):
    with model.crowd(1, "run", seed=0, realtime=False) as crowd:
        with warnings.catch_warnings(action="error"):
            crowd[0].steer(toward(1, 6))
        for steer in (lambda: crowd[0].steer((0, 9)), lambda: crowd.steer([(0, 9)])):
            with pytest.warns(RuntimeWarning, match="cannot follow more than 6 m/s") as caught:
                steer()
            assert caught[0].filename == __file__
        crowd.advance(2)
        assert crowd.advance(1).root_delta[0, 2] == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize(
    ("prompt", "goal", "heading"),
    [
        ("walk", Waypoint(4, (4, 0)), math.pi / 2),
        ("stand still", Waypoint(4, (0, -4)), math.pi),
        (None, Waypoint(4, (-4, 0)), -math.pi / 2),
        ("walk backward", Waypoint(4, (0, -3)), 0),
        ("sidestep_left", Waypoint(4, (2.5, 0)), 0),
        ("stand still", Waypoint(4, (0.4, 0)), 0),
    ],
)
def test_the_character_faces_a_waypoint_unless_it_goes_another_way(model, prompt, goal, heading):
    motion = model.generate(prompt, 4.1, seed=0, constraints=[goal])
    assert all(math.cos(facing(motion, time) - heading) > 0.85 for time in (1.5, 2.5, 3.5))
    assert max(motion.constraint_errors) < 0.03


def test_prompting_many_at_once_equals_prompting_each(model):
    prompts = ["run", "wave, then jump", model.prompts.embed("dance"), None, "run"]
    with (
        model.crowd(5, "walk", seed=0, realtime=False) as at_once,
        model.crowd(5, "walk", seed=0, realtime=False) as each,
    ):
        at_once.set_prompts("crouch")
        at_once.set_prompts(prompts[:0:-1], rows=range(4, 0, -1))
        for member, prompt in zip(each, ["crouch", *prompts[1:]], strict=True):
            member.set_prompt(prompt)
        with pytest.raises(UnknownPromptError):
            at_once.set_prompts(["walk", "swim"], [0, 1])
        with pytest.raises(ArdyError, match="5 members, but 1 prompts"):
            at_once.set_prompts(["walk"])
        with pytest.raises(ArdyError, match="a row"):
            at_once.set_prompts("walk", [0, 5])
        assert [member.text for member in at_once] == [member.text for member in each]
        np.testing.assert_array_equal(at_once.advance(3).positions, each.advance(3).positions)
