# SPDX-License-Identifier: GPL-2.0
"""The command behind "make bench" and its siblings, and behind a bundle's "run"."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import guest
from driver import (
    bundle,
    charts,
    curves,
    goals,
    machines,
    manual,
    predictions,
    results,
    summary,
    tables,
)
from driver.catalog import WARM, WORKLOADS
from driver.machines import Job
from driver.profiles import forecast_from
from driver.results import Run

MAX_CPUS = 64
COUNT_CPUS = [16]
REPORT_CPUS = [2, 16, 48]
# Enough to tell a line that all workers share from one that a pair shares.
MODEL_CPUS = 4


def workload_list(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if unknown := [name for name in names or [""] if name not in [*WORKLOADS, "all"]]:
        raise argparse.ArgumentTypeError(
            f"no workload '{unknown[0]}'; there are {', '.join(WORKLOADS)} and all")
    return [name for name in WORKLOADS if name in names or "all" in names]


def cpu_list(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not words or not all(word.isdecimal() and 1 <= int(word) <= MAX_CPUS for word in words):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of numbers from 1 to {MAX_CPUS}")
    return [int(word) for word in words]


def render(runs: list[Run]) -> str:
    forecast = forecast_from(runs)
    return (tables.render(runs) + ("\n" + predictions.render(forecast) if forecast else "")).strip()


def finish(runs: list[Run], path: Path, text: str) -> None:
    results.save(runs, path)
    if not all(goals.instrument_works(run) for run in runs):
        sys.exit(f"revfs: the plugin missed the planted atomic, so the counts in {path} are wrong")
    print(f"\n{text.rstrip()}\n\nResults: {path}")


def write_tables(runs: list[Run], path: Path) -> None:
    path.write_text(render(runs) + "\n")
    print("Tables:", path)


def job_for(args: argparse.Namespace, method: str, workloads: list[str]) -> Job:
    return Job(method, workloads, args.scale, args.profile or "", args.out)


def host_cpus() -> int:
    return min(guest.host_cpus(), MAX_CPUS)


def count_workloads(args: argparse.Namespace, workloads: list[str], cpus: int) -> list[Run]:
    guests = [[name] for name in workloads if WORKLOADS[name].own_guest]
    guests.append([name for name in workloads if not WORKLOADS[name].own_guest])
    return [machines.in_guest(job_for(args, "counted", names), args.kernel, cpus)
            for names in guests if names]


def count_for_model(args: argparse.Namespace) -> Run:
    job = Job("counted", WARM, "quick", "", args.out, in_turn=True, brief=True)
    return machines.in_guest(job, args.kernel, MODEL_CPUS)


def overview(args: argparse.Namespace, timings: Run) -> None:
    """Add the predictions to some timings, and show both on one screen."""
    runs = [timings]
    results.save(runs, args.out / "timed.json")
    if not (objection := machines.plugin_objection()):
        runs.append(count_for_model(args))
    forecast = forecast_from(runs)
    can_draw = forecast and machines.installed("report")
    finish(runs, args.out / "timed.json", summary.render(timings, forecast, objection))
    write_tables(runs, args.out / "timed.txt")
    if forecast:
        print("Chart:", curves.draw(forecast, args.out) if can_draw else "none, without gnuplot")


def time(args: argparse.Namespace) -> None:
    job = job_for(args, "timed", args.workloads or WARM)
    all_cpus = args.cpus or [host_cpus()]
    job.brief = not (args.workloads or args.profile or len(all_cpus) > 1)
    runs = [machines.in_guest(job, args.kernel, cpus) for cpus in all_cpus]
    if job.brief:
        overview(args, runs[0])
    else:
        finish(runs, args.out / "timed.json", render(runs))


def counted_runs(args: argparse.Namespace) -> list[Run]:
    if objection := machines.plugin_objection():
        sys.exit(f"revfs: {objection}")
    return [run for cpus in args.cpus or COUNT_CPUS
            for run in count_workloads(args, args.workloads or WARM, cpus)]


def count(args: argparse.Namespace) -> None:
    runs = counted_runs(args)
    finish(runs, args.out / "counted.json", render(runs))


def load_sources(args: argparse.Namespace) -> list[Run]:
    return [run for path in args.sources for run in results.load(path)]


def check(args: argparse.Namespace) -> None:
    if not (runs := load_sources(args)):
        results.save(runs := counted_runs(args), args.out / "counted.json")
    checked = [goal for run in runs for goal in goals.goals(run)]
    if not checked:
        sys.exit("revfs: no target applies to these results")
    print(*map(goals.verdicts, runs), sep="", end="")
    if missed := [goal for goal in checked if not goal.met()]:
        sys.exit(f"revfs: {len(missed)} of {len(checked)} targets were missed")
    print(f"revfs: all {len(checked)} targets were met")


def native(args: argparse.Namespace) -> None:
    runs = [machines.on_this_machine(job_for(args, "timed", args.workloads or WARM))]
    finish(runs, args.out / "timed.json", render(runs))


def measure_everything(args: argparse.Namespace) -> list[Run]:
    workloads, all_cpus = args.workloads or list(WORKLOADS), args.cpus or REPORT_CPUS
    runs = []
    if timed := [name for name in workloads if WORKLOADS[name].timed]:
        runs.append(machines.in_guest(job_for(args, "timed", timed), args.kernel, host_cpus()))
    if objection := machines.plugin_objection():
        print(f"revfs: the report has timings only: {objection}", file=sys.stderr)
        return runs
    for cpus in all_cpus:
        results.save(runs, args.out / "report.json")
        runs += count_workloads(args, [name for name in workloads
                                       if cpus in WORKLOADS[name].worth_counting(all_cpus)], cpus)
    if set(workloads) & set(predictions.WORKLOADS):
        results.save(runs, args.out / "report.json")
        runs.append(count_for_model(args))
    return runs


def counts_to_draw_over(args: argparse.Namespace, runs: list[Run]) -> list[Run]:
    """Real timings, such as a bundle's, come without the counts that a prediction needs."""
    if forecast_from(runs) or not any(run.transfer_ns and run.machine != "emulated"
                                      for run in runs):
        return []
    if objection := machines.plugin_objection():
        print(f"revfs: the report has no predictions: {objection}", file=sys.stderr)
        return []
    return [count_for_model(args)]


