# SPDX-License-Identifier: GPL-2.0
"""Boot a QEMU guest from an initramfs made on the spot, always with a time limit."""

import base64
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
TOP = SCRIPTS.parent
BUILD = Path(os.environ.get("BUILD") or TOP / "build").resolve()
QEMU = "qemu-system-x86_64"
# Libraries that a program loads by itself, and that ldd therefore does not show.
LOADED_LATER = {"revfsctl": "libmicrohttpd.so.12", "umockdev-run": "libumockdev-preload.so.0"}
# In the job of Guest.interact(), this prints the host's piped standard input. The guest asks for
# each piece, since a serial port drops what comes before it is opened or while nobody reads.
READ_INPUT = """{
	stty -echo <&4
	while printf '?' >&4 && read -r piece <&4 && [ -n "$piece" ]; do
		echo "$piece" | base64 -d
	done
} 4<>/dev/ttyS1"""


@dataclass
class Board:
    """An emulated machine. Its second port, which takes the job's output, is chardev "out"."""

    command: list[str]
    kernel_args: list[str]
    second_port: list[str]


# On a busy host the timer can miss the deadline of the test at boot, which would be a panic.
PC_PORTS = ["console=ttyS0", "no_timer_check"], ["-serial", "chardev:out"]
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
    done = subprocess.run([SCRIPTS / name, *args], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          text=True, check=False)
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
    qemu_status: int = 0  # QEMU's own exit status, or minus the signal that ended it
    log: Path | None = None  # all of this, in a file that no other boot writes

    def ending(self) -> str:
        """How QEMU ended. After a kernel panic, as after any reboot, it exits with 0."""
        if self.qemu_status >= 0:
            how = f"exited with status {self.qemu_status}"
        else:
            how = f"was ended by signal {-self.qemu_status} ({signal.strsignal(-self.qemu_status)})"
        return f"QEMU {how}" + " at the time limit" * self.timed_out

    def evidence(self) -> str:
        return f"{self.ending()}; the guest's whole log is in {self.log}"

    def hit_stale_breakpoint(self) -> bool:
        """While a kernel patches its own code, QEMU 7.2 now and then runs the old bytes.

        Only a run with nothing wrong before that deserves another try.
        """
        before, crash, _ = self.console.partition("int3: 0000")
        return (bool(crash) and self.status is None
                and not re.search(r"not ok |WARNING:|BUG[: ]|INFO: ", before + self.output))


