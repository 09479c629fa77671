import re
import shutil
from pathlib import Path

import pytest

from ardy_rt.cli import main
from ardy_rt.models.folder import DEFAULT_MODEL
from sample_motions import flailing
from sample_rigs import write_character


@pytest.fixture(autouse=True)
def studio(tmp_path, tiny_folder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_folder, "my_model")
    shutil.copy(write_character(tmp_path, "mixamo.glb"), "hero_01.glb")
    write_character(tmp_path, "unreal.gltf")
    for name in ("take.bvh", "take.npz"):
        flailing().save(name)
    Path("mocap.bvh").write_text(Path("take.bvh").read_text().replace("0.050000000", "0.05"))
    Path("keys.json").write_text(
        '[{"type": "keyframe", "time": 0.4, "motion": "take.npz", "motion_time": 0}]'
    )
    Path("link.gif").symlink_to("mixamo.glb")
    Path("link.npz").symlink_to("take.npz")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run(command):
    return main(command.replace("generate", "generate walk --backend cpu --duration 0.5").split())


@pytest.mark.parametrize(
    "command",
    [
        "export -o my_model",
        "export CHECKPOINT -o my_model",
        "generate -o mixamo.glb",
        "generate -o mocap.bvh",
        "generate -o link.gif",
        "generate -o hero.glb --num-samples 2",
        "generate -o mixamo.glb --rig unreal.gltf",
        "generate -o hero_01.glb --rig mixamo.glb",
        "generate -o take.npz --constraints keys.json",
        "generate -o link.npz --constraints keys.json",
        "retarget take.npz --rig mixamo.glb -o link.npz",
        "retarget take.npz --rig mixamo.glb -o unreal.gltf",
        "bench --json my_model/manifest.json",
    ],
)
def test_nothing_precious_is_replaced_unasked(command, small_checkpoint, capsys):
    before = contents()
    assert run(command.replace("CHECKPOINT", str(small_checkpoint))) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith("add --overwrite")
    assert contents() == before


@pytest.mark.parametrize("command", ["generate -o mixamo.glb", "export CHECKPOINT -o my_model"])
def test_overwrite_replaces_it(command, small_checkpoint):
    before = contents()
    assert run(command.replace("CHECKPOINT", str(small_checkpoint)) + " --overwrite") == 0
    assert contents() != before


@pytest.mark.parametrize("rig", ["", "--rig mixamo.glb --root bone", "--rig mocap.bvh"])
def test_a_command_replaces_its_own_output(rig):
    for name in ("a.glb", "a.gltf") if "glb" in rig else ("a.glb", "a.bvh", "a.npz"):
        assert [run(f"generate -o {name} {rig}") for _ in range(2)] == [0, 0]


def test_animations_that_were_collected_in_one_file_stay():
    assert run("generate -o a.glb") == run("generate -o a.glb --rig a.glb") == 0
    assert run("generate -o a.glb") == 1


def test_a_model_with_settings_of_its_own_is_replaced_only_by_itself(monkeypatch):
    monkeypatch.setattr("ardy_export.export.write_graphs", lambda *_: [])  # which take long
    monkeypatch.setattr("ardy_export.export.check_against_pytorch", lambda _: {})
    manifest = Path(shutil.copytree(DEFAULT_MODEL, "copy"), "manifest.json")
    manifest.write_text(re.sub(r'"steps": \d+', '"steps": 7', manifest.read_text()))
    assert (run("export -o copy"), run("export copy -o copy")) == (1, 0)
    assert '"steps": 7' in manifest.read_text()


def test_a_link_to_a_models_own_bank_is_not_added_to(capsys):
    Path("bank").symlink_to(shutil.copytree(DEFAULT_MODEL, "copy") + "/actions.safetensors")
    assert run("embed walk -o bank") == 1
    assert "is part of a model" in capsys.readouterr().err
