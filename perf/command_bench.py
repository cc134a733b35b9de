#!/usr/bin/python3
"""Times the gridcache command as a whole process, beside GMT. Exits 1 if a goal is short, or GMT is missing.

    command_bench.py GRIDCACHE GRID_FOLDER     the folder that the other benchmarks have filled
"""
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import netCDF4
import numpy as np


def milliseconds(command: list[str], output: Path) -> float:
    with output.open("w") as stream:
        start = time.perf_counter()
        subprocess.run(["taskset", "-c", "0", *command], stdout=stream, check=True, cwd=output.parent)
        return 1e3 * (time.perf_counter() - start)


def row(work: str, ours: float, peer: str, theirs: float, goal: float) -> bool:
    short = theirs / ours < goal
    print(f"{work:68}{'ms':>6}{ours:10.1f}  {peer:16}{theirs:10.1f}{theirs / ours:8.2f}{goal:8.2f}", "short" * short)
    return short


def beside_gmt(work: str, ours: list[str], theirs: list[str], folder: Path, goal: float) -> bool:
    """Leaves what they print in ours.txt and theirs.txt."""
    runs = [(milliseconds(ours, folder / "ours.txt"), milliseconds(["gmt", *theirs], folder / "theirs.txt"))
            for _ in range(5)]
    medians = [statistics.median(side) for side in zip(*runs)]
    return row(work, medians[0], f"gmt {theirs[0]}", medians[1], goal)


def require_close(ours: object, theirs: object) -> None:
    if not np.allclose(np.asarray(ours), np.asarray(theirs), atol=1e-2):
        sys.exit("GMT finds other values")


def queries(gridcache: str, grids: str, folder: Path) -> bool:
    short = False
    for name, edge, count, goal in [("small", 512, 1_000_000, 7), ("bathymetry", 8192, 1_000_000, 7),
                                    ("small", 512, 1, 2), ("small", 512, 8, 2), ("bathymetry", 8192, 100, 2)]:
        grid, points = f"{grids}/{name}.nc", str(folder / "points.txt")
        np.savetxt(points, np.random.default_rng(1).uniform(-1000, 25 * edge - 1025, (count, 2)), "%.4f")
        short |= beside_gmt(f"query, {count} points, linear, {name}",
                            [gridcache, "query", grid, points, "--interpolation", "linear"],
                            ["grdtrack", points, f"-G{grid}", "-nl"], folder, goal)
        require_close(np.loadtxt(folder / "ours.txt", delimiter=",", skiprows=1), np.loadtxt(folder / "theirs.txt"))
    return short


def whole_grids(gridcache: str, grids: str, folder: Path) -> bool:
    short = False
    for name in ("odd_map", "deflated"):
        grid = f"{grids}/{name}.nc"
        theirs = ["grdinfo", grid, "-M", "-L2", "-Cn"]
        short |= beside_gmt(f"stats, {name}", [gridcache, "stats", grid], theirs, folder, 2)
        require_close(float((folder / "ours.txt").read_text().split()[-1]), np.loadtxt(folder / "theirs.txt")[14])
        ours = [gridcache, "resample", grid, "--spacing", "15", "--interpolation", "linear", "-o", "ours.nc"]
        theirs = ["grdsample", grid, "-I15", "-nl", f"-G{folder}/theirs.nc", "--IO_NC4_DEFLATION_LEVEL=0"]
        short |= beside_gmt(f"resample, linear, {name}", ours, theirs, folder, 2)
        require_close(*(netCDF4.Dataset(folder / file)["z"][::99, ::99] for file in ("ours.nc", "theirs.nc")))
        (folder / "theirs.nc").unlink()  # GMT fails to replace it with another grid
    return short


def main(gridcache: str, grids: str) -> bool:
    large = f"{grids}/bathymetry.nc"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if shutil.which("gmt"):
            short = queries(gridcache, grids, folder) | whole_grids(gridcache, grids, folder)
        else:
            print("query, stats and resample  open: GMT is missing")
            short = True
        for arguments in (["query", large, "--at", "500,700"], ["info", large]):
            median = statistics.median(milliseconds([gridcache, *arguments], folder / "ours.txt") for _ in range(21))
            short |= row(" ".join(arguments[::2]) + ", 256 MiB", median, "limit", 50, 1)
    return short


if __name__ == "__main__":
    sys.exit(main(*(str(Path(argument).resolve()) for argument in sys.argv[1:])))
