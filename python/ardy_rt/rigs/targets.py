"""Carries a motion's goals to a rig, and bends the rig's own limbs onto them, since its proportions differ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ardy_rt import _core
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.goals import Goal, JointGoal
from ardy_rt.geometry.quaternions import IDENTITY, Doubles, inverse, multiply, rotate
from ardy_rt.rigs.retargeting import counterparts, joints_of, make_retargeter
from ardy_rt.rigs.stance import leg_length

_EASE_SECONDS = 0.5  # before and after a target
_FURTHEST_REACH = 2  # in limb lengths; pointing at a target that is further off would only spoil the motion
_FURTHEST_LEAN = 0.2  # of the hips over planted feet, in leg lengths


def goals_on(rigged: Frames, source: Frames, goals: Sequence[Goal], start: float) -> list[Goal]:
    """What the `goals` of `source`, whose first frame is at `start` seconds, ask of its `rigged` version.

    Places are where the user put them. Poses and rotations are relative to a body, so they keep the source's miss.
    """
    size = make_retargeter(source.skeleton, rigged.skeleton).scale
    pairs = counterparts(source.skeleton, rigged.skeleton)

    def joints_on_rig(goal: Goal) -> list[JointGoal]:
        if not goal.joints or len(at := goal.frames_in(source, start)[:1]) == 0:
            return []
        ((theirs,), (their_turns,)), ((ours,), (our_turns,)) = (
            each.skeleton.forward_kinematics(each.root_positions[at] * (0, 1, 0), each.rotations[at])
            for each in (source, rigged)
        )
        joints = []
        for joint, position, rotation, from_root in goal.joints:
            driver, own = pairs[joint]
            if position is not None and from_root:
                position = ours[own] + size * (position - theirs[joint])
            elif position is not None:
                position = goal.scale * position - size * (theirs[joint] - theirs[driver])
            if rotation is not None:
                rotation = multiply(multiply(rotation, inverse(their_turns[joint])), our_turns[own])
            joints.append(JointGoal(own, position, rotation, from_root))
        return joints

    return [
        replace(
            goal,
            ground=None if goal.ground is None else goal.scale * goal.ground,
            joints=joints_on_rig(goal),
            scale=1.0,
        )
        for goal in goals
    ]


def _eased(pulls: dict[int, Doubles], motion: Frames) -> Doubles:
    """[T, 3] that pass smoothly through the `pulls` by frame, and are zero far from any."""
    if not pulls:
        return np.zeros((len(motion), 3))
    ease, keys = _EASE_SECONDS * motion.fps, np.array(sorted(pulls))
    apart = np.diff(keys, prepend=-np.inf, append=np.inf) > 2 * ease
    knots = np.sort([*keys, *(keys[apart[:-1]] - ease), *(keys[apart[1:]] + ease)])
    values = np.array([pulls.get(knot, np.zeros(3)) for knot in knots])
    whole, share = np.divmod(np.interp(np.arange(len(motion)), knots, np.arange(len(knots))), 1)
    places = whole + share**2 * (3 - 2 * share)
    return np.column_stack([np.interp(places, np.arange(len(knots)), axis) for axis in values.T])


def _bend(motion: Frames, limb: list[int], pulls: Doubles, forward: float, rotations: Doubles) -> None:
    """Moves the end of `limb` by `pulls` [T, 3], in local `rotations`. It keeps its own rotation in the world."""
    frames, parents = np.flatnonzero(pulls.any(axis=1)), motion.skeleton.parents
    if len(frames) == 0:
        return
    positions, world = motion.skeleton.forward_kinematics(np.zeros((len(frames), 3)), rotations[frames])
    turn_from_rest = multiply(world[:, limb[0]], inverse(motion.skeleton.rest_pose()[1][limb[0]]))
    turns = _core.reach_with_two_bones(
        positions[:, limb], positions[:, limb[2]] + pulls[frames], rotate(turn_from_rest, (0, 0, forward))
    )
    # Twist joints between the three go along with the bone that they are on.
    still, upper, lower = IDENTITY, turns[:, 0], turns[:, 1]
    for joint, above, own in zip(limb, (still, upper, lower), (upper, lower, still), strict=True):
        parent = multiply(above, world[:, parents[joint]])
        rotations[frames, joint] = multiply(inverse(parent), multiply(own, world[:, joint]))


def _leans(
    motion: Frames, goals: Sequence[Goal], start: float, shortfalls: dict[int, Doubles], most: float
) -> Doubles:
    """How to move the hips [T, 3]: onto their own goals, and elsewhere by what a limb is short of its target."""
    leans = {frame: np.minimum(gap, (np.inf, 0, np.inf)) for frame, gap in shortfalls.items()}
    for goal in goals:
        if goal.ground is not None:
            frames = goal.frames_in(motion, start)
            gaps = goal.ground_at(start + frames / motion.fps) - motion.root_positions[frames] * (1, 0, 1)
            leans |= zip(frames.tolist(), gaps, strict=True)
    return _eased({frame: lean for frame, lean in leans.items() if np.linalg.norm(lean) < most}, motion)


def meet_goals(motion: Frames, goals: Sequence[Goal], start: float) -> tuple[Doubles, Doubles]:
    """The motion's root and local rotations, with its hips, hands and feet eased onto the `goals` in their reach."""
    skeleton, rotations = motion.skeleton, motion.rotations.astype(np.float64)
    body = joints_of(skeleton)
    arms = [[arm.shoulder, arm.elbow, arm.wrist] for arm in body.arms if arm.wrist is not None]
    legs = [[leg.hip, leg.knee, leg.ankle] for leg in body.legs]
    targets = [
        (int(frame), joint, position - motion.positions[frame, joint])
        for goal in goals
        for joint, position, _, from_root in goal.joints
        if position is not None and not from_root
        for frame in goal.frames_in(motion, start)
    ]
    pulls: list[dict[int, Doubles]] = []
    shortfalls = {}
    for limb in arms + legs:
        carried = skeleton.below(limb[2])
        length = np.linalg.norm(np.diff(motion.positions[0, limb], axis=0), axis=1).sum()
        pulls.append({})
        for frame, joint, pull in targets:
            span = motion.positions[frame, limb[2]] + pull - motion.positions[frame, limb[0]]
            if joint in carried and (reach := np.linalg.norm(span) / length) < _FURTHEST_REACH:
                pulls[-1][frame] = pull
                if reach > 1:
                    shortfalls[frame] = span * (1 - 1 / reach)
    leans = _leans(motion, goals, start, shortfalls, _FURTHEST_LEAN * leg_length(skeleton, body))
    for limb, own in zip(arms + legs, pulls, strict=True):
        # Arms go along with the hips, and feet stay where they are.
        if limb in legs:
            _bend(motion, limb, _eased(own, motion) - leans, 1, rotations)
        else:
            _bend(
                motion,
                limb,
                _eased({frame: own[frame] - leans[frame] for frame in own}, motion),
                -1,
                rotations,
            )
    return motion.root_positions + leans, rotations
