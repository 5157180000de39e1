# SPDX-License-Identifier: GPL-2.0
"""What the driver knows about the workloads and contestants that bench/suite runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    programs: tuple[str, ...] = ()  # needed beyond the harness; each is also a job of need.sh
    timed: bool = True  # whether a report times it
    # A report counts it in each guest whose number of vCPUs lies in this range. On more, most
    # workloads would only say the same again, slowly. None: a report does not count it.
    counted_on: tuple[int, int] | None = (1, 64)
    # It is counted in a guest of its own, because it fills large trees before counting begins,
    # or changes the guest's settings.
    own_guest: bool = False

    def worth_counting(self, all_cpus: list[int]) -> list[int]:
        """Those of a report's guests that are in range, or else the one that is nearest."""
        if not self.counted_on:
            return []
        low, high = self.counted_on
        return ([cpus for cpus in all_cpus if low <= cpus <= high]
                or [min(all_cpus, key=lambda cpus: abs(cpus - low))])


@dataclass(frozen=True)
class Contestant:
    title: str
    colour: str


WARM = ["files", "same-file", "own-file", "missing", "stat"]
# In the order that they run. The first six fill large trees, which is slow once counting began.
WORKLOADS = {
    "memory": Workload(counted_on=None),
    "big-dir": Workload(timed=False, counted_on=(1, 2)),
    "objects": Workload(timed=False, counted_on=(1, 2), own_guest=True),
    "load": Workload(("tar",), counted_on=(1, 2), own_guest=True),
    "run": Workload(("umockdev-run", "udevadm"), counted_on=(1, 2), own_guest=True),
    "export": Workload(counted_on=(1, 2), own_guest=True),
    **{name: Workload() for name in WARM},
    "postmark": Workload(("postmark",), counted_on=(8, 16)),
    "cold": Workload(counted_on=(1, 16)),
    "lstat": Workload(counted_on=(1, 16)),
    "realpath": Workload(counted_on=(1, 16)),
    "git-diff": Workload(("git",), counted_on=(1, 2)),
    "churn": Workload(counted_on=(1, 16)),
    "rewrite": Workload(timed=False, counted_on=(1, 2)),
    "mounts": Workload(timed=False, counted_on=(1, 2)),
    "drains": Workload(timed=False, counted_on=(1, 2), own_guest=True),
    "scrape": Workload(counted_on=(1, 2)),
    "dump": Workload(("grep",), counted_on=(1, 2)),
    "view": Workload(counted_on=(1, 2)),
    "served": Workload(counted_on=(1, 2)),
}

# revfs is blue, the ladder's rungs are purple, and a floor is grey.
CONTESTANTS = {
    "sysfs": Contestant("sysfs", "#d55e00"),
    "debugfs": Contestant("debugfs", "#e6b800"),
    "tmpfs": Contestant("tmpfs", "#009e73"),
    "mutex": Contestant("(a) mutex", "#4b1259"),
    "mutex-neg": Contestant("(b) mutex, negatives", "#9550b0"),
    "rwsem": Contestant("(c) rwsem, negatives", "#c51b8a"),
    "next": Contestant("(d) imitation of 7.4", "#e3a6dc"),
    "callback": Contestant("revfs callback", "#9ecae1"),
    "typed": Contestant("revfs typed", "#4a98d3"),
    "field": Contestant("revfs field", "#2171b5"),
    "drains": Contestant("revfs objects", "#2171b5"),
    "stored": Contestant("revfs stored", "#08519c"),
    "view": Contestant("revfs view", "#08306b"),
    "served": Contestant("revfs served", "#6baed6"),
    "fuse": Contestant("FUSE", "#a63603"),
    "floor": Contestant("floor", "#808080"),
    "planted": Contestant("floor + atomic", "#404040"),
    "cold-floor": Contestant("cold floor", "#808080"),
    "grep": Contestant("grep -r .", "#8c6d31"),
    "revfsctl": Contestant("revfsctl dump", "#17becf"),
    "tar": Contestant("tar on tmpfs", "#009e73"),
    "load": Contestant("revfsctl load", "#17becf"),
    "umockdev": Contestant("umockdev-run", "#8c6d31"),
    "run": Contestant("revfsctl run", "#17becf"),
    "reset": Contestant("revfsctl reset", "#9edae5"),
}

REVFS = ["callback", "typed", "stored"]
RUNGS = ["mutex", "mutex-neg", "rwsem", "next"]
PEERS = ["sysfs", "debugfs", "tmpfs"]


def title(target: str) -> str:
    return CONTESTANTS[target].title if target in CONTESTANTS else target
