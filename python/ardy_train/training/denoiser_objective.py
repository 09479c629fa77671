"""What the denoiser is trained to minimise. One pass over a stream's history serves many windows."""

import torch
from torch import Tensor
from torch.nn import functional

from ardy_train.data.clip import FEET
from ardy_train.data.repertoire import NO_ACTION
from ardy_train.data.streams import Streams
from ardy_train.humanoid import HUMANOID
from ardy_train.networks.causal.config import CONTACTS
from ardy_train.networks.causal.denoiser import Denoiser
from ardy_train.networks.causal.root import (
    heights,
    integrate,
    to_own_heading,
    to_window_frame,
    turn,
    world_joints,
)
from ardy_train.networks.causal.targets import Targets, pack_targets, path_targets
from ardy_train.networks.causal.vae import BodyKinematics, Vae, hybrid_tokens, split_tokens
from ardy_train.networks.schedule import alpha_bars
from ardy_train.training.body_losses import distance, mean_and_worst, planted_foot_error
from ardy_train.training.constants import constant
from ardy_train.training.fit import Losses
from ardy_train.training.random_targets import chance, random_targets, relative_track

_BEYOND_SLIDING_WINDOW = 4  # tokens of history
_WINDOWS = 12
_HANDS = [HUMANOID.index("LeftHand"), HUMANOID.index("RightHand")]
_GAITS = ("stand", "walk", "run")


def _masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)


