"""The outcomes as Markdown."""

import statistics
from collections.abc import Sequence

from tabulate import tabulate

from ardy_rt.bench.units import milliseconds, significant
from contest.rows import Outcome

_MET = {True: "yes", False: "**no**", None: ""}


def _markdown(rows: Sequence[Sequence[object]], *headers: str) -> str:
    return tabulate(rows, headers, "github", disable_numparse=True)


def targets_table(outcomes: Sequence[Outcome]) -> str:
    rows = [
        ["" if index else outcome.title, verdict.measured, verdict.target, _MET[verdict.met]]
        for outcome in outcomes
        for index, verdict in enumerate(outcome.verdicts)
    ]
    return _markdown(rows, "Work", "ardy-rt", "Target", "Met")


def timings_table(outcomes: Sequence[Outcome]) -> str:
    rows = [
        [
            "" if index else outcome.title,
            f"{timing.name} in {timing.precision}" if timing.precision != "fp32" else timing.name,
            milliseconds(timing.median),
            milliseconds(statistics.fmean(timing.seconds)),
            len(timing.seconds),
            significant(1e3 * timing.error, 2),
        ]
        for outcome in outcomes
        for index, timing in enumerate(outcome.timings)
    ]
    return _markdown(rows, "Work", "Run by", "Median, ms", "Mean, ms", "Runs", "From fp32, mm")
