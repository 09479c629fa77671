import json
import struct

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import Skeleton
from ardy_rt.geometry.anatomy import find_anatomy
from ardy_rt.preview.mannequin import build_mannequin
from ardy_rt.preview.mesh import build_mesh
from ardy_train.humanoid import HUMANOID
from other_readers import validate
from sample_motions import CRANE, LONE_JOINT, flailing, gliding, published_skeleton


@pytest.fixture(params=["humanoid", "crane", "lone joint", "core27", "g1_34"])
def skeleton(request):
    own = {"humanoid": HUMANOID, "crane": CRANE, "lone joint": LONE_JOINT}
    if request.param in own:
        return own[request.param]
    return published_skeleton(request.getfixturevalue("shared_data"), request.param)


class Player:
    """Evaluates a .glb by the glTF specification alone."""

    def __init__(self, motion, folder):
        motion.save(folder / "clip.glb")
        data = (folder / "clip.glb").read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.document, self.binary = json.loads(data[20 : 20 + length]), data[28 + length :]
        (self.skin,), (self.animation,) = self.document["skins"], self.document["animations"]

    def array(self, index):
        accessor = self.document["accessors"][index]
        dtype = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
        start = self.document["bufferViews"][accessor["bufferView"]]["byteOffset"]
        return np.frombuffer(self.binary, dtype, accessor["count"] * width, start).reshape(-1, width)

    def joint_matrices(self, frame):
        nodes = [dict(node) for node in self.document["nodes"]]
        for channel in self.animation["channels"]:
            values = self.array(self.animation["samplers"][channel["sampler"]]["output"])
            nodes[channel["target"]["node"]][channel["target"]["path"]] = values[frame].tolist()
        world, pending = {}, [(index, np.eye(4)) for index in self.document["scenes"][0]["nodes"]]
        for index, above in pending:
            local = np.eye(4)
            local[:3, :3] = Rotation.from_quat(nodes[index].get("rotation", (0, 0, 0, 1))).as_matrix()
            local[:3, 3] = nodes[index].get("translation", 0)
            world[index] = above @ local
            pending += [(child, world[index]) for child in nodes[index].get("children", [])]
        return np.array([world[index] for index in self.skin["joints"]])

    def vertices(self, frame):
        """Skinned world positions for each material."""
        binds = self.array(self.skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        matrices = self.joint_matrices(frame) @ binds
        skinned = {}
        for primitive in self.document["meshes"][0]["primitives"]:
            at = {name: self.array(index) for name, index in primitive["attributes"].items()}
            blended = np.einsum("vk,vkab->vab", at["WEIGHTS_0"], matrices[at["JOINTS_0"]])
            positions = np.einsum("vab,vb->va", blended[:, :3, :3], at["POSITION"]) + blended[:, :3, 3]
            skinned[self.document["materials"][primitive["material"]]["name"]] = positions
        return skinned


@pytest.mark.parametrize(("frames", "text"), [(40, 'a "walk"\n歩く'), (1, "")])
def test_khronos_validator_has_nothing_to_say(tmp_path, skeleton, frames, text):
    flailing(skeleton, frames, text=text).save(tmp_path / "clip.glb")
    report = validate(tmp_path / "clip.glb")
    assert report["issues"]["messages"] == []
    assert report["info"]["hasSkins"] and report["info"]["animationCount"] == 1


def test_nodes_play_the_motion_and_the_skin_goes_with_them(tmp_path, skeleton):
    motion = flailing(skeleton)
    player = Player(motion, tmp_path)
    assert [player.document["nodes"][index]["name"] for index in player.skin["joints"]] == skeleton.names
    for frame in (0, 17, 39):
        np.testing.assert_allclose(player.joint_matrices(frame)[:, :3, 3], motion.positions[frame], atol=1e-5)
        vertices = np.concatenate(list(player.vertices(frame).values()))
        distances = np.linalg.norm(vertices[:, None] - motion.positions[frame], axis=-1)
        assert distances.min(axis=0).max() < 0.13, "a joint has no skin near it"
        assert distances.min(axis=1).max() < 0.5, "skin was left behind"


def test_keys_are_in_seconds_and_quaternions_never_change_sign(tmp_path):
    player = Player(flailing(fps=25), tmp_path)
    assert player.animation["name"] == "flail"
    for sampler in player.animation["samplers"]:
        np.testing.assert_allclose(player.array(sampler["input"])[:, 0], np.arange(41) / 25, atol=1e-6)
        if (values := player.array(sampler["output"])).shape[1] == 4:
            assert np.sum(values[1:] * values[:-1], axis=1).min() > 0.9


def test_the_mannequin_stands_on_the_floor_and_shows_its_front_and_sides(tmp_path):
    parts = Player(gliding(HUMANOID.offsets[:1]), tmp_path).vertices(0)
    assert parts["left"][:, 1].min() == pytest.approx(0, abs=2e-3)
    assert 1.7 < parts["body"][:, 1].max() < 1.82
    assert parts["left"][:, 0].min() > 0 > parts["right"][:, 0].max()
    assert parts["visor"][:, 2].max() > parts["body"][parts["body"][:, 1] > 1.55, 2].max()


def test_a_cape_is_not_taken_for_an_arm():
    names, chest = [*HUMANOID.names, "cape", "hem"], HUMANOID.parents[HUMANOID.index("LeftShoulder")]
    offsets = [*HUMANOID.offsets, (0.15, 0, -0.1), (0.1, -0.9, -0.3)]
    shapes = build_mannequin(Skeleton(names, [*HUMANOID.parents, chest, len(HUMANOID)], offsets))
    dressed = {names[joint] for shape in shapes for joint in shape.joints}
    assert "LeftHand" in dressed and "cape" not in dressed


def test_every_shape_is_closed_and_faces_outward(skeleton):
    for shape in build_mannequin(skeleton):
        mesh = build_mesh([shape])
        edges = {
            (a, b)
            for face in mesh.triangles.tolist()
            for a, b in zip(face, [*face[1:], face[0]], strict=True)
        }
        assert edges == {(b, a) for a, b in edges}
        a, b, c = mesh.positions[mesh.triangles.T]
        facing = np.cross(b - a, c - a)
        assert np.sum(facing * a) > 0
        assert np.sum(facing * mesh.normals[mesh.triangles].sum(axis=1), axis=1).min() > 0


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("core27", ["LeftArm", "LeftHand", "LeftUpLeg", "LeftFoot", "LeftToeBase"]),
        ("g1_34", ["shoulder_pitch", "wrist_yaw", "hip_pitch", "ankle_roll", "left_toe_base"]),
    ],
)
def test_limbs_are_found_in_ardys_skeletons(shared_data, key, expected):
    skeleton = published_skeleton(shared_data, key)
    anatomy = find_anatomy(skeleton)
    arm, leg = anatomy.arms[0], anatomy.legs[0]
    found = [arm.chain[0], arm.chain[-1], leg.chain[0], leg.chain[-1], leg.toe]
    assert [part in skeleton.names[joint] for part, joint in zip(expected, found, strict=True)] == [True] * 5
