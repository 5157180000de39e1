# SPDX-License-Identifier: GPL-2.0
"""make torture: the tests at length and under stress, and millions of checked changes."""

import argparse
import math
import random
import re
import shlex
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
PLUGS = "revfsctl_hotplug.listeners_hear_each_of_many_racing_plugs_in_order"
CHURN = "churn.each_change_is_checked_through_a_mount"
# These race with their changes, but do not look through a mount after each one.
NOT_EACH_CHANGE = ["bulk", "removal"]
# Not "access", which expects files to be executable.
STRESSORS = ["chmod", "chown", "dentry", "dir", "dirdeep", "dirmany", "flock", "fstat",
             "getdent", "inotify", "lockf", "open", "rename", "symlink", "touch", "utime", "xattr"]

PREEMPTING = ["CFLAGS_MODULE=-DPREEMPT_AFTER_LOADS -include "
              + shlex.quote(str(guest.TOP / "selftests/modules/preempt.h"))]

# revfs and its optional drivers come and go at their own pace, while the common tree is scraped.
RELOAD_JOB = """
end=$(($(date +%s) + {seconds}))
rmmod revfs_puppet revfs
mkdir /common
: >/tmp/orders

nap() {{ usleep $((RANDOM * 30)); }}
order() {{ [ -d /sys/module/revfs ] && echo $1 with revfs || echo $1 without revfs; }}
be_revfs() {{
	insmod /modules/revfs.ko; mount -t revfs -o common none /common; nap; nap
	until umount /common 2>/dev/null; do nap; done
	until rmmod revfs 2>/dev/null; do nap; done
	nap
}}
be_a_driver() {{
	[ $((RANDOM % 2)) = 0 ] && set wirenic queues || set revfs_optional cycle
	order loaded >>/tmp/orders; insmod /modules/$1.ko; nap
	echo $((1 + RANDOM % 64)) >/sys/module/$1/parameters/$2; nap
	order unloaded >>/tmp/orders; rmmod $1; nap
}}
# It gives 1 if nothing is mounted when it starts.
scrape() {{
	revfsctl metrics --count=5 --interval=0.2 /common >>/tmp/pages 2>/dev/null || [ $? = 1 ]
	nap
}}
all_seen() {{ [ $(sort -u /tmp/orders | wc -l) = 4 ] && grep -q ^wirenic_queue /tmp/pages; }}

for actor in be_revfs be_a_driver scrape; do
	while [ ! -e /tmp/reloaded ]; do $actor; done &
	actors="$actors $!"
done
until [ $(date +%s) -ge $end ] && all_seen; do sleep 1; kill -0 $actors; done
touch /tmp/reloaded
for actor in $actors; do wait $actor; done
sort /tmp/orders | uniq -c
"""

JOB = """
end=$(($(date +%s) + {seconds}))
export REVFS_KEEP_LOADED=1
mkdir /stress /optional /cgroups
mount -t revfs -o size=32m,nr_inodes=20k,max_negative=1000 none /stress

hotplug() {{
	online=/sys/devices/system/cpu/cpu$((1 + RANDOM % ({cpus} - 1)))/online
	echo 0 >$online; sleep 2; echo 1 >$online; sleep 5
}}
# The cgroup is too small for its dentries and inodes, so it lives in reclaim.
squeeze() {{
	sh -c 'echo 0 >/cgroups/squeezed/cgroup.procs; mkdir /stress/squeeze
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
optional() {{
	insmod /modules/revfs_optional.ko && mount -t revfs -o tree=optional none /optional || return
	(sleep 2; echo >/sys/module/revfs_optional/parameters/cycle; rmmod revfs_optional) &
	revfsctl metrics --count=10 --interval=0.3 /optional >/dev/null && wait $! && umount /optional
}}
scrape() {{
	revfsctl metrics --count=5 /stress >/dev/null 2>>/tmp/log || touch /tmp/failed
	optional 2>>/tmp/log || touch /tmp/failed
	sleep 20
}}
mount -t cgroup2 none /cgroups
echo +memory >/cgroups/cgroup.subtree_control
mkdir /cgroups/squeezed
echo 3m >/cgroups/squeezed/memory.high
for nuisance in hotplug squeeze stress scrape; do
	while [ ! -e /tmp/stop ]; do $nuisance || :; done >&2 &
done

for round in $(seq 1000000); do
	[ $(date +%s) -lt $end ] || [ $round = 1 ] || break
	REVFS_FULL=1 revfs-selftest sleepers
	REVFS_SEED=$(({seed} + round)) REVFS_SECONDS={length} revfs-selftest {plugs}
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
    job = RELOAD_JOB.format(seconds=int(6 * minutes)) + testbed.LOAD + JOB.format(
        seconds=int(54 * minutes), cpus=cpus, stressors=" ".join(STRESSORS),
        suites=" ".join(suites), long=" ".join(LONG), seed=seed, churn=CHURN, plugs=PLUGS,
        length=min(max(minutes / 2, 2), 30))
    run, verdict = bed.test(f"torture-{part}", [], ["enomem"], f"REVFS_SEED={seed}",
                            120 * minutes + 3600, after=job + testbed.UNLOAD, cpus=cpus,
                            memory_mb=4096, programs=["stress-ng"], expected=suites)
    preemptions = sum(map(int, re.findall(r"revfs: (\d+) preemptions under RCU", run.console)))
    testbed.say(f"torture-{part}: {preemptions} preemptions were forced under RCU")
    if not preemptions:
        verdict.failures.append("no task was preempted under RCU")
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


def testbed_for(part: str, kernel: str) -> Testbed:
    if part in ("debug", "kcsan"):
        return Testbed(part, kernel, PREEMPTING, "-preempting")
    return Testbed("debug" if part == "million" else part, kernel)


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
    beds = {part: testbed_for(part, args.kernel) for part in parts}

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
