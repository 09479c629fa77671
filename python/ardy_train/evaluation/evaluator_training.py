"""Trains the evaluator on real training motion, once for each data set."""

import hashlib
from contextlib import suppress

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss
from tqdm import trange

from ardy_rt import ArdyError
from ardy_rt.backends.engine_cache import cache_folder
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.io.atomic import atomic_write
from ardy_rt.text.encoders import Encode
from ardy_train.evaluation.evaluator import EMBEDDING_SIZE, FEATURES, Evaluator, motion_features
from ardy_train.evaluation.excerpts import LONGEST, SHORTEST, Spans, Wordings

_RECIPE = 1  # raise it with any change to the network or its training, so that cached ones are not used
_BATCH = 64
_FEWEST_STEPS, _MOST_STEPS, _FRAMES_PER_STEP = 100, 1500, 20
_WORDINGS_PER_ACTION = 12
_TEMPERATURE = 0.1
_INPUT_NOISE = 0.2  # in deviations
_LEAST_DEVIATION = 0.02  # keeps a joint that hardly moves in this data from dominating


class _Examples:
    """For each action, the features of its spans and the sentence embeddings of its captions."""

    def __init__(self, spans: Spans, wordings: Wordings, encode: Encode) -> None:
        self.motions = [[motion_features(span.clip) for span in each] for each in spans.values()]
        self.odds = [np.array([len(span) * span.odds for span in each]) for each in spans.values()]
        strides = {name: -(-len(wordings[name]) // _WORDINGS_PER_ACTION) for name in spans}
        self.texts = [np.stack([encode(text) for text in wordings[name][:: strides[name]]]) for name in spans]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for motions, odds, texts in zip(self.motions, self.odds, self.texts, strict=True):
            for array in (*motions, odds, texts):
                digest.update(array.tobytes())
        return digest.hexdigest()[:32]

    def motion(self, action: int, random: np.random.Generator) -> Floats:
        odds = self.odds[action]
        features = self.motions[action][random.choice(len(odds), p=odds / odds.sum())]
        length = min(len(features), int(random.integers(SHORTEST - 1, LONGEST)))
        start = random.integers(len(features) - length + 1)
        return features[start : start + length]

    def text(self, action: int, random: np.random.Generator) -> Floats:
        return random.choice(self.texts[action])


def _moments(frames: Tensor, present: Tensor) -> Tensor:
    """[N, 2 * FEATURES]: each feature's mean and deviation over time."""
    shares = present / present.sum(dim=1, keepdim=True)
    mean = (frames * shares).sum(dim=1)
    return torch.cat([mean, ((frames - mean[:, None]).square() * shares).sum(dim=1).sqrt()], dim=1)


def _train(evaluator: Evaluator, examples: _Examples) -> None:
    random = np.random.default_rng(0)
    actions = len(examples.motions)
    typical = np.concatenate(
        [examples.motion(index, random) for index in random.integers(actions, size=1000)]
    )
    evaluator.mean.copy_(torch.from_numpy(typical.mean(axis=0)))
    evaluator.deviation.copy_(torch.from_numpy(typical.std(axis=0) + _LEAST_DEVIATION))
    # Matching captions alone would collapse each action to a point, and FID could not see how it is performed.
    describe = nn.Sequential(nn.Linear(EMBEDDING_SIZE, 128), nn.GELU(), nn.Linear(128, 2 * FEATURES))
    frame_count = sum(len(features) for motions in examples.motions for features in motions)
    steps = int(np.clip(frame_count // _FRAMES_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
    optimiser = torch.optim.AdamW([*evaluator.parameters(), *describe.parameters()], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    for _ in trange(steps, desc="training the evaluator", leave=False, disable=None):
        drawn = random.integers(actions, size=_BATCH)
        # One caption for each action, so that no right answer is scored as a wrong one.
        shown, answers = np.unique(drawn, return_inverse=True)
        frames, present = evaluator.batch([examples.motion(action, random) for action in drawn])
        motions = evaluator(frames + _INPUT_NOISE * torch.randn(_BATCH, 1, FEATURES), present)
        captions = evaluator.captions(np.stack([examples.text(action, random) for action in shown]))
        loss = cross_entropy(motions @ captions.T / _TEMPERATURE, torch.from_numpy(answers))
        loss = loss + 4 * mse_loss(describe(motions), _moments(frames, present))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()


def trained_evaluator(spans: Spans, wordings: Wordings, encode: Encode) -> Evaluator:
    """From the cache if it has been trained on the same motion and captions before."""
    examples = _Examples(spans, wordings, encode)
    path = cache_folder() / "evaluators" / f"{_RECIPE}-{examples.digest()}.safetensors"
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        evaluator = Evaluator(examples.texts[0].shape[1])
        with suppress(OSError, SafetensorError):
            evaluator.load_state_dict(safetensors.torch.load_file(path))
            return evaluator.requires_grad_(False)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ArdyError(f"cannot make {path.parent}: {error.strerror}; set ARDY_CACHE") from error
        _train(evaluator, examples)
    with atomic_write(path) as file:
        file.write(evaluator.to_bytes())
    return evaluator.requires_grad_(False)
