# SPDX-License-Identifier: GPL-2.0
"""Every boot keeps its console and says how QEMU ended. A shell script stands in for QEMU."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import guest
from verdict import judge

STAND_IN = """
for word; do
    case $word in file,path=*,id=console) word=${word#file,path=}; log=${word%,id=console} ;; esac
done
ulimit -c 0
"""


class Evidence(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.object(guest, "BUILD", self.folder))
        self.messages = self.enterContext(contextlib.redirect_stderr(io.StringIO()))

    def boot(self, script: str, seconds: float = 60) -> guest.Run:
        with guest.Guest(self.folder, cpus=1, emulate=True) as vm:
            vm.board = guest.Board(["sh", "-c", STAND_IN + script, "qemu"], [], [])
            return vm.run("", seconds)

    def logs(self) -> list[str]:
        return sorted(path.read_text() for path in self.folder.glob("logs/*"))

    def test_a_crash_of_the_kernel_is_told_from_one_of_qemu(self) -> None:
        rows = [
            ("exit 0", "crash", "QEMU exited with status 0"),
            ("exit 1", "emulator", "QEMU exited with status 1"),
            ("kill -SEGV $$", "emulator", "QEMU was ended by signal 11"),
            ("kill -KILL $$", "emulator", "QEMU was ended by signal 9"),
            ("echo 'qemu: terminating on signal 1 from pid 7' >&2", "emulator",
             "QEMU was ended by signal 1 "),
        ]
        for script, kind, ending in rows:
            with self.subTest(script=script):
                run = self.boot(script)
                self.assertRegex("\n".join(judge(run, []).failures), f"^{kind}: .*{ending}.*$")
                self.assertIn(ending, Path(str(run.log)).read_text())

    def test_the_time_limit_does_not_hide_qemus_own_status(self) -> None:
        run = self.boot("trap 'exit 3' TERM; while :; do sleep 0.1; done", seconds=2)
        self.assertEqual(run.ending(), "QEMU exited with status 3 at the time limit")

    def test_no_boot_overwrites_the_log_of_another(self) -> None:
        for name in ("first", "second"):
            self.boot(f'printf "{name} console" >"$log"; echo "{name} complaint" >&2; exit 1')
        for name, text in zip(("first", "second"), self.logs(), strict=True):
            self.assertRegex(text, f"(?s)^{name} console.*{name} complaint.*status 1")
        self.assertIn("first complaint", self.messages.getvalue())

    def test_a_boot_that_is_tried_again_keeps_its_log(self) -> None:
        self.boot('echo "Oops: int3: 0000 [#1]" >"$log"')
        self.assertEqual([text.split(":")[0] for text in self.logs()], ["Oops"] * 3)
        self.assertEqual(self.messages.getvalue().count(f"{self.folder}/logs/"), 2)
