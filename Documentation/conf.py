# SPDX-License-Identifier: GPL-2.0
"""Sphinx settings. The kernel-doc extension comes from the kernel's source; see make docs."""

import os
import sys
from pathlib import Path

top = Path(__file__).resolve().parents[1]
kernel = Path(os.environ["KERNEL_SOURCE"])
# A newer kernel's extension imports a library, which it looks for under $srctree. That variable
# has to name revfs's tree here, so list the places where kernels have kept the library.
for folder in ("Documentation/sphinx", "scripts/lib/kdoc", "tools/lib/python"):
    sys.path.insert(0, str(kernel / folder))

project = "revfs"
release = (top / "VERSION").read_text().strip()
extensions = ["kerneldoc"]
kerneldoc_bin = str(kernel / "scripts/kernel-doc")
kerneldoc_srctree = str(top)
c_id_attributes = ["__percpu", "__user"]
highlight_language = "none"
