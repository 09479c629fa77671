"""Writes `causal` networks as a model folder, and reads them back."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from ardy_export.replacing import model_files, replacing_model
from ardy_rt.errors import ArdyError
from ardy_rt.io.atomic import atomic_write
from ardy_rt.models.folder import (
    ACTIONS,
    FORMAT_WITH_ACTIONS,
    FORMAT_WITHOUT_ACTIONS,
    PROMPTS,
    WEIGHTS,
    ModelFolder,
    write_checked_manifest,
)
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from ardy_train.humanoid import CONTACT_JOINTS, HUMANOID
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.text import Table
from ardy_train.training.run_folder import RunFolder

_DEFAULTS = {"steps": 4, "guidance": [1.0, 1.0]}
# Measured on the default model, whose fine-tunes have its action table and its 10 timesteps.
_MEASURED_STEPS = {"steps": 3, "schedules": [[9, 4], [9, 6, 2]]}


def _weights_file(networks: CausalNetworks) -> bytes:
    """Matrices are stored in half precision, which halves both the file and the memory that a window reads."""
    tensors = {
        name: tensor.half() if name.endswith(".weight") and tensor.ndim == 2 else tensor
        for name, tensor in networks.state_dict().items()
    }
    return save(tensors)


def _is_export_of(run: RunFolder | None, folder: Path) -> bool:
    if run is None or not run.denoiser.exists() or not (folder / WEIGHTS).is_file():
        return False
    return (folder / WEIGHTS).read_bytes() == _weights_file(run.read()[0])


def check_output(folder: Path, overwrite: bool, run: RunFolder | None) -> None:
    """Raises if a model could not be written to `folder`, or if that would lose one that `run` does not hold."""
    try:
        existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
        if not existing.is_dir():
            raise ArdyError(f"cannot write {folder}: {existing} is not a folder")
        tempfile.TemporaryFile(dir=existing).close()
        if folder.exists() and model_files(folder) and not (overwrite or _is_export_of(run, folder)):
            raise ArdyError(f"{folder} already holds a model: choose another folder, or add --overwrite")
    except OSError as error:
        raise ArdyError(f"cannot write {folder}: {error.strerror}") from error


def write_folder(
    networks: CausalNetworks, words: Table | PromptBank, topics: Sequence[str], folder: Path
) -> None:
    """A network that takes plain embeddings has a bank as its `words`, and `topics`. One with a table needs none."""
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_write(folder / WEIGHTS) as file:
        file.write(_weights_file(networks))
    has_actions = isinstance(words, Table)
    words.save(folder / (ACTIONS if has_actions else PROMPTS))
    manifest = {
        "format_version": FORMAT_WITH_ACTIONS if has_actions else FORMAT_WITHOUT_ACTIONS,
        "family": "causal",
        "sizes": asdict(networks.config),
        "defaults": _DEFAULTS
        | (_MEASURED_STEPS if has_actions and networks.config.noise_levels == 10 else {}),
        "text": {"encoder": MINILM}
        if isinstance(words, Table)
        else {"encoder": words.encoder, "topics": list(topics)},
        "skeleton": {
            "names": HUMANOID.names,
            "parents": HUMANOID.parents.tolist(),
            "offsets": HUMANOID.offsets.astype(float).round(6).tolist(),
            "contact_joints": CONTACT_JOINTS,
            "left_hip": "LeftUpLeg",
            "right_hip": "RightUpLeg",
        },
    }
    write_manifest(folder, manifest)


def write_manifest(folder: Path, manifest: dict[str, Any], graphs: Sequence[str] = ()) -> None:
    """Adds the checksums of the weights, the words and the files `graphs`."""
    words = ACTIONS if manifest["format_version"] >= FORMAT_WITH_ACTIONS else PROMPTS
    write_checked_manifest(folder, manifest, [WEIGHTS, words, *graphs])


def replace_table(table: Table, folder: Path) -> None:
    """Gives a model that has actions another table. On any failure `folder` stays as it was."""
    model = ModelFolder(folder)
    with replacing_model(folder) as staged:
        for name in model.checksums:
            shutil.copyfile(model.verified(name), staged / name)
        table.save(staged / ACTIONS)
        write_checked_manifest(staged, model.manifest, model.checksums)


def read_networks(folder: Path) -> CausalNetworks:
    """The PyTorch networks of a model folder, in fp32."""
    networks = CausalNetworks(CausalConfig(**ModelFolder(folder).manifest["sizes"]))
    networks.load_state_dict(load_file(folder / WEIGHTS))
    return networks.eval().requires_grad_(False)
