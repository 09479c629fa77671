"""Motion made by the model that is being fine-tuned. Training on it beside new clips keeps what the model knew."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import ardy_rt
from ardy_rt import ArdyError, Motion, Trajectory
from ardy_rt.models.folder import WEIGHTS, ModelFolder
from ardy_rt.text.encoders import MINILM
from ardy_train.data.captions import UNCAPTIONED_WEIGHTS, known_actions
from ardy_train.data.clip import Clip, smooth
from ardy_train.data.corpus import Action, Corpus, Span
from ardy_train.humanoid import FPS, HUMANOID
from ardy_train.networks.causal.reference import CausalNetworks

_NEW_SHARE = 0.3  # of the action weights
_CLIPS_PER_TOPIC = 12
_SECONDS = 4
_BEFORE_CHANGE = 1.2  # seconds of another action, so that there are starts and stops to borrow
_TAKING_HOLD = 1.5
_ROAMS = 80
_ROAM_SECONDS = 10
_CLEARLY_NEARER = 0.6


def _name(topic: str) -> str:
    return next((name for name, known in known_actions().items() if topic == known.captions[0]), topic)


class BaseModel:
    """The model folder that fine-tuning starts from. Its networks are read once the runtime has checked it."""

    def __init__(self, folder: ModelFolder, read_networks: Callable[[Path], CausalNetworks]) -> None:
        self.prompts, self.checksum = folder.prompts, folder.checksums[WEIGHTS]
        self.topics = [topic for topic in folder.topics if self.prompts.get(topic) is not None]
        self._model = ardy_rt.load(folder.path, backend="cpu", threads=torch.get_num_threads())
        skeleton = self._model.skeleton
        same_body = skeleton.names == HUMANOID.names and np.allclose(skeleton.offsets, HUMANOID.offsets)
        if not same_body or (self._model.fps, folder.encoder.name) != (FPS, MINILM):
            raise ArdyError(
                f"{folder.path} has another skeleton, frame rate or text encoder than training uses"
            )
        self.networks = read_networks(folder.path)

    def _prompts_by_topic(self) -> dict[str, list[str]]:
        """A stored prompt belongs to the topic that the model itself takes it for, if that is clear."""
        count = len(self.prompts.texts)
        with torch.no_grad():
            codes = self.networks.denoiser.text_code(
                torch.tensor(self.prompts.embeddings, dtype=torch.float32)
            )
        distances = torch.cdist(codes, codes[[self.prompts.texts.index(topic) for topic in self.topics]])
        nearest, topics = torch.cat([distances, torch.full((count, 2), torch.inf)], dim=1).topk(
            2, largest=False
        )
        groups = {topic: [topic] for topic in self.topics}
        for text_row in (nearest[:, 0] < _CLEARLY_NEARER * nearest[:, 1]).nonzero().flatten().tolist():
            if (prompt := self.prompts.texts[text_row]) not in groups:
                groups[self.topics[topics[text_row, 0]]].append(prompt)
        return groups

    def _examples(self, name: str, topic: str, single: bool, seed: int) -> list[tuple[Motion, int]]:
        """Clips of one action, each with the frame at which it is under way."""
        gaits = [other for other in self.topics if _name(other) in {"stand", "walk", "run"} - {name}]
        before = [None] if single else [None, *gaits]
        examples = []
        weight = known_actions()[name].weight if name in known_actions() else 1
        for index in range(round(_CLIPS_PER_TOPIC * max(weight, 1) ** 0.5)):
            other = before[index % len(before)]
            timeline = [(0.0, other), (_BEFORE_CHANGE, topic)] if other else [(0.0, topic)]
            start = _BEFORE_CHANGE + _TAKING_HOLD if other else 0
            motion = self._model.generate(timeline, start + _SECONDS, seed=seed + index)
            examples.append((motion, round(start * FPS)))
        return examples

    def _roam(self, random: np.random.Generator) -> Motion:
        """Along a path that bends, speeds up and stops, and now and then faces another way than it goes."""
        frames = _ROAM_SECONDS * FPS

        def wandering(low: float, high: float) -> np.ndarray:
            held = np.repeat(random.uniform(low, high, frames), random.integers(20, 60, frames))[:frames]
            return smooth(held.astype(np.float32), 0.3)

        strafing = random.random() < 0.25
        speeds = wandering(-0.3, 1.4 if strafing else random.choice([1.8, 3.6])).clip(0)
        courses = np.cumsum(wandering(-1.5, 1.5)) / FPS
        ground = (
            np.cumsum(np.column_stack([np.sin(courses), np.cos(courses)]) * speeds[:, None], axis=0) / FPS
        )
        headings = courses + wandering(-2.5, 2.5) * strafing
        path = Trajectory(np.arange(frames) / FPS, ground - ground[0], headings)
        seed = int(random.integers(2**31))
        return self._model.generate(
            None, _ROAM_SECONDS, constraints=[path], heading=float(headings[0]), seed=seed, check=False
        )

    def with_replay(self, new: Corpus, seed: int) -> Corpus:
        """`new`, followed by the model's own actions. A new action takes the place of one with its caption."""
        clips, old, random = list(new.clips), {}, np.random.default_rng(seed)
        taken = {caption for action in new.actions.values() for caption in action.captions}

        def added(motion: Motion, start: int = 0) -> Span:
            clips.append(Clip.of(motion, "replay"))
            return Span(len(clips) - 1, start, len(motion))

        for topic, prompts in self._prompts_by_topic().items():
            name = _name(topic)
            if name not in new.actions and topic not in taken:
                known = known_actions().get(name)
                weight, single = (known.weight, known.single) if known else (1.5, True)
                examples = self._examples(name, topic, single, int(random.integers(2**31)))
                captions = [topic] if known else [prompt for prompt in prompts if prompt not in taken]
                old[name] = Action(
                    [added(*example) for example in examples], captions, weight, "once" if single else "hold"
                )
        if everything := [span for action in old.values() for span in action.spans]:
            old["anything"] = Action(everything, [], UNCAPTIONED_WEIGHTS["anything"])
        old["roam"] = Action(
            [added(self._roam(random)) for _ in range(_ROAMS)], [], UNCAPTIONED_WEIGHTS["roam"]
        )

        new_total, old_total = (sum(action.weight for action in part.values()) for part in (new.actions, old))
        scale = (1 - _NEW_SHARE) / _NEW_SHARE * new_total / old_total
        replayed = {name: replace(action, weight=action.weight * scale) for name, action in old.items()}
        return Corpus(
            clips, new.actions | {name: replayed[name] for name in replayed if name not in new.actions}
        )
