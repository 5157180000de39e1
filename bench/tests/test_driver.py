# SPDX-License-Identifier: GPL-2.0
"""From the suite's output to verdicts and comparisons, on made-up figures."""

import base64
import gzip
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TOP / "bench"), str(TOP / "scripts")]

from driver import collect, goals, results  # noqa: E402
from driver.results import Record, Run  # noqa: E402


def new_run(method: str) -> Run:
    return Run(method, "quick", "6.12.0", 2, "kvm", "a CPU", 2)


def timed(sysfs_ns: float, stored_ns: float) -> Run:
    run = new_run("timed")
    run.records = [Record("stat", target, 2, [{"per_second": 1e9 / ns}, {"per_second": 2e9 / ns}])
                   for target, ns in (("sysfs", sysfs_ns), ("stored", stored_ns))]
    return run


def sent(name: str, text: str) -> str:
    return f"@{name} {base64.b64encode(gzip.compress(text.encode())).decode()}\n"


def counted(planted_stores: int, plugin_ops: int = 10) -> Run:
    output, plugin = sent("kallsyms", "1000 T walk\n2000 t new_inode\n3000 t read\t[m]\n"), ""
    for target, stores in (("floor", 50), ("planted", planted_stores)):
        output += json.dumps({"workload": "files", "target": target, "workers": 2, "role": 0,
                              "rounds": [{"ops": 10}]}) + "\n"
        plugin += json.dumps([{"ops": plugin_ops, "median": 90, "stores": [[0x3000, stores]],
                               "instructions": [[0x1000, 300], [0x1fff, 500], [0x2000, 200]]}])
        plugin += "\n"
    run = new_run("counted")
    collect.collect(run, output, plugin, Path())
    return run


class CollectTest(unittest.TestCase):
    def test_counts_are_per_operation_and_per_function(self) -> None:
        self.assertEqual(counted(60).records[0].counts, results.Counts(
            90, 100, 5, {"walk": 80, "new_inode": 20}, {"read [m]": 5}, 20))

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


class GoalTest(unittest.TestCase):
    def test_a_verdict_follows_the_best_rounds(self) -> None:
        for sysfs_ns, met in ((1410, True), (1390, False)):
            self.assertEqual([goal.met() for goal in goals.goals(timed(sysfs_ns, 1000))], [met])

    def test_the_instrument_must_find_the_planted_atomic(self) -> None:
        self.assertTrue(goals.instrument_works(counted(60)))
        self.assertFalse(goals.instrument_works(counted(50)))


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        results.save([timed(3000, 2000)], self.dir / "old")
        results.save([timed(3000, 1000)], self.dir / "new")
        results.save([counted(60)], self.dir / "counts")
        (self.dir / "junk").write_text("[]")

    def command(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([sys.executable, "-B", TOP / "bench/benchmark.py", *args],
                              cwd=self.dir, env={**os.environ, "PYTHONPATH": str(TOP / "scripts")},
                              capture_output=True, text=True, timeout=60, check=False)

    def test_compare_sets_the_figures_side_by_side(self) -> None:
        self.assertRegex(self.command("compare", "--from", "old new").stdout,
                         r"stat +revfs stored +best us +2 +2\.00 +1\.00 +0\.50\n")

    def test_compare_says_what_is_wrong_with_a_file(self) -> None:
        for name, complaint in (("junk", "junk is not a result file"), ("absent", "No such file"),
                                ("counts", "no measurement in common")):
            with self.subTest(name):
                done = self.command("compare", "--from", f"old {name}")
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, rf"\Arevfs: .*{complaint}.*\n\Z")

    def test_bad_options_get_status_2(self) -> None:
        for args in ("time --workloads nonsense", "count --cpus 65", "count --cpus 2,x",
                     "count --profile perf", "time --scale huge", "compare --from old"):
            with self.subTest(args):
                self.assertEqual(self.command(*args.split()).returncode, 2)
