# SPDX-License-Identifier: GPL-2.0
"""The command behind "make bench" and its siblings, and behind a bundle's "run"."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import guest
from driver import bundle, charts, goals, machines, results, tables
from driver.catalog import WARM, WORKLOADS
from driver.machines import Job
from driver.results import Run

MAX_CPUS = 64
REPORT_CPUS = [2, 16, 48]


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


def finish(runs: list[Run], path: Path) -> None:
    results.save(runs, path)
    print("\n" + tables.render(runs) + f"\nResults: {path}")
    if not all(goals.instrument_works(run) for run in runs):
        sys.exit("revfs: the plugin missed the planted atomic, so its counts are wrong")


def job_for(args: argparse.Namespace, method: str, workloads: list[str]) -> Job:
    return Job(method, workloads, args.scale, args.profile or "", args.out)


def host_cpus() -> int:
    return min(guest.host_cpus(), MAX_CPUS)


def time(args: argparse.Namespace) -> None:
    job = job_for(args, "timed", args.workloads or WARM)
    finish([machines.in_guest(job, args.kernel, cpus) for cpus in args.cpus or [host_cpus()]],
           args.out / "timed.json")


def count(args: argparse.Namespace) -> None:
    if objection := machines.plugin_objection():
        sys.exit(f"revfs: {objection}")
    job = job_for(args, "counted", args.workloads or WARM)
    finish([machines.in_guest(job, args.kernel, cpus) for cpus in args.cpus or [16]],
           args.out / "counted.json")


def native(args: argparse.Namespace) -> None:
    finish([machines.on_this_machine(job_for(args, "timed", args.workloads or WARM))],
           args.out / "timed.json")


def worth_counting(workload: str, cpus: int, all_cpus: list[int]) -> bool:
    """Most workloads would only say the same again, slowly, on more vCPUs."""
    if workload in ("big-dir", "git-diff", "scrape", "dump"):
        return cpus == min(all_cpus)
    if workload == "postmark":
        return cpus == min((n for n in all_cpus if n >= 8), default=max(all_cpus))
    return workload in WARM or (workload != "memory" and cpus <= max(16, min(all_cpus)))


def measure_everything(args: argparse.Namespace) -> list[Run]:
    workloads, all_cpus = args.workloads or WORKLOADS, args.cpus or REPORT_CPUS
    runs = []
    if timed := [name for name in workloads if name != "big-dir"]:
        runs.append(machines.in_guest(job_for(args, "timed", timed), args.kernel, host_cpus()))
    if objection := machines.plugin_objection():
        print(f"revfs: the report has timings only: {objection}", file=sys.stderr)
        return runs
    for cpus in all_cpus:
        results.save(runs, args.out / "report.json")
        if counted := [name for name in workloads if worth_counting(name, cpus, all_cpus)]:
            runs.append(machines.in_guest(job_for(args, "counted", counted), args.kernel, cpus))
    return runs


def report(args: argparse.Namespace) -> None:
    runs = [run for path in args.sources for run in results.load(path)]
    guest.helper("need.sh", "report")
    runs = runs or measure_everything(args)
    finish(runs, args.out / "report.json")
    (args.out / "report.txt").write_text(tables.render(runs))
    print("Tables:", args.out / "report.txt")
    print("Charts:", *charts.draw(runs, args.out))


def compare(args: argparse.Namespace) -> None:
    old, new = map(results.load, args.sources)
    print(tables.compare(old, new), end="")


def pack(args: argparse.Namespace) -> None:
    print(f"Unpack {bundle.pack(args.out)} on the machine, and run revfs-bench/run as root.")


COMMANDS: dict[str, tuple[Callable[[argparse.Namespace], None], set[str]]] = {
    "time": (time, {"workloads", "cpus", "profile"}),
    "count": (count, {"workloads", "cpus"}),
    "native": (native, {"workloads", "profile"}),
    "report": (report, {"workloads", "cpus", "from"}),
    "compare": (compare, {"from"}),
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
    return args


def main() -> None:
    args = parse()
    try:
        if args.command != "compare":
            args.out.mkdir(parents=True, exist_ok=True)
        COMMANDS[args.command][0](args)
    except OSError as error:
        sys.exit(f"revfs: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
