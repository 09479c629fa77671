"""Draws constraints of every kind from a stream's own future."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor

from ardy_train.data.clip import FEET
from ardy_train.data.goals import WHOLE_BODY
from ardy_train.data.repertoire import NO_ACTION
from ardy_train.data.streams import Streams
from ardy_train.humanoid import HUMANOID
from ardy_train.networks.causal.config import FUTURE_SPANS, FUTURE_TOKENS, CausalConfig
from ardy_train.networks.causal.root import turn, world_joints
from ardy_train.networks.causal.targets import Targets
from ardy_train.training.constants import constant

_JOINT_ODDS = [
    {"Hand": 14.0, "Foot": 5.0, "Head": 3.0, "Hips": 2.0}.get(
        name.removeprefix("Left").removeprefix("Right"), 0.6
    )
    for name in HUMANOID.names
]
_FUTURE_ODDS = (0.2, 0.2, 0.12)


def chance(probability: float, like: Tensor) -> Tensor:
    return torch.rand(like.shape) < probability


def _draws(odds: Sequence[float], count: int, like: Tensor) -> Tensor:
    """[count, ..., 1] indices into `odds`."""
    *bounds, total = accumulate(odds)
    return torch.bucketize(total * torch.rand(count, *like.shape, 1), constant(bounds, like), right=True)


def relative_track(track: Tensor, origin: Tensor) -> tuple[Tensor, Tensor]:
    """Ground positions [..., S, 2] and headings [..., S] of `track` [..., S, 3], seen from `origin` [..., 3]."""
    difference = track - origin[..., None, :]
    return turn(difference[..., :2], -origin[..., None, 2]), difference[..., 2]


def _some_slots(like: Tensor, config: CausalConfig) -> Tensor:
    """[..., S]: mostly one slot, sometimes two."""
    inside = (1 - sum(_FUTURE_ODDS)) / config.window_frames
    first, second = _draws([inside] * config.window_frames + list(_FUTURE_ODDS), 2, like)
    slots = torch.arange(config.slots)
    return (slots == first) | ((slots == second) & chance(0.25, first))


def _unbroken_slots(like: Tensor, config: CausalConfig) -> Tensor:
    """[..., S]: a run of slots, which mostly starts at once and mostly outlasts the window."""
    begin = torch.randint(config.window_frames, like.shape) * chance(0.08, like)
    end = torch.where(
        chance(0.75, like),
        config.slots - torch.randint(2, like.shape),
        torch.randint_like(begin, 1, config.slots),
    )
    slots = torch.arange(config.slots)
    return (slots >= begin[..., None]) & (slots < end[..., None])


def _slot_offsets(scattered: Tensor, config: CausalConfig) -> Tensor:
    """[..., S] frames from the window's start: anywhere in a future span if `scattered`, else at its beginning."""
    spans = constant(FUTURE_SPANS, scattered)
    spread = torch.rand(*scattered.shape[:-1], FUTURE_TOKENS) ** constant((1.0, 1.0, 2.5), scattered)
    future = (
        config.window_frames + spans[:-1] + (spread * spans.diff()).long() * scattered[..., -FUTURE_TOKENS:]
    )
    return torch.cat([torch.arange(config.window_frames).expand(*future.shape[:-1], -1), future], dim=-1)


