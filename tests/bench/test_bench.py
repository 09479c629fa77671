import copy
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import ardy_rt
from ardy_rt import _core
from ardy_rt.bench import realtime, samples
from ardy_rt.bench.measure import Request, measure
from ardy_rt.bench.offline import distance_from, time_windows
from ardy_rt.bench.scene import Scene
from ardy_rt.bench.tables import result_text
from ardy_rt.cli import main
from ardy_rt.limits import MOST_MEMBERS
from ardy_rt.models.folder import DEFAULT_MODEL
from ardy_rt.models.released import random_checkpoint
from ardy_rt.models.sources import SHORT_NAMES
from released_models import small_config

BRIEFLY = ["bench", "--seconds", "0.01", "--no-live"]


def request(folder=DEFAULT_MODEL, **changes):
    options = dict.fromkeys(["precision", "threads", "steps", "history_frames"])
    options |= {"path": False, "seconds": 0.01, "live": False, "backend": "cpu", "batch": 1}
    return Request(folder, **options | changes)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """The folder with a sweep's files, from a process that has held a lot of memory and cannot import PyTorch."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "torch.py").write_text("raise ImportError('a plain install has no PyTorch')")
    program = "import sys; from ardy_rt.cli import main; b'x' * 400_000_000; sys.exit(main(sys.argv[1:]))"
    options = ["--backend", "cpu", "--steps", "1", "99", "3", "--json", "out.json", "--plot", "out.png"]
    done = subprocess.run(
        [sys.executable, "-c", program, *BRIEFLY, *options], cwd=folder, capture_output=True, text=True
    )
    return folder, done, json.loads((folder / "out.json").read_text())


def test_a_sweep_reports_what_ran_and_survives_a_bad_value(sweep, model):
    _, done, report = sweep
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("ardy-rt: error: 1 of 3 configurations failed")
    assert ["--steps 99" in failure for failure in report["failures"]] == [True]
    assert [result["settings"]["steps"] for result in report["results"]] == [1, 3]
    for result in report["results"]:
        assert result["settings"]["history_frames"] == model.settings({}).history_frames
        assert result["settings"]["precision"] == model.precision
        assert _core.instruction_set() in result["runs_on"]
        assert all(report["timers"][name]["includes"] for name in result["timers"])
        window, frame = result["timers"]["window"], result["timers"]["frame"]
        assert frame["p50"] == pytest.approx(window["p50"] / model.window_frames)
        assert sum(result["stage_seconds"].values()) == pytest.approx(window["mean"])
        assert min(result["stage_seconds"].values()) > 0
    assert report["versions"]["numpy"] == np.__version__
    assert [line.split()[0] for line in done.stdout.splitlines()[-2:]] == ["1", "3"]


def test_peak_memory_is_the_configurations_own(sweep):
    assert all(10e6 < result["peak_memory_bytes"] < 300e6 for result in sweep[2]["results"])


def test_the_plot_is_a_picture(sweep):
    assert len(Image.open(sweep[0] / "out.png").getcolors(2**24)) > 10


@pytest.mark.parametrize(("count", "known"), [(5, []), (99, []), (100, ["p95"]), (500, ["p95", "p99"])])
def test_a_percentile_needs_samples_above_it(count, known):
    summary = samples.summarise(list(np.linspace(0, 1, count)))
    assert [name for name in ("p95", "p99") if summary[name] is not None] == known
    assert [summary[name] for name in known] == pytest.approx([0.95, 0.99][: len(known)])
    assert (summary["p50"], summary["max"]) == pytest.approx((0.5, 1))


def test_the_budget_is_judged_by_the_slowest_frame_when_there_is_no_p99(sweep):
    result = copy.deepcopy(sweep[2]["results"][0])
    result["timers"]["frame"] = samples.summarise([0.001] * 9 + [0.06])
    assert "MISSED: the slowest uses 200 % of it" in result_text(result)
    result["timers"]["frame"] = samples.summarise([0.003] * 999 + [0.06])
    assert "met: p99 uses 10 % of it" in result_text(result)


@pytest.mark.parametrize("backend", ["cpu", "onnxruntime"])
def test_stages_are_timed_in_both_families(backend, small_checkpoint):
    for folder, own in [(DEFAULT_MODEL, "remember"), (small_checkpoint, "encode")]:
        _, stages = time_windows(Scene(ardy_rt.load(folder, backend=backend, threads=1)), 4, 0.001)
        assert stages.keys() == {"condition", "denoise", "decode", own, "other"}
    assert _core.stage_seconds(lambda: None) == {}


def test_each_timed_call_makes_one_window(model):
    scene = Scene(model, batch=2, path=True)
    with scene.crowd(realtime=False) as crowd:
        for _ in range(30):
            # A stage's name appears only if a window is made.
            made = [
                bool(_core.stage_seconds(lambda: crowd.advance(1 / model.fps)))
                for _ in range(model.window_frames)
            ]
            assert sum(made) == 1
        assert crowd.advance(0.0).positions[0, 0, 2] == pytest.approx(1.2 * crowd.time, abs=0.5)


def test_reduced_precision_comes_with_its_error(small_checkpoint):
    result = measure(request(small_checkpoint, backend="onnxruntime", precision="fp16", threads=1))
    error = result["error_against_fp32"]
    assert 0 < error["mean"] < error["max"] < 1
    assert "Error against fp32" in result_text(result)
    exact = ardy_rt.load(small_checkpoint, backend="cpu", precision="fp32")
    assert distance_from(Scene(exact), exact) == {"mean": 0, "max": 0}


def test_only_a_change_of_pose_answers_a_command(model, monkeypatch):
    monkeypatch.setattr(realtime, "_ticks", range)
    scene = Scene(model, batch=2)
    undisturbed = realtime.undisturbed_poses(scene)

    def played(prompt, expected):
        play = realtime.Play()
        with scene.crowd(realtime=False) as crowd:
            play.command(crowd, prompt, 10, expected)
        return len(play.answers), len(play.advances)

    answers, ticks = played(scene.prompts[1], undisturbed)
    assert answers == 1
    assert 10 < ticks < 30
    assert played(scene.prompts[0], undisturbed) == (0, len(undisturbed))
    assert played(scene.prompts[1], [pose + 0.01 for pose in undisturbed]) == (0, 1)


@pytest.mark.parametrize("limit", [0, 1, 3, 450, 10 * MOST_MEMBERS])
@pytest.mark.parametrize("guess", [0.2, 40, 1e6])
def test_the_crowd_that_is_reported_has_passed(limit, guess):
    passed = [0]

    def passes(count):
        assert 1 <= count <= MOST_MEMBERS
        passed.append(count * (count <= limit))
        return count <= limit

    found = realtime.largest_passing(passes, guess)
    assert found == max(passed) >= 8 / 9 * min(limit, MOST_MEMBERS)


@pytest.mark.parametrize(("guess", "most_tries"), [(1900, 2), (2100, 2), (1500, 5), (2700, 5)])
def test_a_good_guess_leaves_few_crowds_to_try_and_none_far_too_large(guess, most_tries):
    tried = []
    realtime.largest_passing(lambda count: tried.append(count) or count <= 2000, guess)
    assert len(tried) <= most_tries
    assert max(tried) <= 2700


def test_live_measures_are_reported(monkeypatch):
    monkeypatch.setattr("ardy_rt.bench.measure.largest_passing", lambda passes, guess: int(passes(1)))
    result = measure(request(live=True, threads=1))
    assert result["live"]["commands"] == samples.FEWEST_SAMPLES
    assert result["timers"]["advance"]["samples"] >= samples.FEWEST_SAMPLES
    assert f"{result['live']['characters']} steered on every tick, without an underrun" in result_text(result)


def test_random_weights_need_no_download_and_leave_nothing(monkeypatch, tmp_path, capsys):
    asked = []
    monkeypatch.setattr(
        random_checkpoint, "published_config", lambda name: asked.append(name) or small_config()
    )
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert main([*BRIEFLY, "--random-weights", "--model", "g18", "--backend", "cpu", "--path"]) == 0
    assert asked == [SHORT_NAMES["g18"]]
    assert "Horizon8 with random weights" in capsys.readouterr().out
    assert list(tmp_path.glob("ardy-*")) == []


def test_published_sizes_follow_from_the_names():
    configs = [
        random_checkpoint.published_config(SHORT_NAMES[name])
        for name in ("core", "core8", "g1", "g18", "soma")
    ]
    sizes = [(len(config.figure.skeleton), config.fps, config.window_tokens) for config in configs]
    assert sizes == [(27, 20, 10), (27, 20, 2), (34, 25, 13), (34, 25, 2), (30, 30, 15)]


def compared(old, new, folder, capsys):
    paths = [folder / "old.json", folder / "new.json"]
    for path, report in zip(paths, (old, new), strict=True):
        path.write_text(json.dumps(report), "utf-8-sig")
    status = main(["bench", "--compare", *map(str, paths)])
    return status, "".join(capsys.readouterr())


def test_comparing_matches_configurations_and_names_what_else_changed(sweep, tmp_path, capsys):
    old, new = copy.deepcopy(sweep[2]), copy.deepcopy(sweep[2])
    old["results"][1]["timers"]["window"] = samples.summarise([0.004] * 5)
    new["results"][1]["timers"]["window"] = samples.summarise([0.001] * 5)
    new["results"][1]["settings"]["precision"], new["machine"]["cpu"] = "int8", "Another"
    del new["results"][0]
    status, text = compared(old, new, tmp_path, capsys)
    assert status == 0
    assert all(part in text for part in ("1 step: only in the old", "precision: fp32 -> int8", "-> Another"))
    rows = {
        line.split(",")[0]: line.split(" ms")[1].split() for line in text.splitlines() if "p50 ms" in line
    }
    assert rows["Generate a window"] == ["4.00", "1.00", "0.25x", "faster"]
    assert rows["Start to first frame"][2:] == ["1.00x", "within", "drift"]


def test_comparing_refuses_other_files(sweep, tmp_path, capsys):
    report = sweep[2]
    for other, cause in [
        ([1], "was not written by"),
        (report | {"results": [{}]}, "is damaged"),
        (report | {"results": []}, "no configuration in common"),
    ]:
        status, text = compared(report, other, tmp_path, capsys)
        assert (status, cause in text, text.count("\n")) == (1, True, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--seconds", "nan"], "--seconds must be above 0"),
        (["--batch", "1", "0"], "--batch must be from 1"),
        (["--threads", "0"], "threads must be from 1"),
        (["--backend", "cpu", "tpu"], "unknown backend 'tpu'"),
        (["--json", "nowhere/out.json"], "there is no folder"),
        (["--plot", "out.gif"], "a plot is one of"),
        (["--random-weights", "--model", "mine"], "takes one of the models"),
        (["--compare", "a.json", "b.json"], "cannot read 'a.json'"),
        (["--compare", "a.json", "b.json", "--plot", "out.png"], "only prints"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["bench", *options]) == 1
    out, error = capsys.readouterr()
    assert (out, cause in error, error.count("\n")) == ("", True, 1)
