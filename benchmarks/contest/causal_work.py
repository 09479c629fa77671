"""A window of a `causal` model with a prompt and a full history.

The PyTorch peers have a KV cache in the layout that attention reads, and no slots for absent constraints. They stop
at the decoder's output and the new cache entries, while ardy-rt also stores those and works out the joints' positions.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from ardy_export.folder import read_networks
from ardy_export.fused_attention import fused_projection
from ardy_rt import _core, load
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.models.causal import CausalFamily
from ardy_rt.models.folder import ModelFolder
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.networks.causal.root import integrate, to_own_heading, turn, world_joints
from ardy_train.networks.causal.transformer import HIDDEN, Layer, Stack
from ardy_train.networks.causal.vae import hybrid_tokens, split_tokens
from ardy_train.networks.schedule import alpha_bars, ddim_timesteps
from contest.onnx_window import window_graph
from contest.work import Call, Joined, Part, Tensors, Work, ddim_weights, run_calls


class _Layer(nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.norm, self.out_projection, self.feed_forward = layer.norm, layer.merge, layer.feed_forward
        self.weight, self.bias = (nn.Parameter(each, requires_grad=False) for each in fused_projection(layer))
        self.heads = layer.heads

    def project(self, x: Tensor, first: int = 0) -> Sequence[Tensor]:
        """Queries, keys and values [B, heads, N, size] of x [B, N, d]; with `first` at 1, the last two."""
        start = first * x.shape[-1]
        fused = functional.linear(self.norm(x), self.weight[start:], self.bias[start:])
        return torch.split(fused.unflatten(-1, ((3 - first) * self.heads, -1)).transpose(1, 2), self.heads, 1)

    def forward(self, x: Tensor, cache: Sequence[Tensor], bias: Tensor) -> tuple[Tensor, list[Tensor]]:
        queries, *own = self.project(x)
        keys, values = (torch.cat(pair, dim=2) for pair in zip(cache, own, strict=True))
        mixed = functional.scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
        return self.feed_forward(x + self.out_projection(mixed.transpose(1, 2).flatten(2))), own


class _CachedStack(nn.Module):
    """Caches are the keys, then the values, of each layer in turn: [B, heads, cached, size].

    The guidance branches of a character lie side by side as its tokens, so that they share its cache.
    """

    def __init__(self, stack: Stack, cached: int, branches: int) -> None:
        super().__init__()
        *inner, self.last = (_Layer(layer) for layer in stack.layers if isinstance(layer, Layer))
        self.inner, self.norm = nn.ModuleList(inner), stack.norm
        count, sliding_window = len(stack.window_bias), stack.sliding_window
        table = stack.window_bias.permute(2, 0, 1)[None]
        others = (1 - torch.block_diag(*[torch.ones(count, count)] * branches)) * HIDDEN
        past, own = table[..., sliding_window - cached : sliding_window], table[..., -count:]
        self.window_bias = nn.Buffer(
            torch.cat([past.tile(branches, 1), own.tile(branches, branches) + others], -1)
        )
        ages = torch.arange(cached, cached + count)[:, None] - torch.arange(cached + count)
        by_age = stack.history_bias[(sliding_window - ages).clamp(0, sliding_window)].permute(2, 0, 1)[None]
        self.history_bias = nn.Buffer((by_age + ((ages < 0) | (ages > sliding_window)) * HIDDEN).contiguous())

    def generate(self, x: Tensor, caches: Sequence[Tensor]) -> Tensor:
        for index, layer in enumerate([*self.inner, self.last]):
            x, _ = layer(x, caches[2 * index : 2 * index + 2], self.window_bias)
        return self.norm.forward(x)

    def remember(self, x: Tensor, caches: Sequence[Tensor]) -> list[Tensor]:
        entries = []
        for index, layer in enumerate(self.inner):
            x, own = layer(x, caches[2 * index : 2 * index + 2], self.history_bias)
            entries += own
        return [*entries, *self.last.project(x, first=1)]


class _Networks(nn.Module):
    """For a window after `cached` tokens."""

    def __init__(self, networks: CausalNetworks, cached: int, text_guidance: float) -> None:
        super().__init__()
        self.config, self.denoiser, self.vae = networks.config, networks.denoiser, networks.vae
        self.text_guidance, self.branches = text_guidance, 1 if text_guidance == 1 else 2
        self.body = _CachedStack(self.denoiser.body, cached, self.branches)
        self.root = _CachedStack(self.denoiser.root, cached, self.branches)
        self.has_history = nn.Buffer(torch.tensor(float(cached > 0)))
        self.body_caches = 2 * self.config.body_layers
        self.caches = tuple(
            f"cache_{index}" for index in range(self.body_caches + 2 * self.config.root_layers)
        )

    def for_each_branch(self, tokens: Tensor) -> Tensor:
        return tokens if self.branches == 1 else tokens.tile(self.branches, 1)


class _Condition(Part):
    inputs, outputs = ("text", "previous"), ("body_terms", "root_terms")

    def __init__(self, networks: _Networks) -> None:
        super().__init__()
        self.networks = networks

    def forward(self, text: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """`text` [B, branches, E] is zero in the branch that lacks it."""
        networks = self.networks
        denoiser, by_token = networks.denoiser, (networks.config.window_tokens, -1)
        prompt = denoiser.text_code(text)
        body = denoiser.previous_input(previous).unflatten(-1, by_token)[:, None] + prompt[:, :, None]
        misses = denoiser.miss_input
        root = functional.linear(previous, misses.weight[:, : previous.shape[1]], misses.bias)
        return body.flatten(1, 2), networks.for_each_branch(root.unflatten(-1, by_token))


class _Step(Part):
    outputs = ("noisy",)

    def __init__(self, networks: _Networks) -> None:
        super().__init__()
        self.networks = networks
        self.inputs = ("noisy", "timestep", "ddim", *_Condition.outputs, *networks.caches)

    def forward(
        self, noisy: Tensor, timestep: Tensor, ddim: Tensor, body: Tensor, root: Tensor, *caches: Tensor
    ) -> tuple[Tensor]:
        networks = self.networks
        denoiser, split = networks.denoiser, networks.body_caches
        x = networks.for_each_branch(denoiser.noisy_input(noisy) + timestep) + body
        draft = denoiser.body_output(networks.body.generate(x, caches[:split]))
        x = networks.root.generate(denoiser.draft_input(draft) + root, caches[split:])
        clean = draft + functional.pad(denoiser.root_output(x), (0, networks.config.latent))
        if networks.branches > 1:
            with_text, without = clean.chunk(2, dim=1)
            clean = without + networks.text_guidance * (with_text - without)
        return (ddim[0] * noisy + ddim[1] * clean,)


class _Commit(Part):
    def __init__(self, networks: _Networks) -> None:
        super().__init__()
        self.networks = networks
        self.inputs = ("noisy", "previous", *networks.caches)
        self.outputs = ("root", "body", "tokens", *(f"new_{name}" for name in networks.caches))

    def forward(self, window: Tensor, previous: Tensor, *caches: Tensor) -> tuple[Tensor, ...]:
        networks = self.networks
        denoiser, config, split = networks.denoiser, networks.config, networks.body_caches
        root, latents = split_tokens(window, config)
        tokens = hybrid_tokens(to_own_heading(root, networks.has_history, config.fps), latents)
        return (
            *(root, networks.vae.decode(previous, tokens), tokens),
            *networks.body.remember(denoiser.body_history(tokens), caches[:split]),
            *networks.root.remember(denoiser.root_history(tokens), caches[split:]),
        )


def _schedule(config: CausalConfig, timesteps: Sequence[int]) -> list[tuple[int, Tensor]]:
    """Each step's timestep and DDIM weights."""
    visited = [*(alpha_bars(config.noise_levels)[timestep] for timestep in timesteps), 1.0]
    return [(timestep, ddim_weights(*visited[index : index + 2])) for index, timestep in enumerate(timesteps)]


