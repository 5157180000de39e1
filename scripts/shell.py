# SPDX-License-Identifier: GPL-2.0
"""make shell: a guest with revfs mounted, and perhaps a provider of the user's loaded."""

import argparse
import sys
from pathlib import Path

import guest
import testbed

# Only the user's shell goes into /mnt, so that it can leave again and unload revfs.
JOB = """
exec >/dev/console 2>&1
insmod /modules/revfs.ko
mount -t revfs none /mnt
for module in {providers}; do insmod "/modules/$module" || :; done
ip link set lo up
mkdir -p /etc
echo 127.0.0.1 localhost >/etc/hosts
"""
TYPED = """
echo "A private tree is on /mnt. Mount a provider's with: mount -t revfs -o tree=NAME none DIR"
echo "Mount the common tree with: mount -t revfs -o common none /sys/fs/revfs"
echo "Leave with 'exit', or Ctrl-A then X. The guest ends by itself after {minutes} minutes."
(cd /mnt; exec setsid -c sh -i </dev/ttyS0 >/dev/ttyS0 2>&1 3>&-) || :
"""
# As a script, so that no command can read the text that follows it. Not a pipeline, which
# after an "exit" would wait for the end of the input.
PIPED = f"""
stty -onlcr </dev/console
mkfifo /dev/piped
{guest.READ_INPUT} >/dev/piped &
(cd /mnt; exec sh /dev/piped </dev/null 3>&-)
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="6.12")
    parser.add_argument("--debug", action="store_true", help="use the lockdep and KASAN kernel")
    parser.add_argument("--minutes", type=int, default=120)
    parser.add_argument("module", nargs="*", type=Path, help="a folder with a Kbuild or Makefile")
    args = parser.parse_args()

    guest.helper("need.sh", "vm", "shell")
    kernel = guest.kernel("debug" if args.debug else "stock", args.kernel)
    print(f"revfs: building the modules for {kernel.name}", file=sys.stderr)
    modules = guest.build_modules(kernel, args.module)
    testbed.make("tools")
    with guest.Guest(kernel, guest.host_cpus()) as vm:
        vm.add_modules(modules)
        for program in ["tools/revfsctl", "samples/fake-device.sh"]:
            vm.add_program(guest.TOP / program)
        for program in ["lspci", "sensors", "setfattr"]:
            vm.add_program(program)
        vm.kernel_args.append("loglevel=5")
        vm.label = "shell"
        job = JOB.format(providers=" ".join(m.name for m in modules[1:]))
        job += TYPED.format(minutes=args.minutes) if sys.stdin.isatty() else PIPED
        run = vm.interact(job, 60 * args.minutes)
    # Ctrl-A X also ends a guest before its job, with no fault of the kernel's or of QEMU's.
    if run.timed_out or run.qemu_status or "Kernel panic" in run.console:
        sys.exit(f"revfs: {run.evidence()}")
    return run.status or 0


if __name__ == "__main__":
    sys.exit(main())
