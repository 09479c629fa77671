"""What the denoiser is trained to minimise."""

import torch
from torch import Tensor
from torch.nn import functional

from ardy_train.data.streams import Streams
from ardy_train.networks.causal.config import CONTACTS
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.networks.causal.root import heights, integrate, to_own_heading, turn, world_joints
from ardy_train.networks.causal.vae import hybrid_tokens, split_tokens
from ardy_train.training.body_losses import distance, mean_and_worst, planted_foot_error, weighted
from ardy_train.training.fit import Losses
from ardy_train.training.random_targets import relative_track
from ardy_train.training.recipe import Recipe
from ardy_train.training.windows import Codes, Windows, random_windows


def mean_joint_heights(streams: Streams) -> Tensor:
    return (streams.joints[..., 1] + heights(streams.root)[..., None]).mean(dim=(0, 1))


def _per_window(error: Tensor, mask: Tensor) -> Tensor:
    """A mean in which a lone target counts as much as a whole pose or path."""
    counts = mask.flatten(2).sum(dim=2).clamp(min=1)
    shares = mask / counts.view(*mask.shape[:2], *[1] * (mask.ndim - 2))
    return (error * shares).sum() / shares.sum().clamp(min=1)


def _decoded_losses(
    networks: CausalNetworks, tokens: Tensor, windows: Windows, streams: Streams, recipe: Recipe
) -> Losses:
    config, places, targets = networks.config, windows.places, windows.targets
    root, latents = split_tokens(tokens, config)
    ground, heading = integrate(root, places.has_history, config.fps)
    own_root = to_own_heading(root, places.has_history, config.fps)
    body = networks.vae.decode(windows.clean_previous, hybrid_tokens(own_root, latents))
    local = networks.kinematics(body)
    placed = world_joints(local, root, ground, heading)

    # From the last committed frame on, so that the seam between windows counts too.
    at = places.rows[..., None], torch.cat([places.origin_frame[..., None], places.frames], dim=-1)
    origin = streams.track[places.rows, places.origin_frame]
    real_ground, real_heading = relative_track(streams.track[at], origin)
    real_local = streams.joints[at].float()
    real = world_joints(real_local, streams.root[at], real_ground, real_heading)
    with_seam = torch.cat([real[:, :, :1], placed], dim=2)
    velocity_error = (with_seam - real).diff(dim=2)
    acceleration_error = functional.pad(velocity_error, (0, 0, 0, 0, 1, 0)).diff(dim=2)
    contacts = streams.body[at][..., -CONTACTS:].float()

    inside = slice(config.window_frames)
    misses = distance(placed - real[:, :, 1:])
    coming_mask = targets.position_mask[:, :, config.window_frames, None]
    columns = turn(body[..., :-CONTACTS].unflatten(-1, (-1, 2, 3)), heading[..., None, None])
    turns = distance((columns - targets.columns[:, :, inside]).flatten(-2))
    return {
        "joints": distance(local - real_local[:, :, 1:]).mean(),
        "velocity": distance(velocity_error).mean(),
        "jerk": mean_and_worst(acceleration_error, recipe.body_losses),
        "feet": planted_foot_error(with_seam, real, contacts, recipe.body_losses),
        "path": _per_window(distance(ground - real_ground[:, :, 1:]), targets.ground_mask[..., inside]),
        "heading": _per_window((heading - real_heading[:, :, 1:]).abs(), targets.heading_mask[..., inside]),
        "target": _per_window(misses, targets.position_mask[:, :, inside]),
        # A target just after the window can only be met if the window ends on the way to it.
        "approach": _per_window(misses[:, :, -2:], coming_mask.expand(-1, -1, 2, -1)),
        "orientation": _per_window(turns, targets.rotation_mask[:, :, inside]),
    }


def denoiser_losses(
    networks: CausalNetworks,
    streams: Streams,
    codes: Codes,
    recipe: Recipe,
    batch: int,
    taught: Tensor | None = None,
) -> Losses:
    """`taught` marks some actions, and last of all NO_ACTION. Windows that are far from those are not learned from."""
    windows = random_windows(streams, networks.vae, codes, recipe, batch)
    draft, refined = windows.predicted_by(networks.denoiser)
    if taught is not None:
        distances = windows.places.frames[..., :1] - torch.arange(streams.actions.shape[1])
        near = (distances.abs() <= recipe.keeping.near_frames) & taught[streams.actions[windows.places.rows]]
        draft, refined = (
            each.where(near.any(dim=-1)[..., None, None], each.detach()) for each in (draft, refined)
        )
    root, latent = slice(networks.config.root_size), slice(networks.config.root_size, None)
    losses = {
        "latent": functional.mse_loss(draft[..., latent], windows.clean[..., latent]),
        "draft": functional.mse_loss(draft[..., root], windows.clean[..., root]),
        "root": functional.mse_loss(refined[..., root], windows.clean[..., root]),
    }
    return weighted(losses | _decoded_losses(networks, refined, windows, streams, recipe), recipe.losses)
