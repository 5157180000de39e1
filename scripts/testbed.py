# SPDX-License-Identifier: GPL-2.0
"""A guest with revfs, its test modules, the selftests and the programs that they run."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import guest
from guest import BUILD, TOP, Guest, Run
from verdict import Verdict, judge

# Real ones, in place of busybox's.
PROGRAMS = ["cp", "tar", "rsync", "tail", "lscpu", "lstopo-no-graphics", "udevadm"]

LOAD = "insmod /modules/revfs.ko; insmod /modules/revfs_puppet.ko\n"
# kmemleak reports an object only when two scans agree and it is five seconds old.
UNLOAD = """
rmmod revfs_puppet revfs
if [ -e /sys/kernel/debug/kmemleak ]; then
	echo scan >/sys/kernel/debug/kmemleak; sleep 5; echo scan >/sys/kernel/debug/kmemleak
	cat /sys/kernel/debug/kmemleak
fi
"""


def kunit_suites() -> list[str]:
    return sorted(f"revfs_{path.stem.removesuffix('_test')}"
                  for path in (TOP / "kunit").glob("*_test.c"))


def selftest_suites() -> list[str]:
    return sorted(path.stem for path in (TOP / "selftests").glob("*.c")
                  if re.search(r"^TEST\(", path.read_text(), re.MULTILINE))


def make(*targets: str | Path) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = ["make", "-s", f"-j{guest.host_cpus()}", "-C", str(TOP), f"BUILD={BUILD}"]
    if subprocess.call([*command, *targets], env=env):
        sys.exit(1)


class Testbed:
    """Builds everything once, for any number of boots of one kernel."""

    def __init__(self, flavour: str, kernel: str, args: Sequence[str] = (),
                 variant: str = "") -> None:
        guest.helper("need.sh", "vm", "test")
        self.kernel = guest.kernel(flavour, kernel)
        self.name = self.kernel.name + variant
        print("revfs: building the modules and the selftests", file=sys.stderr)
        samples = sorted(path.parent for path in TOP.glob("samples/*/Kbuild"))
        folders = [TOP / "kunit", TOP / "selftests/puppet", TOP / "selftests/faults", *samples]
        self.modules = guest.build_modules(self.kernel, [f for f in folders if f.is_dir()],
                                           args, variant)
        make("guest-programs")

    def guest(self, cpus: int, memory_mb: int = 2048) -> Guest:
        vm = Guest(self.kernel, cpus, memory_mb)
        vm.add_modules(self.modules)
        for program in [*PROGRAMS, *sorted((BUILD / "bin").iterdir())]:
            vm.add_program(program)
        return vm

    def run(self, vm: Guest, job: str, suites: Sequence[str], seconds: float,
            log_name: str) -> tuple[Run, Verdict]:
        """Boot, show each suite as it ends, keep the log, and judge."""
        def show(line: str) -> None:
            if re.match(r" *not ok |ok | {4}# \S+:\d+: | {4}# ended|.*(FAILED|Expected)", line):
                print(line.rstrip(), flush=True)

        run = vm.run(job, seconds, show)
        log = BUILD / f"{log_name}-{self.name}.log"
        log.write_text(run.console + run.output)
        verdict = judge(run, suites)
        if verdict.failures:
            print(f"revfs: the guest's whole log is in {log}")
        return run, verdict


def finish(verdict: Verdict) -> int:
    for failure in verdict.failures:
        print(failure)
    print(verdict.summary())
    return 1 if verdict.failures or not verdict.passed else 0
