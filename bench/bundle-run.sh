#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A bundle's "run": build the modules for the running kernel, LOAD THEM INTO IT,
# time the workloads and unload. It needs root, the kernel's headers, gcc, make,
# bash and Python 3.10, and the headers of YAJL, libarchive and libmicrohttpd for
# "dump", "load", "run" and "export". Results go to the current folder.
#
#   run [--workloads LIST] [--scale published] [--profile locks|perf] [--out DIR]
top=$(dirname "$0")
export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH="$top/scripts"
exec python3 "$top/bench/benchmark.py" native --out . "$@"
