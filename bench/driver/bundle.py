# SPDX-License-Identifier: GPL-2.0
"""One archive of sources that builds and runs the benchmark on another machine."""

import fnmatch
import tarfile
from pathlib import Path

from guest import TOP

NAME = "revfs-bench"
CONTENTS = ["COPYING", "Kbuild", "Makefile", "VERSION", "bench", "include", "scripts", "src",
            "tools"]
BUILT = ["*.o", "*.ko", "*.mod", "*.mod.c", ".*", "__pycache__", "probed.h", "revfsctl"]


def source_only(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if any(fnmatch.fnmatch(Path(member.name).name, pattern) for pattern in BUILT):
        return None
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


def pack(out: Path) -> Path:
    path = out / f"{NAME}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for name in CONTENTS:
            archive.add(TOP / name, f"{NAME}/{name}", filter=source_only)
        archive.add(TOP / "bench/bundle-run.sh", f"{NAME}/run", filter=source_only)
    return path
