"""The parts of a model folder that Python handles. The C++ core reads and checks the rest."""

import hashlib
import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ardy_rt._core import ActionTable, inner_file
from ardy_rt.errors import ArdyError
from ardy_rt.io.atomic import atomic_write
from ardy_rt.io.text_file import without_repeats
from ardy_rt.limits import LARGEST_MANIFEST, check_file_size
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import ENCODERS, TextEncoder

# A release that knows no actions would give their network plain embeddings, so only such folders are of format 2.
FORMAT_WITHOUT_ACTIONS, FORMAT_WITH_ACTIONS = 1, 2
MANIFEST = "manifest.json"
CONFIG = "config.yaml"  # what one of NVIDIA's checkpoints has in its place
WEIGHTS = "weights.safetensors"
PROMPTS = "prompts.safetensors"
ACTIONS = "actions.safetensors"
# Resolved, since some installers fill the package with links, and a model folder may hold none that lead out.
DEFAULT_MODEL = Path(__file__).resolve().parents[1] / "default_model"


def graph_file(graph: str, precision: str) -> str:
    return f"{graph}.{precision}.onnx"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _reading_manifest(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArdyError(
            f"{folder} is not a model folder: cannot read {MANIFEST} ({error.strerror})"
        ) from error
    except KeyError as error:
        raise ArdyError(f"{folder / MANIFEST} is damaged: it lacks {error}") from error
    except (TypeError, ValueError, RecursionError) as error:
        raise ArdyError(f"{folder / MANIFEST} is damaged: {error}") from error


class ManifestFolder:
    """A folder in ardy-rt's own format, of either family. Only its manifest has been read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        manifest = inner_file(path, MANIFEST)
        check_file_size(manifest, LARGEST_MANIFEST)
        with _reading_manifest(path):
            self.manifest: dict[str, Any] = json.loads(
                manifest.read_bytes(), object_pairs_hook=without_repeats
            )
            version = self.manifest["format_version"]
            if version > FORMAT_WITH_ACTIONS:
                raise ArdyError(
                    f"{manifest} has format version {version}, and this ardy-rt reads up to "
                    f"{FORMAT_WITH_ACTIONS}: upgrade ardy-rt"
                )
            self.family = str(self.manifest["family"])
            self.checksums: dict[str, str] = dict(self.manifest["sha256"])
            encoder = str(self.manifest["text"]["encoder"])
        if encoder not in ENCODERS:
            raise ArdyError(f"{manifest} names the unknown text encoder {encoder!r}")
        self.encoder: TextEncoder = ENCODERS[encoder]

    def verified(self, name: str) -> Path:
        """The path of one of the folder's files, once its checksum has been found right."""
        path = inner_file(self.path, name)
        try:
            intact = sha256(path) == self.checksums.get(name)
        except OSError as error:
            raise ArdyError(f"cannot read {path}: {error.strerror}") from error
        if not intact:
            raise ArdyError(f"{path} is damaged: its checksum is not the one in {MANIFEST}")
        return path


class ModelFolder(ManifestFolder):
    """A `causal` model's folder, whose weights and words match the checksums in its manifest.

    Its words, in the file `text_file`, are an action table, or in format 1 a prompt bank.
    Whoever `defers_check` must call `check`, or read the files inside `checking`.
    """

    def __init__(self, path: Path, defers_check: bool = False) -> None:
        super().__init__(path)
        self.has_actions = self.manifest["format_version"] >= FORMAT_WITH_ACTIONS
        self.text_file = ACTIONS if self.has_actions else PROMPTS
        self._is_checked = False
        if not defers_check:
            self.check()

    def check(self) -> None:
        if not self._is_checked:
            self.verified(WEIGHTS)
            self.verified(self.text_file)
            self._is_checked = True

    @contextmanager
    def checking(self) -> Iterator[None]:
        """`check`s on another thread meanwhile. Its error takes the place of any that damage causes in the block."""

        def attempt() -> None:
            with suppress(ArdyError):
                self.check()

        thread = threading.Thread(target=attempt)
        with suppress(RuntimeError):  # no thread is to be had
            thread.start()
        try:
            yield
        finally:
            if thread.is_alive():
                thread.join()
            self.check()  # only after a failure is there anything left to do

    @cached_property
    def prompts(self) -> PromptBank:
        """Texts with what the network takes for them: the stored prompts, or each action's plainest wording."""
        self.check()
        if not self.has_actions:
            return PromptBank.load(self.path / PROMPTS)
        with _reading_manifest(self.path):
            actions = ActionTable(self.path / ACTIONS, self.manifest["sizes"]["text"]).all()
        return PromptBank(
            self.encoder.name, [own.prompt for own in actions], np.array([own.code for own in actions])
        )

    @cached_property
    def topics(self) -> list[str]:
        """One prompt for each action."""
        if self.has_actions:
            return self.prompts.texts
        with _reading_manifest(self.path):
            return [str(topic) for topic in self.manifest["text"]["topics"]]


def write_checked_manifest(folder: Path, manifest: dict[str, Any], files: Iterable[str]) -> None:
    """Adds the checksums of the folder's `files`."""
    manifest = manifest | {"sha256": {name: sha256(folder / name) for name in files}}
    with atomic_write(folder / MANIFEST) as file:
        file.write(json.dumps(manifest, indent=1).encode() + b"\n")
