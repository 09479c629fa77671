"""Feet stay on the floor, and out of it, as the skinned mesh shows them."""

import numpy as np
import pytest

from ardy_rt import Motion, Rig
from ardy_rt.io.gltf_joints import file_of_joints
from ardy_rt.rigs.retargeting import joints_of
from ardy_train.humanoid import HUMANOID
from sample_meshes import dressed
from sample_rigs import sole_heights

pytestmark = pytest.mark.filterwarnings("ignore:.*slides by")


@pytest.fixture(scope="module")
def clips(model):
    return {prompt: model.generate(prompt, 2, seed=0) for prompt in ("walk", "run", "crouch", "jump")}


@pytest.fixture(scope="module", params=["toes", "rigid", "boot"])
def long_footed(request, tmp_path_factory):
    """Its feet are 45 cm long. They bend at the toes or do not, and a boot's heel goes with the shin."""
    names, parents, offsets = list(HUMANOID.names), HUMANOID.parents.tolist(), HUMANOID.offsets.tolist()
    for side in ("Left", "Right"):
        heel = ("Leg", (0, -0.48, -0.1)) if request.param == "boot" else ("Foot", (0, -0.06, -0.1))
        for above, offset in (heel, ("ToeBase", (0.05, 0, 0.18)), ("ToeBase", (-0.05, 0, 0.18))):
            names.append(f"marker{len(names)}")
            parents.append(HUMANOID.index(side + above))
            offsets.append(offset)
    if request.param != "toes":
        names = [name.replace("ToeBase", "Shoe") for name in names]
    document = file_of_joints(names, parents, offsets, None).document
    return Rig.load(dressed(tmp_path_factory.mktemp("rig") / "hero.glb", document))


def assert_on_the_floor(clips, rig):
    for prompt, clip in clips.items():
        motion = clip.retarget(rig)
        heights = sole_heights(rig, zip(motion.root_positions[::2], motion.rotations[::2], strict=True))
        assert heights.min() > -0.02, prompt
        assert np.median(heights[clip.contacts[::2].any(axis=1)]) < 0.02, prompt


def test_long_feet_neither_sink_nor_float(clips, long_footed):
    assert_on_the_floor(clips, long_footed)


@pytest.mark.parametrize(
    "name",
    [
        "cases/quaternius_worker.glb",
        "cases/quaternius_knight.glb",
        "cases/godot_platformer_player.glb",
        "cases/vrm1_no_skin.vrm",
        "rigs/kenney.glb",
    ],
)
def test_real_feet_neither_sink_nor_float(clips, shared_data, name):
    assert_on_the_floor(clips, Rig.load(shared_data / name))


def test_live_soles_stay_out_of_the_floor(model, long_footed):
    with model.stream("walk", rig=long_footed, realtime=False, seed=0) as stream:
        poses = (stream.advance(1 / 30) for _ in range(60))
        heights = sole_heights(long_footed, ((pose.positions[0], pose.rotations) for pose in poses))
    assert -0.02 < heights.min() <= np.median(heights) < 0.02


def test_a_long_foots_heel_lift_is_no_height_on_the_way_back(clips, long_footed):
    walk = clips["walk"]
    back = walk.retarget(long_footed).retarget(HUMANOID)
    feet = [joint for leg in joints_of(HUMANOID).legs for joint in (leg.ankle, leg.toe)]
    ours, theirs = (motion.positions[:, feet, 1].min(axis=1) for motion in (back, walk))
    assert np.abs(ours - theirs).mean() < 0.015


@pytest.mark.parametrize("axes", ["y-up", "unreal"])
def test_an_npz_retargets_as_the_motion_that_was_saved(tmp_path, clips, long_footed, axes):
    motion = clips["run"].retarget(long_footed)
    motion.save(tmp_path / "run.npz", axes=axes)
    found, expected = (each.retarget(HUMANOID) for each in (Motion.load(tmp_path / "run.npz"), motion))
    np.testing.assert_allclose(found.positions, expected.positions, atol=1e-3)
