# SPDX-License-Identifier: GPL-2.0
"""The model's tables. Each says "predicted", and keeps measurements in columns of their own."""

from collections.abc import Iterator

from .catalog import PEERS, RUNGS, title
from .layout import Row, number, table
from .model import CPU_STEPS
from .profiles import FITS_HANDOFF, FITS_TRANSFER, PUBLISHED, Case, Forecast

WORKLOADS = ["files", "missing"]
LADDER_AND_PEERS = [*RUNGS, "stored", *PEERS, "floor"]


def source(forecast: Forecast) -> str:
    return f"from counts on Linux {forecast.counts.kernel}"


def ladder_row(forecast: Forecast, workload: str, target: str) -> Row:
    row = [workload, title(target)]
    for cpus, machine in forecast.published.items():
        prediction = forecast.predict(workload, target, machine, cpus)
        case = Case(workload, target, cpus)
        fitted = "*" if case in (*FITS_TRANSFER, FITS_HANDOFF) else " "
        row += [number(prediction.us, 1),
                number(PUBLISHED[case].all_cpus, 1) + fitted if case in PUBLISHED else ""]
    return [*row, prediction.limit]


def ladder(forecast: Forecast) -> str:
    return table("Predicted microseconds per operation with all CPUs busy, on the 16-CPU and "
                 "48-CPU machines of Ian Kent's published times. The model was fitted to the three "
                 "times with a star.",
                 ["workload", "filesystem", "predicted 16", "published", "predicted 48",
                  "published", "limit at 48"],
                 [ladder_row(forecast, workload, target)
                  for workload in WORKLOADS for target in LADDER_AND_PEERS], last_is_text=True)


def brief(forecast: Forecast) -> str:
    """For the README."""
    workloads, cpus = [*WORKLOADS, "stat"], max(forecast.published)
    return table(f"Predicted microseconds per operation with {cpus} CPUs busy.",
                 ["filesystem", *workloads],
                 [[title(target),
                   *(number(forecast.predict(workload, target, forecast.published[cpus], cpus).us,
                            1) for workload in workloads)]
                  for target in ["mutex", "rwsem", "next", *PEERS, "stored", "floor"]], 1)


def errors(forecast: Forecast) -> str:
    rows = []
    for case, times in PUBLISHED.items():
        us = forecast.predict(case.workload, case.target, forecast.published[case.cpus],
                              case.cpus).us
        rows.append([case.workload, title(case.target), str(case.cpus), number(us, 1),
                     number(times.all_cpus, 1), number(us / times.all_cpus),
                     "fitted" if case in (*FITS_TRANSFER, FITS_HANDOFF) else "held out"])
    return table(f"Microseconds per operation, predicted {source(forecast)}, beside Ian Kent's "
                 "published times.",
                 ["workload", "filesystem", "CPUs", "predicted", "published",
                  "predicted / published", "use"], rows, last_is_text=True)


def machines(forecast: Forecast) -> str:
    return table("The profiles from which times are predicted.",
                 ["machine", "ns per instruction", "ns per transfer", "transfers per hand-off"],
                 [[machine.name, number(machine.instruction_ns), number(machine.transfer_ns, 0),
                   number(machine.handoff, 1)] for machine in forecast.machines()], 1)


def curves(forecast: Forecast) -> Iterator[str]:
    for machine in forecast.machines():
        rows = []
        for record in forecast.counts.records:
            points = [forecast.predict(record.workload, record.target, machine, cpus)
                      for cpus in CPU_STEPS]
            rows.append([record.workload, title(record.target),
                         *(number(point.us, 1) for point in points), points[-1].limit])
        yield table(f"Predicted microseconds per operation by number of CPUs, with the profile of "
                    f"{machine.name}, {source(forecast)}.",
                    ["workload", "filesystem", *map(str, CPU_STEPS), f"limit at {CPU_STEPS[-1]}"],
                    rows, last_is_text=True)


def render(forecast: Forecast) -> str:
    return "".join([ladder(forecast), errors(forecast), machines(forecast), *curves(forecast)])
