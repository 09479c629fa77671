"""A report as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from ardy_rt.bench.report import FRAME_BUDGET, TIMERS, Result
from ardy_rt.bench.samples import Summary, samples_needed
from ardy_rt.bench.units import counted, megabytes, milliseconds, significant

_FEW = "-"


def table(rows: Sequence[Sequence[object]], headers: Sequence[str], labels: int = 1) -> str:
    """The first `labels` columns are text, and the rest figures."""
    alignment = ["left"] * labels + ["right"] * (len(headers) - labels)
    return tabulate(rows, headers, colalign=alignment, disable_numparse=True, preserve_whitespace=True)


def settings_phrase(settings: Mapping[str, Any], names: Iterable[str]) -> str:
    phrases = {
        "backend": f"{settings['backend']} backend",
        "precision": settings["precision"],
        "threads": settings["threads"] and counted(settings["threads"], "thread"),
        "steps": counted(settings["steps"], "step"),
        "history_frames": f"{settings['history_frames']} frames of history",
        "batch": counted(settings["batch"], "character"),
        "path": "on a path" if settings["path"] else None,
    }
    return ", ".join(phrase for name in names if (phrase := phrases[name]))


def _percentiles(summary: Summary) -> list[str]:
    values = summary["p50"], summary["p95"], summary["p99"], summary["max"]
    return [_FEW if value is None else milliseconds(value) for value in values]


def _budget(frame: Summary) -> str:
    name, seconds = ("p99", frame["p99"]) if frame["p99"] else ("the slowest", frame["max"])
    verdict = "met" if seconds <= FRAME_BUDGET else "MISSED"
    return f"{verdict}: {name} uses {significant(100 * seconds / FRAME_BUDGET, 2)} % of it"


def _stages(result: Result) -> str:
    stages, total = result["stage_seconds"], result["timers"]["window"]["mean"]
    shares = (f"{name} {100 * seconds / total:.0f} %" for name, seconds in stages.items())
    return ", ".join(shares) or "not timed on a GPU, where a window is one launch: use Nsight Systems"


def _facts(result: Result) -> list[tuple[str, str]]:
    timers, live, error = result["timers"], result["live"], result["error_against_fp32"]
    facts = [(f"{1e3 * FRAME_BUDGET:g} ms frame budget", _budget(timers["frame"]))]
    if live:
        facts.append(
            ("Characters in real time", f"{live['characters']} steered on every tick, without an underrun")
        )
        lost = live["commands"] - (timers["command"]["samples"] if "command" in timers else 0)
        if lost or live["underruns"]:
            trouble = (
                f"{counted(live['underruns'], 'underrun')}; {lost} of {live['commands']} commands not timed"
            )
            facts.append(("Trouble in real time", trouble))
    cold = milliseconds(result["cold_first_frame_seconds"])
    facts += [
        ("Peak memory", f"{megabytes(result['peak_memory_bytes'])} MB, with Python"),
        ("Loading", f"{milliseconds(result['load_seconds'])} ms, then {cold} ms to the very first frame"),
        ("A window's stages", _stages(result)),
    ]
    if error:
        mean, most = (significant(1e3 * metres, 2) for metres in (error["mean"], error["max"]))
        facts.append(("Error against fp32", f"joints are {mean} mm away on average, and {most} mm at most"))
    return facts


def result_text(result: Result) -> str:
    frames = result["window_frames"]
    rows = [
        [timer["label"], *_percentiles(summary), summary["samples"]]
        for name, timer in TIMERS.items()
        if (summary := result["timers"].get(name))
    ]
    lines = [
        settings_phrase(result["settings"], result["settings"]),
        f"Runs on: {result['runs_on']}. A window is {frames} frames, or {frames / result['fps']:g} s of motion.",
        "",
        table(rows, ["Milliseconds", "p50", "p95", "p99", "max", "samples"]),
    ]
    if any(_FEW in row for row in rows):
        needed = f"p95 needs {samples_needed(95)} samples and p99 {samples_needed(99)}"
        lines.append(f"({_FEW}: {needed}; --seconds takes more)")
    return "\n".join([*lines, "", tabulate(_facts(result), tablefmt="plain", disable_numparse=True)])


def sweep_text(results: Sequence[Result], names: Sequence[str]) -> str:
    """A row for each result, labelled by the settings `names`."""
    rows = [
        [
            settings_phrase(result["settings"], names),
            *_percentiles(result["timers"]["window"]),
            milliseconds(result["timers"]["frame"]["p50"]),
            result["live"]["characters"] if result["live"] else "",
            megabytes(result["peak_memory_bytes"]),
            significant(1e3 * error["mean"], 2) if (error := result["error_against_fp32"]) else "",
        ]
        for result in results
    ]
    headers = ["\nSettings", "Window, ms\np50", "\np95", "\np99", "\nmax", "Frame, ms\np50"]
    return table(rows, [*headers, "Characters\nin real time", "Memory\nMB", "Error\nmm"])
