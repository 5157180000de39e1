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
# Shared stores are means, so two counts that are the same can differ by a fraction.
SAME_STORES = 0.5
# How much a cost may grow, and still be level, when there is ten or more times as much.
LEVEL = 1.25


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


def across(run: Run, ours: tuple[str, str], theirs: tuple[str, str]) -> float | None:
    """The ratio of the instructions of two (workload, contestant) pairs."""
    return ratio(run.value("instructions", *ours), run.value("instructions", *theirs))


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
            yield extra_stores(run, workload, target, "floor", SAME_STORES, "<")
            if workload == "own-file":
                yield instructions(run, workload, target, "floor",
                                   1.10 if target == "callback" else 1.04)
            elif workload in ("missing", "stat"):
                yield instructions(run, workload, target, "floor", 1.01)
                yield instructions(run, workload, target, "tmpfs", 1)


def reads(run: Run) -> Iterator[Goal]:
    for target, peer in (("callback", "debugfs"), ("typed", "tmpfs"), ("stored", "tmpfs")):
        yield instructions(run, "own-file", target, peer, 1, "<")
    yield instructions(run, "own-file", "callback", "tmpfs", 1)
    if run.in_turn:
        return  # the model's counts leave the field out
    yield instructions(run, "own-file", "field", "floor", 1.04)
    for workload in ("files", "same-file", "own-file"):
        yield instructions(run, workload, "field", "typed", 1.02)
        yield extra_stores(run, workload, "field", "floor", SAME_STORES, "<")


def size(run: Run) -> Iterator[Goal]:
    for target in REVFS:
        yield Goal("memory", f"{title(target)}: bytes per file",
                   run.value("bytes", "memory", target), "<=", 256 if target == "stored" else 160)
    for phase in ("create", "walk", "list", "unlink"):
        counts = [run.value("instructions", f"{phase}-{entries}", "stored")
                  for entries in (1000000, 100000)]
        yield Goal(f"{phase}-1000000", "instructions / those at 100,000 entries", ratio(*counts),
                   "<=", LEVEL)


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
    yield instructions(run, "postmark", "stored", "tmpfs", 1, "<")
    # With few vCPUs, each keeps the time so often that the clock's lines look shared.
    if run.cpus >= 8:
        yield extra_stores(run, "postmark", "stored", "tmpfs", 0)
    for workload in ("lstat", "realpath", "git-diff", "git-diff-preload"):
        yield instructions(run, workload, "stored", "tmpfs", 1)


def churn(run: Run) -> Iterator[Goal]:
    # Only in a provider's tree does the writer do what it does in sysfs.
    for side in ("churn", "churn-writer"):
        yield instructions(run, side, "typed", "sysfs", 0.9)
        # The median operation met no other, so waiting for a lock shows only in the mean.
        means = [run.value("mean_instructions", side, name) for name in ("typed", "sysfs")]
        yield Goal(side, "revfs typed: mean instructions / sysfs", ratio(*means), "<", 1)


def bulk(run: Run) -> Iterator[Goal]:
    for target in REVFS:
        yield Goal("scrape-bulk", f"{title(target)}: sysfs's instructions by path / these",
                   ratio(run.value("instructions", "scrape", "sysfs"),
                         run.value("instructions", "scrape-bulk", target)),
                   ">=", 12 if target == "callback" else 20)


def rewrite(run: Run) -> Iterator[Goal]:
    small, large = 410, 4096  # blocks of 4 KiB
    for workload in (f"rewrite-{small}", f"rewrite-{large}"):
        yield instructions(run, workload, "stored", "tmpfs", 1.5)
        yield Goal(workload, "revfs stored: peak memory, % of the file's size",
                   run.value("peak_percent", workload, "stored"), "<", 200)
    per_block = across(run, (f"rewrite-{large}", "stored"), (f"rewrite-{small}", "stored"))
    yield Goal(f"rewrite-{large}", "revfs stored: all instructions / those for 1.6 MiB",
               per_block and per_block * large / small, "<=", 12)


def mounts(run: Run) -> Iterator[Goal]:
    for few, many in ((10, 100), (100, 1000)):
        yield Goal(f"mounts-{many}", f"instructions / those with {few} mounts",
                   across(run, (f"mounts-{many}", "typed"), (f"mounts-{few}", "typed")),
                   "<=", many / few)
    yield Goal("equal-1000", "instructions / those with one mount",
               across(run, ("equal-1000", "typed"), ("equal-1", "typed")), "<=", 1.2)


