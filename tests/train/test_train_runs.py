import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils._python_dispatch import TorchDispatchMode

import tiny_training
from ardy_rt import ArdyError
from ardy_train.data.dataset import read_dataset
from ardy_train.data.splicing import Splicer
from ardy_train.data.streams import splice_streams
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.training.checkpoint import saved_step
from ardy_train.training.denoiser_objective import DenoiserObjective
from ardy_train.training.run_folder import RunFolder
from ardy_train.training.vae_objective import vae_losses
from ardy_train.training.worker import Worker, start_worker
from studio_data import CAPTIONS
from tiny_training import SIZES, assert_same_checkpoints, train_tiny

pytestmark = pytest.mark.filterwarnings("ignore:the VAE's joints are off")


@pytest.fixture(scope="module")
def whole(studio_folder, tmp_path_factory):
    return train_tiny(studio_folder, tmp_path_factory.mktemp("whole"))


@pytest.fixture
def copy(whole, tmp_path):
    return RunFolder(shutil.copytree(whole.path, tmp_path / "copy"))


def unstarted_like(run, path):
    """Spares encoding the captions again."""
    path.mkdir()
    shutil.copy(run.captions, path)
    return RunFolder(path)


def logged(run, tag):
    events = EventAccumulator(str(run.path / "logs" / tag.split("/")[0])).Reload()
    return {event.step: event.value for event in events.Scalars(tag)}


def test_a_run_killed_while_saving_resumes_to_the_same_bytes(studio_folder, whole, tmp_path, capsys):
    run = unstarted_like(whole, tmp_path / "run")
    killed = subprocess.run([sys.executable, tiny_training.__file__, studio_folder, run.path, "4"])
    assert killed.returncode == -signal.SIGKILL
    assert (saved_step(run.vae), saved_step(run.denoiser)) == (4, 2)
    assert list(run.path.glob(".ardy-*"))
    train_tiny(studio_folder, run.path)
    assert "denoiser: resuming after step 2" in capsys.readouterr().out
    assert_same_checkpoints(run, whole)
    assert not list(run.path.glob(".ardy-*"))


def test_two_processes_learn_the_same_weights_from_different_batches(studio_folder, whole, tmp_path):
    run = unstarted_like(whole, tmp_path / "run")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    printed = subprocess.check_output([*torchrun, tiny_training.__file__, studio_folder, run.path], text=True)
    assert printed.count("2 processes on cpu in fp32") == printed.count("denoiser: step 6 of 6") == 1
    networks = run.read()[0]
    for name in ("vae", "denoiser"):
        first, second = (load_file(tmp_path / f"{name}{rank}") for rank in (0, 1))
        assert first.pop("first_loss") != second.pop("first_loss")
        torch.testing.assert_close(first, second, rtol=0, atol=0)
        torch.testing.assert_close(first, dict(getattr(networks, name).state_dict()), rtol=0, atol=0)


def test_losses_are_logged_to_tensorboard(whole):
    assert logged(whole, "vae/loss")[4] > logged(whole, "vae/position")[4] > 0
    assert list(logged(whole, "denoiser/learning_rate")) == [6]


def test_bf16_rounds_the_blocks_and_barely_moves_the_loss(studio_folder, whole, tmp_path):
    mixed = train_tiny(studio_folder, unstarted_like(whole, tmp_path / "run").path, precision="bf16")
    for tag in ("vae/loss", "vae/acceleration", "denoiser/loss", "denoiser/jerk"):
        assert logged(mixed, tag) != logged(whole, tag)
        assert logged(mixed, tag) == pytest.approx(logged(whole, tag), rel=0.01)
    assert load_file(mixed.denoiser)["network.body.layers.0.query.weight"].dtype == torch.float32


def test_every_tensor_of_a_step_is_on_the_workers_device(studio_folder):
    """The meta device stands in for a GPU: it too refuses to mix with the CPU's tensors."""
    worker, corpus = Worker(torch.device("meta")), read_dataset(studio_folder).training
    streams = splice_streams(Splicer(corpus), 2, seed=0).to(worker.device)
    networks = CausalNetworks(SIZES).to("meta")
    with worker.placing():
        losses = vae_losses(networks.vae, networks.kinematics, streams, 2)
        captions = {name: torch.zeros(2, SIZES.text) for name in corpus.actions}
        losses |= DenoiserObjective(networks.denoiser, networks.vae, networks.kinematics, streams, captions)(
            2
        )
    assert {loss.device.type for loss in losses.values()} == {"meta"}


