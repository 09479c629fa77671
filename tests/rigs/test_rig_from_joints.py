"""Rigs from joints that a program holds in memory."""

import numpy as np
import pytest

from ardy_rt import ArdyError, Rig
from ardy_rt.preview.renderer import Renderer
from sample_rigs import play_glb


def test_joints_in_any_order_make_a_rig_that_can_be_saved(model, tmp_path):
    own, clip = model.skeleton, model.generate("walk", 1, seed=0)
    last = len(own) - 1
    parents = [last - parent if parent >= 0 else -1 for parent in own.parents[::-1]]
    rig = Rig.from_joints(own.names[::-1], parents, 2 * own.offsets[::-1])
    motion = clip.retarget(rig)
    motion.save(tmp_path / "walk.glb")
    played = play_glb(tmp_path / "walk.glb")
    for name in ("Head", "LeftFoot", "RightHand"):
        np.testing.assert_allclose(played[name][:-1], 2 * clip.positions[:, own.index(name)], atol=0.03)


def test_a_mesh_moves_with_the_joints_that_it_is_weighted_to(model):
    own, names = model.skeleton, ["Head", "LeftFoot", "RightHand"]
    joints = [own.index(name) for name in names]
    points, weights = own.rest_pose()[0][joints], 3 * np.eye(len(own))[joints]
    rig = Rig.from_joints(own.names, own.parents, own.offsets, mesh=(points, [[0, 1, 2]], weights))
    motion = model.generate("walk", 1, seed=0, rig=rig)
    wanted = motion.positions[-1, [rig.skeleton.index(name) for name in names]]
    np.testing.assert_allclose(rig.contents.skin().at(motion, -1), wanted, atol=1e-4)
    for mesh, message in (
        ((points, [[0, 1, 3]], weights), "3 points"),
        ((points, [[0, 1, 2]], 0 * weights), "weight"),
    ):
        with pytest.raises(ArdyError, match=message):
            Rig.from_joints(own.names, own.parents, own.offsets, mesh=mesh)


@pytest.mark.parametrize(
    ("names", "parents", "message"),
    [
        ("aa", [-1, 0], "a name of its own"),
        ("ab", [-1, 2], "index of one of the 2 joints"),
        ("ab", [-1], "parents must be"),
        ("ab", [1, 0], "form a loop"),
    ],
)
def test_bad_joints_are_refused(names, parents, message):
    with pytest.raises(ArdyError, match=message):
        Rig.from_joints(list(names), parents, np.ones((2, 3)))


@pytest.mark.parametrize("loop", [False, True])
def test_a_motion_in_place_stays_on_its_rig_and_by_the_origin(model, loop):
    own = model.skeleton
    rig = Rig.from_joints(own.names, own.parents, own.offsets)
    motion = model.generate("walk", 2, seed=0, rig=rig, loop=loop)
    still = motion.in_place()
    assert (still.rig, still.is_loop) == (rig, loop)
    assert np.abs(still.root_positions[:, ::2]).max() < 0.13
    np.testing.assert_allclose(still.positions[..., 1], motion.positions[..., 1], atol=1e-4)


def test_a_rig_with_only_its_feet_is_previewed_as_the_mannequin(model):
    own = model.skeleton
    joints = [own.index(name) for name in ("LeftFoot", "LeftToeBase", "RightFoot")]
    mesh = own.rest_pose()[0][joints], [[0, 1, 2]], np.eye(len(own))[joints]
    rig = Rig.from_joints(own.names, own.parents, own.offsets, mesh=mesh)
    motion = model.generate("walk", 1, seed=0, rig=rig)
    picture = Renderer(motion).render(5)
    motion.rig = None
    assert picture == Renderer(motion).render(5)
