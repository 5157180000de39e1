# SPDX-License-Identifier: GPL-2.0
"""A median, and how far it can be trusted."""

import math
import statistics
from dataclasses import dataclass

CONFIDENCE = 0.95


@dataclass
class Estimate:
    median: float
    interval: tuple[float, float] | None  # None if there are too few samples: fewer than six

    def __str__(self) -> str:
        if not self.interval:
            return f"{self.median:.2f}"
        return f"{self.median:.2f} ({self.interval[0]:.2f}-{self.interval[1]:.2f})"


def estimate(samples: list[float]) -> Estimate:
    """The interval assumes nothing about the samples' distribution.

    Each sample falls below the true median as a coin falls heads. So the interval can leave out,
    at each end, as many samples as would all be on one side of it only by rare chance.
    """
    ranked, count = sorted(samples), len(samples)
    interval, chance = None, 0.0
    for left_out in range(count // 2):
        chance += 2 * math.comb(count, left_out) / 2**count
        if chance > 1 - CONFIDENCE:
            break
        interval = ranked[left_out], ranked[-1 - left_out]
    return Estimate(statistics.median(ranked), interval)


def ratio(a: float | None, b: float | None) -> float | None:
    return a / b if a is not None and b else None
