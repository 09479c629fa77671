import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import ardy_rt
from ardy_export import export, migration
from ardy_export.folder import read_networks, write_folder
from ardy_export.replacing import replacing_model
from ardy_rt.cli import main
from ardy_rt.models.folder import ACTIONS, DEFAULT_MODEL, WEIGHTS, ModelFolder
from ardy_train.text import Table
from ardy_train.training import presets
from ardy_train.training.checkpoint import saved_step
from ardy_train.training.run_folder import RunFolder
from tiny_training import KEEPING, RECIPE, as_format_1, interrupted_at

SHORT = ["--steps", "2", "--vae-steps", "2", "--batch", "2", "--streams", "3"]
KICK = "kick with the left leg, hard"
RIGHT_KICK = KICK.replace("left", "right")


@pytest.fixture
def quick(monkeypatch):
    """Shrinks the default preset and the replay, and leaves out the graphs."""

    def export_weights(run, folder, overwrite):
        with replacing_model(folder) as staged:
            write_folder(*RunFolder(run).read(), staged)

    monkeypatch.setitem(presets.PRESETS, "small", RECIPE)
    monkeypatch.setattr(export, "export_model", export_weights)
    fine_tuning = presets.fine_tuning
    monkeypatch.setattr(presets, "fine_tuning", lambda sizes: replace(fine_tuning(sizes), keeping=KEEPING))
    monkeypatch.setattr(migration, "fine_tuning", presets.fine_tuning)


@pytest.fixture
def kick_only(studio_folder, tmp_path):
    (tmp_path / "kick.csv").write_text(f'file,caption\nkick,"{KICK}"')
    return [str(studio_folder), "--captions", str(tmp_path / "kick.csv")]


def failure(capsys, *arguments):
    assert main(["train", *map(str, arguments)]) == 1
    return capsys.readouterr().err


def test_the_command_ends_with_a_model_that_loads(kick_only, tmp_path, quick):
    assert main(["train", *kick_only, "-o", str(tmp_path / "model")]) == 0
    model = ardy_rt.load(tmp_path / "model", backend="cpu")
    assert list(model.actions) == [KICK, RIGHT_KICK]
    assert model.understand("someone kicks hard with the right leg") == [RIGHT_KICK]
    with pytest.raises(ardy_rt.UnknownPromptError):
        model.generate("walk", 1)
    with Image.open(tmp_path / "model.run/preview.png") as sheet:
        assert sheet.width > sheet.height > 300
    assert len(model.generate(KICK, 1, seed=0)) == 20
    assert (tmp_path / "model.run/logs/denoiser").is_dir()


def test_an_existing_model_is_replaced_only_on_request(kick_only, tmp_path, quick, capsys):
    output = tmp_path / "model"
    command = [*kick_only, "-o", str(output), *SHORT]
    assert main(["train", *command]) == 0
    first = (output / WEIGHTS).read_bytes()
    assert main(["train", *command]) == 0
    assert "started with --seed 0" in failure(capsys, *command, "--seed", 1)
    assert "already holds a model" in failure(capsys, *command, "--seed", 1, "--restart")
    assert "already holds a model" in failure(capsys, *command, "--run", tmp_path / "other")
    assert (output / WEIGHTS).read_bytes() == first
    assert main(["train", *command, "--seed", "1", "--restart", "--overwrite"]) == 0
    assert (output / WEIGHTS).read_bytes() != first


def test_bad_options_are_named_before_anything_is_written(studio_folder, small_checkpoint, tmp_path, capsys):
    output = tmp_path / "model"
    (tmp_path / "held.csv").write_text("file,caption,split\nwalk,walk,test")
    for options, cause in {
        ("--preset", "huge"): "small, included, medium, paper",
        ("--from", tmp_path / "absent"): "not a model folder",
        ("--from", small_checkpoint): "cannot be fine-tuned",
        ("--run", output / "run"): "outside each other",
        ("--learning-rate", "nan"): "must be positive",
        ("--captions", tmp_path / "held.csv"): "every captioned clip is held out",
        ("-o", studio_folder, "--overwrite"): "neither empty nor a model folder",
        ("-o", tmp_path / "held.csv/model"): "is not a folder",
    }.items():
        (line,) = failure(capsys, studio_folder, "-o", output, *options).splitlines()
        assert cause in line
    assert [path.name for path in tmp_path.iterdir()] == ["held.csv"]


def test_each_problem_in_the_data_gets_a_line(studio_folder, tmp_path, capsys):
    data = shutil.copytree(studio_folder, tmp_path / "data")
    (data / "walk.bvh").write_text("HIERARCHY\nROOT")
    (data / "wave.bvh").unlink()
    lines = failure(capsys, data, "-o", tmp_path / "model").splitlines()
    assert [line.split(":")[0] for line in lines] == ["walk.bvh, line 2", "captions.csv, line 5", "ardy-rt"]


