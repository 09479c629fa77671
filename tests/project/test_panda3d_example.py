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


@pytest.fixture(scope="module")
def example():
    p3d.load_prc_file_data(
        "", "load-display p3tinydisplay\nwindow-type offscreen\nwin-size 320 240\naudio-library-name null"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "examples")
        return importlib.import_module("panda3d_game")


@pytest.fixture
def game(example, model):
    game = example.Game(model, bystanders=2, realtime=False)
    yield game
    game.crowd.close()
    game.task_mgr.remove("play")
    game.destroy()


def send(game, *events):
    for event in events:
        game.messenger.send(event)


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


def play(game, seconds):
    """The player's joints at each tick: name -> [ticks, 3]."""
    ticks = []
    for _ in range(round(seconds / TICK)):
        game.play(TICK)
        ticks.append(joints(game))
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
        (["space", "d"], (-1.2, 0), (0, 1)),
        (["space", "s"], (0, -1.2), (0, 1)),
    ],
)
def test_keys_walk_run_strafe_and_back_until_released(game, keys, wanted, faces):
    send(game, *keys)
    play(game, 1.2)
    track = play(game, 1)
    np.testing.assert_allclose(velocity(track), wanted, atol=0.3)
    assert facing(track) @ faces > 0.85
    send(game, *(f"{key}-up" for key in keys))
    play(game, 1.5)
    assert np.linalg.norm(velocity(play(game, 1))) < 0.15


def test_typing_does_not_steer_and_the_prompt_plays(game):
    send(game, "w", "enter")
    type_text(game, "wasd wasd" + 9 * "\b" + "sprint")
    assert game.caption.text == "> sprint_"
    assert np.linalg.norm(joints(game)["Hips"][::2]) < 0.15
    send(game, "enter", "w-up")
    play(game, 1.5)
    track = play(game, 0.5)
    assert velocity(track) @ facing(track) > 1


def test_the_edge_stops_the_player_in_the_game_and_in_the_sampler(game, example):
    send(game, "shift", "w")
    assert play(game, 5)["Hips"][:, 2].max() == pytest.approx(example.REACH, abs=1e-4)
    send(game, "shift-up", "w-up", "s")
    track = play(game, 2)
    assert track["Hips"][-1, 2] < example.REACH - 0.5
    np.testing.assert_allclose(track["Hips"][-1], game.poses.positions[0, 0], atol=2e-3)


def test_every_skin_takes_its_members_pose_and_the_bystanders_wander(game, model):
    starts = game.poses.positions[:, 0]
    send(game, "a")
    play(game, 2)
    assert (np.linalg.norm(game.poses.positions[:, 0] - starts, axis=-1) > 0.5).all()
    positions, rotations = model.skeleton.forward_kinematics(game.poses.positions[:, 0], game.poses.rotations)
    mesh = build_mesh([shape for shape in build_mannequin(model.skeleton) if shape.colour == "left"])
    from_joints = mesh.positions - rest_positions(model.skeleton)[mesh.joints]
    for index, body in enumerate(game.bodies):
        np.testing.assert_allclose(list(joints(game, index).values()), game.poses.positions[index], atol=1e-3)
        skin = body.node.find("left")
        animated = skin.node().get_geom(0).get_vertex_data().animate_vertices(True, p3d.Thread.current_thread)
        reader = p3d.GeomVertexReader(animated, "vertex")
        drawn = [game.render.get_relative_point(skin, reader.get_data3()) for _ in mesh.positions]
        turned = np.einsum("vij,vj->vi", quaternions.to_matrices(rotations[index])[mesh.joints], from_joints)
        np.testing.assert_allclose(in_our_axes(drawn), positions[index, mesh.joints] + turned, atol=1e-3)


def test_the_camera_keeps_the_player_in_the_picture(game):
    send(game, "w")
    play(game, 5)
    game.task_mgr.step()
    game.task_mgr.step()
    assert game.crowd.time > 5
    pixels = np.frombuffer(game.win.get_screenshot().get_ram_image_as("RGB"), np.uint8).reshape(240, 320, 3)
    red, _, blue = np.moveaxis(pixels.astype(int), -1, 0)
    orange, azure = np.nonzero(red > blue + 60)[1], np.nonzero(blue > red + 60)[1]
    # Seen from behind, the orange left limbs are on the left.
    assert 130 < orange.mean() < azure.mean() < 190
