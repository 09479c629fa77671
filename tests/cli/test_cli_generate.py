import io
import os
import signal
import subprocess
import sys
import time
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import ardy_rt
from ardy_rt.cli import main


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["walk.glb", "walk.bvh", "walk.gif", "my walk.NPZ"])
def test_each_format_is_written(name, tmp_path, capsys):
    assert main(["generate", "a person walks forward", "-o", name, "--duration", "0.5"]) == 0
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert f"wrote {name}" in capsys.readouterr().out


def test_samples_and_timelines_match_the_python_api(model):
    command = "generate walk --at 1 run -o take.npz --duration 2 --seed 7 --num-samples 2 --backend cpu"
    command += " --position -3 4 --heading 1.5"
    assert main(command.split()) == 0
    expected = model.generate([(0, "walk"), (1, "run")], 2, seed=8, position=(-3, 4), heading=1.5)
    np.testing.assert_array_equal(ardy_rt.Motion.load("take_01.npz").positions, expected.positions)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o a.glb --duration -2", "duration"),
        ("-o a.glb --duration nan", "duration must be finite"),
        ("-o a.glb --duration 100000", "joint frames; the limit is"),
        ("-o a.npz --duration 600 --fps 10000", "frames; the limit is"),
        ("-o a.dae", ".glb, .bvh"),
        ("-o missing/a.glb", "no folder"),
        ("-o a.glb --model ./nowhere", "not a model folder"),
        ("-o a.glb --backend abacus", "unknown backend 'abacus'"),
        ("-o a.glb --at soon run", "--at takes seconds"),
        ("-o a.glb --at 9 run", "--duration is only 5"),
        ("-o a.glb --prompts none.safetensors", "none.safetensors is missing"),
    ],
)
def test_bad_input_gives_one_line_and_no_file(arguments, cause, tmp_path, capsys):
    assert main(["generate", "walk", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_what_memory_cannot_hold_is_refused_before_generating(monkeypatch, capsys):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**9))
    monkeypatch.delattr(ardy_rt.Model, "generate")
    assert main(["generate", "walk", "--duration", "36000"]) == 1
    assert "GB of memory" in capsys.readouterr().err


def test_the_frames_that_were_saved_are_printed(capsys):
    assert main(["generate", "walk", "-o", "a.npz", "--fps", "7"]) == 0
    assert f" {len(ardy_rt.Motion.load('a.npz'))} frames" in capsys.readouterr().out


def test_each_samples_warning_gets_a_line(monkeypatch, capsys):
    monkeypatch.setattr("ardy_rt.formats.write", lambda *_: warnings.warn("a\nmiss", stacklevel=1))
    warnings.resetwarnings()  # pytest's own filters show everything
    assert main(["generate", "walk", "--num-samples", "2"]) == 0
    assert capsys.readouterr().err == 2 * "ardy-rt: warning: a miss\n"


def test_sigterm_leaves_no_temporary_file(tmp_path):
    command = [sys.executable, "-m", "ardy_rt", "generate", "walk", "--duration", "300", "-o", "a.gif"]
    with subprocess.Popen(command) as process:
        # The first such file only tries the folder, and is gone at once.
        earlier = set()
        while process.poll() is None and not earlier & (earlier := set(tmp_path.iterdir())):
            time.sleep(0.2)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def run_offline(prompt, cache):
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(cache)}
    command = [sys.executable, "-m", "ardy_rt", "generate", prompt, "-o", "a.bvh"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_offline_a_common_prompt_works_and_a_new_one_gives_one_line(tmp_path):
    refused = run_offline("a person wanders along", tmp_path / "cache")
    (line,) = refused.stderr.splitlines()
    assert refused.returncode == 1
    assert "needs the text encoder" in line
    assert not (tmp_path / "a.bvh").exists()
    assert run_offline("A person walks forward.", tmp_path / "cache").returncode == 0


def test_an_unknown_prompt_is_one_line_and_writes_nothing(tmp_path, capsys):
    assert main(["generate", "a person plays the trumpet", "-o", "a.npz", "--duration", "1"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("ardy-rt: error:")
    assert "the nearest it knows" in line
    assert not list(tmp_path.iterdir())


def test_a_short_clip_imports_nothing_that_only_other_jobs_need():
    script = (
        "import sys; from ardy_rt.cli import main; main('generate walk --duration 0.1 -o a.glb'.split())\n"
        "assert not {'tqdm', 'yaml', 'PIL', 'onnxruntime', 'ardy_rt.cli.bench'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_name_that_the_output_cannot_encode_is_no_error(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["generate", "walk", "--duration", "1", "-o", "歩く.bvh"]) == 0
    assert (tmp_path / "歩く.bvh").exists()
    assert rb"\u6b69\u304f.bvh" in pipe.buffer.getvalue()
