"""Trains a tiny model, as a function or as a process of its own.

python tiny_training.py DATA RUN [KILL]: with KILL, it dies by SIGKILL half-way through that checkpoint's write.
"""

import itertools
import os
import signal
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import torch
from safetensors.torch import save_file

from ardy_export.folder import read_networks, write_folder
from ardy_rt.models.folder import ModelFolder
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from ardy_train.data.dataset import read_dataset
from ardy_train.data.streams import stream_arrays
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.text import embed_all
from ardy_train.training import checkpoint, train
from ardy_train.training.base_model import BaseModel
from ardy_train.training.progress import Progress
from ardy_train.training.recipe import Keeping, Recipe
from ardy_train.training.run_folder import RunFolder
from ardy_train.training.stream_pool import StreamPool
from ardy_train.training.worker import start_worker
from causal_models import TINY, describe_in_format_1

# Wide enough for Muon to take part.
SIZES = replace(TINY, window_tokens=2, body_width=66, body_layers=2)
KEEPING = Keeping(streams=3, shield_batches=1, shield_batch=4, neighbours=2, clips=1)
RECIPE = Recipe(
    SIZES, streams=6, fresh_streams=1, batch=4, vae_steps=4, steps=6, learning_rate=3e-3, keeping=KEEPING
)


def train_tiny(data, run, device="cpu", base=None, **changes):
    """`base` is a model folder."""
    base = base and BaseModel(ModelFolder(base), read_networks)
    with start_worker(device, changes.pop("precision", None)) as worker:
        recipe = replace(RECIPE, **changes)
        train.train(read_dataset(data), RunFolder(run), recipe, worker, base=base, steps_per_save=2)
    return RunFolder(run)


def exported(run, folder):
    write_folder(*run.read(), folder)
    return folder


@contextmanager
def interrupted_at(step):
    """The training inside ends by Ctrl-C after that step of the denoiser."""

    def interrupt(progress, done, figures):
        if "latent" in figures and done == step:
            raise KeyboardInterrupt

    with mock.patch.object(Progress, "add", interrupt), suppress(KeyboardInterrupt):
        yield


def as_format_1(run, data, with_settings=True):
    """Rewrites a run as format 1 had it, whose checkpoints were laid out alike."""
    names = ("sizes", "streams", "batch", "vae_steps", "steps", "learning_rate", "seed", "base")
    settings = {name: run.settings[name] for name in names} | {"data": "as it was then"}
    texts = [text for action in read_dataset(data).training.actions.values() for text in action.captions]
    texts = list(dict.fromkeys([*texts, "walk"]))
    bank, more = PromptBank(MINILM, texts, embed_all(texts)), {"settings": settings} if with_settings else {}
    describe_in_format_1(run, CausalConfig(**settings["sizes"]), bank, ["walk"], **more)
    run.table.unlink()
    run.codes.unlink()


def pool_of(splicer, size, fresh=0, steps=range(0), device="cpu", cores=1):
    return StreamPool(partial(stream_arrays, splicer), size, fresh, steps, torch.device(device), cores)


def assert_same_checkpoints(run, other):
    assert run.vae.read_bytes() == other.vae.read_bytes()
    assert run.denoiser.read_bytes() == other.denoiser.read_bytes()


def die_in_save(number):
    saves, atomic_write = itertools.count(1), checkpoint.atomic_write

    def dying_write(path):
        writing = atomic_write(path)
        if next(saves) == number:
            writing.__enter__().write(b"half" * 10_000)
            os.kill(os.getpid(), signal.SIGKILL)
        return writing

    checkpoint.atomic_write = dying_write


def keep_each_rank(folder):
    fit = train.fit

    def keeping_fit(network, losses, phase, worker, prepare):
        first_batch = {}

        def watched_losses():
            batch = losses()
            first_batch.setdefault("first_loss", sum(batch.values()).detach())
            return batch

        fit(network, watched_losses, phase, worker, prepare)
        save_file(network.state_dict() | first_batch, folder / f"{phase.checkpoint.stem}{worker.rank}")

    train.fit = keeping_fit


if __name__ == "__main__":
    data, run, *kill = sys.argv[1:]
    if kill:
        die_in_save(int(kill[0]))
    if "RANK" in os.environ:
        keep_each_rank(Path(run).parent)
    train_tiny(data, Path(run))
