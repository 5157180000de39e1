# SPDX-License-Identifier: GPL-2.0
"""From the plugin's stores to shared cache lines, each with a name for what it belongs to."""

from collections import defaultdict
from typing import NamedTuple

from .results import Line
from .symbols import Symbols

LINE_BYTES = 64
KEPT = 100
# On x86-64 the variables of the kernel and its modules lie above this, and the heap below.
STATIC_DATA = 0xffffffff80000000

MUTEX_FUNCTIONS = ("mutex_", "__mutex_")
# An object on the heap has no symbol, so it is known by how the names of its writers begin.
# The first match counts: __fput(), for one, writes inodes as well as credentials.
HEAP_OBJECTS = [
    (MUTEX_FUNCTIONS, "a mutex"),
    (("lockref_", "dput", "__d_lookup", "d_alloc", "__dentry_kill"), "a dentry"),
    (("down_read", "up_read", "down_write", "up_write"), "an rwsem"),
    (("apparmor_",), "security label"),
    (("do_dentry_open", "kernfs_refresh_inode", "set_nlink"), "an inode"),
    (("filemap_", "folio_", "shmem_"), "a page"),
    (("kernfs_get", "kernfs_put"), "a kernfs node"),
    (("init_file", "alloc_empty_file", "__alloc_file"), "credentials"),
]


class Store(NamedTuple):
    """What one instruction wrote to one address, on all vCPUs together."""

    code: int
    times: int
    address: int
    writers: int
    atomic: int


def owner(stores: list[Store], functions: list[str], symbols: Symbols) -> str:
    if stores[0].address >= STATIC_DATA:
        return symbols.name(stores[0].address).split()[0]
    for prefixes, name in HEAP_OBJECTS:
        if any(function.startswith(prefixes) for function in functions):
            return name
    return f"data of {functions[0].split()[0]}()"


def describe(stores: list[Store], ops: int, symbols: Symbols) -> Line:
    stores = sorted(stores, key=lambda store: -store.times)
    functions = list(dict.fromkeys(symbols.name(store.code) for store in stores))
    return Line(owner(stores, functions, symbols), stores[0].writers,
                round(sum(store.times for store in stores) / ops, 3),
                round(sum(store.times for store in stores if store.atomic) / ops, 3),
                any(function.startswith(MUTEX_FUNCTIONS) for function in functions), functions[:3])


def shared_lines(stores: list[list[int]], ops: int, symbols: Symbols) -> list[Line]:
    """The busiest first."""
    by_line: dict[int, list[Store]] = defaultdict(list)
    for store in map(Store._make, stores):
        by_line[store.address // LINE_BYTES].append(store)
    lines = [describe(group, ops, symbols) for group in by_line.values()]
    return sorted(lines, key=lambda line: (-line.atomics, -line.stores, line.owner))[:KEPT]
