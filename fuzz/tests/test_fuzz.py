# SPDX-License-Identifier: GPL-2.0
"""A short run of each fuzzer, from its seeds alone."""

import os
import tempfile
import unittest
from pathlib import Path

import fuzz

RUNS = {"fixtures": 10_000, "fields": 200_000, "options": 200_000}


@unittest.skipIf(Path(os.environ.get("KERNEL", "6.12")).exists(),
                 "the fuzzers need Debian's kernel source, and KERNEL= gives another")
class Fuzz(unittest.TestCase):
    def test_no_parser_crashes_leaks_or_misreads(self):
        fuzz.build()
        seed = int(os.environ.get("REVFS_SEED", 1))
        for name, target in fuzz.TARGETS.items():
            with self.subTest(name), tempfile.TemporaryDirectory() as corpus:
                self.assertTrue(*fuzz.run(name, Path(corpus), seed,
                                          f"-runs={RUNS[target.program]}"))
