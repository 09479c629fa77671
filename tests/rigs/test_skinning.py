"""Characters as people really export them, judged by their mesh as the glTF specification plays the saved file."""

import copy

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ardy_rt import ArdyError, Rig, Terrain
from ardy_rt.io.gltf_file import read_gltf
from sample_meshes import dressed, rewritten, skinned_vertices
from sample_rigs import character, play_glb, write_document


@pytest.fixture(scope="module")
def walk(model):
    return model.generate([(0, "walk"), (1, "turn left")], 3, seed=0)


@pytest.fixture
def worn(tmp_path, walk):
    """Gives a character's vertices in the last frame of the walk, once it has been saved."""

    def vertices(path, suffix=".glb", **options):
        walk.retarget(Rig.load(path)).save(tmp_path / f"out{suffix}", **options)
        return skinned_vertices(tmp_path / f"out{suffix}", len(walk) - 1)

    return vertices


@pytest.fixture
def plain(tmp_path, worn):
    return worn(dressed(tmp_path / "plain.glb", character()))


@pytest.mark.parametrize(
    "name",
    ["rigs/kenney.glb", "rigs/rigify_names.glb"]
    + [
        f"cases/{name}"
        for name in ("sintel.glb", "spare_armature.glb", "cryptovoxels.vrm", "vrm1_no_skin.vrm")
    ],
)
def test_a_real_characters_whole_mesh_goes_along(shared_data, walk, worn, name):
    rig, found = Rig.load(shared_data / name), worn(shared_data / name)
    motion, skin = walk.retarget(rig), rig.contents.skin()
    np.testing.assert_allclose(skin.at(motion, -1), found, atol=2e-4)
    assert np.abs(found - motion.root_positions[-1])[:, ::2].max() < 0.4 * np.ptp(found[:, 1])
    np.testing.assert_allclose(worn(shared_data / name, root="bone"), found, atol=2e-4)


@pytest.mark.parametrize("root", ["hips", "bone"])
@pytest.mark.parametrize("place", ["above the hips", "beside the hips", "beside the armature"])
def test_vertices_on_a_joint_outside_the_body_go_along_and_turn(tmp_path, walk, worn, place, root):
    document = character(vrm=0, scale=0.01)  # which faces -Z
    nodes, joints = document["nodes"], document["skins"][0]["joints"]
    if place != "above the hips":
        (nodes[0]["children"] if place == "beside the hips" else document["scenes"][0]["nodes"]).append(
            len(nodes)
        )
        nodes.append({"name": "neutral_bone"})
    path = dressed(
        tmp_path / "hero.vrm", document, [0 if place == "above the hips" else len(nodes) - 1, *joints]
    )
    motion = walk.retarget(Rig.load(path))
    outside = worn(path, root=root)[:4]
    np.testing.assert_allclose(outside.mean(axis=0), motion.root_positions[-1] * (1, 0, 1), atol=1e-3)
    turn = Rotation.from_euler("y", np.pi + walk.headings[-1] - walk.headings[0])
    np.testing.assert_allclose(outside[0] - outside.mean(axis=0), turn.apply([0.02] * 3), atol=1e-3)
    np.testing.assert_allclose(worn(path, ".vrm", root=root)[:4], outside * (-1, 1, -1), atol=1e-3)


@pytest.mark.parametrize("root", ["hips", "bone"])
def test_vertices_on_a_ground_root_climb_with_the_character(tmp_path, model, root):
    document = character()
    rig = Rig.load(dressed(tmp_path / "hero.glb", document, [0, *document["skins"][0]["joints"]]))
    slope = Terrain([[0], [3]], spacing=10, origin=(0, 0))
    motion = model.generate("walk", 4, seed=0, rig=rig, terrain=slope)
    motion.save(tmp_path / "out.glb", root=root)
    found = skinned_vertices(tmp_path / "out.glb", len(motion) - 1)
    _, height, along = found[:4].mean(axis=0)
    assert along > 3
    assert height == pytest.approx(0.3 * along, abs=0.15)
    np.testing.assert_allclose(rig.contents.skin().at(motion, -1), found, atol=2e-4)


def test_scenery_stays_where_it_is(tmp_path, worn):
    gltf = read_gltf(dressed(tmp_path / "hero.glb", character()))
    gltf.document["scenes"][0]["nodes"].insert(0, gltf.append("nodes", {"name": "Statue", "mesh": 0}))
    worn(rewritten(tmp_path / "hero.glb", gltf))
    assert not play_glb(tmp_path / "out.glb")["Statue"].any()


def posed(path, degrees=25):
    """Turns every joint, and moves the hips and a hand, as an export in the middle of an animation does."""
    gltf, random = read_gltf(path), np.random.default_rng(2)
    for node in gltf.document["nodes"][1:-1]:
        turn = Rotation.from_rotvec(random.uniform(-degrees, degrees, 3), degrees=True)
        node["rotation"] = (Rotation.from_quat(node["rotation"]) * turn).as_quat().tolist()
        if node["name"].endswith(("Hips", "LeftHand")):
            node["translation"] = [0.8 * value for value in node["translation"]]
    return rewritten(path, gltf)


@pytest.mark.parametrize(("degrees", "z_up"), [(8, False), (90, False), (25, True)])
def test_nodes_that_hold_a_posed_frame_give_way_to_the_bind_pose(tmp_path, worn, plain, degrees, z_up):
    space = np.array([(0.01, 0, 0, 0), (0, 0, 0.01, 0), (0, -0.01, 0, 0), (0, 0, 0, 1)]) if z_up else None
    path = posed(dressed(tmp_path / "hero.glb", character(scale=0.01), space=space), degrees)
    np.testing.assert_allclose(worn(path), plain, atol=1e-3)


