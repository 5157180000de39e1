# SPDX-License-Identifier: GPL-2.0
"""make test: KUnit and the selftests in guests, and the tests of the host's tools, side by side."""

import argparse
import random
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import guest
import hosttests
import testbed
from testbed import Testbed
from verdict import Verdict

Job = Callable[[], Verdict]

HOST_SUITE = "host"
STOCK_KERNELS = ["6.1", "6.12"]
# The selftests that lean hardest on what differs from one kernel to the next. By themselves
# they run on a kernel that is quicker to build.
SHORT = ["binary_files", "events", "handles", "idmap", "like_sysfs", "links", "mount", "nodes",
         "objects", "options", "posix", "readdir", "removal", "samples", "serving", "set_access",
         "set_renewal", "sharing", "stacking", "staleness", "stored", "tags", "unmount",
         "unprivileged", "untrusted", "values", "views"]
# No tasks race in these, so they get a guest with one vCPU, which is much cheaper to emulate.
# So do the suites of programs, which mostly wait for each other.
PROGRAM_SUITES = testbed.selftest_suites("revfsctl")
ONE_CPU = ["bulk_abi", "diagnostics", "enomem", "fuzz", "idmap", "like_sysfs", "like_tmpfs",
           "model", "model_descriptors", "mount", "nodes", "options", "set_access", "stacking",
           *PROGRAM_SUITES]
# What the slower suites with racing tasks reported in an emulated guest.
SECONDS = {"lookup": 46, "sets": 20, "samples": 15, "staleness": 15, "untrusted": 15, "objects": 13,
           "readdir": 12, "set_renewal": 25}
USUAL_SECONDS = 6
# Seconds for one guest: about three times what it takes when a slow host emulates it.
TIME_LIMIT = 3000
# A boot and its leak scans cost about as much as a few suites, so a few get no second guest.
SUITES_PER_GUEST = 6
# The most jobs at a time. A guest takes 1 GiB.
MAX_LANES = 4
# For the suite that fills the memory.
SMALL_MEMORY_MB = 256


def run_suites(bed: Testbed, label: str, kunit: list[str], selftests: list[str], seed: int,
               cpus: int = 0) -> Verdict:
    return bed.test(label, kunit, selftests, f"REVFS_SEED={seed}", TIME_LIMIT, cpus=cpus)[1]


def run_lockdown(bed: Testbed, chosen: list[str]) -> Verdict:
    return bed.test("lockdown", ["revfs_file.the_lockdown*"], chosen, "", TIME_LIMIT,
                    kernel_args=["lockdown=integrity"], after="")[1]


def run_stock(kernel: str, chosen: list[str], seed: int) -> Verdict:
    """One job with several boots, which share a build."""
    bed, verdict = Testbed("stock", kernel), Verdict()
    programs = [name for name in chosen if not testbed.needs_stock(name)]
    small = [name for name in chosen if name.startswith("stock_small")]
    with_ima = [name for name in chosen if name not in programs + small]
    boot = partial(bed.test, kunit=[], environment=f"REVFS_SEED={seed}", seconds=TIME_LIMIT)
    if programs:
        verdict.add(boot("programs", selftests=programs, kernel_args=testbed.QUICK_ARGS, cpus=1)[1])
    if with_ima:
        verdict.add(boot("stock", selftests=with_ima,
                         kernel_args=["ima_policy=tcb|appraise_tcb"])[1])
    if small:
        verdict.add(boot("small", selftests=small, memory_mb=SMALL_MEMORY_MB)[1])
    return verdict


def for_stock(chosen: list[str], kernel: str) -> list[str]:
    """Which of these run on Debian's kernel.

    The suites in selftests/revfsctl spend their time in programs, which the checkers slow down
    but do not check. Where Debian has no kernel, they stay on the one with the checkers.
    """
    programs = PROGRAM_SUITES if kernel in STOCK_KERNELS else []
    return [name for name in chosen if testbed.needs_stock(name) or name.split(".")[0] in programs]


def deal(suites: list[str], lanes: int) -> list[list[str]]:
    """Share the suites out among at most this many guests, so that they end together."""
    def seconds(name: str) -> int:
        return SECONDS.get(name, USUAL_SECONDS)

    shares: list[list[str]] = [[] for _ in range(min(lanes, len(suites) // SUITES_PER_GUEST) or 1)]
    for name in sorted(suites, key=seconds, reverse=True):
        min(shares, key=lambda share: sum(map(seconds, share))).append(name)
    return shares


def guest_jobs(bed: Testbed, chosen: list[str], seed: int, lanes: int) -> list[Job]:
    """The longest first. A guest whose tasks race keeps two cores busy, so it counts as two."""
    locked = [name for name in chosen if name.startswith("lockdown")]
    kunit = [name for name in chosen if name.split(".")[0] in testbed.kunit_suites()]
    serial = [name for name in chosen if name.split(".")[0] in ONE_CPU]
    shares = deal([name for name in chosen if name not in kunit + locked + serial], lanes // 2)
    jobs: list[Job] = []
    for number, share in enumerate(shares, 1):
        # KUnit goes with the last share, which lacks the slowest suite.
        units = kunit if number == len(shares) else []
        if units or share:
            label = f"test{number}" if len(shares) > 1 else "test"
            jobs.append(partial(run_suites, bed, label, units, share, seed))
    if serial:
        jobs.append(partial(run_suites, bed, "serial", [], serial, seed, cpus=1))
    return [*jobs, partial(run_lockdown, bed, locked)] if locked else jobs


def run_all(in_guests: list[Job], on_host: list[Job], lanes: int) -> Verdict:
    """The jobs start in the order given, so the short ones of the host fill the gaps at the end."""
    verdict = Verdict()
    pool = ThreadPoolExecutor(lanes)
    try:
        guests = [pool.submit(job) for job in in_guests]
        hosts = [pool.submit(job) for job in on_host]
        for future in guests:
            verdict.add(future.result())
        # Count a case once, though two boots may run it: 6.1 filters no module's KUnit suites.
        verdict.passed = sorted(set(verdict.passed))
        verdict.skipped = sorted(set(verdict.skipped) - set(verdict.passed))
        for future in hosts:
            verdict.add(future.result())
    finally:
        pool.shutdown(cancel_futures=True)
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

    stock = for_stock(chosen, args.kernel)
    in_guest = [name for name in chosen if name not in [HOST_SUITE, *stock]]
    lanes = min(guest.host_cpus(), MAX_LANES)
    in_guests: list[Job] = []
    on_host: list[Job] = []
    if in_guest or HOST_SUITE in chosen:
        print(f"revfs: SEED={args.seed}", flush=True)
        flavour = "lockdep" if args.suite == ["short"] else "debug"
        bed = Testbed(flavour if args.arch == "x86_64" else args.arch, args.kernel)
        in_guests = guest_jobs(bed, in_guest, args.seed, lanes)
        if HOST_SUITE in chosen:
            environment = bed.environment() | {"KERNEL": args.kernel, "REVFS_SEED": str(args.seed)}
            on_host = [partial(hosttests.run, path, environment) for path in hosttests.files()]
    if args.kernel not in STOCK_KERNELS:
        in_guests.append(lambda: Verdict(skipped=stock))
    elif stock:
        in_guests.append(partial(run_stock, args.kernel, stock, args.seed))
    return testbed.finish(run_all(in_guests, on_host, lanes))


if __name__ == "__main__":
    sys.exit(main())
