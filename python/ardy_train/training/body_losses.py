"""Losses on decoded joints, which the VAE and the denoiser share. All are in metres."""

from torch import Tensor

from ardy_train.data.clip import FEET
from ardy_train.training.constants import constant
from ardy_train.training.fit import Losses
from ardy_train.training.recipe import BodyLosses


def weighted(losses: Losses, weights: object) -> Losses:
    """Each loss times the field of `weights` that has its name."""
    return {name: getattr(weights, name) * loss for name, loss in losses.items()}


def distance(difference: Tensor) -> Tensor:
    """Length along the last axis, rounded off near zero so that its gradient is tame."""
    return (difference.square().sum(dim=-1) + 1e-6).sqrt()


def mean_and_worst(errors: Tensor, weights: BodyLosses) -> Tensor:
    """Of `errors` [..., J, 3]. The eye catches the one joint that jumps, which a mean over all would hide."""
    lengths = distance(errors)
    return lengths.mean() + weights.worst_joint * lengths.amax(dim=-1).mean()


def planted_foot_error(predicted: Tensor, real: Tensor, contacts: Tensor, weights: BodyLosses) -> Tensor:
    """How much more a planted foot moves in a frame than the real one did, and how far off its height is."""
    error = (predicted - real)[..., constant(FEET, real), :]
    planted = contacts[..., 1:, :] * contacts[..., :-1, :]
    slide = distance(error.diff(dim=-3)) + weights.foot_height * error[..., 1:, :, 1].abs()
    return (slide * planted).sum() / planted.sum().clamp(min=1)
