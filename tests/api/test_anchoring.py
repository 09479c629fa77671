"""Clean-up keeps actions in place and gaits on their line, and gets in the way of nothing else."""

import numpy as np
import pytest

import ardy_rt
from ardy_rt import JointTarget, Waypoint


def ground(positions):
    """z + ix, whose angle is a heading."""
    return positions[..., 2] + 1j * positions[..., 0]


def drift(places, headings):
    """Metres and degrees, between the means over 7 to 17 s and over the last 10 s."""
    early, late, headings = slice(140, 340), slice(-200, None), np.degrees(np.unwrap(headings))
    return abs(places[late].mean() - places[early].mean()), abs(
        headings[late].mean() - headings[early].mean()
    )


def veer(way, heading):
    return abs(np.angle(way * np.exp(-1j * heading), deg=True))


def play(stream, seconds):
    poses = [stream.advance(0.05) for _ in range(round(20 * seconds))]
    return ground(np.array([pose.positions[0] for pose in poses])), np.array([pose.heading for pose in poses])


def stance(motion):
    ankles = motion.positions[:, [motion.skeleton.index(side + "Foot") for side in ("Left", "Right")]]
    return (ground(ankles) - ground(motion.root_positions)[:, None]) * np.exp(-1j * motion.headings)[:, None]


@pytest.mark.parametrize("action", ["stand", "punch_right", "box", "talk", "cast_spell", "sit", "push_ups"])
def test_an_action_in_place_neither_creeps_nor_spins_nor_leans(model, action):
    raws, motions = (model.generate(action, 60, seed=0, num_samples=2, cleanup=on) for on in (False, True))
    for motion, raw in zip(motions, raws, strict=True):
        metres, degrees = drift(ground(motion.root_positions), motion.headings)
        assert metres < 0.1
        assert degrees < 15
        assert np.abs((stance(motion) - stance(raw))[-200:].mean(axis=0)).max() < 0.07


@pytest.mark.parametrize("action", ["turn_around", "pirouette", "sidestep_left", "roll", "moonwalk"])
def test_an_action_that_travels_or_turns_is_left_alone(model, action):
    raw, motion = (model.generate(action, 8, seed=0, cleanup=on) for on in (False, True))
    assert np.abs(motion.root_positions - raw.root_positions).max() < 1e-5
    assert np.ptp(np.unwrap(raw.headings)) > 2 or abs(ground(raw.root_positions[-1])) > 2


@pytest.mark.parametrize("action", ["dodge_left", "lunge", "stagger_back", "bow"])
def test_a_one_shot_in_place_keeps_its_reach(model, action):
    def reach(cleanup):
        seconds = 1 + model.actions[action].seconds
        motions = model.generate([(0, "stand"), (1, action)], seconds, seed=0, num_samples=5, cleanup=cleanup)
        heads = np.array([ground(motion.positions[19:, motion.skeleton.index("Head")]) for motion in motions])
        return np.abs(heads - heads[:, :1]).max(axis=1).mean()

    assert reach(True) > max(0.2, 0.85 * reach(False))


@pytest.mark.parametrize(
    ("prompt", "turn"),
    [("walk", 0), ("sprint", 0), ("limp", 0), ("walk_backward", np.pi), ("wave while walking", 0)],
)
def test_a_gait_holds_its_line(model, prompt, turn):
    for motion in model.generate(prompt, 60, seed=0, num_samples=2, position=(900, -40), heading=2.0):
        way = ground(motion.root_positions - motion.root_positions[0])
        assert veer(way[np.abs(way) > 5], 2.0 + turn).max() < 5


def test_after_a_turn_the_line_is_the_new_direction(model):
    motion = model.generate([(0, "walk"), (2, "walk_left"), (4.4, "walk")], 40, seed=0)
    places = ground(motion.root_positions)
    heading = np.angle(places[200] - places[120])
    assert veer(places[200] - places[120], motion.headings[100:120].mean()) < 10
    assert veer(places[200] - places[120], 0) > 60
    assert veer(places[-1] - places[-200], heading) < 5


def test_a_pause_in_place_does_not_change_the_line(model):
    prompts = [(6 * index, prompt) for index, prompt in enumerate(["limp", "stand", "limp", "box", "walk"])]
    places = ground(model.generate(prompts, 34, seed=0).root_positions)
    assert veer(places[-1] - places[-160], 0) < 5


def test_a_gait_keeps_the_direction_in_which_the_stick_was_let_go(model):
    with model.stream("run", seed=0, realtime=False) as stream:
        play(stream, 2)
        stream.steer((3, 0))
        play(stream, 2)
        stream.steer(None)
        places, headings = play(stream, 20)
        assert veer(places[-1] - places[0], np.pi / 2) < 2
        stream.teleport((5, 5), heading=headings[-1] - np.pi / 2)
        places, _ = play(stream, 20)
        assert veer(places[-1] - places[0], 0) < 2


@pytest.mark.parametrize(("prompt", "facing"), [("talk", None), ("walk", None), ("box", 2.0)])
def test_a_centred_stick_holds_the_place_and_can_still_turn(model, prompt, facing):
    with model.stream(prompt, seed=0, realtime=False) as stream:
        stream.steer((0, 0), facing)
        places, headings = play(stream, 60)
    metres, degrees = drift(places, headings)
    assert metres < 0.1
    assert degrees < 10
    assert facing is None or abs(headings[-200:].mean() - facing) < 0.15


def test_goals_are_met_after_a_long_stay_and_then_hold(model):
    goals = [Waypoint(32, (1, 1)), JointTarget(36, "RightHand", (0.8, 1.3, 1.4))]
    motion = model.generate("box", 60, seed=0, constraints=goals)
    assert max(motion.constraint_errors) < 0.02
    places = ground(motion.root_positions)
    assert abs(places[-100:].mean() - places[780:880].mean()) < 0.15


def test_replanning_leaves_no_trace_in_the_anchor(model):
    def run(replans):
        with model.stream("box", seed=0, realtime=False, blend_seconds=0) as stream:
            play(stream, 0.1)
            for _ in range(50):
                if replans:
                    stream.add(Waypoint(500, (0, 0)))
                    stream.clear()
                places, _ = play(stream, 0.4)
        return places

    assert np.abs(run(True) - run(False)).max() < 1e-5


@pytest.mark.parametrize("prompt", ["box", "run"])
def test_clips_streams_and_crowds_are_anchored_alike(model, prompt):
    clip = model.generate(prompt, 10, seed=1)
    among_others = ardy_rt.load(backend="cpu", threads=2).generate(prompt, 10, seed=0, num_samples=3)[1]
    assert np.array_equal(clip.positions, among_others.positions)
    with model.crowd(2, prompt, positions=[(0, 0), (0, 0)], seed=0, realtime=False) as crowd:
        assert np.abs(crowd.advance(9.95).positions[1] - clip.positions[-1]).max() < 1e-4
