"""The command on files whose meaning takes some reading."""
import json
import unittest

import netCDF4
import numpy as np
from common import ProgramTest, write_cdl, write_grid
from test_commands import pixels

DEGREES = 'lon:units = "degrees_east"; lat:units = "degrees_north";'
FILES = {
    "rock": f"""dimensions: time = 1; depth = 4; lat = 2; lon = 2;
        variables: double time(time); time:units = "days since 2015-01-01"; time:calendar = "noleap";
        float depth(depth); depth:units = "km"; depth:positive = "down"; float lat(lat); float lon(lon); {DEGREES}
        float vs(time, depth, lat, lon); vs:standard_name = "shear_speed";
        data: time = 3; depth = 0, 0.7, 0.7, 1.1; lat = 0, 1; lon = 0, 1; vs = 1,1,1,1, 2,2,2,2, 3,3,3,3, 4,4,4,4;""",
    "turned": f"""dimensions: lon = 2; lat = 2; variables: float lon(lon); float lat(lat); {DEGREES} float z(lon, lat);
        data: lon = 0, 2; lat = 0, 2; z = 0, 2, 20, 22;""",
    "pole": """dimensions: rlon = 2; rlat = 2; variables: float rlon(rlon); rlon:standard_name = "grid_longitude";
        float rlat(rlat); int pole; pole:grid_mapping_name = "rotated_latitude_longitude";
        pole:grid_north_pole_latitude = 37.5; float p(rlat, rlon); p:grid_mapping = "pole";
        data: rlon = -2, 2; rlat = -2, 2; p = 1, 2, 3, 4;""",
    "months": """dimensions: time = 3; x = 2; two = 2; variables: double time(time); double b(time, two); double x(x);
        time:units = "days since 2001-01-01"; time:bounds = "b"; int64 id(time, x);
        data: time = 31, 59, 90; b = 0, 31, 31, 59, 59, 90; x = 0, 1; id = 1, 9007199254740993, 2, 2, 3, 3;""",
    "mixed": f"""dimensions: j = 2; i = 2; k = 3; none = UNLIMITED; variables: float lon(j, i); float lat(j, i);
        {DEGREES} float h(j, i); h:coordinates = "lon lat"; float g(j, i); g:coordinates = "lon lat"; int k(k);
        float disordered(k, i); float empty(none, i);
        data: lon = 0, 1, 0.5, 1.5; lat = 0, 0, 1, 1; h = 1, 2, 3, 4; g = 1, 1, 1, 1; k = 1, 3, 2;
        disordered = 1, 1, 1, 1, 1, 1;""",
}


