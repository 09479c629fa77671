"""From a data set to a finished training run."""

import warnings
from contextlib import nullcontext
from dataclasses import asdict
from itertools import chain

import torch

from ardy_rt import ArdyError
from ardy_rt.text.bank import PromptBank
from ardy_train.data.corpus import Corpus
from ardy_train.data.dataset import Dataset, checksum_of
from ardy_train.data.splicing import Splicer
from ardy_train.data.streams import Streams, splice_streams
from ardy_train.humanoid import FPS
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.training.checkpoint import save_checkpoint
from ardy_train.training.denoiser_objective import DenoiserObjective
from ardy_train.training.fit import STEPS_PER_SAVE, Phase, fit
from ardy_train.training.presets import Recipe
from ardy_train.training.replay import BaseModel
from ardy_train.training.run_folder import RunFolder
from ardy_train.training.text_fit import embedded_captions, fit_text, marked_captions
from ardy_train.training.vae_objective import centre_on_data, reconstruction_errors, vae_losses
from ardy_train.training.wordings import embedded, wordings_of
from ardy_train.training.worker import Worker

_POOR_RECONSTRUCTION = 0.05  # metres
_TEXT_STEPS = 5000


def _checksum(dataset: Dataset) -> str:
    """Of files and labels. Retargeted motion would not do, since its last bits differ between machines."""
    labels = [
        (name, action.captions, action.single, [(span.clip, span.start, span.stop) for span in action.spans])
        for name, action in dataset.training.actions.items()
    ]
    return checksum_of((dataset.checksum, labels))


def _summary(corpus: Corpus) -> str:
    seconds = {True: 0.0, False: 0.0}
    for action in corpus.actions.values():
        seconds[bool(action.captions)] += sum(span.stop - span.start for span in action.spans) / FPS
    count = sum(bool(action.captions) for action in corpus.actions.values())
    return (
        f"{len(corpus.clips)} clips, counting any mirror images: {seconds[True]:.0f} s of {count} "
        f"action{'s' * (count > 1)}, and {seconds[False]:.0f} s without a caption"
    )


def _report_reconstruction(
    networks: CausalNetworks, streams: Streams, corpus: Corpus, worker: Worker
) -> None:
    """The denoiser can do no better than the VAE lets it."""
    errors = reconstruction_errors(networks.vae, networks.kinematics, streams)
    if worker.leads and errors:
        names, worst = list(corpus.actions), max(errors, key=errors.__getitem__)
        line = f"joints are off by at most {100 * errors[worst]:.1f} cm on average, in {names[worst]!r}"
        if errors[worst] > _POOR_RECONSTRUCTION:
            warnings.warn(f"the VAE's {line}; more --vae-steps should help", stacklevel=2)
        else:
            worker.say(f"vae: {line}")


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
    if not any(action.captions for action in corpus.actions.values()):
        raise ArdyError("there is nothing to train on: every captioned clip is held out")
    settings = asdict(recipe) | {"data": _checksum(dataset), "base": base and base.checksum}
    if worker.from_leader(lambda: settings) != settings:
        raise ArdyError(f"process {worker.rank} has other data or settings than the first one")

    with run.locked() if worker.leads else nullcontext():
        if not restart:
            worker.from_leader(lambda: run.check_resumable(settings, str(worker)))
        worker.say(f"{_summary(corpus)}\n{worker}; checkpoints and logs go to {run.path}")
        if base:
            corpus = base.with_replay(corpus, recipe.seed)
        splicer = Splicer(corpus)
        corpus = Corpus(corpus.clips, splicer.actions)
        wordings = wordings_of(corpus, base.prompts.texts, base.topics) if base else wordings_of(corpus)

        known = {} if base else dataset.paraphrases
        reworded = {name: texts for name, texts in known.items() if name in corpus.actions}
        texts = list(dict.fromkeys(chain(wordings.texts, *reworded.values())))

        def begin() -> PromptBank:
            bank = embedded(texts, run.captions, base.prompts if base else None)
            if restart:
                run.discard()
            run.describe(
                recipe.sizes, wordings.prompts, wordings.topics, settings=settings, hardware=str(worker)
            )
            return bank

        bank = worker.from_leader(begin)
        count, seed = worker.share(recipe.streams), worker.own_seed(recipe.seed)
        streams = splice_streams(splicer, count, seed, worker.cores).to(worker.device)

        torch.manual_seed(recipe.seed)
        networks = CausalNetworks(recipe.sizes).to(worker.device)
        vae, denoiser, kinematics = networks.vae, networks.denoiser, networks.kinematics
        if base:
            networks.load_state_dict(base.networks.state_dict())
            # The denoiser knows this encoder's latents, so only the decoder adapts.
            vae.encoder.requires_grad_(False)
        else:
            centre_on_data(vae, streams)
        vae_batch, batch = worker.share(recipe.vae_batch), worker.share(recipe.batch)
        phase = Phase(run.vae, recipe.vae_steps, recipe.vae_learning_rate, recipe.seed, steps_per_save)
        fit(vae, lambda: vae_losses(vae, kinematics, streams, vae_batch), phase, worker)
        _report_reconstruction(networks, streams, corpus, worker)

        with worker.placing():
            captions = (marked_captions if reworded else embedded_captions)(bank, wordings.captions)
            objective = DenoiserObjective(denoiser, vae, kinematics, streams, captions)
        if base:
            denoiser.joint_heights.copy_(base.networks.denoiser.joint_heights)
        phase = Phase(run.denoiser, recipe.steps, recipe.learning_rate, recipe.seed, steps_per_save)
        fit(denoiser, lambda: objective(batch), phase, worker)
        if reworded and worker.leads:
            worker.say("fitting the text layers")
            fit_text(denoiser, bank, wordings.captions, reworded, min(recipe.steps, _TEXT_STEPS))
            save_checkpoint(run.finished, recipe.steps, denoiser)
