"""The training loop. A batch depends only on the seed and the step, so a run resumes to the same result."""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from ardy_rt import ArdyError
from ardy_train.training.checkpoint import read_checkpoint, restore, save_checkpoint
from ardy_train.training.optimiser import Optimiser, gradients_of
from ardy_train.training.progress import Progress
from ardy_train.training.recipe import Optimising
from ardy_train.training.shields import Shields
from ardy_train.training.worker import Worker

Losses = dict[str, Tensor]

STEPS_PER_SAVE = 100


@dataclass(frozen=True)
class Phase:
    """Its TensorBoard events go to logs/NAME beside the checkpoint NAME.safetensors."""

    checkpoint: Path
    steps: int
    peak_rate: float
    optimising: Optimising = field(default_factory=Optimising)
    seed: int = 0
    steps_per_save: int = STEPS_PER_SAVE
    shields: Shields | None = None

    def learning_rate(self, step: int) -> float:
        """Flat, then falling to almost nothing, so that a run can be lengthened until the fall begins."""
        settings = self.optimising
        fall = settings.final_share + (self.steps - step) / (self.steps * settings.decay_share)
        return self.peak_rate * min((step + 1) / settings.warm_up_steps, 1.0, fall)


def _resume(path: Path, network: nn.Module, optimiser: Optimiser, worker: Worker) -> int:
    tensors = worker.from_leader(lambda: read_checkpoint(path) if path.exists() else None)
    if tensors is None:
        worker.copy_leader(network)
        return 0
    restore(path, tensors, network, optimiser.state)
    return int(tensors["step"])


def _stepping(
    optimiser: Optimiser, batch_losses: Callable[[], Losses], worker: Worker
) -> Callable[[], tuple[list[str], Tensor]]:
    """Each call of the result trains on a new batch. It gives figures to log, as means over the processes."""

    def differentiate() -> tuple[list[str], Tensor]:
        with worker.placing():
            losses = batch_losses()
        for parameter in optimiser.parameters:
            parameter.grad = None
        values = torch.stack(list(losses.values()))
        values.sum().backward()
        return list(losses), values.detach()

    # These are two graphs so that the processes can exchange their gradients in between.
    gradients = worker.repeated(differentiate)
    update = worker.repeated(optimiser.step, changes=[*optimiser.parameters, *optimiser.state.values()])

    def step() -> tuple[list[str], Tensor]:
        names, values = gradients()
        worker.average([values, *gradients_of(optimiser.parameters)])
        return [*names, "loss", "gradient_norm"], torch.cat([values, torch.stack([values.sum(), update()])])

    return step


def fit(
    network: nn.Module,
    batch_losses: Callable[[], Losses],
    phase: Phase,
    worker: Worker,
    prepare: Callable[[int], None] = lambda step: None,
) -> None:
    """Minimises the sum of `batch_losses()` until the phase's checkpoint has had all its steps.

    `prepare(step)` readies the data of each step but the first.
    """
    optimiser, path = Optimiser(network, phase.optimising, phase.shields), phase.checkpoint
    first = _resume(path, network, optimiser, worker)
    if phase.steps == 0 and first == 0 and worker.leads:
        save_checkpoint(path, 0, network)
    if first >= phase.steps:
        return
    if first:
        worker.say(f"{path.stem}: resuming after step {first}")
    with ExitStack() as stack:
        stack.enter_context(worker.mixing_precision(network))
        if worker.leads:
            progress = stack.enter_context(
                closing(Progress(path.parent / "logs" / path.stem, first, phase.steps))
            )
        take_step = _stepping(optimiser, batch_losses, worker)
        for step in range(first, phase.steps):
            torch.manual_seed(worker.own_seed(phase.seed) * 1_000_003 + step)
            optimiser.rate.fill_(rate := phase.learning_rate(step))
            names, values = take_step()
            prepare(step + 1)  # while a GPU is still at work
            figures = dict(zip(names, values.tolist(), strict=True)) | {"learning_rate": rate}
            if not math.isfinite(figures["gradient_norm"]):
                raise ArdyError(
                    f"the {path.stem} diverged at step {step + 1}: restart with a lower --learning-rate"
                )
            if worker.leads:
                if (step + 1) % phase.steps_per_save == 0 or step + 1 == phase.steps:
                    save_checkpoint(path, step + 1, network, optimiser.state)
                progress.add(step + 1, figures)
