"""A checkpoint's config.yaml, read as plain data. No class that it names is ever imported."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from ardy_rt.checks import brief
from ardy_rt.errors import ArdyError
from ardy_rt.geometry.figures import ReleasedFigure, figures
from ardy_rt.io.text_file import check_no_repeats
from ardy_rt.limits import LARGEST_SETTINGS, check_file_size, check_limit

FOLDER_VARIABLE = "${oc.select:checkpoint_dir}"
ROOT_FEATURES = 5
LOCAL_ROOT_FEATURES = 4
REPRESENTATION = "ArdyMotionRep"
KIMODO_REFUSAL = (
    "NVIDIA's KimodoRep variant, whose motion features ardy-rt does not support; "
    'use "soma", which has the same skeleton'
)
_MOST_ALIASES = 12  # each can double what the file stands for

# Any other value describes a network that computes something else.
REQUIRED_VALUES: dict[str, object] = {
    "cfg_type": "separated",
    "autoencoder.encode_with_normalization": True,
    "autoencoder.encode_with_quantization": True,
    "autoencoder.activation": "gelu",
    "autoencoder.norm_first": False,
    "autoencoder.causal_encoder": True,
    "autoencoder.causal_decoder": True,
    "denoiser.motion_mask_mode": "concat",
    "denoiser.use_text_mask": False,
    "denoiser.activation": "gelu",
    "denoiser.norm_first": False,
    "denoiser.input_first_heading_angle": True,
    "denoiser.positional_encoding_mode": "learned_prefix_zero_at_first_generation",
}


@dataclass(frozen=True)
class TransformerSizes:
    width: int
    hidden: int
    layers: int
    heads: int


@dataclass(frozen=True)
class Config:
    """The defaults are those of ARDY-Core-RP-20FPS-Horizon40. Paths are relative to the checkpoint's folder."""

    figure: ReleasedFigure
    fps: int = 20
    frames_per_token: int = 4
    window_tokens: int = 10
    latent: int = 128
    code_levels: int = 64
    text: int = 4096
    noise_levels: int = 10
    denoiser: TransformerSizes = TransformerSizes(1024, 2048, 8, 8)
    tokenizer: TransformerSizes = TransformerSizes(512, 1024, 8, 4)
    denoiser_file: str = "denoiser.safetensors"
    tokenizer_file: str = "tokenizer.safetensors"
    motion_statistics: str = "stats/motion"
    latent_statistics: str = "stats/post_quantization"

    @property
    def features(self) -> int:
        """Of one frame. The sizes below count one token's values."""
        return 12 * len(self.figure.skeleton) + 6

    @property
    def root_size(self) -> int:
        return self.frames_per_token * ROOT_FEATURES

    @property
    def local_root_size(self) -> int:
        return self.frames_per_token * LOCAL_ROOT_FEATURES

    @property
    def body_size(self) -> int:
        return self.frames_per_token * (self.features - ROOT_FEATURES)

    @property
    def token_size(self) -> int:
        return self.root_size + self.latent

    @property
    def goal_size(self) -> int:
        """The roots asked of a token's frames, their bodies, and a mask of each frame's features."""
        return 2 * self.frames_per_token * self.features

    @property
    def files(self) -> list[str]:
        folders = (self.motion_statistics, self.latent_statistics)
        statistics = [f"{folder}/{name}.npy" for folder in folders for name in ("mean", "std")]
        return [*statistics, self.tokenizer_file, self.denoiser_file]


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        check_no_repeats(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return node


class _Settings:
    """A config's values by dotted key."""

    def __init__(self, path: Path) -> None:
        self._path = path
        check_file_size(path, LARGEST_SETTINGS)
        try:
            text = path.read_bytes()
            aliases = sum(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader))
            check_limit(str(path), aliases, "YAML aliases", _MOST_ALIASES)
            self._tree = yaml.load(text, _Loader)
        except OSError as error:
            raise ArdyError(f"cannot read {path}: {error.strerror}") from error
        # A value that does not suit its tag, as in `!!bool 3`, gives one of the last two.
        except (yaml.YAMLError, ValueError, RecursionError, AttributeError, LookupError) as error:
            raise ArdyError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error

    def __contains__(self, key: str) -> bool:
        with suppress(ArdyError):
            self[key]
            return True
        return False

    def __getitem__(self, key: str) -> Any:
        value = self._tree
        for part in key.split("."):
            if not isinstance(value, dict) or part not in value:
                raise ArdyError(f"{self._path} lacks the key {key}")
            value = value[part]
        return value

    def refuse(self, key: str, supported: str) -> ArdyError:
        return ArdyError(
            f"{self._path} has the unsupported value {key}: {brief(self[key], 120)}; it must be {supported}"
        )

    def require(self, key: str, value: object, reason: str = "") -> None:
        if self[key] != value:
            raise self.refuse(key, f"{value!r}{reason}")

    def class_name(self, key: str) -> str:
        return str(self[key]).rpartition(".")[2]

    def count(self, key: str, most: int, multiple_of: int = 1) -> int:
        value = self[key]
        if type(value) is not int or not 1 <= value <= most or value % multiple_of:
            kind = "a whole number" if multiple_of == 1 else f"a multiple of {multiple_of}"
            raise self.refuse(key, f"{kind} from {multiple_of} to {most}")
        return value

    def inner_path(self, key: str) -> str:
        folder, _, rest = str(self[key]).partition("/")
        path = PurePosixPath(rest)
        leads_out = path.is_absolute() or ".." in path.parts or "\\" in rest or ":" in rest
        if folder != FOLDER_VARIABLE or not path.parts or leads_out or not rest.isprintable():
            raise self.refuse(key, f"a path inside {FOLDER_VARIABLE}")
        return str(path)

    def transformer(self, section: str) -> TransformerSizes:
        heads = self.count(f"{section}.num_heads", 256)
        return TransformerSizes(
            # Sines and cosines come in pairs.
            width=self.count(f"{section}.latent_dim", 16384, heads if heads % 2 == 0 else 2 * heads),
            hidden=self.count(f"{section}.ff_size", 65536),
            layers=self.count(f"{section}.num_layers", 256),
            heads=heads,
        )


