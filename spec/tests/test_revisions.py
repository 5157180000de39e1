# SPDX-License-Identifier: GPL-2.0
"""spin finds no stale answer in the revision protocol, and one for each rule taken away."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import guest

MODEL = Path(__file__).parents[1] / "revisions.pml"


def search(*macros):
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(MODEL, scratch)
        for command in (["spin", *(f"-D{macro}" for macro in macros), "-a", MODEL.name],
                        ["gcc", "-O1", "-w", "-DSAFETY", "-o", "pan", "pan.c"]):
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        return subprocess.run(["./pan", "-n"], cwd=scratch, capture_output=True, text=True,
                              timeout=600, check=False).stdout


class Revisions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        guest.helper("need.sh", "spin")

    def test_no_interleaving_is_stale_or_stuck(self):
        report = search()
        self.assertIn("errors: 0", report)
        self.assertNotRegex(report, "Search not completed|depth too small")

    def test_every_rule_is_needed(self):
        rules = set(re.findall(r"def (WITHOUT_\w+)", MODEL.read_text()))
        self.assertEqual(len(rules), 5)
        for rule in rules:
            with self.subTest(rule=rule):
                self.assertIn("assertion violated", search(rule))
