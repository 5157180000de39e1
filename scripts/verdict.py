# SPDX-License-Identifier: GPL-2.0
"""Decide whether a guest's run passed. It has failed until it proves otherwise.

The kernel's kunit.py would pass a run with a lockdep report, or one that was cut short.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from guest import Run

# The first match on a line names the trouble.
KERNEL_TROUBLE = {
    "crash": r"Kernel panic|Oops|general protection fault|kernel BUG at",
    "lockdep report": r"WARNING: .*(locking|lock order|lock state|RCU usage|unlock balance)"
                      r"|INFO: trying to register non-static key|turning off the locking",
    "hang": r"INFO: task .* blocked|soft lockup|rcu.* detected .*stall",
    "leak": r"kmemleak: \d+ new suspected|Objects remaining|Busy inodes after unmount",
    "kernel warning": r"WARNING:|BUG[: ]|cut here|Call [Tt]race:|UBSAN:",
}
# How a selftest or KUnit says why a case fails.
REASON = re.compile(r" {4}# (\S+:\d+: |ended by: |.* FAILED at )")


@dataclass
class Verdict:
    passed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    foreign_races: list[str] = field(default_factory=list)

    def add(self, other: "Verdict") -> None:
        self.passed += other.passed
        self.skipped += other.skipped
        self.failures += other.failures

    def summary(self) -> str:
        skipped = f", {len(self.skipped)} skipped" if self.skipped else ""
        return f"{len(self.passed)} passed, {len(self.failures)} failed{skipped}"


def read_ktap(text: str, verdict: Verdict) -> set[str]:
    """Add the cases of two-level KTAP to the verdict; return the suites that ran to their end."""
    finished = set()
    suite, planned, seen, failed = "", 0, 0, False
    reason = ""
    for line in text.splitlines():
        if match := re.match(r" {4}# Subtest: (\S+)", line):
            suite, planned, seen, failed = match[1], 0, 0, False
        elif match := re.match(r" {4}1\.\.(\d+)", line):
            planned = int(match[1])
        elif REASON.match(line):
            reason = reason or f"\n{line}"
        elif match := re.match(r" {4}(ok|not ok) \d+ (?:- )?(\S+)( # SKIP)?", line):
            seen += 1
            name = f"{suite}.{match[2]}"
            if match[1] == "not ok":
                failed = True
                verdict.failures.append(f"failed case: {name}{reason}")
            else:
                (verdict.skipped if match[3] else verdict.passed).append(name)
            reason = ""
        elif ((match := re.match(r"(ok|not ok) \d+ (?:- )?(\S+)", line)) and match[2] == suite
              and seen == planned > 0 and (failed or match[1] == "ok")):
            finished.add(suite)
    return finished


def without_foreign_races(console: str, verdict: Verdict) -> str:
    """KCSAN finds races all over the kernel. Those with revfs on either side are ours."""
    def sort_out(report: re.Match[str]) -> str:
        if "revfs_" in report[1]:
            return report[0]
        verdict.foreign_races.append(report[1].strip())
        return ""

    return re.sub(r"(?s)BUG: KCSAN: ([^\n]*)\n.*?={20}", sort_out, console)


def judge(run: Run, suites: Iterable[str]) -> Verdict:
    """KUnit reports on the console and the selftests on the output; each suite must be there."""
    verdict = Verdict()
    finished = read_ktap(run.console, verdict) | read_ktap(run.output, verdict)
    verdict.failures += [f"unfinished suite: {name}" for name in suites if name not in finished]
    trouble: dict[str, str] = {}
    for line in without_foreign_races(run.console, verdict).splitlines():
        for kind, pattern in KERNEL_TROUBLE.items():
            if re.search(pattern, line):
                trouble.setdefault(kind, line.strip())
                break
    if "unreferenced object" in run.output:
        trouble.setdefault("leak", "kmemleak found unreferenced objects")
    if run.timed_out:
        trouble.setdefault("hang", "the guest ran past its time limit")
    elif run.qemu_status:
        trouble["emulator"] = run.ending()
    elif run.status is None:
        trouble.setdefault("crash", f"the guest ended before its job did; {run.ending()}")
    elif run.status:
        trouble["job"] = f"the guest's script exited with {run.status}"
    verdict.failures += [f"{kind}: {line}" for kind, line in trouble.items()]
    return verdict
