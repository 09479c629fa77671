"""The C++ loop against the PyTorch reference, on every backend that this machine can run."""

import functools
import itertools

import numpy as np
import pytest
import torch

import ardy_rt
from ardy_export.exact_runner import ExactRunner
from ardy_export.folder import read_networks
from ardy_rt import JointTarget, Keyframe, Trajectory, Waypoint
from ardy_rt.backends import gpu_backends
from ardy_rt.models.causal import CausalFamily
from ardy_rt.models.folder import DEFAULT_MODEL, ModelFolder
from ardy_train.networks.causal.reference import ReferenceSampler
from causal_models import generator, load_on_runner, reference_targets, window_noise
from cuda_on_host import ON_HOST, load_on

# In metres, and as a share of the distance from the start: rounding in fp16 feeds back into heading and speed.
TOLERANCES = {"fp32": (1e-3, 0), "fp16": (5e-3, 5e-3)}
CAPTURING = [ON_HOST, "onnxruntime", *gpu_backends()]
# ONNX Runtime widens fp16 products on a CPU. NumPy rounds them, as a GPU does.
RUNTIMES = [("cpu", "fp32"), ("numpy", "fp16"), *itertools.product(CAPTURING, TOLERANCES)]
NO_NOISE = np.zeros(0, np.float32)


@pytest.fixture(scope="module", params=["default", "tiny"])
def folder(request):
    return DEFAULT_MODEL if request.param == "default" else request.getfixturevalue("tiny_export")


@pytest.fixture(scope="module", params=RUNTIMES, ids="-".join)
def runtime(request, folder):
    backend, precision = request.param
    if backend != "numpy":
        return load_on(folder, backend, precision)
    model = load_on_runner(folder, ExactRunner(CausalFamily(ModelFolder(folder)).graphs(precision)))
    model.precision = precision
    return model


@pytest.fixture(scope="module")
def assert_close(runtime):
    margin, drift = TOLERANCES[runtime.precision]

    def check(made, expected):
        assert np.shape(made) == np.shape(expected)
        travelled = np.linalg.norm(np.asarray(expected)[..., :1, ::2], axis=-1, keepdims=True)
        assert (np.abs(np.subtract(made, expected)) - drift * travelled).max() <= margin

    return check


@pytest.fixture(scope="module")
def networks(folder):
    return read_networks(folder)


@pytest.fixture(scope="module")
def reference(folder, networks):
    schedules = ModelFolder(folder).manifest["defaults"].get("schedules", ())
    return functools.partial(ReferenceSampler, networks, schedules=schedules)


def every_kind(model):
    pose = model.generate("run", 1.0, seed=3, cleanup=False).pose_at(0.5)
    return [
        Trajectory([0.1, 0.5, 0.9], [(0, 0.1), (0.1, 0.6), (0.4, 1.0)], [0.0, 0.3, 0.6]),
        JointTarget(0.7, "LeftHand", (0.5, 1.2, 0.9), (0.1, 0.5, 0.2, 0.8)),
        JointTarget(1.25, "RightFoot", (0.6, 0.2, 1.4)),
        JointTarget(1.25, "Head", None, (0, 0.3, 0, 0.9)),
        Keyframe(1.7, pose, position=(1.0, 1.8), heading=0.9),
        Waypoint(6.0, (5.0, 4.0)),
    ]


def reference_clip(sampler, noise, text, targets=None):
    return torch.cat(
        [sampler.window(torch.tensor(each), torch.tensor(text), targets) for each in noise]
    ).numpy()


@pytest.mark.parametrize(
    ("constrained", "prompt", "steps", "guidance", "history"),
    [
        (False, "walk", 4, (1, 1), 40),
        (False, None, 1, (2, 2), 40),
        (False, "run", 3, (2, 1), 8),
        (True, "walk", 4, (1, 1), 40),
        (True, "walk", 5, (1.5, 2), 12),
        (True, None, 2, (1, 0), 40),
    ],
)
def test_first_windows_match_pytorch(
    runtime, networks, reference, assert_close, constrained, prompt, steps, guidance, history
):
    noise = window_noise(networks.config, 5)
    constraints = every_kind(runtime) if constrained else []
    options = {"steps": steps, "guidance": guidance, "history_frames": history, "cleanup": False}
    duration = 5 * runtime.window_frames / runtime.fps
    motion = runtime.generate(prompt, duration, constraints=constraints, noise=noise, route=False, **options)

    text = runtime.prompts.embed(prompt) if prompt else np.zeros(networks.config.text, np.float32)
    sampler = reference(steps, guidance, history // 4)
    expected = reference_clip(sampler, noise, text, reference_targets(runtime, constraints, 130))
    assert_close(motion.positions, expected)


def test_cache_matches_the_uncached_stream_after_wraps_and_rewinds(
    runtime, networks, reference, assert_close
):
    size = networks.config.window_tokens
    loop = generator(runtime, rewind_tokens=2 * size, steps=4, guidance=(1, 1))
    uncached = reference(4, cached=False)
    tokens = 0
    for window, noise in enumerate(window_noise(networks.config, networks.config.band + 8)):
        text = runtime.prompts.embed("walk" if window < 12 else "run")
        if back := {1: size, 12: 2 * size - 1, 15: 1}.get(window):
            tokens -= back
            loop.rewind(0, tokens)
            uncached.rewind(tokens)
        expected = reference_clip(uncached, [noise], text)
        assert_close(loop.generate([(0, text, [], noise)]), expected)
        tokens += size
    assert tokens > 2 * (networks.config.band + 2 * size)


def test_a_rewind_past_the_ring_is_refused(runtime, networks):
    loop = generator(runtime, rewind_tokens=4)
    for _ in range(10):
        loop.generate([(0, NO_NOISE, [], NO_NOISE)])
    furthest = 10 * networks.config.window_tokens
    loop.rewind(0, furthest - 4)
    with pytest.raises(ardy_rt.ArdyError, match="cannot rewind"):
        loop.rewind(0, furthest - 5)


def test_a_batch_with_unequal_histories_matches_each_character_alone(
    runtime, networks, reference, assert_close
):
    constraints = every_kind(runtime)
    native = [constraint.goal(runtime.figure).native() for constraint in constraints]
    targets = reference_targets(runtime, constraints, 130)
    texts = [runtime.prompts.embed(prompt) for prompt in ("walk", "run", "walk")]
    loop = generator(runtime, characters=3, steps=3, guidance=(1.5, 1.5))
    alone = [reference(3, (1.5, 1.5)) for _ in texts]
    for window, members in enumerate([[0]] * 5 + [[2, 0], [1, 0, 2], [1], [2, 1, 0]]):
        noise = window_noise(networks.config, 3, seed=window)
        made = loop.generate([(i, texts[i], native if i == 2 else [], noise[i]) for i in members])
        expected = [
            reference_clip(alone[i], [noise[i]], texts[i], targets if i == 2 else None) for i in members
        ]
        assert_close(made, np.concatenate(expected))


def test_seeded_clips_that_continue_a_motion_match_the_cpu_backend(runtime, folder, assert_close):
    """The start runs the encoder, and the timeline rewinds and changes the number of passes."""
    native = ardy_rt.load(folder, backend="cpu")
    options = {"start": native.generate("run", 1.0, seed=1), "seed": 2, "guidance": (2, 1), "cleanup": False}
    timeline = [(0, "walk"), (0.6, None), (1.0, "run")]
    made, expected = (
        [motion.positions for motion in model.generate(timeline, 1.6, num_samples=5, **options)]
        for model in (runtime, native)
    )
    assert_close(made, expected)
