# SPDX-License-Identifier: GPL-2.0
"""What a user meets before any guest boots."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

import guest
from testbed import capture


class Build(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_missing_headers_are_named(self):
        done = capture("make", "-C", guest.TOP, f"KDIR={self.scratch}")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("linux-headers-", done.stderr)

    def test_missing_tools_are_named_for_apt_and_dnf(self):
        for tool in ("bash", "cat", "dirname", "id"):
            (self.scratch / tool).symlink_to(shutil.which(tool))
        done = capture(guest.SCRIPTS / "need.sh", "vm", PATH=str(self.scratch))
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"apt-get install .*qemu-system-x86 ")
        self.assertRegex(done.stderr, r"dnf install .*qemu-system-x86-core")

    def test_what_is_no_kernel_is_refused(self):
        for kernel, message in (("nonsense", "is no version"), (self.scratch, "not a Linux")):
            done = capture(guest.SCRIPTS / "kernel.sh", "source", kernel)
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)

    def make_without_cache(self, *arguments):
        """No kernel can be fetched or found but the one that KERNEL= names."""
        return capture("make", "-C", guest.TOP, f"BUILD={self.scratch}/build", *arguments,
                       REVFS_CACHE="/dev/null/cache")

    @unittest.skipUnless(shutil.which("sphinx-build"), "sphinx is not installed")
    def test_the_manual_is_built_with_the_tree_that_is_named(self):
        tree = guest.kernel("source", os.environ.get("KERNEL", "6.12"))
        done = self.make_without_cache("docs", f"KERNEL={tree}")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("revfs_tree_create", (self.scratch / "build/docs/api.html").read_text())

    @unittest.skipUnless(shutil.which("sparse") and shutil.which("shellcheck"),
                         "the linters are not installed")
    def test_lint_looks_at_the_tree_that_is_named(self):
        done = self.make_without_cache("lint", f"KERNEL={self.scratch}")
        self.assertIn(f"{self.scratch} is not a Linux source tree", done.stderr)

    def test_an_unfit_kernel_gets_one_error(self):
        compat = guest.TOP / "src/compat"
        (self.scratch / "linux").mkdir()
        for code, message in ((0x050fff, "Linux 6.1 or later"), (0x060100, "CONFIG_MMU")):
            (self.scratch / "linux/version.h").write_text(
                f"#define LINUX_VERSION_CODE {code}\n"
                "#define KERNEL_VERSION(a, b, c) (((a) << 16) + ((b) << 8) + (c))\n")
            done = capture("sh", compat / "probe.sh", compat / "probes.c", self.scratch / "out.h",
                           "gcc", "-nostdinc", f"-I{self.scratch}")
            self.assertNotEqual(done.returncode, 0)
            self.assertEqual(done.stderr.count("error:"), 1)
            self.assertIn(message, done.stderr)
