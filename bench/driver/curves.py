# SPDX-License-Identifier: GPL-2.0
"""The chart of time against CPUs: predictions as lines, and real timings as points over them."""

from pathlib import Path

from . import gnuplot
from .catalog import CONTESTANTS, title
from .model import CPU_STEPS, Machine
from .predictions import LADDER_AND_PEERS, WORKLOADS
from .profiles import PUBLISHED, Forecast

PANEL_HEIGHT, KEY_HEIGHT = 270, 70
# Curves often coincide, so revfs's is wide, and these are dashed and drawn over the others.
DASHES = {"mutex-neg": "(3,3)", "tmpfs": "(5,5)", "floor": "(1,4)"}

Points = list[tuple[int, float]]


def measured(forecast: Forecast, machine: Machine, workload: str, target: str) -> Points:
    """What a clock said on that machine. An emulator's is left out, as are overcommitted CPUs."""
    if machine is not forecast.own:
        return [point for case, times in PUBLISHED.items()
                if case[:2] == (workload, target) and forecast.published[case.cpus] is machine
                for point in ((1, times.alone), (case.cpus, times.all_cpus))]
    run = forecast.timings
    if not run or run.machine == "emulated":
        return []
    return [(cpus, us) for cpus in range(1, min(run.cpus, run.host_cpus) + 1)
            if (us := run.value("time", workload, target, cpus))]


def line_style(target: str) -> str:
    return (f"lines linecolor rgb '{CONTESTANTS[target].colour}' "
            f"linewidth {5 if target == 'stored' else 2} "
            f"dashtype {DASHES.get(target, 'solid')}")


def series(forecast: Forecast, machine: Machine, workload: str) -> list[tuple[str, Points]]:
    """Each with its style."""
    lines = [(line_style(target), [(cpus, forecast.predict(workload, target, machine, cpus).us)
                                   for cpus in CPU_STEPS]) for target in LADDER_AND_PEERS]
    dots = [(f"points pointtype 7 pointsize 0.8 linecolor rgb '{CONTESTANTS[target].colour}'",
             points) for target in LADDER_AND_PEERS
            if (points := measured(forecast, machine, workload, target))]
    return lines + dots


def plot_panel(heading: str, panel: list[tuple[str, Points]], data: gnuplot.Data) -> list[str]:
    plots = [f"{data.add(f'{x} {y}' for x, y in points)} with {style} notitle"
             for style, points in panel]
    return [f'set title "{heading}"', "plot " + ", ".join(plots)]


def draw(forecast: Forecast, out: Path) -> Path:
    machines = forecast.machines()
    panels = {(workload, machine): series(forecast, machine, workload)
              for workload in WORKLOADS for machine in machines}
    times = [us for panel in panels.values() for _, points in panel for _, us in points]
    height = len(WORKLOADS) * PANEL_HEIGHT + KEY_HEIGHT
    data = gnuplot.Data()
    commands = [*gnuplot.begin(height), "set logscale xy", "set xtics (1, 4, 16, 48, 256)",
                f"set xrange [0.85:{CPU_STEPS[-1]}]",
                f"set yrange [{min(times) / 1.3}:{max(times) * 1.3}]",
                "set xlabel 'CPUs' offset 0,0.6", "set lmargin 9",
                "set ylabel 'predicted µs per operation' offset 2,0",
                f"set size {1 / len(machines)},{PANEL_HEIGHT / height}"]
    for (workload, machine), panel in panels.items():
        commands.append(f"set origin {machines.index(machine) / len(machines)},"
                        f"{WORKLOADS[::-1].index(workload) * PANEL_HEIGHT / height}")
        commands += plot_panel(f"{workload}: {machine.name}", panel, data)
    key = [f'{line_style(target)} title "{title(target)}"' for target in LADDER_AND_PEERS]
    key += ["lines linecolor rgb 'black' title 'lines: predicted'",
            "points pointtype 7 pointsize 0.8 linecolor rgb 'black' title 'dots: measured'"]
    return gnuplot.draw(data.commands + commands + gnuplot.end(key, height, 2), out / "scaling.svg")
