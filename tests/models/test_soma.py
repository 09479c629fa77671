"""What is particular to NVIDIA's SOMA checkpoint, beyond the golden cases."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import ardy_rt
from ardy_rt import Motion, Rig
from ardy_rt.geometry.figures import figure_with
from ardy_rt.rigs.retargeting import joints_of
from sample_rigs import limb_errors, slide_ratio, write_character

SOMA = figure_with(30)


@pytest.fixture(scope="module")
def soma(small_soma):
    return ardy_rt.load(small_soma, backend="cpu")


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig.load(write_character(tmp_path_factory.mktemp("rig"), "rigify.glb"))


def test_a_saved_clip_has_fingers_and_loads_without_them(soma, tmp_path):
    clip = soma.generate(None, 1, seed=0)
    clip.save(tmp_path / "a.npz")
    file, loaded = np.load(tmp_path / "a.npz"), Motion.load(tmp_path / "a.npz")
    assert (file["posed_joints"].shape, file["foot_contacts"].shape, file["fps"]) == (
        (30, 77, 3),
        (30, 6),
        30,
    )
    np.testing.assert_array_equal(loaded.rotations, clip.rotations)
    np.testing.assert_array_equal(loaded.contacts, clip.contacts)
    np.testing.assert_allclose(loaded.positions, clip.positions, atol=1e-5)

    straight = np.tile((0, 0, 0, 1), (30, 77, 1))
    Motion(SOMA.in_files.skeleton, 30, clip.root_positions, straight, clip.contacts).save(tmp_path / "b.npz")
    np.testing.assert_array_equal(Motion.load(tmp_path / "b.npz").rotations, straight)


def test_kimodos_motion_retargets(shared_data, rig):
    """It is on SOMA's skeleton, where LeftLeg is the thigh, and unlike a random checkpoint's it is a person's."""
    file = np.load(shared_data / "cases" / "kimodo_soma_motion.npz")
    world = Rotation.from_matrix(file["global_rot_mats"].reshape(-1, 3, 3)).as_quat().reshape(-1, 30, 4)
    local = SOMA.skeleton.local_rotations(world)
    motion = Motion(SOMA.skeleton, 30, file["posed_joints"][:, 0], local, file["foot_contacts"])
    carried = motion.retarget(rig)
    assert limb_errors(motion, carried).max() < 5
    assert slide_ratio(motion, carried) < 1.2
    toe = joints_of(rig.skeleton).legs[0].toe
    planted = np.median(carried.positions[carried.contacts[:, 1], toe, 1])
    assert planted == pytest.approx(rig.skeleton.rest_pose()[0][toe, 1], abs=0.01)


def test_a_stream_on_a_rig_plays_30_frames_a_second_and_resumes(soma, rig):
    with soma.stream(seed=0, realtime=False, rig=rig, look_at=(0, 1.5, 5)) as stream:
        stream.start_recording()
        stream.steer((0, 1))
        stream.advance(1)
        with soma.stream(resume=stream.snapshot(), realtime=False, rig=rig) as resumed:
            np.testing.assert_array_equal(resumed.advance(1).positions, stream.advance(1).positions)
        recording = stream.stop_recording()
    assert (recording.fps, recording.rig) == (30, rig)
    assert len(recording) == pytest.approx(60, abs=2)
