"""Self-attention as one would deploy it: one product for queries, keys and values, with the scale folded in."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class SelfAttention(nn.Module):
    """`weight` [3d, d] and `bias` [3d] make the queries, the keys and the values, in that order."""

    def __init__(self, weight: Tensor, bias: Tensor, merge: nn.Module, heads: int) -> None:
        super().__init__()
        width = weight.shape[1]
        scale = torch.ones(3 * width)
        scale[:width] = (width // heads) ** -0.5
        self.weight = nn.Parameter(weight * scale[:, None], requires_grad=False)
        self.bias = nn.Parameter(bias * scale, requires_grad=False)
        self.merge, self.heads = merge, heads

    def project(self, x: Tensor, first: int = 0) -> tuple[Tensor, ...]:
        """Queries, keys and values [B, heads, N, size] of x [B, N, d]; with `first` at 1, the last two."""
        start = first * x.shape[-1]
        fused = functional.linear(x, self.weight[start:], self.bias[start:])
        return fused.unflatten(-1, ((3 - first) * self.heads, -1)).transpose(1, 2).split(self.heads, dim=1)  # type: ignore[no-any-return]

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            # The exporter's own translation of the fused operator scales twice, and looks for NaN.
            mixed = (queries @ keys.transpose(2, 3) + bias).softmax(dim=-1) @ values
        else:
            mixed = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
        merged: Tensor = self.merge(mixed.transpose(1, 2).flatten(2))
        return merged
