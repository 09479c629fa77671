import numpy as np
import pytest

from ardy_rt import Motion, Rig, Skeleton
from ardy_rt._core import fingers_of
from ardy_rt.rigs.retargeting import joints_of
from sample_rigs import play_glb

PROMPTS = [(0, "stand still"), (1, "box"), (3, "wave_right")]


def with_fingers(body, pattern, palm_bones):
    """The model's skeleton, with straight fingers of three joints and a tip."""
    names, parents, offsets = list(body.names), body.parents.tolist(), body.offsets.tolist()
    for side, sign in (("Left", 1), ("Right", -1)):
        for digit, finger in enumerate(["Thumb", "Index", "Middle", "Ring", "Pinky"]):
            steps = [(0.09, 0, 0.05 - 0.02 * digit), (0.04, 0, 0), (0.025, 0, 0), (0.02, 0, 0)]
            if digit == 0:
                steps = [(0.025, -0.01, 0.025)] * 4
            elif palm_bones:
                steps[:1] = np.outer([0.3, 0.7], steps[0])
            for place, (x, y, z) in enumerate(steps):
                parents.append(len(names) - 1 if place else body.index(f"{side}Hand"))
                names.append(pattern.format(side=side, finger=finger, digit=digit, place=place + 1))
                offsets.append((sign * x, y, z))
    return Skeleton(names, parents, offsets)


@pytest.fixture(scope="module")
def rig(model, tmp_path_factory):
    skeleton, path = (
        with_fingers(model.skeleton, "{side}Hand{finger}{place}", False),
        tmp_path_factory.mktemp("rig"),
    )
    Motion(skeleton, 20, skeleton.offsets[:1], skeleton.rest_rotations[None], np.ones((1, 4))).save(
        path / "hero.glb"
    )
    return Rig.load(path / "hero.glb")


def openness(skeleton, positions):
    """[T, 2]: how far the last finger's end is from each wrist, as a share of that distance at rest."""
    ends = [(arm.wrist, fingers_of(skeleton, arm)[-1].joints[-1]) for arm in joints_of(skeleton).arms]
    posed, rest = (
        np.linalg.norm(np.diff(each[..., ends, :], axis=-2), axis=-1)
        for each in (positions, skeleton.rest_pose()[0])
    )
    return (posed / rest)[..., 0]


def assert_relaxed_then_fists_then_one_open(shares):
    assert (shares[10] > 0.9).all()
    assert (shares[50] < 0.7).all()
    assert shares[-1, 1] > shares[-1, 0] + 0.02
    assert np.abs(np.diff(shares, axis=0)).max() < 0.5 * np.ptp(shares)


@pytest.mark.parametrize(
    ("pattern", "palm_bones"),
    [("{side}Hand{finger}{place}", True), ("Bip01 {side} Finger{digit}{place}", False)],
)
def test_fingers_curl_into_the_palm_as_each_action_asks(model, pattern, palm_bones):
    skeleton = with_fingers(model.skeleton, pattern, palm_bones)
    motion = model.generate(PROMPTS, 4, seed=0).retarget(skeleton)
    assert_relaxed_then_fists_then_one_open(openness(skeleton, motion.positions))
    motion.rotations[:, : len(model.skeleton)] = (0, 0, 0, 1)
    fist = skeleton.forward_kinematics(np.zeros((1, 3)), motion.rotations[50:51])[0][0]
    for arm in joints_of(skeleton).arms:
        for finger in fingers_of(skeleton, arm)[1:]:
            knuckle, middle, _ = fist[finger.joints] - fist[arm.wrist]
            np.testing.assert_allclose([abs(knuckle[0]), knuckle[1], middle[1]], (0.09, 0, -0.04), atol=2e-3)


@pytest.mark.parametrize("name", ["unreal_names", "rigify_names", "kenney"])
def test_saved_characters_have_their_hands_keyed(model, shared_data, tmp_path, name):
    rig = Rig.load(shared_data / "rigs" / f"{name}.glb")
    motion = model.generate(PROMPTS, 4, seed=0, rig=rig)
    motion.save(tmp_path / "out.glb")
    places = play_glb(tmp_path / "out.glb")
    positions = np.stack([places[joint][: len(motion)] for joint in rig.skeleton.names], axis=1)
    assert_relaxed_then_fists_then_one_open(openness(rig.skeleton, positions))
    np.testing.assert_allclose(
        openness(rig.skeleton, motion.mirror().positions),
        openness(rig.skeleton, positions)[:, ::-1],
        atol=0.02,
    )


def test_live_hands_are_those_of_the_recording(model, rig):
    with model.stream(PROMPTS, seed=0, realtime=False, rig=rig) as stream:
        stream.start_recording()
        live = openness(rig.skeleton, np.array([stream.advance(dt).positions for dt in [0] + [0.05] * 79]))
        recording = stream.stop_recording()
    assert_relaxed_then_fists_then_one_open(live)
    np.testing.assert_allclose(openness(rig.skeleton, recording.positions)[:80], live, atol=1e-3)


def test_hands_last_through_a_file_and_can_be_left_alone(model, rig, tmp_path):
    model.generate("box", 1, seed=0).save(tmp_path / "box.npz", rate=30)
    box = Motion.load(tmp_path / "box.npz")
    assert (openness(rig.skeleton, box.retarget(rig).positions) < 0.7).all()
    np.testing.assert_allclose(
        openness(rig.skeleton, box.retarget(Rig.load(rig.path, fingers=False)).positions), 1, atol=1e-4
    )
