# SPDX-License-Identifier: GPL-2.0
"""The suite "host". Each test file has a process to itself, so that files can run side by side."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import asdict
from pathlib import Path

from guest import TOP
from testbed import outside_make
from verdict import Verdict

# What the slower files took on two cores.
SECONDS = {"test_prometheus": 90, "test_optional": 80, "test_verdict": 55, "test_install": 50,
           "test_fuzz": 50, "test_models": 40, "test_clients": 40, "test_shell": 30,
           "test_modules": 25, "test_load": 12}


def files() -> list[Path]:
    """The slowest first."""
    return sorted(TOP.glob("*/tests/test*.py"), key=lambda path: (-SECONDS.get(path.stem, 0), path))


def run(path: Path, environment: dict[str, str]) -> Verdict:
    """Show one line for a file that passes, and all the output of one that fails."""
    name = os.path.relpath(path, TOP)
    with tempfile.NamedTemporaryFile("r") as result:
        done = subprocess.run([sys.executable, __file__, path, result.name], check=False,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                              stderr=subprocess.STDOUT, env=outside_make() | environment)
        report = result.read()
    verdict = (Verdict(**json.loads(report)) if report and not done.returncode
               else Verdict(failures=[f"unfinished suite: {name}"]))
    print(f"{done.stdout}host: not ok {name}\n" if verdict.failures else f"host: ok {name}\n",
          end="", flush=True)
    return verdict


def run_here(path: Path) -> Verdict:
    sys.path.insert(0, str(path.parents[1]))
    tests = unittest.TestLoader().discover(str(path.parent), pattern=path.name)
    result = unittest.TextTestRunner().run(tests)
    bad = {test.id().split()[0] for test, _ in result.failures + result.errors}
    return Verdict(passed=[str(path)] * (result.testsRun - len(bad) - len(result.skipped)),
                   skipped=[test.id() for test, _ in result.skipped],
                   failures=[f"failed case: {name}" for name in sorted(bad)])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(asdict(run_here(Path(sys.argv[1])))))
