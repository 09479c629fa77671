"""The sampling loop in eager PyTorch: the reference for the C++ runtime's tests, and its peer in benchmarks."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from itertools import pairwise

import torch
from torch import Tensor, nn

from ardy_train.humanoid import HUMANOID
from ardy_train.networks.causal.config import FUTURE_SPANS, CausalConfig
from ardy_train.networks.causal.denoiser import Caches, Denoiser
from ardy_train.networks.causal.root import integrate, to_own_heading, turn, world_joints
from ardy_train.networks.causal.targets import Targets, pack_targets, path_targets
from ardy_train.networks.causal.transformer import HIDDEN
from ardy_train.networks.causal.vae import BodyKinematics, Vae, hybrid_tokens, split_tokens
from ardy_train.networks.schedule import alpha_bars, ddim_timesteps


class CausalNetworks(nn.Module):
    """Everything that a model folder's weights hold."""

    def __init__(self, config: CausalConfig) -> None:
        super().__init__()
        self.config = config
        self.vae = Vae(config)
        self.denoiser = Denoiser(config)
        self.kinematics = BodyKinematics(torch.tensor(HUMANOID.parents), torch.tensor(HUMANOID.offsets))


def no_targets(frames: int, joints: int) -> Targets:
    """One empty slot for each frame of a clip, to be filled in world space."""
    shapes = [(), (2,), (), (), (), (joints, 3), (joints,), (joints, 2, 3), (joints,)]
    return Targets(*(torch.zeros(frames, *shape) for shape in shapes))


