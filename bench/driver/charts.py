# SPDX-License-Identifier: GPL-2.0
"""SVG charts, drawn by gnuplot: a row for each workload, with timings beside counts."""

import subprocess
import sys
from pathlib import Path

from .catalog import LADDER, REVFS, WARM, title
from .results import Run

# File name: workloads, contestants.
CHARTS = {
    "cpus": (WARM, ["sysfs", "debugfs", "tmpfs", *REVFS, "floor"]),
    "ladder": (["files", "missing"], ["sysfs", *LADDER]),
    "cold": (["create", "walk", "walk-limited", "chmod", "unlink", "bulkstat"],
             ["sysfs", "tmpfs", "mutex", "typed", "stored", "cold-floor"]),
    "programs": (["postmark", "lstat", "realpath", "git-diff", "git-diff-preload"],
                 ["sysfs", "tmpfs", "mutex", "stored"]),
    "churn": (["churn", "churn-writer"], ["sysfs", "tmpfs", "mutex", "typed", "stored"]),
    "scrape": (["scrape", "scrape-bulk", "dump"], ["sysfs", *REVFS, "grep", "revfsctl"]),
}
METRICS = {"time": "µs (timed)", "instructions": "instructions (counted)",
           "shared_stores": "shared stores (counted)"}
# revfs is blue, the ladder's rungs are purple, and a floor is grey.
COLOURS = {
    "sysfs": "#d55e00", "debugfs": "#e6b800", "tmpfs": "#009e73", "grep": "#8c6d31",
    "mutex": "#762a83", "mutex-neg": "#af7ac5", "rwsem": "#dcbfe6",
    "callback": "#9ecae1", "typed": "#4a98d3", "stored": "#08519c", "revfsctl": "#17becf",
    "floor": "#808080", "cold-floor": "#808080",
}
PANEL_WIDTH, PANEL_HEIGHT, KEY_HEIGHT = 330, 200, 60

# Workers: each contestant's figure.
Panel = dict[int, dict[str, float]]


def panel_data(runs: list[Run], metric: str, workload: str, targets: list[str]) -> Panel:
    panel: Panel = {}
    for run in runs:
        for record in run.records:
            if record.workload == workload and record.target in targets:
                value = run.value(metric, workload, record.target, record.workers)
                # A worker that runs alone has nobody to share with.
                alone = record.workers == 1 and not workload.startswith("churn")
                if value is not None and not (alone and metric == "shared_stores"):
                    panel.setdefault(record.workers, {})[record.target] = value
    return dict(sorted(panel.items()))


def plot_panel(heading: str, panel: Panel, targets: list[str]) -> list[str]:
    present = [target for target in targets if any(target in bars for bars in panel.values())]
    width = 0.8 / len(present)
    tics = ", ".join(f'"{workers}" {x}' for x, workers in enumerate(panel))
    top = max(value for bars in panel.values() for value in bars.values())
    return [f'set title "{heading}"', f"set xtics ({tics})",
            f"set xrange [-0.5:{len(panel) - 0.5}]", f"set yrange [0:{1.08 * top or 1}]",
            f"set boxwidth {0.9 * width}",
            "plot '-' using 1:2:3 with boxes linecolor rgb variable notitle",
            *(f"{x - 0.4 + width * (present.index(target) + 0.5)} {value} 0x{COLOURS[target][1:]}"
              for x, bars in enumerate(panel.values()) for target, value in bars.items()), "e"]


def plot_key(targets: list[str], height: int) -> list[str]:
    entries = ", ".join(f'keyentry with boxes linecolor rgb "{COLOURS[target]}" '
                        f'title "{title(target)}"' for target in targets)
    return ["unset title", "unset tics", "unset border", "unset xlabel", "unset grid",
            "set origin 0,0", "set size 1,1", "set lmargin 0", "set rmargin 0",
            f"set key at screen 0.5,{1 - 8 / height} center top horizontal Left reverse samplen 1",
            f"plot {entries}, NaN notitle"]


def script(runs: list[Run], workloads: list[str], targets: list[str]) -> str:
    """Empty if the runs have none of these workloads."""
    panels = {(workload, metric): panel for workload in workloads for metric in METRICS
              if (panel := panel_data(runs, metric, workload, targets))}
    if not panels:
        return ""
    rows = list(dict.fromkeys(workload for workload, _ in panels))
    columns = [metric for metric in METRICS if any(metric == key[1] for key in panels)]
    height = len(rows) * PANEL_HEIGHT + KEY_HEIGHT
    lines = ["set encoding utf8",
             f"set terminal svg size {len(METRICS) * PANEL_WIDTH},{height} font 'sans,12' "
             "noenhanced background 'white'",
             "set style fill solid noborder", "set border 3", "set tics nomirror scale 0",
             "set grid ytics linetype 1 linecolor rgb '#dddddd'", "set lmargin 8",
             "set xlabel 'workers' offset 0,0.6", "set title offset 0,-0.6", "set multiplot",
             f"set size {1 / len(columns)},{PANEL_HEIGHT / height}"]
    for (workload, metric), panel in panels.items():
        lines.append(f"set origin {columns.index(metric) / len(columns)},"
                     f"{(len(rows) - 1 - rows.index(workload)) * PANEL_HEIGHT / height}")
        lines += plot_panel(f"{workload}: {METRICS[metric]}", panel, targets)
    drawn = {target for panel in panels.values() for bars in panel.values() for target in bars}
    return "\n".join([*lines, *plot_key([one for one in targets if one in drawn], height),
                      "unset multiplot", ""])


def draw(runs: list[Run], out: Path) -> list[Path]:
    paths = []
    for name, (workloads, targets) in CHARTS.items():
        if commands := script(runs, workloads, targets):
            done = subprocess.run(["gnuplot"], input=commands.encode(), stdout=subprocess.PIPE,
                                  check=False)
            if done.returncode:
                sys.exit(f"revfs: gnuplot could not draw {name}.svg")
            paths.append(out / f"{name}.svg")
            lines = (line.strip() for line in done.stdout.splitlines())
            paths[-1].write_bytes(b"".join(line + b"\n" for line in lines if line))
    return paths
