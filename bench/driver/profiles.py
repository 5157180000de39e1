# SPDX-License-Identifier: GPL-2.0
"""The machines that the model predicts for: two published ones, and the user's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from .model import Machine, Prediction, predict
from .results import Record, Run


class Case(NamedTuple):
    workload: str
    target: str  # the rung that stands for the kernel that was measured
    cpus: int


class Times(NamedTuple):
    alone: float
    all_cpus: float


# Microseconds per operation, from Ian Kent's kernfs locking series (v5, 2021).
PUBLISHED = {
    Case("files", "mutex", 16): Times(3.8, 93.4),
    Case("files", "rwsem", 16): Times(4.4, 21.1),
    Case("missing", "mutex", 16): Times(2.4, 81.7),
    Case("missing", "rwsem", 16): Times(2.1, 23.7),
    Case("files", "mutex", 48): Times(12.3, 578.2),
    Case("files", "rwsem", 48): Times(11.3, 161.0),
    Case("missing", "mutex", 48): Times(8.7, 2139.0),
    Case("missing", "rwsem", 48): Times(11.5, 160.5),
}
# Three all-CPU times settle the model's three unknowns. The other five test it.
FITS_TRANSFER = [Case("files", "rwsem", 16), Case("files", "rwsem", 48)]
FITS_HANDOFF = Case("files", "mutex", 16)


@dataclass
class Forecast:
    """Counts, and the machines to predict their times on."""

    counts: Run
    published: dict[int, Machine]  # by number of CPUs
    own: Machine | None = None
    timings: Run | None = None  # from which `own` was made

    def machines(self) -> list[Machine]:
        return [*self.published.values(), *([self.own] if self.own else [])]

    def record(self, workload: str, target: str) -> Record:
        record = self.counts.find(workload, target)
        assert record
        return record

    def predict(self, workload: str, target: str, machine: Machine, cpus: int) -> Prediction:
        return predict(self.record(workload, target), machine, cpus)


def solve(function: Callable[[float], float], wanted: float) -> float:
    """Where a rising function of nanoseconds or of transfers reaches a value."""
    low, high = 0.0, 10000.0
    while high - low > 1e-4:
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) < wanted else (low, middle)
    return low


def instruction_ns(counts: Run, alone_us: dict[tuple[str, str], float]) -> float | None:
    """From the times alone of some workloads on some contestants."""
    pairs = [(us, count) for key, us in alone_us.items()
             if (count := counts.value("instructions", *key))]
    return 1e3 * sum(us for us, _ in pairs) / sum(count for _, count in pairs) if pairs else None


def fit(forecast: Forecast, case: Case, machine: Callable[[float], Machine]) -> Machine:
    """The machine, among those that differ in one figure, on which a case takes as published."""
    return machine(solve(
        lambda figure: forecast.predict(case.workload, case.target, machine(figure), case.cpus).us,
        PUBLISHED[case].all_cpus))


def fit_transfer(forecast: Forecast, case: Case) -> Machine:
    speed = instruction_ns(forecast.counts, {(one.workload, one.target): times.alone
                                             for one, times in PUBLISHED.items()
                                             if one.cpus == case.cpus})
    assert speed
    return fit(forecast, case,
               lambda ns: Machine(f"Kent's {case.cpus}-CPU machine", speed, ns, handoff=0))


def fit_published(counts: Run) -> Forecast:
    forecast = Forecast(counts, {})
    machines = {case.cpus: fit_transfer(forecast, case) for case in FITS_TRANSFER}
    handoff = fit(forecast, FITS_HANDOFF,
                  lambda cost: replace(machines[FITS_HANDOFF.cpus], handoff=cost)).handoff
    forecast.published = {cpus: replace(one, handoff=handoff) for cpus, one in machines.items()}
    return forecast


def own_machine(forecast: Forecast, timings: Run) -> Machine | None:
    """An emulator's times say nothing of the machine, so there the host's own sysfs stands in."""
    if timings.machine != "emulated":
        alone = {(record.workload, record.target): us for record in timings.records
                 if (us := timings.value("time", record.workload, record.target, 1))}
    else:
        alone = {("files", "sysfs"): timings.host_sysfs_us} if timings.host_sysfs_us else {}
    speed = instruction_ns(forecast.counts, alone)
    if not speed or not timings.transfer_ns:
        return None
    return Machine("the timed host", speed, timings.transfer_ns,
                   forecast.published[FITS_HANDOFF.cpus].handoff)


def forecast_from(runs: list[Run]) -> Forecast | None:
    """None unless a run has the counts that the fit needs. Real timings are preferred."""
    counted = [run for run in runs if run.in_turn
               and all(run.find(case.workload, case.target) for case in PUBLISHED)]
    if not counted:
        return None
    forecast = fit_published(counted[-1])
    for run in sorted(runs, key=lambda run: (run.machine != "emulated", run.cpus)):
        if machine := own_machine(forecast, run):
            forecast.own, forecast.timings = machine, run
    return forecast
