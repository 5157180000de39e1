# SPDX-License-Identifier: GPL-2.0
"""The samples for pytest and Go, and Debian's upowerd, on a fake machine in a guest."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

import guest
import testbed
from runtests import STOCK_KERNELS

SAMPLE = guest.TOP / "samples/hotplug"
KERNEL = os.environ.get("KERNEL", "6.12")
# What pytest and pyudev import, of Debian's packages.
PACKAGES = ["pytest", "_pytest", "py", "py.py", "pluggy", "iniconfig", "attr", "attrs", "packaging",
            "pyudev", "six.py"]
BUS = """<busconfig><listen>unix:path=/run/bus</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""
BATTERY = """{"path": "/devices/platform/bat/power_supply/BAT0", "subsystem": "power_supply",
"attributes": {"type": "Battery", "present": 1, "status": "Discharging", "power_now": 10000000,
"energy_full": 50000000, "energy_full_design": 50000000, "energy_now": 40000000,
"voltage_now": 12000000}}"""
# By itself, upowerd reads a battery only every 30 seconds, and so could not pass all the rounds.
UPOWER = r"""
export DBUS_SYSTEM_BUS_ADDRESS=unix:path=/run/bus
dbus-daemon --config-file=/bus.conf --fork
upowerd &
until upower -d 2>/dev/null | grep -q 'percentage: *80%'; do sleep 1; done
: >/run/changes
upower --monitor-detail >/run/changes &
until grep -q Monitoring /run/changes; do sleep .1; done
for percent in 40 20 2; do
	echo $((percent * 500000)) >$REVFS_CONTROL/class/power_supply/BAT0/energy_now
	read -r start _ </proc/uptime
	udevadm trigger -c change
	timeout 20 sh -c "until grep -q 'percentage: *$percent%' /run/changes; do sleep .05; done"
	read -r end _ </proc/uptime
	echo "upowerd has $percent% from $start to $end"
done
"""
JOB = f"""
insmod /modules/revfs.ko unprivileged=1
echo root:x:0:0::/root:/bin/sh >/etc/passwd
echo '{BUS}' >/bus.conf
echo '{BATTERY}' >/battery.json
cd /sample
as_user='/usr/bin/setpriv --reuid=1000 --regid=1000 --clear-groups'
$as_user revfsctl run machine.json -- python3 -m pytest -q --color=no -p no:cacheprovider || true
revfsctl run machine.json -- hotplug.test -test.v || true
revfsctl run /battery.json -- sh -e <<'END' || true
{UPOWER}
END
"""


def add_python(vm):
    library = Path("/usr/lib") / Path("/usr/bin/python3").resolve().name
    unused = shutil.ignore_patterns("test", "config-*", "lib2to3", "ensurepip", "pydoc_data",
                                    "distutils", "*.opt-?.pyc", "sitecustomize.py")
    vm.add_program("/usr/bin/python3")
    shutil.copytree(library, vm.root / library.relative_to("/"), ignore=unused)
    for module in library.glob("lib-dynload/_ctypes.*"):
        vm.add_libraries(module)
    for name in PACKAGES:
        source = Path("/usr/lib/python3/dist-packages", name)
        if source.is_dir():
            shutil.copytree(source, vm.root / source.relative_to("/"))
        elif source.exists():
            vm.add_file(source, str(source))
    # pyudev asks ldconfig where libudev is.
    vm.add_program("ldconfig", "/sbin/ldconfig")
    vm.add_file(Path("/etc/ld.so.cache"), "/etc/ld.so.cache")


@unittest.skipUnless(shutil.which("apt-get"), "the guest is given Debian's Python")
class Clients(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        guest.helper("need.sh", "clients")
        bed = testbed.Testbed("stock" if KERNEL in STOCK_KERNELS else "debug", KERNEL)
        with bed.guest(cpus=1) as vm:
            vm.kernel_args += testbed.QUICK_ARGS
            subprocess.run(["go", "test", "-c", "-o", vm.root / "usr/bin/hotplug.test",
                            SAMPLE / "hotplug_test.go"], check=True,
                           env=os.environ | {"CGO_ENABLED": "0"})
            for program in "/usr/libexec/upowerd", "upower", "dbus-daemon", "udevadm", "setpriv":
                vm.add_program(program)
            vm.add_file(Path("/etc/UPower/UPower.conf"), "/etc/UPower/UPower.conf")
            shutil.copytree(SAMPLE, vm.root / "sample")
            add_python(vm)
            run = vm.run(JOB, 600)
        cls.output, cls.all = run.output, run.console[-3000:] + run.output

    def test_pyudev_sees_a_port_come_change_and_go(self):
        self.assertRegex(self.output, r"(?m)^2 passed", self.all)

    def test_a_static_go_program_hears_the_kernels_events(self):
        self.assertIn("--- PASS: TestThePortIsWholeWhenItIsAnnounced", self.output, self.all)

    def test_upowerd_learns_of_a_drained_battery_from_the_event(self):
        self.assertIn("upowerd has 2% ", self.output, self.all)
