# SPDX-License-Identifier: GPL-2.0
"""The full tables of what was measured, and the comparison of two result files."""

import statistics
import sys
from collections.abc import Iterator

from .catalog import PEERS, REVFS, title
from .estimates import ratio
from .layout import Row, number, table
from .results import Record, Run

SHOWN = 5  # entries of each profile


def names(record: Record) -> Row:
    return [record.workload, title(record.target)]


def floor_of(run: Run, record: Record) -> str:
    return "cold-floor" if run.find(record.workload, "cold-floor") else "floor"


def relative(run: Run, record: Record, other: str) -> float | None:
    """The record's instructions, as a multiple of another contestant's."""
    return ratio(*(run.value("instructions", record.workload, target, record.workers)
                   for target in (record.target, other)))


def timing_row(run: Run, record: Record, workers: tuple[int, ...]) -> Row:
    return [*names(record),
            *(number(run.value("time", record.workload, record.target, n)) for n in workers),
            *("" if other == record.target else str(run.speed(record, other) or "")
              for other in [*PEERS, floor_of(run, record)])]


def timings(run: Run) -> Iterator[str]:
    """One table for the workloads that ran with the same numbers of workers."""
    groups: dict[tuple[int, ...], list[Record]] = {}
    for record in run.records:
        if record.rounds and record is run.headline(record.workload, record.target):
            workers = tuple(sorted({other.workers for other in run.records
                                    if other.workload == record.workload}))
            groups.setdefault(workers, []).append(record)
    for workers, records in groups.items():
        yield table("Column xN has the microseconds per operation with N workers, so lower is "
                    f"better. The others are for x{records[0].workers}: speed as a multiple of a "
                    "peer's, so higher is better, with its 95% interval. The floor is a "
                    "filesystem that does nothing; Documentation/benchmarks.rst describes each row."
                    + (" Emulated workers wait for the host, so their times do not show scaling."
                       if run.machine == "emulated" else ""),
                    ["workload", "filesystem", *(f"x{n}" for n in workers),
                     *(f"speed / {other}" for other in [*PEERS, "floor"])],
                    [timing_row(run, record, workers) for record in records])


def latencies(run: Run) -> str:
    rows = [[*names(record), str(record.workers),
             *(number(statistics.median(one[key] for one in record.rounds) / 1e3)
               for key in ("p50_ns", "p99_ns"))]
            for record in run.records
            if record.rounds and all("p50_ns" in one for one in record.rounds)
            and record.workers < run.host_cpus]
    return table("Latency in microseconds, in the median round.",
                 ["workload", "filesystem", "walkers", "p50", "p99"], rows)


def counts(run: Run) -> str:
    rows = [[*names(record), str(record.workers), number(record.counts.instructions, 0),
             number(record.counts.mean_instructions, 0),
             *(number(relative(run, record, other))
               for other in ("sysfs", "tmpfs", floor_of(run, record))),
             number(record.counts.shared_stores, 1)]
            for record in run.records if record.counts]
    return table("Per operation: instructions (median, mean, and the median as a multiple of "
                 "others') and shared stores.",
                 ["workload", "filesystem", "workers", "median", "mean", "/ sysfs", "/ tmpfs",
                  "/ floor", "shared"], rows)


def figures(run: Run) -> Iterator[str]:
    for name, caption in (("bytes", "Memory per six-byte file or per object, with caches dropped."),
                          ("peak_percent", "Peak memory, as a percentage of the file's size."),
                          ("peak_bytes", "The exporter's peak memory for each series."),
                          ("limit_hits", "How often the memory limit forced reclaim.")):
        yield table(caption, ["workload", "filesystem", name.replace("_", " ")],
                    [[*names(record), number(record.figures[name], 0)]
                     for record in run.records if name in record.figures])


