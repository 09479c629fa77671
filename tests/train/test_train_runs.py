import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils._python_dispatch import TorchDispatchMode

import tiny_training
from ardy_export.folder import read_networks
from ardy_rt import ArdyError
from ardy_rt.models.folder import ModelFolder
from ardy_train.data.dataset import read_dataset
from ardy_train.data.splicing import Splicer
from ardy_train.networks.causal.reference import CausalNetworks
from ardy_train.text import embed_all
from ardy_train.training.checkpoint import saved_step
from ardy_train.training.denoiser_objective import denoiser_losses
from ardy_train.training.distillation import Distillation
from ardy_train.training.optimiser import Optimiser
from ardy_train.training.prompter import Prompter
from ardy_train.training.run_folder import RunFolder
from ardy_train.training.vae_objective import vae_losses
from ardy_train.training.worker import Worker, rehearse, start_worker
from causal_models import TINY
from studio_data import CAPTIONS
from tiny_training import (
    RECIPE,
    SIZES,
    as_format_1,
    assert_same_checkpoints,
    exported,
    interrupted_at,
    pool_of,
    train_tiny,
)

pytestmark = pytest.mark.filterwarnings("ignore:the VAE's joints are off")


@pytest.fixture(scope="module")
def whole(studio_folder, tmp_path_factory):
    return train_tiny(studio_folder, tmp_path_factory.mktemp("whole"))


@pytest.fixture
def copy(whole, tmp_path):
    return RunFolder(shutil.copytree(whole.path, tmp_path / "copy"))


def logged(run, tag):
    events = EventAccumulator(str(run.path / "logs" / tag.split("/")[0])).Reload()
    return {event.step: event.value for event in events.Scalars(tag)}


def test_a_run_killed_while_saving_resumes_to_the_same_bytes(studio_folder, whole, tmp_path, capsys):
    run = RunFolder(tmp_path / "run")
    killed = subprocess.run([sys.executable, tiny_training.__file__, studio_folder, run.path, "4"])
    assert killed.returncode == -signal.SIGKILL
    assert (saved_step(run.vae), saved_step(run.denoiser)) == (4, 2)
    assert list(run.path.glob(".ardy-*"))
    train_tiny(studio_folder, run.path)
    assert "denoiser: resuming after step 2" in capsys.readouterr().out
    assert_same_checkpoints(run, whole)
    assert not list(run.path.glob(".ardy-*"))


def test_a_fine_tune_resumes_to_the_same_bytes(studio_folder, tiny_folder, tmp_path):
    whole = train_tiny(studio_folder, tmp_path / "whole", base=tiny_folder, sizes=TINY)
    with interrupted_at(3):
        train_tiny(studio_folder, tmp_path / "run", base=tiny_folder, sizes=TINY)
    assert saved_step(tmp_path / "run" / whole.denoiser.name) == 2
    assert_same_checkpoints(train_tiny(studio_folder, tmp_path / "run", base=tiny_folder, sizes=TINY), whole)


def test_two_processes_learn_the_same_weights_from_different_batches(studio_folder, tmp_path):
    run = RunFolder(tmp_path / "run")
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


def test_the_table_says_how_each_action_is_played(whole):
    walk = whole.read()[1].actions["walk"]
    assert (walk.kind, walk.while_moving, walk.in_place) == ("gait", True, False)
    assert 0.9 < walk.speed < 1.7


def test_losses_are_logged_to_tensorboard(whole):
    assert logged(whole, "vae/loss")[4] > logged(whole, "vae/position")[4] > 0
    assert list(logged(whole, "denoiser/learning_rate")) == [6]


def test_bf16_rounds_the_blocks_and_barely_moves_the_loss(studio_folder, whole, tmp_path):
    mixed = train_tiny(studio_folder, tmp_path / "run", precision="bf16")
    for tag in ("vae/loss", "vae/acceleration", "denoiser/loss", "denoiser/jerk"):
        assert logged(mixed, tag) != logged(whole, tag)
        assert logged(mixed, tag) == pytest.approx(logged(whole, tag), rel=0.01)
    assert load_file(mixed.denoiser)["network.body.layers.0.query.weight"].dtype == torch.float32


def whole_objective(data, worker):
    """Some networks, and a function that gives every loss there is."""
    streams = pool_of(Splicer(read_dataset(data).training), 2, device=worker.device).streams
    networks, base = (CausalNetworks(SIZES).to(worker.device) for _ in range(2))
    with worker.placing():
        codes, taught = torch.zeros(9, SIZES.text), torch.ones(10, dtype=torch.bool)
        prompter = Prompter(codes[:, None].unbind(), [True] * 9, [0, 1, 2], RECIPE.prompting)
        keeping = Distillation(base, streams, codes, [True] * 9, RECIPE)

    def losses():
        with worker.placing():
            return [
                *vae_losses(networks, streams, RECIPE, 2).values(),
                *denoiser_losses(networks, streams, prompter, RECIPE, 2, taught).values(),
                *keeping.vae_losses(networks, 2).values(),
                *keeping.denoiser_losses(networks, 2).values(),
            ]

    return networks, losses


