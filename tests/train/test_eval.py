"""The default model's own clips stand in for real capture."""

import json
import math
import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from ardy_rt.backends.engine_cache import cache_folder
from ardy_rt.cli import main
from ardy_rt.text.encoders import ENCODERS, MINILM
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import Action, Corpus, Span
from ardy_train.evaluation import evaluator_training, switching
from ardy_train.evaluation.control import control_tables
from ardy_train.evaluation.evaluator import motion_features
from ardy_train.evaluation.overall import overall_table
from ardy_train.evaluation.report import Missing
from ardy_train.evaluation.scores import diversity, frechet_distance
from ardy_train.evaluation.study import Settings, Study
from ardy_train.humanoid import FPS
from studio_data import write_studio

PROMPTS = ["walk", "run", "crouch", "box", "walk backward", "stand still"]
QUICK = Settings(samples=3)


def encode(text):
    """Stands in for the text encoder: unrelated vectors, one for each text."""
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=384).astype(np.float32)
    return vector / np.linalg.norm(vector)


def corpus(model, seed, takes):
    clips, actions = [], {}
    for prompt in PROMPTS:
        actions[prompt.upper()] = Action([Span(len(clips) + take, 20, 80) for take in range(takes)], [prompt])
        motions = model.generate(prompt, 4, seed=seed, num_samples=takes)
        clips += [Clip.of(motion, f"{prompt} {seed + take}") for take, motion in enumerate(motions)]
    return Corpus(clips, actions)


@pytest.fixture(scope="module")
def training(model):
    return corpus(model, 100, 4)


@pytest.fixture(scope="module")
def held_out(model):
    return corpus(model, 200, 3)


@pytest.fixture(scope="module")
def study(model, training, held_out):
    return Study(model, training, held_out, encode, QUICK)


class Muddled:
    """A model that does another action than the one it is asked for."""

    def __init__(self, model):
        self._model = model

    def __getattr__(self, name):
        return getattr(self._model, name)

    def generate(self, prompt, *arguments, **options):
        first = prompt[0][1] if isinstance(prompt, list) else prompt
        return self._model.generate("walk" if first == "crouch" else "crouch", *arguments, **options)


def cells_of(table):
    return {row.key: row.cells for row in table.rows}


def test_the_evaluator_knows_held_out_motion_by_its_caption_and_not_by_a_shuffled_one(study):
    spans = [span for each in study.held_out.values() for span in each]
    clips, actions = [span.clip for span in spans], [span.action for span in spans]
    assert study.precision(clips, actions, 1) > 0.9
    assert study.precision(clips, np.roll(actions, 3), 1) < 0.1


def test_fid_and_diversity_notice_jitter_and_a_missing_action(study, training, held_out):
    def embed(clips):
        return study.evaluator.embed([clip.part(start, start + 30) for clip in clips for start in (20, 50)])

    random = np.random.default_rng(0)
    shaken = [
        replace(clip, root=clip.root + np.float32(random.normal(0, 0.03, (80, 3)))) for clip in held_out.clips
    ]
    real, fresh, narrow = embed(training.clips), embed(held_out.clips), embed(held_out.clips[:6] * 3)
    assert frechet_distance(embed(shaken), real) > 2 * frechet_distance(fresh, real)
    assert frechet_distance(narrow, real) > 5 * frechet_distance(fresh, real)
    assert diversity(narrow) < 0.8 * diversity(fresh)


def test_an_embedding_does_not_depend_on_its_batch(study, held_out):
    short, long = held_out.clips[0].part(0, 12), held_out.clips[5]
    np.testing.assert_allclose(
        study.evaluator.embed([short, long])[:1], study.evaluator.embed([short]), atol=1e-5
    )


def test_the_evaluator_is_cached_and_owes_nothing_to_held_out_motion(study, model, training, monkeypatch):
    monkeypatch.delattr(evaluator_training, "_train")
    other = Study(Muddled(model), training, Corpus([], {}), encode, Settings(seed=5))
    assert other.evaluator.fingerprint() == study.evaluator.fingerprint()


def test_a_damaged_evaluator_is_trained_again_to_the_same_weights(study, model, training, held_out):
    for path in (cache_folder() / "evaluators").iterdir():
        path.write_bytes(path.read_bytes()[:500])
    torch.manual_seed(7)
    assert (
        Study(model, training, held_out, encode, QUICK).evaluator.fingerprint()
        == study.evaluator.fingerprint()
    )


def test_switch_time_is_when_the_motion_changes(study):
    walk, crouch = (motion_features(study.held_out[name][0].clip) for name in ("WALK", "CROUCH"))

    def time(walking_frames):
        parts = np.tile(walk, (2, 1))[:walking_frames], crouch, crouch
        features = np.concatenate(parts)[: switching.BEFORE + switching.AFTER]
        return switching.switch_time(study, features, switching.Change("WALK", "CROUCH", 0))

    assert time(switching.BEFORE + FPS) == pytest.approx(1, abs=0.3)
    assert time(switching.BEFORE + 2 * FPS) == pytest.approx(2, abs=0.3)
    assert time(999) == math.inf
    assert math.isnan(time(0))
    assert switching.prompt_share([1.0, 2.0, math.inf, 0.5, math.nan]).value == 0.5
    assert switching.median_time([1.0, math.inf, math.inf]) == Missing("mostly never (3)")


