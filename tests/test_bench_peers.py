import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ardy_rt
from ardy_rt.model_folder import MANIFEST

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
sys.path.insert(0, str(BENCHMARKS))

from contest import rows, turns  # noqa: E402
from contest.causal_work import causal_work  # noqa: E402
from contest.released_work import released_work  # noqa: E402
from contest.torch_peers import torch_peer  # noqa: E402
from contest.work import Contender  # noqa: E402


def assert_same_work(work, folder):
    """Twice, with other noise, since a run must leave the state as it found it."""
    ours, peer = work.on_model(ardy_rt.load(folder, backend="cpu")), torch_peer(work, "cpu", "eager")
    first = ours()
    np.testing.assert_allclose(peer.positions(), first, rtol=0, atol=1e-4)
    np.negative(work.noise, out=work.noise)
    np.testing.assert_allclose(peer.positions(), ours(), rtol=0, atol=1e-4)
    assert np.abs(ours() - first).max() > 1e-3


@pytest.mark.parametrize("guidance", [1.0, 2.5])
def test_the_causal_peer_does_our_work(guidance, tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "model")
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["defaults"]["guidance"][0] = guidance
    (folder / MANIFEST).write_text(json.dumps(manifest))
    assert_same_work(causal_work(folder, 3), folder)


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("constrained", [False, True])
def test_the_released_peer_does_our_work(constrained, padded, small_checkpoint):
    assert_same_work(released_work(small_checkpoint, constrained, padded), small_checkpoint)


def test_a_peer_that_skips_a_step_is_not_timed(tiny_folder, tmp_path, monkeypatch):
    def lazy_peer(work, device, kind):
        return torch_peer(replace(work, calls=[*work.calls[:-2], work.calls[-1]]), device, kind)

    monkeypatch.setattr(rows, "torch_peer", lazy_peer)
    with pytest.raises(ardy_rt.ArdyError, match="eager PyTorch does other work"):
        list(rows.Contest(tiny_folder, None, tmp_path, "cpu", 1, ["eager"], 1).one())


def test_contenders_take_turns_in_a_changing_order(monkeypatch):
    order = []
    monkeypatch.setattr(turns, "_settle", lambda: order.append(" "))
    monkeypatch.setattr(turns, "_TURN_SECONDS", 0)
    monkeypatch.setattr(turns, "_WARM_UP_SECONDS", 0)
    times = turns.take_turns(
        [Contender(name, lambda name=name: order.append(name), None) for name in "abc"], 2
    )
    assert [turn[0] for turn in "".join(order).split()] == list("abcbca")
    assert [len(each) for each in times] == [2, 2, 2]


@pytest.mark.slow
def test_every_row_runs_with_every_peer(tiny_folder, small_checkpoint, tmp_path):
    options = ["--model", tiny_folder, "--checkpoint", small_checkpoint, "--cache", tmp_path, "--rounds", "1"]
    command = [sys.executable, BENCHMARKS / "peers.py", *options, "--json", tmp_path / "out.json"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    found = json.loads((tmp_path / "out.json").read_text())["rows"]
    assert {"ardy-rt", "eager PyTorch", "torch.compile", "ONNX Runtime"} <= {
        each["name"] for each in found[0]["timings"]
    }
    assert all(f"| {row['work']} " in printed for row in found)
    assert all(each["error"] > 0 for row in found for each in row["timings"] if each["precision"] == "int8")
