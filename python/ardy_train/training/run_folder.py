"""A training run's folder: what it was asked to do, its checkpoints, its logs and its action table.

A format 1 run has a bank of captions in place of the table, since its network takes plain embeddings. It is exported
as such. Once it is resumed it gets a table and is of format 2.
"""

import json
import shutil
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ardy_rt import ArdyError
from ardy_rt.io.atomic import atomic_write
from ardy_rt.text.bank import PromptBank
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.text import Table
from ardy_train.training.checkpoint import load_network, saved_step
from ardy_train.training.vocabulary import Vocabulary

FORMAT_VERSION = 2

# What the result depends on: a Recipe's fields, and checksums of the data and of the base model.
Settings = dict[str, Any]

_WAYS_OUT = "add --restart to discard it, or choose another folder with --run"
_CHANGES = {"data": "other clips or captions", "base": "another --from"}
OPTIONS = ("steps", "vae_steps", "batch", "streams", "fresh_streams", "learning_rate", "seed")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def description(self) -> Path:
        return self.path / "run.json"

    @property
    def vae(self) -> Path:
        return self.path / "vae.safetensors"

    @property
    def denoiser(self) -> Path:
        return self.path / "denoiser.safetensors"

    @property
    def table(self) -> Path:
        return self.path / "actions.safetensors"

    @property
    def codes(self) -> Path:
        """The noisy versions of each action's code."""
        return self.path / "codes.safetensors"

    @property
    def preview(self) -> Path:
        return self.path / "preview.png"

    @property
    def stand_in(self) -> Path:
        """A format 1 fine-tune's own model so far, which stands in for a base that is no longer installed."""
        return self.path / "base"

    @property
    def _captions(self) -> Path:
        """Format 1: a prompt bank of every training caption."""
        return self.path / "captions.safetensors"

    @property
    def _refitted(self) -> Path:
        """Format 1: the denoiser with refitted text layers, if its recipe ended with that."""
        return self.path / "finished.safetensors"

    @property
    def is_format_1(self) -> bool:
        return self.description.exists() and self._described()["format_version"] == 1

    @property
    def began_in_format_1(self) -> bool:
        begun = self.vae.exists() and self.description.exists()
        return begun and (self.is_format_1 or bool(self._described().get("migrated")))

    @property
    def settings(self) -> Settings:
        """As recorded, or none if there are no checkpoints."""
        return dict(self._described().get("settings", {})) if self.vae.exists() else {}

    def describe(self, config: CausalConfig, vocabulary: Vocabulary, **more: object) -> None:
        description = {"format_version": FORMAT_VERSION, "sizes": asdict(config), **more}
        description["migrated"] = self.began_in_format_1
        vocabulary.table.save(self.table)
        with atomic_write(self.codes) as file:
            file.write(save(vocabulary.versions))
        with atomic_write(self.description) as file:
            file.write(json.dumps(description).encode())

    def read_vocabulary(self) -> Vocabulary:
        try:
            return Vocabulary(Table.load(self.table), load_file(self.codes))
        except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
            raise ArdyError(f"the action table of the run in {self.path} is damaged: {error}") from error

    def _described(self) -> dict[str, Any]:
        try:
            description = dict(json.loads(self.description.read_bytes()))
            newer = description["format_version"] > FORMAT_VERSION
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ArdyError(f"{self.description} is damaged: {error}") from error
        if newer:
            raise ArdyError(f"{self.path} was written by a newer ardy-rt: upgrade ardy-rt")
        return description

    def read(self) -> tuple[CausalNetworks, Table | PromptBank, list[str]]:
        """The networks as last saved, and their table; or in format 1, their stored prompts and topics."""
        for path in (self.description, self.vae, self.denoiser):
            if not path.is_file():
                raise ArdyError(f"{self.path} is not a training run with checkpoints: it has no {path.name}")
        description = self._described()
        networks = CausalNetworks(CausalConfig(**description["sizes"]))
        load_network(self.vae, networks.vae)
        load_network(self.denoiser, networks.denoiser)
        if not self.is_format_1:
            return networks, self.read_vocabulary().table, []
        if self._refitted.exists() and saved_step(self._refitted) == saved_step(self.denoiser):
            load_network(self._refitted, networks.denoiser)
        captions = PromptBank.load(self._captions)
        rows = {text: row for row, text in enumerate(captions.texts)}
        texts = description["common_prompts"]
        embeddings = captions.embeddings[[rows[text] for text in texts]].astype("float16")
        return networks, PromptBank(captions.encoder, texts, embeddings), description["topics"]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder if need be, and keeps other trainings out of it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in self.path.iterdir() if not path.name.startswith(".")}
            if (
                names - {self.table.name, self.codes.name, self._captions.name}
                and not self.description.exists()
            ):
                raise ArdyError(f"{self.path} is neither empty nor a training run: choose another --run")
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise ArdyError(f"another training is using {self.path}") from error
        except OSError as error:
            raise ArdyError(f"cannot write {self.path}: {error.strerror}") from error
        with lock:
            for half_written in self.path.glob(".ardy-*.tmp"):
                half_written.unlink()
            yield

    def discard(self) -> None:
        """Removes what training has learned and logged. The denoiser goes first, being useless without its VAE."""
        for path in (self._refitted, self.denoiser, self.vae, self._captions, self.preview):
            path.unlink(missing_ok=True)
            shutil.rmtree(self.path / "logs" / path.stem, ignore_errors=True)
        shutil.rmtree(self.stand_in, ignore_errors=True)

    def steps_done(self, settings: Settings, captions: Collection[str], hardware: str) -> int:
        """Of both networks. Raises unless the checkpoints here, if any, are on the way to what `settings` ask for."""
        if not (self.vae.exists() or self.denoiser.exists()):
            return 0
        if not self.vae.exists():
            raise ArdyError(f"the run in {self.path} has lost {self.vae.name}: {_WAYS_OUT}")
        if not (before := self.settings):
            raise ArdyError(
                f"the run in {self.path} does not record its settings, so it can only be exported: {_WAYS_OUT}"
            )
        settings, step = json.loads(json.dumps(settings)), saved_step(self.denoiser)
        flat_share = 1 - settings["optimising"]["decay_share"]
        if step <= flat_share * min(before.get("steps", 0), settings["steps"]):
            before["steps"] = settings["steps"]
        if self.is_format_1:
            # It had fewer settings, and its checksum of the data cannot be made again.
            before = settings | before
            known = PromptBank.load(self._captions)
            before["data"] = all(known.get(text) is not None for text in captions) and settings["data"]
            if self.stand_in.exists():
                before["base"] = settings["base"]
        changes = [
            f"--{name.replace('_', '-')} {before.get(name)}"
            if name in OPTIONS
            else _CHANGES.get(name, "another preset")
            for name, value in settings.items()
            if before.get(name) != value
        ]
        if changes:
            listed = " and ".join(dict.fromkeys(changes))
            raise ArdyError(f"the run in {self.path} was started with {listed}: {_WAYS_OUT}")
        earlier = "an older ardy-rt" if self.is_format_1 else self._described().get("hardware", hardware)
        if earlier != hardware and step < settings["steps"]:
            message = f"this run began with {earlier}, so it will not end bit for bit as it would have"
            warnings.warn(message, stacklevel=2)
        return saved_step(self.vae) + step
