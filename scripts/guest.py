# SPDX-License-Identifier: GPL-2.0
"""Boot a QEMU guest from an initramfs made on the spot, always with a time limit."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
TOP = SCRIPTS.parent
BUILD = Path(os.environ.get("BUILD") or TOP / "build").resolve()
QEMU = "qemu-system-x86_64"


@dataclass
class Board:
    """An emulated machine. Its second port, which takes the job's output, is chardev "out"."""

    command: list[str]
    kernel_args: list[str]
    second_port: list[str]


PC_PORTS = ["console=ttyS0"], ["-serial", "chardev:out"]
BOARDS = {
    # Emulated "rep movsb" moves a byte at a time, so keep the guest from choosing it.
    "x86_64": Board([QEMU, "-cpu", "max,-erms,-fsrm"], *PC_PORTS),
    "i386": Board(["qemu-system-i386", "-cpu", "pentium3"], *PC_PORTS),
    "arm64": Board(["qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a57"],
                   ["console=ttyAMA0", "REVFS_PORT=hvc0"],
                   ["-device", "virtio-serial-device", "-device", "virtconsole,chardev=out"]),
}


def helper(name: str, *args: str | Path) -> str:
    """Run one of the shell scripts, which explain their own failures."""
    done = subprocess.run([SCRIPTS / name, *args], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout.strip()


def kernel(flavour: str, spec: str) -> Path:
    """The cache folder of a guest kernel; see kernel.sh."""
    return Path(helper("kernel.sh", flavour, spec))


def build_modules(kernel_dir: Path, folders: Sequence[Path] = (), args: Sequence[str] = (),
                  variant: str = "") -> list[Path]:
    """Build revfs.ko, which comes first in the result, and the modules in some folders."""
    out = BUILD / (kernel_dir.name + variant)
    built = helper("modules.sh", kernel_dir / "build", out, *folders, "--", *args)
    return [out / "revfs.ko", *map(Path, built.splitlines())]


def host_cpus() -> int:
    return len(os.sched_getaffinity(0))


@cache
def kvm_works(image: Path) -> bool:
    """Whether a kernel really starts under KVM: /dev/kvm can open and still run nothing."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    if not re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()):
        return False
    probe = [QEMU, "-accel", "kvm", "-cpu", "host", "-m", "512", "-nodefaults", "-no-reboot",
             "-display", "none", "-serial", "stdio", "-kernel", str(image),
             "-append", "console=ttyS0 panic=-1"]
    try:
        done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=20,
                              check=False)
    except subprocess.TimeoutExpired:
        return False
    return b"Linux version" in done.stdout


@dataclass
class Run:
    """What a guest left behind."""

    console: str  # the kernel's log and the job's standard error
    output: str  # the job's standard output
    status: int | None  # the job's exit status; None if it never ended
    timed_out: bool = False

    def hit_stale_breakpoint(self) -> bool:
        """While a kernel patches its own code, QEMU 7.2 now and then runs the old bytes.

        Only a run with nothing wrong before that deserves another try.
        """
        before, crash, _ = self.console.partition("int3: 0000")
        return (bool(crash) and self.status is None
                and not re.search(r"not ok |WARNING:|BUG[: ]|INFO: ", before + self.output))


class Guest:
    """The files of a guest, and the means to boot it. Use it in a with statement."""

    def __init__(self, kernel_dir: Path, cpus: int, memory_mb: int = 2048,
                 emulate: bool = False, arch: str = "x86_64") -> None:
        self.board = BOARDS[arch]
        self.image = kernel_dir / "vmlinuz"
        self.cpus = cpus
        self.memory_mb = memory_mb
        self.emulated = emulate or arch != "x86_64" or not kvm_works(self.image)
        self.kernel_args = [*self.board.kernel_args, "panic=-1"]
        if self.emulated:
            # The emulator translates a program again at each new address, and which code collides
            # in its caches depends on where the kernel lies.
            self.kernel_args += ["norandmaps", "nokaslr"]
        self.qemu_args: list[str] = []
        self.work = Path(tempfile.mkdtemp(prefix="revfs-guest-"))
        self.root = self.work / "root"
        for name in ("bin", "dev", "etc", "mnt", "modules", "proc", "root", "sys", "tmp"):
            (self.root / name).mkdir(parents=True)
        if arch == "x86_64":
            self.add_program("busybox", "/busybox/busybox")
        else:
            self.add_file(kernel_dir / "busybox", "/busybox/busybox")
        (self.root / "bin/sh").symlink_to("/busybox/busybox")
        self.add_file(SCRIPTS / "init.sh", "/init")

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.work)

    def add_file(self, source: Path, dest: str) -> None:
        target = self.root / dest.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            shutil.copy(source, target)

    def add_modules(self, modules: Sequence[Path]) -> None:
        for module in modules:
            self.add_file(module, f"/modules/{module.name}")

    def add_program(self, program: str | Path, dest: str = "") -> None:
        """Copy a host program, by path or name, with its libraries.

        The guest's shell prefers busybox's program of that name, unless it is given the path.
        """
        found = shutil.which(program, path=f"/usr/bin:/bin:/usr/sbin:/sbin:{os.environ['PATH']}")
        if not found:
            sys.exit(f"revfs: the guest needs {program}, which is not installed")
        self.add_file(Path(found), dest or f"/usr/bin/{Path(program).name}")
        ldd = subprocess.run(["ldd", found], capture_output=True, text=True, check=False)
        for library in re.findall(r"(/\S+) \(0x", ldd.stdout):
            self.add_file(Path(library), library)

    def _command(self, job: str, console: str) -> list[str]:
        (self.root / "job").write_text(job + "\n")
        self.root.chmod(0o755)
        names = "\0".join([".", *(str(p.relative_to(self.root)) for p in self.root.rglob("*"))])
        with (self.work / "initrd").open("wb") as initrd:
            subprocess.run(["cpio", "-o0", "-H", "newc", "-R", "0:0", "--quiet"], cwd=self.root,
                           input=names.encode(), stdout=initrd, check=True)
        machine = ([*self.board.command, "-accel", "tcg,thread=multi"] if self.emulated
                   else [QEMU, "-accel", "kvm", "-cpu", "host"])
        return [*machine, "-smp", str(self.cpus), "-m", str(self.memory_mb),
                "-nodefaults", "-no-reboot", "-display", "none",
                "-kernel", str(self.image), "-initrd", str(self.work / "initrd"),
                "-append", " ".join(self.kernel_args),
                "-chardev", f"file,id=out,path={self.work / 'output'}",
                "-serial", console, *self.board.second_port, *self.qemu_args]

    def _read(self, port: str) -> str:
        path = self.work / port
        return path.read_text(errors="replace") if path.exists() else ""

    def run(self, job: str, seconds: float,
            on_line: Callable[[str], None] = lambda _: None) -> Run:
        """Run a shell script under "sh -e". on_line sees both ports' lines as they come."""
        done = self._boot(job, seconds, on_line)
        for _ in range(2):
            if self.emulated and done.hit_stale_breakpoint():
                print("revfs: the emulator ran a stale breakpoint; booting again", file=sys.stderr)
                done = self._boot(job, seconds, on_line)
        return done

    def _boot(self, job: str, seconds: float, on_line: Callable[[str], None]) -> Run:
        for port in ("console", "output"):
            (self.work / port).unlink(missing_ok=True)
        command = self._command(job, f"file:{self.work / 'console'}")
        deadline = time.monotonic() + seconds
        seen = {"console": 0, "output": 0}
        # timeout(1) ends the guest even if this process is killed.
        with subprocess.Popen(["timeout", "--foreground", "-k", "5", str(seconds), *command],
                              stdin=subprocess.DEVNULL) as qemu:
            try:
                running = True
                while running:
                    time.sleep(0.3)
                    running = qemu.poll() is None
                    for port, count in seen.items():
                        lines = self._read(port).split("\n")[:-1]
                        for line in lines[count:]:
                            on_line(line)
                        seen[port] = len(lines)
            finally:
                qemu.terminate()
        output = self._read("output")
        end = re.search(r"\nrevfs-guest: exit (\d+)\n\Z", output)
        return Run(self._read("console"), output[:end.start()] if end else output,
                   int(end[1]) if end else None, time.monotonic() >= deadline)

    def interact(self, job: str, seconds: float) -> int:
        """Run a script with the console on this terminal."""
        self.qemu_args += ["-chardev", "stdio,id=terminal,signal=off,mux=on"]
        return subprocess.call(["timeout", "--foreground", "-k", "5", str(seconds),
                                *self._command(job, "chardev:terminal")])
