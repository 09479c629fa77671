"""What an engine needs of a saved clip: root motion, clips in place, and an end on a whole frame."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import Motion
from sample_motions import flailing, gliding
from sample_rigs import node_matrices, play_glb, read_array, read_glb

SECONDS = np.arange(121) / 20
STRIDE = np.sin(2 * np.pi * SECONDS)


def carried(ground, headings):
    turns = Rotation.from_euler("y", headings[:, None])
    return gliding(np.insert(ground, 1, 0.97, axis=1), turns.as_quat())


def circling():
    """Along a circle of 3 m, with hips that sway by 3 cm and 0.1 rad."""
    angles, radii = 0.4 * SECONDS, 3 + 0.03 * STRIDE
    return carried(
        np.column_stack([3 - radii * np.cos(angles), radii * np.sin(angles)]), angles + 0.1 * STRIDE
    )


def in_place(motion, folder):
    motion.save(folder / "still.npz", root="in-place")
    return Motion.load(folder / "still.npz")


def test_in_place_keeps_the_sway_and_drops_the_travel_and_the_turn(tmp_path):
    still, inner = in_place(circling(), tmp_path), np.s_[20:-20]
    np.testing.assert_allclose(still.root_positions[inner, 0], -0.03 * STRIDE[inner], atol=0.008)
    np.testing.assert_allclose(still.root_positions[:, 1:], np.tile((0.97, 0), (121, 1)), atol=0.01)
    np.testing.assert_allclose(still.headings, 0.1 * STRIDE, atol=0.01)


def test_the_root_bone_takes_what_in_place_drops(tmp_path):
    motion = circling()
    motion.save(tmp_path / "out.glb", root="bone")
    world = node_matrices(tmp_path / "out.glb")
    root, hips = world[len(motion.skeleton) + 1], world[0]
    np.testing.assert_allclose(np.arctan2(root[:, 0, 2], root[:, 2, 2]), 0.4 * SECONDS, atol=0.01)
    np.testing.assert_allclose(root[:, 1], np.tile((0, 1, 0, 0), (121, 1)), atol=1e-6)
    np.testing.assert_allclose(hips[:, :3, 3], motion.root_positions, atol=1e-5)
    relative = (np.linalg.inv(root) @ hips)[:, :3, 3]
    np.testing.assert_allclose(relative, in_place(motion, tmp_path).root_positions, atol=1e-5)


def test_the_hips_stay_near_the_origin_when_a_sprint_sets_off(tmp_path):
    sprint = carried(np.outer(np.maximum(SECONDS - 2, 0), (0, 7)), 0 * SECONDS)
    assert np.abs(in_place(sprint, tmp_path).root_positions[:, ::2]).max() < 0.125


def test_an_action_on_the_spot_keeps_its_lunge_and_its_whole_turn(tmp_path):
    lunge, spin = np.exp(-((SECONDS - 3) ** 2)), 2 * np.pi * np.clip(SECONDS - 2, 0, 1)
    drifting = carried(np.outer(0.25 * lunge + 0.01 * SECONDS, (0, 1)), spin + 0.05 * SECONDS)
    still = in_place(drifting, tmp_path)
    np.testing.assert_allclose(np.hypot(*still.root_positions[:, ::2].T), 0.25 * lunge, atol=1e-3)
    np.testing.assert_allclose(np.unwrap(still.headings), spin, atol=1e-3)
    slowly_round = carried(np.zeros((121, 2)), SECONDS * np.pi / 3)
    np.testing.assert_allclose(in_place(slowly_round, tmp_path).headings, 0, atol=1e-3)


def test_a_cartwheel_is_not_taken_for_a_turn(tmp_path):
    wheel = Rotation.from_euler("z", -SECONDS[:, None] * np.pi / 3).as_quat()
    motion = gliding(np.column_stack([SECONDS / 2, 1 + 0 * SECONDS, 0 * SECONDS]), wheel)
    np.testing.assert_allclose(in_place(motion, tmp_path).rotations, motion.rotations, atol=1e-4)


def key_times(path):
    document, binary = read_glb(path)
    return read_array(document, binary, document["animations"][0]["samplers"][0]["input"])[:, 0].astype(float)


@pytest.mark.parametrize("frames", [1, 39, 40])
@pytest.mark.parametrize("rate", [None, 7, 24, 25, 29.97, 30, 60])
def test_a_gltf_clip_ends_on_a_whole_frame_in_its_last_pose(tmp_path, frames, rate):
    motion = flailing(frames=frames)
    motion.save(tmp_path / "out.glb", rate=rate)
    times = key_times(tmp_path / "out.glb")
    assert times[-1] * 30 == pytest.approx(round(times[-1] * 30), abs=1e-5)
    assert -1e-6 < times[-1] - (frames - 1) / 20 <= 0.2
    np.testing.assert_allclose(times[:-1], np.arange(len(times) - 1) / (rate or 20), atol=1e-6)
    assert (np.diff(times) > 0).all()
    np.testing.assert_allclose(play_glb(tmp_path / "out.glb")["Head"][-1], motion.positions[-1, 5], atol=1e-5)


@pytest.mark.parametrize("rate", [None, 60])
def test_a_loop_ends_on_a_whole_frame_without_a_pause(tmp_path, rate):
    loop = carried(np.outer(SECONDS[:22], (0, 1)), np.zeros(22)).loop()
    loop.save(tmp_path / "out.glb", rate=rate)
    times = key_times(tmp_path / "out.glb")
    assert times[-1] == pytest.approx(32 / 30)
    speeds = np.diff(play_glb(tmp_path / "out.glb")["Hips"][:, 2]) / np.diff(times)
    np.testing.assert_allclose(speeds, 31.5 / 32, atol=1e-3)
