"""A checkpoint's folder: as published, or as `ardy-rt export` writes it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ardy_rt import _core
from ardy_rt._core import inner_file
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.limits import LARGEST_SETTINGS, check_file_size
from ardy_rt.models.folder import CONFIG, MANIFEST, PROMPTS, ManifestFolder
from ardy_rt.models.released.config import LOCAL_ROOT_FEATURES, read_config
from ardy_rt.models.released.manifest import STATISTICS, config_of

_VARIANCE_FLOOR = 1e-5
_LARGEST_STATISTIC = 1e18  # its square must fit a float32


class Normalisation(NamedTuple):
    """raw = normalised * scale + mean."""

    mean: Floats
    scale: Floats


def _read_statistic(path: Path, size: int) -> Floats:
    check_file_size(path, LARGEST_SETTINGS)
    try:
        with path.open("rb") as file:
            values = np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise ArdyError(f"cannot read {path}: {error.strerror or error}") from error
    # NumPy evaluates the header as a Python literal, and lets errors of most kinds through.
    except Exception as error:
        raise ArdyError(
            f"{path} is truncated, or is not a NumPy array: {' '.join(str(error).split())}"
        ) from error
    if values.shape != (size,):
        raise ArdyError(f"{path} has shape {list(values.shape)}, not [{size}]")
    if values.dtype.kind != "f" or not (np.abs(values) < np.float64(_LARGEST_STATISTIC)).all():
        raise ArdyError(f"{path} must hold finite floating-point numbers, below {_LARGEST_STATISTIC:g}")
    return values.astype(np.float32)


def _read_normalisation(folder: Path, inner: str, size: int) -> Normalisation:
    mean, deviation = (
        _read_statistic(inner_file(folder, f"{inner}/{name}.npy"), size) for name in ("mean", "std")
    )
    return Normalisation(mean, np.sqrt(deviation**2 + np.float32(_VARIANCE_FLOOR)))


class Checkpoint:
    """The config and the statistics. Whatever opens the two files of weights checks their tensors."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if (path / MANIFEST).is_file():
            self._read_exported()
        else:
            self._read_published()
        prompts = inner_file(path, PROMPTS)
        self.prompts_path = prompts if prompts.exists() else None

    def _read_published(self) -> None:
        path = self.path
        self.config = config = read_config(inner_file(path, CONFIG))
        self.denoiser_path = inner_file(path, config.denoiser_file)
        self.tokenizer_path = inner_file(path, config.tokenizer_file)
        self.motion = _read_normalisation(
            path, config.motion_statistics, config.features + LOCAL_ROOT_FEATURES
        )
        self.latent = _read_normalisation(path, config.latent_statistics, config.latent)
        self._description = _core.ReleasedDescription(
            config, config.figure.skeleton.native, self.motion, self.latent, self.denoiser_path
        )

    def _read_exported(self) -> None:
        folder = ManifestFolder(self.path)
        statistics_path = folder.verified(STATISTICS)
        # The core checks the sizes, the skeleton and the statistics, as it does for the C API.
        self._description = _core.read_released_description(self.path)
        self.config = config_of(folder)
        self.denoiser_path = folder.verified(self.config.denoiser_file)
        self.tokenizer_path = folder.verified(self.config.tokenizer_file)
        try:
            statistics = load_file(statistics_path)
        except (SafetensorError, TypeError, AttributeError) as error:
            raise ArdyError(f"{statistics_path} is damaged: {' '.join(str(error).split())}") from error
        self.motion, self.latent = (
            Normalisation(statistics[f"{name}.mean"], statistics[f"{name}.scale"])
            for name in ("motion", "latent")
        )

    def description(self) -> _core.ReleasedDescription:
        return self._description