def _calls(networks: _Networks, timesteps: Sequence[int]) -> list[Call]:
    step, embeddings = _Step(networks), networks.denoiser.level_input.data
    constants = [
        {"timestep": embeddings[timestep].clone(), "ddim": ddim}
        for timestep, ddim in _schedule(networks.config, timesteps)
    ]
    return [
        Call(_Condition(networks), {}),
        *(Call(step, values) for values in constants),
        Call(_Commit(networks), {}),
    ]


def _stacked_caches(caches: Sequence[Tensor], body_caches: int) -> Tensors:
    """As the ONNX graphs take them: [B, layers, sliding window, 2 * width] for each stage."""
    stages = {"body_cache": caches[:body_caches], "root_cache": caches[body_caches:]}
    return {
        name: torch.stack(list(parts), 1).unflatten(1, (-1, 2)).permute(0, 1, 4, 2, 3, 5).flatten(3)
        for name, parts in stages.items()
    }


def _track(root: Tensor, has_history: bool, origin: Tensor, fps: int) -> Tensor:
    """The x, z and heading [B, frames, 3] of a window that follows `origin` [B, 1, 3]."""
    ground, heading = integrate(root, torch.tensor(float(has_history)), fps)
    return torch.cat([turn(ground, origin[..., 2]), heading[..., None]], dim=-1) + origin


