# SPDX-License-Identifier: GPL-2.0
"""What all charts share: a grid of panels under one key, and running gnuplot."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

WIDTH = 990


class Data:
    """Named blocks of points. They precede the grid, inside which gnuplot 6 reads no data."""

    def __init__(self) -> None:
        self.commands: list[str] = []

    def add(self, rows: Iterable[str]) -> str:
        name = f"$block{len(self.commands)}"
        self.commands += [f"{name} << END", *rows, "END"]
        return name


def begin(height: int) -> list[str]:
    return ["set encoding utf8",
            f"set terminal svg size {WIDTH},{height} font 'sans,12' noenhanced background 'white'",
            "set border 3", "set tics nomirror scale 0", "set lmargin 8",
            "set grid ytics linetype 1 linecolor rgb '#dddddd'", "set title offset 0,-0.6",
            "set multiplot"]


def end(key_entries: list[str], height: int, sample_length: int = 1) -> list[str]:
    entries = ", ".join(f"keyentry with {entry}" for entry in key_entries)
    return ["unset title", "unset tics", "unset border", "unset xlabel", "unset ylabel",
            "unset grid", "set origin 0,0", "set size 1,1", "set lmargin 0", "set rmargin 0",
            f"set key at screen 0.5,{1 - 8 / height} center top horizontal Left reverse "
            f"samplen {sample_length}", f"plot {entries}, NaN notitle", "unset multiplot", ""]


def draw(commands: list[str], path: Path) -> Path:
    done = subprocess.run(["gnuplot"], input="\n".join(commands).encode(), stdout=subprocess.PIPE,
                          check=False)
    if done.returncode:
        sys.exit(f"revfs: gnuplot could not draw {path.name}")
    lines = (line.strip() for line in done.stdout.splitlines())
    path.write_bytes(b"".join(line + b"\n" for line in lines if line))
    return path
