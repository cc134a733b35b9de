"""gridcache query, and point files as people save them."""
import itertools
import subprocess
import unittest

import netCDF4
import numpy as np
from common import GRIDCACHE, RANK, ProgramTest, layouts, write_grid

PLAIN = "lon,lat,z\n1.5,2,201.5\n3,4.25,428\n"
NAMED = "name,lon,lat,z\nA,1.5,2,201.5\nB,3,4.25,428\n"


class Query(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        axes = {"lon": (np.arange(300), "degrees_east"), "lat": (np.arange(80), "degrees_north")}
        write_grid(cls.folder / "map.nc", axes, {"z": lambda x, y: np.where((x == 9) & (y == 9), np.nan, x + 100 * y)})

    def query(self, text, *arguments, **options):
        return self.gridcache("query", "map.nc", "--interpolation", "linear", *arguments, text=text, **options).stdout

    def test_only_a_few_points_are_read_directly_whatever_the_line_end(self):
        for end, (count, storage) in itertools.product(["\n", "\r"], [(3, "direct"), (500, "replicated")]):
            report = self.gridcache("query", "map.nc", "--report", text=f"1,2{end}" * count).stderr
            self.assertRegex(report, f"storage +{storage}")

    def test_forms_that_give_the_clean_result(self):
        for text in [
            "1.5,2\n3,4.25\n",
            "lon,lat\n1.5,2\n3,4.25",
            "lon;lat\n1,5;2\n3;4,25\n",
            "1,5;2\n3;4,25\n",
            "lon\tlat\n1.5\t2\n3\t4.25\n",
            "1,5\t2\n3\t4,25\n",
            "  1.5   2\n  3     4.25  # here\n",
            "1,5 2\n3 4,25\n",
            "1.5, 2\n3, 4.25\n",
            "\ufefflon,lat\r\n1.5,2\r\n3,4.25\r\n",
            "1.5,2\r3,4.25\r",
            '"lon","lat"\n"1.5","2"\n"3","4.25"\n',
            'lon,lat\n"1,5",2\n3,"4,25"\n',
            "1.5|2\n3|4.25\n",
            "# made today\n\n1.5,2\n,\n\n# 7,7\n#8,8\n3,4.25\n\n",
            "Stations\n\nlon,lat\n1.5,2\n3,4.25\n",
            "Survey 12 2026\nlon lat\n1.5 2\n3 4.25\n",
            "Stations of 2026\n1.5,2\n3,4.25\n",
            "0.15D+01 +2.0d0\n3.0D0 425e-2\n",
            "lon,lat,,\n1.5,2,,\n3,4.25,,\n",
            "# lon lat\n1.5 2\n3 4.25\n",
            "lon,lat\ndegrees_east,degrees_north\n1.5,2\n3,4.25\n",
            "lon,lat\n1.5,2\nlon,lat\n3,4.25\n",
            "1.50,2.\n03,4.2500\n",
            "sep=;\nlon;lat\n1.5;2\n3;4.25\n",
            "lon\tlat\n1.5\t\t2\n3\t\t4.25\n",
            "lon,lat\n(deg E),(deg N)\n1.5,2\n3,4.25\n",
            "lon lat\n--- ---\n1.5 2\n3 4.25\n",
            "> segment\n1.5 2\n> segment\n3 4.25\n",
        ]:
            with self.subTest(text):
                self.assertEqual(self.query(text), PLAIN)

    def test_columns_are_matched_by_name_then_position(self):
        for header in ["LAT,LON", "Latitude,Longitude", "latitude (deg),long", "y,x", "lat_deg,lng", "# lat,lon"]:
            with self.subTest(header):
                self.assertEqual(self.query(header + "\n2,1.5\n").splitlines()[1], "2,1.5,201.5")
        self.assertEqual(self.query("a,b\n1.5,2\n"), "a,b,z\n1.5,2,201.5\n")
        self.assertEqual(self.query("id,lat,lon\n007,2,1.5\n"), "id,lat,lon,z\n007,2,1.5,201.5\n")
        for header in ["id,decimalLatitude,decimalLongitude", "lat_error,station_lat,station_lon"]:
            self.assertEqual(self.query(header + "\n7,2,1.5\n").splitlines()[1], "7,2,1.5,201.5")
        self.assertEqual(self.query("id,a,b\n7,1.5,2\n").splitlines()[1], "7,1.5,2,201.5")
        self.assertEqual(self.query("Longitude (deg W),lat\n358.5,2\n").splitlines()[1], "358.5,2,201.5")
        self.assertEqual(self.query("n\tobs\tlon\tlat\nA\t\t1.5\t2\n").splitlines()[1], "A,,1.5,2,201.5")
        self.assertEqual(self.query("A 1.5 2 9\n"), "column1,lon,lat,column4,z\nA,1.5,2,9,201.5\n")
        self.assertEqual(self.query("name;lon;lat\nA;1,5;2\nB;3;4,25\n"), NAMED)

    def test_text_passes_through_as_text(self):
        rows = self.query('name,lon,lat\n"a, ""b""\nc",1,0\n=SUM(A1),2,0\n-5,3,0\n#12,4,0\nKöln,5,0\n')
        self.assertEqual(
            rows, 'name,lon,lat,z\n"a, ""b""\nc",1,0,1\n\'=SUM(A1),2,0,2\n-5,3,0,3\n#12,4,0,4\nKöln,5,0,5\n'
        )

    def test_mistakes_get_their_line_and_cause(self):
        for text, words in [
            ("1,2\n3\n", ":2: the coordinate 'lat' is missing"),
            ("1\n2\n", "needs 2 coordinates"),
            ("1,2\n3,x\n", ":2: 'x' in column 'lat' is not a number"),
            ("1..5,2\n3,4\n", ":1: '1..5'"),
            ("lon,lat\n1,5,2,5\n", ":2: 4 fields"),
            ("1,2\nnan,2\n", "lon is NaN"),
            ("1,2\n\n3,99\n", ":3: map.nc: the point (3, 99) is outside"),
            ("lon\tlat\tobserved\n1\t2\t3\n1\t\t3\n", ":3: the coordinate 'lat' is missing"),
            ("1\t2\t3\n\t2\t3\n", ":2: the coordinate 'lon' is missing"),
            ("name,lon,lat\nA,NA,NA\nB,1,2\n", ":2: 'NA' in column 'lon'"),
            ("name,lon,lat\nA,,\nB,1,2\n", ":2: the coordinate 'lon' is missing"),
            ("A,NA,NA\nB,1,2\n", ":1: 'NA' in column 'lon'"),
            ("lon,lat\n1,2\n#N/A,#N/A\n", ":3: '#N/A' in column 'lon'"),
            ("lon,observed\n1,2\n", "no column is named 'lat'"),
            ("1,234\t2\n", ":1: 1,234 is ambiguous"),
            ("1,5;2\n1.234;2\n", ":2: '1.234'"),
            ("lon,lon,lat\n1,1,2\n", "both 'lon' and 'lon'"),
            ('n,lon,lat\nA,1,2\n"B,1,2\n', ":3: a quote"),
            ("1,2\n".encode("utf-16"), "UTF-16"),
            ("1," + "2" * 3_000_000, "longer than the limit"),
        ]:
            with self.subTest(text[:40]):
                self.refused(words, "query", "map.nc", text=text)
        self.assertEqual(self.query("1,250\t2\n", "--decimal", "comma").splitlines()[1], "1.25,2,201.25")

    def test_at_and_status(self):
        self.assertEqual(
            self.query("", "--at", "-358.5,2", "--at=9,9", "--at", "1,-5", "--status"),
            "lon,lat,z,status\n-358.5,2,201.5,ok\n9,9,nan,missing\n1,-5,nan,outside\n",
        )
        self.assertEqual(self.query("", "--at", "1,-5", "--outside", "clamp"), "lon,lat,z\n1,-5,1\n")
        self.assertEqual(self.query("lon,lat\n"), "lon,lat,z\n")

    def test_usage_errors(self):
        self.refused("did you mean 'query'", "qeury", status=2)
        self.refused("did you mean '--interpolation'", "query", "map.nc", "--interpolaton", "linear", status=2)
        self.refused("did you mean 'linear'", "query", "map.nc", "--interpolation", "liner", status=2)
        self.refused("needs 2 coordinates (lon, lat)", "query", "map.nc", "--at", "1", status=2)
        self.refused("no variable 'depth'", "query", "map.nc", "--variable", "depth", "--at", "1,1")
        self.assertIn("Examples:", self.gridcache("query", "--help").stdout)
        self.assertRegex(self.gridcache("--version").stdout, r"^gridcache \d+\.\d+\.\d+\n$")

    def test_files_that_netcdf_itself_can_misread(self):
        for zlib in (False, True):
            with netCDF4.Dataset(self.folder / "odd.nc", "w") as file:
                for name, size in [("y", 4), ("t", None), ("u", None), ("named", 4)]:
                    file.createDimension(name, size)
                file.createVariable("t", "f8", ["t"])[:] = np.arange(6)
                file.createVariable("u", "f8", ["u"])[:] = np.arange(4)
                file.createVariable("y", "f8", ["y"])[:] = np.arange(4)
                for name, dimensions in [("short", ["y", "t"]), ("twice", ["u", "t"]), ("named", ["y", "t"])]:
                    variable = file.createVariable(name, "f4", dimensions, zlib=zlib)
                    variable[:3, :3] = np.arange(9).reshape(3, 3)
            for name, storage in itertools.product(["short", "twice", "named"], ["replicated", "on_demand", "direct"]):
                options = ["--variable", name, "--storage", storage]
                rows = self.gridcache("query", "odd.nc", *options, text="0,1\n2,2\n4,0\n1,3\n").stdout.split()[1:]
                self.assertEqual(rows, ["0,1,3", "2,2,8", "4,0,nan", "1,3,nan"], options)

    def test_yaml_source(self):
        (self.folder / "grids.yaml").write_text("grids:\n  a: {file: map.nc, interpolation: linear}\n  b: map.nc\n")
        self.assertEqual(self.gridcache("query", "grids.yaml", "--grid", "a", text="1.5,2\n3,4.25").stdout, PLAIN)
        self.refused("name one with --grid: a, b", "query", "grids.yaml", status=2)

    def test_many_points_keep_their_order_on_every_layout(self):
        points = np.random.default_rng(1).integers(10, 80, (400_000, 2))
        (self.folder / "many.csv").write_text(
            "n,lon,lat\n" + "".join(f'"{n}\n",{x},{y}\n' for n, (x, y) in enumerate(points))
        )
        expected = "n,lon,lat,z\n" + "".join(f'"{n}\n",{x},{y},{x + 100 * y}\n' for n, (x, y) in enumerate(points))
        for ranks in layouts(None, 3, "2,1"):
            done = self.gridcache("query", "map.nc", "many.csv", "--storage", "distributed", "--report", ranks=ranks)
            self.assertTrue(done.stdout == expected, ranks)
            self.assertRegex(done.stderr, r"accesses +400000\b")
            self.assertRegex(done.stderr, r"mpi_transfers +[1-9]" if ranks == "2,1" else r"mpi_transfers +0")

    def test_one_reader_needs_no_file_on_the_other_ranks_for_a_few_points(self):
        job = f"mkdir -p 1 && if [ {RANK} = 1 ]; then cd 1; fi; exec '{GRIDCACHE}' query map.nc --readers 1"
        done = self.execute("bash", "-c", job, text="1,2\n3,4\n", ranks=2)
        self.assertEqual(done.stdout, "lon,lat,z\n1,2,201\n3,4,403\n")

    def test_a_compressed_grid_is_inflated_once_even_to_blame_a_line(self):
        axes = {"x": np.arange(2048), "y": np.arange(2048)}
        write_grid(self.folder / "zipped.nc", axes, {"z": lambda x, y: x + y}, zlib=True, chunksizes=(512, 512))
        points = "".join(f"{x},{y}\n" for x, y in np.random.default_rng(1).integers(0, 2048, (300, 2)))
        query = ["query", "zipped.nc", "--report", "--cache", "1MiB"]
        self.assertRegex(self.gridcache(*query, text=points).stderr, r"(?s)storage +direct.*file_loads +16\b")
        refusal = self.gridcache(*query, text=points + "5,3000\n", status=1).stderr
        self.assertIn(":301: zipped.nc: the point (5, 3000)", refusal)
        self.assertRegex(refusal, r"file_loads +(\d|1[0-6])\b")

    def test_an_error_on_one_rank_is_printed_once(self):
        self.refused(":301: map.nc: the point (3, 99)", "query", "map.nc", text="1,2\n" * 300 + "3,99\n", ranks=3)

    def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(self):
        (self.folder / "long.csv").write_text("1,2\n" * 500_000)
        for trap in ["", "trap '' PIPE;"]:
            done = self.execute("bash", "-c", f"{trap} '{GRIDCACHE}' query map.nc long.csv | head -1")
            self.assertEqual(done.stdout, "lon,lat,z\n")
            self.assertEqual(done.stderr, "gridcache: long.csv: taking column 1 as lon, column 2 as lat\n")
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                [GRIDCACHE, "query", self.folder / "map.nc", "--at", "1,1"], stdout=full, stderr=subprocess.PIPE
            )
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"No space left", done.stderr)


if __name__ == "__main__":
    unittest.main()
