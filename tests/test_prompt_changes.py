"""A live change of prompt is gentle, without holding back what the new action or a command needs."""

import numpy as np
import pytest

from ardy_rt import JointTarget

FRAME = 1 / 20
FEET = ("LeftFoot", "LeftToeBase", "RightFoot", "RightToeBase")


def change(model, old, new, seed, *, lead=2.0, command=lambda stream: None, **options):
    """The 1.5 s after the change, and two frames before it."""
    with model.stream(old, seed=seed, realtime=False, **options) as stream:
        stream.advance(max(lead - 2 * FRAME, 0))
        stream.start_recording()
        stream.advance(min(lead, 2 * FRAME))
        stream.set_prompt(new)
        command(stream)
        stream.advance(1.5)
        return stream.stop_recording()


def peak(motion, order):
    """Of any joint's speed (1) or acceleration (2)."""
    return np.linalg.norm(np.diff(motion.positions, order, axis=0), axis=-1).max() / FRAME**order


def feet(motion):
    return motion.positions[:, [motion.skeleton.names.index(name) for name in FEET]]


@pytest.mark.parametrize(
    ("old", "new"), [("stand still", "crouch"), ("crouch", "stand still"), ("look around", "bow")]
)
@pytest.mark.parametrize("stick", [None, (0, 0)])
def test_a_change_between_calm_actions_is_calm(model, old, new, stick):
    for seed in range(8):
        apart = max(peak(model.generate(prompt, 6, seed=seed), 2) for prompt in (old, new))
        across = change(model, old, new, seed, command=lambda stream: stream.steer(stick))
        assert peak(across, 2) < 1.5 * apart


@pytest.mark.parametrize("prompt", ["punch", "kick", "run"])
def test_a_sudden_action_keeps_its_speed(model, prompt):
    cleaned, raw = (
        np.mean([peak(change(model, "stand still", prompt, seed, cleanup=on), 1) for seed in range(8)])
        for on in (True, False)
    )
    assert cleaned > 0.93 * raw


def test_a_body_that_is_held_back_as_it_rises_stays_on_the_floor(model):
    for seed in range(12):
        motion = change(model, "crouch", "dance", seed)
        lowest = feet(motion)[..., 1].min(axis=1)
        assert lowest.min() > 0.015
        assert lowest[motion.contacts.any(axis=1)].max() < 0.07


def test_a_calm_prompt_does_not_hold_back_steered_legs(model):
    def steer(stream):
        stream.steer((0, 1.2))

    cleaned, raw = (
        change(model, "stand still", "look around", 0, command=steer, cleanup=on) for on in (True, False)
    )
    assert peak(cleaned, 1) > 0.9 * peak(raw, 1)
    assert np.abs(cleaned.positions[:, 0] - raw.positions[:, 0]).max() < 0.02


def test_a_calm_prompt_does_not_keep_a_hand_from_its_target(model):
    def reach(stream):
        stream.add(JointTarget(stream.time + 0.5, "LeftHand", (0.3, 1.5, 0.35)))

    assert change(model, "stand still", "look around", 0, command=reach).constraint_errors[0] < 0.005


def test_a_run_that_has_only_just_begun_is_not_taken_for_calm(model):
    cleaned, raw = (change(model, "run", "stand still", 0, lead=FRAME, cleanup=on) for on in (True, False))
    assert np.abs(cleaned.positions[:, 0] - raw.positions[:, 0]).max() < 0.02


def test_a_member_changes_as_it_does_alone_whatever_the_others_have_been_asked(model):
    alone = change(model, "stand still", "crouch", 5)
    with model.crowd(2, "stand still", seed=4, realtime=False) as crowd:
        crowd.advance(1.0)
        crowd[0].set_prompt("crouch")
        crowd.advance(0.9)
        crowd[1].start_recording()
        crowd.advance(0.1)
        crowd[0].set_prompt("kick")
        crowd[1].set_prompt("crouch")
        crowd.advance(1.5)
        assert np.array_equal(crowd[1].stop_recording().positions, alone.positions)


def test_a_teleport_during_a_change_moves_it_rigidly(model):
    def ending(teleport):
        with model.stream("stand still", seed=4, realtime=False) as stream:
            stream.advance(2)
            stream.set_prompt("crouch")
            pose = stream.advance(0.2)
            if teleport:
                stream.teleport((50, 50), pose.heading + 2)
            return np.array([stream.advance(FRAME).positions[:, 1] for _ in range(20)])

    assert np.abs(ending(True) - ending(False)).max() < 2e-3
