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
    # From Linux 6.15, x86 can have per-CPU variables in an address space.
    "segment": ("struct { u32 m; } __seg_gs *p", "REVFS_PERCPU_MEMBER(struct s, p, m, 0444)"),
    "floating": ("double m", FIELD),
    "structure": ("struct list_head m", FIELD),
    "pointer": ("u64 *m", FIELD),
    "opaque": ("struct unknown *m", FIELD),
    "untyped": ("void *m", FIELD),
    "strings": ("char *m[2]", FIELD),
    "named": ("double m", 'REVFS_NAMED_FIELD("n", struct s, m, 0444)'),
    "computed": ("u8 x", 'REVFS_COMPUTED("m", double, 0444)'),
    "per_cpu": ("double __percpu *m", "REVFS_PERCPU(struct s, m, 0444)"),
    "per_cpu_member": ("struct { char m[2]; } *p", "REVFS_PERCPU_MEMBER(struct s, p, m, 0444)"),
    "held": ("struct { char *m; } *p", "REVFS_POINTER_MEMBER(struct s, p, m, 0444)"),
    "bitmap": ("unsigned long *m", "REVFS_BITMAP(struct s, m, 8, 0444)"),
    "blob": ("void *m", "REVFS_BLOB(struct s, m, 0444)"),
    "sum": ("u8 x, m[2]", "REVFS_FIELD(struct s, x, 0444, REVFS_SUM(struct s, m))"),
    "sync": ("u8 x, m", "REVFS_FIELD(struct s, x, 0444, REVFS_SYNC(struct s, m))"),
    "lock": ("u8 m", "{ } }; struct revfs_lock locks[] = { REVFS_LOCK(struct s, m)"),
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
        self.assertEqual({path.stem for path in folder.glob("*.o")}, {"good", "segment", "readme"},
                         done.stderr)
        messages = re.split(r"^make.* Error 1\n", done.stderr, flags=re.MULTILINE)
        for name in set(ROWS) - {"good", "segment"}:
            with self.subTest(name):
                message, = (text for text in messages if f"/{name}.c:" in text or
                            re.search(rf"(^| ){name}\.c:", text, re.MULTILINE))
                self.assertRegex(message, r"error: static assertion failed: .revfs: .*\bm\b")
                self.assertEqual(message.count("error:"), 1, message)
                self.assertLessEqual(message.count("\n"), 22 if name in ("sum", "sync") else 12,
                                     message)

    def refused_by_sparse(self, rows, message):
        guest.helper("need.sh", "lint")
        kernel = guest.kernel("debug", os.environ.get("KERNEL", "6.12"))
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, parts in rows.items():
            (folder / f"{name}.c").write_text(SOURCE % parts)
        (folder / "Kbuild").write_text(f"obj-m := {'.o '.join(rows)}.o\n")
        done = capture("make", "-k", "-C", kernel / "build", f"M={folder}", "C=2",
                       f"KCPPFLAGS=-I{TOP}/include", *(f"{name}.o" for name in rows))
        if "sparse is not available or not up to date" in done.stderr:
            self.skipTest("this sparse is too old for this kernel")
        return set(re.findall(rf"(\w+)\.c:.*{message}", done.stderr))

    def test_sparse_refuses_a_number_in_a_fixed_byte_order(self):
        rows = {"native": ("u16 m", FIELD), "big": ("__be16 m", FIELD),
                "little": ("const __le64 m[2]", FIELD)}
        self.assertEqual(self.refused_by_sparse(rows, "revfs swaps no bytes"), {"big", "little"})

    def test_sparse_refuses_the_wrong_macro_for_a_pointer(self):
        rows = {f"{macro}_{space}": (f"struct t {{ u32 m; }} {space} *p",
                                     f"REVFS_{macro}_MEMBER(struct s, p, m, 0444)")
                for macro in ("PERCPU", "POINTER") for space in ("", "__rcu", "__percpu")}
        self.assertEqual(self.refused_by_sparse(rows, "disagree about __percpu"),
                         {"PERCPU_", "PERCPU___rcu", "POINTER___percpu"})
