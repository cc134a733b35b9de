"""What an open asks of MPI, as the ranks grow."""
import unittest

import numpy as np
from common import BUILD, ProgramTest, write_grid

GRID_BYTES = 4 << 20


class Scale(ProgramTest):
    def test_no_rank_works_with_the_square_of_the_ranks(self):
        axes = {"x": np.arange(1024), "y": np.arange(1024)}
        write_grid(self.folder / "map.nc", axes, {"z": lambda x, y: x + 100 * y})
        calls, received = {}, {}
        for ranks in (4, 16, 64):
            for line in self.execute(BUILD / "bin/mpi_traffic", "map.nc", ranks=ranks).stdout.splitlines():
                print(ranks, "ranks:", line)
                way, *figures = line.split()
                calls[way, ranks], received[way, ranks] = map(int, figures)
        for ranks in (16, 64):
            self.assertEqual(calls["file", ranks], calls["file", 4])
            self.assertEqual(calls["array", ranks], calls["array", 4])
            self.assertLessEqual(calls["readers", ranks] - calls["readers", 4], 2 * ranks, "a box and cells each")
            for way, share in [("file", 0), ("readers", GRID_BYTES), ("array", GRID_BYTES)]:
                beside_cells = {count: received[way, count] - share // count for count in (4, ranks)}
                self.assertLess(beside_cells[4], 32 << 10)
                self.assertLessEqual(beside_cells[ranks] - beside_cells[4], 160 * ranks, way)


if __name__ == "__main__":
    unittest.main()
