# SPDX-License-Identifier: GPL-2.0
"""make torture: the tests at length and under stress, and millions of checked changes."""

import argparse
import math
import random
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import guest
import testbed
from testbed import Testbed
from verdict import Verdict

PARTS = ["debug", "kcsan", "stock", "million"]
MILLION_SCALE = [
    "lookup.distinct_misses_are_bounded_and_a_hot_one_stays_cached",
    "lookup.memory_returns_after_many_nodes",
    "lookup.a_chain_ten_thousand_deep_is_removed",
    "fake_sys",
]
# Suites that loop for as long as they are told to.
LONG = ["staleness", "model", "model_descriptors", "like_tmpfs", "fuzz", "fuzz_abi", "together"]
CHURN = "churn.each_change_is_checked_through_a_mount"
# These race with their changes, but do not look through a mount after each one.
NOT_EACH_CHANGE = ["bulk", "removal"]
# Not "access", which expects files to be executable.
STRESSORS = ["chmod", "chown", "dentry", "dir", "dirdeep", "dirmany", "flock", "fstat",
             "getdent", "inotify", "lockf", "open", "rename", "symlink", "touch", "utime", "xattr"]

JOB = """
end=$(($(date +%s) + {seconds}))
export REVFS_KEEP_LOADED=1
mkdir /stress
mount -t revfs -o size=32m,nr_inodes=20k,max_negative=1000 none /stress

hotplug() {{
	online=/sys/devices/system/cpu/cpu$((1 + RANDOM % ({cpus} - 1)))/online
	echo 0 >$online; sleep 2; echo 1 >$online; sleep 5
}}
# The cgroup is too small for its dentries and inodes, so it lives in reclaim.
squeeze() {{
	sh -c 'echo 0 >/sys/fs/cgroup/squeezed/cgroup.procs; mkdir /stress/squeeze
		cd /stress/squeeze
		seq 3000 | xargs touch; ls -l >/dev/null; rm -r /stress/squeeze'
	sleep 20
}}
stress() {{
	for stressor in {stressors}; do
		[ ! -e /tmp/stop ] || break
		stress-ng --quiet --temp-path /stress --$stressor 1 --timeout 3 2>>/tmp/log ||
			[ $? != 2 ] || touch /tmp/failed
		sleep 6
	done
}}
mount -t cgroup2 none /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/squeezed
echo 3m >/sys/fs/cgroup/squeezed/memory.high
for nuisance in hotplug squeeze stress; do
	while [ ! -e /tmp/stop ]; do $nuisance || :; done >&2 &
done

for round in $(seq 1000000); do
	for suite in {suites}; do
		[ $(date +%s) -lt $end ] || [ $round = 1 ] || break 2
		case " {long} " in *" $suite "*) length={length} ;; *) length=2 ;; esac
		REVFS_SEED=$(({seed} + round)) REVFS_SECONDS=$length revfs-selftest $suite
		REVFS_SECONDS=4 revfs-selftest {churn}
	done
	insmod /modules/revfs_test.ko; rmmod revfs_test
done
touch /tmp/stop
wait
umount /stress
# stress-ng's own WARNING lines would pass for the kernel's on the console.
[ ! -e /tmp/failed ] || {{ cat /tmp/log; false; }}
"""

# In rounds, each with a new seed and a new load of the provider. A failure ends the job.
VOLUME_JOB = """
for round in $(seq {rounds}); do
	REVFS_SEED=$(({seed} + round)) REVFS_CHANGES={each} revfs-selftest {churn} | tee /tmp/round
	grep -q '^ok' /tmp/round
done
"""
ROUND_CHANGES = 250_000
VOLUME_ARGS = ["preempt=full", *testbed.QUICK_ARGS]


@dataclass
class Outcome:
    """A part's verdict, and the changes that it checked."""

    verdict: Verdict
    through_mounts: Counter[str] = field(default_factory=Counter)  # by suite
    otherwise: int = 0

    def summary(self) -> str:
        return (f"{self.verdict.summary()}; {self.through_mounts.total()} changes checked through"
                f" mounts {dict(self.through_mounts)}, {self.otherwise} otherwise;"
                f" {len(self.verdict.foreign_races)} data races outside revfs")


