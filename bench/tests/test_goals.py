# SPDX-License-Identifier: GPL-2.0
"""Targets that compare several workloads, on made-up counts at and just past their bounds."""

import unittest

from made_up import new_run, record

from driver import goals


def missed(counts: dict[str, float], **figures: float) -> list[str]:
    """The workloads of the missed targets. Each key of `counts` is "WORKLOAD CONTESTANT"."""
    run = new_run("counted")
    for key, count in counts.items():
        workload, target = key.split()
        run.records.append(one := record(workload=workload, target=target))
        one.counts.instructions, one.figures = count, figures
    return [goal.workload for goal in goals.goals(run) if not goal.met()]


class GoalTest(unittest.TestCase):
    def test_mounts_may_cost_no_more_than_their_number(self) -> None:
        linear = {f"mounts-{count} typed": 50 * count for count in (10, 100, 1000)}
        self.assertEqual(missed(linear), [])
        self.assertEqual(missed({**linear, "mounts-1000 typed": 50001}), ["mounts-1000"])

    def test_equal_mounts_and_sleepers_may_add_a_fifth(self) -> None:
        counts = {"equal-1 typed": 100, "equal-1000 typed": 120, "sleepers-0 drains": 100,
                  "sleepers-4000 drains": 120}
        self.assertEqual(missed(counts), [])
        self.assertEqual(missed({**counts, "equal-1000 typed": 121, "sleepers-4000 drains": 121}),
                         ["equal-1000", "sleepers-4000"])

    def test_a_drain_may_cost_twelve_times_as_much_at_ten_times_the_size(self) -> None:
        self.assertEqual(missed({"chain-1000 drains": 100, "chain-10000 drains": 120}), [])
        self.assertEqual(missed({"chain-1000 drains": 100, "chain-10000 drains": 121}),
                         ["chain-10000"])

    def test_a_rewrite_is_judged_by_its_total_and_its_peak(self) -> None:
        counts = {"rewrite-410 tmpfs": 100, "rewrite-4096 tmpfs": 100, "rewrite-410 stored": 100,
                  "rewrite-4096 stored": 120}
        self.assertEqual(missed(counts, peak_percent=199), [])
        self.assertEqual(missed(counts, peak_percent=200), ["rewrite-410", "rewrite-4096"])
        self.assertEqual(missed({**counts, "rewrite-4096 stored": 121}, peak_percent=100),
                         ["rewrite-4096"])

    def test_the_exporter_is_judged_against_sysfs_and_by_its_growth(self) -> None:
        counts = {"by-path-100000 sysfs": 10000, "export-100000 field": 100,
                  "export-1000000 field": 120, "replaced-100000 field": 200}
        self.assertEqual(missed(counts, peak_bytes=1), [])
        self.assertEqual(missed({**counts, "by-path-100000 sysfs": 9999,
                                 "export-1000000 field": 121}, peak_bytes=1),
                         ["export-100000", "replaced-100000", "export-1000000"])

    def test_a_view_may_cost_two_percent_more_than_a_private_mount(self) -> None:
        self.assertEqual(missed({"view stored": 10000, "view view": 10200}), [])
        self.assertEqual(missed({"view stored": 10000, "view view": 10201}), ["view"])

    def test_a_load_is_held_against_tar_and_against_a_smaller_load(self) -> None:
        counts = {"load-12000 tar": 100, "load-12000 load": 100, "load-120000 load": 125}
        self.assertEqual(missed(counts), [])
        self.assertEqual(missed({**counts, "load-12000 tar": 99}), ["load-12000"])
        self.assertEqual(missed({**counts, "load-120000 load": 126}), ["load-120000"])

    def test_run_is_held_against_umockdev_and_reset_against_run(self) -> None:
        counts = {"run-10 umockdev": 100, "run-10 run": 100, "reset-10 reset": 50,
                  "run-100 run": 1200, "reset-100 reset": 600}
        self.assertEqual(missed(counts), [])
        self.assertEqual(missed({**counts, "run-10 umockdev": 99, "reset-10 reset": 51,
                                 "run-100 run": 1201}), ["run-10", "reset-10", "run-100"])

    def test_a_kernel_without_fuse_misses_nothing(self) -> None:
        self.assertEqual(missed({"served served": 100, "served-open served": 100}), [])

    def test_a_set_is_held_against_both_ways_to_read_sysfs(self) -> None:
        counts = {"fields-set field": 15, "fields sysfs": 9001, "fields-open sysfs": 1351}
        self.assertEqual(missed(counts), [])
        for key in counts:
            with self.subTest(key):
                worse = counts[key] + (1 if "set" in key else -1)
                self.assertIn("fields-set", missed({**counts, key: worse}))
