"""Holds fine-tuned networks to the base model's own answers, on motion that the base model played.

Training on that motion as if it were capture would teach the model a few samples of each action, with its own faults.
These losses are instead zero until the networks change. They are distances and not their squares, so they resist the
smallest change as firmly as a large one.
"""

import torch
from torch import Tensor

from ardy_train.data.repertoire import NO_ACTION
from ardy_train.data.streams import Streams
from ardy_train.networks.causal.config import CONTACTS
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.networks.causal.targets import Targets
from ardy_train.networks.causal.vae import hybrid_tokens
from ardy_train.training.body_losses import distance
from ardy_train.training.fit import Losses
from ardy_train.training.random_targets import chance
from ardy_train.training.recipe import Recipe
from ardy_train.training.shields import Shields, measure_shields
from ardy_train.training.vae_objective import random_crops
from ardy_train.training.windows import Places, Windows, random_windows
from ardy_train.training.worker import Worker


class Distillation:
    """`streams` name rows of `codes` [actions, E]. Only the actions that are `kept` are asked for."""

    def __init__(
        self, base: CausalNetworks, streams: Streams, codes: Tensor, kept: list[bool], recipe: Recipe
    ) -> None:
        self._base, self._streams, self._recipe = base, streams, recipe
        self._codes = torch.cat([codes, torch.zeros_like(codes[:1])])  # the last is NO_ACTION's
        self._is_kept = torch.tensor([*kept, True])
        self._kept = torch.tensor([*(index for index, each in enumerate(kept) if each), NO_ACTION])

    def _asked(self, streams: Streams, places: Places, _targets: Targets) -> Tensor:
        """Mostly the action that was played, but any other may follow it."""
        played = streams.actions[places.rows, places.frames[..., -1]]
        other = self._kept[torch.randint(len(self._kept), played.shape)]
        switched = chance(self._recipe.keeping.switched, played) | ~self._is_kept[played]
        actions = torch.where(switched, other, played)
        return self._codes[torch.where(chance(self._recipe.prompting.dropped, played), NO_ACTION, actions)]

    @torch.no_grad()
    def _decoded(self, batch: int) -> tuple[Tensor, Tensor]:
        """Some tokens, and the base model's bodies for them."""
        vae, crop = self._base.vae, random_crops(self._streams, self._recipe, batch)
        root = self._streams.root[crop]
        tokens = hybrid_tokens(root, vae.encode(root, self._streams.body[crop].float())[0])
        return tokens, vae.decode(torch.zeros_like(tokens[:, 0]), tokens)

    @torch.no_grad()
    def _predicted(self, batch: int) -> tuple[Windows, Tensor]:
        """Some windows, and the base model's tokens for them."""
        windows = random_windows(self._streams, self._base.vae, self._asked, self._recipe, batch)
        return windows, windows.predicted_by(self._base.denoiser)[1]

    def shields(self, worker: Worker) -> tuple[Shields, Shields]:
        """The VAE's and the denoiser's. The denoiser knows the encoder's latents, so only the decoder gets any."""
        settings = self._recipe.keeping

        def exercise() -> None:
            for _ in range(settings.shield_batches):
                self._decoded(settings.shield_batch)
                self._predicted(settings.shield_batch)

        torch.manual_seed(self._recipe.seed)
        with worker.placing():
            shields = measure_shields(self._base, exercise, settings.shield_threshold)
        return (
            {name.removeprefix("vae."): shields[name] for name in shields if name.startswith("vae.decoder.")},
            {
                name.removeprefix("denoiser."): shields[name]
                for name in shields
                if name.startswith("denoiser.")
            },
        )

    def vae_losses(self, networks: CausalNetworks, batch: int) -> Losses:
        base, weights = self._base, self._recipe.keeping
        tokens, before = self._decoded(batch)
        now = networks.vae.decode(torch.zeros_like(tokens[:, 0]), tokens)
        # Joints do not show how a limb is twisted.
        moved = distance(networks.kinematics(now) - base.kinematics(before)).mean()
        twisted = self._recipe.vae_losses.rotation * (now - before)[..., :-CONTACTS].abs().mean()
        return {
            "kept_joints": weights.joints * (moved + twisted),
            "kept_contacts": weights.contacts * (now - before)[..., -CONTACTS:].abs().mean(),
        }

    def denoiser_losses(self, networks: CausalNetworks, batch: int) -> Losses:
        config, weights = networks.config, self._recipe.keeping
        windows, before = self._predicted(batch)
        change = windows.predicted_by(networks.denoiser)[1] - before
        root, latent = change.split([config.root_size, config.latent], dim=-1)
        return {
            "kept_root": weights.root * distance(root).mean() / config.root_size**0.5,
            "kept_latent": weights.latent * distance(latent).mean() / config.latent**0.5,
        }
