# SPDX-License-Identifier: GPL-2.0
"""revfs-bench by itself, on ordinary files."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
FEW = ["--loops", "20", "--rounds", "2"]
MODES = ["threads", "private", "processes"]


class HarnessTest(unittest.TestCase):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        build = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.program = Path(build, "bench/revfs-bench")
        subprocess.run(["make", "-s", "-C", TOP, f"BUILD={build}", cls.program], check=True,
                       env={**os.environ, "MAKEFLAGS": ""})

    def setUp(self) -> None:
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in "ab":
            (self.dir / name).write_text("12345\n")

    def bench(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.program, *args], cwd=self.dir, capture_output=True, text=True,
                              timeout=60, check=False)

    def assert_fails(self, complaint: str, *args: str) -> None:
        done = self.bench(*args)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn(complaint, done.stderr)

    def test_bad_arguments_get_the_usage_and_status_2(self) -> None:
        for args in ("", "stat", "nonsense a", "--nonsense stat a", "stat label=",
                     "--loops 0 stat a", "--loops 5x stat a", "--loops -1 stat a",
                     "--workers 2-1 stat a", "--workers 1, stat a", "--cpus 1023 stat a",
                     "--mode fibres stat a", "--rounds 2 create .", "--warmup 1 walk .",
                     "--json --per-thread stat a", "--count --workers 4096 stat a",
                     "--workers 3 transfer x", "--cpus 0 transfer x", "--cpus 0,0 transfer x",
                     "--in-turn transfer x", "--in-turn churn .", "--workers 2 rewrite .",
                     "--objects 0 add .", "--mounts 0 mounts .", "--user 0 stat a"):
            with self.subTest(args):
                done = self.bench(*args.split())
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn("usage: revfs-bench", done.stderr)

    def test_every_worker_does_its_loops_in_every_round(self) -> None:
        for workload in ("files", "same-file", "own-file", "missing", "stat"):
            for mode in MODES:
                with self.subTest(workload=workload, mode=mode):
                    done = self.bench(*FEW, "--json", "--mode", mode, "--workers", "1,2",
                                      workload, 'x"=[ab]')
                    lines = [json.loads(line) for line in done.stdout.splitlines()]
                    self.assertEqual(
                        [(line["target"], [one["ops"] for one in line["rounds"]])
                         for line in lines], [('x"', [20, 20]), ('x"', [40, 40])])

    def test_workers_in_turn_never_overlap(self) -> None:
        for mode in MODES:
            with self.subTest(mode):
                done = self.bench("--in-turn", "--mode", mode, "--workers", "2", "--loops", "5",
                                  "--warmup", "0", "--rounds", "1", "command",
                                  "sh -c 'mkdir busy && sleep 0.02 && rmdir busy'")
                self.assertEqual((done.returncode, done.stderr), (0, ""))

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "it needs two CPUs")
    def test_the_line_goes_back_and_forth_in_every_round(self) -> None:
        for mode in MODES:
            with self.subTest(mode):
                done = self.bench(*FEW, "--json", "--mode", mode, "transfer", "line")
                self.assertEqual([one["ops"] for one in json.loads(done.stdout)["rounds"]],
                                 [40, 40])

    def test_one_wrong_value_ends_all_workers(self) -> None:
        (self.dir / "b").write_text("12346\n")
        for mode in MODES:
            with self.subTest(mode):
                self.assert_fails("b does not hold '12345'", "--mode", mode, "--workers", "2",
                                  "--expect", "12345", "own-file", "[ab]")

    def test_a_failed_read_is_an_error(self) -> None:
        self.assert_fails("read .: Is a directory", "same-file", ".")

    def test_a_missing_name_that_exists_is_an_error(self) -> None:
        (self.dir / "missing").touch()
        self.assert_fails("missing exists", "missing", "a")

    def test_too_few_files_is_an_error(self) -> None:
        self.assert_fails("3 files are needed", "--workers", "3", "own-file", "[ab]")

    def test_a_command_that_fails_or_complains_is_an_error(self) -> None:
        self.assert_fails("'false' failed", "command", "false")
        self.assert_fails("failed: oh", "command", "sh -c 'echo oh >&2'")

    def test_the_cold_phases_act_on_the_same_files(self) -> None:
        size = ["--workers", "2", "--loops", "20"]
        for phase in ("create", "walk", "list", "chmod", "unlink"):
            self.assertEqual(self.bench(*size, phase, ".").stderr, "")
        self.assert_fails("No such file", *size, "walk", ".")
        self.assert_fails("has 0 files, not 20", *size, "list", ".")

    def test_a_rewrite_counts_blocks_and_leaves_no_file(self) -> None:
        done = self.bench("--json", "--loops", "3", "--rounds", "2", "rewrite", ".")
        self.assertEqual([one["ops"] for one in json.loads(done.stdout)["rounds"]], [3, 3])
        self.assertFalse((self.dir / "rewrite").exists())

    def test_a_device_is_20_nodes_whose_links_lead_somewhere(self) -> None:
        (tree := self.dir / "tree").mkdir()
        self.assertEqual(self.bench("--loops", "3", "devices", "tree").stderr, "")
        nodes = [Path(top, name) for top, dirs, files in os.walk(tree) for name in dirs + files]
        self.assertEqual(len(nodes), 4 + 3 * 20)
        self.assertEqual([node.is_dir() for node in nodes if node.is_symlink()], [True] * 6)
        self.assert_fails("File exists", "devices", "tree")

    def test_a_wrong_value_in_a_file_kept_open_is_an_error(self) -> None:
        args = ["--values", "5", "--loops", "5", "--workers", "1", "--expect", "12345",
                "scrape-open", "."]
        self.assertEqual(self.bench(*args).returncode, 0)
        (self.dir / "scrape/system/cpu/cpu0/topology/value03").write_text("54321\n")
        self.assert_fails("does not hold", *args)

    def test_every_word_of_a_copy_is_checked(self) -> None:
        args = ["--values", "3", "--workers", "1", "scrape-copy", "a"]
        (self.dir / "a").write_bytes(struct.pack("3Q", 12345, 12345, 12345))
        self.assertEqual(self.bench(*args).returncode, 0)
        (self.dir / "a").write_bytes(struct.pack("3Q", 12345, 12345, 0))
        self.assert_fails("wrong value", *args)

    def test_workloads_that_need_the_yardstick_say_so(self) -> None:
        for workload in ("add", "remove", "lookup", "mounts"):
            self.assert_fails("--control", workload, ".")

    def test_per_thread_lines_have_the_published_form(self) -> None:
        done = self.bench("--per-thread", "--workers", "1,2", "--loops", "20", "--rounds", "1",
                          "files", "a")
        times = r"total \d+\.\d{6}ms per \d+\.\d{6}us"
        self.assertRegex(done.stdout, rf"\Asingle: {times}\n(concur: {times}  CPU \d+\n){{2}}"
                         r"times: 20 threads: 2 cpus: \d+\n\Z")
