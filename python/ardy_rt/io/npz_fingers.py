"""NVIDIA's .npz files of SOMA have 77 joints and 6 contacts, where its model has 30 and 4."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from ardy_rt.geometry.figures import figure_with
from ardy_rt.geometry.frames import Frames
from ardy_rt.geometry.skeleton import Floats, Skeleton

_FILE_CONTACTS = 6  # on each side the ankle, the toe and the toe's end
_OUR_CONTACTS = [0, 1, 3, 4]


def _matches(skeleton: Skeleton, known: Skeleton) -> bool:
    return skeleton.has_world_axes and skeleton.has_bones_of(known)


def _moved_to(motion: Frames, skeleton: Skeleton, rotations: Floats) -> Frames:
    moved = copy(motion)
    moved.skeleton, moved.rotations = skeleton, np.ascontiguousarray(rotations)
    moved.positions, _ = skeleton.forward_kinematics(motion.root_positions, moved.rotations)
    return moved


def with_fingers(motion: Frames) -> tuple[Frames, NDArray[np.bool_]]:
    """The motion and the contacts that a file holds. Only SOMA's differ from the motion's own."""
    figure = figure_with(len(motion.skeleton))
    if (
        not figure
        or figure.in_files.skeleton is figure.skeleton
        or not _matches(motion.skeleton, figure.skeleton)
    ):
        return motion, motion.contacts
    layout = figure.in_files
    rotations = np.tile(layout.held.astype(np.float32), (len(motion), 1, 1))
    rotations[:, layout.rows] = motion.rotations
    return _moved_to(motion, layout.skeleton, rotations), motion.contacts[:, layout.feet]


def our_contacts(contacts: NDArray[np.generic]) -> NDArray[np.generic]:
    return contacts[:, _OUR_CONTACTS] if contacts.shape[1:] == (_FILE_CONTACTS,) else contacts


def without_held_fingers(motion: Frames) -> Frames:
    """Undoes `with_fingers`, so that a clip loads on its model's skeleton. Fingers in any other pose are kept."""
    figure = figure_with(len(motion.skeleton))
    if not figure or len(motion.skeleton) == len(figure.skeleton):
        return motion
    layout, own = figure.in_files, figure.skeleton
    alike = np.abs(np.einsum("tjq,jq->tj", motion.rotations, layout.held))
    if not _matches(motion.skeleton, layout.skeleton) or (np.delete(alike, layout.rows, 1) < 1 - 1e-6).any():
        return motion
    skeleton = Skeleton(own.names, own.parents, own.offsets, mapping=motion.skeleton.mapping)
    return _moved_to(motion, skeleton, motion.rotations[:, layout.rows])
