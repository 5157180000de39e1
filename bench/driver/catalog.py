# SPDX-License-Identifier: GPL-2.0
"""The names of the workloads and contestants that bench/suite runs."""

WARM = ["files", "same-file", "own-file", "missing", "stat"]
# In the order that they run. The first two fill large trees, which is slow once counting began.
WORKLOADS = ["memory", "big-dir", *WARM, "postmark", "cold", "lstat", "realpath", "git-diff",
             "churn", "scrape", "dump"]

# The programs that a workload needs, beyond the harness.
PROGRAMS = {"postmark": ["postmark"], "git-diff": ["git"], "dump": ["grep"]}

REVFS = ["callback", "typed", "stored"]
LADDER = ["mutex", "mutex-neg", "rwsem", "stored"]

TITLES = {
    "mutex": "(a) mutex",
    "mutex-neg": "(b) mutex, negatives",
    "rwsem": "(c) rwsem, negatives",
    "callback": "revfs callback",
    "typed": "revfs typed",
    "stored": "revfs stored",
    "planted": "floor + atomic",
    "cold-floor": "cold floor",
    "grep": "grep -r .",
    "revfsctl": "revfsctl dump",
}


def title(target: str) -> str:
    return TITLES.get(target, target)
