"""From a data set to a finished training run."""

import warnings
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial

import torch

from ardy_rt import ArdyError
from ardy_rt.text.actions import WALKING
from ardy_train.data.corpus import Corpus
from ardy_train.data.dataset import Dataset, checksum_of
from ardy_train.data.splicing import Splicer
from ardy_train.data.streams import Arrays, Streams, stream_arrays
from ardy_train.humanoid import FPS
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.training.base_model import BaseModel
from ardy_train.training.denoiser_objective import denoiser_losses, mean_joint_heights
from ardy_train.training.distillation import Distillation
from ardy_train.training.fit import STEPS_PER_SAVE, Losses, Phase, fit
from ardy_train.training.prompter import Prompter
from ardy_train.training.recipe import Recipe
from ardy_train.training.replay import Replay
from ardy_train.training.run_folder import RunFolder
from ardy_train.training.stream_pool import StreamPool
from ardy_train.training.vae_objective import centre_on_data, reconstruction_errors, vae_losses
from ardy_train.training.vocabulary import Vocabulary, in_terms_of, vocabulary_of
from ardy_train.training.worker import Worker

_POOR_RECONSTRUCTION = 0.05  # metres
_MEASURED_STREAMS = 200


def _checksum(dataset: Dataset) -> str:
    """Of files and labels. Retargeted motion would not do, since its last bits differ between machines."""
    return checksum_of((dataset.checksum, dataset.training.actions))


def _summary(corpus: Corpus, base: BaseModel | None) -> str:
    seconds = {True: 0.0, False: 0.0}
    for action in corpus.actions.values():
        seconds[bool(action.captions)] += sum(map(len, action.spans)) / FPS
    names = [name for name, action in corpus.actions.items() if action.captions]
    lines = [
        f"{len(corpus.clips)} clips, counting any mirror images: {seconds[True]:.0f} s of {len(names)} "
        f"action{'s' * (len(names) > 1)}, and {seconds[False]:.0f} s without a caption"
    ]
    for verb, known in (("adding", False), ("extending", True)) if base else ():
        if listed := [repr(name) for name in names if base and (name in base.table.actions) == known]:
            lines.append(f"{verb} {', '.join(listed)}")
    return "\n".join(lines)


def _report_reconstruction(
    networks: CausalNetworks, streams: Streams, names: list[str], worker: Worker
) -> None:
    """The denoiser can do no better than the VAE lets it."""
    errors = reconstruction_errors(networks, streams)
    if worker.leads and errors:
        worst = max(errors, key=errors.__getitem__)
        line = f"joints are off by at most {100 * errors[worst]:.1f} cm on average, in {names[worst]!r}"
        if errors[worst] > _POOR_RECONSTRUCTION:
            warnings.warn(f"the VAE's {line}; more --vae-steps should help", stacklevel=2)
        else:
            worker.say(f"vae: {line}")


def _spliced(splicer: Splicer, seed: int, number: int) -> Arrays:
    return stream_arrays(splicer, [seed, number])


def _distillation(
    base: BaseModel, replay: Replay, taught: Vocabulary, recipe: Recipe, worker: Worker
) -> Distillation:
    streams = StreamPool(
        replay.stream, recipe.keeping.streams, 0, range(0), worker.device, name="replay"
    ).streams
    actions = base.table.actions
    with worker.placing():
        codes = torch.stack([torch.tensor(entry.code) for entry in actions.values()])
        kept = [name not in taught.versions for name in actions]
        return Distillation(base.networks.to(worker.device), streams, codes, kept, recipe)


def _prompter(splicer: Splicer, vocabulary: Vocabulary, recipe: Recipe) -> Prompter:
    codes = {name: entry.code[None] for name, entry in vocabulary.table.actions.items()} | vocabulary.versions
    versions = [
        torch.tensor(codes[name]) if name in codes else torch.zeros(0, recipe.sizes.text)
        for name in splicer.actions
    ]
    return Prompter(
        versions, [bool(each.plain) for each in splicer.actions.values()], splicer.gaits, recipe.prompting
    )


