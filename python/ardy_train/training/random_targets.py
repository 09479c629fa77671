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
from ardy_train.training.recipe import Constraining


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


def _some_slots(like: Tensor, config: CausalConfig, odds: Constraining) -> Tensor:
    """[..., S]: mostly one slot, sometimes two."""
    inside = (1 - sum(odds.future_slots)) / config.window_frames
    first, second = _draws([inside] * config.window_frames + list(odds.future_slots), 2, like)
    slots = torch.arange(config.slots)
    return (slots == first) | ((slots == second) & chance(odds.second_slot, first))


def _unbroken_slots(like: Tensor, config: CausalConfig, odds: Constraining) -> Tensor:
    """[..., S]: a run of slots, which mostly starts at once and mostly outlasts the window."""
    begin = torch.randint(config.window_frames, like.shape) * chance(odds.starts_late, like)
    end = torch.where(
        chance(odds.outlasts_window, like),
        config.slots - torch.randint(2, like.shape),
        torch.randint_like(begin, 1, config.slots),
    )
    slots = torch.arange(config.slots)
    return (slots >= begin[..., None]) & (slots < end[..., None])


def _slot_offsets(scattered: Tensor, config: CausalConfig, odds: Constraining) -> Tensor:
    """[..., S] frames from the window's start: anywhere in a future span if `scattered`, else at its beginning."""
    spans = constant(FUTURE_SPANS, scattered)
    spread = torch.rand(*scattered.shape[:-1], FUTURE_TOKENS) ** constant(odds.future_powers, scattered)
    future = (
        config.window_frames + spans[:-1] + (spread * spans.diff()).long() * scattered[..., -FUTURE_TOKENS:]
    )
    return torch.cat([torch.arange(config.window_frames).expand(*future.shape[:-1], -1), future], dim=-1)


def random_targets(
    streams: Streams,
    rows: Tensor,
    first: Tensor,
    origin_frame: Tensor,
    config: CausalConfig,
    odds: Constraining,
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
    keyframes = torch.where(planned, goal_joint == WHOLE_BODY, body_draw < odds.keyframe)
    joint_targets = torch.where(planned, goal_joint != WHOLE_BODY, body_draw > 1 - odds.joint_target)
    # At run time a path leads up to every keyframe.
    uncaptioned = streams.actions[rows, first] == NO_ACTION
    path = root_draw < torch.where(uncaptioned, odds.path_if_uncaptioned, odds.path)
    path |= keyframes & chance(odds.path_to_keyframe, first)
    for_foot = (goal_joint[..., None] == constant(FEET, first)).any(dim=-1)
    path |= planned & (chance(odds.path_if_planned, first) | (for_foot & chance(odds.path_to_foot, first)))
    # Only a path explains why the legs of a layered action travel.
    path |= streams.steered[rows, first + config.window_frames - 1]
    root_slots = torch.where(
        path[..., None], _unbroken_slots(first, config, odds), _some_slots(first, config, odds)
    )
    root_slots &= (path | (root_draw > 1 - odds.waypoint))[..., None]
    root_slots &= ~(
        (planned & chance(odds.path_ends_at_goal, first))[..., None] & (slots > goal_slot[..., None])
    )
    tracked = chance(odds.tracked, first)[..., None]
    body_slots = torch.where(tracked, _unbroken_slots(first, config, odds), _some_slots(first, config, odds))
    body_slots = torch.where(planned[..., None], slots == goal_slot[..., None], body_slots)
    body_slots &= (keyframes | joint_targets)[..., None]

    offsets = _slot_offsets(body_slots | ~path[..., None], config, odds)
    frames = first[..., None] + torch.where(planned[..., None] & body_slots, ahead[..., None], offsets)
    length = streams.actions.shape[1]
    exists = frames < length
    at = rows[..., None], frames.clamp(max=length - 1)
    pose_slots = body_slots & keyframes[..., None] & exists
    joint_slots = body_slots & joint_targets[..., None] & exists

    joints = torch.arange(config.joints)
    by_part = dict(odds.joint_odds)
    parts = [name.removeprefix("Left").removeprefix("Right") for name in HUMANOID.names]
    picks = _draws(
        [by_part.get(part, odds.other_joint_odds) for part in parts], 1 + len(odds.more_joints), first
    )
    chosen = joints == torch.where(planned[..., None], goal_joint[..., None], picks[0])
    for pick, probability in zip(picks[1:], odds.more_joints, strict=True):
        chosen |= (joints == pick) & chance(probability, pick)
    placed = joint_slots[..., None] & chosen[..., None, :]
    oriented = placed & chance(odds.oriented, first)[..., None, None]
    placed &= ~(oriented & (chance(odds.only_oriented, first) & ~planned)[..., None, None])

    origin = streams.track[rows, origin_frame]
    ground, heading = relative_track(streams.track[at], origin)
    positions = world_joints(streams.joints[at].float(), streams.root[at], ground, heading)
    columns = streams.body[at][..., : 6 * config.joints].float().unflatten(-1, (-1, 2, 3))

    # Users draw paths without the sway of a step, and a character is never exactly on one to begin with.
    drawn = (path & chance(odds.drawn, first))[..., None] & ~pose_slots
    drawn_ground, drawn_heading = relative_track(streams.smooth_track[at], origin)
    stray = (
        torch.randn(*first.shape, 1, 3)
        * torch.rand(*first.shape, 1, 1) ** odds.stray_power
        * constant(odds.stray, first)
    )
    stray = stray * (1 - offsets / config.window_frames).clamp(min=0)[..., None] ** 2
    return Targets(
        seconds=(frames - origin_frame[..., None]) / config.fps,
        ground=torch.where(drawn[..., None], drawn_ground + stray[..., :2], ground),
        ground_mask=(root_slots & exists | pose_slots).float(),
        heading=torch.where(drawn, drawn_heading + stray[..., 2], heading),
        heading_mask=(root_slots & exists & chance(odds.heading, first)[..., None] | pose_slots).float(),
        positions=positions,
        position_mask=(placed | pose_slots[..., None]).float(),
        columns=turn(columns, heading[..., None, None]),
        rotation_mask=(oriented | pose_slots[..., None]).float(),
    )
