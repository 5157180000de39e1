# SPDX-License-Identifier: GPL-2.0
"""What a run measured, and the JSON file that keeps it."""

import json
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

FORMAT = 1


@dataclass
class Counts:
    """Per operation. The functions' figures are means, and come largest first."""

    instructions: float  # the median; the mean where operations come in batches
    mean_instructions: float
    shared_stores: float
    instructions_in: dict[str, float]
    shared_stores_in: dict[str, float]
    inode_list_instructions: float  # in functions that lock the inode hash or s_inodes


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

    def describe(self) -> str:
        where = {"emulated": "an emulated guest", "kvm": "a KVM guest"}.get(self.machine)
        return (f"{self.method.capitalize()} on Linux {self.kernel}, "
                + (f"in {where} with {self.cpus} vCPUs" if where else "without QEMU")
                + f", on {self.host_cpus} CPUs of {self.host}; {self.scale} size")

    def find(self, workload: str, target: str, workers: int | None = None) -> Record | None:
        """By default, the record with the most workers."""
        found = [record for record in self.records
                 if (record.workload, record.target) == (workload, target)
                 and workers in (None, record.workers)]
        return max(found, key=lambda record: record.workers, default=None)

    def times(self, record: Record) -> list[float]:
        """Each round's microseconds per operation and busy CPU, best first.

        A round lasts from the first start to the last end. The workers' own times would favour
        a round in which they happened to run one after the other.
        """
        busy = 1 if record.workload.endswith("-writer") else min(record.workers, self.cpus)
        return sorted(1e6 * busy / one["per_second"] for one in record.rounds)

    def value(self, metric: str, workload: str, target: str,
              workers: int | None = None) -> float | None:
        """The best "time", a member of Counts, or a figure; None if it was not measured."""
        record = self.find(workload, target, workers)
        if not record:
            return None
        if metric == "time":
            return self.times(record)[0] if self.method == "timed" and record.rounds else None
        value: float | None = getattr(record.counts, metric, record.figures.get(metric))
        return value


def save(runs: list[Run], path: Path) -> None:
    path.write_text(json.dumps({"format": FORMAT, "runs": [asdict(run) for run in runs]}) + "\n")


def load(path: Path) -> list[Run]:
    try:
        data = json.loads(path.read_text())
        if data["format"] != FORMAT:
            sys.exit(f"revfs: {path} has format {data['format']}, not {FORMAT}")
        runs = []
        for run in data["runs"]:
            records = [Record(**{**one, "counts": one["counts"] and Counts(**one["counts"])})
                       for one in run["records"]]
            runs.append(Run(**{**run, "records": records}))
    except (ValueError, KeyError, TypeError):
        sys.exit(f"revfs: {path} is not a result file of this benchmark")
    return runs