@dataclass(frozen=True)
class _Training:
    """What both phases share."""

    run: RunFolder
    recipe: Recipe
    worker: Worker
    steps_per_save: int
    splicer: Splicer
    vocabulary: Vocabulary
    pool: StreamPool

    def fit_networks(self, networks: CausalNetworks, keeping: Distillation | None) -> None:
        run, recipe, worker, streams = self.run, self.recipe, self.worker, self.pool.streams
        sample = streams.first(_MEASURED_STREAMS)
        vae_shields = shields = None
        if keeping:
            vae_shields, shields = worker.from_leader(partial(keeping.shields, worker))
        else:
            centre_on_data(networks.vae, sample)
        share = recipe.keeping.batch_share
        phase = partial(
            Phase, optimising=recipe.optimising, seed=recipe.seed, steps_per_save=self.steps_per_save
        )

        def vae_batch() -> Losses:
            losses = vae_losses(networks, streams, recipe, worker.share(recipe.vae_batch))
            return losses | (
                keeping.vae_losses(networks, worker.share(share * recipe.vae_batch)) if keeping else {}
            )

        first = phase(run.vae, recipe.vae_steps, recipe.vae_learning_rate, shields=vae_shields)
        fit(networks.vae, vae_batch, first, worker, self.pool.advance)
        networks.vae.requires_grad_(False)
        _report_reconstruction(networks, sample, list(self.splicer.actions), worker)

        with worker.placing():
            prompter = _prompter(self.splicer, self.vocabulary, recipe)
            # Distillation teaches the old actions better than their spliced clips would.
            new = [name in self.vocabulary.versions for name in self.splicer.actions]
            taught = torch.tensor([*new, True]) if keeping else None
        if not keeping:
            networks.denoiser.joint_heights.copy_(mean_joint_heights(sample))

        def batch() -> Losses:
            losses = denoiser_losses(networks, streams, prompter, recipe, worker.share(recipe.batch), taught)
            return losses | (
                keeping.denoiser_losses(networks, worker.share(share * recipe.batch)) if keeping else {}
            )

        second = phase(run.denoiser, recipe.steps, recipe.learning_rate, shields=shields)
        fit(networks.denoiser, batch, second, worker, lambda step: self.pool.advance(recipe.vae_steps + step))


def train(
    dataset: Dataset,
    run: RunFolder,
    recipe: Recipe,
    worker: Worker,
    *,
    base: BaseModel | None = None,
    restart: bool = False,
    steps_per_save: int = STEPS_PER_SAVE,
) -> None:
    """Starts or resumes `run`, from scratch or from `base`. Under torchrun, every process calls it."""
    corpus = dataset.training
    captions = [text for action in corpus.actions.values() for text in action.captions]
    if not captions:
        raise ArdyError("there is nothing to train on: every captioned clip is held out")
    settings = asdict(recipe) | {"data": _checksum(dataset), "base": base and base.checksum}
    if worker.from_leader(lambda: settings) != settings:
        raise ArdyError(f"process {worker.rank} has other data or settings than the first one")

    with ExitStack() as stack:
        if worker.leads:
            stack.enter_context(run.locked())
        done = 0 if restart else worker.from_leader(lambda: run.steps_done(settings, captions, str(worker)))
        corpus = in_terms_of(base.table, corpus) if base else corpus
        worker.say(f"{_summary(corpus, base)}\n{worker}; checkpoints and logs go to {run.path}")
        if done == recipe.vae_steps + recipe.steps:
            return
        replay = base and Replay(base, recipe)
        splicer = Splicer(replay.around(corpus) if replay else corpus, recipe.splicing)

        def begin() -> Vocabulary:
            resuming = not restart and run.vae.exists()
            if resuming and not run.is_format_1:
                vocabulary = run.read_vocabulary()
            else:
                own = {
                    name: each
                    for name, each in splicer.actions.items()
                    if name.removesuffix(WALKING) in corpus.actions
                }
                vocabulary = vocabulary_of(own, base.table if base else None, marked=not resuming)
            if not resuming:
                run.discard()
            run.describe(recipe.sizes, vocabulary, settings=settings, hardware=str(worker))
            return vocabulary

        vocabulary = worker.from_leader(begin)
        splice = partial(_spliced, splicer, worker.own_seed(recipe.seed))
        size, fresh = worker.share(recipe.streams), worker.share(recipe.fresh_streams)
        steps = range(done, recipe.vae_steps + recipe.steps)
        pool = stack.enter_context(
            closing(StreamPool(splice, size, fresh, steps, worker.device, worker.cores))
        )

        torch.manual_seed(recipe.seed)
        networks, keeping = CausalNetworks(recipe.sizes).to(worker.device), None
        if base and replay:
            networks.load_state_dict(base.networks.state_dict())
            keeping = _distillation(base, replay, vocabulary, recipe, worker)
        _Training(run, recipe, worker, steps_per_save, splicer, vocabulary, pool).fit_networks(
            networks, keeping
        )
