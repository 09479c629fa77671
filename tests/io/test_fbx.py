"""Assimp writes these files and ufbx reads them, so each checks the other. tests/blender checks both."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Motion, Rig
from ardy_rt.cli.overwriting import check_output
from ardy_rt.io import fbx
from sample_motions import flailing, gliding
from sample_rigs import character, write_document


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    flailing(frames=21, text="tänzer").save(path := tmp_path_factory.mktemp("fbx") / "clip.fbx")
    return path


def test_a_clip_comes_back(path):
    read, motion = Motion.load(path), flailing(frames=21)
    assert (read.fps, read.text, sorted(read.skeleton.names)) == (20, "tänzer", sorted(motion.skeleton.names))
    joints = [read.skeleton.index(name) for name in motion.skeleton.names]
    np.testing.assert_allclose(read.positions[:, joints], motion.positions, atol=1e-3)


def test_a_joint_in_gimbal_lock_keeps_its_rotation(tmp_path):
    angles = [(x, y, z) for x in (0, 33, -90, 170) for y in (90, -90, 89.99, -90.03) for z in (0, 58)]
    turns = Rotation.from_euler("xyz", angles, degrees=True)
    gliding([(0, 0.97, 0)] * len(turns), turns.as_quat(), fps=15).save(tmp_path / "a.fbx")
    read = Rotation.from_quat(Motion.load(tmp_path / "a.fbx").rotations[:, 0])
    assert np.degrees((read.inv() * turns).magnitude()).max() < 0.1


def test_a_character_is_a_rig_whose_mesh_follows_its_joints(path, tmp_path):
    flailing(frames=21).save(same := tmp_path / "same.glb")
    centres = []
    for file in (path, same):
        skin = Rig.load(file).contents.skin()
        centres.append(np.sort(skin.at(Motion.load(file), 20)[skin.triangles].mean(axis=1), axis=0))
    np.testing.assert_allclose(*centres, atol=1e-4)


def test_a_rig_without_a_mesh_keeps_its_own_bones(tmp_path):
    rig = Rig.load(write_document(tmp_path / "rig.glb", character("unreal", a_pose=True, scale=0.01)))
    (motion := flailing(frames=4, fps=60).retarget(rig)).save(tmp_path / "a.fbx", root="bone", name="Mine")
    read = Motion.load(tmp_path / "a.fbx", animation="mine")
    assert read.fps == 60 and read.skeleton.has_bones_of(rig.skeleton)
    np.testing.assert_allclose(read.positions[:4], motion.positions, atol=1e-3)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2]], ids=["empty", "cut"]
)
def test_a_damaged_file_is_refused_in_one_line(path, tmp_path, damage):
    (tmp_path / "a.fbx").write_bytes(damage(path.read_bytes()))
    with pytest.raises(ArdyError, match=r"a\.fbx: it is damaged or not FBX \(.+\)$"):
        Motion.load(tmp_path / "a.fbx")


def test_only_our_own_files_are_replaced_unasked(path, tmp_path):
    check_output(path, overwrite=False)
    with pytest.raises(ArdyError, match=r"cannot replace 'clip\.fbx'"):
        flailing().retarget(Rig.load(path)).save(path)
    (tmp_path / "hero.fbx").write_bytes(path.read_bytes().replace(b"(Assimp)", b"(Studio)"))
    with pytest.raises(ArdyError, match="would lose the character"):
        check_output(tmp_path / "hero.fbx", overwrite=False)


def test_the_missing_extra_is_named(path, tmp_path, monkeypatch):
    monkeypatch.setattr(fbx.util, "find_spec", lambda name: None)
    monkeypatch.setattr(fbx.metadata, "distributions", lambda name: [])
    monkeypatch.setattr(fbx.ctypes.util, "find_library", lambda name: None)
    for attempt in (Motion.load, Rig.load, lambda _: flailing().save(tmp_path / "a.fbx")):
        with pytest.raises(ArdyError, match='install ardy-rt with the extra "fbx"'):
            attempt(path)
    assert not list(tmp_path.iterdir())