def test_without_the_extra_the_command_says_what_to_install():
    program = "import sys; sys.modules['torch'] = None; from ardy_rt.cli import main; sys.exit(main())"
    result = subprocess.run(
        [sys.executable, "-c", program, "train", "a", "-o", "b"], capture_output=True, text=True
    )
    assert result.stderr == 'ardy-rt: error: training needs torch: install ardy-rt with the extra "train"\n'


@pytest.fixture
def base(tmp_path):
    """The default model, with a few of its actions."""
    table = Table.load(DEFAULT_MODEL / ACTIONS)
    names = ("stand", "walk", "run", "run_backward", "jump", "sit")
    few = {part: {name: getattr(table, part)[name] for name in names} for part in ("actions", "prototypes")}
    write_folder(read_networks(DEFAULT_MODEL), replace(table, **few), [], tmp_path / "base")
    return tmp_path / "base"


def test_fine_tuning_adds_and_extends_actions_and_keeps_the_rest(
    studio_folder, base, tmp_path, quick, capsys
):
    (tmp_path / "a.csv").write_text("file,caption\nextra,swim\nwalk,walk\nwalk,perambulate in my own way")
    command = [studio_folder, "--captions", tmp_path / "a.csv", "-o", tmp_path / "tuned", "--from", base]
    assert main(["train", *map(str, command), *SHORT]) == 0
    assert "adding 'swim'\nextending 'walk'" in capsys.readouterr().out
    old, tuned = (ardy_rt.load(folder, backend="cpu") for folder in (base, tmp_path / "tuned"))
    assert list(tuned.actions) == [*old.actions, "swim"]
    with pytest.raises(ardy_rt.UnknownPromptError):
        old.understand("she is swimming")
    assert tuned.understand("she is swimming") == ["swim"]
    assert tuned.understand("perambulate in my own way") == tuned.understand("she strolls along") == ["walk"]
    before, after = read_networks(base), read_networks(tmp_path / "tuned")
    torch.testing.assert_close(
        after.vae.encoder.state_dict(), before.vae.encoder.state_dict(), rtol=0, atol=0
    )
    assert torch.equal(after.denoiser.joint_heights, before.denoiser.joint_heights)
    assert not torch.equal(after.vae.decoder.output.weight, before.vae.decoder.output.weight)
    assert not torch.equal(after.denoiser.body_output.weight, before.denoiser.body_output.weight)
    for prompt in ("walk", "run backward"):
        ends = [model.generate(prompt, 2, seed=0).root_positions[-1] for model in (old, tuned)]
        np.testing.assert_allclose(*ends, atol=0.2)


@pytest.mark.filterwarnings("ignore:the VAE's joints are off")
def test_a_format_1_model_is_fine_tuned_into_one_with_actions(kick_only, tiny_folder, tmp_path, quick):
    assert main(["train", *kick_only, "-o", str(tmp_path / "tuned"), "--from", str(tiny_folder), *SHORT]) == 0
    actions = Table.load(tmp_path / "tuned" / ACTIONS).actions
    assert list(actions) == ["walk", "run", KICK, RIGHT_KICK]
    np.testing.assert_array_equal(actions["run"].code, ModelFolder(tiny_folder).prompts.get("run"))


def test_a_format_1_fine_tune_of_an_earlier_default_model_resumes(
    studio_folder, tiny_folder, tmp_path, quick
):
    data, run = shutil.copytree(studio_folder, tmp_path / "data"), RunFolder(tmp_path / "tuned.run")
    (data / "captions.csv").write_text("file,caption\nextra,jig")
    command = ["train", str(data), "-o", str(tmp_path / "tuned"), "--save-every", "1"]
    with interrupted_at(1):
        main([*command, "--from", str(tiny_folder), *SHORT, "--steps", "3"])
    as_format_1(run, data)
    with interrupted_at(2):
        main([*command, "--from", "default"])
    assert (run.is_format_1, saved_step(run.denoiser)) == (False, 2)
    assert main([*command, "--from", "default"]) == 0
    assert list(ardy_rt.load(tmp_path / "tuned", backend="cpu").actions) == ["walk", "jig"]


@pytest.mark.slow
@pytest.mark.parametrize("preset", presets.PRESETS)
def test_every_preset_trains_exports_and_loads(kick_only, tmp_path, preset):
    assert (
        main(["train", *kick_only, "-o", str(tmp_path / "model"), "--preset", preset, *SHORT, "--steps", "1"])
        == 0
    )
    assert read_networks(tmp_path / "model").config == presets.PRESETS[preset].sizes
    for backend in ("cpu", "onnxruntime"):
        assert len(ardy_rt.load(tmp_path / "model", backend=backend).generate(KICK, 1, seed=0)) == 20
