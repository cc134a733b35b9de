#!/usr/bin/python3
"""Times the gridcache command as a whole process, beside GMT where that is installed. Exits 1 if a goal is short.

    command_bench.py GRIDCACHE GRID_FOLDER     the folder that the other benchmarks have filled
"""
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def milliseconds(command: list[str], output: Path) -> float:
    with output.open("w") as stream:
        start = time.perf_counter()
        subprocess.run(["taskset", "-c", "0", *command], stdout=stream, check=True, cwd=output.parent)
        return 1e3 * (time.perf_counter() - start)


def row(work: str, ours: float, peer: str, theirs: float, goal: float) -> bool:
    short = theirs / ours < goal
    print(f"{work:52}{'ms':>6}{ours:10.1f}  {peer:16}{theirs:10.1f}{theirs / ours:8.2f}{goal:8.2f}", "short" * short)
    return short


def main(gridcache: str, grids: str) -> bool:
    small, large = f"{grids}/small.nc", f"{grids}/bathymetry.nc"
    short = False
    with tempfile.TemporaryDirectory() as folder:
        points, ours, theirs = (Path(folder, name) for name in ("points.txt", "ours.csv", "theirs.txt"))
        for name, grid, edge in [("512^2", small, 512), ("8192^2", large, 8192)] if shutil.which("gmt") else []:
            np.savetxt(points, np.random.default_rng(1).uniform(-1000, 25 * edge - 1025, (1_000_000, 2)), "%.4f")
            runs = [(milliseconds([gridcache, "query", grid, str(points), "--interpolation", "linear"], ours),
                     milliseconds(["gmt", "grdtrack", str(points), f"-G{grid}", "-nl"], theirs)) for _ in range(5)]
            if not np.allclose(np.loadtxt(ours, delimiter=",", skiprows=1), np.loadtxt(theirs), atol=1e-2):
                sys.exit("GMT finds other values")
            medians = [statistics.median(side) for side in zip(*runs)]
            short |= row(f"query, a million points, linear, {name}", medians[0], "gmt grdtrack", medians[1], 7)
        for arguments in (["query", large, "--at", "500,700"], ["info", large]):
            median = statistics.median(milliseconds([gridcache, *arguments], ours) for _ in range(21))
            short |= row(" ".join(arguments[::2]) + ", 256 MiB", median, "limit", 50, 1)
    return short


if __name__ == "__main__":
    sys.exit(main(*(str(Path(argument).resolve()) for argument in sys.argv[1:])))