def test_a_step_never_waits_for_the_host_once_it_has_run(studio_folder):
    """A CUDA graph could not hold it otherwise."""
    corpus, networks, operators = read_dataset(studio_folder).training, CausalNetworks(SIZES), set()
    streams = splice_streams(Splicer(corpus), 2, seed=0)
    captions = {name: torch.zeros(2, SIZES.text) for name in corpus.actions}
    objective = DenoiserObjective(networks.denoiser, networks.vae, networks.kinematics, streams, captions)
    networks.vae.requires_grad_()

    def step():
        sum((objective(2) | vae_losses(networks.vae, networks.kinematics, streams, 2)).values()).backward()

    class Watcher(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            operators.add(operator.overloadpacket.__name__)
            return operator(*args, **kwargs or {})

    step()
    with Watcher():
        step()
    assert "addmm" in operators
    assert not operators & {"lift_fresh", "_local_scalar_dense", "nonzero", "masked_select"}


def test_streams_do_not_depend_on_the_processes_that_splice_them(studio_folder, monkeypatch):
    monkeypatch.setattr("ardy_train.data.streams._WORTH_A_PROCESS", 1)
    corpus = read_dataset(studio_folder).training
    alone, shared = (splice_streams(Splicer(corpus), 3, seed=0, cores=cores) for cores in (1, 2))
    torch.testing.assert_close(vars(alone), vars(shared), rtol=0, atol=0)
    assert not torch.equal(alone.root[0], alone.root[1])


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(ArdyError, match="no CUDA device"), start_worker("cuda"):
        pass


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"batch": 2, "seed": 1}, "--batch 4 and --seed 0"),
        ({"steps": 100}, "--steps 6"),
        ({"sizes": replace(SIZES, band=5)}, "another preset"),
    ],
)
def test_other_settings_do_not_resume_a_run(studio_folder, whole, copy, changes, cause):
    with pytest.raises(ArdyError, match=f"was started with {cause}: add --restart"):
        train_tiny(studio_folder, copy.path, **changes)
    assert_same_checkpoints(copy, whole)
    assert copy.description.read_bytes() == whole.description.read_bytes()


def test_other_data_does_not_resume_a_run_but_the_same_saved_again_does(studio_folder, whole, copy, tmp_path):
    data = shutil.copytree(studio_folder, tmp_path / "moved")
    (data / "captions.csv").write_text(CAPTIONS.upper(), encoding="utf-8-sig")
    assert_same_checkpoints(train_tiny(data, copy.path), whole)
    (data / "captions.csv").write_text(CAPTIONS.replace("2.25", "2.5"))
    with pytest.raises(ArdyError, match="other clips or captions"):
        train_tiny(data, copy.path)
    (data / "captions.csv").write_text(CAPTIONS)
    shutil.copy(data / "extra.bvh", data / "walk.bvh")
    with pytest.raises(ArdyError, match="other clips or captions"):
        train_tiny(data, copy.path)


def test_the_length_may_change_until_the_rate_falls(studio_folder, whole, tmp_path, monkeypatch):
    run, call = unstarted_like(whole, tmp_path / "run"), DenoiserObjective.__call__

    def stopping_once_saved(objective, batch):
        if run.denoiser.exists():
            raise KeyboardInterrupt
        return call(objective, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(DenoiserObjective, "__call__", stopping_once_saved)
        train_tiny(studio_folder, run.path, steps=4)
    assert_same_checkpoints(train_tiny(studio_folder, run.path), whole)


def test_a_run_without_recorded_settings_is_read_but_not_resumed(studio_folder, whole, copy):
    described = json.loads(copy.description.read_text())
    first_keys = ("format_version", "sizes", "common_prompts", "topics")
    copy.description.write_text(json.dumps({key: described[key] for key in first_keys}))
    with pytest.raises(ArdyError, match="does not record its settings, so it can only be exported"):
        train_tiny(studio_folder, copy.path)
    torch.testing.assert_close(copy.read()[0].state_dict(), whole.read()[0].state_dict(), rtol=0, atol=0)


def test_a_folder_in_use_or_not_a_run_is_left_alone(studio_folder, copy):
    with copy.locked(), pytest.raises(ArdyError, match="another training is using"):
        train_tiny(studio_folder, copy.path)
    with pytest.raises(ArdyError, match="neither empty nor a training run"):
        train_tiny(studio_folder, copy.path.parent)
    copy.denoiser.write_bytes(b"x")
    with pytest.raises(ArdyError, match=r"denoiser\.safetensors is damaged"):
        train_tiny(studio_folder, copy.path)


def test_divergence_is_named_and_never_saved(studio_folder, whole, tmp_path):
    run = unstarted_like(whole, tmp_path / "run")
    with pytest.raises(ArdyError, match="diverged at step 2"):
        train_tiny(studio_folder, run.path, learning_rate=1e30)
    assert not run.vae.exists()
