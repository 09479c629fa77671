import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, Motion, Rig, Waypoint
from ardy_rt.cli import main
from ardy_rt.models.released.random_checkpoint import write_random_checkpoint
from ardy_rt.rigs.retargeting import legs_of
from released_models import small_config
from sample_rigs import play_glb, read_glb, write_character


def accelerations(positions):
    return np.linalg.norm(np.diff(positions.astype(float), 2, axis=0), axis=-1).mean(axis=1)


def assert_seamless(positions):
    """For a loop that does not turn."""
    travel = positions[-1, 0] - positions[0, 0]
    np.testing.assert_allclose(positions[-1] - travel, positions[0], atol=1e-4)
    assert abs(travel[1]) < 1e-4
    rough = accelerations(np.vstack([positions, positions[1:2] + travel]))
    assert rough[-1] <= rough[:-1].max()


def foot_steps(motion):
    """How far the slower of a foot's planted points goes along the ground in each frame."""
    feet = motion.positions[:, [joint for leg in legs_of(motion.skeleton) for joint in leg[2:]], ::2]
    steps = np.linalg.norm(np.diff(feet, axis=0), axis=-1)
    slower = np.where(motion.contacts[1:] & motion.contacts[:-1], steps, np.inf).reshape(-1, 2).min(axis=1)
    return slower[slower < np.inf]


@pytest.fixture(scope="module")
def walk(model):
    return model.generate("walk", 2.2, loop=True, seed=0)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig.load(write_character(tmp_path_factory.mktemp("rig"), "rigify.glb"))


@pytest.mark.parametrize("action", ["run", "idle", "dance", "sit", "punch_left"])
def test_a_loop_ends_as_it_starts_on_planted_feet(model, action):
    loop = model.generate(action, 3, loop=True, seed=1, position=(2, -1), heading=np.pi / 2)
    assert loop.is_loop
    assert 2 < loop.duration < 4.5
    assert_seamless(loop.positions)
    np.testing.assert_array_equal(loop.contacts[0], loop.contacts[-1])
    np.testing.assert_allclose(loop.root_positions[0, ::2], (2, -1), atol=1e-4)
    x, _, z = loop.root_positions[-1] - loop.root_positions[0]
    assert abs(z) < 1e-3
    assert x > 5 if action == "run" else abs(x) < 1e-3
    plain = model.generate(action, 12, seed=1).trim(4)
    assert foot_steps(loop).mean() < foot_steps(plain).mean() + 1e-3
    assert action != "sit" or loop.root_positions[:, 1].max() < 0.75


def test_a_short_loop_is_still_a_whole_cycle(model):
    walk, throw = (model.generate(action, 0.3, loop=True, seed=0) for action in ("walk", "throw"))
    assert 0.9 < walk.duration < 1.4
    hand = model.skeleton.index("RightHand")
    looped, plain = (
        np.ptp(each.positions[:, hand], axis=0)
        for each in (throw, model.generate("throw", 4, seed=0).trim(2))
    )
    assert (looped > 0.7 * plain).all()


def test_a_loop_that_turns_goes_on_turning_or_stays_put(model, tmp_path):
    loop = model.generate("walk_left", 2, loop=True, seed=0)
    twice = loop.join(loop, blend_seconds=0)
    assert np.ptp(np.unwrap(twice.headings)) > 1
    rough = accelerations(twice.positions)
    assert rough[len(loop) - 2] < rough.max()
    loop.save(tmp_path / "still.npz", root="in-place")
    assert_seamless(Motion.load(tmp_path / "still.npz").positions)
    loop.save(tmp_path / "bone.glb", root="bone")
    np.testing.assert_allclose(play_glb(tmp_path / "bone.glb")["Head"], loop.positions[:, 5], atol=1e-3)


@pytest.mark.parametrize("root", ["hips", "in-place", "bone"])
@pytest.mark.parametrize("rate", [None, 12.5, 29.97, 60])
def test_a_loop_on_a_rig_stays_one_in_a_file(walk, rig, tmp_path, rate, root):
    walk.retarget(rig).save(tmp_path / "walk.glb", rate=rate, root=root)
    places = play_glb(tmp_path / "walk.glb")
    positions = np.stack([places[name] for name in rig.skeleton.names], axis=1)
    assert len(positions) - 1 == round((len(walk) - 1) * (rate or 20) / 20)
    assert_seamless(positions)
    assert (np.linalg.norm(positions[-1, 0] - positions[0, 0]) < 1e-4) == (root == "in-place")


