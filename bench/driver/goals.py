# SPDX-License-Identifier: GPL-2.0
"""What revfs aims for, held against one run. A goal whose figures the run lacks is left out."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass

from .catalog import REVFS, WARM, title
from .results import Run

RELATIONS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}

# Counted with another plugin and harness on Debian's 6.12.122, before revfs was written:
# instructions at 2 vCPUs, and shared stores at 16.
REFERENCE = {
    ("own-file", "sysfs"): (15254, 69), ("own-file", "floor"): (8969, 5),
    ("missing", "sysfs"): (8809, 81), ("missing", "floor"): (6091, 5),
    ("stat", "sysfs"): (8562, 63), ("stat", "floor"): (5935, 0),
}


@dataclass
class Goal:
    what: str
    measured: float | None
    relation: str
    bound: float

    def met(self) -> bool:
        return self.measured is not None and RELATIONS[self.relation](self.measured, self.bound)


def ratio(a: float | None, b: float | None) -> float | None:
    return a / b if a is not None and b else None


def difference(a: float | None, b: float | None) -> float | None:
    return a - b if a is not None and b is not None else None


def speed(run: Run, workload: str, target: str, other: str, bound: float,
          workers: int | None = None) -> Goal:
    times = [run.value("time", workload, name, workers) for name in (other, target)]
    at = f" x{workers}" if workers else ""
    return Goal(f"{workload}{at}, {title(target)}: speed / {title(other)}", ratio(*times), ">=",
                bound)


def instructions(run: Run, workload: str, target: str, other: str, bound: float,
                 relation: str = "<=") -> Goal:
    counts = [run.value("instructions", workload, name) for name in (target, other)]
    return Goal(f"{workload}, {title(target)}: instructions / {title(other)}", ratio(*counts),
                relation, bound)


def extra_stores(run: Run, workload: str, target: str, other: str, bound: float,
                 relation: str = "<=") -> Goal:
    counts = [run.value("shared_stores", workload, name) for name in (target, other)]
    return Goal(f"{workload}, {title(target)}: shared stores - {title(other)}",
                difference(*counts), relation, bound)


def planted(run: Run) -> Goal:
    found = extra_stores(run, "files", "planted", "floor", 0).measured
    # On one vCPU nothing is shared.
    error = abs(found - 1) if found is not None and run.cpus > 1 else None
    return Goal("instrument: error in finding one planted atomic", error, "<=", 0.25)


def instrument_works(run: Run) -> bool:
    return planted(run).measured is None or planted(run).met()


def instrument(run: Run) -> Iterator[Goal]:
    yield planted(run)
    if not (run.kernel.startswith("6.12.") and "deb12" in run.kernel and run.cpus in (2, 16)):
        return
    metric, column = ("instructions", 0) if run.cpus == 2 else ("shared_stores", 1)
    for (workload, target), reference in REFERENCE.items():
        error = difference(run.value(metric, workload, target), reference[column])
        if error is not None and not reference[column]:
            yield Goal(f"instrument: {workload}, {target}: shared stores", error, "<=", 0.1)
        elif error is not None:
            yield Goal(f"instrument: {workload}, {target}: % off {reference[column]:,} "
                       + metric.replace("_", " "), 100 * abs(error) / reference[column],
                       "<=", 10)


def warm(run: Run) -> Iterator[Goal]:
    for workload in WARM:
        for target in REVFS:
            if workload in ("files", "same-file"):
                yield extra_stores(run, workload, target, "floor", 4)
                continue
            reads = workload == "own-file"
            yield speed(run, workload, target, "sysfs", 1.7 if reads else 1.4)
            yield instructions(run, workload, target, "floor",
                               (1.15 if target == "callback" else 1.10) if reads else 1.05)
            yield extra_stores(run, workload, target, "floor", 2)


def size(run: Run) -> Iterator[Goal]:
    for target in REVFS:
        yield Goal(f"memory, {title(target)}: bytes per file", run.value("bytes", "memory", target),
                   "<=", 256 if target == "stored" else 160)
    for phase in ("create", "walk", "list", "unlink"):
        counts = [run.value("instructions", f"{phase}-{entries}", "stored")
                  for entries in (1000000, 100000)]
        yield Goal(f"big-dir {phase}: instructions at 1,000,000 / 100,000", ratio(*counts), "<=",
                   1.25)


def cold(run: Run) -> Iterator[Goal]:
    for target in ("typed", "stored"):
        name = title(target)
        yield Goal(f"walk, {name}: instructions on inode hash or s_inodes",
                   run.value("inode_list_instructions", "walk", target), "<=", 0)
        yield instructions(run, "walk", target, "cold-floor", 1.15)
        yield extra_stores(run, "walk", target, "cold-floor", 0, "<")
        stores = [run.value("shared_stores", "walk", one) for one in (target, "sysfs")]
        yield Goal(f"walk, {name}: shared stores / sysfs", ratio(*stores), "<=", 0.5)
        yield Goal(f"bulkstat, {name}: shared stores per entry",
                   run.value("shared_stores", "bulkstat", target), "<=", 0)


def programs(run: Run) -> Iterator[Goal]:
    for workers in (1, 2, 4, 8):
        yield speed(run, "postmark", "stored", "tmpfs", 1, workers)
    # With few vCPUs, each keeps the time so often that the clock's lines look shared.
    if run.cpus >= 8:
        yield extra_stores(run, "postmark", "stored", "tmpfs", 0)
    for workload in ("lstat", "realpath", "git-diff", "git-diff-preload"):
        yield instructions(run, workload, "stored", "tmpfs", 1.05)


def churn(run: Run) -> Iterator[Goal]:
    # Only in a provider's tree does the writer do what it does in sysfs.
    for side in ("churn", "churn-writer"):
        yield instructions(run, side, "typed", "sysfs", 1, "<")
        # The median operation met no other, so waiting for a lock shows only in the mean.
        means = [run.value("mean_instructions", side, name) for name in ("typed", "sysfs")]
        yield Goal(f"{side}, revfs typed: mean instructions / sysfs", ratio(*means), "<", 1)
    for target in ("typed", "stored"):
        if writer := run.find("churn-writer", target, 32):
            yield Goal(f"churn x32, {title(target)}: the writer's fewest changes in a round",
                       min(one["ops"] for one in writer.rounds), ">", 0)


def bulk(run: Run) -> Iterator[Goal]:
    for target in REVFS:
        yield Goal(f"scrape: instructions on sysfs / in bulk, {title(target)}",
                   ratio(run.value("instructions", "scrape", "sysfs"),
                         run.value("instructions", "scrape-bulk", target)),
                   ">=", 12 if target == "callback" else 20)
    yield speed(run, "dump", "revfsctl", "grep", 10)


def goals(run: Run) -> list[Goal]:
    return [goal for group in (instrument, warm, size, cold, programs, churn, bulk)
            for goal in group(run) if goal.measured is not None]