def drains(run: Run) -> Iterator[Goal]:
    yield Goal("sleepers-4000", "instructions / those with no sleeper",
               across(run, ("sleepers-4000", "drains"), ("sleepers-0", "drains")), "<=", 1.2)
    for job in ("async", "chain"):
        per_object = across(run, (f"{job}-10000", "drains"), (f"{job}-1000", "drains"))
        yield Goal(f"{job}-10000", "all instructions / those for 1,000 objects",
                   per_object and per_object * 10, "<=", 12)


def objects(run: Run) -> Iterator[Goal]:
    for size in ("10000", "100000", "wide"):
        yield Goal(f"objects-{size}", "revfs field: bytes per object",
                   run.value("bytes", f"objects-{size}", "field"), "<=", 320)
    for size in ("10000", "100000"):
        yield instructions(run, f"add-{size}", "field", "sysfs", 0.1)
        yield instructions(run, f"remove-{size}", "field", "sysfs", 0.1)
        yield instructions(run, f"lookup-{size}", "field", "sysfs", 1, "<")
    for phase in ("add", "remove", "lookup"):
        yield Goal(f"{phase}-100000", "instructions / those at 10,000 objects",
                   across(run, (f"{phase}-100000", "field"), (f"{phase}-10000", "field")),
                   "<=", LEVEL)


def sets(run: Run) -> Iterator[Goal]:
    for workload, target, bound in (("fields-set", "field", 15), ("mixed-set", "field", 15),
                                    ("seqcount-set", "field", 16), ("scrape-set", "typed", 110)):
        yield Goal(workload, f"{title(target)}: instructions per value",
                   run.value("instructions", workload, target), "<=", bound)
    for workload, way, bound in (("fields", "by path", 600), ("fields-open", "kept open", 90)):
        yield Goal("fields-set", f"revfs field: sysfs's instructions {way} / these",
                   across(run, (workload, "sysfs"), ("fields-set", "field")), ">", bound)
    yield Goal("scrape-set", "revfs callback: instructions / those in bulk",
               across(run, ("scrape-set", "callback"), ("scrape-bulk", "callback")), "<=", 1)
    for workload in ("set-200000", "set-2000000"):
        yield Goal(workload, "instructions / those at 10,000 values",
                   across(run, (workload, "field"), ("set-10000", "field")), "<=", LEVEL)
    # A read is long enough to hold timer ticks. One store for each object would make 0.05.
    for target in [*REVFS, "field"]:
        yield Goal("two-sets", f"{title(target)}: shared stores per value",
                   ratio(run.value("shared_stores", "two-sets", target),
                         run.value("values", "two-sets", target)), "<", 0.05)


def export(run: Run) -> Iterator[Goal]:
    for workload, bound in (("export-100000", 100), ("replaced-100000", 50)):
        yield Goal(workload, "sysfs's instructions by path / these",
                   across(run, ("by-path-100000", "sysfs"), (workload, "field")), ">=", bound)
    for name in ("export", "replaced", "varied"):
        for metric in ("instructions", "peak_bytes"):
            per_series = ratio(*(run.value(metric, f"{name}-{size}", "field")
                                 for size in (1000000, 100000)))
            yield Goal(f"{name}-1000000",
                       f"all {metric.replace('_', ' ')} / those for 100,000 series",
                       per_series and per_series * 10, "<=", 12)


def faking(run: Run) -> Iterator[Goal]:
    yield instructions(run, "view", "view", "stored", 1.02)
    yield instructions(run, "load-12000", "load", "tar", 1)
    yield Goal("load-120000", "instructions / those at 12,000 nodes",
               across(run, ("load-120000", "load"), ("load-12000", "load")), "<=", LEVEL)
    yield instructions(run, "run-10", "run", "umockdev", 1)
    yield Goal("reset-10", "instructions / those of revfsctl run",
               across(run, ("reset-10", "reset"), ("run-10", "run")), "<=", 0.5)
    for name in ("run", "reset"):
        for size in (100, 1000):
            yield Goal(f"{name}-{size}", f"instructions / those for {size // 10} devices",
                       across(run, (f"{name}-{size}", name), (f"{name}-{size // 10}", name)),
                       "<=", 12)


GROUPS = [instrument, warm, reads, size, cold, programs, churn, bulk, rewrite, mounts, drains,
          objects, sets, export, faking]


def goals(run: Run) -> list[Goal]:
    counted = {record.workload for record in run.records
               if record.counts or "bytes" in record.figures}
    return [goal for group in GROUPS for goal in group(run) if goal.workload in counted]


def verdicts(run: Run) -> str:
    return table(f"{run.describe()}.", ["workload", "what", "measured", "target", "verdict"],
                 [[goal.workload, goal.what, number(goal.measured, 3) or "nothing",
                   f"{goal.relation} {goal.bound:g}", "met" if goal.met() else "MISSED"]
                  for goal in goals(run)])
