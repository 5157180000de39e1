# SPDX-License-Identifier: GPL-2.0
"""modules.sh, which "make shell MODULE=" uses, builds whatever Kbuild would build in place."""

import os
import tempfile
import unittest
from pathlib import Path

import guest
from testbed import capture

MODULE = """#include <linux/module.h>
{includes}
MODULE_DESCRIPTION(TEXT);
MODULE_LICENSE("GPL");
"""


class ForeignModule(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.kernel = guest.kernel("debug", os.environ.get("KERNEL", "6.12"))

    def setUp(self):
        self.project = Path(self.enterContext(tempfile.TemporaryDirectory())) / "a [100%] project"
        self.folder = self.project / "driver"

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def write_module(self, include, kbuild=""):
        self.write("Kbuild", f"obj-m := mine.o\n{kbuild}\n")
        self.write("mine.c", MODULE.format(includes=f"#include {include}"))

    def contents(self):
        return {path: path.read_bytes() for path in self.project.rglob("*") if path.is_file()}

    def check_builds_with(self, text):
        before = self.contents()
        done = capture(guest.SCRIPTS / "modules.sh", self.kernel / "build",
                       guest.BUILD / self.kernel.name, self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        [module] = map(Path, done.stdout.splitlines())
        self.assertTrue(f"description={text}\0".encode() in module.read_bytes())
        self.assertEqual(self.contents(), before)

    def test_an_included_file_may_have_any_name(self):
        self.write_module('"table.def"')
        self.write("table.def", '#include "data/.rows"\n')
        self.write("data/.rows", '#define TEXT "rows"\n')
        self.check_builds_with("rows")

    def test_a_rule_may_generate_a_header_from_data(self):
        self.write_module('"text.h"', "ccflags-y := -I$(obj)\n$(obj)/mine.o: $(obj)/text.h\n"
                          "$(obj)/text.h: $(src)/text.in\n\tcp $< $@")
        self.write("text.in", '#define TEXT "generated"\n')
        self.check_builds_with("generated")

    def test_files_and_folders_may_be_symlinks(self):
        self.write_module('"file.h"')
        self.write("../real.h", '#include "folder/text.h"\n')
        self.write("../shared/text.h", '#define TEXT "linked"\n')
        (self.folder / "file.h").symlink_to("../real.h")
        (self.folder / "folder").symlink_to("../shared")
        self.check_builds_with("linked")

    def test_headers_may_lie_above_the_folder(self):
        self.write_module('"../common.h"', "ccflags-y := -I$(src)/../../include")
        self.write("../common.h", "#include <text.h>\n")
        self.write("../../include/text.h", '#define TEXT "above"\n')
        self.check_builds_with("above")

    def test_pwd_is_the_folder(self):
        self.write_module("<text.h>", "ccflags-y := -I$(PWD)/headers")
        self.write("headers/text.h", '#define TEXT "pwd"\n')
        self.check_builds_with("pwd")

    def test_what_a_build_in_place_left_is_neither_used_nor_changed(self):
        self.write_module('"text.h"')
        self.write("text.h", '#define TEXT "fresh"\n')
        for name in ("mine.o", "mine.ko", "mine.mod", "mine.mod.c", "mine.mod.o", ".mine.o.cmd",
                     ".mine.o.d", "Module.symvers", "modules.order", "other.ko"):
            self.write(name, "stale\n")
        self.check_builds_with("fresh")
