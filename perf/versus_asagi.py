#!/usr/bin/python3
"""Runs asagi_probe.cpp, linked once to this project and once to ASAGI, side by side.

    versus_asagi.py OUR_PROBE ASAGI_PROBE GRID_DIR [node|decoded|cache|hosts|tight]...

GRID_DIR is what `probe make` wrote. Each figure is the median of three alternating runs; the ratio is
ASAGI's figure over ours. Exits 1 if a ratio is under its goal. All groups take about 10 minutes.
"""
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

LOOKUP, OPEN, MEMORY = "ns_per_lookup", "open_s", "memory_mb"
AMPLE = 768  # MiB: more than any grid


class Case(NamedTuple):
    group: str
    ranks: str
    arguments: str  # of the probe
    goals: dict[str, float]
    cache_mib: int = 0  # on each rank, for both libraries; 0 where gridcache reads in place and so uses none


CASES = [
    Case("node", "1", "small mesh", {LOOKUP: 4}),
    Case("node", "1", "small random", {LOOKUP: 4}),
    Case("node", "1", "small random threads=2", {LOOKUP: 8}),
    Case("node", "1", "bathymetry mesh", {LOOKUP: 3, OPEN: 20, MEMORY: 0.9}),
    Case("node", "1", "bathymetry random", {LOOKUP: 3}),
    Case("node", "1", "deflated mesh", {LOOKUP: 3, OPEN: 4}),
    Case("node", "1", "material corners", {LOOKUP: 5, OPEN: 0.9}),
    Case("node", "1", "material random", {LOOKUP: 3}),
    Case("node", "2", "bathymetry random points=500000", {LOOKUP: 40}),
    Case("node", "2", "bathymetry random CACHE_SIZE=16384", {LOOKUP: 3}),
    Case("node", "2", "material corners", {LOOKUP: 5, MEMORY: 4}),
    Case("decoded", "1", "small_gaps mesh", {LOOKUP: 4}),
    Case("decoded", "1", "small_gaps random", {LOOKUP: 4}),
    Case("decoded", "1", "small_packed mesh", {LOOKUP: 4}),
    Case("decoded", "1", "small_packed random", {LOOKUP: 4}),
    Case("decoded", "1", "bathymetry_gaps mesh", {LOOKUP: 3, OPEN: 20, MEMORY: 0.9}),
    Case("decoded", "1", "bathymetry_gaps random", {LOOKUP: 3}),
    Case("decoded", "1", "bathymetry_packed mesh", {LOOKUP: 3, OPEN: 20, MEMORY: 0.9}),
    Case("decoded", "1", "bathymetry_packed random", {LOOKUP: 3}),
    Case("cache", "1", "bathymetry mesh GRID=CACHE", {LOOKUP: 10}, AMPLE),
    Case("cache", "1", "deflated mesh GRID=CACHE", {LOOKUP: 4}, AMPLE),
    Case("cache", "1", "small random GRID=CACHE threads=2", {LOOKUP: 20}, AMPLE),
    Case("hosts", "1,1", "bathymetry mesh", {LOOKUP: 2}, AMPLE),
    Case("hosts", "1,1", "bathymetry random points=100000", {LOOKUP: 5}, AMPLE),
    Case("hosts", "1,1", "material corners", {LOOKUP: 2}, AMPLE),
    Case("tight", "1", "bathymetry mesh GRID=CACHE", {LOOKUP: 8}, 2),
    Case("tight", "1", "bathymetry random points=20000 GRID=CACHE", {LOOKUP: 30}, 16),
    Case("tight", "1", "deflated mesh GRID=CACHE", {LOOKUP: 15}, 2),
    Case("tight", "1", "material corners GRID=CACHE", {LOOKUP: 3}, 48),
    Case("tight", "1", "material corners GRID=CACHE", {LOOKUP: 3}, 384),
    Case("tight", "1,1", "bathymetry mesh", {LOOKUP: 6}, 2),
    Case("tight", "1,1", "bathymetry random points=100000", {LOOKUP: 1.2}, 16),
    Case("tight", "1,1", "material corners", {LOOKUP: 4}, 48),
]
# ASAGI cannot cross TCP hosts on Debian's Open MPI as it comes; we must, so only ASAGI gets these.
ASAGI_ACROSS_HOSTS = ["--mca", "osc", "sm,pt2pt", "-x", "PROBE_SERIALIZED=1"]
# Grids this small would be replicated or read from the file, and no transport would be timed.
OURS_ACROSS_HOSTS = ["-x", "GRIDCACHE_STORAGE=distributed", "-x", "GRIDCACHE_TRANSPORT=messages"]


def cache_parameter(case: Case) -> str:
    """Both libraries count CACHE_SIZE in ASAGI's blocks, of 64 cells each way."""
    block_bytes = 64**3 * 12 if case.arguments.startswith("material") else 64**2 * 4
    return f"CACHE_SIZE={case.cache_mib * 2**20 // block_bytes}" if case.cache_mib else ""


def run(probe: str, grids: str, ranks: str, arguments: str, across_hosts: list[str]) -> dict[str, float]:
    grid, *rest = arguments.split()
    if "," in ranks:
        launch = [str(Path(__file__).resolve().parent.parent / "scripts/mpirun-hosts"), ranks, *across_hosts]
    else:
        launch = ["mpirun", "--allow-run-as-root", "--bind-to", "none", "-np", ranks]
    command = [*launch, probe, f"{grids}/{grid}.nc", *rest]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    if done.returncode:
        sys.exit(f"{probe} failed on '{arguments}': {done.stderr.strip()[:160]}")
    words = done.stdout.split()[-6:]
    return dict(zip(words[::2], map(float, words[1::2])))


def main(ours: str, asagi: str, grids: str, *groups: str) -> bool:
    met = total = 0
    print(f"{'ranks':6}{'case':60}{'figure':15}{'ASAGI':>10}{'ours':>10}{'ratio':>8}{'goal':>6}")
    for case in CASES:
        if groups and case.group not in groups:
            continue
        name = case.arguments + (f", cache of {case.cache_mib} MiB" if case.cache_mib else "")
        arguments = f"{case.arguments} {cache_parameter(case)}"
        pairs = [(run(asagi, grids, case.ranks, f"{arguments} values=stored", ASAGI_ACROSS_HOSTS),
                  run(ours, grids, case.ranks, arguments, OURS_ACROSS_HOSTS)) for _ in range(3)]
        for figure, goal in case.goals.items():
            theirs, mine = (statistics.median(pair[side][figure] for pair in pairs) for side in (0, 1))
            ratio = theirs / max(mine, 1e-4)
            met, total = met + (ratio >= goal), total + 1
            print(f"{case.ranks:6}{name:60}{figure:15}{theirs:10.4g}{mine:10.4g}{ratio:8.2f}{goal:6}",
                  "" if ratio >= goal else "short", flush=True)
    print(f"{met} of {total} goals met")
    return total == 0 or met < total


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(main(*[os.path.abspath(path) for path in sys.argv[1:4]], *sys.argv[4:]))
