"""Chooses the action code that each window of a batch is trained with."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ardy_train.data.clip import FEET
from ardy_train.data.repertoire import NO_ACTION
from ardy_train.data.streams import Streams
from ardy_train.humanoid import HUMANOID
from ardy_train.networks.causal.root import heights
from ardy_train.networks.causal.targets import Targets
from ardy_train.training.constants import constant
from ardy_train.training.random_targets import chance
from ardy_train.training.recipe import Prompting
from ardy_train.training.windows import Places

_HANDS = [HUMANOID.index("LeftHand"), HUMANOID.index("RightHand")]


class Prompter:
    """For each action that streams name, `versions` has its codes [N, E], and `plain` says if it may pass for a gait.

    `gaits` are the actions that are a plain stand, walk and run, or NO_ACTION.
    """

    def __init__(
        self, versions: Sequence[Tensor], plain: Sequence[bool], gaits: Sequence[int], settings: Prompting
    ) -> None:
        self._settings = settings
        # The last entry of each table is NO_ACTION's.
        self._codes = torch.cat([*versions, torch.zeros(1, versions[0].shape[1])])
        self._counts = torch.tensor([*map(len, versions), 1])
        self._firsts = self._counts.cumsum(0) - self._counts
        self._plain, self._gaits = torch.tensor([*plain, True]), torch.tensor(gaits)

    def _as_gaits(self, actions: Tensor, streams: Streams, places: Places, targets: Targets) -> Tensor:
        """Constraints must win over a prompt that only names the gait, so some windows are called by theirs."""
        settings, at = self._settings, (places.rows, places.frames[..., -1])
        root, joints = streams.root[at], streams.joints[at][..., 1]
        speed = root[..., :2].norm(dim=-1)
        seeming = speed + settings.speed_noise * torch.randn(actions.shape)
        gaits = self._gaits[torch.bucketize(seeming, constant(settings.gait_speeds, speed))]
        odds = torch.where(actions == NO_ACTION, settings.as_gait_if_uncaptioned, settings.as_gait)
        # A limp or a wave is never called a plain walk.
        renamed = targets.active.any(dim=-1) & self._plain[actions] & (torch.rand(actions.shape) < odds)
        # Unless the constraints give a heading, a gait means facing the way that one goes.
        forward = (root[..., 1] > settings.forwardness * root[..., 0].abs()) | (
            speed < settings.gait_speeds[0]
        )
        renamed &= forward | targets.heading_mask.any(dim=-1)
        # Nor may a kick or a crouch pass for a gait, unless the body is constrained: "stand" would mean nothing.
        highest = constant(settings.highest_hands, speed)[(seeming > settings.gait_speeds[1]).long()]
        arms_down = joints[..., constant(_HANDS, joints)].amax(dim=-1) < highest
        feet_down = joints[..., constant(FEET, joints)].amax(dim=-1) < settings.highest_feet
        upright = arms_down & feet_down & (heights(root) > settings.lowest_hips)
        renamed &= upright | targets.position_mask.flatten(2).any(dim=-1)
        return torch.where(renamed, gaits, actions)

    def __call__(self, streams: Streams, places: Places, targets: Targets) -> Tensor:
        """[B, W, E]. A window is named by its last frame, so a change belongs to the action it leads to."""
        settings = self._settings
        actions = self._as_gaits(
            streams.actions[places.rows, places.frames[..., -1]], streams, places, targets
        )
        settled = streams.settled[places.rows[..., None], places.frames].all(dim=-1)
        dropped = (actions == NO_ACTION) | (~places.has_history.bool() & ~settled)
        dropped |= chance(settings.dropped, actions)
        dropped |= targets.active.any(dim=-1) & chance(settings.dropped_if_constrained, actions)
        codes = self._codes[
            self._firsts[actions] + (torch.rand(actions.shape) * self._counts[actions]).long()
        ]
        return (codes + settings.noise * torch.randn_like(codes)) * ~dropped[..., None]
