"""A network, its optimiser's state and its step, in one safetensors file."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ardy_rt import ArdyError
from ardy_rt.io.atomic import atomic_write


def save_checkpoint(
    path: Path, step: int, network: nn.Module, state: Mapping[str, Tensor] | None = None
) -> None:
    tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
    tensors |= {f"optimiser.{name}": tensor for name, tensor in (state or {}).items()}
    with atomic_write(path) as file:
        file.write(save({**tensors, "step": torch.tensor(step)}))


def _damaged(path: Path, error: Exception) -> ArdyError:
    return ArdyError(f"the checkpoint {path} is damaged: {' '.join(str(error).split())[:200]}")


def saved_step(path: Path) -> int:
    """0 if there is no checkpoint."""
    if not path.exists():
        return 0
    try:
        with safe_open(path, "pt") as file:
            return int(file.get_tensor("step"))
    except (SafetensorError, OSError) as error:
        raise _damaged(path, error) from error


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (SafetensorError, OSError) as error:
        raise _damaged(path, error) from error


def restore(
    path: Path, tensors: Mapping[str, Tensor], network: nn.Module, state: Mapping[str, Tensor] | None = None
) -> None:
    """In place, from the `tensors` of the checkpoint at `path`. If it is another optimiser's, `state` stays."""
    weights = {
        key.removeprefix("network."): each for key, each in tensors.items() if key.startswith("network.")
    }
    try:
        network.load_state_dict(weights)
        if state and any(f"optimiser.{name}" in tensors for name in state):
            for name, tensor in state.items():
                tensor.copy_(tensors[f"optimiser.{name}"])
    except (RuntimeError, KeyError) as error:
        raise _damaged(path, error) from error


def load_network(path: Path, network: nn.Module) -> None:
    restore(path, read_checkpoint(path), network)
