# SPDX-License-Identifier: GPL-2.0
"""make test-install: the packages in a new Debian root, and their modules in a guest."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import guest
from guest import BUILD, TOP, Guest
from verdict import judge

# Without a path, the guest's shell would run its own mount.
JOB = """
test ! -e /sys/module/revfs
echo 'none /mnt revfs size=1m,mode=1777,nofail,X-mount.mkdir 0 0' >/etc/fstab
/usr/bin/mount -a
echo 5 >/mnt/value
revfsctl dump /mnt | grep '^value: 5'
grep 'revfs.*size=1048576' /proc/mounts
/sbin/modprobe minimal
insmod /srv/device/device.ko
mount -t revfs -o tree=minimal none /root
test "$(cat /root/hello/greeting)" = 'the answer is 42'
revfsctl trees | grep '^minimal '
revfsctl metrics /root | grep 'path="hello/answer"} 42'
umount /root /mnt
rmmod device minimal revfs
"""


def install(root: Path) -> bool:
    sources = guest.helper("debian.sh", "apt-sources", "6.1")
    work = root / "srv"
    shutil.copytree(TOP, work / "checkout", ignore=shutil.ignore_patterns(".git", BUILD.name))
    for package in BUILD.glob("deb/*.deb"):
        shutil.copy(package, work)
    log = BUILD / "test-install.log"
    print(f"revfs: installing Debian 12 and the packages in {root}; the log is {log}", flush=True)
    with log.open("w") as out:
        def run(*command: str | Path) -> bool:
            return not subprocess.call(command, stdin=subprocess.DEVNULL, stdout=out, stderr=out)

        if not run("debootstrap", "--variant=minbase", "bookworm", root, sources.split()[2]):
            return False
        (root / "etc/apt/sources.list").write_text(sources + "\n")
        shutil.copy("/etc/hosts", root / "etc")
        # In namespaces of its own, so that no mount and no process outlives it.
        return run("unshare", "--pid", "--fork", "--mount-proc", f"--root={root}",
                   "/srv/checkout/packaging/in-new-root.sh")


def boot(work: Path) -> list[str]:
    with Guest(work, cpus=2) as vm:
        shutil.copytree(work / "guest", vm.root, dirs_exist_ok=True)
        vm.label = "install"
        run = vm.run(JOB, 300)
    failures = judge(run, []).failures
    print(run.console if failures else "", run.output, sep="", end="")
    return [*failures, run.evidence()] if failures else []


def main() -> int:
    if os.geteuid():
        sys.exit("revfs: debootstrap needs root")
    guest.helper("need.sh", "vm", "debootstrap")
    with tempfile.TemporaryDirectory(prefix="revfs-root-", dir="/var/tmp") as folder:
        root = Path(folder)
        root.chmod(0o755)
        failures = boot(root / "srv") if install(root) else ["the install failed; see the log"]
    print("\n".join(failures) or "revfs: the packages install, load and run")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
