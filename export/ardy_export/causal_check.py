"""Checks an exported `causal` model against PyTorch, through the runtime's own loop."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

import ardy_rt
from ardy_export.exact_runner import ExactRunner
from ardy_export.folder import read_networks
from ardy_rt import _core
from ardy_rt.models.causal import CausalFamily
from ardy_rt.models.folder import ModelFolder
from ardy_train.networks.causal.reference import ReferenceSampler, no_targets

# The furthest that any joint may be from PyTorch's, in metres.
_TOLERANCES = {"fp32": 1e-3, "fp16": 1e-2}
_WINDOWS = 4
_STEPS = 4
_GUIDANCE = (1.5, 1.5)


def _models(folder: Path) -> Iterator[ardy_rt.Model]:
    native = ardy_rt.load(folder, backend="cpu")
    yield native
    for precision in _TOLERANCES:
        yield ardy_rt.load(folder, backend="onnxruntime", precision=precision)
    # On a CPU, ONNX Runtime may widen fp16 products again, and so miss an overflow. NumPy really rounds them.
    family = CausalFamily(ModelFolder(folder))
    halved = family.on_graphs(_core.GraphRuntime(ExactRunner(family.graphs("fp16")), None))
    yield ardy_rt.Model(halved, native.prompts, backend="numpy", precision="fp16")


def _apart(motion: ardy_rt.Motion, positions: np.ndarray) -> float:
    return float(np.linalg.norm(motion.positions - positions, axis=-1).max())


def check_against_pytorch(folder: Path) -> dict[str, float]:
    """The furthest that a joint is from PyTorch's on each backend, in metres. Raises if that is too far."""
    networks = read_networks(folder)
    config = networks.config
    text = ModelFolder(folder).prompts.embeddings[0].astype(np.float32)
    shape = (_WINDOWS, config.window_tokens, config.token_size)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    frames = _WINDOWS * config.window_frames
    # The waypoint lies first beyond the window and then inside it, which are different inputs.
    goal, ground = frames - 2, (0.2, 0.6)
    targets = no_targets(frames, config.joints)
    targets.ground[goal], targets.ground_mask[goal] = torch.tensor(ground), 1
    schedules = ModelFolder(folder).manifest["defaults"].get("schedules", ())
    sampler = ReferenceSampler(networks, _STEPS, _GUIDANCE, schedules=schedules)
    expected = torch.cat([sampler.window(torch.tensor(each), torch.tensor(text), targets) for each in noise])

    errors, sequel = {}, None
    for model in _models(folder):
        backend, precision, tolerance = model.backend, model.precision, _TOLERANCES[model.precision]
        motion = model.generate(
            text,
            frames / config.fps,
            constraints=[ardy_rt.Waypoint(goal / config.fps, ground)],
            noise=noise,
            steps=_STEPS,
            guidance=_GUIDANCE,
            cleanup=False,
            route=False,
            check=False,
        )
        # The reference cannot continue a motion, so the encoder's graph is held to the native encoder.
        continued = model.generate(
            text, config.window_frames / config.fps, start=motion, seed=0, cleanup=False
        )
        sequel = continued.positions if sequel is None else sequel
        error = float(np.max([_apart(motion, expected.numpy()), _apart(continued, sequel)]))
        if not error <= tolerance:
            raise ardy_rt.ArdyError(
                f"the exported model is {1000 * error:.1f} mm from PyTorch on {backend} in {precision}; "
                f"the limit is {1000 * tolerance:g} mm"
            )
        errors[f"{backend} {precision}"] = error
    return errors
