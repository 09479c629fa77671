"""The default model's data, as `ardy-rt train` reads it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ardy_train.data.clip import Clip
from ardy_train.data.dataset import read_dataset
from ardy_train.data.measures import Measures
from ardy_train.data.splicing import Splicer
from recipes.default_model import prepare
from recipes.default_model.examples import Example, Row
from recipes.default_model.labelled import labelled_takes, read_labels
from recipes.default_model.mocap_sets import read_set
from recipes.default_model.waving import keyframed_waves


def test_a_keyframed_wave_swings_one_raised_hand(model):
    standing = Example(Clip.of(model.generate("stand", 4, seed=0)), [Row("stand", 0, 80)])
    for wave in keyframed_waves([standing]):
        measures = Measures(wave.clip)
        assert measures.hand_rise[:, 0].mean() > 0.1 > -0.4 > measures.hand_rise[:, 1].max()
        assert measures.hand_sway[:, 0].mean() > 0.4


def test_rules_and_labels_give_files_that_are_read_like_a_users(shared_data, tmp_path):
    takes = {
        take.clip.name: take for take in read_set(shared_data / "mocap/accad", lambda name: "Female1" in name)
    }
    held_out = next(name for name, take in takes.items() if take.test and "Walk" in name)
    labels = {
        "lie_face_down": read_labels()["lie_face_down"],
        "limp": {"kind": "gait", "spans": [f"{held_out}:0.5-2.5"]},
    }
    for key in ("spans", "enter", "exit"):
        labels["lie_face_down"][key] = [
            text for text in labels["lie_face_down"][key] if text.startswith("accad/Female1")
        ]
    prepare.write(prepare.collect(takes, labels), labels, tmp_path)
    dataset = read_dataset(tmp_path)
    corpus = dataset.training

    assert dataset.held_out.clips
    assert not any(clip.name.startswith(f"{held_out}.") for clip in dataset.held_out.clips)
    lowest = np.concatenate([clip.foot_heights.min(axis=1) for clip in corpus.clips])
    assert abs(np.median(lowest)) < 0.01
    for name, slowest, fastest in (("stand", 0, 0.1), ("walk", 1, 1.6), ("run", 2.5, 4.1)):
        for span in corpus.actions[name].spans:
            assert slowest <= corpus.measures[span.clip].speed[span.start : span.stop].mean() < fastest
    splicer = Splicer(corpus)
    assert [list(splicer.actions)[index] for index in splicer.gaits] == ["stand", "walk", "run"]
    assert splicer.actions["lie_face_down"].enter and splicer.actions["get_up"].gets_up
    assert "wave_right+walking" in splicer.actions
    assert dataset.unseen["walk"] and not set(dataset.unseen["walk"]) & set(corpus.actions["walk"].captions)


@pytest.mark.slow
def test_all_of_it_gives_every_action_of_the_default_model(shared_data, model, tmp_path):
    prepare.prepare(shared_data / "mocap", tmp_path)
    dataset = read_dataset(tmp_path)
    actions = Splicer(dataset.training).actions
    for name, shipped in model.actions.items():
        assert (actions[name].kind, actions[name].captions[0]) == (shipped.kind, shipped.prompt)
    assert not {clip.name.split(".")[0] for clip in dataset.held_out.clips} & labelled_takes(read_labels())


@pytest.mark.parametrize(
    ("folder", "cause"), [("new", "the capture set's file"), (".", "not an empty folder")]
)
def test_the_command_names_what_is_wrong_and_overwrites_nothing(tmp_path, folder, cause):
    (tmp_path / "captions.csv").write_text("mine")
    command = [sys.executable, "-m", "recipes.default_model.prepare", tmp_path, tmp_path / folder]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert (tmp_path / "captions.csv").read_text() == "mine"