class DenoiserObjective:
    """`captions` holds, for each action of the corpus in turn, the embeddings [sentences, E] of its captions."""

    def __init__(
        self,
        denoiser: Denoiser,
        vae: Vae,
        kinematics: BodyKinematics,
        streams: Streams,
        captions: dict[str, Tensor],
    ) -> None:
        self._denoiser, self._kinematics, self._streams = denoiser, kinematics, streams
        self._vae = vae.requires_grad_(False)
        self._config = denoiser.config
        self._captions = torch.cat([*captions.values(), torch.zeros(1, self._config.text)])
        self._gaits = torch.tensor(
            [list(captions).index(name) if name in captions else NO_ACTION for name in _GAITS]
        )
        self._caption_counts = torch.tensor([*map(len, captions.values()), 1])  # the last is NO_ACTION's
        self._first_captions = self._caption_counts.cumsum(0) - self._caption_counts
        self._alpha_bars = torch.tensor(alpha_bars(self._config.noise_levels))
        chunks = zip(streams.root.split(100), streams.body.split(100), strict=True)
        self._tokens = torch.cat(
            [hybrid_tokens(root, vae.encode(root, body.float())[0]) for root, body in chunks]
        )
        denoiser.joint_heights.copy_(
            (streams.joints[:200, ..., 1] + heights(streams.root[:200])[..., None]).mean(dim=(0, 1))
        )

    def _text(self, rows: Tensor, frames: Tensor, has_history: Tensor, targets: Targets) -> Tensor:
        """[B, W, E]. A window is captioned by its last frame, so a change belongs to the action it leads to."""
        streams = self._streams
        actions = streams.actions[rows, frames[..., -1]]
        constrained = targets.active.any(dim=-1)
        # Constraints must win over a prompt that only names the gait. But unless they give a heading,
        # a gait still means facing the way that one goes.
        root = streams.root[rows, frames[..., -1]]
        speed = root[..., :2].norm(dim=-1) + 0.3 * torch.randn(actions.shape)
        gait = self._gaits[torch.bucketize(speed, constant((0.35, 2.0), speed))]
        loosened = constrained & torch.where(
            actions == NO_ACTION, chance(0.85, actions), chance(0.2, actions)
        )
        forward = (root[..., 1] > 1.5 * root[..., 0].abs()) | (root[..., :2].norm(dim=-1) < 0.35)
        loosened &= forward | targets.heading_mask.any(dim=-1)
        # Nor may a kick or a crouch pass for a gait, unless the body is constrained: "stand" would mean nothing.
        joints = streams.joints[rows, frames[..., -1]][..., 1]
        arms_down = joints[..., constant(_HANDS, joints)].amax(dim=-1) < torch.where(speed > 2, 0.45, 0.12)
        feet_down = joints[..., constant(FEET, joints)].amax(dim=-1) < -0.4
        plain = arms_down & feet_down & (heights(root) > 0.85)
        loosened &= plain | targets.position_mask.flatten(2).any(dim=-1)
        actions = torch.where(loosened, gait, actions)
        odd_start = ~has_history.bool() & ~streams.settled[rows[..., None], frames].all(dim=-1)
        dropped = (
            (actions == NO_ACTION) | odd_start | chance(0.07, actions) | (constrained & chance(0.1, actions))
        )
        choice = (torch.rand(actions.shape) * self._caption_counts[actions]).long()
        text = self._captions[self._first_captions[actions] + choice]
        return (text + 0.012 * torch.randn_like(text)) * ~dropped[..., None]

    def _corrupted(self, history: Tensor) -> Tensor:
        """Generated history is imperfect, so train on imperfect history."""
        scale = constant([0.2] * self._config.root_size + [1.0] * self._config.latent, history)
        return history + torch.randn_like(history) * scale * 0.35 * torch.rand(len(history), 1, 1) ** 1.5

    def __call__(self, batch: int) -> Losses:
        config, streams, denoiser = self._config, self._streams, self._denoiser
        count, length = self._tokens.shape[:2]
        span = config.band + _BEYOND_SLIDING_WINDOW
        rows = torch.randint(count, (batch, 1))
        begin = torch.randint(length - span - config.window_tokens + 1, (batch, 1)) * chance(0.8, rows)
        starts = functional.pad(torch.rand(span).argsort()[: _WINDOWS - 1] + 1, (1, 0))
        has_history = (starts > 0).float().expand(batch, -1)
        first = (begin + starts) * config.frames_per_token
        frames = first[..., None] + torch.arange(config.window_frames)
        origin_frame = first - has_history.long()

        clean_history = self._tokens[rows, begin + torch.arange(span)]
        history = self._corrupted(clean_history)
        previous, clean_previous = (
            functional.pad(tokens, (0, 0, 1, 0))[:, starts] for tokens in (history, clean_history)
        )
        window = self._tokens[
            rows[..., None], (begin + starts)[..., None] + torch.arange(config.window_tokens)
        ]
        root, latents = split_tokens(window, config)
        clean = hybrid_tokens(to_window_frame(root, has_history, config.fps), latents)

        # The noisiest timestep decides what happens, so it gets extra practice.
        timestep = torch.randint(config.noise_levels + 3, first.shape).clamp(max=config.noise_levels - 1)
        alpha_bar = self._alpha_bars[timestep][..., None, None]
        noisy = alpha_bar.sqrt() * clean + (1 - alpha_bar).sqrt() * torch.randn_like(clean)
        targets = random_targets(streams, rows, first, origin_frame, config)
        active = targets.active
        text = self._text(rows, frames, has_history, targets)
        visible = torch.where(chance(0.1, first), torch.randint_like(first, 1, config.band), config.band)

        draft, refined = denoiser.predict(
            noisy,
            timestep,
            denoiser.condition(text, pack_targets(targets, denoiser.joint_heights), previous),
            path_targets(targets, config.window_frames),
            previous,
            has_history,
            denoiser.remember(history, denoiser.empty_caches(batch, 0), torch.zeros(batch, 0)),
            denoiser.parallel_biases(span, starts, visible, active[..., config.window_frames :]),
        )
        root_part = slice(config.root_size)
        return {
            "latent": functional.mse_loss(draft[..., config.root_size :], latents),
            "draft": 0.5 * functional.mse_loss(draft[..., root_part], clean[..., root_part]),
            "root": functional.mse_loss(refined[..., root_part], clean[..., root_part]),
        } | self._decoded_losses(refined, clean_previous, has_history, targets, rows, frames, origin_frame)

    def _decoded_losses(
        self,
        tokens: Tensor,
        previous: Tensor,
        has_history: Tensor,
        targets: Targets,
        rows: Tensor,
        frames: Tensor,
        origin_frame: Tensor,
    ) -> Losses:
        config, streams = self._config, self._streams
        root, latents = split_tokens(tokens, config)
        ground, heading = integrate(root, has_history, config.fps)
        body = self._vae.decode(
            previous, hybrid_tokens(to_own_heading(root, has_history, config.fps), latents)
        )
        local = self._kinematics(body)
        placed = world_joints(local, root, ground, heading)

        # From the last committed frame on, so that the seam between windows counts too.
        at = rows[..., None], torch.cat([origin_frame[..., None], frames], dim=-1)
        real_ground, real_heading = relative_track(streams.track[at], streams.track[rows, origin_frame])
        real_local = streams.joints[at].float()
        real = world_joints(real_local, streams.root[at], real_ground, real_heading)
        with_seam = torch.cat([real[:, :, :1], placed], dim=2)
        velocity_error = (with_seam - real).diff(dim=2)
        acceleration_error = functional.pad(velocity_error, (0, 0, 0, 0, 1, 0)).diff(dim=2)

        inside = slice(config.window_frames)
        position_mask, rotation_mask = (
            targets.position_mask[:, :, inside],
            targets.rotation_mask[:, :, inside],
        )
        misses = distance(placed - real[:, :, 1:])
        coming_mask = targets.position_mask[:, :, config.window_frames, None]
        columns = turn(body[..., :-CONTACTS].unflatten(-1, (-1, 2, 3)), heading[..., None, None])

        def per_window(error: Tensor, mask: Tensor) -> Tensor:
            """A lone target counts as much as a whole pose or path."""
            return _masked_mean(
                error,
                mask / mask.flatten(2).sum(dim=2).clamp(min=1).view(*mask.shape[:2], *[1] * (mask.ndim - 2)),
            )

        return {
            "joints": 1.5 * distance(local - real_local[:, :, 1:]).mean(),
            "velocity": 2 * distance(velocity_error).mean(),
            "jerk": 1.5 * mean_and_worst(acceleration_error),
            "feet": 4 * planted_foot_error(with_seam, real, streams.body[at][..., -CONTACTS:].float()),
            "path": 1.5
            * per_window(distance(ground - real_ground[:, :, 1:]), targets.ground_mask[..., inside]),
            "heading": 0.3
            * per_window((heading - real_heading[:, :, 1:]).abs(), targets.heading_mask[..., inside]),
            "target": 3 * per_window(misses, position_mask),
            # A target just after the window can only be met if the window ends on the way to it.
            "approach": 2 * per_window(misses[:, :, -2:], coming_mask.expand(-1, -1, 2, -1)),
            "orientation": 0.1
            * per_window(distance((columns - targets.columns[:, :, inside]).flatten(-2)), rotation_mask),
        }
