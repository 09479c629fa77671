"""A rig covers more or less ground than the model does, so places in its world are scaled for the model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ardy_rt.constraints import Constraint, goal_of
from ardy_rt.goals import Body, Goal


@dataclass(frozen=True, eq=False)
class _ForModel(Constraint):
    constraint: Constraint
    scale: float

    def goal(self, body: Body) -> Goal:
        goal = goal_of(self.constraint, body)
        # A position that counts from the root is part of a pose, and so the model's already.
        joints = [
            joint
            if joint.position is None or joint.from_root
            else joint._replace(position=joint.position / self.scale)
            for joint in goal.joints
        ]
        return replace(goal, ground=None if goal.ground is None else goal.ground / self.scale, joints=joints)


def for_model(constraints: Constraint | Iterable[Constraint] | None, scale: float) -> list[Constraint]:
    """What the model must be asked, for a rig with `scale` times its leg length to meet `constraints`."""
    if constraints is None:
        return []
    return [
        _ForModel(each, scale)
        for each in (constraints if isinstance(constraints, Iterable) else [constraints])
    ]
