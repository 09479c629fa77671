"""What is added to the capture before the default model is trained on it."""

import torch

from ardy_rt.text.bank import PromptBank
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.networks.causal.denoiser import Denoiser
from ardy_train.training.text_fit import fit_text, marked_captions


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
