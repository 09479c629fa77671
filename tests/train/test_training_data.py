"""What is added to the capture before the default model is trained on it."""

import pytest
import torch

from ardy_rt.text.bank import PromptBank
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import Action, Corpus, Span
from ardy_train.data.measures import Measures
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.networks.causal.denoiser import Denoiser
from ardy_train.training.text_fit import fit_text, marked_captions
from recipes.default_model.waving import with_keyframed_waves


def corpus_of(model, prompts):
    motions = [model.generate(prompt, 4, seed=0) for prompt in prompts.values()]
    return Corpus(
        [Clip.of(motion) for motion in motions],
        {name: Action([Span(index, 0, 80)], [name]) for index, name in enumerate(prompts)},
    )


@pytest.mark.parametrize(("action", "side"), [("wave_left", 0), ("wave_right", 1)])
def test_a_keyframed_wave_swings_one_raised_hand(model, action, side):
    corpus = with_keyframed_waves(
        corpus_of(model, dict.fromkeys(["stand", "wave_left", "wave_right"], "stand"))
    )
    for span in corpus.actions[action].spans:
        measures = Measures(corpus.cut(span))
        assert measures.hand_rise[:, side].mean() > 0.1 > -0.4 > measures.hand_rise[:, 1 - side].max()
        assert measures.hand_sway[:, side].mean() > 0.4


def test_refitted_text_layers_give_a_paraphrase_its_actions_code_and_a_shared_caption_one_sides():
    torch.manual_seed(0)
    denoiser = Denoiser(CausalConfig(text=64, body_width=48, body_layers=1, root_layers=1))
    embeddings = torch.nn.functional.normalize(torch.randn(4, 64), dim=-1)
    bank = PromptBank("any", ["left", "right", "either", "port"], embeddings.numpy())
    captions = {"l": ["left", "either"], "r": ["right", "either"]}
    marked = {action: rows[1:] for action, rows in marked_captions(bank, captions).items()}
    nothing = torch.zeros(1, 64)
    assert torch.equal(marked["l"][1], marked["r"][0])
    wanted = denoiser.text_code(torch.cat([marked["l"][:1], marked["r"][[1, 1]], marked["l"][:1], nothing]))
    texts = torch.cat([embeddings, nothing])
    before = (denoiser.text_code(texts) - wanted).norm(dim=-1)
    fit_text(denoiser, bank, captions, {"l": ["port"]}, steps=300)
    assert (denoiser.text_code(texts) - wanted).norm(dim=-1).max() < 0.15 * before[3]
