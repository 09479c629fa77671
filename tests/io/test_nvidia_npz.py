"""The archives of NVIDIA's ARDY and Kimodo."""

import numpy as np
import pytest

from ardy_rt import ArdyError, Motion
from ardy_rt.geometry.figures import figure_with
from ardy_train.humanoid import HUMANOID
from sample_motions import flailing


@pytest.mark.parametrize(
    ("file", "fps", "feet"),
    [
        ("ardy-format/golden/core/rollout_output.npz", 20, [0, 1, 2, 3]),
        ("ardy-format/golden/g1/rollout_output.npz", 25, [0, 1, 2, 3]),
        ("ardy-format/golden/soma/rollout_output.npz", 30, [0, 1, 3, 4]),
        ("cases/kimodo_soma_motion.npz", 30, [0, 1, 2, 3]),
    ],
)
def test_the_skeleton_is_known_by_its_joint_count(shared_data, file, fps, feet):
    motion, archive = Motion.load(shared_data / file), np.load(shared_data / file)
    assert (motion.fps, motion.text) == (fps, str(archive.get("text", "")))
    # SOMA's 77 joints come back as its model's 30, whose hand tips do not hang from fingers.
    figure, posed = figure_with(len(motion.skeleton)), archive["posed_joints"]
    posed = posed if posed.shape == motion.positions.shape else posed[:, figure.in_files.rows]
    same = ["Hand" not in name or not name.endswith("End") for name in motion.skeleton.names]
    np.testing.assert_allclose(motion.positions[:, same], posed[:, same], atol=1e-3)
    np.testing.assert_array_equal(motion.contacts, archive["foot_contacts"][:, feet])
    assert "g1" in file or len(motion.retarget(HUMANOID)) == len(motion)


def test_smpls_bones_are_measured_in_the_file(tmp_path, model):
    (walk := model.generate("walk", 1, seed=0)).save(tmp_path / "ours.npz")
    order = [
        0,
        14,
        18,
        1,
        15,
        19,
        2,
        16,
        20,
        3,
        17,
        21,
        4,
        6,
        10,
        5,
        7,
        11,
        8,
        12,
        9,
        13,
    ]  # our joints, as SMPL's
    with np.load(tmp_path / "ours.npz") as ours:
        arrays = {key: ours[key][:, order] for key in ("local_rot_mats", "posed_joints")}
    np.savez(tmp_path / "a.npz", **arrays, foot_contacts=walk.contacts)
    np.testing.assert_allclose(
        Motion.load(tmp_path / "a.npz").retarget(HUMANOID).positions, walk.positions, atol=0.02
    )


@pytest.fixture
def arrays(tmp_path):
    flailing(figure_with(27).skeleton).save(tmp_path / "ours.npz")
    with np.load(tmp_path / "ours.npz") as archive:
        return {key: archive[key] for key in ("global_rot_mats", "posed_joints", "foot_contacts")}


def test_a_batch_of_one_is_a_motion(tmp_path, arrays):
    np.savez(tmp_path / "a.npz", **{key: array[None] for key, array in arrays.items()})
    np.testing.assert_allclose(Motion.load(tmp_path / "a.npz").positions, arrays["posed_joints"], atol=1e-5)


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        (
            "global_rot_mats",
            lambda turns: turns[:, :25],
            "has 25 joints; those that are known have 22, 27, 30, 34, 77",
        ),
        ("global_rot_mats", lambda turns: 0 * turns, "are not rotations"),
        ("global_rot_mats", lambda turns: turns[:0], "are not rotations"),
        ("global_rot_mats", lambda turns: np.array([{}], object), "damaged or not a motion"),
        ("posed_joints", lambda places: 100 * places, "m out of place"),
        ("foot_contacts", lambda contacts: contacts[:, :3], "contacts must have shape"),
    ],
)
def test_an_archive_that_only_looks_like_one_is_refused(tmp_path, arrays, key, change, cause):
    np.savez(tmp_path / "a.npz", **arrays | {key: change(arrays[key])})
    with pytest.raises(ArdyError, match=rf"a\.npz: .*{cause}"):
        Motion.load(tmp_path / "a.npz")
