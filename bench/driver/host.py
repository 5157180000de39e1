# SPDX-License-Identifier: GPL-2.0
"""Measure this machine's own profile, with the harness alone: no guest, module or root."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

SYSFS_FILE = Path("/sys/devices/system/cpu/cpu0/topology/core_id")
PARTNERS = 16


def median_ns(harness: Path, *args: str) -> float:
    done = subprocess.run([harness, "--json", "--rounds", "51", *args], stdout=subprocess.PIPE,
                          check=False)
    if done.returncode:
        sys.exit("revfs: the harness failed on this machine")
    return statistics.median(float(one["ns"]) for one in json.loads(done.stdout)["rounds"])


def transfer_ns(harness: Path) -> float | None:
    """The mean over near and far CPUs, since a line that all share goes to all of them."""
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        return None
    count = min(PARTNERS, len(others))
    partners = [others[i * len(others) // count] for i in range(count)]
    round_trips = [median_ns(harness, "--cpus", f"{first},{cpu}", "transfer", "line")
                   for cpu in partners]
    return round(statistics.mean(round_trips) / 2, 1)


def sysfs_us(harness: Path) -> float | None:
    if not SYSFS_FILE.exists():
        return None
    return median_ns(harness, "--workers", "1", "--loops", "50", "files", str(SYSFS_FILE)) / 1e3
