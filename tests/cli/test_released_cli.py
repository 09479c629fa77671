"""The flags of NVIDIA's generate.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ardy_rt
from ardy_rt.cli import main
from ardy_rt.models.released.random_checkpoint import write_random_checkpoint
from released_models import small_config


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    write_random_checkpoint(folder / "ARDY-Core-RP-20FPS-Horizon40", small_config())
    write_random_checkpoint(folder / "ARDY-G1-RP-25FPS-Horizon52", small_config("G1Skeleton34"))
    (folder / "goals.json").write_text(
        json.dumps([{"type": "root2d", "frame_indices": [15], "root_2d": [[1, 2]]}])
    )
    return folder


@pytest.fixture
def generate(checkpoints, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    common = [
        "generate",
        "",
        "--checkpoints_dir",
        str(checkpoints),
        "--duration",
        "1",
        "--seed",
        "3",
        "--backend",
        "cpu",
    ]
    return lambda flags: main(
        common + [flag.replace("GOALS", str(checkpoints / "goals.json")) for flag in flags.split()]
    )


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("flags", "written"),
    [
        ("", "outputs/output.npz"),
        ("--output walk_cfg2.5", "outputs/walk_cfg2.5.npz"),
        ("--output new/walk", "new/walk.npz"),
        ("--output walk --num_samples 2", "outputs/walk/walk_00.npz outputs/walk/walk_01.npz"),
        ("--model g1 --output ./walk", "walk.csv walk.npz"),
        ("--model g1 -o walk.glb", "walk.glb"),
        ("--model g1 -o walk.gif", "walk.gif"),
        ("-o walk.bvh", "walk.bvh"),
    ],
)
def test_where_outputs_go(generate, flags, written):
    assert generate(flags) == 0
    assert files() == written.split()


def test_the_flags_have_their_meanings(generate, checkpoints):
    flags = "--model g1 --diffusion_steps 2 --cfg_weight 3 1.5 --history_frames 8 --constraints GOALS --no-postprocess"
    assert generate(flags + " --rate 50 --velocities") == 0
    expected = ardy_rt.load("g1", checkpoints_dir=checkpoints, backend="cpu").generate(
        None,
        1,
        constraints=[ardy_rt.Waypoint(15 / 25, (1, 2))],
        seed=3,
        steps=2,
        guidance=(3, 1.5),
        history_frames=8,
    )
    np.testing.assert_array_equal(ardy_rt.Motion.load("outputs/output.npz").positions, expected.positions)
    assert np.loadtxt("outputs/output.csv", delimiter=",").shape == (49, 71)


def test_a_folder_with_only_soma_needs_no_model(generate, small_soma, tmp_path):
    shutil.copytree(small_soma, tmp_path / "own" / "ARDY-SOMA-RP-30FPS-Horizon60")
    assert generate("--checkpoints_dir own") == 0
    assert np.load("outputs/output.npz")["posed_joints"].shape == (30, 77, 3)


def test_one_weight_turns_constraints_off(generate, capsys):
    assert generate("--cfg_weight 2 --constraints GOALS -o a.npz") == generate("-o b.npz") == 0
    assert "turns the constraints off" in capsys.readouterr().err
    np.testing.assert_array_equal(np.load("a.npz")["posed_joints"], np.load("b.npz")["posed_joints"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--cfg_weight 1 2 3", "one or two weights"),
        ("--diffusion_steps 0", "steps must be from 1 to 6"),
        ("--constraints gone.json", "cannot read 'gone.json'"),
        ("--constraints GOALS --duration 0.5", "reaches 0.75 s (frame 15)"),
        ("--constraints GOALS --constraints-fps 10", "reaches 1.5 s (frame 15)"),
        ("--constraints GOALS --constraints-fps 0", "fps must be positive"),
        ("--constraints-fps 30", "no --constraints names one"),
        ("--model soma-kimodo", "KimodoRep variant"),
        ("--model core8", "Horizon8 is not a model folder"),
        ("-o a.csv", "not the G1's"),
        ("--velocities", "are for the G1"),
        ("--model g1 --rate -1", "rate must be above 0"),
        ("-o .", "needs a file's name"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_nothing(generate, flags, cause, capsys):
    assert generate(flags) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(Path().iterdir())