def random_targets(
    streams: Streams, rows: Tensor, first: Tensor, origin_frame: Tensor, config: CausalConfig
) -> Targets:
    """Targets [B, W, S] for the windows that start at frames `first` [B, W] of streams `rows` [B, 1]."""
    # A window that is on its way to a goal always carries that goal, since nothing else explains its motion.
    goals = streams.goals[rows[..., None], first[..., None] + torch.arange(config.window_frames)]
    earliest = (goals[..., 0] >= 0).int().argmax(dim=-1)[..., None, None]
    arrival, goal_joint = goals.take_along_dim(earliest, dim=-2).squeeze(-2).unbind(-1)
    planned, ahead = arrival >= 0, arrival - first
    span = torch.bucketize(ahead - config.window_frames, constant(FUTURE_SPANS[1:-1], first), right=True)
    goal_slot = torch.where(ahead < config.window_frames, ahead, config.window_frames + span)
    slots = torch.arange(config.slots)

    root_draw, body_draw = torch.rand(2, *first.shape)
    keyframes = torch.where(planned, goal_joint == WHOLE_BODY, body_draw < 0.09)
    joint_targets = torch.where(planned, goal_joint != WHOLE_BODY, body_draw > 0.86)
    # At run time a path leads up to every keyframe.
    uncaptioned = streams.actions[rows, first] == NO_ACTION
    path = (root_draw < torch.where(uncaptioned, 0.6, 0.22)) | (keyframes & chance(0.6, first))
    for_foot = (goal_joint[..., None] == constant(FEET, first)).any(dim=-1)
    path |= planned & (chance(0.15, first) | (for_foot & chance(0.6, first)))
    root_slots = torch.where(path[..., None], _unbroken_slots(first, config), _some_slots(first, config))
    root_slots &= (path | (root_draw > 0.93))[..., None]
    root_slots &= ~((planned & chance(0.7, first))[..., None] & (slots > goal_slot[..., None]))
    tracked = chance(0.07, first)[..., None]
    body_slots = torch.where(tracked, _unbroken_slots(first, config), _some_slots(first, config))
    body_slots = torch.where(planned[..., None], slots == goal_slot[..., None], body_slots)
    body_slots &= (keyframes | joint_targets)[..., None]

    offsets = _slot_offsets(body_slots | ~path[..., None], config)
    frames = first[..., None] + torch.where(planned[..., None] & body_slots, ahead[..., None], offsets)
    length = streams.actions.shape[1]
    exists = frames < length
    at = rows[..., None], frames.clamp(max=length - 1)
    pose_slots = body_slots & keyframes[..., None] & exists
    joint_slots = body_slots & joint_targets[..., None] & exists

    joints = torch.arange(config.joints)
    picks = _draws(_JOINT_ODDS, 3, first)
    chosen = joints == torch.where(planned[..., None], goal_joint[..., None], picks[0])
    chosen |= ((joints == picks[1]) & chance(0.2, picks[1])) | ((joints == picks[2]) & chance(0.07, picks[2]))
    placed = joint_slots[..., None] & chosen[..., None, :]
    oriented = placed & chance(0.25, first)[..., None, None]

    origin = streams.track[rows, origin_frame]
    ground, heading = relative_track(streams.track[at], origin)
    positions = world_joints(streams.joints[at].float(), streams.root[at], ground, heading)
    columns = streams.body[at][..., : 6 * config.joints].float().unflatten(-1, (-1, 2, 3))

    # Users draw paths without the sway of a step, and a character is never exactly on one to begin with.
    drawn = (path & chance(0.65, first))[..., None] & ~pose_slots
    drawn_ground, drawn_heading = relative_track(streams.smooth_track[at], origin)
    stray = (
        torch.randn(*first.shape, 1, 3)
        * torch.rand(*first.shape, 1, 1) ** 3
        * constant((0.15, 0.15, 0.4), first)
    )
    stray = stray * (1 - offsets / config.window_frames).clamp(min=0)[..., None] ** 2
    return Targets(
        seconds=(frames - origin_frame[..., None]) / config.fps,
        ground=torch.where(drawn[..., None], drawn_ground + stray[..., :2], ground),
        ground_mask=(root_slots & exists | pose_slots).float(),
        heading=torch.where(drawn, drawn_heading + stray[..., 2], heading),
        heading_mask=(root_slots & exists & chance(0.45, first)[..., None] | pose_slots).float(),
        positions=positions,
        position_mask=(placed | pose_slots[..., None]).float(),
        columns=turn(columns, heading[..., None, None]),
        rotation_mask=(oriented | pose_slots[..., None]).float(),
    )
