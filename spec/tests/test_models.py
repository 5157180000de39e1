# SPDX-License-Identifier: GPL-2.0
"""spin finds no fault in any model, and one for each rule that is taken away."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import guest

SPEC = Path(__file__).parents[1]
# Each model, and the rules that it must be seen to need.
RULES = {
    "revisions.pml": ["DIR_REVISION", "NODE_REVISION", "LOCKED_RESTAMP", "LOCKED_SPLICE", "SETTLE",
                      "END_OF_EXEMPTION", "LOCKED_EXEMPTION", "LOCKED_REEXEMPTION",
                      "CHECKED_MISSES"],
    "moves.pml": ["DIR_REVISION", "SOURCE_LOCK", "TARGET_LOCK", "PARENT_CHECK", "SETTLE"],
    "hiding.pml": ["DIR_REVISION", "DESCENDANTS_REVISION", "BOTTOM_UP"],
    "fields.pml": ["DIR_REVISION", "NODE_REVISION", "LIVE_REFERENCE", "FORGET_CHECK",
                   "INSTALL_CHECK", "LOCKED_MAKING", "END_OF_EXEMPTION"],
    "overlays.pml": ["STACKING_CHECK", "SWEEP", "CLEARING_FIRST", "SWEEP_LOCK"],
}


def search(model, rule=None):
    """A search that ends at a fault is short, so there the compiler's time counts the most."""
    with tempfile.TemporaryDirectory() as scratch:
        for source in [SPEC / model, *SPEC.glob("*.inc")]:
            shutil.copy(source, scratch)
        for command in (["spin", *([f"-DWITHOUT_{rule}"] if rule else []), "-a", model],
                        ["gcc", "-O0" if rule else "-O1", "-w", "-DSAFETY", "-o", "pan", "pan.c"]):
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        return subprocess.run(["./pan", "-n", "-m100000", "-w24"], cwd=scratch, text=True,
                              capture_output=True, timeout=600, check=False).stdout


class Models(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        guest.helper("need.sh", "spin")

    def test_no_interleaving_is_stale_or_stuck(self):
        for model in RULES:
            with self.subTest(model=model):
                report = search(model)
                self.assertIn("errors: 0", report)
                self.assertNotRegex(report, "Search not completed|depth too small")

    def test_every_rule_is_needed(self):
        for model, rules in RULES.items():
            for rule in rules:
                with self.subTest(model=model, rule=rule):
                    self.assertRegex(search(model, rule), r"assertion violated(?! - invalid)")

    def test_no_model_or_rule_is_left_out(self):
        self.assertEqual({path.name for path in SPEC.glob("*.pml")}, set(RULES))
        text = "".join(path.read_text() for path in [*SPEC.glob("*.pml"), *SPEC.glob("*.inc")])
        self.assertEqual(set(re.findall(r"def WITHOUT_(\w+)", text)),
                         {rule for rules in RULES.values() for rule in rules})
