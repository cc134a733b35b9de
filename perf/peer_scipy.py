#!/usr/bin/python3
"""Times SciPy's linear interpolation, and prints nanoseconds per point and the sum of the last field.

    peer_scipy.py GRID.nc POINTS     POINTS holds raw doubles: fractional indices, x first
"""
import statistics
import sys
import time

import netCDF4
import numpy as np
from scipy.ndimage import map_coordinates


def main(grid_path: str, points_path: str) -> None:
    cells = np.asarray(netCDF4.Dataset(grid_path)["z"][:])
    fields = [np.ascontiguousarray(cells[name]) for name in cells.dtype.names or ()] or [cells]
    indices = np.ascontiguousarray(np.fromfile(points_path).reshape(-1, cells.ndim).T[::-1])
    values = np.zeros(indices.shape[1], np.float32)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        for field in fields:
            map_coordinates(field, indices, output=values, order=1, mode="nearest", prefilter=False)
        seconds.append(time.perf_counter() - start)
    print(statistics.median(seconds) * 1e9 / len(values), values.sum(dtype=np.float64))


if __name__ == "__main__":
    main(*sys.argv[1:])
