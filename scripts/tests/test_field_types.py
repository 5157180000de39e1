# SPDX-License-Identifier: GPL-2.0
"""The README's example compiles, and a table entry that revfs cannot show does not."""

import os
import re
import tempfile
import unittest
from pathlib import Path

import guest
from guest import TOP
from testbed import capture

SOURCE = """
#include <linux/revfs.h>
struct s { %s; };
const struct revfs_field fields[] = { %s, { } };
"""
FIELD = "REVFS_FIELD(struct s, m, 0444)"
ROWS = {
    "good": ("u32 m[2]", FIELD),
    "floating": ("double m", FIELD),
    "structure": ("struct list_head m", FIELD),
    "pointer": ("u64 *m", FIELD),
    "bitmap": ("unsigned long *m", "REVFS_BITMAP(struct s, m, 8, 0444)"),
    "blob": ("void *m", "REVFS_BLOB(struct s, m, 0444)"),
}


class FieldTypes(unittest.TestCase):
    def test_only_the_good_member_and_the_readme_compile(self):
        kernel = guest.kernel("debug", os.environ.get("KERNEL", "6.12"))
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, parts in ROWS.items():
            (folder / f"{name}.c").write_text(SOURCE % parts)
        example = (TOP / "README.md").read_text().split("```c\n")[1].split("```")[0]
        (folder / "readme.c").write_text(example)
        (folder / "Kbuild").write_text(f"obj-m := {'.o '.join(ROWS)}.o readme.o\n")
        done = capture("make", "-k", "-C", kernel / "build", f"M={folder}",
                       f"KCPPFLAGS=-I{TOP}/include", "modules")
        self.assertEqual({path.stem for path in folder.glob("*.o")}, {"good", "readme"},
                         done.stderr)

    def test_sparse_refuses_a_number_in_a_fixed_byte_order(self):
        guest.helper("need.sh", "lint")
        kernel = guest.kernel("debug", os.environ.get("KERNEL", "6.12"))
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        members = {"native": "u16 m", "big": "__be16 m", "little": "const __le64 m[2]"}
        for name, member in members.items():
            (folder / f"{name}.c").write_text(SOURCE % (member, FIELD))
        (folder / "Kbuild").write_text(f"obj-m := {'.o '.join(members)}.o\n")
        done = capture("make", "-k", "-C", kernel / "build", f"M={folder}", "C=2",
                       f"KCPPFLAGS=-I{TOP}/include", *(f"{name}.o" for name in members))
        self.assertEqual(set(re.findall(r"(\w+)\.c:.*revfs swaps no bytes", done.stderr)),
                         {"big", "little"}, done.stderr)