def _check_architecture(settings: _Settings, path: Path) -> None:
    # First, since skeleton, rate and window do not tell KimodoRep apart, and its other values may differ.
    for key in ("autoencoder.motion_rep._target_", "denoiser.motion_rep._target_"):
        name = settings.class_name(key) if key in settings else REPRESENTATION
        if name == "KimodoMotionRep":
            raise ArdyError(f"{path} has {key}: KimodoMotionRep, so it is {KIMODO_REFUSAL}")
        if name != REPRESENTATION:
            raise settings.refuse(key, REPRESENTATION)
    for key, value in REQUIRED_VALUES.items():
        settings.require(key, value)
    match settings["autoencoder.feature_mode"]:
        case ["body", "pose", _, "root"]:  # the third only sizes two tensors that are never used
            pass
        case _:
            raise settings.refuse("autoencoder.feature_mode", "body, pose, anything, and root")


def read_config(path: Path) -> Config:
    settings = _Settings(path)
    _check_architecture(settings, path)
    skeleton_key = "denoiser.motion_rep.skeleton._target_"
    figure = figures().get(settings.class_name(skeleton_key))
    if figure is None:
        raise settings.refuse(skeleton_key, " or ".join(figures()))
    text_shape = settings["denoiser.llm_shape"]
    match text_shape:
        case [1, int(text)] if 1 <= text <= 65536:
            pass
        case _:
            raise settings.refuse("denoiser.llm_shape", "one token, such as [1, 4096]")
    frames_per_token = settings.count("denoiser.num_frames_per_token", 64)
    config = Config(
        figure,
        fps=settings.count("denoiser.motion_rep.fps", 240),
        frames_per_token=frames_per_token,
        window_tokens=settings.count("gen_horizon_len", 2000, frames_per_token) // frames_per_token,
        latent=settings.count("denoiser.latent_embedding_dim", 16384),
        code_levels=settings.count("autoencoder.fsq_level_list", 65536, 2),
        text=text,
        noise_levels=settings.count("num_base_steps", 1000),
        denoiser=settings.transformer("denoiser"),
        tokenizer=settings.transformer("autoencoder"),
        denoiser_file=settings.inner_path("denoiser.ckpt_path"),
        tokenizer_file=settings.inner_path("autoencoder.ckpt_path"),
        motion_statistics=settings.inner_path("denoiser.motion_rep.stats_path"),
    )
    shared = ("num_frames_per_token", "latent_embedding_dim")
    for key in (*shared, "motion_rep.fps", "motion_rep.stats_path", "motion_rep.skeleton._target_"):
        settings.require(f"autoencoder.{key}", settings[f"denoiser.{key}"], ", as for the denoiser")
    settings.require("autoencoder.num_fsq_levels", config.latent, ", as latent_embedding_dim is")
    settings.require(
        "denoiser.nframe_root_dim", config.root_size, f", {ROOT_FEATURES} for each frame of a token"
    )
    return config
