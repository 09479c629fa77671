"""Encodes prompts into a prompt bank: a small file with which a model needs no text encoder."""

import argparse
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ardy_rt.errors import ArdyError, UnknownPromptError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.io.atomic import check_target
from ardy_rt.io.text_file import read_text
from ardy_rt.loading import load
from ardy_rt.models.folder import ManifestFolder, ModelFolder
from ardy_rt.models.sources import find_model, is_released, released_name
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, LLM2VEC, Encode, TextEncoder
from ardy_rt.text.head import Head
from ardy_rt.text.prompts import Prompts, check_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompts", metavar="PROMPT", nargs="*", help="prompts to encode")
    parser.add_argument(
        "--from",
        dest="lists",
        metavar="FILE",
        action="append",
        default=[],
        help="a UTF-8 file with a prompt on each line",
    )
    parser.add_argument(
        "-o", "--output", metavar="BANK", type=Path, required=True, help="the bank to make, or to add to"
    )
    parser.add_argument(
        "--model",
        metavar="M",
        help="the model that will use it; NVIDIA's, such as soma and g1, all share one encoder",
    )
    parser.add_argument(
        "--download",
        action="store_true",
        help="download the encoder of NVIDIA's checkpoints (16 GB) if it is missing",
    )
    parser.add_argument(
        "--distil",
        "--distill",
        nargs="?",
        const="",
        metavar="OTHER_BANK",
        help="fit a small head to the bank, with which it answers any text on NVIDIA's checkpoints; "
        "OTHER_BANK's prompts are added first",
    )


def _reader_of(model: str | None) -> tuple[TextEncoder, Prompts | None]:
    """The model's encoder, and how it reads prompts if it has actions."""
    if released_name(model) or is_released(path := find_model(model)):
        return ENCODERS[LLM2VEC], None
    folder = ModelFolder(path)
    return folder.encoder, load(path, backend="cpu", threads=1).prompts if folder.has_actions else None


def _encode_parts(prompt: str, prompts: Prompts, encode: Encode, bank: dict[str, Floats]) -> None:
    """Encodes what reading `prompt` takes, which may be its parts and not the whole."""
    assert prompts.vocabulary is not None
    try:
        parts = prompts.plan_with(encode, prompt, nearest=False).parts
    except UnknownPromptError as error:
        warnings.warn(str(error), stacklevel=1)
        return
    text = prompts.encoder.normalise(prompt)
    if len(parts) == 1 and not parts[0].speed:
        # C reads no sentences, and would take "don't run, just walk" for a run. Its code leaves no doubt.
        [(code, _, step)] = parts
        match = prompts.vocabulary.match(encode(text))
        if not (step and match.understood and prompts.vocabulary.step(match.nearest[0]).name == step.name):
            bank[text] = code


def _is_checksummed(path: Path) -> bool:
    with suppress(ArdyError):  # raised for any folder that is not a model's
        return path.name in ManifestFolder(path.parent).checksums
    return False


def _read(path: Path, encoder: TextEncoder) -> tuple[dict[str, Floats], Head | None]:
    bank = PromptBank.load(path)
    if bank.encoder != encoder.name:
        raise ArdyError(f"{path} holds {bank.encoder} embeddings, but this model needs {encoder.name}")
    return dict(zip(bank.texts, bank.embeddings, strict=True)), bank.head


def _stored(path: Path, encoder: TextEncoder) -> tuple[dict[str, Floats], Head | None]:
    return _read(path, encoder) if path.exists() else ({}, None)


def _add(path: Path, encoder: TextEncoder, new: dict[str, Floats], head: Head | None = None) -> None:
    """Reads the bank again under a lock, since another `embed` may have added to it meanwhile."""
    from filelock import FileLock

    try:
        with FileLock(path.resolve().with_name(".ardy-embed.lock")):
            stored, old_head = _stored(path, encoder)
            stored |= new
            _check_sizes(stored)
            embeddings = np.stack(list(stored.values()))
            PromptBank(encoder.name, list(stored), embeddings, head or old_head).save(path)
    except OSError as error:
        raise ArdyError(f"cannot write {path}: {error.strerror}") from error


def _check_sizes(embeddings: dict[str, Floats]) -> None:
    if len(sizes := {len(embedding) for embedding in embeddings.values()}) > 1:
        raise ArdyError(f"embeddings of {min(sizes)} and of {max(sizes)} values cannot share a bank")


def _encode(
    texts: dict[str, str],
    stored: dict[str, Floats],
    output: Path,
    encoder: TextEncoder,
    prompts: Prompts | None,
) -> dict[str, Floats]:
    """Adds the `texts`, which map to the prompts as they were typed, to the bank. Returns the new embeddings."""
    new: dict[str, Floats] = {}
    load_encoder = cache(encoder.load)

    def encode(text: str) -> Floats:
        if text not in stored and text not in new:
            new[text] = load_encoder()(text)
        return (new if text in new else stored)[text]

    try:
        for text in tqdm(texts, desc="encoding", unit="prompt", delay=1, leave=False, disable=None):
            if prompts is None or (prompts.vocabulary and prompts.vocabulary.stored(text)):
                encode(text)
            else:
                _encode_parts(texts[text], prompts, encode, new)
    finally:
        # A large encoder takes seconds for each prompt, so an error or Ctrl-C keeps what is done.
        if new:
            _add(output, encoder, new)
    return new


def _distil(stored: dict[str, Floats], output: Path, encoder: TextEncoder) -> None:
    from ardy_rt.text.distillation import distil

    _check_sizes(stored)
    head, report = distil(stored)
    _add(output, encoder, stored, head)
    print(report)
    if report.head.error >= min(report.nearest.error, report.mean.error):
        warnings.warn(
            "the head is no better than a plainer guess: add more prompts, and distil again", stacklevel=1
        )


def run(arguments: argparse.Namespace) -> None:
    output: Path = arguments.output
    check_target(output)
    if _is_checksummed(output) or _is_checksummed(output.resolve()):
        raise ArdyError(
            f"{output} is part of a model, which would no longer load: write another bank, and pass it as --prompts"
        )
    distils = arguments.distil is not None
    encoder, prompts = (
        (ENCODERS[LLM2VEC], None) if distils and not arguments.model else _reader_of(arguments.model)
    )
    if distils and encoder.name != LLM2VEC:
        raise ArdyError(
            f"--distil is for NVIDIA's checkpoints; this model's encoder, {encoder.name}, is small already"
        )
    given = [*arguments.prompts, *(line for path in arguments.lists for line in read_text(path).split("\n"))]
    for prompt in given:
        check_text(prompt)
    texts = {text: prompt for prompt in given if (text := encoder.normalise(prompt))}
    if not texts and not distils:
        raise ArdyError("there is nothing to encode: give prompts, or --from a file of them")

    # With nothing to add, the bank must be there already.
    stored, head = _stored(output, encoder) if texts or arguments.distil else _read(output, encoder)
    before = len(stored)
    if arguments.distil:
        stored = _read(Path(arguments.distil), encoder)[0] | stored
    if missing := {text: prompt for text, prompt in texts.items() if text not in stored}:
        if arguments.download:
            encoder.download()
        stored |= _encode(missing, stored, output, encoder, prompts)
    if distils:
        _distil(stored, output, encoder)
    more = ", and a head that answers any other text" if distils or head else ""
    print(
        f"{output} holds {len(stored)} prompts, {len(stored) - before} of them new, encoded by {encoder.name}{more}"
    )
