"""Checkpoints in the published layout with random weights, for tests and benchmarks."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml
from safetensors.numpy import save_file

from ardy_rt.geometry.figures import figures
from ardy_rt.geometry.skeleton import Floats
from ardy_rt.models.folder import CONFIG
from ardy_rt.models.released.config import (
    FOLDER_VARIABLE,
    LOCAL_ROOT_FEATURES,
    REPRESENTATION,
    REQUIRED_VALUES,
    ROOT_FEATURES,
    Config,
    TransformerSizes,
)
from ardy_rt.models.released.signatures import PREFIX_TOKENS

_Shapes = dict[str, tuple[int, ...]]


def published_config(name: str) -> Config:
    """The sizes of one of NVIDIA's checkpoints, which follow from a name such as ARDY-G1-RP-25FPS-Horizon8."""
    figure = next(each for each in figures().values() if each.name.startswith(name.split("-")[1]))
    horizon = int(name.rpartition("Horizon")[2])
    return Config(figure, fps=figure.fps, window_tokens=horizon // Config.frames_per_token)


def _config_tree(config: Config) -> dict[str, Any]:
    tree: dict[str, Any] = {
        "num_base_steps": config.noise_levels,
        "gen_horizon_len": config.window_tokens * config.frames_per_token,
        "autoencoder": {
            "num_fsq_levels": config.latent,
            "fsq_level_list": config.code_levels,
            "feature_mode": ["body", "pose", "body", "root"],
        },
        "denoiser": {"nframe_root_dim": config.root_size, "llm_shape": [1, config.text]},
    }
    for section, sizes, file in [
        ("autoencoder", config.tokenizer, config.tokenizer_file),
        ("denoiser", config.denoiser, config.denoiser_file),
    ]:
        tree[section] |= {
            "ckpt_path": f"{FOLDER_VARIABLE}/{file}",
            "motion_rep": {
                "_target_": f"ardy.motion_rep.{REPRESENTATION}",
                "fps": config.fps,
                "stats_path": f"{FOLDER_VARIABLE}/{config.motion_statistics}/",
                "skeleton": {"_target_": f"ardy.skeleton.{config.figure.name}"},
            },
            "num_frames_per_token": config.frames_per_token,
            "latent_embedding_dim": config.latent,
            "latent_dim": sizes.width,
            "ff_size": sizes.hidden,
            "num_layers": sizes.layers,
            "num_heads": sizes.heads,
        }
    for key, value in REQUIRED_VALUES.items():
        section, _, name = key.rpartition(".")
        (tree[section] if section else tree)[name] = value
    return tree


def _linear(name: str, inputs: int, outputs: int) -> _Shapes:
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


def _stack(name: str, sizes: TransformerSizes) -> _Shapes:
    width, shapes = sizes.width, _Shapes()
    for index in range(sizes.layers):
        layer = f"{name}.seqTransEncoder.layers.{index}"
        shapes[f"{layer}.self_attn.in_proj_weight"] = (3 * width, width)
        shapes[f"{layer}.self_attn.in_proj_bias"] = (3 * width,)
        shapes |= _linear(f"{layer}.self_attn.out_proj", width, width)
        shapes |= _linear(f"{layer}.linear1", width, sizes.hidden)
        shapes |= _linear(f"{layer}.linear2", sizes.hidden, width)
        shapes |= {f"{layer}.norm{norm}.{part}": (width,) for norm in (1, 2) for part in ("weight", "bias")}
    return shapes


def _denoiser_shapes(config: Config) -> _Shapes:
    width, goals = config.denoiser.width, config.goal_size - config.root_size
    shapes = _linear("denoiser.future_constraints_proj", config.goal_size, width)
    for space, root, kind, outputs in [
        ("global", config.root_size, "root", config.root_size),
        ("local", config.local_root_size, "body", config.latent),
    ]:
        hybrid, stage = f"denoiser.{space}_root_hybrid", f"denoiser.backbone.{kind}_model"
        shapes |= _linear(f"{hybrid}_proj", root + config.latent, width)
        shapes |= _linear(f"{hybrid}_constraints_proj", root + config.latent + goals, width)
        shapes |= _linear(f"{stage}.embed_text", config.text, width)
        shapes |= _linear(f"{stage}.embed_timestep.time_embed.0", width, width)
        shapes |= _linear(f"{stage}.embed_timestep.time_embed.2", width, width)
        shapes |= _linear(f"{stage}.linear_first_heading_angle", 2, width)
        shapes[f"{stage}.learned_prefix_embedding.embedding.weight"] = (PREFIX_TOKENS, width)
        shapes |= _stack(stage, config.denoiser) | _linear(f"{stage}.output_linear", width, outputs)
    return shapes


def _tokenizer_shapes(config: Config) -> _Shapes:
    width, local_root = config.tokenizer.width, config.local_root_size
    return (
        _linear("pose_net.encoder.input_proj", config.body_size, width)
        | _stack("pose_net.encoder", config.tokenizer)
        | _linear("pose_net.encoder.output_proj", width, config.latent)
        | _linear("pose_net.decoder.input_proj", config.latent, width)
        | _linear("pose_net.decoder.external_cond_blocks.0", width + local_root, width)
        | _stack("pose_net.decoder", config.tokenizer)
        | _linear("pose_net.decoder.output_proj", width, local_root + config.body_size)
    )


def _tensor(name: str, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    values = random.standard_normal(shape, np.float32)
    values *= shape[1] ** -0.5 if len(shape) == 2 else 0.1
    if ".norm" in name and name.endswith("weight"):
        values += 1
    return values


def _statistics(size: int, deviation: float, random: np.random.Generator) -> dict[str, Floats]:
    return {
        "mean": random.normal(0, 0.1, size).astype(np.float32),
        "std": (deviation * random.uniform(0.7, 1.3, size)).astype(np.float32),
    }


def write_random_checkpoint(folder: Path, config: Config, seed: int = 0) -> Path:
    """No bias, mean or scale is left at a neutral value, which would hide a mistake in its use."""
    random = np.random.default_rng(seed)
    motion = _statistics(config.features + LOCAL_ROOT_FEATURES, 1.0, random)
    # Rotations near the identity, where making their columns orthonormal does not magnify rounding.
    joints = len(config.figure.skeleton)
    first = ROOT_FEATURES + LOCAL_ROOT_FEATURES + 3 * (joints - 1)
    motion["mean"][first : first + 6 * joints] += [1, 0, 0, 0, 1, 0] * joints
    motion["std"][first : first + 6 * joints] *= 0.3
    # A random root leaps about. Unless its rates are normalised to match, they swamp the body stage's other inputs.
    motion["std"][ROOT_FEATURES : ROOT_FEATURES + 3] *= 2 * config.fps
    for name, statistics in [
        (config.motion_statistics, motion),
        (config.latent_statistics, _statistics(config.latent, 0.4, random)),
    ]:
        (folder / name).mkdir(parents=True, exist_ok=True)
        for kind, values in statistics.items():
            np.save(folder / name / f"{kind}.npy", values)
    for file, shapes in [
        (config.denoiser_file, _denoiser_shapes(config)),
        (config.tokenizer_file, _tokenizer_shapes(config)),
    ]:
        save_file({name: _tensor(name, shape, random) for name, shape in shapes.items()}, folder / file)
    # Last, so that a folder with a config is whole.
    (folder / CONFIG).write_text(yaml.safe_dump(_config_tree(config)), "utf-8")
    return folder
