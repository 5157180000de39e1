# SPDX-License-Identifier: GPL-2.0
"""make torture: the tests at length and under stress, on the KASAN and the KCSAN kernel."""

import argparse
import random
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import guest
import testbed
from testbed import Testbed
from verdict import Verdict

MILLION_SCALE = [
    "lookup.distinct_misses_are_bounded_and_a_hot_one_stays_cached",
    "lookup.memory_returns_after_many_nodes",
    "lookup.a_chain_ten_thousand_deep_is_removed",
    "fake_sys",
]
# Suites that loop for as long as they are told to.
LONG = ["staleness", "model", "model_descriptors", "like_tmpfs", "fuzz"]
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
		REVFS_SECONDS={length} revfs-selftest churn
	done
	insmod /modules/revfs_test.ko; rmmod revfs_test
done
touch /tmp/stop
wait
umount /stress
# stress-ng's own WARNING lines would pass for the kernel's on the console.
[ ! -e /tmp/failed ] || {{ cat /tmp/log; false; }}
"""


def torture(bed: Testbed, minutes: float, seed: int) -> tuple[Verdict, Counter[str]]:
    """The verdict, and the number of tree changes that each suite checked."""
    # churn runs between the suites, and enomem before anything can disturb its counts. fake_sys
    # needs its CPUs to stay online, and two suites need a boot of their own.
    suites = [*LONG, *(name for name in testbed.selftest_suites()
                       if name not in [*LONG, "churn", "enomem", "fake_sys", "lockdown",
                                       "stock"])]
    cpus = min(2 * guest.host_cpus(), 64)
    job = JOB.format(seconds=int(60 * minutes), cpus=cpus, stressors=" ".join(STRESSORS),
                     suites=" ".join(suites), long=" ".join(LONG), seed=seed,
                     length=min(max(minutes, 2), 30))
    run, verdict = bed.test("torture", [], ["enomem"], f"REVFS_SEED={seed}", 120 * minutes + 3600,
                            after=job + testbed.UNLOAD, cpus=cpus, memory_mb=4096,
                            programs=["stress-ng"], expected=suites)
    changes: Counter[str] = Counter()
    for report in run.output.split("# Subtest: ")[1:]:
        changes[report.split()[0]] += sum(map(int, re.findall(r"checked changes: (\d+)", report)))
    return verdict, +changes


def million_scale(bed: Testbed) -> Verdict:
    return bed.test("million", [], MILLION_SCALE, "REVFS_FULL=1", 4 * 3600, memory_mb=6144)[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="6.12")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=random.randrange(1, 2**30))
    parser.add_argument("part", nargs="*", help="debug, kcsan or million; all by default")
    args = parser.parse_args()
    parts = args.part or ["debug", "kcsan", "million"]
    if unknown := set(parts) - {"debug", "kcsan", "million"}:
        parser.error(f"no part is named {unknown.pop()}")
    guest.helper("need.sh", "torture")
    beds = {part: Testbed("kcsan" if part == "kcsan" else "debug", args.kernel) for part in parts}

    def run(part: str) -> tuple[Verdict, Counter[str]]:
        if part == "million":
            return million_scale(beds[part]), Counter()
        return torture(beds[part], args.minutes, args.seed)

    print(f"revfs: SEED={args.seed}")
    total = Verdict()
    with ThreadPoolExecutor(2) as pool:
        for part, (verdict, changes) in zip(parts, list(pool.map(run, parts)), strict=True):
            print(f"{part}: {verdict.summary()}; {changes.total()} checked tree changes"
                  f" {dict(changes)}; {len(verdict.foreign_races)} data races outside revfs")
            total.add(verdict)
    return testbed.finish(total)


if __name__ == "__main__":
    sys.exit(main())