def test_a_model_scores_like_its_own_motion_and_a_muddled_one_does_not(study, model, training, held_out):
    good = cells_of(overall_table(study))
    bad = cells_of(overall_table(Study(Muddled(model), training, held_out, encode, QUICK)))
    assert {cell.count for cell in good["foot_slide"].values()} == {36}
    assert good["jerk"]["model"].value == pytest.approx(good["jerk"]["held_out"].value, rel=0.2)
    assert good["foot_slide"]["model"].value < good["foot_slide"]["no_cleanup"].value
    assert good["fid_to_held_out"]["model"].value < 3 * good["fid_to_held_out"]["training"].value
    assert bad["fid_to_held_out"]["model"].value > 10 * good["fid_to_held_out"]["model"].value
    assert bad["r_precision_top_1"]["model"].value < 0.1 < 0.9 < good["r_precision_top_1"]["model"].value
    assert bad["switch_share"]["model"].value < 0.1 < 0.6 < good["switch_share"]["model"].value
    assert good["r_precision_unseen"]["model"] == Missing("none kept back")
    assert all(good[key]["held_out"] == bad[key]["held_out"] for key in good)


def test_actions_that_training_lacks_are_not_set_beside_other_actions(model, training, held_out):
    captions = ["jog", "sprint", "jump", "dance", "bow", "skip"]
    pairs = zip(captions, held_out.actions.values(), strict=True)
    strangers = Corpus(
        held_out.clips, {caption: Action(action.spans, [caption]) for caption, action in pairs}
    )
    study = Study(model, training, strangers, encode, QUICK)
    table = overall_table(study)
    assert cells_of(table)["jerk"]["training"] == Missing("other actions")
    assert cells_of(table)["fid_to_held_out"]["training"].count == 36
    assert "Training lacks 6" in table.note
    assert "weak evidence" in table.note


def test_wordings_that_were_kept_back_are_scored_unless_training_has_them(model, training, held_out):
    unseen = {"RUN": ["a person runs", "run"], "WALK": ["crouch down"]}
    study = Study(model, training, held_out, encode, QUICK, unseen)
    assert study.unseen["RUN"] == ["a person runs"]
    cell = cells_of(overall_table(study))["r_precision_unseen"]["model"]
    assert (cell.value, cell.count) == (pytest.approx(0.5, abs=0.1), 12)


def test_constraints_from_held_out_motion_are_met_only_when_asked_for(study):
    misses = cells_of(control_tables(study)[0])
    assert len(misses) == 5
    for cells in misses.values():
        assert cells["model"].value < 2
        assert cells["model"].value < cells["no_cleanup"].value < cells["unconstrained"].value


@pytest.fixture
def studio(model, tmp_path, monkeypatch):
    monkeypatch.setitem(ENCODERS, MINILM, replace(ENCODERS[MINILM], load=lambda: encode))
    return write_studio(model, tmp_path / "studio")


def test_the_command_says_where_a_studios_data_is_too_small(studio, tmp_path, capsys):
    rows = "walk,walk,\nKick,knit a jumper,\nwave,wave,test\n"
    (studio / "captions.csv").write_text("file,caption,split\n" + rows)
    assert main(["eval", str(studio), "-o", str(tmp_path / "new/out"), "--samples", "3"]) == 0
    figures = json.loads((tmp_path / "new/out/evaluation.json").read_bytes())
    assert figures["overall"]["fid_to_held_out"]["model"] == {"missing": "too few (2)"}
    assert figures["overall"]["jerk"]["held_out"] == {"missing": "too few (2)"}
    assert figures["jerk_by_action"]["walk"]["held_out"] == {"missing": "no data"}
    assert figures["jerk_by_action"]["walk"]["model"]["count"] == 3
    tables = (tmp_path / "new/out/evaluation.md").read_text(encoding="utf-8")
    assert "refuses 1 of the data's actions, so these are left out: knit a jumper." in tables
    assert "knit a jumper" not in figures["jerk_by_action"]
    assert "not comparable with published figures" in tables
    assert capsys.readouterr().out.startswith(tables[:2000])
    with Image.open(tmp_path / "new/out/contact-sheet.png") as sheet:
        assert len(sheet.getcolors(2**24)) > 100


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--samples", "1"], "--samples must be from 3"),
        (["--seed", "-1"], "--seed must be from 0"),
        (["--steps", "0"], "steps"),
        (["-o", "studio/walk.bvh"], "cannot make the folder"),
        (["--model", "CHECKPOINT"], "own skeleton"),
    ],
)
def test_bad_options_are_refused_before_training(
    studio, small_checkpoint, options, cause, monkeypatch, capsys
):
    monkeypatch.chdir(studio.parent)
    monkeypatch.delattr(evaluator_training, "_train")
    options = [str(small_checkpoint) if option == "CHECKPOINT" else option for option in options]
    assert main(["eval", "studio", "-o", "out", *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (studio.parent / "out").exists()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("walk,test", "the training data has no captioned motion"),
        ("knit a jumper,", "knows none of the actions"),
    ],
)
def test_data_that_leaves_nothing_to_measure_is_refused(studio, tmp_path, capsys, row, cause):
    (studio / "captions.csv").write_text(f"file,caption,split\nwalk.bvh,{row}\n")
    assert main(["eval", str(studio), "-o", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err