class ReferenceSampler:
    """One character. With `cached` off, every window reruns the whole stream under the sliding window's mask."""

    def __init__(
        self,
        networks: CausalNetworks,
        steps: int,
        guidance: tuple[float, float] = (1.0, 1.0),
        history_tokens: int | None = None,
        cached: bool = True,
        schedules: Iterable[Sequence[int]] = (),
    ) -> None:
        self._networks, self._config = networks, networks.config
        self._timesteps = ddim_timesteps(self._config.noise_levels, steps, schedules)
        self._alpha_bars = alpha_bars(self._config.noise_levels)
        self._guidance, self._cached = guidance, cached
        self._visible = min(history_tokens or self._config.band, self._config.band)
        self._tokens = torch.zeros(1, 0, self._config.token_size)
        self._caches = networks.denoiser.empty_caches(1, self._config.band)
        self._origins = [torch.zeros(3)]  # x, z and heading after each token

    def rewind(self, tokens: int) -> None:
        """Forgets all but the first `tokens` tokens. Only the uncached sampler can."""
        assert not self._cached
        self._tokens, self._origins = self._tokens[:, :tokens], self._origins[: tokens + 1]

    def _cache_mask(self, visible: int) -> Tensor:
        ages = torch.arange(self._config.band, 0, -1)[None]
        return (ages > min(visible, self._tokens.shape[1])) * HIDDEN

    def _window_targets(self, clip: Targets) -> Targets:
        config, count = self._config, self._tokens.shape[1]
        first = count * config.frames_per_token
        end = first + config.window_frames
        active, posed = clip.active, (clip.position_mask + clip.rotation_mask).sum(dim=-1) > 0
        chosen = list(range(first, end))
        for near, far in pairwise(FUTURE_SPANS):
            span = slice(end + near, end + far)
            found = [*posed[span].nonzero().flatten().tolist(), *active[span].nonzero().flatten().tolist(), 0]
            chosen.append(end + near + found[0])
        frames = torch.tensor(chosen)
        padded = {
            field.name: torch.cat([values := getattr(clip, field.name), torch.zeros_like(values[:1])])
            for field in fields(clip)
        }
        slots = Targets(**{name: values[frames.clamp(max=len(active))] for name, values in padded.items()})
        x, z, heading = self._origins[-1]
        return replace(
            slots,
            seconds=(frames - first + (count > 0)) / config.fps,
            ground=turn(slots.ground - torch.stack([x, z]), -heading),
            heading=slots.heading - heading,
            positions=turn(slots.positions - torch.stack([x, 0 * x, z]), -heading),
            columns=turn(slots.columns, -heading),
        )

    def _branches(self, has_text: bool, has_targets: bool) -> Tensor:
        """A row for each guidance branch: its weight, whether it sees the text, whether it sees the targets."""
        text, targets = (self._guidance[0] - 1) * has_text, (self._guidance[1] - 1) * has_targets
        rows = [(1 + text + targets, 1, 1), (-text, 0, 1), (-targets, 1, 0)]
        return torch.tensor([row for row in rows if row[0] != 0], dtype=torch.float32)

    @torch.inference_mode()
    def window(self, noise: Tensor, text: Tensor, targets: Targets | None = None) -> Tensor:
        """World joint positions [frames, J, 3] of the next window, from `noise` [G, D] and `text` [E]."""
        config, denoiser = self._config, self._networks.denoiser
        count = self._tokens.shape[1]
        slots, path = torch.zeros(config.slots, config.slot_size), torch.zeros(config.window_frames, 5)
        if targets is not None:
            chosen = self._window_targets(targets)
            slots, path = (
                pack_targets(chosen, denoiser.joint_heights),
                path_targets(chosen, config.window_frames),
            )
        weights, uses_text, uses_targets = self._branches(bool(text.any()), bool(slots.any())).T
        branches = len(weights)
        slots, path = (part * uses_targets[:, None, None, None] for part in (slots, path))
        future = slots[:, :, config.window_frames :].any(dim=-1).float()
        last = self._tokens[:, -1] if count else torch.zeros(1, config.token_size)
        previous, has_history = last.expand(branches, 1, -1), torch.full((branches, 1), float(count > 0))

        if self._cached:
            caches = self._caches
            biases = denoiser.cached_biases(
                self._cache_mask(self._visible).expand(branches, -1), (1 - future[:, 0]) * HIDDEN
            )
        else:
            caches = denoiser.empty_caches(1, 0)
            caches = denoiser.remember(self._tokens, caches, torch.zeros(1, 0)) if count else caches
            biases = denoiser.parallel_biases(
                count, torch.tensor([count]), torch.full((branches, 1), self._visible), future
            )
        caches = Caches(*(cache.expand(branches, -1, -1, -1) for cache in caches))
        condition = denoiser.condition(text * uses_text[:, None, None], slots, previous)

        x = noise
        visited = [*(self._alpha_bars[timestep] for timestep in self._timesteps), 1.0]
        for timestep, (alpha_bar, next_alpha_bar) in zip(self._timesteps, pairwise(visited), strict=True):
            noisy, timesteps = x.expand(branches, 1, -1, -1), torch.full((branches, 1), timestep)
            _, predictions = denoiser.predict(
                noisy, timesteps, condition, path, previous, has_history, caches, biases
            )
            clean = (predictions[:, 0] * weights[:, None, None]).sum(dim=0)
            kept = ((1 - next_alpha_bar) / (1 - alpha_bar)) ** 0.5
            x = next_alpha_bar**0.5 * clean + kept * (x - alpha_bar**0.5 * clean)
        return self._commit(x, last, has_history[0, 0])

    def _commit(self, window: Tensor, previous: Tensor, has_history: Tensor) -> Tensor:
        config, networks = self._config, self._networks
        root, latents = split_tokens(window, config)
        tokens = hybrid_tokens(to_own_heading(root, has_history, config.fps), latents)[None]
        if self._cached:
            added = networks.denoiser.remember(tokens, self._caches, self._cache_mask(config.band))
            self._caches = Caches(
                *(
                    torch.cat(pair, dim=2)[:, :, -config.band :]
                    for pair in zip(self._caches, added, strict=True)
                )
            )
        self._tokens = torch.cat([self._tokens, tokens], dim=1)

        ground, heading = integrate(root, has_history, config.fps)
        origin = self._origins[-1]
        track = torch.cat([turn(ground, origin[2]), heading[:, None]], dim=1) + origin
        self._origins += track[config.frames_per_token - 1 :: config.frames_per_token].unbind()
        joints = networks.kinematics(networks.vae.decode(previous, tokens)[0])
        return world_joints(joints, root, track[:, :2], track[:, 2])
