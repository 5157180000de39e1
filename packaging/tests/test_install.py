# SPDX-License-Identifier: GPL-2.0
"""make install and make uninstall, into a scratch DESTDIR."""

import configparser
import os
import shutil
import tempfile
import unittest
from pathlib import Path

import guest
import testbed
from guest import TOP


def output(*command):
    done = testbed.capture(*command, PATH=os.environ["PATH"] + ":/usr/sbin:/sbin")
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


class Install(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.scratch / "a root"
        self.checkout = self.scratch / "checkout"
        kernel = guest.kernel("debug", os.environ.get("KERNEL", "6.12"))
        self.kdir = kernel / "build"
        self.release = (self.kdir / "include/config/kernel.release").read_text().strip()
        self.modules = self.root / "lib/modules" / self.release
        built = guest.build_modules(kernel)[0]
        tool = guest.BUILD / "bin/revfsctl"
        output("make", "-C", TOP, f"BUILD={guest.BUILD}", tool)
        for folder in ("Documentation", "include", "packaging", "samples", "tools"):
            shutil.copytree(TOP / folder, self.checkout / folder)
        for file in (TOP / "Makefile", built, built.with_name("Module.symvers")):
            shutil.copy(file, self.checkout)
        shutil.copy(tool, self.checkout / "tools")
        self.make("install")

    def make(self, target):
        """With the module and the tool as they are: building them is tested elsewhere."""
        output("make", "-C", self.checkout, "-o", "all", "-o", "tools", target,
               f"DESTDIR={self.root}", "PREFIX=/opt", f"KDIR={self.kdir}")

    def test_the_filesystem_type_leads_to_the_module_and_versions_agree(self):
        version = (TOP / "VERSION").read_text()
        self.assertEqual(output("modinfo", "-b", self.root, "-k", self.release, "-F", "version",
                                "fs-revfs"), version)
        self.assertEqual(output(self.root / "opt/bin/revfsctl", "--version"), f"revfsctl {version}")
        self.assertEqual(output("bash", "-c", '. "$0"; echo $PACKAGE_VERSION', TOP / "dkms.conf"),
                         version)

    def test_samples_build_outside_with_only_what_was_installed(self):
        kit = shutil.move(self.modules / "revfs", self.scratch)  # Kbuild takes no spaces
        samples = [path.parent for path in TOP.glob("samples/*/Kbuild")]
        self.assertGreaterEqual(len(samples), 3)
        for sample in samples:
            copy = shutil.copytree(sample, self.scratch / sample.name)
            self.assertEqual(output("make", "-s", "-C", self.kdir, f"M={copy}", f"REVFS={kit}"), "")
            self.assertEqual({path.stem for path in copy.glob("*.ko")},
                             {path.stem for path in sample.glob("*.c")})

    def test_the_units_are_valid_and_not_enabled(self):
        units = self.root / "opt/lib/systemd/system"
        mount, service = units / "sys-fs-revfs.mount", units / "revfs-metrics.service"
        self.assertEqual([*self.root.rglob("*.mount"), *self.root.rglob("*.service")],
                         [mount, service])
        self.assertIn("\nDynamicUser=yes\n", service.read_text())
        if not shutil.which("systemd-analyze"):
            self.skipTest("this machine has no systemd to check the units with")
        # The program has to be where the unit says.
        service.write_text(service.read_text().replace("=/opt/bin/revfsctl ",
                                                       f'="{self.root}/opt/bin/revfsctl" '))
        self.assertEqual(output("systemd-analyze", "verify", "--man=no", mount, service), "")

    def test_the_mount_unit_mounts_the_common_tree(self):
        unit = configparser.ConfigParser()
        unit.read(self.root / "opt/lib/systemd/system/sys-fs-revfs.mount")
        command = "mount -t {type} -o {options} {what} {where}".format_map(unit["Mount"])
        with testbed.Testbed("debug", os.environ.get("KERNEL", "6.12")).guest(cpus=1) as vm:
            run = vm.run(f"insmod /modules/revfs.ko; {command}; insmod /modules/nic.ko\n"
                         "cat /sys/fs/revfs/nic0/mtu", 300)
        self.assertEqual((run.status, run.output), (0, "1500\n"), run.console)

    def test_an_install_by_dkms_is_left_alone(self):
        self.make("uninstall")
        (self.modules / "revfs").symlink_to(self.checkout)
        with self.assertRaisesRegex(AssertionError, "dkms remove"):
            self.make("install")
        self.make("uninstall")
        self.assertEqual(list(self.root.rglob("*revfs*")), [self.modules / "revfs"])

    def test_uninstall_leaves_no_trace(self):
        self.assertIn("revfs", (self.modules / "modules.dep").read_text())
        self.make("uninstall")
        self.assertEqual(list(self.root.rglob("*revfs*")), [])
        self.assertNotIn("revfs", (self.modules / "modules.dep").read_text())
