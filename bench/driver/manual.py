# SPDX-License-Identifier: GPL-2.0
"""Put results into the README and the manual, between marks that say which table belongs there.

    .. bench-table: KIND [linux=VERSION] [cpus=N] [WORKLOAD[*WORKERS]...]
    .. bench-table-end

In Markdown the marks are HTML comments. A table whose figures the results lack stays as it is.
"""

import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from . import predictions, summary
from .catalog import CONTESTANTS, title
from .layout import number, table
from .profiles import Forecast, forecast_from
from .results import Record, Run

KERNEL = "6.12"
MARKED = re.compile(r"^((?:\.\.|<!--) bench-table: (.*?)(?: -->)?\n)((?s:.*?))"
                    r"^((?:\.\.|<!--) bench-table-end)", re.MULTILINE)


def time(run: Run, record: Record) -> str:
    return number(run.value("time", record.workload, record.target, record.workers), 1)


def counts(_: Run, record: Record) -> str:
    one = record.counts
    return f"{one.instructions:,.0f} / {one.shared_stores:.0f}" if one else ""


def instructions(_: Run, record: Record) -> str:
    return number(record.counts.instructions, 0) if record.counts else ""


def means(_: Run, record: Record) -> str:
    one = record.counts
    return f"{one.instructions:,.0f} / {one.mean_instructions:,.0f}" if one else ""


def latency(_: Run, record: Record) -> str:
    if not all("p50_ns" in one for one in record.rounds):
        return ""
    return " / ".join(number(statistics.median(one[key] for one in record.rounds) / 1e3, 0)
                      for key in ("p50_ns", "p99_ns"))


def slowest(_: Run, record: Record) -> str:
    return number(min(one["per_second"] for one in record.rounds), 0)


def size(_: Run, record: Record) -> str:
    return number(record.figures.get("bytes"), 0)


def peak(_: Run, record: Record) -> str:
    return number(record.figures.get("peak_percent"), 0)


def stores(_: Run, record: Record) -> str:
    return number(record.counts.shared_stores, 1) if record.counts else ""


# Tables with a row for each contestant. Kind: the run's method, what a cell holds, and its maker.
GRIDS: dict[str, tuple[str, str, Callable[[Run, Record], str]]] = {
    "time": ("timed", "Microseconds per operation", time),
    "latency": ("timed", "Latency in microseconds, p50 / p99", latency),
    "slowest": ("timed", "Operations a second, in the slowest round", slowest),
    "bytes": ("timed", "Bytes per file", size),
    "object-bytes": ("counted", "Bytes per object", size),
    "peak": ("counted", "Peak memory, as a percentage of the file's size", peak),
    "stores": ("counted", "Shared stores per operation", stores),
    "counts": ("counted", "Instructions / shared stores per operation", counts),
    "instructions": ("counted", "Instructions per operation", instructions),
    "means": ("counted", "Instructions per operation, median / mean", means),
}
CLOCKS: dict[str, Callable[[Run], str]] = {
    "clock": summary.clock,
    "brief-clock": lambda run: summary.clock(run, ["stored"]),
}
PREDICTIONS: dict[str, Callable[[Forecast], str]] = {
    "ladder": predictions.ladder,
    "brief-ladder": predictions.brief,
    "errors": predictions.errors,
    "machines": predictions.machines,
}


def of_kernel(runs: list[Run], version: str) -> list[Run]:
    return [run for run in runs if run.kernel.startswith(version + ".")]


def find(run: Run, column: str, target: str) -> Record | None:
    workload, _, workers = column.partition("*")
    return run.find(workload, target, int(workers) if workers else None)


def largest_run(runs: list[Run], method: str, columns: list[str]) -> Run | None:
    """Among those that have every column, the one with the most CPUs."""
    return max((run for run in runs if run.method == method and not run.in_turn
                and all(any(find(run, column, target) for target in CONTESTANTS)
                        for column in columns)), key=lambda run: run.cpus, default=None)


def grid(runs: list[Run], kind: str, columns: list[str]) -> str:
    method, caption, cell = GRIDS[kind]
    if not (run := largest_run(runs, method, columns)):
        return ""
    rows = [[title(target), *(cell(run, record) if (record := find(run, column, target)) else ""
                              for column in columns)]
            for target in CONTESTANTS if target != "planted"]
    return table(f"{caption}, on {run.cpus} CPUs:",
                 ["filesystem", *(column.replace("*", " x") for column in columns)],
                 [row for row in rows if any(row[1:])], 1)


def make_table(runs: list[Run], mark: str) -> str:
    kind, *words = mark.split()
    options = dict(word.split("=") for word in words if "=" in word)
    runs = [run for run in of_kernel(runs, options.get("linux", KERNEL))
            if int(options.get("cpus", run.cpus)) == run.cpus]
    if kind in GRIDS:
        return grid(runs, kind, [word for word in words if "=" not in word])
    if kind in CLOCKS:
        run = largest_run(runs, "timed", summary.WORKLOADS)
        return CLOCKS[kind](run) if run else ""
    if kind in PREDICTIONS:
        forecast = forecast_from(runs)
        return PREDICTIONS[kind](forecast) if forecast else ""
    sys.exit(f"revfs: there is no kind of table named '{kind}'")


def update(page: Path, runs: list[Run]) -> None:
    def replace(found: re.Match[str]) -> str:
        opening, mark, old, closing = found.groups()
        new = make_table(runs, mark)
        print(f"{page.name}: {'wrote' if new else 'NO FIGURES for'} {mark}")
        if new and page.suffix == ".md":
            new = f"```text\n{new.rstrip()}\n```\n\n"
        return opening + ("\n" + new if new else old) + closing

    page.write_text(MARKED.sub(replace, page.read_text()))