def test_every_tensor_of_a_step_is_on_the_workers_device(studio_folder):
    """The meta device stands in for a GPU: it too refuses to mix with the CPU's tensors."""
    _, losses = whole_objective(studio_folder, Worker(torch.device("meta")))
    assert {loss.device.type for loss in losses()} == {"meta"}


def test_a_step_never_waits_for_the_host_and_its_rehearsal_leaves_no_trace(studio_folder):
    """A CUDA graph could not hold it otherwise."""
    (networks, losses), operators = whole_objective(studio_folder, Worker()), set()
    optimiser = Optimiser(networks, RECIPE.optimising)
    optimiser.rate.fill_(0.01)
    tensors = [*optimiser.parameters, *optimiser.state.values()]
    before = [each.detach().clone() for each in tensors]

    def step():
        sum(losses()).backward()
        optimiser.step()

    class Watcher(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            operators.add(operator.overloadpacket.__name__)
            return operator(*args, **kwargs or {})

    rehearse(step, tensors)
    assert all(map(torch.equal, tensors, before))
    with Watcher():
        step()
    assert sum(map(torch.equal, tensors, before)) < len(tensors) / 2
    assert not operators & {"lift_fresh", "_local_scalar_dense", "nonzero", "masked_select"}


def test_the_streams_of_a_step_do_not_depend_on_who_splices_or_where_the_run_began(
    studio_folder, monkeypatch
):
    monkeypatch.setattr("ardy_train.training.stream_pool._WORTH_A_PROCESS", 1)
    splicer = Splicer(read_dataset(studio_folder).training)
    with closing(pool_of(splicer, 5, fresh=2, steps=range(9), cores=2)) as shared:
        first = shared.streams.root.clone()
        shared.advance(1)
        assert [torch.equal(*rows) for rows in zip(first, shared.streams.root, strict=True)] == [
            False,
            False,
            True,
            True,
            True,
        ]
        shared.advance(7)
    alone = pool_of(splicer, 5, fresh=2, steps=range(7, 9))
    torch.testing.assert_close(vars(alone.streams), vars(shared.streams), rtol=0, atol=0)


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


def test_the_length_may_change_until_the_rate_falls(studio_folder, whole, tmp_path):
    with interrupted_at(2):
        train_tiny(studio_folder, tmp_path, steps=4)
    assert_same_checkpoints(train_tiny(studio_folder, tmp_path), whole)


def test_a_run_without_recorded_settings_is_read_but_not_resumed(studio_folder, whole, copy):
    as_format_1(copy, studio_folder, with_settings=False)
    with pytest.raises(ArdyError, match="does not record its settings, so it can only be exported"):
        train_tiny(studio_folder, copy.path)
    torch.testing.assert_close(copy.read()[0].state_dict(), whole.read()[0].state_dict(), rtol=0, atol=0)


def test_a_finished_format_1_run_stays_as_it_is(studio_folder, copy, tmp_path):
    as_format_1(copy, studio_folder)
    refitted = load_file(copy.denoiser)
    refitted["network.text_input.bias"] += 1
    save_file(refitted, copy.path / "finished.safetensors")
    folder = ModelFolder(exported(train_tiny(studio_folder, copy.path), tmp_path / "model"))
    assert (folder.manifest["format_version"], folder.topics) == (1, ["walk"])
    assert torch.equal(
        read_networks(folder.path).denoiser.text_input.bias, refitted["network.text_input.bias"]
    )


def test_a_format_1_run_resumes_with_its_optimisers_and_plain_embeddings(studio_folder, tmp_path):
    run = RunFolder(tmp_path / "run")
    with interrupted_at(4):
        train_tiny(studio_folder, run.path)
    as_format_1(run, studio_folder)
    assert {"optimiser.0.0.momentum", "optimiser.1.0.exp_avg"} <= set(load_file(run.denoiser))
    other = shutil.copytree(studio_folder, tmp_path / "other")
    (other / "captions.csv").write_text("file,caption\nwalk,amble")
    with pytest.raises(ArdyError, match="other clips or captions"):
        train_tiny(other, run.path)
    with pytest.warns(UserWarning, match="began with an older ardy-rt"):
        train_tiny(studio_folder, run.path)
    assert load_file(run.denoiser)["optimiser.1.0.step"] == saved_step(run.denoiser) == 6
    assert json.loads(run.description.read_text())["format_version"] == 2
    code, walk = run.read()[1].actions["walk"].code, embed_all(["a person walks"])[0]
    assert code @ walk / np.linalg.norm(code) > 0.85


def test_a_folder_in_use_or_not_a_run_is_left_alone(studio_folder, copy):
    with copy.locked(), pytest.raises(ArdyError, match="another training is using"):
        train_tiny(studio_folder, copy.path)
    with pytest.raises(ArdyError, match="neither empty nor a training run"):
        train_tiny(studio_folder, copy.path.parent)
    copy.denoiser.write_bytes(b"x")
    with pytest.raises(ArdyError, match=r"denoiser\.safetensors is damaged"):
        train_tiny(studio_folder, copy.path)


def test_divergence_is_named_and_never_saved(studio_folder, tmp_path):
    run = RunFolder(tmp_path / "run")
    with pytest.raises(ArdyError, match="diverged at step 2"):
        train_tiny(studio_folder, run.path, learning_rate=1e30)
    assert not run.vae.exists()
