# SPDX-License-Identifier: GPL-2.0
"""The guest kernel's functions and variables by address, from its /proc/kallsyms."""

import bisect
from collections import defaultdict

USER_SPACE = 1  # the plugin's address for it


class Symbols:
    def __init__(self, kallsyms: str) -> None:
        lines = [line.split() for line in kallsyms.splitlines()]
        table = sorted((int(words[0], 16), " ".join(words[2:])) for words in lines)
        self.addresses = [address for address, _ in table]
        self.names = [name for _, name in table]

    def name(self, address: int) -> str:
        if address == USER_SPACE:
            return "(user space)"
        index = bisect.bisect_right(self.addresses, address)
        return self.names[index - 1] if index else hex(address)

    def per_function(self, by_address: list[list[int]], ops: int) -> dict[str, float]:
        sums: dict[str, float] = defaultdict(float)
        for address, count, *_ in by_address:
            sums[self.name(address)] += count / ops
        return sums
