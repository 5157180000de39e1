# SPDX-License-Identifier: GPL-2.0
"""What a user meets before any guest boots."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import guest


def run(*command, **environment):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return subprocess.run(command, capture_output=True, text=True, env=clean | environment,
                          check=False)


class Build(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_missing_headers_are_named(self):
        done = run("make", "-C", guest.TOP, f"KDIR={self.scratch}")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("linux-headers-", done.stderr)

    def test_missing_tools_are_named_for_apt_and_dnf(self):
        for tool in ("bash", "cat", "dirname", "id"):
            (self.scratch / tool).symlink_to(shutil.which(tool))
        done = run(guest.SCRIPTS / "need.sh", "vm", PATH=str(self.scratch))
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"apt-get install .*qemu-system-x86 ")
        self.assertRegex(done.stderr, r"dnf install .*qemu-system-x86-core")

    def test_what_is_no_kernel_is_refused(self):
        for kernel, message in (("nonsense", "is no version"), (self.scratch, "not a Linux")):
            done = run(guest.SCRIPTS / "kernel.sh", "source", kernel)
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)

    def test_samples_build_outside_with_only_the_public_headers(self):
        kernel = guest.kernel("debug", os.environ.get("KERNEL", "6.12"))
        revfs = self.scratch / "revfs"
        shutil.copytree(guest.TOP / "include", revfs / "include")
        shutil.copy(guest.build_modules(kernel)[0].with_name("Module.symvers"), revfs)
        samples = [path.parent for path in guest.TOP.glob("samples/*/Kbuild")]
        self.assertGreaterEqual(len(samples), 3)
        for sample in samples:
            copy = shutil.copytree(sample, self.scratch / sample.name)
            done = run("make", "-C", kernel / "build", f"M={copy}", f"REVFS={revfs}")
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertTrue((copy / f"{sample.name}.ko").exists())
