"""Humanoids whose joints are misnamed, unnamed, missing, loose or posed."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Motion, Rig, Skeleton
from ardy_rt.rigs.retargeting import joints_of
from ardy_train.humanoid import HUMANOID
from sample_rigs import CHARACTERS, character, limb_errors, play_glb, slide_ratio, write_document

pytestmark = pytest.mark.filterwarnings("ignore:.*slides by")

MMD = "センター 上半身 上半身２ 上半身３ 首 頭 {s}肩 {s}腕 {s}ひじ {s}手首 {s}足 {s}ひざ {s}足首 {s}つま先"
SMPL = (
    "Pelvis Spine1 Spine2 Spine3 Neck Head {S}_Collar {S}_Shoulder {S}_Elbow {S}_Wrist"
    " {S}_Hip {S}_Knee {S}_Ankle {S}_Foot"
)


@pytest.fixture(scope="module")
def walk(model):
    return model.generate("a person walks forward", 3, seed=0)


def plain_joints():
    """The model's joints by name, each with its parent's name and its place in the world."""
    places, names = HUMANOID.rest_pose()[0], [*HUMANOID.names, None]
    return {name: (names[HUMANOID.parents[j]], places[j]) for j, name in enumerate(HUMANOID.names)}


def rig_of(joints, rename=lambda name: name, yaw=0, **options):
    names, turn = list(joints), Rotation.from_euler("y", yaw, degrees=True)
    parents = [names.index(parent) if parent else -1 for parent, _ in joints.values()]
    places = turn.apply([*(place for _, place in joints.values()), (0, 0, 0)])
    return Rig.from_joints([*map(rename, names)], parents, places[:-1] - places[parents], **options)


def without(*words):
    return {name: joint for name, joint in plain_joints().items() if not any(w in name for w in words)}


def named_as(scheme):
    trunk, arm, leg = np.split(scheme.split(), [6, 10])
    sides = [{"s": "左", "S": "L"}, {"s": "右", "S": "R"}]
    names = [
        *map(str, trunk),
        *(name.format(**side) for limb in (arm, leg) for side in sides for name in limb),
    ]
    return dict(zip(HUMANOID.names, names, strict=True))


def other_side(name):
    return name.replace("Left", "@").replace("Right", "Left").replace("@", "Right")


def assert_walks_as_the_model(walk, rig, rename=lambda name: name, names=HUMANOID.names, atol=3e-3):
    motion = walk.retarget(rig)
    for name in names:
        ours, theirs = motion.skeleton.index(rename(name)), HUMANOID.index(name)
        np.testing.assert_allclose(
            motion.positions[:, ours], walk.positions[:, theirs], atol=atol, err_msg=name
        )


@pytest.mark.parametrize("yaw", [0, 90, 180])
@pytest.mark.parametrize("limbs", ["all", "arms", "legs"])
def test_mirrored_names_make_no_difference(walk, yaw, limbs):
    def rename(name):
        is_leg = any(word in name for word in ("Leg", "Foot", "Toe"))
        return other_side(name) if limbs == "all" or is_leg == (limbs == "legs") else name

    assert_walks_as_the_model(walk, rig_of(plain_joints(), rename, yaw), rename)


def test_without_toes_the_knees_show_mirrored_names_and_a_mapping_overrules_them():
    joints = without("Toe")
    for side in ("Left", "Right"):
        joints[f"{side}Leg"] = (f"{side}UpLeg", joints[f"{side}Leg"][1] + (0, 0, 0.03))

    def left_hip(rig):
        return rig.skeleton.names[joints_of(rig.skeleton).legs[0].hip]

    assert left_hip(rig_of(joints, other_side)) == "RightUpLeg"
    assert left_hip(rig_of(joints, yaw=180)) == "LeftUpLeg"
    assert left_hip(rig_of(joints, other_side, mapping={"LeftUpLeg": "LeftUpLeg"})) == "LeftUpLeg"


def test_without_toes_or_bent_knees_the_feet_show_mirrored_names(walk, tmp_path):
    """By their skin, or by their End Sites."""
    joints = without("Toe")
    skeleton = rig_of(joints).skeleton
    mirrored = Skeleton([*map(other_side, skeleton.names)], skeleton.parents, skeleton.offsets)
    still = Motion(mirrored, 20, mirrored.offsets[:1], mirrored.rest_rotations[None], np.ones((1, 4)))
    for name in ("hero.glb", "hero.bvh"):
        still.save(tmp_path / name)
        assert_walks_as_the_model(
            walk, Rig.load(tmp_path / name), other_side, ["LeftHand", "Head"], atol=0.05
        )


@pytest.mark.parametrize("scheme", [MMD, SMPL], ids=["mmd", "smpl"])
def test_every_joint_is_driven_under_other_names(walk, scheme):
    rig = rig_of(plain_joints(), named_as(scheme).get)
    assert set(joints_of(rig.skeleton).driven()) == set(range(22))
    assert_walks_as_the_model(walk, rig, named_as(scheme).get)


def test_an_mmd_models_d_bones_walk_and_its_ik_bones_are_left_out(walk):
    names = named_as(MMD)
    joints = {"全ての親": (None, np.zeros(3))}
    joints |= {
        names[name]: (names.get(above, "全ての親"), at) for name, (above, at) in plain_joints().items()
    }
    joints["下半身"] = ("センター", joints["上半身"][1])
    for side, sign in (("左", 1), ("右", -1)):
        hip, knee, ankle, toe, elbow, wrist = (
            joints[side + part][1] for part in ("足", "ひざ", "足首", "つま先", "ひじ", "手首")
        )
        own = {"足": ("下半身", hip), "足D": ("下半身", hip), "足IK親": ("全ての親", ankle)}
        below = {"ひざD": ("足D", knee), "足首D": ("ひざD", ankle), "足先EX": ("足首D", toe)}
        below |= {"足ＩＫ": ("足IK親", ankle), "つま先ＩＫ": ("足ＩＫ", toe)}
        below |= {"手捩": ("ひじ", (elbow + wrist) / 2), "手首": ("手捩", wrist)}
        for at, (above, name) in enumerate([("手首", "中指１"), ("中指１", "中指２"), ("中指２", "中指先")]):
            below[name] = (above, wrist + np.array([sign * (0.09 + 0.03 * at), 0, 0]))
        own |= {name: (side + above, at) for name, (above, at) in below.items()}
        joints |= {side + name: joint for name, joint in own.items()}
    rig = rig_of(joints)
    assert_walks_as_the_model(walk, rig, names.get)
    assert_walks_as_the_model(walk, rig, lambda name: names[name] + "D", ["LeftLeg", "RightFoot"])
    assert "左足ＩＫ" not in rig.skeleton.names
    assert abs(walk.retarget(rig).rotations[0, rig.skeleton.index("左中指２"), 3]) < 0.99


@pytest.mark.parametrize("foot", ["{side}Foot", "foot_ik.{S}"])
def test_feet_and_hands_that_hang_from_the_root_follow_their_limbs(model, walk, tmp_path, foot):
    joints = {"Root": (None, np.zeros(3)), **without("Toe"), "Hips": ("Root", HUMANOID.offsets[0])}
    for side in ("Left", "Right"):
        joints[f"{side}Control"] = ("Root", np.array([0.3, 0, 0]))
        joints[f"Knee.{side[0]}"] = ("Root", joints[f"{side}Leg"][1] + (0, 0, 0.5))
        joints[foot.format(side=side, S=side[0])] = (f"{side}Control", joints.pop(f"{side}Foot")[1])
        joints[f"{side}Hand"] = ("Root", joints[f"{side}Hand"][1])
    rig, expected = rig_of(joints), walk.retarget(rig_of(without("Toe")))
    walk.retarget(rig).save(tmp_path / "out.glb")
    played, left_foot = play_glb(tmp_path / "out.glb"), foot.format(side="Left", S="L")
    for ours, theirs in ((left_foot, "LeftFoot"), ("RightHand", "RightHand")):
        np.testing.assert_allclose(
            played[ours][0], expected.positions[0, expected.skeleton.index(theirs)], atol=1e-4
        )
        assert (
            np.linalg.norm(played[ours][-1] - expected.positions[-1, expected.skeleton.index(theirs)]) < 1e-3
        )
    with model.stream("walk", rig=rig, realtime=False, seed=0) as stream:
        knee, ankle = stream.advance(1).positions[
            [rig.skeleton.index(name) for name in ("LeftLeg", left_foot)]
        ]
    assert np.linalg.norm(knee - ankle) == pytest.approx(0.42, abs=1e-3)
    assert ankle[1] < knee[1]


@pytest.mark.parametrize("missing", [("Head",), ("Head", "Neck"), ("Hand",), ("Head", "Neck", "Hand", "Toe")])
def test_a_head_and_hands_are_optional(walk, missing):
    joints = without(*missing)
    rig = rig_of(joints)
    assert_walks_as_the_model(walk, rig, names=joints, atol=0.02 if "Toe" in missing else 3e-3)
    assert limb_errors(walk, walk.retarget(rig).retarget(HUMANOID))[:, [0, 1, 2, 3, 4, 6]].max() < 3


def test_a_head_and_hands_of_any_name_are_found(walk):
    def rename(name):
        return name.replace("Head", "Skull").replace("Hand", "Paw")

    assert joints_of(rig_of(plain_joints(), rename).skeleton) == joints_of(rig_of(plain_joints()).skeleton)
    assert joints_of(rig_of(without("Head", "Neck"), mapping={"Head": "Spine2"}).skeleton).neck == []


def test_a_forearm_without_a_hand_is_straightened_by_its_own_axes(walk):
    skeleton = rig_of(without("Hand")).skeleton
    elbow, bent = skeleton.index("LeftForeArm"), skeleton.rest_rotations.copy()
    bent[elbow] = Rotation.from_euler("y", -40, degrees=True).as_quat()
    np.testing.assert_allclose(
        walk.retarget(skeleton.with_rest(skeleton.offsets[0], bent)).rotations[:, elbow],
        walk.rotations[:, HUMANOID.index("LeftForeArm")],
        atol=1e-3,
    )


def nameless(skeleton):
    names = [f"Bone.{joint:03}" for joint in range(len(skeleton))]
    return Skeleton(names, skeleton.parents, skeleton.offsets, rest_rotations=skeleton.rest_rotations)


def assert_found_by_shape(skeleton, name=""):
    ours, theirs = (
        [(arm.shoulder, arm.elbow) for arm in joints.arms] + [(leg.hip, leg.knee) for leg in joints.legs]
        for joints in (joints_of(nameless(skeleton)), joints_of(skeleton))
    )
    assert ours == theirs, name


@pytest.mark.parametrize("name", list(CHARACTERS)[:4])
def test_unnamed_joints_are_found_by_shape(tmp_path, name):
    skeleton = Rig.load(write_document(tmp_path / name, character(**CHARACTERS[name]))).skeleton
    assert joints_of(nameless(skeleton)) == joints_of(skeleton)


@pytest.mark.parametrize("yaw", [0, 90, 180])
def test_wings_pigtails_and_a_tail_are_not_taken_for_limbs(walk, yaw):
    joints = plain_joints()
    extras = [("Head", (0.05, -0.25, -0.05)), ("Spine2", (0.35, 0.1, -0.15)), ("Hips", (0.02, -0.12, -0.1))]
    for index, (above, step) in enumerate(extras):
        for sign in (1, -1):
            parent = above
            for link in range(4):
                name = f"{index} {sign} {link}"
                joints[name], parent = (parent, joints[parent][1] + np.multiply(step, (sign, 1, 1))), name
    numbers = {name: f"Bone.{joint}" for joint, name in enumerate(joints)}
    assert_walks_as_the_model(walk, rig_of(joints, numbers.get, yaw), numbers.get)


def test_what_is_not_shaped_like_a_human_is_refused():
    joints = {"0": (None, np.array([0, 1.0, 0])), "1": ("0", np.array([0, 1.05, 0.9]))}
    for limb, (above, sign) in enumerate([("0", 1), ("0", -1), ("1", 1), ("1", -1)]):
        for link, height in enumerate((0.95, 0.5, 0.1)):
            joints[f"{limb}.{link}"] = (above, np.array([0.15 * sign, height, 0.9 * (limb > 1)]))
            above = f"{limb}.{link}"
    with pytest.raises(ArdyError, match="no joint was matched to LeftArm"):
        rig_of(joints)


def test_real_skeletons_are_found_without_their_names(shared_data):
    paths = [*shared_data.glob("rigs/*.glb"), *shared_data.glob("mocap/bvh-samples/*.bvh")]
    paths += [shared_data / "cases" / name for name in ("quaternius_worker.glb", "cryptovoxels.vrm")]
    for path in paths:
        assert_found_by_shape(Rig.load(path).skeleton, path.name)


@pytest.mark.parametrize("seed", range(4))
def test_a_posed_rest_frame_gives_nearly_the_same_walk(walk, seed):
    random, posed = np.random.default_rng(seed), HUMANOID.rest_rotations.copy()
    for name in ("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head"):
        angles = random.choice([-1, 1]) * random.uniform((4, 1), (10, 4))
        posed[HUMANOID.index(name)] = Rotation.from_euler("yz", angles, degrees=True).as_quat()
    for name, angles in {"LeftArm": (50, -60, 0), "LeftForeArm": (0, 0, -70)}.items():
        posed[HUMANOID.index(name)] = Rotation.from_euler("xzy", angles, degrees=True).as_quat()
    motion = walk.retarget(HUMANOID.with_rest(HUMANOID.offsets[0], posed))
    assert np.linalg.norm(motion.positions - walk.positions, axis=-1).max() < 0.03
    ours, theirs = (
        each.skeleton.forward_kinematics(each.root_positions, each.rotations)[1] for each in (motion, walk)
    )
    for name in ("Head", "LeftHand"):
        assert np.abs((ours * theirs)[:, HUMANOID.index(name)].sum(axis=-1)).min() > np.cos(
            np.radians(3) / 2
        ), name


def test_a_real_posed_frame_walks_with_square_and_level_shoulders(walk, shared_data):
    def twist_and_tilt(motion):
        joints = joints_of(motion.skeleton)
        shoulders, hips = (
            np.diff(motion.positions[:, pair[::-1]], axis=1)[:, 0]
            for pair in ([arm.shoulder for arm in joints.arms], [leg.hip for leg in joints.legs])
        )
        twists = np.arctan2(shoulders[:, 2], shoulders[:, 0]) - np.arctan2(hips[:, 2], hips[:, 0])
        return np.degrees([twists.mean(), np.arctan2(shoulders[:, 1], shoulders[:, 0]).mean()])

    motion = walk.retarget(Rig.load(shared_data / "cases/ruby_bip001_nodes.glb"))
    np.testing.assert_allclose(twist_and_tilt(motion), twist_and_tilt(walk), atol=2)


@pytest.mark.parametrize(
    "name",
    ["godot_platformer_player.glb", "quaternius_knight.glb", "cesiumman.glb", "mmd_names.glb", "no_head.bvh"],
)
def test_real_characters_walk_the_way_that_they_face(walk, shared_data, name):
    rig = Rig.load(shared_data / "cases" / name)
    motion = walk.retarget(rig)
    assert limb_errors(walk, motion).mean() < 2
    assert slide_ratio(walk, motion) < 1.2
    if name.endswith(".glb"):
        skin, ankle = rig.contents.skin(), joints_of(rig.skeleton).legs[0].ankle
        foot = skin.weights_of(rig.skeleton.below(ankle)) > 0.5
        assert (
            np.mean([skin.at(motion, t)[foot, 2].mean() - motion.positions[t, ankle, 2] for t in range(9)])
            > 0
        )
