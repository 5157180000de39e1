# SPDX-License-Identifier: GPL-2.0
"""The one screen with which "make bench" ends."""

from . import predictions
from .catalog import PEERS, REVFS, title
from .layout import number, paragraph, table
from .profiles import Forecast
from .results import Run

WORKLOADS = ["files", "missing", "stat"]


def clock(run: Run, targets: list[str] = REVFS) -> str:
    rows = [[workload, title(target), str(record.workers),
             number(run.value("time", workload, target, record.workers)),
             *(str(run.speed(record, peer) or "") for peer in PEERS)]
            for workload in WORKLOADS for target in targets
            if (record := run.headline(workload, target))]
    return table(f"{run.describe()}. Microseconds per operation, and speed as a multiple of each "
                 "peer's with its 95% interval.",
                 ["workload", "filesystem", "workers", "us",
                  *(f"speed / {peer}" for peer in PEERS)], rows)


def render(timings: Run, forecast: Forecast | None, objection: str) -> str:
    if not forecast:
        return clock(timings) + paragraph(f"Nothing is predicted, because {objection}") + "\n\n"
    return clock(timings) + predictions.ladder(forecast)