def draw(runs: list[Run], out: Path) -> None:
    forecast = forecast_from(runs)
    print("Charts:", *charts.draw(runs, out), *([curves.draw(forecast, out)] if forecast else []))


def report(args: argparse.Namespace) -> None:
    runs = load_sources(args)
    guest.helper("need.sh", "report")
    runs = runs + counts_to_draw_over(args, runs) if runs else measure_everything(args)
    finish(runs, args.out / "report.json", render(runs))
    write_tables(runs, args.out / "report.txt")
    draw(runs, args.out)


def update_manual(args: argparse.Namespace) -> None:
    runs = load_sources(args)
    guest.helper("need.sh", "report")
    for page in [guest.TOP / "README.md", *sorted(guest.TOP.glob("Documentation/bench*.rst"))]:
        manual.update(page, runs)
    draw(manual.of_kernel(runs, manual.KERNEL), guest.TOP / "Documentation/figures")


def compare(args: argparse.Namespace) -> None:
    old, new = map(results.load, args.sources)
    print(tables.compare(old, new), end="")


def pack(args: argparse.Namespace) -> None:
    print(f"Unpack {bundle.pack(args.out)} on the machine, and run revfs-bench/run as root.")


COMMANDS: dict[str, tuple[Callable[[argparse.Namespace], None], set[str]]] = {
    "time": (time, {"workloads", "cpus", "profile"}),
    "count": (count, {"workloads", "cpus"}),
    "check": (check, {"workloads", "cpus", "from"}),
    "native": (native, {"workloads", "profile"}),
    "report": (report, {"workloads", "cpus", "from"}),
    "compare": (compare, {"from"}),
    "manual": (update_manual, {"from"}),
    "bundle": (pack, set()),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("--kernel", default="6.12", help="a version, source tree or tarball")
    parser.add_argument("--workloads", type=workload_list, help=f"all, or of {' '.join(WORKLOADS)}")
    parser.add_argument("--cpus", type=cpu_list, help="the vCPUs of each guest, such as 16,48")
    parser.add_argument("--scale", choices=["quick", "published"], default="quick")
    parser.add_argument("--profile", choices=["locks", "perf"])
    parser.add_argument("--from", metavar="FILES", help="result files, apart by spaces")
    parser.add_argument("--out", type=Path, default=guest.BUILD / "bench", help="a folder")
    args = parser.parse_args()
    for option in {"workloads", "cpus", "profile", "from"} - COMMANDS[args.command][1]:
        if vars(args)[option]:
            parser.error(f"{args.command} takes no {option.upper()}")
    args.sources = [Path(name) for name in (vars(args)["from"] or "").split()]
    if args.command == "compare" and len(args.sources) != 2:
        parser.error('compare needs two result files: FROM="old.json new.json"')
    if args.command == "manual" and not args.sources:
        parser.error("manual needs result files: FROM=report.json")
    if args.command == "check" and args.sources and (args.workloads or args.cpus):
        parser.error("check takes no WORKLOADS or CPUS with FROM")
    return args


def main() -> None:
    args = parse()
    try:
        if args.command not in ("compare", "manual"):
            args.out.mkdir(parents=True, exist_ok=True)
        COMMANDS[args.command][0](args)
    except OSError as error:
        sys.exit(f"revfs: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
