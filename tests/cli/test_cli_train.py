import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

import ardy_rt
from ardy_export import export
from ardy_export.folder import read_networks, write_folder
from ardy_export.replacing import replacing_model
from ardy_rt.cli import main
from ardy_rt.models.folder import DEFAULT_MODEL, WEIGHTS, ModelFolder
from ardy_train.data.dataset import read_dataset
from ardy_train.data.measures import Measures
from ardy_train.training import presets, replay
from ardy_train.training.run_folder import RunFolder
from tiny_training import RECIPE

SHORT = ["--steps", "2", "--vae-steps", "2", "--batch", "2", "--streams", "3"]
KICK = "kick with the left leg, hard"


@pytest.fixture
def quick(monkeypatch):
    """Shrinks the default preset and the replay, and leaves out the graphs."""

    def export_weights(run, folder, overwrite):
        with replacing_model(folder) as staged:
            write_folder(*RunFolder(run).read(), staged)

    monkeypatch.setitem(presets.PRESETS, "small", RECIPE)
    monkeypatch.setattr(export, "export_model", export_weights)
    monkeypatch.setattr(replay, "_CLIPS_PER_TOPIC", 2)
    monkeypatch.setattr(replay, "_ROAMS", 3)


@pytest.fixture
def kick_only(studio_folder, tmp_path):
    (tmp_path / "kick.csv").write_text(f'file,caption\nkick,"{KICK}"')
    return [str(studio_folder), "--captions", str(tmp_path / "kick.csv")]


def failure(capsys, *arguments):
    assert main(["train", *map(str, arguments)]) == 1
    return capsys.readouterr().err


def test_the_command_ends_with_a_model_that_loads(kick_only, tmp_path, quick):
    assert main(["train", *kick_only, "-o", str(tmp_path / "model")]) == 0
    assert ModelFolder(tmp_path / "model").topics == [KICK, "kick with the right leg, hard"]
    model = ardy_rt.load(tmp_path / "model", backend="cpu")
    assert model.prompts.stored(KICK) is not None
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
        ("--preset", "huge"): "small, medium, paper",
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


def test_fine_tuning_keeps_the_prompts_the_latents_and_the_walk(kick_only, tmp_path, quick):
    shipped, networks = ModelFolder(DEFAULT_MODEL), read_networks(DEFAULT_MODEL)
    topics = ["walk", "jump"]
    write_folder(networks, shipped.prompts, topics, tmp_path / "base")
    assert (
        main(["train", *kick_only, "-o", str(tmp_path / "tuned"), "--from", str(tmp_path / "base"), *SHORT])
        == 0
    )
    tuned, after = ModelFolder(tmp_path / "tuned"), read_networks(tmp_path / "tuned")
    assert tuned.topics == [*topics, KICK, "kick with the right leg, hard"]
    np.testing.assert_array_equal(
        tuned.prompts.embeddings[: len(shipped.prompts.texts)], shipped.prompts.embeddings
    )
    torch.testing.assert_close(
        after.vae.encoder.state_dict(), networks.vae.encoder.state_dict(), rtol=0, atol=0
    )
    assert torch.equal(after.denoiser.joint_heights, networks.denoiser.joint_heights)
    assert not torch.equal(after.vae.decoder.output.bias, networks.vae.decoder.output.bias)
    assert not torch.equal(after.denoiser.body_output.bias, networks.denoiser.body_output.bias)
    assert (
        3
        < ardy_rt.load(tmp_path / "tuned", backend="cpu").generate("walk", 4, seed=0).root_positions[-1, 2]
        < 7
    )


def test_replay_shows_the_base_models_actions_unless_the_data_has_them(studio_folder, quick):
    base, new = (
        replay.BaseModel(ModelFolder(DEFAULT_MODEL), read_networks),
        read_dataset(studio_folder).training,
    )
    base.topics = ["stand still", "walk", "run", "jump"]
    corpus = base.with_replay(new, seed=0)
    assert list(corpus.actions) == [*new.actions, "stand", "run", "jump", "anything", "roam"]
    assert corpus.actions["walk"] == new.actions["walk"]
    speeds = {
        name: np.median([Measures(corpus.cut(span)).speed.mean() for span in corpus.actions[name].spans])
        for name in ("stand", "run")
    }
    assert speeds["stand"] < 0.2 and speeds["run"] > 2.2
    weights = [action.weight for action in corpus.actions.values()]
    assert sum(weights[: len(new.actions)]) / sum(weights) == pytest.approx(0.3)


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
