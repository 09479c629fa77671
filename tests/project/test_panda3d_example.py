"""Plays examples/panda3d_game.py offscreen. Everything is read back from Panda3D's own joints and skin."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from ardy_rt.geometry import quaternions
from ardy_rt.geometry.anatomy import rest_positions
from ardy_rt.preview.mannequin import build_mannequin
from ardy_rt.preview.mesh import build_mesh

p3d = pytest.importorskip("panda3d.core")

TICK = 1 / 30
SETTINGS = """
load-display p3tinydisplay TinyOffscreenGraphicsPipe
window-type offscreen
win-size 320 240
audio-library-name null
"""


@pytest.fixture(scope="module")
def example():
    p3d.load_prc_file_data("", SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "examples")
        return importlib.import_module("panda3d_game")


@pytest.fixture
def level(example):
    return importlib.import_module("panda3d_level")


@pytest.fixture
def game(example, model, request):
    """A test that needs bystanders gives their number as this fixture's parameter."""
    game = example.Game(model, bystanders=getattr(request, "param", 0), realtime=False)
    yield game
    game.crowd.close()
    game.task_mgr.remove("play")
    game.destroy()


def send(game, *events):
    for event in events:
        game.messenger.send(event)


def tap(game, key):
    send(game, key, f"{key}-up")


def type_text(game, text):
    """Sends what a window sends for each key."""
    for character in text:
        key = {" ": "space", "\b": "backspace"}.get(character, character)
        send(game, key)
        game.messenger.send("character", [character])
        game.play(TICK)
        send(game, f"{key}-up")


def in_our_axes(points):
    """From Panda3D's Z-up world."""
    return np.array(points)[..., [0, 2, 1]] * (1, 1, -1)


def joints(game, body=0):
    """World positions by name."""
    node = game.bodies[body].node
    node.node().force_update()
    found, net = {}, p3d.Mat4()
    for control in game.bodies[body].controls:
        node.node().find_joint(control.name).get_net_transform(net)
        found[control.name] = in_our_axes(game.render.get_relative_point(node, net.get_row3(3)))
    return found


def play(game, seconds, body=0):
    """A body's joints at each tick: name -> [ticks, 3]."""
    ticks = []
    for _ in range(round(seconds / TICK)):
        game.play(TICK)
        ticks.append(joints(game, body))
    return {name: np.array([tick[name] for tick in ticks]) for name in ticks[0]}


def velocity(track):
    return (track["Hips"][-1, ::2] - track["Hips"][0, ::2]) / (TICK * (len(track["Hips"]) - 1))


def facing(track):
    x, _, z = (track["LeftUpLeg"] - track["RightUpLeg"]).mean(axis=0)
    return np.array([-z, x]) / np.hypot(x, z)


@pytest.mark.parametrize(
    ("keys", "wanted", "faces"),
    [
        (["w"], (0, 1.2), (0, 1)),
        (["shift", "a"], (3, 0), (1, 0)),
        (["q", "d"], (-1.2, 0), (0, 1)),
        (["q", "s"], (0, -1.2), (0, 1)),
    ],
)
def test_keys_walk_run_strafe_and_back_until_released(game, keys, wanted, faces):
    game.crowd[0].teleport((-2, -1))
    send(game, *keys)
    play(game, 1.2)
    track = play(game, 1)
    np.testing.assert_allclose(velocity(track), wanted, atol=0.3)
    assert facing(track) @ faces > 0.85
    send(game, *(f"{key}-up" for key in keys))
    play(game, 1.5)
    assert np.linalg.norm(velocity(play(game, 1))) < 0.15


def test_typing_does_not_steer_and_the_prompt_plays(game):
    game.crowd[0].teleport((5, -6))  # with room to sprint
    send(game, "w", "enter")
    type_text(game, "wasd wasdf" + 10 * "\b" + "sprint")
    assert game.caption.text == "> sprint_"
    assert np.linalg.norm(joints(game)["Hips"][::2] - (5, -6)) < 0.15
    send(game, "enter", "w-up")
    play(game, 1.5)
    track = play(game, 0.5)
    assert velocity(track) @ facing(track) > 1