def read_log(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def in_option(path: Path) -> str:
    """A comma would end the value of one of QEMU's options."""
    return str(path).replace(",", ",,")


def qemu_status(returncode: int, messages: str) -> int:
    """QEMU's own end, from the status of timeout(1) and from QEMU's standard error.

    timeout either dies of the signal that killed QEMU, or exits with 128 plus its number. QEMU
    catches SIGHUP, SIGINT and SIGTERM and then exits with 0, so only its message tells of those.
    """
    if returncode > 128:
        return 128 - returncode
    caught = re.search(r"terminating on signal (\d+)", messages)
    return -int(caught[1]) if caught and not returncode else returncode


def feed(port: socket.socket, source: int) -> None:
    """Answer each "?" from READ_INPUT with a line of base64, which is empty at the end."""
    with port, suppress(ConnectionError):
        while asked := port.recv(1):
            if asked == b"?":
                port.sendall(base64.b64encode(os.read(source, 2048)) + b"\n")


class Guest:
    """The files of a guest, and the means to boot it. Use it in a with statement."""

    def __init__(self, kernel_dir: Path, cpus: int, memory_mb: int = 2048,
                 emulate: bool = False, arch: str = "x86_64") -> None:
        self.board = BOARDS[arch]
        self.image = kernel_dir / "vmlinuz"
        self.label = "guest"  # how the names of its logs start
        self.cpus = cpus
        self.memory_mb = memory_mb
        self.emulated = emulate or arch != "x86_64" or not kvm_works(self.image)
        # Nothing uses the 512 legacy ptys, and making them takes seconds under the checkers.
        self.kernel_args = [*self.board.kernel_args, "panic=-1", "pty.legacy_count=0"]
        if self.emulated:
            # The emulator translates a program again at each new address, and which code collides
            # in its caches depends on where the kernel lies.
            self.kernel_args += ["norandmaps", "nokaslr"]
        self.qemu_args: list[str] = []
        self.work = Path(tempfile.mkdtemp(prefix="revfs-guest-"))
        self.root = self.work / "root"
        for name in ("bin", "dev", "etc", "mnt", "modules", "proc", "root", "run", "sys", "tmp"):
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

    def add_libraries(self, program: str | Path) -> None:
        ldd = subprocess.run(["ldd", program], capture_output=True, text=True, check=False)
        for library in re.findall(r"(/\S+) \(0x", ldd.stdout):
            self.add_file(Path(library), library)

    def add_program(self, program: str | Path, dest: str = "") -> None:
        """Copy a host program, by path or name, with its libraries.

        The guest's shell prefers busybox's program of that name, unless it is given the path.
        """
        found = shutil.which(program, path=f"/usr/bin:/bin:/usr/sbin:/sbin:{os.environ['PATH']}")
        if not found:
            sys.exit(f"revfs: the guest needs {program}, which is not installed")
        self.add_file(Path(found), dest or f"/usr/bin/{Path(program).name}")
        self.add_libraries(found)
        if name := LOADED_LATER.get(Path(program).name):
            path = subprocess.run(["gcc", f"-print-file-name={name}"], capture_output=True,
                                  text=True, check=True).stdout.strip()
            self.add_file(Path(path), os.path.normpath(path))
            self.add_libraries(path)

    def _command(self, job: str, seconds: float, console: str, out: str) -> list[str]:
        """console and out are QEMU's -chardev options for the two ports, without an id."""
        (self.root / "job").write_text(job + "\n")
        self.root.chmod(0o755)
        names = "\0".join([".", *(str(p.relative_to(self.root)) for p in self.root.rglob("*"))])
        with (self.work / "initrd").open("wb") as initrd:
            subprocess.run(["cpio", "-o0", "-H", "newc", "-R", "0:0", "--quiet"], cwd=self.root,
                           input=names.encode(), stdout=initrd, check=True)
        machine = ([*self.board.command, "-accel", "tcg,thread=multi"] if self.emulated
                   else [QEMU, "-accel", "kvm", "-cpu", "host"])
        # timeout(1) ends the guest even if this process is killed.
        return ["timeout", "--foreground", "--preserve-status", "-k", "5", str(seconds),
                *machine, "-smp", str(self.cpus), "-m", str(self.memory_mb),
                "-nodefaults", "-no-reboot", "-display", "none",
                "-kernel", str(self.image), "-initrd", str(self.work / "initrd"),
                "-append", " ".join(self.kernel_args),
                "-chardev", f"{console},id=console", "-chardev", f"{out},id=out",
                "-serial", "chardev:console", *self.board.second_port, *self.qemu_args]

    def _new_log(self) -> Path:
        """QEMU writes the console straight to this file, so it is kept even if we are killed."""
        folder = BUILD / "logs"
        folder.mkdir(parents=True, exist_ok=True)
        prefix = f"{self.label}-{self.image.parent.name}-{time.strftime('%Y%m%d-%H%M%S')}-"
        descriptor, name = tempfile.mkstemp(".log", prefix, folder)
        os.fchmod(descriptor, 0o644)
        os.close(descriptor)
        for stale in ("output", "messages"):
            (self.work / stale).unlink(missing_ok=True)
        return Path(name)

    def _finish(self, log: Path, returncode: int, deadline: float) -> Run:
        """Gather what a boot has left, and add the rest of it to the console in the log."""
        output, messages = read_log(self.work / "output"), read_log(self.work / "messages")
        end = re.search(r"\nrevfs-guest: exit (\d+)\n\Z", output)
        done = Run(read_log(log), output[:end.start()] if end else output,
                   int(end[1]) if end else None, time.monotonic() >= deadline,
                   qemu_status(returncode, messages), log)
        with log.open("a") as file:
            file.write(f"\n{output}\n{messages}revfs: {done.ending()}\n")
        sys.stderr.write(messages)
        return done

    def run(self, job: str, seconds: float,
            on_line: Callable[[str], None] = lambda _: None) -> Run:
        """Run a shell script under "sh -e". on_line sees both ports' lines as they come."""
        done = self._boot(job, seconds, on_line)
        for _ in range(2):
            if self.emulated and done.hit_stale_breakpoint():
                print(f"revfs: the emulator ran a stale breakpoint, as {done.log} shows;"
                      " booting again", file=sys.stderr)
                done = self._boot(job, seconds, on_line)
        return done

    def _boot(self, job: str, seconds: float, on_line: Callable[[str], None]) -> Run:
        log, output = self._new_log(), self.work / "output"
        command = self._command(job, seconds, f"file,path={in_option(log)}",
                                f"file,path={in_option(output)}")
        deadline = time.monotonic() + seconds
        seen = {log: 0, output: 0}
        with (self.work / "messages").open("w") as messages:
            qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=messages)
        try:
            running = True
            while running:
                time.sleep(0.3)
                running = qemu.poll() is None
                for port, count in seen.items():
                    lines = read_log(port).split("\n")[:-1]
                    for line in lines[count:]:
                        on_line(line)
                    seen[port] = len(lines)
        finally:
            qemu.terminate()
            done = self._finish(log, qemu.wait(), deadline)
        return done

    def interact(self, job: str, seconds: float) -> Run:
        """Run a script with the console on standard output.

        A terminal on standard input types on the console. Any other input is for READ_INPUT.
        """
        log, typed = self._new_log(), sys.stdin.isatty()
        ours, port = socket.socketpair()
        command = self._command(
            job, seconds, f"stdio,signal=off,mux=on,logfile={in_option(log)}",
            f"socket,fd={port.fileno()},logfile={in_option(self.work / 'output')}")
        threading.Thread(target=feed, args=(ours, sys.stdin.fileno()), daemon=True).start()
        deadline = time.monotonic() + seconds
        with port, (self.work / "messages").open("w") as messages:
            qemu = subprocess.Popen(command, stdin=None if typed else subprocess.DEVNULL,
                                    stderr=messages, pass_fds=[port.fileno()])
        try:
            qemu.wait()
        finally:
            qemu.terminate()
            done = self._finish(log, qemu.wait(), deadline)
        return done
