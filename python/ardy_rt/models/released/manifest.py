"""Between a checkpoint's config and the manifest of the model folder that is exported from it."""

from dataclasses import asdict
from typing import Any

from ardy_rt.errors import ArdyError
from ardy_rt.geometry.figures import figures
from ardy_rt.models.folder import FORMAT_WITHOUT_ACTIONS, MANIFEST, ManifestFolder
from ardy_rt.models.released.config import Config, TransformerSizes
from ardy_rt.text.encoders import LLM2VEC

STATISTICS = "statistics.safetensors"

_COUNTS = ("fps", "frames_per_token", "window_tokens", "latent", "code_levels", "text", "noise_levels")
_TRANSFORMERS = ("denoiser", "tokenizer")
_TRANSFORMER_COUNTS = ("width", "hidden", "layers", "heads")


def manifest_of(config: Config) -> dict[str, Any]:
    """All but the checksums."""
    figure, names = config.figure, config.figure.skeleton.names
    return {
        "format_version": FORMAT_WITHOUT_ACTIONS,
        "family": "released",
        "sizes": {key: getattr(config, key) for key in _COUNTS}
        | {key: asdict(getattr(config, key)) for key in _TRANSFORMERS},
        "text": {"encoder": LLM2VEC},
        "skeleton": {
            "names": names,
            "parents": figure.skeleton.parents.tolist(),
            "offsets": figure.skeleton.offsets.tolist(),
            "contact_joints": [names[foot] for foot in figure.feet],
            "left_hip": names[figure.left_hip],
            "right_hip": names[figure.right_hip],
            "humanoid": figure.humanoid,
        },
    }


def config_of(folder: ManifestFolder) -> Config:
    """The core must have accepted the manifest already."""
    sizes, names = folder.manifest["sizes"], folder.manifest["skeleton"]["names"]
    figure = next((figure for figure in figures().values() if figure.skeleton.names == names), None)
    if figure is None or folder.encoder.name != LLM2VEC:
        raise ArdyError(
            f"{folder.path / MANIFEST} is damaged: its joints or its text encoder are those of no checkpoint"
        )
    denoiser, tokenizer = (
        TransformerSizes(*map(sizes[key].get, _TRANSFORMER_COUNTS)) for key in _TRANSFORMERS
    )
    return Config(figure, denoiser=denoiser, tokenizer=tokenizer, **{key: sizes[key] for key in _COUNTS})