def count(output: str, verdict: Verdict) -> Outcome:
    changes: Counter[str] = Counter()
    for report in output.split("# Subtest: ")[1:]:
        changes[report.split()[0]] += sum(map(int, re.findall(r"checked changes: (\d+)", report)))
    otherwise = sum(map(int, re.findall(r"checked in the tree: (\d+)", output)))
    otherwise += sum(changes.pop(suite, 0) for suite in NOT_EACH_CHANGE)
    return Outcome(verdict, +changes, otherwise)


def stressed_suites() -> list[str]:
    """enomem runs before anything can disturb its counts.

    fake_sys needs its CPUs to stay online, so the part "million" has it.
    """
    return [*LONG, *(name for name in testbed.ordinary_suites()
                     if name not in [*LONG, "enomem", "fake_sys"])]


def torture(part: str, bed: Testbed, minutes: float, seed: int) -> Outcome:
    suites = stressed_suites()
    cpus = min(2 * guest.host_cpus(), 64)
    job = JOB.format(seconds=int(60 * minutes), cpus=cpus, stressors=" ".join(STRESSORS),
                     suites=" ".join(suites), long=" ".join(LONG), seed=seed, churn=CHURN,
                     length=min(max(minutes / 2, 2), 30))
    run, verdict = bed.test(f"torture-{part}", [], ["enomem"], f"REVFS_SEED={seed}",
                            120 * minutes + 3600, after=job + testbed.UNLOAD, cpus=cpus,
                            memory_mb=4096, programs=["stress-ng"], expected=suites)
    return count(run.output, verdict)


def volume_boot(bed: Testbed, cpus: int, changes: int, seed: int) -> tuple[guest.Run, Verdict]:
    rounds = math.ceil(changes / ROUND_CHANGES)
    job = VOLUME_JOB.format(rounds=rounds, each=math.ceil(changes / rounds), seed=seed, churn=CHURN)
    return bed.test(f"torture-stock{cpus}", [], ["staleness"] if cpus > 1 else [],
                    f"REVFS_SEED={seed}", 600 + changes / 1000, after=job + testbed.UNLOAD,
                    expected=["churn"], cpus=cpus, kernel_args=VOLUME_ARGS)


def volume(bed: Testbed, changes: int, seed: int) -> Outcome:
    """Check this many changes through mounts, on a kernel that has no checkers to slow it.

    A change costs far less on one emulated vCPU, where no task spins on a lock and the emulator
    needs no atomics. Tasks race there only by preemption, so a fifth of the changes get two.
    """
    verdict, output = Verdict(), ""
    for cpus, share in ((2, 1 / 5), (1, 4 / 5)):
        run, one = volume_boot(bed, cpus, math.ceil(changes * share), seed)
        verdict.add(one)
        output += run.output
    outcome = count(output, verdict)
    if outcome.through_mounts.total() < changes:
        verdict.failures.append(f"too few changes: {outcome.through_mounts.total()} of {changes}")
    return outcome


def million_scale(bed: Testbed) -> Outcome:
    return Outcome(bed.test("million", [], MILLION_SCALE, "REVFS_FULL=1", 4 * 3600,
                            memory_mb=6144)[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="6.12")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--changes", type=int, default=10_000_000, help="for the part stock")
    parser.add_argument("--seed", type=int, default=random.randrange(1, 2**30))
    parser.add_argument("part", nargs="*", help=f"{', '.join(PARTS)}; all by default")
    args = parser.parse_args()
    parts = args.part or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    if args.changes < 1:
        parser.error("the number of changes must be positive")
    guest.helper("need.sh", "torture")
    beds = {part: Testbed("debug" if part == "million" else part, args.kernel) for part in parts}

    def run(part: str) -> Outcome:
        if part == "million":
            return million_scale(beds[part])
        if part == "stock":
            return volume(beds[part], args.changes, args.seed)
        return torture(part, beds[part], args.minutes, args.seed)

    print(f"revfs: SEED={args.seed}")
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(run, parts))
    total = Verdict()
    for part, outcome in zip(parts, outcomes, strict=True):
        print(f"{part}: {outcome.summary()}")
        total.add(outcome.verdict)
    print(f"in all: {sum(outcome.through_mounts.total() for outcome in outcomes)} changes checked"
          f" through mounts, {sum(outcome.otherwise for outcome in outcomes)} otherwise")
    return testbed.finish(total)


if __name__ == "__main__":
    sys.exit(main())
