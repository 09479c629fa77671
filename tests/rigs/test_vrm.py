"""VRM avatars and .vrma files, as three-vrm plays them."""

import numpy as np
import pytest

from ardy_rt import ArdyError, Motion, Rig
from ardy_rt.cli import main
from other_readers import play_in_three_vrm, validate
from sample_motions import CRANE, flailing
from sample_rigs import character, write_character, write_document

AVATARS = ["cryptovoxels.vrm", "vrm1_no_skin.vrm"]


@pytest.fixture(scope="module")
def walk(model):
    return model.generate([(0, "walk"), (1, "punch")], 2, seed=0, heading=0.5)


def assert_plays(found, motion, atol):
    for bone, joint in motion.rig.contents.human_bones.items():
        np.testing.assert_allclose(found[bone], motion.positions[:, joint], atol=atol, err_msg=bone)


def test_three_vrm_plays_both_versions_of_real_avatars_facing_the_right_way(tmp_path, shared_data, walk):
    motions, pairs = [], []
    for name in AVATARS:
        motion = walk.retarget(Rig.load(avatar := shared_data / "cases" / name))
        motion.save(animation := tmp_path / f"{name}a")
        motion.save(tmp_path / name, root="bone")
        motions += [motion, motion]
        pairs += [(avatar, animation), (tmp_path / name, "-")]
    for found, motion in zip(play_in_three_vrm(pairs), motions, strict=True):
        assert_plays(found, motion, 1e-3)
    assert validate(animation)["issues"]["numErrors"] == 0


def test_a_vrma_from_any_humanoid_plays_on_any_avatar(tmp_path, walk):
    walk.save(tmp_path / "plain.vrma", name="Walk")
    walk.retarget(Rig.load(write_character(tmp_path, "rigify.glb"))).save(tmp_path / "a-pose.vrma")
    avatars = [
        write_document(tmp_path / f"{version}.vrm", character("opaque", vrm=version)) for version in (0, 1)
    ]
    pairs = list(zip(avatars, (tmp_path / "plain.vrma", tmp_path / "a-pose.vrma"), strict=True))
    for found, avatar in zip(play_in_three_vrm(pairs), avatars, strict=True):
        expected = walk.retarget(Rig.load(avatar))
        for bone, joint in expected.rig.contents.human_bones.items():
            gaps = (found[bone] - found["hips"]) - (expected.positions[:, joint] - expected.root_positions)
            assert np.linalg.norm(gaps, axis=1).max() < 0.08, bone
        # A player scales the travel by the hips' height, and we by the legs' length.
        np.testing.assert_allclose(found["hips"], expected.root_positions, rtol=0.05, atol=0.05)


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("extension", [".vrm", ".glb"])
def test_a_saved_avatar_loads_going_the_way_that_it_went(tmp_path, walk, version, extension):
    motion = walk.retarget(Rig.load(write_document(tmp_path / "hero.vrm", character("opaque", vrm=version))))
    motion.save(path := tmp_path / f"walk{extension}")
    loaded = Motion.load(path)
    np.testing.assert_allclose(loaded.positions[: len(motion)], motion.positions, atol=1e-4)
    np.testing.assert_allclose(loaded.headings[: len(motion)], motion.headings, atol=0.1)


def test_only_a_humanoid_makes_a_vrma(tmp_path):
    with pytest.raises(ArdyError, match=r"only a humanoid's motion can be saved as \.vrma"):
        flailing(CRANE).save(tmp_path / "a.vrma")


@pytest.mark.filterwarnings("default")
def test_the_command_line_leads_to_the_file_that_plays(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["generate", "walk", "--duration", "1", "--rig", str(write_character(tmp_path, "new.vrm"))]
    for _ in range(2):
        assert main(command) == 0
    assert [path.name for path in (tmp_path / "outputs").iterdir()] == ["output.vrma"]
    assert main([*command, "-o", "walk.vrm"]) == 0
    assert "save it as .vrma" in capsys.readouterr().err
    write_document(tmp_path / "theirs.vrma", character())
    assert main([*command, "-o", "theirs.vrma"]) == 1
    assert "would lose" in capsys.readouterr().err
