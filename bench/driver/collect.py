# SPDX-License-Identifier: GPL-2.0
"""Fill a Run from what the suite printed and what the plugin counted."""

import base64
import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .lines import shared_lines
from .results import Counts, Record, Run
from .symbols import Symbols

KEPT = 15  # entries of each profile
LAUNCHERS = ("revfs-bench", "perf-exec")  # whose samples belong to no contestant

# Every way onto the inode hash or onto s_inodes leads through one of these.
INODE_LIST_FUNCTIONS = {
    "new_inode", "inode_sb_list_add", "iget_locked", "iget5_locked", "iget5_locked_rcu",
    "inode_insert5", "insert_inode_locked", "insert_inode_locked4", "__insert_inode_hash",
    "__remove_inode_hash", "ilookup", "ilookup5", "ilookup5_nowait", "iunique",
}


def largest(figures: dict[str, float]) -> dict[str, float]:
    ranked = sorted(figures.items(), key=lambda item: -item[1])
    return {name: round(figure, 2) for name, figure in ranked[:KEPT]}


def counts_of(role: dict[str, Any], symbols: Symbols) -> Counts | None:
    if not role["ops"]:
        return None
    instructions = symbols.per_function(role["instructions"], role["ops"])
    stores = symbols.per_function(role["stores"], role["ops"])
    mean = round(sum(instructions.values()), 1)
    return Counts(role["median"] or mean, mean, round(sum(stores.values()), 2),
                  largest(instructions), largest(stores),
                  round(sum(instructions.get(name, 0) for name in INODE_LIST_FUNCTIONS), 2),
                  shared_lines(role["stores"], role["ops"], symbols))


def add_record(run: Run, line: dict[str, Any], reports: Iterator[Counts | None]) -> None:
    key = line.pop("workload"), line.pop("target"), line.pop("workers")
    record = run.find(*key)
    if not record:
        run.records.append(record := Record(*key))
    if "rounds" not in line:
        for name, figure in line.items():
            record.figures[name] = record.figures.get(name, 0) + figure
        return
    record.rounds += line["rounds"]
    if run.method == "counted":
        record.counts = next(reports)


def pair_reports(lines: list[dict[str, Any]], plugin: str,
                 symbols: Symbols) -> Iterator[Counts | None]:
    """The plugin's counts for each of the harness's lines. Both come in the same order."""
    reports = (json.loads(report) for report in plugin.splitlines())
    report: list[dict[str, Any]] | None = None
    for line in (line for line in lines if "rounds" in line):
        if line["role"] == 0:
            report = next(reports, None)
        if not report or report[line["role"]]["ops"] != line["rounds"][0]["ops"]:
            sys.exit("revfs: the plugin and the harness disagree on the number of operations")
        yield counts_of(report[line["role"]], symbols)


def add_locks(run: Run, name: str, lock_stat: str) -> None:
    """Keep contentions, microseconds waited and acquisitions."""
    locks = run.locks.setdefault(name, {})
    for line in lock_stat.splitlines():
        lock, _, rest = line.rpartition(":")
        columns = [float(word) for word in rest.split()]
        if len(columns) == 12 and columns[1]:
            old = locks.get(lock.strip(), [0, 0, 0])
            locks[lock.strip()] = [old[0] + columns[1], old[1] + columns[4], old[2] + columns[7]]
    run.locks[name] = dict(sorted(locks.items(), key=lambda item: -item[1][0])[:KEPT])


def add_samples(run: Run, workload: str, report: str) -> None:
    """The harness names each worker after its target; programs keep their own names."""
    for line in report.splitlines():
        fields = [field.strip() for field in line.split("|")]
        if len(fields) == 3 and fields[0].isdecimal() and fields[1] not in LAUNCHERS:
            samples = run.samples.setdefault(f"{workload}/{fields[1]}", {})
            function = fields[2].partition("] ")[2]
            samples[function] = samples.get(function, 0) + int(fields[0])


def add_file(run: Run, name: str, data: bytes, out: Path) -> None:
    kind, _, rest = name.partition("/")
    if kind == "locks":
        add_locks(run, rest, data.decode())
    elif kind == "perf" and not rest.endswith(".data"):
        add_samples(run, rest, data.decode(errors="replace"))
    else:
        (out / "perf").mkdir(exist_ok=True)
        (out / "perf" / Path(name).name).write_bytes(data)


def collect(run: Run, output: str, plugin: str, out: Path) -> None:
    lines, kallsyms = [], ""
    for line in output.splitlines():
        if line.startswith("@"):
            name, _, text = line[1:].partition(" ")
            data = gzip.decompress(base64.b64decode(text))
            if name == "kallsyms" and run.method == "counted":
                kallsyms = data.decode()
            else:
                add_file(run, name, data, out)
        elif line.startswith("{"):
            lines.append(json.loads(line))
    reports = pair_reports(lines, plugin, Symbols(kallsyms))
    for one in lines:
        add_record(run, dict(one), reports)
