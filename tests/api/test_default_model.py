"""What the shipped weights promise, measured on the network's own output."""

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from ardy_export.folder import read_networks
from ardy_rt import JointTarget, Keyframe, Trajectory
from ardy_rt.models.folder import DEFAULT_MODEL, ModelFolder
from ardy_train.networks.causal.reference import ReferenceSampler, no_targets


def joint(motion, name):
    return motion.positions[:, motion.skeleton.index(name)]


def speed(motion, frames=slice(None)):
    return np.linalg.norm(np.diff(motion.root_positions[frames, ::2], axis=0), axis=1).mean() * motion.fps


def is_upright_on_the_floor(motion, frames=slice(None)):
    toes = np.minimum(joint(motion, "LeftToeBase")[frames, 1], joint(motion, "RightToeBase")[frames, 1])
    return (
        joint(motion, "Head")[frames, 1].min() > 1.35
        and toes.min() > -0.02
        and np.percentile(toes, 25) < 0.05
    )


def steps_per_second(motion, frames=slice(None)):
    """How often the leading foot changes, by a clear margin."""
    facing = np.column_stack([np.sin(motion.headings), np.cos(motion.headings)])
    lead = ((joint(motion, "LeftFoot") - joint(motion, "RightFoot"))[:, ::2] * facing).sum(axis=1)[frames]
    return np.count_nonzero(np.diff(np.sign(lead[np.abs(lead) > 0.25]))) * motion.fps / len(lead)


@pytest.mark.parametrize(
    ("prompt", "speeds", "cadences"),
    [
        ("a person walks forward", (0.8, 1.8), (1.4, 2.4)),
        ("a person runs", (2.2, 5), (2.2, 3.6)),
        ("stand still", (0, 0.1), (0, 0)),
    ],
)
def test_the_basic_gaits(model, prompt, speeds, cadences):
    right = [
        speeds[0] <= speed(motion) <= speeds[1]
        and cadences[0] <= steps_per_second(motion) <= cadences[1]
        and is_upright_on_the_floor(motion)
        for motion in model.generate(prompt, 5, seed=0, num_samples=20, cleanup=False)
    ]
    assert sum(right) >= 18


def test_two_minutes_of_walking_end_as_they_began(model):
    end = slice(-200, None)
    for motion in model.generate("a person walks forward", 120, seed=0, num_samples=3, cleanup=False):
        assert 0.8 <= speed(motion, end) <= 1.8
        assert 1.4 <= steps_per_second(motion, end) <= 2.4
        assert is_upright_on_the_floor(motion, end)


def test_a_walk_becomes_a_run_within_a_second_and_a_half(model):
    motions = model.generate([(0, "walk"), (2, "run")], 4, seed=0, num_samples=10, cleanup=False)
    assert sum(speed(motion, slice(65, 71)) > 2.2 for motion in motions) >= 9


@pytest.mark.parametrize("prompt", ["walk", "walk backward", "run"])
def test_a_standing_character_sets_off(model, prompt):
    motions = model.generate([(0, "stand still"), (2, prompt)], 4, seed=0, num_samples=20, cleanup=False)
    assert sum(speed(motion, slice(65, 71)) > 0.5 for motion in motions) >= 18


def circle(radius, pace):
    times = np.arange(0, 8, 0.05)
    angles = times * pace / radius
    return Trajectory(times, radius * np.column_stack([1 - np.cos(angles), np.sin(angles)]))


@pytest.mark.parametrize(
    ("prompt", "constraint", "raw_limit", "limit"),
    [
        ("walk", lambda model: circle(1.5, 1.2), 0.06, 0.02),
        ("run", lambda model: circle(1.5, 3.0), 0.06, 0.02),
        ("stand still", lambda model: Keyframe(2, model.generate("crouch", 2, seed=0).pose_at(1)), 0.1, 0.03),
        ("stand still", lambda model: JointTarget(2, "LeftHand", (0.3, 1.45, 0.4)), 0.1, 0.03),
        ("stand still", lambda model: JointTarget(2, "RightHand", (-0.5, 1.2, 0.25)), 0.1, 0.03),
    ],
)
def test_constraints_are_met(model, prompt, constraint, raw_limit, limit):
    for cleanup, most in ((False, raw_limit), (True, limit)):
        motions = model.generate(
            prompt, 8, seed=0, num_samples=5, constraints=[constraint(model)], cleanup=cleanup
        )
        assert np.mean([motion.constraint_errors for motion in motions]) < most


def test_clean_up_stills_planted_feet(model):
    def slide(motion):
        feet = np.stack(
            [joint(motion, side + part) for side in ("Left", "Right") for part in ("Foot", "ToeBase")]
        )
        return np.linalg.norm(np.diff(feet[..., ::2], axis=1), axis=-1).min(axis=0).mean() * motion.fps

    raw, cleaned = (model.generate("walk", 10, seed=0, cleanup=cleanup) for cleanup in (False, True))
    assert slide(cleaned) < min(0.08, slide(raw) / 2)


def test_a_constrained_character_is_within_the_flop_budget():
    defaults, networks = ModelFolder(DEFAULT_MODEL).manifest["defaults"], read_networks(DEFAULT_MODEL)
    config = networks.config
    targets = no_targets(config.window_frames, config.joints)
    targets.ground_mask[:] = 1
    sampler = ReferenceSampler(networks, defaults["steps"], defaults["guidance"])
    with FlopCounterMode(display=False) as counter:
        sampler.window(torch.zeros(config.window_tokens, config.token_size), torch.ones(config.text), targets)
    assert 50e6 < counter.get_total_flops() * config.fps / config.window_frames <= 400e6


def test_a_wave_that_names_no_hand_raises_one_and_swings_it(model):
    for motion in model.generate("wave hello", 3, seed=0, num_samples=40):
        hand = joint(motion, "RightHand") - joint(motion, "RightArm")
        assert hand[:, 1].mean() > 0.05
        assert np.linalg.norm(hand.std(axis=0)) > 0.04
        assert joint(motion, "LeftHand")[:, 1].max() < 1.1