def test_the_player_stops_before_a_wall_and_no_prompt_takes_it_over_the_edge(game):
    send(game, "shift", "w")
    track = play(game, 5)
    assert 4.2 < track["Hips"][-1, 2] < 4.75  # the terrace begins at z = 5
    assert track["Hips"][:, 1].max() < 1.05
    assert game.crowd[0].text == "stand still"
    game.crowd[0].teleport((0, -5), np.pi)
    send(game, "enter")
    type_text(game, "run")
    send(game, "enter")
    hips = play(game, 3)["Hips"]
    assert hips[:, 2].min() == pytest.approx(-6.65, abs=0.1)
    np.testing.assert_allclose(hips[-1], game.crowd.advance(0).positions[0, 0], atol=2e-3)


def test_the_player_goes_up_the_ramp_along_the_terrace_and_down_the_stairs(game, level):
    heights, soles = [], []
    for key, axis, goal in [("a", 0, 1.7), ("w", 2, 5.7), ("d", 0, -1.7), ("s", 2, 2)]:
        send(game, key)
        side = np.sign(goal - joints(game)["Hips"][axis])
        while side * (goal - joints(game)["Hips"][axis]) > 0:
            assert game.crowd.time < 20
            toes = np.vstack([*map(play(game, TICK).get, ["LeftToeBase", "RightToeBase"])])
            soles.append((toes[:, 1] - game.level.terrain.height_at(*toes.T[::2])).min())
        send(game, f"{key}-up")
        heights.append(joints(game)["Hips"][1])
    np.testing.assert_allclose(heights, 0.95 + level.TOP * np.array([0, 1, 1, 0]), atol=0.12)
    assert min(soles) > -0.03
    assert np.quantile(soles, 0.9) < 0.08


@pytest.mark.parametrize("keys", [[], ["shift", "s"]])
def test_space_is_one_jump_and_the_keys_go_on(game, keys):
    game.crowd[0].teleport((5, 6))
    send(game, *keys)
    play(game, 1)
    before = velocity(play(game, 0.3))
    tap(game, "space")
    track = play(game, 2.7)
    is_high = np.minimum(track["LeftToeBase"][:, 1], track["RightToeBase"][:, 1]) > 0.2
    assert np.diff(is_high).sum() == 2
    np.testing.assert_allclose(velocity(track), before, atol=0.5)


@pytest.mark.parametrize("game", [2], indirect=True)
def test_a_punch_fells_whoever_it_reaches_as_it_strikes_and_they_get_up(game):
    game.state.busy[1:] = 60  # they stand
    game.crowd[1].teleport((0, -0.2), np.pi)
    game.crowd[2].teleport((0, -1.8))
    play(game, 1)
    tap(game, "f")
    while not any(event.name == "strike" for event in game.poses[0].events):
        assert game.crowd[1].text == "stand still"
        assert game.crowd.time < 3
        game.play(TICK)
    now = joints(game)
    assert now["LeftHand"][2] - now["Hips"][2] > 0.4
    assert play(game, 1.5, body=1)["Head"][-1, 1] < 0.4
    assert joints(game, 2)["Head"][1] > 1.1
    assert play(game, 6, body=1)["Head"][-1, 1] > 1.1


def test_the_player_sits_on_the_bench_only_when_near_it_and_rises(game, level):
    tap(game, "e")
    assert play(game, 2)["Hips"][:, 1].min() > 0.85
    game.crowd[0].teleport((-4, -0.5))
    play(game, 0.2)
    tap(game, "e")
    send(game, "s")  # it waits until the player is up again
    play(game, 5)
    track, bench = play(game, 1), level.BENCH
    x, y, z = track["Hips"].T
    assert level.covers(bench, x, z).all()
    np.testing.assert_allclose(y, bench.heights[0] + 0.12, atol=0.04)
    assert facing(track)[1] < -0.9
    tap(game, "e")
    _, y, z = play(game, 4)["Hips"][-1]
    assert y > 0.85
    assert z < -1


