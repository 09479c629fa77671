"""Muon for the hidden matrices and AdamW for the rest, which reaches a given loss in fewer steps than AdamW."""

from collections import defaultdict
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from ardy_train.training.recipe import Optimising
from ardy_train.training.shields import Shields

_SMALLEST_SIDE = 64


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz iteration on [n, rows, columns], in float32: most CPUs emulate bfloat16 slowly."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-9)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


def gradients_of(parameters: list[Tensor]) -> list[Tensor]:
    return [each.grad for each in parameters if each.grad is not None]


@dataclass(frozen=True)
class _Group:
    """Matrices of one shape, which Muon updates together."""

    weights: list[Tensor]
    momentum: Tensor
    shields: Tensor | None


class Optimiser:
    """With `shields`, only the weights that have one are trained.

    A CUDA graph can hold `step`, since `rate` and `state` lie on the device and only ever change in place.
    """

    def __init__(self, network: nn.Module, settings: Optimising, shields: Shields | None = None) -> None:
        self._settings = settings
        hidden = shields or {
            f"{name}.weight".lstrip(".")
            for name, module in network.named_modules()
            if isinstance(module, nn.Linear) and min(module.weight.shape) >= _SMALLEST_SIDE
        }
        named = {
            name: each.requires_grad_(not shields or name in shields)
            for name, each in network.named_parameters()
        }
        self.parameters: list[Tensor] = [each for each in named.values() if each.requires_grad]
        self.rate = self.parameters[0].new_zeros(())
        # A name is the optimiser's, then the index of its first parameter, then the quantity.
        self.state: dict[str, Tensor] = {}

        by_shape = defaultdict(list)
        for name in filter(hidden.__contains__, named):
            by_shape[named[name].shape].append(name)
        self._groups: list[_Group] = []
        for shape, names in by_shape.items():
            first = sum(len(group.weights) for group in self._groups)
            momentum = self.rate.new_zeros(len(names), *shape)
            self.state[f"{'shielded' if shields else 0}.{first}.momentum"] = momentum
            own = torch.stack([shields[name] for name in names]).to(self.rate) if shields else None
            self._groups.append(_Group([named[name] for name in names], momentum, own))

        self._rest: list[Tensor] = [
            each for name, each in named.items() if each.requires_grad and name not in hidden
        ]
        self._adam = {
            key: [torch.zeros_like(each) for each in self._rest] for key in ("exp_avg", "exp_avg_sq")
        }
        self._adam["step"] = [torch.zeros_like(self.rate) for _ in self._rest]
        for key, tensors in self._adam.items():
            self.state |= {f"{int(bool(by_shape))}.{index}.{key}": each for index, each in enumerate(tensors)}

    def _adam_step(self) -> None:
        (beta1, beta2), state = self._settings.betas, self._adam
        adamw(
            self._rest,
            gradients_of(self._rest),
            state["exp_avg"],
            state["exp_avg_sq"],
            [],
            state["step"],
            fused=True,
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=self.rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

    def _muon_step(self, group: _Group) -> None:
        def shielded(matrices: Tensor) -> Tensor:
            return matrices if group.shields is None else matrices @ group.shields

        settings = self._settings
        gradients = shielded(torch.stack(gradients_of(group.weights)))
        group.momentum.lerp_(gradients, 1 - settings.momentum)
        updates = shielded(_orthogonalised(gradients.lerp_(group.momentum, settings.momentum)))
        # This scale gives updates the size of AdamW's, so one learning rate serves both.
        updates = updates * (self.rate * (0.2 * max(updates.shape[1:]) ** 0.5))
        torch._foreach_mul_(group.weights, 1 - self.rate * settings.weight_decay)
        torch._foreach_sub_(group.weights, updates.contiguous().unbind())

    @torch.no_grad()
    def step(self) -> Tensor:
        """Steps along the clipped gradients, and returns the norm that they had."""
        norm = nn.utils.clip_grad_norm_(self.parameters, self._settings.largest_gradient)
        for group in self._groups:
            self._muon_step(group)
        self._adam_step()
        return norm
