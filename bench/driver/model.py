# SPDX-License-Identifier: GPL-2.0
"""Predict time per operation on any number of CPUs, from counts and a machine's profile.

Each CPU alternates between work of its own and visits to shared cache lines. A line serves one
CPU at a time, so the whole is a closed network of queues, which mean value analysis solves.
Documentation/bench-running.rst says what this leaves out.
"""

from dataclasses import dataclass

from .results import Line, Record

CPU_STEPS = [1, 2, 4, 8, 16, 32, 48, 64, 128, 256]
# A line is called the limit only if an operation spends this much of its time there.
LIMITING_SHARE = 0.05


@dataclass(frozen=True)
class Machine:
    name: str
    instruction_ns: float  # an operation's time alone, per instruction that was counted for it
    transfer_ns: float  # for a line to move from one CPU to another
    handoff: float  # what a contended mutex costs per acquisition, in transfers


@dataclass
class Prediction:
    us: float
    limit: str  # what the line belongs to at which most time is spent, if that is much


def transfers(line: Line, machine: Machine, contended: bool) -> float:
    """Per operation. A plain store next to an atomic finds the line already there."""
    if line.mutex and contended:
        # Counted with nobody waiting, an acquisition is two atomics: to lock and to unlock.
        return machine.handoff * line.atomics / 2
    return line.atomics or min(line.stores, 1)


def service_ns(line: Line, machine: Machine, sharers: int, contended: bool) -> float:
    """Nothing moves if the same CPU wrote the line last, as one in so many sharers has."""
    return transfers(line, machine, contended) * machine.transfer_ns * (sharers - 1) / sharers


def time_at_queues(own_ns: float, services: list[float], cpus: int) -> list[float]:
    """Waiting and service at each. A CPU that arrives finds the queues that one fewer make."""
    lengths, times = [0.0] * len(services), services
    for running in range(1, cpus + 1):
        times = [service * (1 + length) for service, length in zip(services, lengths, strict=True)]
        lengths = [running * time / (own_ns + sum(times)) for time in times]
    return times


def predict(record: Record, machine: Machine, cpus: int) -> Prediction:
    """The record must have been counted with its workers in turn.

    A line that all of them wrote is taken to be shared by any number of CPUs. One that only some
    wrote, such as the inode of a pair's file, keeps its few sharers, and no queue forms there.
    """
    assert record.counts
    common = [line for line in record.counts.lines if line.writers >= record.workers]
    own_ns = record.counts.instructions * machine.instruction_ns + sum(
        service_ns(line, machine, min(line.writers, cpus), contended=False)
        for line in record.counts.lines if line.writers < record.workers)
    services = [service_ns(line, machine, cpus, contended=True) for line in common]
    times = time_at_queues(own_ns, services, cpus)
    total = own_ns + sum(times)
    longest = max(times, default=0)
    limit = common[times.index(longest)].owner if longest >= LIMITING_SHARE * total else "nothing"
    return Prediction(total / 1e3, limit)
