"""What only a GPU can show, beyond the parity suites. scripts/gpu-check runs it."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import ardy_rt
from ardy_rt.backends import gpu_backends
from ardy_train.training.checkpoint import saved_step
from ardy_train.training.fit import Phase, fit
from ardy_train.training.worker import Worker, start_worker
from tiny_training import assert_same_checkpoints, exported, interrupted_at, train_tiny

pytestmark = [
    pytest.mark.skipif(not gpu_backends(), reason="needs a GPU"),
    pytest.mark.filterwarnings("ignore:the VAE's joints are off"),
]


@pytest.fixture(scope="module", params=gpu_backends())
def on_gpu(request):
    return ardy_rt.load(backend=request.param)


def test_a_crowd_moves_as_on_the_cpu(on_gpu, model):
    def played(model):
        with model.crowd(5, "walk", seed=0, realtime=False, cleanup=False) as crowd:
            crowd.advance(0.5)
            crowd[1].set_prompt("run")
            crowd[3].steer((1.0, 0.0))
            return [crowd.advance(0.1).positions for _ in range(10)]

    np.testing.assert_allclose(played(on_gpu), played(model), rtol=0, atol=1e-3)


def test_thousands_of_clips_in_lanes_are_the_cpus(on_gpu, model):
    options = {
        "constraints": [ardy_rt.JointTarget(0.6, "RightHand", (-0.3, 1.3, 0.9))],
        "cleanup": False,
        "check": False,
    }
    clips = on_gpu.generate("walk", 0.8, num_samples=5001, seed=0, **options)
    for seed in (0, 157, 2600, 5000):
        alone = model.generate("walk", 0.8, seed=seed, **options)
        np.testing.assert_allclose(clips[seed].positions, alone.positions, rtol=0, atol=1e-3)


def test_a_large_crowds_members_move_as_on_the_cpu(on_gpu, model):
    def played(model, count, seed):
        with model.crowd(count, "walk", capacity=count, seed=seed, realtime=False, cleanup=False) as crowd:
            crowd.steer(np.tile((1.0, 0.5), (count, 1)))
            return crowd.advance(1.0).positions[-3:]

    np.testing.assert_allclose(played(on_gpu, 4500, 0), played(model, 3, 4497), rtol=0, atol=1e-3)


def test_a_snapshot_resumes(on_gpu):
    with on_gpu.stream("walk", seed=0, realtime=False) as stream:
        stream.advance(5.0)
        with on_gpu.stream(resume=stream.snapshot(), realtime=False) as resumed:
            np.testing.assert_allclose(
                resumed.advance(1.0).positions, stream.advance(1.0).positions, rtol=0, atol=1e-3
            )


def test_auto_finds_that_the_gpu_agrees_with_the_cpu(small_checkpoint, recwarn):
    for folder in (None, small_checkpoint):
        assert ardy_rt.load(folder).for_job(characters=1000).backend in gpu_backends()
    assert not [warning for warning in recwarn if "not using" in str(warning.message)]


def test_a_worker_plays_on_while_other_threads_capture(on_gpu, model):
    def clip(model, steps):
        return model.generate("run", 1.0, seed=0, steps=steps, cleanup=False).positions

    with on_gpu.stream("walk", seed=0) as stream, ThreadPoolExecutor(3) as threads:
        stream.steer((1.0, 0.0))
        clips = {steps: threads.submit(clip, on_gpu, steps) for steps in range(3, 9)}
        while stream.time < 3 or not all(each.done() for each in clips.values()):
            time.sleep(0.02)
            pose = stream.advance(0.02)
    assert pose.positions[0, 0] > 0.5
    for steps, made in clips.items():
        np.testing.assert_allclose(made.result(), clip(model, steps), rtol=0, atol=1e-3)


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch):
    """A GPU machine may have no network."""

    def encode_all(texts):
        rows = [np.random.default_rng(list(text.encode())).standard_normal(384) / 20 for text in texts]
        return np.array(rows, np.float32)

    monkeypatch.setattr("ardy_train.text.codes._encoder", lambda: SimpleNamespace(encode_all=encode_all))


@pytest.fixture(params=["from scratch", "fine-tuning"])
def train_on_gpu(request, studio_folder, tmp_path):
    base = None
    if request.param == "fine-tuning":
        data = shutil.copytree(studio_folder, tmp_path / "other")
        (data / "captions.csv").write_text("file,caption\nwalk,walk\nextra,jig")
        base = exported(train_tiny(data, tmp_path / "base.run"), tmp_path / "base")
    return lambda name: train_tiny(studio_folder, tmp_path / name, "cuda", base)


def test_training_from_a_cuda_graph_equals_launching_each_kernel(train_on_gpu, monkeypatch):
    replayed = train_on_gpu("replayed")
    monkeypatch.setattr(Worker, "repeated", lambda self, work, changes=(): work)
    assert_same_checkpoints(replayed, train_on_gpu("launched"))


def test_training_resumes_to_the_same_bytes_with_processes_splicing(train_on_gpu, monkeypatch):
    whole = train_on_gpu("whole")
    monkeypatch.setattr("ardy_train.training.stream_pool._WORTH_A_PROCESS", 3)
    with interrupted_at(5):
        train_on_gpu("run")
    assert saved_step(whole.path.with_name("run") / whole.denoiser.name) == 4
    assert_same_checkpoints(whole, train_on_gpu("run"))


def test_the_graphed_optimisers_step_as_on_the_cpu(tmp_path):
    def fitted(device):
        torch.manual_seed(0)
        network, x = torch.nn.Linear(64, 64).to(device), torch.randn(256, 64).to(device)
        with start_worker(device, "fp32") as worker:
            phase = Phase(tmp_path / device, steps=30, peak_rate=1e-2)
            fit(network, lambda: {"copy": (network(x) - x).square().mean()}, phase, worker)
        return network.cpu().state_dict()

    torch.testing.assert_close(fitted("cuda"), fitted("cpu"), rtol=0, atol=1e-3)
