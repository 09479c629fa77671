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
        help="the model that will use it; NVIDIA's, such as core and g1, all share one encoder",
    )
    parser.add_argument(
        "--download",
        action="store_true",
        help="download the encoder of NVIDIA's checkpoints (16 GB) if it is missing",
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


def _stored(path: Path, encoder: TextEncoder) -> dict[str, Floats]:
    if not path.exists():
        return {}
    bank = PromptBank.load(path)
    if bank.encoder != encoder.name:
        raise ArdyError(f"{path} holds {bank.encoder} embeddings, but this model needs {encoder.name}")
    return dict(zip(bank.texts, bank.embeddings, strict=True))


def _add(path: Path, encoder: TextEncoder, new: dict[str, Floats]) -> dict[str, Floats]:
    """Reads the bank again under a lock, since another `embed` may have added to it meanwhile."""
    from filelock import FileLock

    try:
        with FileLock(path.resolve().with_name(".ardy-embed.lock")):
            stored = _stored(path, encoder) | new
            PromptBank(encoder.name, list(stored), np.stack(list(stored.values()))).save(path)
    except OSError as error:
        raise ArdyError(f"cannot write {path}: {error.strerror}") from error
    return stored


def run(arguments: argparse.Namespace) -> None:
    output: Path = arguments.output
    check_target(output)
    if _is_checksummed(output) or _is_checksummed(output.resolve()):
        raise ArdyError(
            f"{output} is part of a model, which would no longer load: write another bank, and pass it as --prompts"
        )
    encoder, prompts = _reader_of(arguments.model)
    given = [*arguments.prompts, *(line for path in arguments.lists for line in read_text(path).split("\n"))]
    for prompt in given:
        check_text(prompt)
    texts = {text: prompt for prompt in given if (text := encoder.normalise(prompt))}
    if not texts:
        raise ArdyError("there is nothing to encode: give prompts, or --from a file of them")

    stored = _stored(output, encoder)
    new: dict[str, Floats] = {}
    if missing := [text for text in texts if text not in stored]:
        if arguments.download:
            encoder.download()
        load_encoder = cache(encoder.load)

        def encode(text: str) -> Floats:
            if text not in stored and text not in new:
                new[text] = load_encoder()(text)
            return (new if text in new else stored)[text]

        try:
            for text in tqdm(missing, desc="encoding", unit="prompt", delay=1, leave=False, disable=None):
                if prompts is None or (prompts.vocabulary and prompts.vocabulary.stored(text)):
                    encode(text)
                else:
                    _encode_parts(texts[text], prompts, encode, new)
        finally:
            # A large encoder takes seconds for each prompt, so an error or Ctrl-C keeps what is done.
            if new:
                stored = _add(output, encoder, new)
    print(f"{output} holds {len(stored)} prompts, {len(new)} of them new, encoded by {encoder.name}")
