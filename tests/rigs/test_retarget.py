import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Motion, Rig, Skeleton
from ardy_rt.geometry.figures import figures
from ardy_rt.rigs.mapping import load_mapping
from ardy_rt.rigs.retargeting import joints_of
from ardy_train.humanoid import HUMANOID
from sample_motions import CRANE, flailing, gliding
from sample_rigs import (
    CHARACTERS,
    character,
    limb_errors,
    lopsided_character,
    slide_ratio,
    write_character,
    write_document,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*slides by")


@pytest.fixture(scope="module")
def walk(model):
    return model.generate("a person walks forward", 4, seed=0)


@pytest.fixture(scope="module", params=CHARACTERS)
def rig(request, tmp_path_factory):
    return Rig.load(write_character(tmp_path_factory.mktemp("rig"), request.param))


def assert_faithful(source, target, name=""):
    assert limb_errors(source, target).max() < 5, name
    assert slide_ratio(source, target) < 1.2, name


def lowest_toes(motion):
    return motion.positions[:, [leg.toe for leg in joints_of(motion.skeleton).legs], 1].min(axis=1)


def test_a_walk_keeps_its_limbs_its_footing_and_the_floor(walk, rig):
    carried = walk.retarget(rig)
    assert_faithful(walk, carried)
    scale = (0.57 + 0.52) / 0.84
    np.testing.assert_allclose(carried.root_positions[:, ::2], scale * walk.root_positions[:, ::2], atol=0.1)
    assert np.median(lowest_toes(carried) - 0.03) == pytest.approx(
        scale * np.median(lowest_toes(walk) - 0.025), abs=0.005
    )
    assert (carried.text, carried.fps, carried.rig) == (walk.text, walk.fps, rig)
    np.testing.assert_array_equal(carried.contacts, walk.contacts)


def test_rest_pose_bone_roll_and_scale_make_no_difference(walk, rig, tmp_path):
    """Fingers and toes lie off their bones' lines, so they show a limb's roll too."""

    def extremities(motion):
        joints = joints_of(motion.skeleton)
        fingers = [motion.skeleton.below(arm.wrist)[-1] for arm in joints.arms]
        return motion.positions[:, [*fingers, *(leg.toe for leg in joints.legs), joints.neck[-1]]]

    plain = Rig.load(write_document(tmp_path / "plain.glb", character()))
    np.testing.assert_allclose(extremities(walk.retarget(rig)), extremities(walk.retarget(plain)), atol=1e-3)


def test_the_same_skeleton_gets_the_same_motion(walk):
    np.testing.assert_allclose(walk.retarget(walk.skeleton).positions, walk.positions, atol=2e-3)


def test_a_motion_survives_the_way_there_and_back(walk, rig):
    assert (
        np.linalg.norm(walk.retarget(rig).retarget(walk.skeleton).positions - walk.positions, axis=-1).mean()
        < 0.02
    )


def test_wild_poses_stay_finite_and_arms_follow_exactly(rig):
    wild = flailing()
    assert limb_errors(wild, wild.retarget(rig))[:, 4:].max() < 0.1


@pytest.mark.parametrize(
    ("name", "twist"), [("unreal.gltf", "twist_01_lowerarm_l"), ("rigify.glb", "DEF-forearm.L.001")]
)
def test_a_twist_bone_takes_its_share_of_the_wrists_roll(tmp_path, name, twist):
    motion = gliding([(0, 0.97, 0)] * 2)
    motion.rotations[1, HUMANOID.index("LeftHand")] = Rotation.from_euler("x", 80, degrees=True).as_quat()
    carried = motion.retarget(Rig.load(write_character(tmp_path, name)))
    _, world = carried.skeleton.forward_kinematics(carried.root_positions, carried.rotations)
    before, after = Rotation.from_quat(world[:, carried.skeleton.index(twist)])
    np.testing.assert_allclose((after * before.inv()).as_rotvec(degrees=True), (40, 0, 0), atol=0.1)


def test_the_released_humanoid_is_a_source_and_the_robot_is_refused(walk, rig):
    on_core = walk.retarget(figures()["CoreSkeleton27"].skeleton)
    assert_faithful(walk, on_core)
    assert_faithful(on_core, on_core.retarget(rig))
    for skeleton in (figures()["G1Skeleton34"].skeleton, CRANE):
        with pytest.raises(ArdyError, match="the motion is not on a humanoid"):
            flailing(skeleton).retarget(rig)


def test_real_rigs_take_a_walk(walk, shared_data):
    paths = [*shared_data.glob("rigs/*.glb"), *shared_data.glob("mocap/bvh-samples/*.bvh")]
    assert len(paths) == 17
    for path in paths:
        assert_faithful(walk, walk.retarget(Rig.load(path)), path.name)


def test_real_takes_go_on_a_real_rig(shared_data):
    rig = Rig.load(shared_data / "rigs/unreal_names.glb")
    for path in shared_data.glob("mocap/bvh-samples/*.bvh"):
        take = Motion.load(path)
        carried = take.retarget(rig)
        # Its thighs are a quarter longer than its shins, and it squats.
        assert limb_errors(take, carried).max() < (7 if path.stem == "mocapbank_crlf" else 5), path.name
        assert slide_ratio(take, carried) < 1.2, path.name


def opaque_mapping():
    parts = {"Arm": 10, "ForeArm": 11, "Hand": 12, "UpLeg": 14, "Leg": 15, "Foot": 16, "ToeBase": 17}
    sided = {
        side + part: f"骨{index}<{side[0]}>" for side in ("Left", "Right") for part, index in parts.items()
    }
    return sided | {"Head": '骨"8"'}


def test_unknown_names_are_listed_and_a_mapping_settles_them(walk, tmp_path):
    path = write_document(tmp_path / "odd.glb", lopsided_character())
    with pytest.raises(
        ArdyError, match=r"odd\.glb: no joint was matched to LeftArm, .*Unmatched joints: .*骨11<L>"
    ):
        Rig.load(path)
    assert_faithful(walk, walk.retarget(Rig.load(path, mapping=opaque_mapping())))


def test_two_candidates_are_both_named(tmp_path):
    document = character("unreal")
    document["nodes"] += [{"name": "spare_lowerarm_l", "children": [len(document["nodes"]) + 1]}, {}]
    document["nodes"][1]["children"].append(len(document["nodes"]) - 2)
    document["skins"][0]["joints"].append(len(document["nodes"]) - 1)
    path = write_document(tmp_path / "three_arms.glb", document)
    with pytest.raises(ArdyError, match=r"LeftForeArm \(one of 'lowerarm_l', 'spare_lowerarm_l'\?\)"):
        Rig.load(path)
    assert "lowerarm_l" in Rig.load(path, mapping={"LeftForeArm": "lowerarm_l"}).skeleton.names


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"LeftHand": "nothing"}, "LeftHand is 'nothing', which is not among"),
        ({"LeftHand": "骨12<R>"}, "'骨12<R>' must hang from '骨11<L>'"),
        ({"Spine": "骨13<L>"}, "is not between the legs and the head"),
        ({"Tail": "骨13<L>"}, "key 'Tail' is not one of Hips"),
        ({"Head": 3}, "Head must be a joint's name"),
    ],
)
def test_a_wrong_mapping_is_explained(tmp_path, change, message):
    with pytest.raises(ArdyError, match=message):
        Rig.load(write_document(tmp_path / "odd.glb", character("opaque")), mapping=opaque_mapping() | change)


