# SPDX-License-Identifier: GPL-2.0
"""The runner fails a run for each kind of trouble: first on logs, then in real guests."""

import contextlib
import io
import os
import unittest

import testbed
from guest import Run
from verdict import Verdict, judge

GOOD = "    # Subtest: s\n    1..2\n    ok 1 a\n    ok 2 - b # SKIP\nok 1 s\n"


def kinds(verdict):
    return sorted({failure.split(":")[0] for failure in verdict.failures})


class Logs(unittest.TestCase):
    def test_a_clean_run_passes(self):
        self.assertEqual(judge(Run(GOOD, "", 0), ["s"]).summary(), "1 passed, 0 failed, 1 skipped")

    def test_each_trouble_is_named(self):
        rows = [
            (Run(GOOD.replace("ok 1 a", "not ok 1 a"), "", 0), "failed case"),
            (Run(GOOD.replace("    ok 1 a\n", ""), "", 0), "unfinished suite"),
            (Run(GOOD.replace("ok 1 s\n", ""), "", 0), "unfinished suite"),
            (Run(GOOD.replace("ok 1 s", "not ok 1 s"), "", 0), "unfinished suite"),
            (Run("", "", 0), "unfinished suite"),
            (Run("BUG: KASAN: use-after-free", GOOD, 0), "kernel warning"),
            (Run("INFO: task x:1 blocked for more than 120 seconds", GOOD, 0), "hang"),
            (Run("", GOOD, None), "crash"),
            (Run("", GOOD, None, qemu_status=-11), "emulator"),
            (Run("", GOOD, 0, qemu_status=1), "emulator"),
            (Run("", GOOD, None, timed_out=True, qemu_status=-15), "hang"),
            (Run("", GOOD, 1), "job"),
        ]
        for run, kind in rows:
            with self.subTest(run=run):
                self.assertEqual(kinds(judge(run, ["s"])), [kind])

    def test_a_failed_case_is_reported_with_its_own_reason(self):
        log = ("    # Subtest: s\n    1..5\n"
               "    # step 1: mkdir\n    # s.c:7: x is 1, not 2\n    not ok 1 a\n    not ok 2 b\n"
               "    # ended by: Alarm clock\n    not ok 3 c\n"
               "    # d: EXPECTATION FAILED at s.c:9\n    # d: ASSERTION FAILED at s.c:10\n"
               "    not ok 4 d\n    ok 5 e\nnot ok 1 s\n")
        self.assertEqual(judge(Run("", log, 0), ["s"]).failures, [
            "failed case: s.a\n    # s.c:7: x is 1, not 2",
            "failed case: s.b",
            "failed case: s.c\n    # ended by: Alarm clock",
            "failed case: s.d\n    # d: EXPECTATION FAILED at s.c:9"])

    def test_only_a_race_with_revfs_in_it_fails(self):
        report = "BUG: KCSAN: data-race in {} / iput\n\nCall Trace:\n" + "=" * 66 + "\n"
        self.assertEqual(kinds(judge(Run(report.format("revfs_put"), "", 0), [])),
                         ["kernel warning"])
        verdict = judge(Run(report.format("dput"), "", 0), [])
        self.assertEqual((verdict.failures, len(verdict.foreign_races)), ([], 1))

    def test_only_the_emulators_own_crash_is_tried_again(self):
        crash = "Oops: int3: 0000 [#1] PREEMPT SMP\n"
        self.assertTrue(Run(GOOD + crash, "", None).hit_stale_breakpoint())
        for run in (Run("WARNING: x\n" + crash, "", None), Run(crash, "not ok 1 a", None),
                    Run("Oops: 0002", "", None)):
            self.assertFalse(run.hit_stale_breakpoint())

    def test_the_exit_status_follows_the_verdict(self):
        with contextlib.redirect_stdout(io.StringIO()):
            self.assertEqual(testbed.finish(Verdict(passed=["a"])), 0)
            self.assertEqual(testbed.finish(Verdict(passed=["a"], failures=["b"])), 1)
            self.assertEqual(testbed.finish(Verdict()), 1)


class Guests(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.bed = testbed.Testbed("debug", os.environ.get("KERNEL", "6.12"))

    def boot(self, before, selftests=(), seconds=600):
        # Quietly, since these failures are the wanted result.
        with contextlib.redirect_stdout(io.StringIO()):
            return self.bed.test("planted", [], selftests, "", seconds, before=before, cpus=1,
                                 memory_mb=384)

    def test_a_failed_case_a_warning_a_leak_and_an_inversion(self):
        run, verdict = self.boot("""
            insmod /modules/revfs_faults.ko fault=inversion
            mount -t revfs -o tree=faults none /mnt; echo 1 >/mnt/f; umount /mnt
            rmmod revfs_faults
            insmod /modules/revfs_faults.ko fault=warn; rmmod revfs_faults
            insmod /modules/revfs_faults.ko fault=leak; rmmod revfs_faults
            """, ["lockdown.a_flagged_file_is_refused_under_lockdown"])
        self.assertEqual(kinds(verdict),
                         ["failed case", "kernel warning", "leak", "lockdep report"])
        self.assertRegex(run.console, r"(?s)circular locking.*revfs callback.*faults_mutex")
        self.assertRegex(run.console, r"WARNING: .*revfs_faults\.c")

    def test_a_second_inversion_and_a_crash(self):
        """Lockdep reports once in a boot."""
        run, verdict = self.boot("""
            insmod /modules/revfs_faults.ko fault=completion; rmmod revfs_faults
            insmod /modules/revfs_faults.ko fault=crash
            """)
        self.assertRegex(run.console, r"(?s)circular locking.*revfs completion hook.*faults_mutex")
        self.assertIn("Kernel panic - not syncing: planted", run.console)
        self.assertIn("crash", kinds(verdict))
        self.assertRegex(run.log.read_text(errors="replace"),
                         r"(?s)Linux version.*not syncing: planted.*QEMU exited with status 0\n\Z")

    def test_an_inversion_inside_a_callback(self):
        run, _ = self.boot("""
            insmod /modules/revfs_faults.ko fault=nested
            mount -t revfs -o tree=faults none /mnt; echo 1 >/mnt/f; echo 1 >/mnt/remove
            reboot -f
            """)
        self.assertRegex(run.console, r"(?s)circular locking.*revfs callback.*faults_remove_other")

    def test_a_hang(self):
        run, verdict = self.boot("sleep 1000", seconds=8)
        self.assertEqual(kinds(verdict), ["hang"])
        self.assertEqual(run.ending(), "QEMU was ended by signal 15 (Terminated) at the time limit")
