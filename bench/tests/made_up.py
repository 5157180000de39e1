# SPDX-License-Identifier: GPL-2.0
"""Results for the driver's tests. Importing this also makes the driver importable."""

import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TOP / "bench"), str(TOP / "scripts")]

from driver.catalog import PEERS, REVFS, RUNGS  # noqa: E402
from driver.results import Counts, Line, Record, Run  # noqa: E402

WORKERS = 4


def new_run(method: str) -> Run:
    return Run(method, "quick", "6.12.0", 2, "kvm", "a CPU", 2)


def timed(sysfs_us: list[float], stored_us: list[float]) -> Run:
    run = new_run("timed")
    run.records = [Record("stat", target, 2, [{"per_second": 2e6 / us} for us in times])
                   for target, times in (("sysfs", sysfs_us), ("stored", stored_us))]
    return run


def line(atomics: float, mutex: bool = False, writers: int = WORKERS, owner: str = "lock") -> Line:
    return Line(owner, writers, atomics, atomics, mutex, [])


def record(*lines: Line, workload: str = "files", target: str = "stored") -> Record:
    return Record(workload, target, WORKERS, counts=Counts(10000, 10000, 0, {}, {}, 0, list(lines)))


def model_counts() -> Run:
    """Every contestant has one lock, which it takes 13 times, or 12 for a missing name."""
    run = new_run("counted")
    run.cpus, run.in_turn = WORKERS, True
    run.records = [record(line(atomics, mutex="mutex" in target), workload=workload, target=target)
                   for workload, atomics in (("files", 26), ("missing", 24), ("stat", 24))
                   for target in [*RUNGS, *PEERS, *REVFS, "floor"]]
    return run


def full_timings(machine: str) -> Run:
    """Everything takes 5 microseconds alone, and 7 with two workers."""
    run = new_run("timed")
    run.machine, run.transfer_ns, run.host_sysfs_us = machine, 40, 2
    run.records = [Record(one.workload, one.target, workers, [{"per_second": workers * 1e6 / us}])
                   for one in model_counts().records for workers, us in ((1, 5), (2, 7))]
    return run
