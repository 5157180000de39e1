# SPDX-License-Identifier: GPL-2.0
"""Sphinx settings. The kernel-doc extension comes from the kernel's source; see make docs."""

import os
import sys
from pathlib import Path

top = Path(__file__).resolve().parents[1]
kernel = Path(os.environ["KERNEL_SOURCE"])
sys.path.insert(0, str(kernel / "Documentation/sphinx"))

project = "revfs"
release = (top / "VERSION").read_text().strip()
extensions = ["kerneldoc"]
kerneldoc_bin = str(kernel / "scripts/kernel-doc")
kerneldoc_srctree = str(top)
c_id_attributes = ["__percpu", "__user"]
highlight_language = "none"
