"""Building tables, and the default model's."""

import shutil

import numpy as np
import pytest

import ardy_rt
from ardy_export.folder import replace_table
from ardy_rt.models.folder import ACTIONS, DEFAULT_MODEL
from ardy_train.text import Entry, Table, add_actions, build_table, new_code, noisy_codes
from ardy_train.text.forms import COMMON_FORMS, sentences
from recipes.default_model.paraphrases import read_table
from recipes.default_model.wordings import held_out_wordings, stored_wordings, wordings


def entry(name, *texts):
    return Entry("hold", None, False, texts, new_code(name, texts))


def model_with(table, tmp_path):
    replace_table(table, folder := shutil.copytree(DEFAULT_MODEL, tmp_path / "model"))
    return ardy_rt.load(folder, backend="cpu")


def test_an_added_action_is_no_longer_refused_and_the_rest_stays(model, tmp_path):
    added = {
        "paddle": entry("paddle", "swim", "swim a length", "do the breaststroke"),
        "amble": entry("amble", "stroll"),
    }
    more = model_with(add_actions(Table.load(DEFAULT_MODEL / ACTIONS), added), tmp_path)
    assert list(more.actions) == [*model.actions, *added]
    assert more.understand("she swims across the lake, then stroll, then he sprints off") == [
        "paddle",
        "amble",
        "sprint",
    ]
    with pytest.raises(ardy_rt.UnknownPromptError):
        more.understand("climb a ladder")


def test_a_small_table_understands_its_own_actions_and_refuses_others(tmp_path):
    actions = {"go": entry("go", "walk", "a person walks forward"), "hop": entry("hop", "jump")}
    own = model_with(build_table(actions), tmp_path)
    assert own.understand("a man is walking down the road, then he jumps") == ["go", "hop"]
    for prompt in ("sit down", "swim"):
        with pytest.raises(ardy_rt.UnknownPromptError):
            own.understand(prompt)


def test_codes_differ_by_name_and_their_noisy_versions_centre_on_them():
    texts = ["wave", "wave hello", "greet someone"]
    code = new_code("wave_left", texts)
    assert np.linalg.norm(code - new_code("wave_right", texts)) > 0.8
    noisy = noisy_codes(code, texts)
    np.testing.assert_allclose(noisy.mean(axis=0), code, atol=1e-6)
    assert np.linalg.norm(noisy - code, axis=1).min() > 0.1


def test_phrases_are_conjugated():
    assert sentences("sit and tie a lace", COMMON_FORMS)[1:3] == [
        "a person sits and ties a lace",
        "sitting and tying a lace",
    ]
    assert sentences("hurry up and down", COMMON_FORMS)[1] == "a person hurries up and down"


def test_the_shipped_table_is_the_recipes_and_has_not_seen_the_held_out_wordings():
    table, left_out = Table.load(DEFAULT_MODEL / ACTIONS), read_table("left_out.toml")
    assert not table.actions.keys() & left_out.keys()
    assert {name: own.wordings for name, own in table.actions.items()} == {
        name: stored_wordings(name) for name in table.actions
    }
    held_out = {text for texts in held_out_wordings().values() for text in texts}
    assert not held_out & {text for name in table.actions for text in wordings(name)}