def test_swapped_sides_are_noticed(tmp_path):
    swapped = {part: name.translate(str.maketrans("LR", "RL")) for part, name in opaque_mapping().items()}
    with pytest.raises(ArdyError, match="left and right seem to be swapped"):
        Rig.load(write_document(tmp_path / "odd.glb", character("opaque")), mapping=swapped)


def test_a_mapping_file_may_be_saved_by_any_editor(tmp_path):
    path = tmp_path / "names.json"
    path.write_bytes('\ufeff{\r\n\t" leftarm": "Épaule gauche"\r\n}\r\n'.encode())
    assert load_mapping(path) == {"LeftArm": "Épaule gauche"}
    for text, message in [
        ('{"Head": "a",\n"Head": "b"}', "gives 'Head' twice"),
        ('{"Head": "a",\n}', "line 2"),
        ("[]", "a mapping pairs"),
        (" " * 2**21, "the limit is 1048576"),
    ]:
        path.write_text(text)
        with pytest.raises(ArdyError, match=rf"names\.json.*{message}"):
            load_mapping(path)


@pytest.mark.parametrize(
    "limbs",
    [
        "Bip001 {S} Clavicle,Bip001 {S} UpperArm,Bip001 {S} Forearm,Bip001 {S} Hand,"
        "Bip001 {S} Thigh,Bip001 {S} Calf,Bip001 {S} Foot,Bip001 {S} Toe0",
        "{side}_collar,{side}_shoulder,{side}_elbow,{side}_wrist,{side}_hip,{side}_knee,{side}_ankle,{side}_ball",
        "{s}Collar,{s}ShldrBend,{s}ForearmBend,{s}Hand,{s}ThighBend,{s}Shin,{s}Foot,{s}Toe",
        "a|b:{Side}Shoulder,a|b:{Side}Arm,{Side}ForeArm,{Side}Hand,{Side}Leg,{Side}Shin,{Side}Foot,{Side}Toes",
    ],
    ids=["biped", "smpl", "daz", "leg and shin"],
)
def test_other_naming_schemes(limbs):
    names = HUMANOID.names[:6]
    for limb in (limbs.split(",")[:4], limbs.split(",")[4:]):
        for side in ("Left", "Right"):
            names += [
                name.format(Side=side, side=side.lower(), S=side[0], s=side[0].lower()) for name in limb
            ]
    assert joints_of(Skeleton(names, HUMANOID.parents, HUMANOID.offsets)) == joints_of(HUMANOID)
