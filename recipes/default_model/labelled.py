"""Cuts out the stretches that labels/*.toml name."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ardy_rt import ArdyError
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import stretches
from ardy_train.data.measures import Measures
from ardy_train.humanoid import FPS
from recipes.default_model.examples import Example, Row
from recipes.default_model.mocap_sets import Capture

Label = dict[str, Any]

_PARTS = {"spans": "", "enter": "enter", "exit": "exit"}
_LEAD_IN = 16  # frames, where real starts are
_SHORTEST = 14


def read_labels() -> dict[str, Label]:
    paths = sorted((Path(__file__).parent / "labels").glob("*.toml"))
    return {name: label for path in paths for name, label in tomllib.loads(path.read_text("utf-8")).items()}


def labelled_takes(labels: Mapping[str, Label]) -> set[str]:
    return {
        text.partition(":")[0] for label in labels.values() for key in _PARTS for text in label.get(key, [])
    }


def _reordered(clip: Clip, frames: np.ndarray) -> Clip:
    return replace(clip, root=clip.root[frames], rotations=clip.rotations[frames])


def _whole(take: Capture, start: int, stop: int) -> tuple[Clip, list[tuple[int, int]]]:
    """A splice reads two frames before the first that it plays, so those are added."""
    frames = np.arange(start - 2, max(stop, start + _SHORTEST - 1)).clip(start, stop - 1)
    return _reordered(take.clip, frames), [(2, len(frames))]


def _lead_in(take: Capture, start: int, stop: int, kind: str) -> int:
    if kind != "posture":
        return (
            0 if any(start - _LEAD_IN - 2 < spike < start for spike in take.spikes) else min(start, _LEAD_IN)
        )
    # With the feet on the rung of a stool, only the standing before it shows where the floor is.
    soles = take.clip.foot_heights.min(axis=1)
    standing = np.flatnonzero((take.clip.upright & (soles < 0.03))[:start])
    return start - int(standing[-10:][0]) if len(standing) and soles[start:stop].min() > 0.08 else 0


def lasting(take: Capture, start: int, stop: int, kind: str) -> tuple[Clip, list[tuple[int, int]]]:
    """The clip, after its lead-in, and its stretches between glitches."""
    frames = np.arange(start, stop)
    sound = (np.abs(frames[:, None] - np.array(take.spikes)) > 2).all(axis=1)
    lead = _lead_in(take, start, stop, kind)
    if sound.all() and len(frames) < 40 and np.ptp(take.clip.root[frames, ::2], axis=0).max() < 0.15:
        # A short, still stretch is played forward and backward.
        frames, sound = np.pad(frames, (0, 60 - len(frames)), mode="reflect"), np.ones(60, bool)
    clip = _reordered(take.clip, np.concatenate([np.arange(start - lead, start), frames]))
    sound = np.pad(sound, (lead, 0))
    if kind == "gait":
        sound &= Measures(clip).speed > 0.12
    return clip, stretches(sound, _SHORTEST)


def labelled_examples(name: str, label: Label, kind: str, takes: Mapping[str, Capture]) -> Iterator[Example]:
    """A span is "set/take:start-end" in seconds, followed by ":m" if its mirror image is meant."""
    for key, part in _PARTS.items():
        for text in label.get(key, []):
            source, seconds, *mirrored = text.split(":")
            if (take := takes.get(source)) is None:
                raise ArdyError(f"the label {name!r} names the take {source}, which its set does not have")
            start, stop = (min(round(FPS * float(each)), len(take.clip)) for each in seconds.split("-"))
            whole = part or kind == "once"
            clip, parts = _whole(take, start, stop) if whole else lasting(take, start, stop, kind)
            rows = [Row(name, first, last, part) for first, last in parts]
            yield Example(clip.mirrored() if mirrored else clip, rows)
