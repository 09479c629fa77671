"""Swaps left and right, in poses and in the captions that name them."""

import re
from functools import lru_cache

import numpy as np

from ardy_rt._core import words_of
from ardy_rt.errors import ArdyError
from ardy_rt.geometry import quaternions
from ardy_rt.geometry.blocks import in_blocks
from ardy_rt.geometry.skeleton import Floats, Skeleton

MIRRORED_POINT = np.array([-1, 1, 1], np.float32)
_MIRRORED_TURN = np.array([1, -1, -1, 1], np.float32)
_MOST_ASYMMETRY = 0.1  # of the skeleton's size

_OPPOSITES = {"left": "right", "l": "r", "cw": "ccw", "clockwise": "counterclockwise"}
_OPPOSITES |= {other: word for word, other in _OPPOSITES.items()}
# Underscores and digits end a word too: "kick_left2".
_SIDED = re.compile(
    r"(?<![a-z'])(?:(?:left|right)(?=(?:wards?|most|hand(?:ed)?)?(?![a-z]))"
    r"|(?:(?:counter|anti)[- ]?)?clockwise|(?:l|r|c?cw)(?![a-z]))"
)


def mirrored_caption(caption: str) -> str:
    """A lower-case caption as it reads for the mirror image."""
    return _SIDED.sub(lambda match: _OPPOSITES.get(match[0], "clockwise"), caption)


@lru_cache(maxsize=8)
def _twins(skeleton: Skeleton) -> list[int]:
    """The joint that is each one's mirror image at rest, or -1 for a prop on one side. Names only break ties."""
    places, parents = skeleton.rest_pose()[0].astype(float), skeleton.parents
    places -= places[0]
    # Joints that start at one point differ by what hangs from them.
    sums, sizes = places.copy(), np.ones(len(skeleton))
    for joint in range(len(skeleton) - 1, 0, -1):
        sums[parents[joint]] += sums[joint]
        sizes[parents[joint]] += sizes[joint]
    marks = np.stack([places, sums / sizes[:, None]], axis=1)
    names = np.array([" ".join(words_of(name)) for name in skeleton.names])
    images = np.array([mirrored_caption(name) for name in names])
    twins, most = [0] + [-1] * (len(skeleton) - 1), _MOST_ASYMMETRY * np.ptp(places, axis=0).max()
    for joint in range(len(skeleton)):
        ours, theirs = (np.flatnonzero(parents == each) for each in (joint, twins[joint]))
        if twins[joint] < 0 or not len(ours) or not len(theirs):
            continue
        gaps = np.linalg.norm(marks[ours, None] * MIRRORED_POINT - marks[theirs], axis=-1).mean(axis=-1)
        gaps += 0.2 * most * np.abs(np.log(sizes[ours, None] / sizes[theirs]))
        gaps -= 0.3 * most * np.equal.outer(images[ours], names[theirs])
        for row, column in enumerate(gaps.argmin(axis=1)):
            if gaps[:, column].argmin() == row and gaps[row, column] < most:
                twins[ours[row]] = int(theirs[column])
    if twins.count(-1) > len(skeleton) / 3:
        raise ArdyError("only a skeleton that is symmetric at rest, and faces along Z, can be mirrored")
    return twins


def mirrored_rotations(skeleton: Skeleton, rotations: Floats) -> Floats:
    """Local rotations [T, J, 4] of the poses' images in the plane x = 0. A joint with no twin keeps its own."""
    twins = np.array(_twins(skeleton))
    if skeleton.has_world_axes:
        images = rotations[:, twins] * _MIRRORED_TURN
    else:
        # From a joint's own axes to those of its twin's image.
        axes = skeleton.rest_pose()[1]
        change = quaternions.multiply(quaternions.inverse(axes[twins] * _MIRRORED_TURN), axes)
        above = quaternions.inverse(np.vstack([quaternions.IDENTITY, change[skeleton.parents[1:]]]))
        images = in_blocks(
            lambda turns: quaternions.multiply(
                quaternions.multiply(above, turns[:, twins] * _MIRRORED_TURN), change
            ),
            rotations,
        )
    return np.where(twins[:, None] < 0, rotations, images).astype(np.float32)
