"""Measures a model's motion beside a data set's held-out motion, and writes JSON, tables and a contact sheet."""

import argparse
from pathlib import Path

from ardy_rt.checks import integer
from ardy_rt.cli.dataset_arguments import add_dataset_arguments, load_dataset, needing_train_extra
from ardy_rt.cli.model_arguments import add_model_arguments, load_model
from ardy_rt.cli.outputs import make_folder
from ardy_rt.cli.overwriting import add_overwrite_argument, check_output
from ardy_rt.text.encoders import ENCODERS, MINILM

_FEWEST_SAMPLES, _MOST_SAMPLES = 3, 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FOLDER", type=Path, required=True, help="where the three files go")
    add_overwrite_argument(parser)
    add("--samples", metavar="N", type=int, default=20, help="seeds behind each figure (default: 20)")
    add(
        "--seed", metavar="N", type=int, default=0, help="picks the excerpts, wordings and seeds (default: 0)"
    )
    add("--steps", metavar="N", type=int, help="denoising steps (default: the model's)")
    add("--guidance", metavar="W", nargs=2, type=float, help="weights of the text and of the constraints")
    add_dataset_arguments(parser)
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    with needing_train_extra("evaluation"):
        from ardy_train.evaluation.evaluate import FILES, evaluate
        from ardy_train.evaluation.study import Settings, Study, check_model

    settings = Settings(
        samples=integer("--samples", arguments.samples, _FEWEST_SAMPLES, _MOST_SAMPLES),
        seed=integer("--seed", arguments.seed, 0, 2**63 - 1),
        steps=arguments.steps,
        guidance=arguments.guidance and tuple(arguments.guidance),
    )
    model = load_model(arguments)
    check_model(model, settings)
    dataset = load_dataset(arguments)
    make_folder(arguments.output)
    inputs = [arguments.data, arguments.captions, arguments.mapping, arguments.prompts]
    for name in FILES:
        check_output(arguments.output / name, arguments.overwrite, inputs)

    study = Study(
        model, dataset.training, dataset.held_out, ENCODERS[MINILM].load(), settings, dataset.unseen
    )
    evaluation = evaluate(study, arguments.model or "the default model", str(arguments.data))
    evaluation.save(arguments.output)
    print(evaluation.summary())
    print(f"wrote {', '.join(FILES)} to {arguments.output}")
