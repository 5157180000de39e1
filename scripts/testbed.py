# SPDX-License-Identifier: GPL-2.0
"""A guest with revfs, its test modules, the selftests and the programs that they run."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import guest
from guest import BUILD, TOP, Guest, Run
from verdict import Verdict, judge

PROGRAMS = ["cp", "tar", "rsync", "tail", "lscpu", "lstopo-no-graphics", "udevadm", "lspci",
            "setpci", "setfattr", "umockdev-record", "umockdev-run", "lsblk", "lsusb", "sensors",
            "ip", "crun", "setpriv"]
# No more than the tests need: each kmemleak scan reads KASAN's shadow of all of it.
MEMORY_MB = 1024
# For Debian's kernel. Zeroing each allocation, and the mitigations, are costly to emulate and
# check nothing.
QUICK_ARGS = ["init_on_alloc=0", "mitigations=off"]
WORTH_SHOWING = re.compile(r" *not ok |ok | {4}# (\S+:\d+: |ended|step)|.*(FAILED|Expected)")

# failslab passes over GFP_KERNEL by default, and dumps the stack at each fault.
LOAD = """
if cd /sys/kernel/debug/failslab && echo 0 >ignore-gfp-wait; then echo 0 >verbose; fi 2>/dev/null
cd /
insmod /modules/revfs.ko; insmod /modules/revfs_puppet.ko
[ ! -e /sys/kernel/debug/kcsan ] || echo on >/sys/kernel/debug/kcsan
"""
# kmemleak reports an object only when two scans agree and it is five seconds old.
FIND_LEAKS = """
if [ -e /sys/kernel/debug/kmemleak ]; then
	echo scan >/sys/kernel/debug/kmemleak; sleep 5; echo scan >/sys/kernel/debug/kmemleak
	cat /sys/kernel/debug/kmemleak
fi
"""
UNLOAD = "rmmod revfs_puppet revfs" + FIND_LEAKS


def say(line: str) -> None:
    """In one write, so that the lines of guests that run side by side stay whole."""
    print(line + "\n", end="", flush=True)


def kunit_suites() -> list[str]:
    return sorted(f"revfs_{path.stem.removesuffix('_test')}"
                  for path in (TOP / "kunit").glob("*_test.c"))


@cache
def selftest_suites(folder: str = "*") -> list[str]:
    return sorted(path.stem for path in (TOP / "selftests").glob(f"{folder}/*.c")
                  if re.search(r"^TEST\(", path.read_text(), re.MULTILINE))


def needs_stock(name: str) -> bool:
    """Whether a suite or case is for Debian's own kernel."""
    return name.startswith("stock")


def ordinary_suites() -> list[str]:
    """The selftests that need no boot of their own."""
    return [name for name in selftest_suites() if name != "lockdown" and not needs_stock(name)]


def outside_make() -> dict[str, str]:
    """The environment, without what a parent make passes down."""
    return {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}


def capture(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True,
                          env=outside_make() | environment, check=False)


def make(*targets: str | Path) -> None:
    command = ["make", "-s", f"-j{guest.host_cpus()}", "-C", str(TOP), f"BUILD={BUILD}"]
    if subprocess.call([*command, *targets], env=outside_make()):
        sys.exit(1)


