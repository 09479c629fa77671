"""Steers a fine-tuned layer's updates away from the inputs that the base model's actions give it.

A change D of a weight moves the layer's output by D x. A new action has inputs that no old one has, and along those
the weight can change at no cost to the old. This is a soft form of null-space projection in continual learning.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

Shields = Mapping[str, Tensor]  # by a weight's name: [inputs, inputs], which its updates are multiplied by


class _Moments(TorchFunctionMode):
    """Sums x xᵀ over the inputs of each linear layer of `network`."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._names = {id(parameter): name for name, parameter in network.named_parameters()}
        self.sums: dict[str, Tensor] = {}

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if function is functional.linear and (name := self._names.get(id(args[1]))):
            inputs = args[0].flatten(0, -2)
            self.sums[name] = self.sums.get(name, 0) + inputs.T @ inputs
        return function(*args, **kwargs or {})


def _shield(moments: Tensor, threshold: float) -> Tensor:
    variances, axes = torch.linalg.eigh(moments.cpu().double())
    shares = variances.clamp(min=0) / variances.mean().clamp(min=1e-30)
    return torch.Tensor.float((axes * (1 + shares / threshold).rsqrt()) @ axes.T)


@torch.no_grad()
def measure_shields(network: nn.Module, exercise: Callable[[], object], threshold: float) -> Shields:
    """For each linear layer of `network` that `exercise` runs. They are on the CPU.

    A direction is damped once its variance exceeds `threshold`, as a share of the mean over all directions.
    """
    with _Moments(network) as moments:
        exercise()
    return {name: _shield(each, threshold) for name, each in moments.sums.items()}
