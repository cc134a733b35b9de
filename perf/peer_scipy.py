#!/usr/bin/python3
"""Times SciPy's interpolation. Prints the seconds to read the grid, at first and again; the nanoseconds for each point
to interpolate, and to read and write it as CSV; and the sum of the last field.

    peer_scipy.py GRID.nc POINTS ORDER BATCH     POINTS holds raw doubles: fractional indices, x first
"""
import io
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import netCDF4
import numpy as np
import numpy.typing as npt
from scipy.ndimage import map_coordinates

MOST_BATCHES, MOST_ROWS = 2000, 20_000  # enough to time


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(3))


def main(grid_path: str, points_path: str, order: int, batch: int) -> None:
    def read() -> npt.NDArray[Any]:
        with netCDF4.Dataset(grid_path) as file:
            return np.asarray(file["z"][:])

    start = time.perf_counter()
    cells = read()
    opening = time.perf_counter() - start, seconds(read)
    fields = [np.ascontiguousarray(cells[name]) for name in cells.dtype.names or ()] or [cells]
    points = np.fromfile(points_path).reshape(-1, cells.ndim)
    indices = np.ascontiguousarray(points.T[::-1])
    values = np.zeros((len(fields), len(points)), np.float32)

    def interpolate(count: int, size: int) -> None:
        for first in range(0, count, size):
            part = slice(first, first + size)
            for field, output in zip(fields, values):
                map_coordinates(field, indices[:, part], output[part], order, mode="nearest", prefilter=False)

    timed = min(len(points), MOST_BATCHES * batch)
    each = seconds(lambda: interpolate(timed, batch)) / timed
    interpolate(len(points), len(points))

    rows = min(len(points), MOST_ROWS)
    text = io.StringIO()
    np.savetxt(text, points[:rows], "%.17g", ",")

    def through_text() -> None:
        read = np.loadtxt(io.StringIO(text.getvalue()), delimiter=",", ndmin=2)
        np.savetxt(io.StringIO(), np.hstack([read, values[:, :rows].T]), "%.9g", ",")

    print(*opening, 1e9 * each, 1e9 * seconds(through_text) / rows, values[-1].sum(dtype=np.float64))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
