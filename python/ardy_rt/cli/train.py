"""Trains a model on motion files and captions, from scratch or from another model. Run it again to resume."""

import argparse
import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ardy_rt.cli.dataset_arguments import add_dataset_arguments, load_dataset, needing_train_extra
from ardy_rt.errors import ArdyError
from ardy_rt.models.folder import ModelFolder
from ardy_rt.models.sources import find_model, is_released, released_name


def _whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**31:
            raise argparse.ArgumentTypeError(
                f"must be a whole number from {least} to {2**31 - 1}, not {text!r}"
            )
        return int(text)

    return parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    parser.add_argument(
        "-o", "--output", metavar="MODEL", type=Path, required=True, help="the model folder to write"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a model that is there, once training ends"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--from", dest="base", metavar="M", help='fine-tune "default", a model folder or a Hub id'
    )
    start.add_argument("--preset", metavar="P", help="small (the default), included, medium or paper")

    group = parser.add_argument_group(
        "recipe", "By default these are the preset's, or those for fine-tuning."
    )
    group.add_argument("--steps", metavar="N", type=_whole_number(1), help="of the denoiser")
    group.add_argument(
        "--vae-steps", metavar="N", type=_whole_number(0), help="of the VAE, which is trained first"
    )
    group.add_argument(
        "--batch", metavar="N", type=_whole_number(1), help="streams in a step, over all processes"
    )
    group.add_argument(
        "--streams", metavar="N", type=_whole_number(1), help="19 s streams that batches are cut from"
    )
    group.add_argument(
        "--fresh-streams",
        metavar="N",
        type=_whole_number(0),
        help="newly spliced to replace the oldest, at each step",
    )
    group.add_argument("--learning-rate", metavar="R", type=float, help="at its peak")
    group.add_argument("--seed", metavar="N", type=_whole_number(0), help="default: 0")

    group = parser.add_argument_group("run")
    group.add_argument(
        "--run",
        dest="run_folder",
        metavar="FOLDER",
        type=Path,
        help="for checkpoints and logs (default: MODEL.run)",
    )
    group.add_argument("--restart", action="store_true", help="discard the checkpoints that are there")
    group.add_argument("--save-every", metavar="N", type=_whole_number(1), help="steps (default: 100)")
    group.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    group.add_argument(
        "--precision", choices=("fp32", "bf16"), help="default: bf16 on a GPU that has it, else fp32"
    )


def _base_folder(source: str) -> ModelFolder:
    shipped = source == "default" and not Path(source).is_dir()
    if released_name(source) or is_released(path := find_model(None if shipped else source)):
        raise ArdyError(f"{source} is one of NVIDIA's checkpoints, which cannot be fine-tuned here")
    return ModelFolder(path)


def _run_folder(output: Path, given: Path | None) -> Path:
    path = given or Path(f"{output if output.name not in ('', '..') else os.path.realpath(output)}.run")
    if path.resolve().is_relative_to(output.resolve()) or output.resolve().is_relative_to(path.resolve()):
        raise ArdyError(
            f"the run's folder {path} and the model's folder {output} must lie outside each other"
        )
    return path


def run(arguments: argparse.Namespace) -> None:
    output: Path = arguments.output
    run_path = _run_folder(output, arguments.run_folder)
    if arguments.learning_rate is not None and not 0 < arguments.learning_rate < math.inf:
        raise ArdyError(f"--learning-rate must be positive, not {arguments.learning_rate:g}")
    folder = None if arguments.base is None else _base_folder(arguments.base)
    with needing_train_extra("training"):
        from ardy_export.export import export_model
        from ardy_export.folder import check_output, read_networks
        from ardy_export.migration import migrated_fine_tuning
        from ardy_train.training.base_model import BaseModel
        from ardy_train.training.fit import STEPS_PER_SAVE
        from ardy_train.training.presets import DEFAULT_PRESET, PRESETS, fine_tuning
        from ardy_train.training.preview import write_preview
        from ardy_train.training.run_folder import OPTIONS, RunFolder
        from ardy_train.training.train import train
        from ardy_train.training.worker import start_worker

    if (preset := arguments.preset or DEFAULT_PRESET) not in PRESETS:
        raise ArdyError(f"--preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    base = None if folder is None else BaseModel(folder, read_networks)
    recipe = fine_tuning(base.networks.config) if base else PRESETS[preset]
    given = {name: value for name in OPTIONS if (value := getattr(arguments, name)) is not None}
    training, restart = RunFolder(run_path), arguments.restart

    with start_worker(arguments.device, arguments.precision) as worker:
        worker.from_leader(lambda: check_output(output, arguments.overwrite, None if restart else training))
        dataset = load_dataset(arguments)
        if base and not restart and training.began_in_format_1:
            base, recipe = migrated_fine_tuning(training, base, arguments.base == "default", dataset, worker)
        train(
            dataset,
            training,
            replace(recipe, **given),
            worker,
            base=base,
            restart=restart,
            steps_per_save=arguments.save_every or STEPS_PER_SAVE,
        )
    if worker.leads:
        try:
            check_output(output, arguments.overwrite, training)
            export_model(run_path, output, overwrite=True)
        except ArdyError as error:
            raise ArdyError(
                f"{error}. Training has finished, and `ardy-rt export` takes {run_path}"
            ) from error
        print(f"wrote {output}")
        if not training.is_format_1:
            write_preview(output, training.read_vocabulary().versions, training.preview)
            print(f"wrote {training.preview}, which shows what it has learned")
