# SPDX-License-Identifier: GPL-2.0
"""Build what the suite needs and run it: in a guest, or on this machine for a bundle."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import guest
from guest import BUILD, TOP, Guest

from . import host
from .catalog import WORKLOADS
from .collect import collect
from .results import Run

SUITE = TOP / "bench/suite"
HARNESS = BUILD / "bench/revfs-bench"
SERVER = BUILD / "bench/revfs-bench-server"
KERNEL_TROUBLE = re.compile(r"WARNING:|BUG:|Oops|Kernel panic|Out of memory|invoked oom-killer")


@dataclass
class Job:
    method: str
    workloads: list[str]
    scale: str
    profile: str
    out: Path
    in_turn: bool = False
    brief: bool = False  # without the contestant that the one screen and the model do not use

    def environment(self, modules: Path, mount: Path, emulated: bool) -> dict[str, str]:
        return {"MODULES": str(modules), "MNT": str(mount), "METHOD": self.method,
                "SCALE": self.scale, "EMULATED": str(int(emulated)), "PROFILE": self.profile,
                "IN_TURN": str(int(self.in_turn)), "BRIEF": str(int(self.brief))}

    def installed_programs(self) -> list[str]:
        """Each is also a job of need.sh."""
        names = [name for workload in self.workloads for name in WORKLOADS[workload].programs]
        return names + ["perf"] * (self.profile == "perf")

    def built_programs(self) -> list[Path]:
        programs = [make(HARNESS)]
        if "served" in self.workloads:
            programs.append(make(SERVER))
        if {"dump", "load", "run", "export"} & set(self.workloads):
            guest.helper("need.sh", "tools")
            make("tools")
            programs.append(TOP / "tools/revfsctl")
        return programs


def make(target: str | Path) -> Path:
    if subprocess.call(["make", "-s", "-C", TOP, f"BUILD={BUILD}", target],
                       env={**os.environ, "MAKEFLAGS": ""}):
        sys.exit(f"revfs: cannot build {target}")
    return Path(target)


@cache
def build_modules(kdir: Path, name: str) -> list[Path]:
    print("bench: building the modules", file=sys.stderr)
    built = guest.helper("modules.sh", kdir, BUILD / name, TOP / "bench/yardstick",
                         TOP / "bench/ladder")
    return [BUILD / name / "revfs.ko", *map(Path, built.splitlines())]


def new_run(job: Job, kernel: str, cpus: int, machine: str) -> Run:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    run = Run(job.method, job.scale, kernel, cpus, machine,
              model[1] if model else platform.machine(), guest.host_cpus(), in_turn=job.in_turn)
    if job.method == "timed" and not job.profile:
        run.transfer_ns, run.host_sysfs_us = host.transfer_ns(HARNESS), host.sysfs_us(HARNESS)
    return run


def installed(job: str) -> bool:
    """Like need.sh, for tools that the benchmark can do without."""
    return not subprocess.call([guest.SCRIPTS / "need.sh", job])


def plugin_option(out: Path) -> list[str]:
    plugin, counts = (str(path).replace(",", ",,") for path in (BUILD / "bench/count.so", out))
    return ["-plugin", f"{plugin},out={counts}"]


def plugin_objection() -> str:
    """Why this QEMU cannot count, or nothing if it can."""
    if not installed("vm"):
        return "the tools for a guest are missing"
    try:
        make(BUILD / "bench/count.so")
    except SystemExit:
        return "the counting plugin does not build"
    probe = subprocess.run([guest.QEMU, "-accel", "tcg", "-nodefaults", "-display", "none", "-S",
                            "-monitor", "stdio", *plugin_option(Path(os.devnull))],
                           input="quit\n", capture_output=True, text=True, timeout=60, check=False)
    return f"QEMU cannot count: {' '.join(probe.stderr.split())}" if probe.returncode else ""


def furnish(machine: Guest, job: Job, kernel: Path) -> None:
    machine.add_modules(build_modules(kernel / "build", kernel.name))
    if "served" in job.workloads and (kernel / "fuse.ko").exists():
        machine.add_modules([kernel / "fuse.ko"])
    for program in [*map(str, job.built_programs()), *job.installed_programs()]:
        machine.add_program(program)
    for script in SUITE.glob("*.sh"):
        machine.add_file(script, f"/suite/{script.name}")
    # Programs lie at the same addresses in every run, under KVM too.
    machine.kernel_args += ["loglevel=5", "norandmaps"]
    if job.method == "counted":
        machine.qemu_args += plugin_option(machine.work / "counts")
        # Dozens of vCPUs on a few cores stand still for long, and that is no lockup.
        machine.kernel_args += ["nowatchdog", "rcupdate.rcu_cpu_stall_suppress=1"]


def show_progress(line: str) -> None:
    if line.startswith("bench: "):
        print(line.rstrip(), file=sys.stderr)


def check(done: guest.Run, log: Path) -> None:
    log.write_text(done.console)
    if done.status != 0 or done.qemu_status or KERNEL_TROUBLE.search(done.console):
        print(*done.console.splitlines()[-30:], sep="\n", file=sys.stderr)
        what = "ran out of time" if done.timed_out else "failed"
        sys.exit(f"revfs: the benchmark's guest {what}; {done.evidence()}")


def in_guest(job: Job, kernel_spec: str, cpus: int) -> Run:
    guest.helper("need.sh", "vm", *job.installed_programs())
    kernel = guest.kernel("lockstat" if job.profile == "locks" else "stock", kernel_spec)
    published = job.scale == "published"
    memory_mb = 3072 + cpus * (1024 if published and "cold" in job.workloads else 16)
    with Guest(kernel, cpus, memory_mb, emulate=job.method == "counted") as machine:
        machine.label = "bench"
        furnish(machine, job, kernel)
        print(f"bench: booting {cpus} vCPUs", file=sys.stderr)
        settings = job.environment(Path("/modules"), Path("/m"), machine.emulated)
        command = shlex.join(["env", *(f"{name}={text}" for name, text in settings.items()),
                              "/suite/run.sh", *job.workloads])
        seconds = 600 * (1 + len(job.workloads)) * (30 if published else 1)
        done = machine.run(f"uname -r; mkdir /m; {command}", seconds, show_progress)
        check(done, job.out / "console.log")
        run = new_run(job, done.output.split()[0], cpus, "emulated" if machine.emulated else "kvm")
        plugin = (machine.work / "counts").read_text() if job.method == "counted" else ""
    collect(run, done.output, plugin, job.out)
    return run


def check_this_machine(job: Job, kdir: Path) -> None:
    if os.geteuid():
        sys.exit("revfs: the benchmark loads modules and mounts, so it needs root")
    if not (kdir / "Makefile").exists():
        sys.exit(f"revfs: no kernel headers in {kdir}; install linux-headers-{platform.release()}"
                 " (apt) or kernel-devel (dnf), or set KDIR")
    if job.profile == "locks" and not Path("/proc/lock_stat").exists():
        sys.exit("revfs: this kernel was built without CONFIG_LOCK_STAT")
    for program in ["make", "gcc", "unshare", *job.installed_programs()]:
        if not shutil.which(program):
            sys.exit(f"revfs: the benchmark needs {program}, which is not installed")


def on_this_machine(job: Job) -> Run:
    """Load the modules into the running kernel. Only a bundle does this."""
    kdir = Path(os.environ.get("KDIR") or f"/lib/modules/{platform.release()}/build")
    check_this_machine(job, kdir)
    with tempfile.TemporaryDirectory(prefix="revfs-") as name:
        files, mount = Path(name), Path(name) / "m"
        mount.mkdir()
        for file in [*build_modules(kdir, platform.release()), *job.built_programs()]:
            (files / file.name).symlink_to(file)
        settings = {**os.environ, **job.environment(files, mount, emulated=False), "LC_ALL": "C",
                    "PATH": f"{files}:{os.environ['PATH']}:/usr/sbin:/sbin"}
        # The mounts stay in a namespace of their own.
        done = subprocess.run(["unshare", "-m", SUITE / "run.sh", *job.workloads], env=settings,
                              stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit("revfs: the benchmark failed")
    run = new_run(job, platform.release(), guest.host_cpus(), "native")
    collect(run, done.stdout, "", job.out)
    return run
