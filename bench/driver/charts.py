# SPDX-License-Identifier: GPL-2.0
"""Bar charts of what was measured: a row for each workload, with timings beside counts."""

from pathlib import Path

from . import gnuplot
from .catalog import CONTESTANTS, PEERS, REVFS, RUNGS, WARM, title
from .results import Run

# File name: workloads, contestants.
CHARTS = {
    "cpus": (WARM, [*PEERS, *REVFS, "field", "floor"]),
    "ladder": (["files", "missing"], ["sysfs", *RUNGS, "stored"]),
    "cold": (["create", "walk", "walk-limited", "chmod", "unlink", "bulkstat"],
             ["sysfs", "tmpfs", "mutex", "typed", "stored", "cold-floor"]),
    "programs": (["postmark", "lstat", "realpath", "git-diff", "git-diff-preload"],
                 ["sysfs", "tmpfs", "mutex", "stored"]),
    "churn": (["churn", "churn-writer"], ["sysfs", "tmpfs", "mutex", "typed", "stored"]),
    "scrape": (["scrape", "scrape-open", "scrape-bulk", "scrape-set", "dump"],
               ["sysfs", "tmpfs", *REVFS, "floor", "grep", "revfsctl"]),
}
METRICS = {"time": "µs (timed)", "instructions": "instructions (counted)",
           "shared_stores": "shared stores (counted)"}
PANEL_HEIGHT, KEY_HEIGHT = 200, 60

# Workers: each contestant's figure.
Panel = dict[int, dict[str, float]]


def panel_data(runs: list[Run], metric: str, workload: str, targets: list[str]) -> Panel:
    panel: Panel = {}
    for run in (run for run in runs if not run.in_turn):
        for record in run.records:
            if record.workload == workload and record.target in targets:
                value = run.value(metric, workload, record.target, record.workers)
                # A worker that runs alone has nobody to share with.
                alone = record.workers == 1 and not workload.startswith("churn")
                if value is not None and not (alone and metric == "shared_stores"):
                    panel.setdefault(record.workers, {})[record.target] = value
    return dict(sorted(panel.items()))


def plot_panel(heading: str, panel: Panel, targets: list[str], data: gnuplot.Data) -> list[str]:
    present = [target for target in targets if any(target in bars for bars in panel.values())]
    width = 0.8 / len(present)
    tics = ", ".join(f'"{workers}" {x}' for x, workers in enumerate(panel))
    top = max(value for bars in panel.values() for value in bars.values())
    block = data.add(f"{x - 0.4 + width * (present.index(target) + 0.5)} {value} "
                     f"0x{CONTESTANTS[target].colour[1:]}"
                     for x, bars in enumerate(panel.values()) for target, value in bars.items())
    return [f'set title "{heading}"', f"set xtics ({tics})",
            f"set xrange [-0.5:{len(panel) - 0.5}]", f"set yrange [0:{1.08 * top or 1}]",
            f"set boxwidth {0.9 * width}",
            f"plot {block} using 1:2:3 with boxes linecolor rgb variable notitle"]


def script(runs: list[Run], workloads: list[str], targets: list[str]) -> list[str]:
    """Empty if the runs have none of these workloads."""
    panels = {(workload, metric): panel for workload in workloads for metric in METRICS
              if (panel := panel_data(runs, metric, workload, targets))}
    if not panels:
        return []
    rows = list(dict.fromkeys(workload for workload, _ in panels))
    columns = [metric for metric in METRICS if any(metric == key[1] for key in panels)]
    height = len(rows) * PANEL_HEIGHT + KEY_HEIGHT
    data = gnuplot.Data()
    lines = [*gnuplot.begin(height), "set style fill solid noborder",
             "set xlabel 'workers' offset 0,0.6",
             f"set size {1 / len(columns)},{PANEL_HEIGHT / height}"]
    for (workload, metric), panel in panels.items():
        lines.append(f"set origin {columns.index(metric) / len(columns)},"
                     f"{(len(rows) - 1 - rows.index(workload)) * PANEL_HEIGHT / height}")
        lines += plot_panel(f"{workload}: {METRICS[metric]}", panel, targets, data)
    drawn = {target for panel in panels.values() for bars in panel.values() for target in bars}
    key = [f'boxes linecolor rgb "{CONTESTANTS[target].colour}" title "{title(target)}"'
           for target in targets if target in drawn]
    return data.commands + lines + gnuplot.end(key, height)


def draw(runs: list[Run], out: Path) -> list[Path]:
    return [gnuplot.draw(commands, out / f"{name}.svg")
            for name, (workloads, targets) in CHARTS.items()
            if (commands := script(runs, workloads, targets))]
