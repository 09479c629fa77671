"""From what a user calls a model to the folder that holds it."""

import os
import re
from pathlib import Path

from ardy_rt.checks import StrPath
from ardy_rt.errors import ArdyError
from ardy_rt.models.folder import CONFIG, DEFAULT_MODEL, MANIFEST, ManifestFolder

Place = Path | str | None  # a folder, a repository on the Hub, or the default model

SHORT_NAMES = {
    "core": "ARDY-Core-RP-20FPS-Horizon40",
    "core40": "ARDY-Core-RP-20FPS-Horizon40",
    "core8": "ARDY-Core-RP-20FPS-Horizon8",
    "g1": "ARDY-G1-RP-25FPS-Horizon52",
    "g152": "ARDY-G1-RP-25FPS-Horizon52",
    "g18": "ARDY-G1-RP-25FPS-Horizon8",
    "soma": "ARDY-SOMA-RP-30FPS-Horizon60",
    "soma60": "ARDY-SOMA-RP-30FPS-Horizon60",
}
_PUBLISHER = "nvidia"
_NAMES = SHORT_NAMES | {
    f"{prefix}{name}".lower(): name for name in SHORT_NAMES.values() for prefix in ("", f"{_PUBLISHER}/")
}
_KIMODO_FOLDER = "ardy-soma-rp-30fps-kimodorep-horizon60"
_KIMODO_NAMES = ("soma-kimodo", "soma-kimodo60")
_HUB_ID = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_FILE_NAME = re.compile(r"\w[\w.-]*")


def released_name(source: StrPath | None) -> str | None:
    """The published folder's name, if `source` is a name of one of NVIDIA's checkpoints and not a model folder."""
    if source is None:
        return None
    name = source.lower() if isinstance(source, str) and not _holds_model(Path(source)) else ""
    if name in _KIMODO_NAMES or Path(source).name.lower() == _KIMODO_FOLDER:
        from ardy_rt.models.released.config import KIMODO_REFUSAL

        raise ArdyError(f"{source} is {KIMODO_REFUSAL}")
    return _NAMES.get(name)


def is_released(folder: Path) -> bool:
    """True for a checkpoint, whether as published or as exported."""
    if (folder / MANIFEST).is_file():
        return ManifestFolder(folder).family == "released"
    return (folder / CONFIG).is_file()


def default_checkpoint(checkpoints_dir: StrPath) -> str:
    """Core, unless the folder has only the reference's newer default."""
    parent = Path(checkpoints_dir).expanduser()
    return next((name for name in ("core", "soma") if _holds_model(parent / SHORT_NAMES[name])), "core")


def find_model(source: StrPath | None, checkpoints_dir: StrPath | None = None) -> Path:
    """The model's folder. It is downloaded if `source` is on the Hub and no folder of checkpoints is given."""
    return folder_of(locate(source, checkpoints_dir))


def folder_of(place: Place) -> Path:
    if not isinstance(place, str):
        return place or DEFAULT_MODEL
    return _download_released(place) if released_name(place) else _download(place)


def locate(source: StrPath | None, checkpoints_dir: StrPath | None = None) -> Place:
    if source is None:
        return None
    path, name = Path(source).expanduser(), released_name(source)
    if _holds_model(path):
        return path
    if parent := checkpoints_dir or os.environ.get("CHECKPOINTS_DIR"):
        inside = [Path(parent).expanduser() / each for each in (name or path, path)]
        if found := next(filter(_holds_model, inside), None):
            return found
        if name or checkpoints_dir:
            raise ArdyError(f"{inside[0]} is not a model folder: it has no {CONFIG}")
    if name:
        return f"{_PUBLISHER}/{name}"
    if isinstance(source, str) and _HUB_ID.fullmatch(source) and not path.parent.exists():
        return source
    raise ArdyError(
        f"{path} is not a model folder: it has no {MANIFEST} or {CONFIG}. "
        f"NVIDIA's checkpoints are named {', '.join(SHORT_NAMES)}"
    )


def _holds_model(folder: Path) -> bool:
    # Unlike Path.is_file, this is also false for a name that is too long or may not be read.
    return any(os.path.isfile(folder / name) for name in (MANIFEST, CONFIG))  # noqa: PTH113


def _download_released(repository: str) -> Path:
    from ardy_rt.io.hub import fetch
    from ardy_rt.models.released.config import read_config

    config = fetch(repository, CONFIG)
    # The folder is named after its commit, which keeps all the files from one version.
    for name in read_config(config).files:
        fetch(repository, name, config.parent.name)
    return config.parent


def _download(repository: str) -> Path:
    from ardy_rt.io.hub import fetch

    try:
        manifest = fetch(repository, MANIFEST)
    except ArdyError:
        return _download_released(repository)
    try:
        names = list(ManifestFolder(manifest.parent).checksums)
    except ArdyError as error:
        raise ArdyError(f"{repository} on the Hugging Face Hub is not an ardy-rt model: {error}") from error
    for name in names:
        if not _FILE_NAME.fullmatch(str(name)):
            raise ArdyError(f"the manifest of {repository} lists {name!r}, which is not a file in its folder")
        fetch(repository, name, manifest.parent.name)
    return manifest.parent
