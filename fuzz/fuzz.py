# SPDX-License-Identifier: GPL-2.0
"""make fuzz: run revfs's own parsers on the host, under libFuzzer, ASan and UBSan."""

import argparse
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import guest
import testbed
from guest import BUILD, TOP

OUT = BUILD / "fuzz"
# For the headers and helpers that the module's parsers need. Newer kernels need a newer clang.
KERNEL = "6.12"
CHATTER = r"#\d|INFO: |\tNEW_FUNC|Dictionary: "


@dataclass
class Target:
    program: str
    max_len: int
    seeds: list[bytes]


def files(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in TOP.glob(pattern)]


def for_each_choice(count: int, *texts: bytes) -> list[bytes]:
    """The fuzzers in kernel/ take their first byte for a choice."""
    return [bytes([choice]) + text for choice in range(count) for text in texts]


TARGETS = {
    "recordings": Target("fixtures", 8192, files("tools/tests/dumps/*.json")),
    "umockdev": Target("fixtures", 4096, files("fuzz/seeds/umockdev")),
    "typed": Target("fixtures", 4096, files("fuzz/seeds/typed", "samples/hotplug/*.json")),
    "fields": Target("fields", 128, for_each_choice(32, b"1\n", b"-0x1f", b"on", b"0-3:1/2,4")),
    "options": Target("options", 64, for_each_choice(16, b"16m", b"5\n", b"b 8:0")),
}


def build() -> None:
    guest.helper("need.sh", "tools", "fuzz")
    headers = guest.kernel("clang", KERNEL) / "build"
    testbed.make("-f", "fuzz/fuzz.mk", f"HEADERS={headers}",
                 *{OUT / target.program for target in TARGETS.values()})


def run(name: str, corpus: Path, seed: int, limit: str) -> tuple[bool, str]:
    """Whether the target has passed, and what to say. The corpus keeps each input that was new."""
    target = TARGETS[name]
    corpus = corpus / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(target.seeds):
        (corpus / f"seed{number}").write_bytes(data)
    done = subprocess.run(
        [OUT / target.program, corpus, f"-seed={seed}", limit, f"-max_len={target.max_len}",
         f"-dict={TOP}/fuzz/seeds/words", "-timeout=60", "-use_value_profile=1",
         f"-artifact_prefix={OUT}/{name}-"],
        stderr=subprocess.PIPE, text=True, errors="replace", check=False)
    counts = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", done.stderr, re.MULTILINE)
    if done.returncode or not counts:
        report = [line for line in done.stderr.splitlines() if not re.match(CHATTER, line)]
        return False, "\n".join([f"{name}: failed with SEED={seed}", *report])
    return True, f"{name}: {counts[1]} inputs reached {counts[2]} edges"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=random.randrange(1, 2**31))
    parser.add_argument("target", nargs="*", help=f"{', '.join(TARGETS)}; all by default")
    args = parser.parse_args()
    if unknown := set(args.target) - set(TARGETS):
        parser.error(f"no target is named {unknown.pop()}; there are: {' '.join(TARGETS)}")
    if args.minutes <= 0:
        parser.error("the number of minutes must be positive")
    build()
    one = partial(run, corpus=OUT / "corpus", seed=args.seed,
                  limit=f"-max_total_time={max(round(60 * args.minutes), 1)}")
    failed = False
    with ThreadPoolExecutor(guest.host_cpus()) as pool:
        for passed, report in pool.map(one, args.target or TARGETS):
            print(report, flush=True)
            failed |= not passed
    return failed


if __name__ == "__main__":
    sys.exit(main())
