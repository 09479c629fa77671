"""What every part of an evaluation shares: the model, the real motion and the evaluator."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ardy_rt import ArdyError, Model, Motion, UnknownPromptError
from ardy_rt.options import Options, Timeline
from ardy_rt.text.encoders import Encode
from ardy_train.data.clip import Clip
from ardy_train.data.corpus import Action, Corpus
from ardy_train.evaluation.evaluator_training import trained_evaluator
from ardy_train.evaluation.excerpts import SHORTEST, Excerpt, Wordings, captioned_spans
from ardy_train.evaluation.scores import MOST_CANDIDATES, r_precision
from ardy_train.humanoid import FPS, HUMANOID

_SETTLING_FRAMES = {"hold": 20, "gait": 20, "posture": 100}


@dataclass(frozen=True)
class Settings:
    """`samples` is how many times each generated figure is measured. `steps` and `guidance` go to the model."""

    samples: int = 20
    seed: int = 0
    steps: int | None = None
    guidance: tuple[float, float] | None = None


@dataclass(frozen=True)
class Request:
    """Generated motion to set beside the real excerpt `like`."""

    like: Excerpt
    prompt: str
    seed: int


def check_model(model: Model, settings: Settings) -> None:
    """Raises ArdyError if it cannot be evaluated, or not with these settings."""
    skeleton = model.skeleton
    same_body = skeleton.names == HUMANOID.names and np.allclose(
        skeleton.offsets, HUMANOID.offsets, atol=1e-3
    )
    if not same_body or model.fps != FPS:
        raise ArdyError(
            f"only models on ardy-rt's own skeleton at {FPS} fps can be evaluated, and this one has another: "
            f"{len(skeleton)} joints at {model.fps:g} fps"
        )
    model.generate(None, 1 / FPS, steps=settings.steps, guidance=settings.guidance)


def new_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31))


def own_wordings(actions: Mapping[str, Action]) -> Wordings:
    """Plainest first. A caption that also fits another action, as "kick" fits both legs, is a last resort."""
    uses = Counter(caption for action in actions.values() for caption in set(action.captions))
    return {
        name: [caption for caption in action.captions if uses[caption] == 1] or action.captions
        for name, action in actions.items()
    }


def _refuses(model: Model, prompt: str) -> bool:
    try:
        model.prompts.embed(prompt)
    except UnknownPromptError:
        return True
    return False


class Study:
    """`unseen` has wordings, by action, that were kept back from training. `refused` actions are not measured."""

    def __init__(
        self,
        model: Model,
        training: Corpus,
        held_out: Corpus,
        encode: Encode,
        settings: Settings,
        unseen: Mapping[str, list[str]] | None = None,
    ) -> None:
        check_model(model, settings)
        self.model, self.settings = model, settings
        self.training_clips = training.clips
        self.training = captioned_spans(training)
        self.held_out = captioned_spans(held_out, without=training.clips)
        if not self.training:
            raise ArdyError(f"the training data has no captioned motion that lasts {SHORTEST / FPS} s")
        self.actions = {name: training.actions[name] for name in self.training}
        self.actions |= {name: held_out.actions[name] for name in self.held_out if name not in self.training}
        self.wordings = own_wordings(self.actions)
        seen = {caption for action in self.actions.values() for caption in action.captions}
        self.unseen = {
            name: new
            for name, texts in (unseen or {}).items()
            if (new := [text for text in texts if text not in seen])
        }
        self.refused = [
            name for name, texts in self.wordings.items() if model.actions and _refuses(model, texts[0])
        ]
        if not self.training.keys() - self.refused:
            raise ArdyError("the model knows none of the actions in the training data")

        encode = cache(encode)
        self.evaluator = trained_evaluator(self.training, self.wordings, encode)
        plainest = {name: wordings[0] for name, wordings in self.wordings.items()}
        row_of = {text: row for row, text in enumerate(dict.fromkeys(plainest.values()))}
        self.rows = {name: row_of[text] for name, text in plainest.items()}  # of `captions`
        self._sentences = np.stack([encode(text) for text in row_of])
        self.captions = self.evaluator.captions(self._sentences).numpy()
        self.candidates = min(len(row_of), MOST_CANDIDATES)
        # The evaluator and its captions stay the same for every model.
        for name in self.refused:
            for known in (self.actions, self.training, self.held_out):
                known.pop(name, None)

    def random(self, purpose: str) -> np.random.Generator:
        """Independent of the model and of other purposes, so that two models are asked for the same things."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def training_like(self, action: str) -> list[Excerpt]:
        """Training's spans of `action`, or if it has none, of the action whose caption is nearest in meaning."""
        if action in self.training:
            return self.training[action]
        closeness = self._sentences @ self._sentences[self.rows[action]]
        return self.training[max(self.training, key=lambda name: closeness[self.rows[name]])]

    def generate(self, prompt: str | Timeline, frames: int, options: Options) -> Motion:
        """A wording that the model would refuse plays its nearest action, which is then scored like any other."""
        settings: Options = {
            "steps": self.settings.steps,
            "guidance": self.settings.guidance,
            "check": False,
            "nearest": True,
        }
        return self.model.generate(prompt, frames / FPS, **(settings | options))

    def perform(self, requests: Sequence[Request], cleanup: bool = True) -> list[Clip]:
        """Like real spans, these show a lasting action in full swing and a single one from the same moment."""
        clips = []
        for request in requests:
            like, kind = request.like, self.actions[request.like.action].kind
            first = like.start - like.span.start if kind == "once" else _SETTLING_FRAMES[kind]
            options: Options = {"seed": request.seed, "cleanup": cleanup}
            motion = self.generate(request.prompt, first + len(like), options)
            clips.append(Clip.of(motion).part(first, len(motion)))
        return clips

    def precision(self, clips: Sequence[Clip], actions: Sequence[str], top: int) -> float:
        answers = [self.rows[action] for action in actions]
        return r_precision(self.evaluator.embed(clips), self.captions, answers, top)
