# SPDX-License-Identifier: GPL-2.0
"""Drivers with REVFS_OPTIONAL, built from a copy of the headers alone, with and without revfs."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import testbed
from guest import TOP
from runtests import STOCK_KERNELS
from verdict import judge

KERNEL = os.environ.get("KERNEL", "6.12")
JOB = r"""
set -x
parameters=/sys/module/revfs_optional/parameters
queues=/sys/module/wirenic/parameters/queues
c=/sys/fs/revfs

# Without revfs. Even an asynchronous removal is finished.
insmod /new/wirenic.ko; echo 8 >$queues; echo 1 >$queues
insmod /new/revfs_optional.ko; echo >$parameters/cycle
test $(cat $parameters/freed_in_time) = 1

# revfs comes later. It is pinned only by a driver that has begun to use it.
insmod /modules/revfs.ko; echo 2 >$queues; rmmod revfs
insmod /modules/revfs.ko; echo >$parameters/cycle
for count in 3 4; do echo >$parameters/cycle; test $(cat $parameters/freed_in_time) = $count; done
rmmod revfs && exit 1
mount -t revfs -o tree=optional none /mnt
test "$(cat /mnt/thing/number /mnt/thing/callback /mnt/thing/value | xargs)" = '42 42 42'
umount /mnt; rmmod wirenic revfs_optional
insmod /new/revfs_optional.ko fail=1 && exit 1
rmmod revfs

# revfs comes first.
insmod /modules/revfs.ko; insmod /new/wirenic.ko
rmmod revfs && exit 1
mount -t revfs -o common none $c
echo 6 >$queues; test -d $c/wire1/queue5; echo 5 >$queues; test ! -d $c/wire1/queue5
while [ $(cat $c/wire1/queue4/packets) = 0 ]; do sleep 0.1; done
revfsctl metrics $c
rmmod wirenic

# Its descriptors are shorter than revfs's.
insmod /old/wirenic.ko; echo 8 >$queues
test -z "$(ls $c)"
umount $c; rmmod revfs wirenic
"""


def build(kernel, folder, shorter):
    """The sample as its Kbuild says, and a driver that makes more sorts of call."""
    shutil.copytree(TOP / "samples/wirenic", folder)
    shutil.copytree(TOP / "include", folder / "revfs/include")
    shutil.copy(TOP / "selftests/modules/revfs_optional.c", folder)
    with (folder / "Kbuild").open("a") as kbuild:
        kbuild.write("obj-m += revfs_optional.o\n")
    if shorter:
        header = folder / "revfs/include/linux/revfs_class.h"
        text, count = re.subn(r"\tconst struct revfs_field \*fields;\n};", "};", header.read_text())
        assert count == 1
        header.write_text(text)
    arguments = kernel / "build/make-arguments"
    done = testbed.capture("make", "-s", "-C", kernel / "build", f"M={folder}", "KCFLAGS=-g0",
                           *(arguments.read_text().splitlines() if arguments.exists() else []))
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return folder.glob("*.ko")


class Optional(unittest.TestCase):
    def try_on(self, flavour, modversions):
        bed = testbed.Testbed(flavour, KERNEL)
        config = (bed.kernel / "build/.config").read_text()
        self.assertEqual("CONFIG_MODVERSIONS=y" in config, modversions)
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with bed.guest(cpus=1, memory_mb=testbed.MEMORY_MB) as vm:
            for age in ("new", "old"):
                for module in build(bed.kernel, scratch / age, age == "old"):
                    vm.add_file(module, f"/{age}/{module.name}")
            run = vm.run(JOB + testbed.FIND_LEAKS, 600)
        self.assertEqual(judge(run, []).failures, [], run.console)
        self.assertEqual(run.console.count("revfs: wirenic publishes nothing"), 1)
        port = '{path="wire1",interface="wire1",module="wirenic"'
        for line in [f'wirenic_port_info{port},firmware="1.2"}} 1\n',
                     f"wirenic_port_temperature_celsius{port}}} 41.5625\n",
                     f"wirenic_port_rx_packets_total{port}}} ",
                     f"wirenic_port_poll_time_seconds_sum{port}}} 0.",
                     'wirenic_queue_drops_total{path="wire1/queue4",queue="4",interface="wire1",'
                     'module="wirenic",cause="checksum"} 0\n', 'revfs_up{path="wire1"} 1\n']:
            self.assertIn("\n" + line, run.output)

    def test_on_a_kernel_without_symbol_versions(self):
        self.try_on("debug", False)

    @unittest.skipUnless(KERNEL in STOCK_KERNELS, "Debian has no such kernel")
    def test_on_debians_kernel_which_has_them(self):
        self.try_on("stock", True)

    def test_every_export_has_a_wrapper(self):
        exports = {name for path in TOP.glob("src/*/*.c") if path.name != "probes.c"
                   for name in re.findall(r"EXPORT_SYMBOL_GPL\((\w+)\)", path.read_text())}
        calls = re.findall(r"\tCALL\(.+?, (\w*revfs_\w+),",
                           (TOP / "include/linux/revfs_calls.h").read_text())
        self.assertEqual(set(calls), exports - {"revfs_connector"})
