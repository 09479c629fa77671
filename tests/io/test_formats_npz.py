import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Rig
from ardy_rt.motion import Motion
from ardy_train.humanoid import HUMANOID
from sample_motions import flailing


@pytest.fixture
def path(tmp_path):
    flailing().save(tmp_path / "clip.npz")
    return tmp_path / "clip.npz"


def test_keys_have_the_shapes_and_types_of_ardys_output(path):
    with np.load(path, allow_pickle=False) as archive:
        found = {key: (array.shape, array.dtype.str[1:]) for key, array in archive.items()}
    assert found == {
        "local_rot_mats": ((40, 22, 3, 3), "f4"),
        "global_rot_mats": ((40, 22, 3, 3), "f4"),
        "posed_joints": ((40, 22, 3), "f4"),
        "root_positions": ((40, 3), "f4"),
        "smooth_root_pos": ((40, 3), "f4"),
        "global_root_heading": ((40, 2), "f4"),
        "foot_contacts": ((40, 4), "b1"),
        "fps": ((), "i8"),
        "text": ((), "U5"),
        "joint_names": ((22,), "U13"),
        "parents": ((22,), "i4"),
        "offsets": ((22, 3), "f4"),
        "local_rot_quats": ((40, 22, 4), "f4"),
    }


def test_the_arrays_agree_with_each_other(path):
    arrays = dict(np.load(path))
    local, world, joints = arrays["local_rot_mats"], arrays["global_rot_mats"], arrays["posed_joints"]
    above = arrays["parents"][1:]
    expected = Rotation.from_quat(flailing().rotations.reshape(-1, 4)).as_matrix()
    np.testing.assert_allclose(local.reshape(-1, 3, 3), expected, atol=1e-6)
    np.testing.assert_allclose(world[:, 1:], world[:, above] @ local[:, 1:], atol=1e-5)
    bones = np.einsum("tjab,jb->tja", world[:, above], arrays["offsets"][1:])
    np.testing.assert_allclose(joints[:, 1:], joints[:, above] + bones, atol=1e-5)

    names = arrays["joint_names"].tolist()
    hips = joints[:, names.index("RightUpLeg")] - joints[:, names.index("LeftUpLeg")]
    headings = np.arctan2(hips[:, 2], -hips[:, 0])
    np.testing.assert_allclose(
        arrays["global_root_heading"].T, [np.cos(headings), np.sin(headings)], atol=1e-4
    )


@pytest.mark.parametrize("fps", [20, 29.97])
def test_a_motion_comes_back_unchanged(tmp_path, fps):
    motion = flailing(fps=fps, text="tänzer\n歩く")
    motion.save(tmp_path / "clip.npz")
    loaded = Motion.load(tmp_path / "clip.npz")
    assert (loaded.fps, loaded.text, loaded.skeleton.names) == (fps, motion.text, motion.skeleton.names)
    for name in ("root_positions", "positions", "rotations", "contacts"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(motion, name))
    np.testing.assert_array_equal(loaded.skeleton.offsets, motion.skeleton.offsets)
    np.testing.assert_allclose(loaded.headings, motion.headings, atol=1e-6)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:999] + b"junk" + data[1003:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_archive_is_refused(path, damage):
    arrays = dict(np.load(path))
    np.savez(path, posed_joints=arrays.pop("posed_joints"), **arrays)  # Puts a needed array first.
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ArdyError, match=r"clip\.npz.*damaged"):
        Motion.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"offsets": None, "parents": None}, "it has no parents, offsets"),
        ({"text": np.array({}, dtype=object)}, "not a motion"),
        ({"fps": np.array("fast")}, "not a motion"),
        ({"joint_names": np.arange(22)}, "not a motion"),
        ({"foot_contacts": np.zeros((3, 4))}, "contacts must have shape"),
        ({"parents": np.zeros(22, int)}, "the root comes first"),
    ],
)
def test_an_archive_of_something_else_is_refused_in_one_line(path, change, message):
    arrays = dict(np.load(path)) | change
    np.savez(path, **{key: array for key, array in arrays.items() if array is not None})
    with pytest.raises(ArdyError, match=rf"clip\.npz.*{message}") as caught:
        Motion.load(path)
    assert "\n" not in str(caught.value)


def test_a_rigs_mapping_is_kept_and_can_be_overruled(model, tmp_path):
    names = [name.replace("LeftArm", "wing") for name in HUMANOID.names]
    mapping = {"LeftArm": "wing", "Head": "Neck"}
    rig = Rig.from_joints(names, HUMANOID.parents, HUMANOID.offsets, mapping=mapping)
    model.generate("wave", 1, seed=0, rig=rig).save(path := tmp_path / "wave.npz")
    assert Motion.load(path).skeleton.mapping == mapping
    assert Motion.load(path, mapping={"Head": "Head"}).skeleton.mapping == mapping | {"Head": "Head"}