def functions(run: Run) -> str:
    """For sysfs and one kind of revfs; the result file has every contestant's."""
    rows = []
    for record in run.records:
        ours = [target for target in ["field", *REVFS, "view", "served", "revfsctl", "load",
                                      "run", "reset"] if run.find(record.workload, target)]
        if not record.counts or record.target not in ["sysfs", *ours[-1:]]:
            continue
        costly = list(record.counts.instructions_in.items())[:SHOWN]
        sharing = list(record.counts.shared_stores_in.items())
        for i, (name, cost) in enumerate(costly):
            rows.append([*names(record), f"{cost:5,.0f} {name}",
                         f"{sharing[i][1]:4.1f} {sharing[i][0]}" if i < len(sharing) else ""])
    return table("The functions that cost the most, per operation.",
                 ["workload", "filesystem", "instructions", "shared stores"], rows, 4)


def lines(run: Run) -> str:
    """Only with the workers in turn: otherwise the figures include spinning and retries."""
    return table("The busiest shared cache lines, with the stores and atomics in one operation of "
                 "a worker that writes them.",
                 ["workload", "filesystem", "belongs to", "writers", "stores", "atomics",
                  "written by"],
                 [[*names(record), line.owner, str(line.writers),
                   *(number(figure * record.workers / line.writers, 1)
                     for figure in (line.stores, line.atomics)), ", ".join(line.functions)]
                  for record in run.records if record.counts and run.in_turn
                  for line in record.counts.lines[:SHOWN]], 3, last_is_text=True)


def profiles(run: Run) -> Iterator[str]:
    yield table("The most contended locks.",
                ["workload", "lock", "contentions", "waited, us", "acquisitions"],
                [[name, lock, *(number(figure, 0) for figure in columns)]
                 for name, locks in run.locks.items()
                 for lock, columns in list(locks.items())[:3]])
    yield table("The functions that perf sampled most often.", ["workload", "function", "share"],
                [[name, function, f"{samples[function] / sum(samples.values()):.1%}"]
                 for name, samples in run.samples.items()
                 for function in sorted(samples, key=samples.__getitem__, reverse=True)[:SHOWN]])


def render(runs: list[Run]) -> str:
    parts = []
    for run in runs:
        parts.append(run.describe() + ".\n\n")
        if run.method == "timed":
            parts += [*timings(run), latencies(run)]
        else:
            parts += [functions(run), lines(run), counts(run)]
        parts += [*figures(run), *profiles(run)]
    return "".join(parts).rstrip() + "\n"


def compare_speeds(old: Run, new: Run, record: Record) -> list[Row]:
    """Unlike microseconds, this figure does not depend on how fast the host was that day."""
    again = new.find(record.workload, record.target, record.workers)
    if old.method != "timed" or record.target == "sysfs" or not again:
        return []
    before, after = old.speed(record, "sysfs"), new.speed(again, "sysfs")
    if not before or not after:
        return []
    return [[*names(record), "speed / sysfs", str(record.workers), number(before.median),
             number(after.median), number(after.median / before.median)]]


def compare_runs(old: Run, new: Run) -> str:
    rows = []
    for record in old.records:
        for metric, unit in (("best_time", "best us"), ("time", "us"),
                             ("instructions", "instructions"),
                             ("shared_stores", "shared stores"), ("bytes", "bytes")):
            before, after = (run.value(metric, record.workload, record.target, record.workers)
                             for run in (old, new))
            if before is not None and after is not None:
                rows.append([*names(record), unit, str(record.workers), number(before),
                             number(after), number(ratio(after, before))])
        rows += compare_speeds(old, new, record)
    return table(f"Old: {old.describe()}.\nNew: {new.describe()}.",
                 ["workload", "filesystem", "figure", "workers", "old", "new", "new / old"],
                 rows, 3)


def compare(old: list[Run], new: list[Run]) -> str:
    """Timings are paired across machines, counts only if they were taken in the same way."""
    text = "".join(compare_runs(a, b) for a in old for b in new
                   if (a.method, a.in_turn) == (b.method, b.in_turn)
                   and (a.method == "timed" or a.cpus == b.cpus))
    if not text:
        sys.exit("revfs: the two files have no measurement in common")
    return text.rstrip() + "\n"
