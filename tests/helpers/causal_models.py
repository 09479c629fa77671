"""Small `causal` models, and the means to run the C++ loop and the PyTorch reference side by side."""

import json
from dataclasses import asdict

import numpy as np
import torch
from safetensors.torch import save_file
from scipy.spatial.transform import Rotation

import ardy_rt
from ardy_export.folder import read_networks, write_folder
from ardy_rt import _core
from ardy_rt.models.folder import ModelFolder
from ardy_rt.options import native_settings
from ardy_rt.text.bank import PromptBank
from ardy_rt.text.encoders import MINILM
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.networks.causal.reference import CausalNetworks, no_targets
from ardy_train.text import Entry, Table
from ardy_train.text.matcher import Space
from ardy_train.training.run_folder import RunFolder

TINY = CausalConfig(
    window_tokens=3,
    band=4,
    latent=7,
    constraint_code=20,
    body_width=36,
    body_layers=3,
    body_heads=3,
    root_width=10,
    root_layers=2,
    root_heads=2,
    encoder_width=18,
    decoder_width=22,
    vae_blocks=1,
)


def write_tiny_model(folder, with_actions=False):
    torch.manual_seed(0)
    networks = CausalNetworks(TINY)
    for tensor in networks.state_dict().values():
        tensor.add_(0.05 * torch.randn_like(tensor))
    # Rotations near the identity, where making their columns orthonormal does not magnify rounding.
    networks.vae.decoder.output.weight.data.mul_(0.3)
    networks.vae.decoder.output.bias.data = torch.tensor([1.0, 0, 0, 0, 1, 0] * TINY.joints + [0] * 4).repeat(
        4
    )
    texts = ["walk", "run"]
    embeddings = torch.nn.functional.normalize(torch.randn(2, TINY.text)).numpy()
    words = PromptBank(MINILM, texts, embeddings)
    if with_actions:
        actions = {text: Entry("gait", None, True, [text], words.get(text)) for text in texts}
        space = Space(embeddings.mean(axis=0), np.eye(TINY.text, 2))
        words = Table(actions, dict.fromkeys(texts, np.eye(2)), {"swim": -np.eye(2)}, space)
    write_folder(networks, words, texts, folder)
    return folder


def describe_in_format_1(run, config, prompts, topics, **more):
    described = {
        "format_version": 1,
        "sizes": asdict(config),
        "common_prompts": prompts.texts,
        "topics": topics,
    }
    run.description.write_text(json.dumps(described | more))
    prompts.save(run.path / "captions.safetensors")


def write_run(model_folder, path):
    """A format 1 training run whose checkpoints hold a model folder's networks."""
    networks, source, run = read_networks(model_folder), ModelFolder(model_folder), RunFolder(path)
    describe_in_format_1(run, networks.config, source.prompts, source.topics)
    for network, file in ((networks.vae, run.vae), (networks.denoiser, run.denoiser)):
        save_file({f"network.{name}": tensor for name, tensor in network.state_dict().items()}, file)
    return path


def load_on_runner(folder, runner, gpu=None):
    """The graph backend over any runner, on the host unless a GPU is given."""
    native = _core.load_causal_on_graphs(folder, _core.GraphRuntime(runner, gpu))
    return ardy_rt.Model(
        native, ardy_rt.load(folder, backend="cpu").prompts, backend="test", precision="fp32"
    )


def generator(model, characters=1, rewind_tokens=0, **options):
    settings = native_settings(model.native, model.skeleton, model.fps, {"seed": 0, **options})
    return _core.testing.Generator(model.native, settings, characters, rewind_tokens)


def window_noise(config, windows, seed=0):
    shape = (windows, config.window_tokens, config.token_size)
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def reference_targets(model, constraints, frames):
    """The constraints as the reference takes them: a slot for each frame of the clip."""
    targets = no_targets(frames, len(model.skeleton))
    for goal in (constraint.goal(model.figure) for constraint in constraints):
        for frame in range(round(goal.times[0] * model.fps), round(goal.times[-1] * model.fps) + 1):
            ground = np.zeros(3)
            if goal.ground is not None:
                ground[::2] = [np.interp(frame / model.fps, goal.times, axis) for axis in goal.ground.T]
                targets.ground[frame], targets.ground_mask[frame] = torch.tensor(ground[::2]), 1
            if goal.headings is not None:
                targets.heading[frame] = np.interp(frame / model.fps, goal.times, goal.headings)
                targets.heading_mask[frame] = 1
            for joint, position, rotation, from_root in goal.joints:
                if position is not None:
                    targets.positions[frame, joint] = torch.tensor(position + ground * from_root)
                    targets.position_mask[frame, joint] = 1
                if rotation is not None:
                    targets.columns[frame, joint] = torch.tensor(
                        Rotation.from_quat(rotation).as_matrix().T[:2]
                    )
                    targets.rotation_mask[frame, joint] = 1
    return targets
