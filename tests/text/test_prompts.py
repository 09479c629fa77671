"""Banks, embeddings, and models without actions."""

import numpy as np
import pytest

import ardy_rt
from ardy_export.folder import read_networks, write_folder
from ardy_rt import ArdyError, UnfamiliarPromptWarning, UnknownPromptError
from ardy_rt.cli import main
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from ardy_train.text import embed_all


@pytest.fixture
def offline(monkeypatch):
    def unreachable(_):
        raise ArdyError("the Hub is unreachable")

    return lambda: monkeypatch.setattr("ardy_rt.text.minilm.MiniLm.__init__", unreachable)


def test_names_and_common_wordings_need_no_encoder(offline):
    offline()
    model = ardy_rt.load(backend="cpu")
    for name, action in model.actions.items():
        assert model.understand(name) == model.understand(action.prompt.upper() + ".") == [name]
    assert model.understand("A person walks forward, then sit down") == ["walk", "sit"]
    assert model.understand("don't run, just walk") == ["walk"]
    with pytest.raises(ArdyError, match=r"'he ambles off' is not a stored prompt.*unreachable"):
        model.understand("he ambles off")


def test_an_embedding_plays_its_action_or_is_refused(model):
    sitting, swimming = embed_all(["the king takes his seat", "a person swims"])
    expected = model.generate("sit", 1, seed=0).positions
    for given in (sitting, model.actions["sit"].code, model.actions["sit"].code.astype(np.float16)):
        np.testing.assert_array_equal(model.generate(given, 1, seed=0).positions, expected)
    with pytest.raises(UnknownPromptError, match="no action for that embedding"):
        model.generate(swimming)
    assert model.understand(np.zeros(384)) == model.understand(None) == model.understand(" ") == []


def test_a_bank_stands_in_for_the_encoder_and_silences_no_refusal(model, offline, tmp_path, capsys):
    prompts = ["Walk_Fwd_Loop", "he ambles off, then flops onto a chair", "never sprint, just amble off"]
    assert main(["embed", *prompts, "swim a length", "-o", str(tmp_path / "bank")]) == 0
    assert "warning: this model has no action for 'swim a length'" in capsys.readouterr().err
    expected = [model.understand(prompt) for prompt in prompts]
    offline()
    banked = ardy_rt.load(backend="cpu", prompts=tmp_path / "bank")
    assert [banked.understand(prompt) for prompt in prompts] == expected
    with pytest.raises(UnknownPromptError):
        banked.generate("Swim a length")


def test_a_bank_of_whole_prompts_works_without_the_encoder(offline, tmp_path):
    texts = ["he winds up and hurls a rock", "he ambles off without sprinting"]
    PromptBank(MINILM, texts, embed_all(texts)).save(tmp_path / "bank")
    offline()
    banked = ardy_rt.load(backend="cpu", prompts=tmp_path / "bank")
    assert banked.understand(texts[0]) == ["throw"]
    with pytest.raises(ArdyError, match="needs the text encoder"):  # the whole might play what it forbids
        banked.understand(texts[1])


def test_a_users_bank_wins_and_must_fit_the_model(model, tmp_path):
    PromptBank(MINILM, ["walk"], model.prompts.embed("run")[None]).save(tmp_path / "mine")
    swapped = ardy_rt.load(backend="cpu", prompts=tmp_path / "mine").generate("walk", 1, seed=0)
    np.testing.assert_array_equal(swapped.positions, model.generate("run", 1, seed=0).positions)
    PromptBank("another", ["walk"], np.zeros((1, 384), np.float32)).save(tmp_path / "other")
    with pytest.raises(ArdyError, match="holds 'another' embeddings"):
        ardy_rt.load(backend="cpu", prompts=tmp_path / "other")


def test_a_model_without_actions_takes_any_prompt_as_it_is_and_warns(tmp_path):
    topics = ["walk", "run", "jump", "dance"]
    write_folder(
        read_networks(DEFAULT_MODEL), PromptBank(MINILM, topics, embed_all(topics)), topics, tmp_path
    )
    model = ardy_rt.load(tmp_path, backend="cpu")
    assert not model.actions
    with pytest.raises(ArdyError, match="no list of actions"):
        model.understand("walk")
    text = "swim, then file a tax report"
    with pytest.warns(UnfamiliarPromptWarning, match="nearest it knows: '.+', '.+', '.+'") as caught:
        motion = model.generate(text, seed=0)
    assert caught[0].filename == __file__
    assert motion.duration == 5
    with pytest.warns(UnfamiliarPromptWarning):
        np.testing.assert_array_equal(model.prompts.embed(text), embed_all([text])[0])
