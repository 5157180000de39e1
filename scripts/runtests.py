# SPDX-License-Identifier: GPL-2.0
"""make test: KUnit and the selftests on the debug kernel, then the tests of the host's tools."""

import argparse
import os
import random
import sys
import unittest

import guest
import testbed
from testbed import Testbed
from verdict import Verdict

HOST_SUITE = "host"
STOCK_SUITE = "stock"
STOCK_KERNELS = ["6.1", "6.12"]
# The selftests that lean hardest on what differs from one kernel to the next. By themselves
# they run on a kernel that is quicker to build.
SHORT = ["events", "mount", "objects", "posix", "readdir", "released", "removal", "samples",
         "set_access", "staleness", "stored", "unmount", "values"]
TIME_LIMIT = 1500


def run_guests(bed: Testbed, chosen: list[str], seed: int) -> Verdict:
    locked = [name for name in chosen if name.startswith("lockdown")]
    kunit = [name for name in chosen if name.split(".")[0] in testbed.kunit_suites()]
    selftests = [name for name in chosen if name not in kunit + locked]
    verdict = Verdict()
    if kunit or selftests:
        verdict.add(bed.test("test", kunit, selftests, f"REVFS_SEED={seed}", TIME_LIMIT)[1])
    if locked:
        locked.append("released.a_flagged_file_follows_lockdown")
        verdict.add(bed.test("lockdown", ["revfs_file.the_lockdown*"], locked, "", TIME_LIMIT,
                             kernel_args=["lockdown=integrity"], after="")[1])
    # Count a case once, though both boots may run it: 6.1 filters no module's KUnit suites.
    verdict.passed = sorted(set(verdict.passed))
    verdict.skipped = sorted(set(verdict.skipped) - set(verdict.passed))
    return verdict


def run_stock(kernel: str, chosen: list[str]) -> Verdict:
    if kernel not in STOCK_KERNELS:
        return Verdict(skipped=chosen)
    return Testbed("stock", kernel).test("stock", [], chosen, "", TIME_LIMIT,
                                         kernel_args=["ima_policy=tcb|appraise_tcb"])[1]


def run_host(kernel: str) -> Verdict:
    os.environ["KERNEL"] = kernel
    verdict = Verdict()
    for folder in sorted(guest.TOP.glob("*/tests")):
        sys.path.insert(0, str(folder.parent))
        result = unittest.TextTestRunner().run(unittest.TestLoader().discover(str(folder)))
        bad = {test.id().split()[0] for test, _ in result.failures + result.errors}
        verdict.failures += [f"failed case: {name}" for name in sorted(bad)]
        verdict.skipped += [test.id() for test, _ in result.skipped]
        verdict.passed += [str(folder)] * (result.testsRun - len(bad) - len(result.skipped))
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="6.12")
    parser.add_argument("--seed", type=int, default=random.randrange(1, 2**31))
    parser.add_argument("--arch", choices=guest.BOARDS, default="x86_64")
    parser.add_argument("suite", nargs="*", help="SUITE, SUITE.CASE or a set; all by default")
    args = parser.parse_args()
    known = testbed.kunit_suites()
    sets = {"kunit": known, "short": known + SHORT}
    if args.arch == "x86_64":
        known = [*known, *testbed.selftest_suites(), HOST_SUITE]
    chosen = [suite for name in args.suite for suite in sets.get(name, [name])] or known
    for name in chosen:
        if name.split(".")[0] not in known:
            parser.error(f"{args.arch} has no suite named {name}; there are: {' '.join(known)}")

    verdict = Verdict()
    stock = [name for name in chosen if name.split(".")[0] == STOCK_SUITE]
    if in_guest := [name for name in chosen if name not in [HOST_SUITE, *stock]]:
        print(f"revfs: SEED={args.seed}", flush=True)
        flavour = "lockdep" if args.suite == ["short"] else "debug"
        bed = Testbed(flavour if args.arch == "x86_64" else args.arch, args.kernel)
        verdict.add(run_guests(bed, in_guest, args.seed))
    if stock:
        verdict.add(run_stock(args.kernel, stock))
    if HOST_SUITE in chosen:
        verdict.add(run_host(args.kernel))
    return testbed.finish(verdict)


if __name__ == "__main__":
    sys.exit(main())
