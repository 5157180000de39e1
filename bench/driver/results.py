# SPDX-License-Identifier: GPL-2.0
"""What a run measured, and the JSON file that keeps it."""

import json
import statistics
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .estimates import Estimate, estimate

# Format 2 added the members that have defaults in Counts, and the last three in Run.
FORMAT = 2


@dataclass
class Line:
    """A cache line that several vCPUs write. The figures are per operation of any worker."""

    owner: str  # a variable's name, or a kind of object
    writers: int
    stores: float  # atomics included
    atomics: float
    mutex: bool
    functions: list[str]  # that store to it most often


@dataclass
class Counts:
    """Per operation. The functions' figures are means, and come largest first."""

    instructions: float  # the median; the mean where operations come in batches
    mean_instructions: float
    shared_stores: float
    instructions_in: dict[str, float]
    shared_stores_in: dict[str, float]
    inode_list_instructions: float  # in functions that lock the inode hash or s_inodes
    lines: list[Line] = field(default_factory=list)

    @property
    def shared_atomics(self) -> float:
        return sum(line.atomics for line in self.lines)


@dataclass
class Record:
    """One workload on one contestant, with one number of workers."""

    workload: str
    target: str
    workers: int
    rounds: list[dict[str, float]] = field(default_factory=list)
    counts: Counts | None = None
    figures: dict[str, float] = field(default_factory=dict)


@dataclass
class Run:
    """One boot. Only its own records are compared with each other."""

    method: str  # timed or counted
    scale: str
    kernel: str
    cpus: int
    machine: str  # emulated, kvm or native
    host: str
    host_cpus: int
    records: list[Record] = field(default_factory=list)
    # By "workload/target": the most contended locks, and the functions most often sampled.
    locks: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    samples: dict[str, dict[str, float]] = field(default_factory=dict)
    in_turn: bool = False  # the workers ran one after another, as the model needs
    # Measured on the host itself, beside a timed run: see host.py.
    transfer_ns: float | None = None
    host_sysfs_us: float | None = None

    def describe(self) -> str:
        where = {"emulated": "an emulated guest", "kvm": "a KVM guest"}.get(self.machine)
        return (f"{self.method.capitalize()} on Linux {self.kernel}, "
                + (f"in {where} with {self.cpus} vCPUs" if where else "without QEMU")
                + f", on {self.host_cpus} CPUs of {self.host}; {self.scale} size"
                + ("; the workers took turns" if self.in_turn else ""))

    def find_all(self, workload: str, target: str) -> list[Record]:
        return [one for one in self.records if (one.workload, one.target) == (workload, target)]

    def find(self, workload: str, target: str, workers: int | None = None) -> Record | None:
        """By default, the record with the most workers."""
        found = [one for one in self.find_all(workload, target) if workers in (None, one.workers)]
        return max(found, key=lambda one: one.workers, default=None)

    def headline(self, workload: str, target: str) -> Record | None:
        """The record whose speed is quoted: that with the most workers, unless they are emulated.

        Emulated vCPUs wait for the host's scheduler, not for each other's cache lines. That is
        only noise, so there it is the record with the fewest workers.
        """
        if self.machine != "emulated":
            return self.find(workload, target)
        return min(self.find_all(workload, target), key=lambda one: one.workers, default=None)

    def times(self, record: Record) -> list[float]:
        """Each round's microseconds per operation and busy CPU, in the order that they ran.

        A round lasts from the first start to the last end. The workers' own times would favour
        a round in which they happened to run one after the other.
        """
        busy = 1 if record.workload.endswith("-writer") else min(record.workers, self.cpus)
        return [1e6 * busy / one["per_second"] for one in record.rounds]

    def speed(self, record: Record, other: str) -> Estimate | None:
        """The record's speed as a multiple of another contestant's.

        Each round is compared only with the other's round of the same number, which ran moments
        from it, so that a change in the host's speed cancels.
        """
        peer = self.find(record.workload, other, record.workers)
        if not peer or not peer.rounds or not record.rounds:
            return None
        return estimate([theirs / ours for ours, theirs
                         in zip(self.times(record), self.times(peer), strict=False)])

    def time(self, record: Record) -> float:
        """The first contestant's median round, over the record's speed relative to it.

        The record's own median would jump: when the host spends about half of the rounds at each
        of two speeds, chance decides at which of them each contestant's median lies.
        """
        first = next(one for one in self.records if one.rounds
                     and (one.workload, one.workers) == (record.workload, record.workers))
        speed = self.speed(record, first.target)
        assert speed
        return statistics.median(self.times(first)) / speed.median

    def value(self, metric: str, workload: str, target: str,
              workers: int | None = None) -> float | None:
        """The "time", the "best_time", a member of Counts or a figure, if measured."""
        record = self.find(workload, target, workers)
        if not record:
            return None
        if metric in ("time", "best_time"):
            if self.method != "timed" or not record.rounds:
                return None
            return self.time(record) if metric == "time" else min(self.times(record))
        value: float | None = getattr(record.counts, metric, record.figures.get(metric))
        return value


def save(runs: list[Run], path: Path) -> None:
    path.write_text(json.dumps({"format": FORMAT, "runs": [asdict(run) for run in runs]}) + "\n")


def load_counts(counts: dict[str, Any]) -> Counts:
    return Counts(**{**counts, "lines": [Line(**line) for line in counts.get("lines", [])]})


def load(path: Path) -> list[Run]:
    try:
        data = json.loads(path.read_text())
        if data["format"] not in range(1, FORMAT + 1):
            sys.exit(f"revfs: {path} has format {data['format']}, not 1 to {FORMAT}")
        runs = []
        for run in data["runs"]:
            records = [Record(**{**one, "counts": one["counts"] and load_counts(one["counts"])})
                       for one in run["records"]]
            runs.append(Run(**{**run, "records": records}))
    except (ValueError, KeyError, TypeError):
        sys.exit(f"revfs: {path} is not a result file of this benchmark")
    return runs