@pytest.mark.parametrize("degrees", [0, 25])
def test_a_prop_stays_where_it_was_put_after_binding(tmp_path, worn, degrees):
    document = character()
    hand = next(node for node in document["nodes"] if node["name"].endswith("RightHand"))
    hand["children"].append(len(document["nodes"]))
    document["skins"][0]["joints"].append(len(document["nodes"]))
    document["nodes"].append({"name": "Sword", "translation": [0, 2, 0], "rotation": [0, 0, 0, 1]})
    gltf = read_gltf(posed(dressed(tmp_path / "hero.glb", document), degrees))
    gltf.document["nodes"][-2] |= {"translation": [0, 0.1, 0], "rotation": [1, 0, 0, 0]}
    sword = worn(rewritten(tmp_path / "hero.glb", gltf))[-4:].mean(axis=0)
    wrist = play_glb(tmp_path / "out.glb")[hand["name"]][-1]
    assert np.linalg.norm(sword - wrist) == pytest.approx(0.1, abs=1e-4)


def test_square_nodes_are_kept_over_a_lopsided_bind_pose(tmp_path):
    document = read_gltf(posed(dressed(tmp_path / "scan.glb", character()), 10)).document
    scan = character()
    scan["nodes"] = document["nodes"][:-1]
    gltf = read_gltf(dressed(tmp_path / "scan.glb", scan))
    gltf.document["nodes"][:-1] = character()["nodes"]
    expected = Rig.load(write_document(tmp_path / "square.glb", character())).skeleton
    found = Rig.load(rewritten(tmp_path / "scan.glb", gltf)).skeleton
    np.testing.assert_allclose(found.rest_pose()[0], expected.rest_pose()[0], atol=1e-5)


@pytest.mark.parametrize("root", ["hips", "bone"])
@pytest.mark.parametrize(
    ("node", "scale"), [(0, (-1, 1, -1)), (1, (-1, 1, -1)), (3, (1, -1, -1)), (12, (-1, -1, 1))]
)
def test_a_scale_that_is_a_half_turn_is_one(tmp_path, worn, plain, node, scale, root):
    document = character()
    described = document["nodes"][node]
    turn = Rotation.from_quat(described["rotation"]) * Rotation.from_matrix(np.diag(scale))
    described |= {"rotation": turn.as_quat().tolist(), "scale": scale}
    np.testing.assert_allclose(worn(dressed(tmp_path / "hero.glb", document), root=root), plain, atol=1e-4)


@pytest.mark.parametrize("has_hidden_mesh", [False, True])
def test_a_spare_armature_is_passed_over(tmp_path, worn, plain, has_hidden_mesh):
    gltf = read_gltf(dressed(tmp_path / "hero.glb", character()))
    nodes, skins = gltf.document["nodes"], gltf.document["skins"]
    first = len(nodes)
    for node in copy.deepcopy(nodes[:-1]):
        nodes.append(node | {"children": [first + child for child in node.get("children", [])]})
    gltf.document["scenes"][0]["nodes"].insert(0, first)
    skins.insert(0, {"joints": list(range(first + 1, len(nodes)))})
    nodes[first - 1]["skin"] = 1
    nodes += [{"mesh": 0, "skin": 0}] * has_hidden_mesh
    np.testing.assert_allclose(worn(rewritten(tmp_path / "hero.glb", gltf)), plain, atol=1e-4)


@pytest.mark.parametrize("vrm", [None, 0, 1])
def test_a_character_needs_no_skin(tmp_path, walk, vrm):
    document = character(vrm=vrm)
    skinned = walk.retarget(Rig.load(write_document(tmp_path / "hero.glb", document)))
    del document["skins"]
    walk.retarget(Rig.load(write_document(tmp_path / "hero.glb", document))).save(tmp_path / "out.glb")
    hand = skinned.positions[:, skinned.skeleton.index("mixamorig:LeftHand")]
    np.testing.assert_allclose(play_glb(tmp_path / "out.glb")["mixamorig:LeftHand"][:-1], hand, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d["accessors"][0].update(count=10**9), "accessor 0 is damaged"),
        (lambda d: d["accessors"][0].update(count=5), "mesh 0 is damaged"),
        (lambda d: d["accessors"][1].update(type="VEC2"), "wrong type"),
        (lambda d: d["bufferViews"][0].update(byteOffset=-4), "runs past its buffer"),
        (lambda d: d["nodes"][-1].update(mesh=7), "7 is not among its meshes"),
        (
            lambda d: d["buffers"][0].update(extensions={"EXT_meshopt_compression": {}}),
            "compressed with meshopt",
        ),
    ],
)
def test_a_mesh_that_cannot_be_read_is_explained_and_the_rig_still_plays_with_its_root(
    tmp_path, walk, change, message
):
    document = character()
    gltf = read_gltf(dressed(tmp_path / "hero.glb", document, [0, *document["skins"][0]["joints"]]))
    change(gltf.document)
    rig = Rig.load(rewritten(tmp_path / "hero.glb", gltf))
    with pytest.raises(ArdyError, match=message):
        rig.contents.skin()
    walk.retarget(rig).save(tmp_path / "out.glb")
    assert play_glb(tmp_path / "out.glb")["Armature"][-1, 2] > 0.5
