# SPDX-License-Identifier: GPL-2.0
"""Running side by side loses no suite and no failure, and torture counts its changes apart."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path

import hosttests
import runtests
import torture
from verdict import Verdict

CASE = "import os, unittest\nclass T(unittest.TestCase):\n    def test(self): {}\n"


class Runners(unittest.TestCase):
    def test_each_suite_is_dealt_once(self):
        for count, lanes, guests in ((0, 2, 1), (3, 2, 1), (31, 1, 1), (31, 2, 2), (13, 4, 2)):
            shares = runtests.deal([str(number) for number in range(count)], lanes)
            self.assertEqual(len(shares), guests)
            self.assertEqual(sorted(map(int, sum(shares, []))), list(range(count)))

    def test_the_slowest_suite_gets_the_fewest_others(self):
        quick = [str(number) for number in range(12)]
        self.assertEqual([len(share) for share in runtests.deal([*quick, "lookup"], 2)], [3, 10])

    def test_programs_leave_the_checkers_only_for_debians_kernel_and_torture_has_them(self):
        chosen = ["fake_sys", "revfsctl_run.a_case", "stock", "views"]
        self.assertEqual(runtests.for_stock(chosen, "6.12"), chosen[:3])
        self.assertEqual(runtests.for_stock(chosen, "7.3"), ["stock"])
        self.assertLessEqual(set(runtests.PROGRAM_SUITES),
                             {*torture.stressed_suites(), *torture.MILLION_SCALE})

    def test_the_failure_of_any_job_is_kept(self):
        verdict = runtests.run_all(
            [lambda: Verdict(["a"], ["b"]), lambda: Verdict(["a", "b"], failures=["guest"])],
            [lambda: Verdict(["file", "file"], failures=["host"])], 2)
        self.assertEqual(verdict, Verdict(["a", "b", "file", "file"], [], ["guest", "host"]))

    def test_a_file_of_the_host_fails_unless_it_passes_to_its_end(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "test_t.py"
        for body, summary in (("pass", "1 passed, 0 failed"), ("self.fail()", "0 passed, 1 failed"),
                              ("os._exit(0)", "0 passed, 1 failed"), ("(", "0 passed, 1 failed")):
            path.write_text(CASE.format(body))
            with self.subTest(body=body), contextlib.redirect_stdout(io.StringIO()):
                self.assertEqual(hosttests.run(path, {}).summary(), summary)

    def test_only_changes_checked_through_a_mount_count_as_such(self):
        outcome = torture.count("# Subtest: churn\n# checked changes: 5\n# checked in the tree: 7\n"
                                "# Subtest: removal\n# checked changes: 2\n"
                                "# Subtest: churn\n# checked changes: 1\n", Verdict())
        self.assertEqual((outcome.through_mounts, outcome.otherwise), ({"churn": 6}, 9))
