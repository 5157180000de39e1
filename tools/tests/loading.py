# SPDX-License-Identifier: GPL-2.0
"""Running revfsctl load into a plain directory, which needs no module."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import guest
import testbed

TOOL = guest.BUILD / "bin/revfsctl"
TYPED = b"""# A disk
[{"path": "/devices/toy", "subsystem": "pci", "attributes": {"vendor": 0x8086}}, // its parent
 {"path": "/devices/toy/block/sda/", "subsystem": "block", /* a "comment"
  # that spans lines */ "attributes": {"dev": "8:0", "size": 2048, "queue/scheduler": "[a] #b"},
  "properties": {"ID_SERIAL": 7}, "tags": ["systemd"], "links": "disk/by-id/toy"},
 {"path": "./block//sda/ro", "value": 0, "mode": 0444, "read_errno": "EIO"}]  # through a link
"""


def marks(path):
    return {name.removeprefix("user.revfs."): os.getxattr(path, name).decode()
            for name in os.listxattr(path) if name.startswith("user.revfs.")}


def contents(top):
    """A link's target, a file's bytes, or None for a directory, by path."""
    return {str(path.relative_to(top)): os.readlink(path) if path.is_symlink()
            else path.read_bytes() if path.is_file() else None for path in top.rglob("*")}


def lines(*objects):
    return b"".join(json.dumps(each).encode() + b"\n" for each in objects)


def remove(top):
    subprocess.run(["chmod", "-R", "u+rwx", top], check=True)
    shutil.rmtree(top)


class Loading(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        testbed.make(TOOL)

    def setUp(self):
        # Not in /tmp, which may be a tmpfs without user.* attributes.
        self.scratch = Path(tempfile.mkdtemp(dir=guest.BUILD))
        self.addCleanup(remove, self.scratch)
        self.out = self.scratch / "out"

    def load(self, recording, **options):
        if self.out.exists():
            remove(self.out)
        done = subprocess.run([TOOL, "load", "-", self.out], input=recording, timeout=60,
                              capture_output=True, check=False, **options)
        self.assertEqual(done.stdout, b"")
        messages = done.stderr.decode().replace("revfsctl: standard input: ", "")
        messages, _, self.about_git = messages.partition(f"revfsctl: {self.out}: warning: git ")
        return done.returncode, messages

    def refused(self, recording):
        status, message = self.load(recording)
        self.assertEqual((status, os.listdir(self.scratch)), (1, []), message)
        return message

    def loaded(self, recording):
        status, messages = self.load(recording)
        self.assertEqual(status, 0, messages)
        return contents(self.out)

    def dump(self):
        return subprocess.run([TOOL, "dump", "--json", self.out], capture_output=True,
                              timeout=60, check=True).stdout
