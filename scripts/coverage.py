# SPDX-License-Identifier: GPL-2.0
"""make coverage: what the guest suites of "make test" reach in src/, by gcov."""

import argparse
import base64
import gzip
import re
import subprocess
import sys
from pathlib import Path

import guest
import testbed
from testbed import Testbed

BUILD_ARGS = ["GCOV_PROFILE=y", "KCFLAGS=-fprofile-update=atomic"]

# The kernel keeps a module's counts after rmmod, so loading and unloading count too.
COLLECT = """
rmmod revfs_puppet revfs
cd /sys/kernel/debug/gcov
for file in $(find . -name '*.gcda'); do
	echo "gcda ${file#.} $(cat $file | gzip | base64 | tr -d '\\n')"
done
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="6.12")
    args = parser.parse_args()
    guest.helper("need.sh", "coverage")
    bed = Testbed("debug", args.kernel, BUILD_ARGS, "-gcov")
    objects = bed.modules[0].parent / "src"
    for stale in objects.rglob("*.gcda"):
        stale.unlink()

    selftests = testbed.ordinary_suites()
    run, verdict = bed.test("coverage", testbed.kunit_suites(), selftests, "REVFS_KEEP_LOADED=1",
                            3600, after=COLLECT, memory_mb=2048)
    for name, data in re.findall(r"^gcda (\S+) (\S+)$", run.output, re.MULTILINE):
        if Path(name).is_relative_to(objects):
            Path(name).write_bytes(gzip.decompress(base64.b64decode(data)))

    html = guest.BUILD / "coverage/index.html"
    html.parent.mkdir(exist_ok=True)
    gcovr = ["gcovr", "--root", str(objects.parent), "--filter", str(guest.TOP / "src"),
             "--object-directory", str(bed.kernel / "build"), str(objects)]
    subprocess.run([*gcovr, "--html-details", str(html), "--txt", "-"], check=True)
    subprocess.run([*gcovr, "--branches", "--print-summary"], check=True)
    print(f"revfs: the annotated source is in {html}")
    return testbed.finish(verdict)


if __name__ == "__main__":
    sys.exit(main())
