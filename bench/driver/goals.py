# SPDX-License-Identifier: GPL-2.0
"""The targets that "make bench-check" holds counts against. None depends on a clock.

To add one, yield a Goal from one of the functions in GROUPS. It applies to each run that counted
its workload, and is missed if that run lacks one of its figures.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass

from .catalog import REVFS, WARM, title
from .estimates import ratio
from .layout import number, table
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
    workload: str
    what: str
    measured: float | None
    relation: str
    bound: float

    def met(self) -> bool:
        return self.measured is not None and RELATIONS[self.relation](self.measured, self.bound)


def difference(a: float | None, b: float | None) -> float | None:
    return a - b if a is not None and b is not None else None


def instructions(run: Run, workload: str, target: str, other: str, bound: float,
                 relation: str = "<=") -> Goal:
    counts = [run.value("instructions", workload, name) for name in (target, other)]
    return Goal(workload, f"{title(target)}: instructions / {title(other)}", ratio(*counts),
                relation, bound)


def extra_stores(run: Run, workload: str, target: str, other: str, bound: float,
                 relation: str = "<=") -> Goal:
    counts = [run.value("shared_stores", workload, name) for name in (target, other)]
    return Goal(workload, f"{title(target)}: shared stores - {title(other)}",
                difference(*counts), relation, bound)


def planted(run: Run) -> Goal:
    # The model goes by atomics, so its counts must know the planted store for one.
    metric = "shared_atomics" if run.in_turn else "shared_stores"
    found = difference(*(run.value(metric, "files", name) for name in ("planted", "floor")))
    # On one vCPU nothing is shared.
    error = abs(found - 1) if found is not None and run.cpus > 1 else None
    return Goal("files", "instrument: error in finding one planted atomic", error, "<=", 0.25)


def instrument_works(run: Run) -> bool:
    return planted(run).measured is None or planted(run).met()


def instrument(run: Run) -> Iterator[Goal]:
    if run.cpus > 1:
        yield planted(run)
    if not (run.kernel.startswith("6.12.") and "deb12" in run.kernel and run.cpus in (2, 16)):
        return
    metric, column = ("instructions", 0) if run.cpus == 2 else ("shared_stores", 1)
    for (workload, target), reference in REFERENCE.items():
        error = difference(run.value(metric, workload, target), reference[column])
        if error is not None and not reference[column]:
            yield Goal(workload, f"instrument, {target}: shared stores", error, "<=", 0.1)
        elif error is not None:
            yield Goal(workload, f"instrument, {target}: % off {reference[column]:,} "
                       + metric.replace("_", " "), 100 * abs(error) / reference[column],
                       "<=", 10)


def warm(run: Run) -> Iterator[Goal]:
    for workload in WARM:
        for target in REVFS:
            if workload in ("files", "same-file"):
                yield extra_stores(run, workload, target, "floor", 4)
                continue
            reads = workload == "own-file"
            yield instructions(run, workload, target, "floor",
                               (1.15 if target == "callback" else 1.10) if reads else 1.05)
            yield extra_stores(run, workload, target, "floor", 2)


def size(run: Run) -> Iterator[Goal]:
    for target in REVFS:
        yield Goal("memory", f"{title(target)}: bytes per file",
                   run.value("bytes", "memory", target), "<=", 256 if target == "stored" else 160)
    for phase in ("create", "walk", "list", "unlink"):
        counts = [run.value("instructions", f"{phase}-{entries}", "stored")
                  for entries in (1000000, 100000)]
        yield Goal(f"{phase}-1000000", "instructions / those at 100,000 entries", ratio(*counts),
                   "<=", 1.25)


def cold(run: Run) -> Iterator[Goal]:
    for target in ("typed", "stored"):
        name = title(target)
        yield Goal("walk", f"{name}: instructions on inode hash or s_inodes",
                   run.value("inode_list_instructions", "walk", target), "<=", 0)
        yield instructions(run, "walk", target, "cold-floor", 1.15)
        yield extra_stores(run, "walk", target, "cold-floor", 0, "<")
        stores = [run.value("shared_stores", "walk", one) for one in (target, "sysfs")]
        yield Goal("walk", f"{name}: shared stores / sysfs", ratio(*stores), "<=", 0.5)
        yield Goal("bulkstat", f"{name}: shared stores per entry",
                   run.value("shared_stores", "bulkstat", target), "<=", 0)


def programs(run: Run) -> Iterator[Goal]:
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
        yield Goal(side, "revfs typed: mean instructions / sysfs", ratio(*means), "<", 1)


def bulk(run: Run) -> Iterator[Goal]:
    for target in REVFS:
        yield Goal("scrape-bulk", f"{title(target)}: sysfs's instructions by path / these",
                   ratio(run.value("instructions", "scrape", "sysfs"),
                         run.value("instructions", "scrape-bulk", target)),
                   ">=", 12 if target == "callback" else 20)


GROUPS = [instrument, warm, size, cold, programs, churn, bulk]


def goals(run: Run) -> list[Goal]:
    counted = {record.workload for record in run.records
               if record.counts or "bytes" in record.figures}
    return [goal for group in GROUPS for goal in group(run) if goal.workload in counted]


def verdicts(run: Run) -> str:
    return table(f"{run.describe()}.", ["workload", "what", "measured", "target", "verdict"],
                 [[goal.workload, goal.what, number(goal.measured, 3) or "nothing",
                   f"{goal.relation} {goal.bound:g}", "met" if goal.met() else "MISSED"]
                  for goal in goals(run)])