@pytest.mark.parametrize("game", [1], indirect=True)
def test_neighbours_look_at_each_other(game, model):
    game.state.busy[1] = 60
    game.crowd[1].teleport((2, 1), np.pi)
    play(game, 1.5)
    positions, rotations = model.skeleton.forward_kinematics(game.poses.positions[:, 0], game.poses.rotations)
    faces = quaternions.to_matrices(rotations[:, game.head])[..., 2]
    ways = positions[::-1, game.head] - positions[:, game.head]
    np.testing.assert_allclose(faces, ways / np.linalg.norm(ways, axis=1, keepdims=True), atol=0.1)


@pytest.mark.parametrize("game", [1], indirect=True)
def test_loading_a_save_from_mid_air_lands_the_same_way(game):
    tap(game, "f9")  # nothing is saved yet
    send(game, "a")
    play(game, 1)
    tap(game, "space")
    play(game, 0.6)
    tap(game, "f5")
    first, bystander = play(game, 1), joints(game, 1)
    play(game, 1)
    tap(game, "f9")
    np.testing.assert_allclose(list(play(game, 1).values()), list(first.values()), atol=1e-3)
    np.testing.assert_allclose(list(joints(game, 1).values()), list(bystander.values()), atol=1e-3)


@pytest.mark.parametrize("game", [2], indirect=True)
def test_every_skin_takes_its_members_pose_and_size_and_the_bystanders_wander(game, model):
    starts = game.poses.positions[:, 0]
    send(game, "a")
    play(game, 8)
    send(game, "a-up", "d")
    play(game, 1)
    assert (np.linalg.norm(game.poses.positions[:, 0] - starts, axis=-1) > 0.5).all()
    assert len({member.scale for member in game.crowd}) == 3
    poses = game.poses
    _, rotations = model.skeleton.forward_kinematics(poses.positions[:, 0], poses.rotations)
    mesh = build_mesh([shape for shape in build_mannequin(model.skeleton) if shape.colour == "left"])
    from_joints = mesh.positions - rest_positions(model.skeleton)[mesh.joints]
    for index, body in enumerate(game.bodies):
        np.testing.assert_allclose(list(joints(game, index).values()), poses.positions[index], atol=1e-3)
        skin = body.node.find("left")
        animated = skin.node().get_geom(0).get_vertex_data().animate_vertices(True, p3d.Thread.current_thread)
        reader = p3d.GeomVertexReader(animated, "vertex")
        drawn = [game.render.get_relative_point(skin, reader.get_data3()) for _ in mesh.positions]
        turned = np.einsum("vij,vj->vi", quaternions.to_matrices(rotations[index])[mesh.joints], from_joints)
        wanted = poses.positions[index, mesh.joints] + game.crowd[index].scale * turned
        np.testing.assert_allclose(in_our_axes(drawn), wanted, atol=1e-3)


def test_the_camera_keeps_the_player_in_the_picture(game):
    send(game, "s")
    play(game, 3)
    send(game, "s-up", "w")
    play(game, 2)
    game.task_mgr.step()
    game.task_mgr.step()
    assert game.crowd.time > 4.9
    pixels = np.frombuffer(game.win.get_screenshot().get_ram_image_as("RGB"), np.uint8).reshape(240, 320, 3)
    red, _, blue = np.moveaxis(pixels.astype(int), -1, 0)
    orange, azure = np.nonzero(red > blue + 120)[1], np.nonzero(blue > red + 120)[1]
    # Seen from behind, the orange left limbs are on the left.
    assert 130 < orange.mean() < azure.mean() < 190