def test_feet_go_back_at_a_steady_speed_in_place(walk, tmp_path):
    walk.save(tmp_path / "walk.npz", root="in-place")
    still = Motion.load(tmp_path / "walk.npz")
    assert still.is_loop
    carried = np.diff(walk.positions - still.positions, axis=0)
    np.testing.assert_allclose(carried, np.broadcast_to(carried[0, 0], carried.shape), atol=1e-4)


@pytest.mark.parametrize("extension", [".glb", ".vrma"])
def test_a_saved_loop_is_retargeted_as_a_loop(model, rig, tmp_path, extension):
    loop = model.generate("walk", 1.2, loop=True, seed=0)
    loop.save(path := tmp_path / f"walk{extension}")
    Motion.load(path).retarget(rig).save(tmp_path / "again.glb")
    again = Motion.load(tmp_path / "again.glb")
    assert (again.is_loop, len(again)) == (True, len(loop))
    assert_seamless(again.positions)


def test_a_robots_loop_closes_in_its_rows(tmp_path):
    write_random_checkpoint(tmp_path / "g1", small_config("G1Skeleton34"))
    ardy_rt.load(tmp_path / "g1", backend="cpu").generate(None, 1, loop=True, seed=0, steps=1).save(
        tmp_path / "loop.csv", rate=33
    )
    rows = np.loadtxt(tmp_path / "loop.csv", delimiter=",")
    np.testing.assert_allclose(np.cos(rows[-1, 7:] - rows[0, 7:]), 1, atol=1e-6)
    assert rows[-1, 2] == pytest.approx(rows[0, 2], abs=1e-4)


def test_what_cannot_loop_is_refused(model):
    with pytest.raises(ArdyError, match="no constraints"):
        model.generate("walk", loop=True, constraints=[Waypoint(1, (0, 1))])
    with pytest.raises(ArdyError, match="no timeline or sequence"):
        model.generate([(0, "walk"), (1, "run")], loop=True)
    with pytest.raises(ArdyError, match="at least 5 frames"):
        model.generate("walk", 0.1).loop()


def test_the_command_line_names_a_loop_and_takes_any_number_as_a_place(tmp_path, capsys):
    first = tmp_path / "first.glb"
    command = ["generate", "run", "--loop", "--duration", "1", "--name", "Run_Fwd", "-o"]
    assert main([*command, str(first), "--position", "-1e3", "-5.", "--heading", "-1e-1"]) == 0
    assert [each["name"] for each in read_glb(first)[0]["animations"]] == ["Run_Fwd"]
    np.testing.assert_allclose(play_glb(first)["Hips"][0, ::2], (-1000, -5), atol=1e-3)
    assert main([*command, str(tmp_path / "second.glb"), "--rig", str(first)]) == 1
    assert "already has a clip named 'Run_Fwd'" in capsys.readouterr().err
    assert main([*command, str(tmp_path / "run.bvh")]) == 1


def test_trimmed_parts_join_up_again(walk):
    first, second = walk.trim(end=1), walk.trim(1)
    assert (len(first), first.is_loop) == (21, False)
    whole = first.join(second, blend_seconds=0)
    np.testing.assert_allclose(whole.positions, walk.positions, atol=1e-4)
    np.testing.assert_array_equal(whole.contacts, walk.contacts)
    with pytest.raises(ArdyError, match="cannot keep 2 to 1 s"):
        walk.trim(2, 1)


def test_a_join_has_no_jump_across_places_rates_and_skeletons(model, walk, rig):
    run = model.generate("run", 3, seed=0, position=(9, 9), heading=2).trim(1)
    joined = walk.retarget(rig).join(run.resampled(30))
    assert (joined.rig, joined.text, len(joined)) == (rig, "walk; run", len(walk) + len(run) - 1 + 1)
    rough = accelerations(joined.positions)
    assert rough[len(walk) - 3 : len(walk) + 8].max() < 1.2 * rough[len(walk) + 8 :].max()
    assert joined.root_positions[-1, 2] > 7


@pytest.mark.parametrize("is_rigged", [False, True])
def test_a_mirror_image_swaps_the_sides(model, rig, is_rigged):
    kick = model.generate("kick with the left leg", 2, seed=0, heading=0.5, rig=rig if is_rigged else None)
    image, (left, right) = kick.mirror(), legs_of(kick.skeleton)
    np.testing.assert_allclose(image.positions[:, right], kick.positions[:, left] * (-1, 1, 1), atol=1e-4)
    np.testing.assert_array_equal(image.contacts[:, 2:], kick.contacts[:, :2])
    np.testing.assert_allclose(image.mirror().positions, kick.positions, atol=1e-4)
    assert (image.text, image.rig) == ("kick with the right leg", kick.rig)
