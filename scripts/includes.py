# SPDX-License-Identifier: GPL-2.0
"""Print each #include that points the wrong way between folders. "make lint" runs this."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include its own headers and those of earlier folders. main.c may include any.
ORDERS = {
    "src": ["compat", "core", "vfs", "file", "provider", "store", "object", "fake", "scan"],
    "tools": ["lib", "record", "fake", "monitor"],
    "selftests": ["modules", "lib", "vfs", "provider", "scan", "fake", "revfsctl"],
}
# The module must build without any one of these, so no other folder may include from them.
REMOVABLE = ["src/object", "src/fake", "src/scan"]
# But for these files, which src/objects.mk leaves out together with that folder.
LEFT_OUT_WITH = {"object": "src/scan/object_*.c"}


def objection(source: Path, header: str) -> str | None:
    """What is wrong with including this header from this source, if anything."""
    part, folder = source.parts[:2]
    order, other = ORDERS[part], header.split("/")[0]
    if ".." in header.split("/"):
        return 'write it as "folder/name.h"'
    if other == folder or other not in order:
        return None
    if f"{part}/{other}" in REMOVABLE and not source.match(LEFT_OUT_WITH.get(other, "none")):
        return f"{other}/ must stay removable"
    if order.index(other) > order.index(folder):
        return f"{other}/ comes after {folder}/"
    return None


def problems(top: Path) -> Iterator[str]:
    for part, order in ORDERS.items():
        for path in sorted((top / part).rglob("*.[ch]")):
            name = path.relative_to(top)
            folder = name.parts[1]
            if folder == "main.c":
                continue
            if folder not in order:
                yield f"{name}: not in one of the folders that scripts/includes.py lists"
                continue
            for number, line in enumerate(path.read_text().splitlines(), 1):
                include = re.match(r'\s*#\s*include\s*["<]([^">]+)', line)
                if include and (why := objection(name, include[1])):
                    yield f"{name}:{number}: includes {include[1]}: {why}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path.cwd())) or 0)
