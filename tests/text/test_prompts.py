import warnings

import numpy as np
import pytest

import ardy_rt
from ardy_rt import ArdyError, UnfamiliarPromptWarning
from ardy_rt.models.folder import DEFAULT_MODEL, ModelFolder
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from recipes.default_model.actions import RULES
from recipes.default_model.wordings import held_out_wordings, wordings


def test_stored_embeddings_are_what_the_encoder_gives():
    folder = ModelFolder(DEFAULT_MODEL)
    encode = folder.encoder.load()
    for text in folder.prompts.texts[::200]:
        np.testing.assert_allclose(encode(text), folder.prompts.get(text), atol=2e-4)


@pytest.mark.parametrize("prompt", ["a person swims", "quarterly tax report", "a person sits down", "歩く"])
def test_an_unfamiliar_prompt_names_the_nearest_known_ones(model, prompt):
    with pytest.warns(UnfamiliarPromptWarning, match="nearest it knows: '.+', '.+', '.+'") as caught:
        model.generate(prompt, 0.5)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "prompt", ["a man is walking to the shop", "someone runs quickly", "she dances wildly"]
)
def test_a_new_wording_of_a_known_action_does_not_warn(model, prompt):
    with warnings.catch_warnings(action="error"):
        assert len(model.generate(prompt, 0.5)) == 10


def test_a_users_bank_wins_and_must_fit_the_model(model, tmp_path):
    PromptBank(MINILM, ["walk"], model.prompts.embed("run")[None]).save(tmp_path / "mine")
    swapped = ardy_rt.load(backend="cpu", prompts=tmp_path / "mine").generate("walk", 1, seed=0)
    np.testing.assert_array_equal(swapped.positions, model.generate("run", 1, seed=0).positions)
    PromptBank("another", ["walk"], np.zeros((1, 384), np.float32)).save(tmp_path / "other")
    with pytest.raises(ArdyError, match="holds 'another' embeddings"):
        ardy_rt.load(backend="cpu", prompts=tmp_path / "other")


def test_every_action_has_captions_and_held_out_ones_are_never_trained_on():
    trained, held_out = {name: wordings(name) for name in RULES}, held_out_wordings()
    assert held_out.keys() == RULES.keys()
    assert not {text for texts in trained.values() for text in texts} & {
        text for texts in held_out.values() for text in texts
    }
    assert {"a person walks and turns left", "a person is jumping up and down"} <= {
        *trained["walk_left"],
        *trained["jump"],
    }
