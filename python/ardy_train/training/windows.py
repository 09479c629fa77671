"""Cuts the denoiser's inputs from streams. One pass over a stream's history serves many windows."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ardy_train.data.streams import Streams
from ardy_train.networks.causal.denoiser import Denoiser
from ardy_train.networks.causal.root import to_window_frame
from ardy_train.networks.causal.targets import Targets, pack_targets, path_targets
from ardy_train.networks.causal.vae import Vae, hybrid_tokens, split_tokens
from ardy_train.networks.schedule import alpha_bars
from ardy_train.training.constants import constant
from ardy_train.training.random_targets import chance, random_targets
from ardy_train.training.recipe import Recipe


@dataclass(frozen=True)
class Places:
    """Where W windows lie in each of B streams."""

    rows: Tensor  # [B, 1]
    frames: Tensor  # [B, W, window's frames]
    origin_frame: Tensor  # [B, W]: the last committed frame, or the window's first if there is no history
    has_history: Tensor  # [B, W]


Codes = Callable[[Streams, Places, Targets], Tensor]  # gives [B, W, E]


@dataclass(frozen=True)
class Windows:
    """A batch. `clean` [B, W, G, D] is the answer, and `clean_previous` [B, W, D] the token before it."""

    places: Places
    clean: Tensor
    clean_previous: Tensor
    history: Tensor  # [B, N, D], with noise
    starts: Tensor  # [W]: how many of those tokens each window follows
    visible: Tensor  # [B, W]: how many of them it sees
    noisy: Tensor
    timestep: Tensor
    targets: Targets
    codes: Tensor

    def predicted_by(self, denoiser: Denoiser) -> tuple[Tensor, Tensor]:
        """The draft and the refined tokens."""
        (batch, span, _), frames = self.history.shape, denoiser.config.window_frames
        previous = _before(self.history, self.starts)
        return denoiser.predict(
            self.noisy,
            self.timestep,
            denoiser.condition(self.codes, pack_targets(self.targets, denoiser.joint_heights), previous),
            path_targets(self.targets, frames),
            previous,
            self.places.has_history,
            denoiser.remember(self.history, denoiser.empty_caches(batch, 0), torch.zeros(batch, 0)),
            denoiser.parallel_biases(span, self.starts, self.visible, self.targets.active[..., frames:]),
        )


def _before(tokens: Tensor, starts: Tensor) -> Tensor:
    return functional.pad(tokens, (0, 0, 1, 0))[:, starts]


def _corrupted(history: Tensor, recipe: Recipe) -> Tensor:
    """Generated history is imperfect, so train on imperfect history."""
    config, settings = recipe.sizes, recipe.windowing
    scale = constant([settings.root_noise_share] * config.root_size + [1.0] * config.latent, history)
    deviation = settings.history_noise * torch.rand(len(history), 1, 1) ** settings.history_noise_power
    return history + torch.randn_like(history) * scale * deviation


@torch.no_grad()
def random_windows(streams: Streams, vae: Vae, codes: Codes, recipe: Recipe, batch: int) -> Windows:
    config, settings = recipe.sizes, recipe.windowing
    count, length = streams.actions.shape
    span, per_token = config.band + settings.extra_history, config.frames_per_token
    rows = torch.randint(count, (batch, 1))
    begin = torch.randint(length // per_token - span - config.window_tokens + 1, (batch, 1))
    begin = begin * ~chance(settings.from_start, rows)
    starts = functional.pad(torch.rand(span).argsort()[: settings.windows - 1] + 1, (1, 0))
    has_history = (starts > 0).float().expand(batch, -1)
    first = (begin + starts) * per_token
    places = Places(
        rows=rows,
        frames=first[..., None] + torch.arange(config.window_frames),
        origin_frame=first - has_history.long(),
        has_history=has_history,
    )

    crop = rows, begin * per_token + torch.arange(span * per_token + config.window_frames)
    tokens = hybrid_tokens(streams.root[crop], vae.encode(streams.root[crop], streams.body[crop].float())[0])
    root, latents = split_tokens(tokens[:, starts[:, None] + torch.arange(config.window_tokens)], config)
    clean = hybrid_tokens(to_window_frame(root, has_history, config.fps), latents)

    levels = config.noise_levels
    timestep = torch.randint(levels + settings.extra_noisiest, first.shape).clamp(max=levels - 1)
    alpha_bar = constant(alpha_bars(levels), clean)[timestep][..., None, None]
    targets = random_targets(streams, rows, first, places.origin_frame, config, recipe.constraining)
    fewer = torch.randint_like(first, 1, config.band)
    return Windows(
        places=places,
        clean=clean,
        clean_previous=_before(tokens, starts),
        history=_corrupted(tokens[:, :span], recipe),
        starts=starts,
        visible=torch.where(chance(settings.short_history, first), fewer, config.band),
        noisy=alpha_bar.sqrt() * clean + (1 - alpha_bar).sqrt() * torch.randn_like(clean),
        timestep=timestep,
        targets=targets,
        codes=codes(streams, places, targets),
    )
