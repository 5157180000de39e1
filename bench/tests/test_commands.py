# SPDX-License-Identifier: GPL-2.0
"""The commands that read result files, and the plugin in this machine's QEMU."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from made_up import TOP, full_timings, model_counts, new_run, record, timed

from driver import machines, results
from driver.catalog import REVFS
from driver.results import Run

# What "make bench-report" wrote in the first release, cut down to two contestants.
FORMAT_1 = TOP / "bench/tests/format-1.json"


def stat_counts(stored_instructions: int, targets: list[str] = REVFS) -> Run:
    run = new_run("counted")
    run.records = [record(workload="stat", target=target)
                   for target in ["tmpfs", "floor", *targets]]
    run.records[0].counts.instructions = 11000
    run.records[-1].counts.instructions = stored_instructions
    return run


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        results.save([timed([6], [2])], self.dir / "old")
        results.save([timed([6], [1])], self.dir / "new")
        results.save([stat_counts(10000)], self.dir / "counts")
        (self.dir / "released").symlink_to(FORMAT_1)
        (self.dir / "junk").write_text("[]")
        (self.dir / "future").write_text('{"format": 3, "runs": []}')

    def command(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, "-B", TOP / "bench/benchmark.py", *args,
                               "--out", "."],
                              cwd=self.dir, env={**os.environ, "PYTHONPATH": str(TOP / "scripts")},
                              capture_output=True, text=True, timeout=300, check=False)

    def test_compare_sets_the_figures_side_by_side(self) -> None:
        text = self.command("compare", "--from", "old new").stdout
        self.assertRegex(text, r"stat +revfs stored +best us +2 +2\.00 +1\.00 +0\.50\n")
        self.assertRegex(text, r"stat +revfs stored +speed / sysfs +2 +3\.00 +6\.00 +2\.00\n")

    def test_compare_says_what_is_wrong_with_a_file(self) -> None:
        for name, complaint in (("junk", "junk is not a result file"), ("absent", "No such file"),
                                ("counts", "no measurement in common"), ("future", "format 3")):
            with self.subTest(name):
                done = self.command("compare", "--from", f"old {name}")
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, rf"\Arevfs: .*{complaint}.*\n\Z")

    def test_bad_options_get_status_2(self) -> None:
        for args in ("time --workloads nonsense", "count --cpus 65", "count --cpus 2,x",
                     "count --profile perf", "time --scale huge", "compare --from old", "manual",
                     "check --from old --cpus 2"):
            with self.subTest(args):
                self.assertEqual(self.command(*args.split()).returncode, 2)

    def test_a_file_of_format_1_compares_with_a_new_one(self) -> None:
        results.save([full_timings("kvm")], self.dir / "new")
        self.assertRegex(self.command("compare", "--from", "released new").stdout,
                         r"missing +revfs stored +best us +2 +14\.07 +7\.00 +0\.50\n")

    def test_a_file_of_format_1_draws(self) -> None:
        done = self.command("report", "--from", "released")
        self.assertRegex(done.stdout, r"missing +revfs stored +16 +6,301 ")
        self.assertIn("missing: shared stores (counted)", (self.dir / "cpus.svg").read_text())

    def test_a_report_predicts_and_gives_no_verdict(self) -> None:
        results.save([full_timings("native"), model_counts()], self.dir / "new")
        done = self.command("report", "--from", "new")
        self.assertEqual((done.returncode, done.stderr.count("warning")), (0, 0))
        self.assertIn("files: the timed host", (self.dir / "scaling.svg").read_text())
        text = (self.dir / "report.txt").read_text()
        self.assertEqual((text.count("held out"), text.count("verdict")), (5, 0))

    def test_check_fails_unless_every_target_is_met(self) -> None:
        for label, run, status, words in (
                ("at the bound", stat_counts(10100), 0, "all 9 targets were met"),
                ("over it", stat_counts(10101), 1, "1 of 9 targets were missed"),
                ("one is absent", stat_counts(10000, REVFS[1:]), 1, "3 of 9 targets were missed"),
                ("timings alone", timed([6], [1]), 1, "no target applies")):
            with self.subTest(label):
                results.save([run], self.dir / "counts")
                done = self.command("check", "--from", "counts")
                self.assertEqual(done.returncode, status)
                self.assertIn(words, done.stdout + done.stderr)


class PluginTest(unittest.TestCase):
    def test_it_loads_in_the_installed_qemu(self) -> None:
        objection = machines.plugin_objection()
        if "not enabled in this build" in objection:
            self.skipTest(objection)
        self.assertEqual(objection, "")
