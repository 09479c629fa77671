"""A rig covers more or less ground than the model does, so places in its world are scaled for the model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ardy_rt import _core
from ardy_rt.checks import ground_and_height, number
from ardy_rt.constraints import Constraint, as_constraints
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.gaze import as_gaze
from ardy_rt.geometry.goals import Figure, Goal
from ardy_rt.geometry.skeleton import Skeleton
from ardy_rt.geometry.terrain import as_terrain
from ardy_rt.motion import Motion
from ardy_rt.options import Options, ending_at
from ardy_rt.rigs.retargeting import make_retargeter
from ardy_rt.rigs.rig import Rig


@dataclass(frozen=True, eq=False)
class _ForModel(Constraint):
    constraint: Constraint
    scale: float

    def goal(self, figure: Figure) -> Goal:
        goal = self.constraint.goal(figure)
        # A position that counts from the root is part of a pose, and so the model's already.
        joints = [
            joint
            if joint.position is None or joint.from_root
            else joint._replace(position=joint.position / self.scale)
            for joint in goal.joints
        ]
        ground = None if goal.ground is None else goal.ground / self.scale
        heights = None if goal.heights is None else goal.heights / self.scale
        return replace(goal, ground=ground, heights=heights, joints=joints, scale=self.scale)


def for_model(constraints: Constraint | Iterable[Constraint] | None, scale: float) -> list[Constraint]:
    """What the model must be asked, for a rig with `scale` times its leg length to meet `constraints`."""
    return [_ForModel(each, scale, label=each.label) for each in as_constraints(constraints)]


def scale_start(options: Options, scale: float) -> None:
    """Turns those of a character's options that are in such a rig's metres into the model's."""
    for name in ("acceleration", "braking"):
        if (rate := options.get(name)) is not None:
            options[name] = number(name, rate) / scale
    if (position := options.get("position")) is not None:
        ground, height = ground_and_height("position", position)
        options["position"] = (ground if height is None else np.insert(ground, 1, height)) / scale
    if terrain := as_terrain(options.get("terrain")):
        options["terrain"] = terrain.scaled(1 / scale)
    if (look := options.get("look_at")) is not None:
        options["look_at"] = as_gaze(look, scale)
    if isinstance(start := options.get("start"), Motion) and scale != 1:
        options["start"] = ending_at(start, start.root_positions[-1] / scale)


def as_rig(rig: object) -> Rig:
    if not isinstance(rig, Rig):
        raise ArdyError(f'rig must be a Rig, such as Rig.load("hero.glb"), not {type(rig).__name__}')
    return rig


def retargeter_to(rig: Rig, skeleton: Skeleton) -> _core.Retargeter:
    return make_retargeter(skeleton, as_rig(rig).skeleton, rig.fingers)
