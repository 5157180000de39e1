# SPDX-License-Identifier: GPL-2.0
"""From the suite's output to counts, ratios and verdicts, on made-up figures."""

import base64
import gzip
import json
import unittest
from pathlib import Path

from made_up import new_run, timed

from driver import collect, goals, results
from driver.estimates import estimate
from driver.results import Line, Record, Run

KALLSYMS = """1000 T walk
2000 t new_inode
3000 t read\t[m]
4000 T mutex_lock
5000 T lockref_get
ffffffffc0000040 d big_lock\t[m]
"""
HEAP = 0xffff888000000000


def sent(name: str, text: str) -> str:
    return f"@{name} {base64.b64encode(gzip.compress(text.encode())).decode()}\n"


def collected(stores: dict[str, list[list[int]]], plugin_ops: int = 10) -> Run:
    output, plugin = sent("kallsyms", KALLSYMS), ""
    for target in stores:
        output += json.dumps({"workload": "files", "target": target, "workers": 2, "role": 0,
                              "rounds": [{"ops": 10}]}) + "\n"
        plugin += json.dumps([{"ops": plugin_ops, "median": 90, "stores": stores[target],
                               "instructions": [[0x1000, 300], [0x1fff, 500], [0x2000, 200]]}])
        plugin += "\n"
    run = new_run("counted")
    collect.collect(run, output, plugin, Path())
    return run


def counted(planted_stores: int, plugin_ops: int = 10, atomic: int = 0) -> Run:
    return collected({target: [[0x3000, stores, HEAP, 2, atomic]]
                      for target, stores in (("floor", 50), ("planted", planted_stores))},
                     plugin_ops)


class CollectTest(unittest.TestCase):
    def test_counts_are_per_operation_and_per_function(self) -> None:
        self.assertEqual(counted(60).records[0].counts, results.Counts(
            90, 100, 5, {"walk": 80, "new_inode": 20}, {"read [m]": 5}, 20,
            [Line("data of read()", 2, 5, 0, False, ["read [m]"])]))

    def test_stores_are_grouped_by_line_and_the_lines_named(self) -> None:
        run = collected({"floor": [[0x5000, 20, HEAP + 8, 2, 1], [0x1000, 10, HEAP + 63, 2, 0],
                                   [0x1000, 10, HEAP + 64, 2, 0],
                                   [0x4000, 40, 0xffffffffc0000048, 2, 1]]})
        self.assertEqual([(line.owner, line.stores, line.atomics, line.mutex)
                          for line in run.records[0].counts.lines],
                         [("big_lock", 4, 4, True), ("a dentry", 3, 2, False),
                          ("data of walk()", 1, 0, False)])

    def test_counts_of_other_operations_are_refused(self) -> None:
        with self.assertRaisesRegex(SystemExit, "disagree"):
            counted(60, plugin_ops=9)

    def test_locks_are_ranked_by_contentions(self) -> None:
        run = new_run("timed")
        lines = [f"  {name}: 0 {contentions} 0 0 7.5 0 0 99 0 0 0 0\n"
                 for name, contentions in (("idle", 0), ("&a->b", 3), ("c-R", 4))]
        collect.collect(run, sent("locks/stat/sysfs", "".join(lines)), "", Path())
        self.assertEqual(list(run.locks["stat/sysfs"].items()),
                         [("c-R", [4, 7.5, 99]), ("&a->b", [3, 7.5, 99])])


class RatioTest(unittest.TestCase):
    def test_a_change_in_the_hosts_speed_cancels(self) -> None:
        # The host is twice as slow in the last four rounds, and fast for one of sysfs's alone.
        run = timed([15, 30, 30, 60, 60, 60, 60], [20, 20, 20, 40, 40, 40, 40])
        self.assertAlmostEqual(run.speed(run.records[1], "sysfs").median, 1.5)

    def test_times_follow_the_ratios(self) -> None:
        # Each contestant's own median would fall on a different speed of the host.
        run = timed([30, 30, 60, 60, 60], [20, 20, 20, 40, 40])
        self.assertAlmostEqual(run.value("time", "stat", "stored"), 40)

    def test_rounds_are_paired_as_they_ran(self) -> None:
        run = timed([10, 20, 90], [30, 10, 30])
        self.assertAlmostEqual(run.speed(run.records[1], "sysfs").median, 2)

    def test_the_interval_is_that_of_the_sign_test(self) -> None:
        for count, interval in ((5, None), (6, (1, 6)), (20, (6, 15)), (100, (40, 61))):
            with self.subTest(count):
                self.assertEqual(estimate(list(range(count, 0, -1))).interval, interval)

    def test_only_real_cpus_are_quoted_all_at_once(self) -> None:
        run = new_run("timed")
        run.records = [Record("stat", "sysfs", workers) for workers in (1, 2)]
        for run.machine, workers in (("emulated", 1), ("kvm", 2), ("native", 2)):
            self.assertEqual(run.headline("stat", "sysfs").workers, workers)


class InstrumentTest(unittest.TestCase):
    def test_it_must_find_the_planted_store(self) -> None:
        self.assertTrue(goals.instrument_works(counted(60)))
        self.assertFalse(goals.instrument_works(counted(50)))

    def test_for_the_model_it_must_know_it_for_an_atomic(self) -> None:
        for atomic in (0, 1):
            run = counted(60, atomic=atomic)
            run.in_turn = True
            self.assertEqual(goals.instrument_works(run), bool(atomic))
