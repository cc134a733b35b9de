"""The installation and the Debian package, used from outside the checkout."""
import re
import shutil
import sys
import unittest

from common import BUILD, SANITIZE, SOURCE, ProgramTest, package_flags


class Package(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.execute("cpack", "-G", "DEB", "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder)
        cls.deb = next(cls.folder.glob("gridcache_0.2.0_*.deb"))
        cls.execute("dpkg", "-x", cls.deb, "unpacked")
        cls.prefix = cls.folder / "unpacked/usr"
        cls.lib = next(cls.prefix.rglob("libgridcache.so")).parent
        cls.execute(BUILD / "bin/make_ocean", "ocean.nc")
        shutil.copy(SOURCE / "config/example.yaml", cls.folder)

    def test_the_command_and_its_dependencies(self):
        self.assertIn(
            "2300", self.execute(self.prefix / "bin/gridcache", "query", "example.yaml", "--at=-155,20", ranks=2).stdout
        )
        self.assertIn("libnetcdf", self.execute("dpkg", "-f", self.deb, "Depends").stdout)

    def test_find_package(self):
        self.build_project(SOURCE / "tests/package", "user", self.prefix)
        self.assertIn("rank 1:", self.execute("user/stations", ranks=2).stdout)

    def test_pkg_config(self):
        flags = package_flags(self.lib, "gridcache")
        self.compile("mpicxx", "-std=c++20", SOURCE / "examples/stations.cpp", *flags, "-o", "stations")
        self.assertIn("rank 1:", self.execute("./stations", ranks=2).stdout)
        flags = package_flags(self.lib, "gridcache_fortran")
        self.compile("mpifort", SOURCE / "tests/bindings/fortran_interface.f90", *flags, "-o", "fortran")
        self.assertIn("all right", self.execute("./fortran", ranks=2).stdout)

    def test_the_readme_opens_with_a_program_that_runs_without_mpi(self):
        (self.folder / "first.cpp").write_text(
            re.search(r"```cpp\n(.*?)```", (SOURCE / "README.md").read_text(), re.S)[1]
        )
        self.compile("g++", "-std=c++20", "first.cpp", *package_flags(self.lib, "gridcache_core"), "-o", "first")
        self.assertIn("2300", self.execute("./first").stdout)
        self.assertNotIn("libmpi", self.execute("ldd", "first").stdout)

    @unittest.skipIf(SANITIZE, "a sanitizer must be loaded at the start")
    def test_the_libraries_load_into_a_running_program(self):
        for library in ("gridcache", "gridcache_core", "asagi", "asagi_nompi"):
            load = f"import ctypes; ctypes.CDLL('{self.lib}/lib{library}.so')"
            self.assertEqual(self.execute(sys.executable, "-c", load).stderr, "")

    def test_only_the_public_api_is_exported(self):
        for library in ("gridcache", "gridcache_core", "asagi", "asagi_nompi"):
            self.assertIn(f"lib{library}.so.0.2]", self.execute("readelf", "-d", self.lib / f"lib{library}.so").stdout)
            lines = self.execute("nm", "-DC", "--defined-only", self.lib / f"lib{library}.so").stdout.splitlines()
            names = [line[19:] for line in lines if "GRIDCACHE_PRIVATE" not in line]
            public = r"(\w+ (\w+ )?for |[\w:<>]+ |std::span<[^>]+> )?"
            public += r"(GRIDCACHE$|gridcache::(?!detail::)|gridcache_|asagi)"
            public += "|P?MPI_Finalize@"  # with MPICH
            if library.startswith("asagi"):
                self.assertNotIn("gridcache::detail", self.execute("nm", "-DC", self.lib / f"lib{library}.so").stdout)
            self.assertEqual([name for name in names if not re.match(public, name)], [])

    def test_without_udunits_a_conversion_is_refused_by_name(self):
        (self.folder / "convert.cpp").write_text(
            '#include <cstdio>\n#include <gridcache/error.hpp>\n#include "model/udunits.hpp"\n'
            'int main() try { gridcache::detail::convert_by_udunits("km", "m"); }\n'
            "catch (const gridcache::Error& error) { std::puts(error.what()); }"
        )
        folders = [f"-I{SOURCE}/include", f"-I{SOURCE}/src"]
        sources = ["convert.cpp", SOURCE / "src/model/udunits.cpp"]
        self.compile("g++", "-std=c++20", *folders, *sources, "-lfmt", "-o", "convert")
        self.assertIn("'km' to 'm': this gridcache was built without UDUNITS-2", self.execute("./convert").stdout)

    def test_a_missing_dependency_is_named_once(self):
        done = self.execute("cmake", "-S", SOURCE, "-B", "lacking", "-DGRIDCACHE_hwloc_LIBRARY=OFF", status=1)
        self.assertEqual(done.stderr.count("CMake Error"), 1)
        self.assertIn("hwloc (Debian: libhwloc-dev)", done.stderr)


if __name__ == "__main__":
    unittest.main()
