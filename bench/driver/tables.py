# SPDX-License-Identifier: GPL-2.0
"""Results as plain-text tables, which are also reStructuredText."""

import statistics
import sys
from collections.abc import Iterator

from .catalog import REVFS, title
from .goals import goals, ratio
from .results import Record, Run

Row = list[str]
SHOWN = 5  # entries of each profile


def table(caption: str, head: Row, rows: list[Row], text_columns: int = 2) -> str:
    """Columns that are empty in every row are left out, and so is a table without rows."""
    if not rows:
        return ""
    widths = {i: max(len(row[i]) for row in [head, *rows])
              for i in range(len(head)) if any(row[i] for row in rows)}

    def line(row: Row) -> str:
        return "  ".join(row[i].ljust(width) if i < text_columns else row[i].rjust(width)
                         for i, width in widths.items()).rstrip()

    rule = "  ".join("=" * width for width in widths.values())
    return "\n".join([caption, "", rule, line(head), rule, *map(line, rows), rule, "", ""])


def number(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:,.{digits}f}"


def names(record: Record) -> Row:
    return [record.workload, title(record.target)]


def relative(run: Run, metric: str, record: Record, other: str) -> float | None:
    """The record's cost, as a multiple of another contestant's."""
    if other == "floor" and run.find(record.workload, "cold-floor"):
        other = "cold-floor"
    return ratio(*(run.value(metric, record.workload, target, record.workers)
                   for target in (record.target, other)))


def timing_row(run: Run, record: Record, workers: tuple[int, ...]) -> Row:
    times = run.times(record)
    median = statistics.median(times)
    return [*names(record),
            *(number(run.value("time", record.workload, record.target, n)) for n in workers),
            number(median), f"{(times[-1] - times[0]) / median:.0%}",
            *(number(ratio(1, relative(run, "time", record, other)))
              for other in ("sysfs", "tmpfs", "floor"))]


def timings(run: Run) -> Iterator[str]:
    """One table for the workloads that ran with the same numbers of workers."""
    groups: dict[tuple[int, ...], list[Row]] = {}
    for record in run.records:
        if record.rounds and record is run.find(record.workload, record.target):
            workers = tuple(sorted({other.workers for other in run.records
                                    if other.workload == record.workload}))
            groups.setdefault(workers, []).append(timing_row(run, record, workers))
    for workers, rows in groups.items():
        yield table("Microseconds per operation in the best round, by number of workers. "
                    f"With {workers[-1]}: the median round,\n"
                    "worst minus best over that, and speed as a multiple of others' (best rounds).",
                    ["workload", "filesystem", *(f"x{n}" for n in workers), "median", "spread",
                     "/ sysfs", "/ tmpfs", "/ floor"], rows)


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
             *(number(relative(run, "instructions", record, other))
               for other in ("sysfs", "tmpfs", "floor")), number(record.counts.shared_stores, 1)]
            for record in run.records if record.counts]
    return table("Per operation: instructions (median, mean, and the median as a multiple of "
                 "others') and shared stores.",
                 ["workload", "filesystem", "workers", "median", "mean", "/ sysfs", "/ tmpfs",
                  "/ floor", "shared"], rows)


def figures(run: Run) -> Iterator[str]:
    for name, caption in (("bytes", "Memory per six-byte file, with caches dropped."),
                          ("limit_hits", "How often the memory limit forced reclaim.")):
        yield table(caption, ["workload", "filesystem", name.replace("_", " ")],
                    [[*names(record), number(record.figures[name], 0)]
                     for record in run.records if name in record.figures])


def functions(run: Run) -> str:
    """For sysfs and one kind of revfs; the result file has every contestant's."""
    rows = []
    for record in run.records:
        ours = [target for target in [*REVFS, "revfsctl"] if run.find(record.workload, target)]
        if not record.counts or record.target not in ["sysfs", *ours[-1:]]:
            continue
        costly = list(record.counts.instructions_in.items())[:SHOWN]
        sharing = list(record.counts.shared_stores_in.items())
        for i, (name, cost) in enumerate(costly):
            rows.append([*names(record), f"{cost:5,.0f} {name}",
                         f"{sharing[i][1]:4.1f} {sharing[i][0]}" if i < len(sharing) else ""])
    return table("The functions that cost the most, per operation.",
                 ["workload", "filesystem", "instructions", "shared stores"], rows, 4)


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


def verdicts(run: Run) -> str:
    return table("Targets.", ["what", "measured", "target", "verdict"],
                 [[goal.what, number(goal.measured, 3), f"{goal.relation} {goal.bound:g}",
                   "met" if goal.met() else "MISSED"] for goal in goals(run)], 1)


def render(runs: list[Run]) -> str:
    parts = []
    for run in runs:
        parts.append(run.describe() + ".\n\n")
        if run.method == "timed":
            parts += [*timings(run), latencies(run)]
        else:
            parts += [functions(run), counts(run)]
        parts += [*figures(run), *profiles(run)]
        # A profiler distorts the times.
        parts.append("" if run.locks or run.samples else verdicts(run))
    return "".join(parts).rstrip() + "\n"


def compare_runs(old: Run, new: Run) -> str:
    rows = []
    for record in old.records:
        for metric, unit in (("time", "best us"), ("instructions", "instructions"),
                             ("shared_stores", "shared stores"), ("bytes", "bytes")):
            before, after = (run.value(metric, record.workload, record.target, record.workers)
                             for run in (old, new))
            if before is not None and after is not None:
                rows.append([*names(record), unit, str(record.workers), number(before),
                             number(after), number(ratio(after, before))])
    return table(f"Old: {old.describe()}.\nNew: {new.describe()}.",
                 ["workload", "filesystem", "figure", "workers", "old", "new", "new / old"],
                 rows, 3)


def compare(old: list[Run], new: list[Run]) -> str:
    """Timings are paired across machines, counts only at one number of vCPUs."""
    text = "".join(compare_runs(a, b) for a in old for b in new
                   if a.method == b.method and (a.method == "timed" or a.cpus == b.cpus))
    if not text:
        sys.exit("revfs: the two files have no measurement in common")
    return text.rstrip() + "\n"
