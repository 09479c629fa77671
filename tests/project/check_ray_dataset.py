"""examples/ray_dataset.py on real Ray clusters. `scripts/test-slow ray` installs Ray and runs this."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from test_docs import blocks

EXAMPLE = Path(__file__).parents[2] / "examples/ray_dataset.py"


@pytest.fixture(scope="module", autouse=True)
def contained():
    """Keeps Ray on loopback, with its files in a folder whose name is short enough for a socket."""
    with tempfile.TemporaryDirectory(prefix="ray") as home, pytest.MonkeyPatch.context() as patch:
        # Without this file, Ray asks the clouds' metadata addresses where it runs, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv(
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0"
        )  # or it finds its address by a route to 8.8.8.8
        yield


def run_example(folder, *options):
    command = [
        sys.executable,
        EXAMPLE,
        "clips",
        "--prompts",
        "walk",
        "jump",
        "--samples",
        "5",
        "--seconds",
        "1",
    ]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True, timeout=600)


def assert_rows_follow_their_seeds(model, folder):
    import pyarrow.parquet

    rows = pyarrow.parquet.read_table(folder / "clips").sort_by("seed").to_pylist()
    assert [(row["seed"], row["prompt"]) for row in rows] == list(enumerate(["walk"] * 5 + ["jump"] * 5, 7))
    for row in rows:
        motion = model.generate(row["prompt"], 1, seed=row["seed"])
        for name in ("positions", "rotations", "contacts", "headings"):
            np.testing.assert_array_equal(np.ravel(row[name]), getattr(motion, name).ravel())


def test_it_starts_its_own_cluster_and_never_writes_over_a_data_set(model, tmp_path):
    result = run_example(tmp_path, "--seed", "7")
    assert result.returncode == 0, result.stderr
    assert "exists already" in run_example(tmp_path).stderr
    assert_rows_follow_their_seeds(model, tmp_path)


def test_a_running_cluster_gives_the_same_rows_in_other_batches(model, tmp_path, monkeypatch):
    import ray

    monkeypatch.chdir(tmp_path)
    cluster = ray.init("local", num_cpus=3, num_gpus=0, include_dashboard=False, object_store_memory=2**28)
    try:
        result = run_example(
            tmp_path, "--seed", "7", "--batch", "2", "--address", cluster.address_info["gcs_address"]
        )
        assert result.returncode == 0, result.stderr
        assert_rows_follow_their_seeds(model, tmp_path)
        exec(blocks("docs/bulk.md", "py")[-1], names := {})
        assert names["row"]["positions"].shape == (20, 22, 3)
        ours = {os.getpid(), *(child.pid for child in psutil.Process().children(recursive=True))}
        servers = [each for each in psutil.net_connections() if each.pid in ours and each.status == "LISTEN"]
        assert {each.laddr.ip.removeprefix("::ffff:") for each in servers} == {"127.0.0.1"}
    finally:
        ray.shutdown()


def test_a_mistake_is_named_before_ray_starts(tmp_path):
    result = run_example(tmp_path, "--seconds", "0")
    assert "duration must be at least one frame" in result.stderr
    assert not list(tmp_path.iterdir())
