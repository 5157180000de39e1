# SPDX-License-Identifier: GPL-2.0
"""What "make bench-manual" writes into a page."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path

from made_up import TOP, full_timings, model_counts, new_run, record, timed

from driver import manual, tables
from driver.results import Record, Run

PAGES = [TOP / "README.md", *TOP.glob("Documentation/bench*.rst")]


def counted(workload: str, *targets: str) -> Run:
    run = new_run("counted")
    run.records = [record(workload=workload, target=target) for target in targets]
    return run


def runs_for(description: str) -> list[Run]:
    """A timed run and a counted one, with every kind of figure for the table's workloads."""
    words = description.split()[1:]
    options = dict(word.split("=") for word in words if "=" in word)
    runs = [new_run("timed"), new_run("counted")]
    for run in runs:
        run.kernel, run.cpus = options.get("linux", "6.12") + ".0", int(options.get("cpus", 2))
        for name, _, workers in (word.partition("*") for word in words if "=" not in word):
            run.records.append(Record(name, "stored", int(workers or 1), [{"per_second": 1}],
                                      record().counts,
                                      {"bytes": 1, "peak_percent": 1, "peak_bytes": 1}))
    return runs


class ManualTest(unittest.TestCase):
    def renewed(self, runs: list[Run], *descriptions: str) -> str:
        page = Path(self.enterContext(tempfile.TemporaryDirectory())) / "page.rst"
        page.write_text("".join(f".. bench-table: {one}\n\nold\n\n.. bench-table-end\n\nprose\n"
                                for one in descriptions))
        with contextlib.redirect_stdout(io.StringIO()):
            manual.update(page, runs)
        return page.read_text()

    def test_a_page_gets_the_tables_that_the_results_have(self) -> None:
        text = self.renewed([timed([6], [2])], "time stat", "time walk", "time stat walk",
                            "time linux=7.3 stat")
        self.assertRegex(text, r"\nrevfs stored +2\.0\n")
        self.assertEqual((text.count("old"), text.count("prose")), (3, 4))

    def test_workloads_from_two_guests_share_a_table(self) -> None:
        text = self.renewed([counted("add", "sysfs", "field"), counted("chain", "drains")],
                            "instructions rows=workloads\n   add chain")
        self.assertIn("rows=workloads\n   add chain\n\nInstructions", text)
        self.assertIn("workload   sysfs  revfs field  revfs objects\n", text)
        self.assertIn("add       10,000       10,000\n"
                      "chain                                 10,000\n", text)

    def test_only_the_named_contestants_are_shown(self) -> None:
        text = self.renewed([timed([6], [2])], "time only=stored stat")
        self.assertEqual((text.count("revfs stored"), text.count("sysfs")), (1, 0))

    def test_costs_need_both_counts_and_times(self) -> None:
        runs = [timed([6], [2]), counted("stat", "stored")]
        self.assertRegex(self.renewed(runs, "costs stat"), r"\nstat +revfs stored +10,000 +2\.0\n")
        for run in runs:
            self.assertIn("old", self.renewed([run], "costs stat"))

    def test_every_table_of_the_real_pages_can_be_renewed_and_is_in_the_report(self) -> None:
        for page in PAGES:
            blocks = manual.BLOCK.findall(page.read_text())
            self.assertEqual(len(blocks), page.read_text().count(" bench-table: "))
            for _, description, _, _ in blocks:
                with self.subTest(description):
                    runs = runs_for(description)
                    warm = [full_timings("kvm"), model_counts()]
                    self.assertTrue(manual.make_table(runs if runs[0].records else warm,
                                                      description))
                    for one in runs[0].records:
                        self.assertIn(f"\n{one.workload} ", tables.render(runs))
