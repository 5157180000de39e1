# SPDX-License-Identifier: GPL-2.0
"""Put results into the README and the manual, between comments that say which table belongs there.

    .. bench-table: KIND [OPTION=VALUE]... [WORKLOAD[*WORKERS]]...
    .. bench-table-end

    linux=VERSION       take the runs on this kernel; the default is 6.12
    cpus=N              take the runs on this many CPUs; the default is the most
    only=NAME,...       show only these contestants
    rows=workloads      give each workload a row, and each contestant a column

The opening comment may go on in indented lines. In Markdown both are HTML comments.
A table stays as it is if the results lack any of its workloads.
"""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from . import predictions, summary
from .catalog import CONTESTANTS, title
from .layout import number, table
from .profiles import Forecast, forecast_from
from .results import Record, Run

KERNEL = "6.12"
BLOCK = re.compile(r"^((?:\.\.|<!--) bench-table: (.*?(?:\n +\S.*)*?)(?: -->)?\n(?! ))((?s:.*?))"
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


def slowest(_: Run, record: Record) -> str:
    return number(min(one["per_second"] for one in record.rounds), 0)


def size(_: Run, record: Record) -> str:
    return number(record.figures.get("bytes"), 0)


def peak(_: Run, record: Record) -> str:
    return number(record.figures.get("peak_percent"), 0)


def peak_bytes(_: Run, record: Record) -> str:
    return number(record.figures.get("peak_bytes"), 0)


Cell = Callable[[Run, Record], str]
# Tables of contestants against workloads. For each kind: the method of the runs that have its
# figures, or "" for either; its caption; and what fills a cell.
GRIDS: dict[str, tuple[str, str, Cell]] = {
    "time": ("timed", "Microseconds per operation", time),
    "slowest": ("timed", "Operations a second, in the slowest round", slowest),
    "bytes": ("", "Bytes per file or object", size),
    "peak": ("counted", "Peak memory, as a percentage of the file's size", peak),
    "peak-bytes": ("counted", "Peak memory in bytes for each series", peak_bytes),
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
    "machines": predictions.machines,
}


def of_kernel(runs: list[Run], version: str) -> list[Run]:
    return [run for run in runs if run.kernel.startswith(version + ".")]


def find(run: Run, workload: str, target: str) -> Record | None:
    name, _, workers = workload.partition("*")
    return run.find(name, target, int(workers) if workers else None)


def largest_run(runs: list[Run], method: str, workloads: list[str]) -> Run | None:
    """Among those that have all these workloads, the one with the most CPUs."""
    return max((run for run in runs if method in (run.method, "") and not run.in_turn
                and all(any(find(run, workload, target) for target in CONTESTANTS)
                        for workload in workloads)), key=lambda run: run.cpus, default=None)


def fill(cell: Cell, run: Run | None, workload: str, target: str) -> str:
    return cell(run, record) if run and (record := find(run, workload, target)) else ""


def grid(runs: list[Run], kind: str, workloads: list[str], targets: list[str],
         workloads_in_rows: bool) -> str:
    """Some workloads have a guest of their own, so each may come from a different run."""
    method, caption, cell = GRIDS[kind]
    sources = {name: run for name in workloads if (run := largest_run(runs, method, [name]))}
    if len(sources) < len(workloads):
        return ""
    rows = [["workload" if workloads_in_rows else "filesystem",
             *(name.replace("*", " x") for name in workloads)]]
    for target in targets:
        cells = [fill(cell, run, name, target) for name, run in sources.items()]
        if any(cells):
            rows.append([title(target), *cells])
    if workloads_in_rows:
        rows = [list(column) for column in zip(*rows, strict=True)]
    cpus = " or ".join(map(str, sorted({run.cpus for run in sources.values()})))
    return table(f"{caption}, on {cpus} CPUs:", rows[0], rows[1:], 1)


def costs(runs: list[Run], workloads: list[str], targets: list[str]) -> str:
    """A count beside a time, for workloads that have few contestants in common."""
    rows = []
    for name in workloads:
        counted, timed = (largest_run(runs, method, [name]) for method in ("counted", "timed"))
        if not counted and not timed:
            return ""
        rows += [[name, title(target), fill(instructions, counted, name, target),
                  fill(time, timed, name, target)] for target in targets]
    if not all(any(row[column] for row in rows) for column in (2, 3)):
        return ""
    return table("Per operation:", ["workload", "contestant", "instructions", "microseconds"],
                 [row for row in rows if any(row[2:])])


def make_table(runs: list[Run], description: str) -> str:
    kind, *words = description.split()
    options = dict(word.split("=") for word in words if "=" in word)
    workloads = [word for word in words if "=" not in word]
    targets = (options["only"].split(",") if "only" in options
               else [target for target in CONTESTANTS if target != "planted"])
    runs = [run for run in of_kernel(runs, options.get("linux", KERNEL))
            if int(options.get("cpus", run.cpus)) == run.cpus]
    if kind in GRIDS:
        return grid(runs, kind, workloads, targets, options.get("rows") == "workloads")
    if kind == "costs":
        return costs(runs, workloads, targets)
    if kind in CLOCKS:
        run = largest_run(runs, "timed", summary.WORKLOADS)
        return CLOCKS[kind](run) if run else ""
    if kind in PREDICTIONS:
        forecast = forecast_from(runs)
        return PREDICTIONS[kind](forecast) if forecast else ""
    sys.exit(f"revfs: there is no kind of table named '{kind}'")


def update(page: Path, runs: list[Run]) -> None:
    def replace(found: re.Match[str]) -> str:
        opening, description, old, closing = found.groups()
        new = make_table(runs, description)
        print(f"{page.name}:", "wrote" if new else "NO FIGURES for", *description.split())
        if new and page.suffix == ".md":
            new = f"```text\n{new.rstrip()}\n```\n\n"
        return opening + ("\n" + new if new else old) + closing

    page.write_text(BLOCK.sub(replace, page.read_text()))