class Meaning(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for name, text in FILES.items():
            write_cdl(cls.folder / f"{name}.nc", text)

    def values(self, file, text, *options, **more):
        rows = self.gridcache("query", file, *options, text=text, **more).stdout.splitlines()[1:]
        return [row.split(",")[-1] for row in rows]

    def resampled(self, *arguments):
        done = self.gridcache("resample", *arguments, "-o", "out.nc")
        with netCDF4.Dataset(self.folder / "out.nc") as file:
            return {name: variable[:] for name, variable in file.variables.items()}, done.stderr

    def test_headers_convert_their_columns_and_may_leave_out_a_single_node(self):
        for header in ["lon,lat,depth_m", "lon,lat,Depth (m)", "lon,lat,DEPTH [M]", "lon,lat,depth\ndeg,deg,m",
                       "lon,lat,depth\n#deg,deg,m", "# Columns: lon (deg E) lat (deg N) depth (m)"]:
            self.assertEqual(self.values("rock.nc", header + "\n0,0,699\n0,0,700\n0,0,1100\n"), ["2", "3", "4"])
        self.assertEqual(self.values("rock.nc", "lon,lat,depth_km\n0,0,1.1\n", "--units", "depth=m", ranks=2), ["4"])
        self.assertEqual(self.values("rock.nc", "date,x,y,z\n3,0,0,0\n4,0,0,0\n", "--status"), ["ok", "outside"])
        self.assertEqual(self.values("rock.nc", "time (hours),lon,lat,depth\n72,0,0,0\n"), ["1"])
        self.assertEqual(self.values("rock.nc", "", "--at", "0,0,1.1"), ["4"])
        self.assertEqual(self.values("rock.nc", "lon,lat,depth_km\n0,0,1.1\n", "--axes", "depth:1000"), ["4"])
        self.assertEqual(self.values("rock.nc", "lon,lat,elevation\n0,0,-1\n", "--axes", "depth:-1"), ["4"])
        self.assertEqual(self.values("rock.nc", "", "--at", "0,0,-1", "--at", "5,0,0", "--status", "--outside",
                                     "depth=clamp"), ["outside", "outside"])

    def test_no_column_stands_in_for_another(self):
        self.refused("no column is named 'depth'", "query", "rock.nc", text="lon,lat,magnitude\n0,0,1\n")
        self.refused("'elevation' counts the other way", "query", "rock.nc", text="lon,lat,elevation\n0,0,1\n")
        self.refused("does not know 'bsl'", "query", "rock.nc", text="lon,lat,depth (bsl)\n0,0,1\n")
        self.refused("projected or rotated", "query", "pole.nc", text="lon,lat\n0,0\n")
        self.refused("they measure different things", "query", "turned.nc", text="x_km,y_km\n0,0\n")
        write_grid(self.folder / "plane.nc", {"x": [0, 5e4], "y": [0, 5e4]}, {"z": lambda x, y: x})
        self.refused("is not in degrees", "query", "plane.nc", text="lon,lat\n142,38\n")
        self.assertIn("has no units, so in km", self.gridcache("query", "plane.nc", text="x_km,y\n0,0\n").stderr)
        self.gridcache("resample", "rock.nc", "--slice", "depth=1", "-o", "plane.nc")
        said = self.gridcache("query", "plane.nc", text="lon,lat,depth\n0,0,0\n").stderr
        self.assertIn("the column 'depth' is not used; all values are for depth = 1, time = 3", said)
        self.assertEqual(self.values("pole.nc", "rlat,rlon\n2,-2\n"), ["3"])
        self.refused("curvilinear", "query", "mixed.nc", "--variable", "h", text="lon,lat\n0,0\n", ranks=2)

    def test_latitude_first_needs_names(self):
        self.assertEqual(self.values("turned.nc", "lat,lon\n0,2\n", ranks=2), ["20"])
        for text in ["lat1,lon1\n0,2", "Lat (N) Lon (E) a\n0 2 0", "# lat lon\n0 2 0", "lat_S,lon_degW\n0,358"]:
            self.assertEqual(self.values("turned.nc", text), ["20"])
        for arguments in (["--at", "2,0"], []):
            self.refused("the option axes", "query", "turned.nc", *arguments, text="2,0\n")
        self.assertEqual(self.resampled("turned.nc")[0]["z"].tolist(), [[0, 20], [2, 22]])
        self.refused("the option axes", "resample", "turned.nc", "--spacing", "1,2", "-o", "out.nc")

    def test_large_integers_keep_their_digits(self):
        self.assertEqual(self.values("months.nc", "1,10\n"), ["9007199254740993"])

    def test_info_shows_what_was_understood(self):
        text = self.gridcache("info", "rock.nc", "--points", "-", text="depth_m,lat,lon\n5,0,0\n").stdout
        text += "".join(self.gridcache("info", f"{name}.nc").stdout for name in ("months", "pole", "mixed"))
        for words in [
            "discontinuities at 0.6999",
            "positive down",
            "one node at 3, and nowhere else, calendar noleap",
            "column 1 ('depth_m') as depth, converted from m",
            "cell edges at 0, 31, 59, 90",
            "crs      rotated_latitude_longitude, grid_north_pole_latitude 37.5",
            "'h' is on a curvilinear grid",
            "variable g",
            "axis 'k' is not monotonic",
            "variable empty",
        ]:
            self.assertIn(words, text)

    def test_stats_covers_every_variable_and_level(self):
        for ranks in (None, 2):
            done = self.gridcache("stats", "mixed.nc", "--json", ranks=ranks)
            sums = {name: field["sum"] for name, field in json.loads(done.stdout)["fields"].items()}
            self.assertEqual(sums, {"h": 10, "g": 4, "disordered": 6})
            self.assertIn("skipping 'empty'", done.stderr)
        (self.folder / "two.yaml").write_text("grids: {a: pole.nc, b: {levels: [turned.nc, turned.nc]}}")
        fields = json.loads(self.gridcache("stats", "two.yaml", "--json").stdout)["fields"]
        self.assertEqual(list(fields), ["a:p", "b:0:z", "b:1:z"])

    def test_a_copy_means_what_its_source_does(self):
        def understood(file):
            (grid,) = json.loads(self.gridcache("info", file, "--json").stdout)["grids"]
            for axis in grid["axes"]:
                axis["attributes"].pop("standard_name", None)
            return grid["axes"], grid["grid_mapping"], grid["fields"][0]["attributes"]

        for name, variable in [("rock", "vs"), ("pole", "p"), ("months", "id")]:
            for method in ("nearest", "linear"):
                copy, _ = self.resampled(f"{name}.nc", "--interpolation", method)
                self.assertEqual(understood("out.nc"), understood(f"{name}.nc"))
                with netCDF4.Dataset(self.folder / f"{name}.nc") as source:
                    np.testing.assert_allclose(copy[variable], source[variable][:], rtol=2e-7)
        self.assertEqual(self.resampled("months.nc", "--region", "0:0,40:70")[0]["id"].tolist(), [[2], [3]])
        self.assertEqual(self.resampled("rock.nc", "--slice", "depth=1")[0]["depth"], 1)

    def write_levels(self):
        write_grid(self.folder / "one.nc", {"x": [0], "y": [0]}, {"z": lambda x, y: x})
        write_grid(self.folder / "coarse.nc", {"x": [0, 100], "y": [0, 100]}, {"z": lambda x, y: 0 * x})
        write_grid(self.folder / "fine.nc", {"x": np.arange(40, 51), "y": np.arange(40, 51)}, {"z": lambda x, y: y})
        (self.folder / "levels.yaml").write_text(
            "grids: {over_one: {levels: [one.nc, fine.nc]}, nested: {levels: [coarse.nc, fine.nc]}}"
        )

    def test_resample_takes_its_axes_from_the_levels_that_have_them(self):
        self.write_levels()
        copy, _ = self.resampled("levels.yaml", "--grid", "over_one", "--spacing", "5")
        self.assertEqual(copy["z"][:, 0].tolist(), [40, 45, 50])
        copy, _ = self.resampled("levels.yaml", "--grid", "nested", "--region", "42:44,42:43")
        self.assertEqual(copy["z"].tolist(), [[42] * 3, [43] * 3])
        self.assertIn("only a --spacing keeps its detail", self.resampled("levels.yaml", "--grid", "nested")[1])
        self.refused("leaves one node of 'x'", "resample", "fine.nc", "--spacing", "20", "-o", "out.nc")

    def test_a_compound_is_interpolated_to_the_far_edge_and_no_larger_than_asked(self):
        axes = {"x": [0, 10.05, 20, 30], "y": [0, 1, 10]}
        write_grid(self.folder / "uneven.nc", axes, {"v": lambda x, y: x + y})
        copy, said = self.resampled("uneven.nc", "--compound", "--spacing", "0,3")
        self.assertEqual((copy["x"].tolist(), copy["y"].tolist()), (axes["x"], [0, 2.5, 5, 7.5, 10]))
        np.testing.assert_allclose(copy["data"]["v"], copy["x"] + copy["y"][:, None], rtol=1e-6)
        self.assertIn("writing 4 x 5 cells", said)
        write_grid(self.folder / "thin.nc", {"x": [0, 1, 1e4], "y": [0, 1, 1e4]}, {"v": lambda x, y: x})
        self.refused("choose a --spacing", "resample", "thin.nc", "--compound", "-o", "out.nc")

    def test_a_globe_stays_whole_at_any_spacing(self):
        write_grid(self.folder / "globe.nc", {"lon": (np.arange(0, 360, 30), "degrees_east")}, {"z": lambda x: x})
        for spacing, last in [(7, 357), (10, 350)]:
            copy, said = self.resampled("globe.nc", "--spacing", spacing)
            self.assertEqual((copy["lon"][-1], "does not divide 360" in said), (last, spacing == 7))
            self.assertEqual(self.values("out.nc", "lon\n359.9\n"), ["0"])

    def test_plot_has_depth_downwards_and_shows_the_region_asked_for(self):
        self.gridcache("plot", "rock.nc", "--slice", "lat=0", "--width", "400", "-o", "section.png")
        picture = pixels(self.folder / "section.png")
        self.assertLess(picture[25, 100].sum() + 150, picture[200, 100].sum(), "slow rock is dark, and on top")
        self.write_levels()
        arguments = ["--width", "400", "--region", "42:48,42:48", "--interpolation", "linear", "-o"]
        self.gridcache("plot", "levels.yaml", "--grid", "nested", *arguments, "nested.png")
        self.gridcache("plot", "fine.nc", *arguments, "fine.png")
        nested, fine = (pixels(self.folder / f"{name}.png")[20:] for name in ("nested", "fine"))
        np.testing.assert_array_equal(nested, fine)


if __name__ == "__main__":
    unittest.main()
