"""What the VAE is trained to minimise."""

import torch
from torch import Tensor
from torch.nn import functional

from ardy_train.data.streams import Streams
from ardy_train.networks.causal.config import CONTACTS
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.networks.causal.root import world_joints
from ardy_train.networks.causal.vae import Vae, hybrid_tokens
from ardy_train.training.body_losses import distance, mean_and_worst, planted_foot_error, weighted
from ardy_train.training.fit import Losses
from ardy_train.training.recipe import Recipe


def centre_on_data(vae: Vae, streams: Streams) -> None:
    """Starts the encoder from centred inputs and the decoder from the mean pose."""
    mean = streams.body.float().mean(dim=(0, 1)).repeat(vae.config.frames_per_token)
    with torch.no_grad():
        vae.encoder.input.weight.mul_(3)
        vae.encoder.input.bias.copy_(-vae.encoder.input.weight[:, vae.config.root_size :] @ mean)
        vae.encoder.output.bias[vae.config.latent :] = -5
        vae.decoder.output.weight.mul_(0.1)
        vae.decoder.output.bias.copy_(mean)


def random_crops(streams: Streams, recipe: Recipe, batch: int) -> tuple[Tensor, Tensor]:
    """Rows [B, 1] and their frames [B, T]."""
    count, length = streams.actions.shape
    span = recipe.vae_losses.tokens * recipe.sizes.frames_per_token
    return torch.randint(count, (batch, 1)), torch.randint(length - span + 1, (batch, 1)) + torch.arange(span)


def vae_losses(networks: CausalNetworks, streams: Streams, recipe: Recipe, batch: int) -> Losses:
    vae, crop = networks.vae, random_crops(streams, recipe, batch)
    root, body, real = streams.root[crop], streams.body[crop].float(), streams.joints[crop].float()
    track = streams.track[crop]

    mean, log_variance = vae.encode(root, body)
    latents = mean + torch.randn_like(mean) * (0.5 * log_variance).exp()
    tokens = hybrid_tokens(root + recipe.vae_losses.root_noise * torch.randn_like(root), latents)
    decoded = vae.decode(torch.zeros_like(tokens[:, 0]), tokens)
    joints = networks.kinematics(decoded)
    error = joints - real
    rotation_error = (decoded - body)[..., :-CONTACTS]
    contacts = body[..., -CONTACTS:]

    def placed(local: Tensor) -> Tensor:
        return world_joints(local, root, track[..., :2], track[..., 2])

    losses = {
        "position": distance(error).mean(),
        "velocity": distance(error.diff(dim=1)).mean(),
        "acceleration": mean_and_worst(error.diff(n=2, dim=1), recipe.body_losses),
        "rotation": rotation_error.abs().mean(),
        "rotation_rate": rotation_error.diff(dim=1).abs().mean(),
        "feet": planted_foot_error(placed(joints), placed(real), contacts, recipe.body_losses),
        "contacts": functional.binary_cross_entropy_with_logits(decoded[..., -CONTACTS:], contacts),
        "divergence": 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).mean(),
    }
    return weighted(losses, recipe.vae_losses)


@torch.no_grad()
def reconstruction_errors(networks: CausalNetworks, streams: Streams) -> dict[int, float]:
    """The mean joint error in metres, for each captioned action."""
    vae, actions = networks.vae, streams.actions
    tokens = hybrid_tokens(streams.root, vae.encode(streams.root, streams.body.float())[0])
    joints = networks.kinematics(vae.decode(torch.zeros_like(tokens[:, 0]), tokens))
    errors = (joints - streams.joints).norm(dim=-1).mean(dim=-1)
    return {
        action: float(errors[actions == action].mean()) for action in actions.unique().tolist() if action >= 0
    }
