"""All captured frames in flat arrays, with the places where each move can be entered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from ardy_rt import ArdyError
from ardy_rt.geometry.skeleton import Floats
from ardy_train.data.clip import Clip, rate, smooth, to_heading_frame
from ardy_train.data.corpus import SHORTEST_SPAN
from ardy_train.data.measures import joint_accelerations
from ardy_train.data.repertoire import Move
from ardy_train.humanoid import FPS, HUMANOID

Indices = NDArray[np.int64]

_LEAD_IN = 14  # frames before an action, where real starts, stops and changes of gait are
_SHORTEST_PLAY = SHORTEST_SPAN - 2
_MATCH_WEIGHTS = {"Head": 0.5} | {
    side + joint: weight
    for joint, weight in {"Foot": 1.0, "ToeBase": 0.7, "Leg": 0.5, "Hand": 0.35}.items()
    for side in ("Left", "Right")
}
_MATCHED = [HUMANOID.index(name) for name in _MATCH_WEIGHTS]


@dataclass(frozen=True)
class Entries:
    """Library frames at which play may begin, where it must then stop, and how likely each is to be tried."""

    frames: Indices
    starts: Indices  # where the action itself begins; later than `frames` in a lead-in
    stops: Indices
    cumulative_odds: NDArray[np.float64]

    def draw(self, random: np.random.Generator, count: int) -> Indices:
        return np.searchsorted(self.cumulative_odds, random.random(count) * self.cumulative_odds[-1])


def root_steps(clip: Clip) -> Floats:
    """[T, 3]: the move (x, z) and turn since the previous frame, in each frame's own heading."""
    ground = np.diff(clip.root[:, ::2], axis=0)
    steps = np.column_stack([to_heading_frame(ground, clip.headings[1:]), np.diff(clip.headings)])
    return np.concatenate([steps[:1], steps])


def match_features(clip: Clip) -> Floats:
    """[T, N]: frames that are close in these can be joined without a visible seam."""
    scale = np.array(list(_MATCH_WEIGHTS.values()), np.float32)[:, None]
    velocities = to_heading_frame(rate(clip.positions[:, _MATCHED]), clip.headings[:, None])
    parts = [
        clip.local_positions()[:, _MATCHED] * scale,
        0.12 * velocities * scale,
        0.1 * rate(clip.headings),
    ]
    return np.column_stack([part.reshape(len(clip), -1) for part in parts])


def _peak_accelerations(clip: Clip) -> Floats:
    """[T] m/s²: the most that any joint shows within half a second."""
    return np.asarray(maximum_filter1d(np.pad(joint_accelerations(clip.positions), 1), FPS + 1), np.float32)


def _root_channels(clip: Clip) -> Floats:
    return np.column_stack([root_steps(clip), clip.root[:, 1], clip.foot_heights.min(axis=1).clip(0)])


class Library:
    def __init__(self, clips: Sequence[Clip], moves: Sequence[Move]) -> None:
        # Step x and z, turn, height of the hips, and height of the lowest foot.
        self.root = np.concatenate([_root_channels(clip) for clip in clips])
        self.drift = np.concatenate([smooth(root_steps(clip)[:, 2], 0.45) for clip in clips])
        self.rotations = np.concatenate([clip.rotations_without_heading() for clip in clips])
        self.match = np.concatenate([match_features(clip) for clip in clips])
        self.places = np.concatenate([clip.local_positions()[:, _MATCHED] for clip in clips])
        self.accelerations = np.concatenate([_peak_accelerations(clip) for clip in clips])
        self.upright = np.concatenate([clip.upright for clip in clips])
        firsts = np.cumsum([0, *map(len, clips)])
        self.entries = {move: _find_entries(move, firsts, 0) for move in moves}
        self.early_entries = {move: _find_entries(move, firsts, _LEAD_IN) for move in moves}
        self.usual_accelerations = {
            move: float(np.median(self.accelerations[entries.frames]))
            for move, entries in self.entries.items()
        }

    def speed(self, frame: int) -> float:
        return float(np.linalg.norm(self.root[frame, :2])) * FPS

    def distances(self, frames: Indices, other: int) -> Floats:
        """How badly each of `frames` matches the `other`, in pose and velocity."""
        return np.linalg.norm(self.match[frames] - self.match[other], axis=1)

    def departures(self, after: int, entries: Indices) -> Floats:
        """About how far, in metres, a blend into each of `entries` takes some joint off its course in two frames."""
        places = self.places
        change = (places[entries + 1] - places[entries - 1]) - (places[after] - places[after - 2])
        return np.linalg.norm(change + 0.05 * (places[entries - 1] - places[after]), axis=-1).max(axis=1)

    def gap(self, first: int, second: int) -> float:
        """The furthest that a joint is, in metres, between two frames' poses on the same spot."""
        frames = [first, second]
        positions, _ = HUMANOID.forward_kinematics(self.root[frames, 3:4] * (0, 1, 0), self.rotations[frames])
        return float(np.linalg.norm(positions[1] - positions[0], axis=-1).max())


def _find_entries(move: Move, firsts: Indices, lead_in: int) -> Entries:
    """`firsts` holds each clip's first library frame."""
    rows, odds = [], []
    for span in move.spans:
        # A splice reads the two frames before its entry.
        earliest = max(span.start - (0 if move.single else lead_in), 2)
        frames = np.arange(earliest, span.stop - _SHORTEST_PLAY + 1)[: 4 if move.single else None]
        rows.append(firsts[span.clip] + np.stack(np.broadcast_arrays(frames, span.start, span.stop)))
        odds += [span.odds] * len(frames)
    if not odds:
        raise ArdyError(f"no example of {move.name!r} lasts {SHORTEST_SPAN / FPS} s")
    frames, starts, stops = np.concatenate(rows, axis=1)
    return Entries(frames, starts, stops, np.cumsum(odds, dtype=np.float64))
