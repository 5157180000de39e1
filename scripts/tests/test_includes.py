# SPDX-License-Identifier: GPL-2.0
"""The check of includes passes those that point the right way, and names each of the others."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from guest import SCRIPTS

ROWS = [
    ("src/vfs/a.c", '"core/node.h"', ""),
    ("src/vfs/a.c", '"vfs.h"', ""),
    ("src/vfs/a.c", "<linux/fs.h>", ""),
    ("src/scan/a.c", '"scan/set.h"', ""),
    ("src/scan/object_a.c", '"object/class.h"', ""),
    ("src/main.c", '"fake/fake.h"', ""),
    ("tools/monitor/a.c", '"fake/run.h"', ""),
    ("src/core/a.h", '"vfs/vfs.h"', "src/core/a.h:2: includes vfs/vfs.h: vfs/ comes after core/"),
    ("src/core/deep/a.c", "<vfs/vfs.h>", "comes after"),
    ("src/core/a.c", '"../vfs/vfs.h"', "write it as"),
    ("src/scan/a.c", '"object/class.h"', "object/ must stay removable"),
    ("src/scan/object_a.c", '"fake/fake.h"', "fake/ must stay removable"),
    ("src/a.h", '"fake/fake.h"', "not in one of the folders"),
    ("src/new/a.c", '"core/node.h"', "not in one of the folders"),
    ("tools/lib/a.c", '"record/dump.h"', "comes after"),
    ("selftests/lib/a.c", '"revfsctl/ctl.h"', "comes after"),
]


class Includes(unittest.TestCase):
    def test_only_a_wrong_include_fails(self) -> None:
        for name, header, message in ROWS:
            with self.subTest(name=name, header=header), tempfile.TemporaryDirectory() as top:
                path = Path(top, name)
                path.parent.mkdir(parents=True)
                path.write_text(f"\n#include {header}\n")
                done = subprocess.run([sys.executable, SCRIPTS / "includes.py"], cwd=top,
                                      capture_output=True, text=True, check=False)
                self.assertEqual(done.returncode, 1 if message else 0, done.stderr)
                self.assertIn(message, done.stderr)
