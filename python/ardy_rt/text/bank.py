"""A prompt bank: prompts with their embeddings, in one safetensors file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ardy_rt.checks import StrPath, brief
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.io.atomic import atomic_write
from ardy_rt.limits import check_file_size
from ardy_rt.text.head import STUDENT, STUDENT_SIZE, Head

FORMAT_VERSION = 1
_HEAD_TENSORS = ("head.weight", "head.bias")


def _is_usable(values: NDArray[Any]) -> bool:
    with np.errstate(all="ignore"):
        return values.dtype.kind in "fiu" and bool(np.isfinite(values.astype(np.float32)).all())


def _check_head(path: StrPath, student: object, head: Head, size: int) -> None:
    if student != STUDENT.name:
        raise ArdyError(f"{path} has a head on the encoder {brief(student)}, not on {STUDENT.name}")
    fits = (head.weight.shape, head.bias.shape) == ((STUDENT_SIZE, size), (size,))
    if not fits or not all(part.dtype == np.float32 and _is_usable(part) for part in head):
        raise ArdyError(
            f"{path} is damaged: its head must be finite float32, from {STUDENT_SIZE} values to {size}"
        )


class PromptBank:
    """`embeddings` [N, E] of `texts`, made by the text encoder named `encoder`. A `head` answers any other text."""

    def __init__(
        self,
        encoder: str,
        texts: Sequence[str],
        embeddings: NDArray[np.floating[Any]],
        head: Head | None = None,
    ) -> None:
        self.encoder = encoder
        self.texts = list(texts)
        self.embeddings = embeddings
        self.head = head
        # An accent may be typed as part of its letter or after it.
        self._rows = {normalize("NFD", str(text)): row for row, text in enumerate(self.texts)}

    def get(self, text: str) -> Floats | None:
        row = self._rows.get(normalize("NFD", text))
        return None if row is None else self.embeddings[row].astype(np.float32)

    def save(self, path: StrPath) -> None:
        header = {"format_version": FORMAT_VERSION, "encoder": self.encoder, "texts": self.texts}
        tensors = {"embeddings": self.embeddings}
        if self.head:
            # The version stays, since a reader that passes over the head still gets the stored prompts right.
            header["head"] = STUDENT.name
            tensors |= zip(_HEAD_TENSORS, self.head, strict=True)
        with atomic_write(path) as file:
            file.write(save(tensors, metadata={"prompt_bank": json.dumps(header)}))

    @staticmethod
    def load(path: StrPath) -> "PromptBank":
        if not Path(path).is_file():
            raise ArdyError(f"the prompt bank {path} is missing")
        check_file_size(path)
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads(file.metadata()["prompt_bank"])
                if header["format_version"] > FORMAT_VERSION:
                    raise ArdyError(
                        f"{path} has format version {header['format_version']}, and this ardy-rt reads up to "
                        f"{FORMAT_VERSION}: upgrade ardy-rt"
                    )
                head = Head(*map(file.get_tensor, _HEAD_TENSORS)) if "head" in header else None
                bank = PromptBank(header["encoder"], header["texts"], file.get_tensor("embeddings"), head)
        # A type of number that NumPy lacks gives an AttributeError.
        except (
            SafetensorError,
            OSError,
            KeyError,
            TypeError,
            ValueError,
            RecursionError,
            AttributeError,
        ) as error:
            cause = " ".join(str(error).split())
            raise ArdyError(f"{path} is damaged, or is not a prompt bank ({cause})") from error
        if bank.embeddings.ndim != 2 or len(bank.embeddings) != len(bank.texts):
            raise ArdyError(
                f"{path} is damaged: it needs one embedding for each of its {len(bank.texts)} prompts"
            )
        if not all(isinstance(name, str) for name in (bank.encoder, *bank.texts)):
            raise ArdyError(f"{path} is damaged: its prompts and its encoder's name must be text")
        if not _is_usable(bank.embeddings):
            raise ArdyError(f"{path} is damaged: its embeddings must be finite numbers")
        if head:
            _check_head(path, header["head"], head, bank.embeddings.shape[1])
        return bank