@torch.no_grad()
def causal_work(path: Path, characters: int) -> Work:
    """Steps and guidance are the model's defaults. Characters take the model's stored prompts in turn."""
    folder, trained = ModelFolder(path), read_networks(path)
    config, defaults = trained.config, folder.manifest["defaults"]
    timesteps = ddim_timesteps(config.noise_levels, defaults["steps"], defaults.get("schedules", ()))
    guidance = defaults["guidance"][0]
    texts = np.resize(folder.prompts.embeddings, (characters, config.text)).astype(np.float32)
    shape = (
        math.ceil(config.band / config.window_tokens) + 1,
        characters,
        config.window_tokens,
        config.token_size,
    )
    *earlier, noise = np.random.default_rng(0).standard_normal(shape, np.float32)

    networks, origin = _Networks(trained, 0, guidance), torch.zeros(characters, 1, 3)
    given = {
        "text": torch.from_numpy(texts)[:, None] * torch.tensor([[1.0], [0.0]])[: networks.branches],
        "previous": torch.zeros(characters, config.token_size),
    }
    for index, name in enumerate(networks.caches):
        body = index < networks.body_caches
        width, heads = (
            (config.body_width, config.body_heads) if body else (config.root_width, config.root_heads)
        )
        given[name] = torch.zeros(characters, heads, 0, width // heads)
    for index, window in enumerate(earlier):
        made = run_calls(_calls(networks, timesteps), given | {"noisy": torch.from_numpy(window)})
        origin = _track(made["root"], index > 0, origin, config.fps)[:, -1:]
        given["previous"] = made["tokens"][:, -1].contiguous()
        for name in networks.caches:
            given[name] = torch.cat([given[name], made[f"new_{name}"]], 2)[:, :, -config.band :].contiguous()
        networks = _Networks(trained, min(config.band, (index + 1) * config.window_tokens), guidance)
    given["noisy"], calls = torch.from_numpy(noise), _calls(networks, timesteps)
    with FlopCounterMode(display=False) as counter:
        run_calls(calls, given)

    settings = load(path, backend="cpu").settings({"seed": 0})

    def on_model(native: _core.Model) -> Callable[[], Floats]:
        loop = _core.testing.Generator(native, settings, characters, 0)
        *history, requests = (
            [(index, texts[index], (), window[index]) for index in range(characters)]
            for window in (*earlier, noise)
        )
        for past in history:
            loop.generate(past)

        def run() -> Floats:
            positions = loop.generate(requests)
            for index in range(characters):
                loop.rewind(index, len(history) * config.window_tokens)
            return positions

        return run

    def positions(made: Tensors) -> Floats:
        track = _track(made["root"], True, origin, config.fps)
        joints = world_joints(trained.kinematics(made["body"]), made["root"], track[..., :2], track[..., 2])
        return joints.flatten(0, 1).numpy()

    joined = Joined(
        partial(window_graph, config, _schedule(config, timesteps), guidance),
        {"noisy": given["noisy"], "text": torch.from_numpy(texts), "previous": given["previous"]}
        | _stacked_caches([given[name] for name in networks.caches], networks.body_caches),
    )
    name, flops = f"causal-{characters}", counter.get_total_flops()
    return Work(name, CausalFamily(folder), noise, flops, on_model, given, calls, positions, joined)
