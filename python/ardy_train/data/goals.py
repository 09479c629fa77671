"""Picks a constraint ahead that explains a change of action, where the prompt does not."""

import numpy as np

from ardy_rt.geometry.skeleton import Floats
from ardy_train.data.episodes import Episode
from ardy_train.humanoid import HUMANOID

WHOLE_BODY = len(HUMANOID)

_END_JOINTS = [HUMANOID.index(name) for name in ("LeftHand", "RightHand", "LeftFoot", "RightFoot", "Head")]


def choose_goal(
    random: np.random.Generator, episode: Episode, frames: range, rotations: Floats
) -> tuple[int, int]:
    """The frame and the joint, or WHOLE_BODY, of a goal that explains the way into `episode`."""
    start, stop = frames.start, frames.stop
    soonest, latest = (max(stop - 7, start + 6), stop) if episode.restriding else (start + 9, start + 22)
    arrivals = np.arange(min(soonest, latest - 1), latest).clip(max=stop - 1)
    positions, _ = HUMANOID.forward_kinematics(
        np.zeros((len(arrivals) + 1, 3)), rotations[[*arrivals, start - 1]]
    )
    choice = random.integers(len(arrivals))
    joint = _END_JOINTS[np.argmax(np.linalg.norm(positions[choice] - positions[-1], axis=-1)[_END_JOINTS])]
    if episode.out_of_step:
        joint = HUMANOID.index(str(random.choice(["LeftFoot", "RightFoot"])))
        if random.random() < 0.6:  # routes bring the hips over a foot's target
            choice = np.argmin(np.abs(positions[:-1, joint, 2]))
    whole = 0.12 if episode.restriding else 0.4 if episode.out_of_step else 0.75
    return int(arrivals[choice]), WHOLE_BODY if random.random() < whole else joint
