"""Refits the text layers alone, so that every wording of an action gives that action's one code.

Trained with the denoiser they see few wordings for each step's cost, and a new one lands between two actions.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ardy_rt.text.bank import PromptBank
from ardy_train.causal.denoiser import Denoiser

_BATCH = 384
_MOST_OF_ANOTHER = 0.4


def fit_text(
    denoiser: Denoiser,
    bank: PromptBank,
    captions: Mapping[str, Sequence[str]],
    paraphrases: Mapping[str, Sequence[str]],
    steps: int = 3000,
) -> None:
    """`captions` are what the denoiser was trained on, by action. `bank` holds them and the `paraphrases`."""
    # A caption of several actions, such as "kick" for either leg, has a code of its own.
    meanings = defaultdict(list)
    for action, texts in captions.items():
        for text in dict.fromkeys(texts):
            meanings[text].append(action)
    groups = defaultdict(list)
    for text, actions in meanings.items():
        groups[tuple(actions)].append(text)
    rows = {text: row for row, text in enumerate(bank.texts)}

    def embedded(texts: Sequence[str]) -> Tensor:
        return torch.tensor(bank.embeddings[[rows[text] for text in texts]]).to(denoiser.level_input)

    with torch.no_grad():
        codes = torch.stack([denoiser.text_code(embedded(texts)).mean(dim=0) for texts in groups.values()])
        no_text = torch.zeros_like(embedded(bank.texts[:1]))
        no_code = denoiser.text_code(no_text)
    for action, texts in paraphrases.items():
        groups[(action,)] += [text for text in texts if text not in meanings]
    embeddings = embedded([text for texts in groups.values() for text in texts])
    counts = torch.tensor([len(texts) for texts in groups.values()], device=codes.device)
    targets = codes.repeat_interleave(counts, dim=0)
    odds = (counts**-0.5).repeat_interleave(counts)

    torch.manual_seed(0)
    layers = [*denoiser.text_hidden.parameters(), *denoiser.text_input.parameters()]
    optimiser = torch.optim.AdamW(layers, weight_decay=0.02)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 4e-3 * min((step + 1) / 50, 1 - step / steps)
        chosen = torch.multinomial(odds, _BATCH, replacement=True)
        own = embeddings[chosen]
        # Other words in a prompt pull its embedding towards other actions, which must not show in the code.
        mixed = own.lerp(own.roll(1, dims=0), _MOST_OF_ANOTHER * torch.rand_like(own[:, :1]) ** 2)
        text = functional.normalize(mixed + 0.012 * torch.randn_like(own), dim=-1)
        misses = (denoiser.text_code(text) - targets[chosen]).norm(dim=-1)
        loss = misses.mean() + 0.05 * (denoiser.text_code(no_text) - no_code).norm()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
