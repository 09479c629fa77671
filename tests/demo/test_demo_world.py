"""The demo's logic, without viser or a browser."""

import math
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from ardy_rt import ArdyError, cli
from ardy_rt.demo import world as world_module
from ardy_rt.demo.extras import MOST_EXTRAS
from ardy_rt.demo.latency import LatencyProbe
from ardy_rt.demo.prompting import action_prompts
from ardy_rt.demo.world import FPS, FURTHEST_CLICK, World, floor_point


@pytest.fixture
def world(model):
    with World(model, realtime=False) as world:
        yield world


def play(world, seconds):
    """Where the lead is afterwards."""
    for _ in range(round(seconds * FPS)):
        world.step()
    return world.pose.positions[0, ::2]


def velocity(world):
    start = play(world, 1.5)
    return play(world, 1) - start


def test_a_ray_meets_the_floor_only_ahead():
    np.testing.assert_allclose(floor_point((1, 2, 3), (0.5, -1, -1)), (2, 1))
    assert floor_point((0, 2, 0), (0, 0.1, 1)) is None
    assert floor_point((0, 2, 0), (0, 0, 1)) is None


def test_the_lead_walks_through_the_waypoints_and_waits_for_a_new_prompt(world):
    world.walk_to((-9, -9), 1.2)
    world.walk_to((2, 1), 1.2)
    world.walk_to((2, 4), 1.2, after_the_others=True)
    for waypoint, place in zip(world.waypoints, [(2, 1), (2, 4)], strict=True):
        np.testing.assert_allclose(play(world, waypoint.time - world.lead.time), place, atol=0.1)
    np.testing.assert_allclose(play(world, 3), (2, 4), atol=0.6)
    assert world.waypoints == []
    np.testing.assert_allclose(world.focus, world.pose.positions[0, ::2], atol=0.1)
    world.set_prompt("run")
    assert np.linalg.norm(velocity(world)) > 0.5


def test_a_new_speed_hurries_to_the_same_waypoints_and_a_new_prompt_drops_them(world):
    world.walk_to((0, 14), 0.8)
    world.walk_to((9, 14), 0.8, after_the_others=True)
    play(world, 1)
    world.change_pace(2.5)
    np.testing.assert_allclose([each.position for each in world.waypoints], [(0, 14), (9, 14)], atol=1e-4)
    assert 2 < velocity(world)[1] < 3
    world.set_prompt("stand still")
    assert world.waypoints == []
    assert np.linalg.norm(velocity(world)) < 0.4


def test_a_click_on_the_horizon_at_no_speed_is_still_a_walk(world):
    world.walk_to((1e12, 0), 0.0)
    np.testing.assert_allclose(world.waypoints[0].position, (FURTHEST_CLICK, 0), atol=0.1)
    assert world.waypoints[0].time < 70


def test_steering_replaces_waypoints_and_outlasts_a_prompt(world):
    world.walk_to((0, 9), 1.2)
    world.steer(math.pi / 2, 1.0, facing=0.0)
    world.set_prompt("walk slowly")
    assert world.waypoints == []
    np.testing.assert_allclose(velocity(world), (1, 0), atol=0.25)
    assert math.cos(world.pose.heading) > 0.85
    world.let_go()
    world.set_prompt("stand still")
    play(world, 1)
    assert np.linalg.norm(velocity(world)) < 0.4


def test_a_refused_prompt_changes_nothing(world):
    with pytest.raises(ArdyError, match="the limit is"):
        world.set_prompt("walk " * 1000)
    assert world.prompt == "walk"


def test_the_crowd_grows_one_a_frame_to_its_limit_and_shrinks_at_once(world):
    world.extras.wanted = MOST_EXTRAS
    for size in range(1, MOST_EXTRAS + 1):
        world.step()
        assert len(world.extra_poses) == size
    for size in (3, 0):
        world.extras.wanted = size
        world.step()
        assert len(world.extra_poses) == size


def test_the_focus_and_the_crowd_keep_up_with_the_lead_and_leave_it_room(world):
    world.extras.wanted = 4
    for prompt, direction, speed in [
        ("sprint", 0, 4),
        ("run", 3, 3),
        ("stand still", 0, 0),
        ("walk", 1, 1.2),
    ]:
        world.set_prompt(prompt)
        world.steer(direction, speed, None)
        assert np.linalg.norm(play(world, 8) - world.focus) < 1
        distances = np.linalg.norm(world.extra_poses.positions[:, 0, ::2] - world.focus, axis=-1)
        assert 1 < distances.min() < distances.max() < world.extras.radius + 1


def test_the_recording_is_the_latest_motion_and_bounded(model, monkeypatch):
    monkeypatch.setattr(world_module, "RECORDED_SECONDS", 2)
    with World(model, realtime=False) as world:
        assert len(world.recording()) == 1
        x, z = play(world, 3 + 1 / FPS)
        play(world, 2 - 1 / FPS)
        motion = world.recording()
        assert motion.duration == 2
        np.testing.assert_allclose(motion.positions[-1] + (x, 0, z), world.pose.positions, atol=1e-3)


def test_the_listed_actions_play_without_the_text_encoder(model):
    prompts = action_prompts(model)
    assert prompts.keys() == model.actions.keys()
    assert all(model.prompts.stored_plan(prompt).names == [name] for name, prompt in prompts.items())


def test_the_probe_measures_a_latency(model):
    with closing(LatencyProbe(model)) as probe:
        deadline = time.monotonic() + 60
        while probe.seconds is None and time.monotonic() < deadline:
            time.sleep(0.01)
        assert probe.seconds > 0


def test_without_viser_the_command_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "viser", None)
    assert cli.main(["demo"]) == 1
    assert "the `demo` extra" in capsys.readouterr().err
