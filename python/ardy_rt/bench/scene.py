"""What the benchmark asks of a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ardy_rt.constraints import Trajectory
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.live.crowd import Crowd
from ardy_rt.model import Model
from ardy_rt.options import Options

_PATH_SECONDS = 1e6  # longer than any run plays
_WALKING_SPEED = 1.2


@dataclass(frozen=True)
class Scene:
    """Characters with one prompt, and with `path` a straight line to follow. None is the model's default."""

    model: Model
    batch: int = 1
    steps: int | None = None
    history_frames: int | None = None
    path: bool = False
    detail: tuple[int, ...] = (0,)  # levels, which a crowd's members take in turn

    @property
    def window_seconds(self) -> float:
        return self.model.window_frames / self.model.fps

    def embeddings(self, texts: list[str]) -> list[Floats]:
        """Where a text is not stored, a random embedding costs as much as a real one, and needs no encoder."""
        size = self.model.native.describe()["text_size"]
        stand_ins = np.random.default_rng(0).standard_normal((len(texts), size), np.float32) / np.float32(
            size**0.5
        )
        stored = map(self.model.prompts.stored, texts)
        return [other if own is None else own for own, other in zip(stored, stand_ins, strict=True)]

    @cached_property
    def prompts(self) -> list[Floats]:
        """The first, and one to change to."""
        return self.embeddings(["walk", "jump"])

    @cached_property
    def options(self) -> Options:
        line = Trajectory([0, _PATH_SECONDS], [(0, 0), (0, _WALKING_SPEED * _PATH_SECONDS)])
        constraints = [line] if self.path else []
        return {
            "seed": 0,
            "nearest": True,  # a model with actions would refuse a random embedding
            "steps": self.steps,
            "history_frames": self.history_frames,
            "constraints": constraints,
        }

    def crowd(self, realtime: bool, count: int | None = None) -> Crowd:
        count = count or self.batch
        crowd = self.model.crowd(count, self.prompts[0], capacity=count, realtime=realtime, **self.options)
        if any(self.detail):
            crowd.set_detail(np.resize(self.detail, count))
        return crowd