class Testbed:
    """Builds everything once, for any number of boots of one kernel.

    A flavour that names another processor gets the modules but no programs.
    """

    def __init__(self, flavour: str, kernel: str, args: Sequence[str] = (),
                 variant: str = "") -> None:
        self.arch = flavour if flavour in guest.BOARDS else "x86_64"
        guest.helper("need.sh", "vm", "test", flavour)
        self.kernel = guest.kernel(flavour, kernel)
        self.name = self.kernel.name + variant
        built = json.loads(os.environ.get("REVFS_BUILT", "{}")).get(str(BUILD / self.name))
        self.modules = list(map(Path, built)) if built else self.build(flavour, args, variant)
        self.programs = sorted((BUILD / "bin").iterdir()) if self.arch == "x86_64" else []

    def build(self, flavour: str, args: Sequence[str], variant: str) -> list[Path]:
        print(f"revfs: building the modules and the tests for {self.name}", file=sys.stderr)
        if flavour == "stock":
            # Debian's kernel has no KUnit, and its suites load only these samples.
            folders = [TOP / "samples" / name for name in ("minimal", "nic", "wirenic")]
        else:
            folders = [TOP / "kunit", *sorted(path.parent for path in TOP.glob("samples/*/Kbuild"))]
        modules = guest.build_modules(self.kernel, [TOP / "selftests/modules", *folders], args,
                                      variant)
        if self.arch == "x86_64":
            make("guest-programs")
        return modules

    def environment(self) -> dict[str, str]:
        """Tells a child process that this is built: Kbuild is slow even with nothing to do."""
        return {"REVFS_BUILT": json.dumps({str(BUILD / self.name): list(map(str, self.modules))})}

    def guest(self, cpus: int, memory_mb: int = 2048) -> Guest:
        vm = Guest(self.kernel, cpus, memory_mb, arch=self.arch)
        vm.add_modules(self.modules)
        for program in self.programs:
            # Its libraries would take up much of a small guest's memory.
            if program.name != "revfsctl" or memory_mb >= MEMORY_MB:
                vm.add_program(program)
        return vm

    def equip(self, vm: Guest) -> None:
        """Add what only the selftests use. It is most of the initramfs, and slow to unpack."""
        for program in PROGRAMS:
            vm.add_program(program)
        for path in (TOP / "tools/tests/dumps").iterdir():
            vm.add_file(path, f"/dumps/{path.name}")

    def sign_modules(self, vm: Guest) -> None:
        """With the key that the kernel's build made: lockdown refuses unsigned modules."""
        build = self.kernel / "build"
        digest = re.findall(r'CONFIG_MODULE_SIG_HASH="(.+)"', (build / ".config").read_text())
        for module in (vm.root / "modules").iterdir():
            subprocess.run([build / "scripts/sign-file", *digest, build / "certs/signing_key.pem",
                            build / "certs/signing_key.x509", module], check=True)

    def test(self, label: str, kunit: Sequence[str], selftests: Sequence[str], environment: str,
             seconds: float, kernel_args: Sequence[str] = (), before: str = "",
             after: str = UNLOAD, cpus: int = 0, memory_mb: int = MEMORY_MB,
             programs: Sequence[str] = (), expected: Sequence[str] = ()) -> tuple[Run, Verdict]:
        """Run suites in one boot, showing each as it ends, and judge."""
        def show(line: str) -> None:
            if WORTH_SHOWING.match(line):
                say(f"{label}: {line.rstrip()}")

        job = f"export REVFS_GUEST=1 {environment}\n{LOAD}{before}\n"
        if kunit:
            job += "insmod /modules/revfs_test.ko; rmmod revfs_test\n"
        if selftests:
            job += f"revfs-selftest {' '.join(selftests)}\n"
        with self.guest(cpus or min(max(guest.host_cpus(), 2), 4), memory_mb) as vm:
            vm.label = label
            vm.kernel_args += kernel_args
            if any(name.split(".")[0] in ordinary_suites() for name in selftests):
                self.equip(vm)
            for program in programs:
                vm.add_program(program)
            if any(arg.startswith("lockdown=") for arg in kernel_args):
                self.sign_modules(vm)
            if len(kunit) == 1:
                vm.kernel_args.append(f"kunit.filter_glob={kunit[0]}")
            say(f"revfs: {label} on {self.name}, {'emulated' if vm.emulated else 'with KVM'}")
            run = vm.run(job + after, seconds, show)
        verdict = judge(run, [name.split(".")[0] for name in [*kunit, *selftests, *expected]])
        if verdict.failures:
            say(f"revfs: {label}: {run.evidence()}")
        return run, verdict


def finish(verdict: Verdict) -> int:
    for failure in verdict.failures:
        print(failure)
    print(verdict.summary())
    return 1 if verdict.failures or not verdict.passed else 0
