"""ASAGI's clients in C++, C and Fortran, built against the installed package as their build systems do it."""
import unittest

import netCDF4
import numpy as np
from common import BUILD, SOURCE, ProgramTest, layouts, package_flags, write_cdl, write_grid

CLIENTS = SOURCE / "tests/asagi"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-DOMPI_SKIP_MPICXX"]


def material(x, y, z):
    cells = np.zeros(x.shape, [("rho", "f4"), ("mu", "f4"), ("lambda", "f4")])
    cells["rho"], cells["mu"], cells["lambda"] = x, y, z
    return cells


class Clients(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.execute("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        cls.lib = next(cls.prefix.rglob("libasagi.so")).parent
        write_grid(cls.folder / "material.nc", {n: np.arange(40) * 10 for n in ["x", "y", "depth"]}, {"data": material})
        axes = {"x": np.arange(20), "y": np.arange(10), "time": np.arange(4) * 60}
        write_grid(
            cls.folder / "displacement.nc", axes, {"z": lambda x, y, t: x + 100 * y + t, "b": lambda x, y, t: -x}
        )
        with netCDF4.Dataset(cls.folder / "awkward.nc", "w") as file:
            file.createDimension("n", 4)
            lon = file.createVariable("lon", "f8", ("n",))
            lon[:], lon.units = [200, 201, 202, 210], "degrees_east"
            packed = file.createVariable("z", "i2", ("n",), fill_value=-9)
            packed[:], packed.scale_factor = [2, -9, 6, 8], 0.5
        write_cdl(
            cls.folder / "layers.nc",
            """types: opaque(8) blob; compound cell { float mu; int kind; }; dimensions: x = 2; y = 4; t = 1;
            variables: double x(x); double y(y); float t(t); t:units = "s"; float z(t, y, x); cell both(y); blob raw(x);
            data: x = 0, 1; y = 0, 0.7071, 3, 10; t = 0; z = 0, 5, 8, 5, 2, 5, 9, 5;
            both = {0, 1}, {8, 2}, {2, 3}, {9, 4}; raw = 0X0000803F00000040, 0X0000404000008040;""",
        )

    def test_seissol_by_cmake(self):
        self.build_project(CLIENTS, "seissol", self.prefix)
        for ranks in layouts(1, 3, "2,1"):
            tuned = {"GRIDCACHE_REPORT": "1", "GRIDCACHE_STORAGE": "distributed"}
            done = self.execute("env", *[f"{k}={v}" for k, v in tuned.items()], "seissol/seissol", ranks=ranks)
            self.assertEqual(done.stderr.count("gridcache report"), 2)
            self.assertNotIn("gridcache:", done.stderr)
            self.assertRegex(done.stderr, "storage +distributed")
            self.assertRegex(done.stderr, r"mpi_transfers +[1-9]" if ranks == "2,1" else r"mpi_transfers +0")
            self.execute("env", "GRIDCACHE_STORAGE=distributed", "seissol/seissol", "single", ranks=ranks)

    def test_c_with_and_without_mpi(self):
        client = ["-std=c99", *STRICT, CLIENTS / "client.c"]
        self.compile("mpicc", *client, f"-I{self.prefix}/include", f"-L{self.lib}", "-lasagi", "-o", "c_mpi")
        self.execute("./c_mpi", ranks=2, env={"LD_LIBRARY_PATH": str(self.lib)})
        self.compile("gcc", *client, *package_flags(self.lib, "asagi_nompi", "--static"), "-o", "c_alone")
        self.assertRegex(self.execute("./c_alone", env={"GRIDCACHE_REPORT": "1"}).stderr, "accesses +6")
        self.assertNotRegex(self.execute("ldd", "c_alone").stdout, "libmpi|libgridcache.so")

    def test_samoa_in_fortran(self):
        for compiler, package, ranks in [("mpifort", "asagi", 2), ("gfortran", "asagi_nompi", None)]:
            flags = ["-std=f2008", "-Wall", "-Werror", "-fopenmp", *package_flags(self.lib, package)]
            self.compile(compiler, CLIENTS / "samoa.F90", *flags, "-o", "samoa")
            self.assertIn("all right", self.execute("./samoa", ranks=ranks).stdout)

    def test_codes_counters_and_differences(self):
        flags = ["-std=c++11", *STRICT, "-pthread", *package_flags(self.lib, "asagi_nompi")]
        self.compile("g++", CLIENTS / "behaviour.cpp", *flags, "-o", "behaviour")
        messages = self.execute("./behaviour").stderr
        for words in [
            "axis 'lon' is uneven",
            "where ASAGI counts 0, 1, 2",
            "packed values are decoded",
            "such as -9 come back",
            "longitudes such as -150",
            "the point (220) is outside",
            "members are converted",
            "'CACHE_SIEZ' is unknown, and ignored; did you mean 'CACHE_SIZE'",
            "nowhere.nc: No such file",
            "a thread has waited 10 s for 1 others to open displacement.nc",
        ]:
            self.assertIn(words, messages)
        self.assertEqual(messages.count("is outside"), 1)
        self.assertEqual(messages.count("come back as NaN"), 1)
        self.execute("./behaviour", "nearest", env={"GRIDCACHE_ASAGI_INTERPOLATION": "nearest"})
        self.assertIn("changed while it was open", self.execute("./behaviour", "cut", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
