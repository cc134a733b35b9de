"""info, stats, plot and resample, and the manual's worked examples."""
import json
import math
import os
import pty
import re
import shutil
import subprocess
import unittest
import zlib

import netCDF4
import numpy as np
from common import BUILD, GRIDCACHE, SOURCE, ProgramTest, layouts, write_grid


def pixels(path):
    """Rows of (red, green, blue) from a PNG as Cairo writes it."""
    data, chunks, at = path.read_bytes(), {}, 8
    while at < len(data):
        length = int.from_bytes(data[at:at + 4], "big")
        chunks[data[at + 4:at + 8]] = chunks.get(data[at + 4:at + 8], b"") + data[at + 8:at + 8 + length]
        at += 12 + length
    width, height = (int.from_bytes(chunks[b"IHDR"][i:i + 4], "big") for i in (0, 4))
    raw, rows = zlib.decompress(chunks[b"IDAT"]), [bytearray(3 * width)]
    for y in range(height):
        kind, row = raw[y * (3 * width + 1)], bytearray(raw[y * (3 * width + 1) + 1:(y + 1) * (3 * width + 1)])
        for i in range(len(row) if kind else 0):
            a, b, c = row[i - 3] if i > 2 else 0, rows[-1][i], rows[-1][i - 3] if i > 2 else 0
            row[i] = (row[i] + [0, a, b, (a + b) // 2, min(a, b, c, key=lambda v: abs(a + b - c - v))][kind]) % 256
        rows.append(row)
    return np.array(rows[1:], int).reshape(height, width, 3)


class Commands(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        axes = {"x": (np.arange(5) * 100, "m"), "y": (np.arange(4)[::-1] * 100, "m"), "depth": ([0, 1, 4], "km")}
        write_grid(cls.folder / "model.nc", axes, {"vp": lambda x, y, d: x + 10 * y + d, "vs": lambda x, y, d: -d})
        axes = {"lon": (np.arange(360), "degrees_east"), "lat": (np.arange(-90, 91), "degrees_north")}
        noise = np.random.default_rng(1).normal(size=(181, 360)) * 10.0 ** np.random.default_rng(2).integers(
            -9, 9, (181, 360)
        )
        write_grid(cls.folder / "globe.nc", axes, {"noise": lambda x, y: np.where(x == 5, np.nan, noise)}, zlib=True)
        write_grid(cls.folder / "slope.nc", axes, {"z": lambda x, y: np.where((x > 180) & (y > 0), np.nan, y)})

    def test_info(self):
        text = self.gridcache("info", "model.nc").stdout
        for words in [
            "variable vp",
            "variable vs",
            "y [m]: 0 to 300, 4 nodes, step 100, descending, node-registered",
            "depth [km]: 0 to 4, 3 nodes, uneven",
            "240 B in memory",
            "replicated",
            "missing: 9.96920",
        ]:
            self.assertIn(words, text)
        (grid,) = json.loads(self.gridcache("info", "globe.nc", "--json", ranks=2).stdout)["grids"]
        self.assertEqual((grid["shape"], grid["axes"][0]["global"], grid["compressed"]), ([360, 181], True, True))

    def test_info_prints_the_plan(self):
        self.assertRegex(self.gridcache("info", "globe.nc").stdout, r"storage +replicated, [0-9.]+ KiB on this node")
        text = self.gridcache("info", "globe.nc", "--storage", "on_demand", "--block", "32,16").stdout
        self.assertRegex(text, "storage +on_demand, in blocks of 360 x 181", "a compressed chunk is never cut")

    def test_info_explains_points_outside(self):
        arguments = ["info", "model.nc", "--variable", "vp", "--points", "-"]
        text = self.gridcache(*arguments, text="0,0,-500\n450,10,-3000\n").stdout
        self.assertIn("2 of 2 lie outside", text)
        self.assertIn("1 above, by up to 50", text)
        self.assertIn("2 below, by up to 3000; all would be inside with --axes depth:-1000", text)
        fixed = self.gridcache(*arguments, "--json", "--axes", "depth:-1000", text="0,0,-500\n").stdout
        self.assertEqual(json.loads(fixed)["grids"][0]["points"]["outside"], 0)
        self.assertIn(
            "x and y swapped", self.gridcache(*arguments, text="10,350,1\n").stdout.replace("y and x", "x and y")
        )

    def test_info_does_not_mirror_unmarked_longitudes(self):
        write_grid(self.folder / "unmarked.nc", {"x": (np.arange(360), "degrees"), "y": [0, 1]}, {"z": lambda x, y: x})
        text = self.gridcache("info", "unmarked.nc", "--points", "-", text="-155,0\n-100,1\n").stdout
        self.assertIn("file_units x=degrees_east", text)
        self.assertNotIn("--axes", text)

    def test_stats_equal_fsum_on_every_layout(self):
        values = netCDF4.Dataset(self.folder / "globe.nc")["noise"][:].filled(np.nan).astype(float)
        values = values[~np.isnan(values)]
        expected = {
            "count": values.size,
            "missing": 181,
            "min": values.min(),
            "max": values.max(),
            "sum": math.fsum(values),
            "mean": math.fsum(values) / values.size,
        }
        for ranks, storage in zip(
            [None, None, *layouts(2, 3, "2,1")], ["auto", "direct", "on_demand", "replicated", "distributed"]
        ):
            printed = self.gridcache(
                "stats", "globe.nc", "--json", "--storage", storage, "--threads", "3", ranks=ranks
            ).stdout
            self.assertEqual(json.loads(printed), {"fields": {"noise": expected}})
        self.assertRegex(
            self.gridcache("stats", "model.nc", "--variable", "vs,vp").stdout, r"\nvs +60 +0 +-4 +0 +-100 "
        )

    def test_plot_shows_values_missing_cells_and_points(self):
        self.gridcache("plot", "slope.nc", "--width", "500", "--points", "-", "-o", "a.png", text="90,-45\n180,120\n")
        picture = pixels(self.folder / "a.png")
        self.assertEqual(picture.shape[1], 500)
        self.assertGreater(picture[75, 100].sum(), picture[235, 100].sum() + 150, "north is up, and high is light")
        self.assertTrue(
            all(len(set(pixel)) == 1 and pixel[0] < 250 for pixel in picture[100, 300:310]), "missing is grey"
        )
        self.assertTrue(((picture[..., 0] > 200) & (picture[..., 1] < 50)).any(), "the point outside is red")
        self.gridcache(
            "plot", "slope.nc", "--width", "500", "--points", "-", "-o", "b.png", text="90,-45\n180,120\n", ranks=3
        )
        self.assertEqual((self.folder / "a.png").read_bytes(), (self.folder / "b.png").read_bytes())
        self.gridcache("plot", "model.nc", "--variable", "vp", "--slice", "y=100,x=0", "-o", "line.png")
        self.refused(
            "did you mean 'depth'", "plot", "model.nc", "--variable", "vp", "--slice", "dept=1", "-o", "c.png", status=2
        )

    def test_resample_a_region_at_a_spacing(self):
        for ranks in (None, 3):
            self.gridcache(
                "resample",
                "model.nc",
                "--variable",
                "vp,vs",
                "--region",
                "50:260,0:100",
                "--spacing",
                "70,50,0",
                "--interpolation",
                "linear",
                "-o",
                "out.nc",
                ranks=ranks,
            )
            with netCDF4.Dataset(self.folder / "out.nc") as file:
                x, y, depth = (file[name][:] for name in ("x", "y", "depth"))
                self.assertEqual(
                    (list(x), list(y), list(depth), file["depth"].units),
                    ([50, 120, 190, 260], [0, 50, 100], [0, 1, 4], "km"),
                )
                np.testing.assert_allclose(file["vp"][:], x + 10 * y[:, None] + depth[:, None, None], rtol=1e-6)

    def test_resample_across_the_seam_keeps_nodes_and_holes(self):
        self.gridcache("resample", "globe.nc", "--region", "-2.5:6,10:11", "-o", "out.nc")
        with netCDF4.Dataset(self.folder / "out.nc") as new, netCDF4.Dataset(self.folder / "globe.nc") as old:
            self.assertEqual(list(new["lon"][:]), list(range(-2, 7)))
            np.testing.assert_array_equal(
                new["noise"][:].filled(np.nan), old["noise"][:].filled(np.nan)[100:102, np.arange(-2, 7)]
            )

    def test_resample_to_a_compound_on_even_axes(self):
        self.gridcache(
            "resample", "model.nc", "--variable", "vp,vs", "--interpolation", "linear", "--compound", "-o", "out.nc"
        )
        with netCDF4.Dataset(self.folder / "out.nc") as file:
            self.assertEqual(list(file["depth"][:]), [0, 1, 2, 3, 4])
            self.assertEqual(file["data"][:][3, 1, 2].tolist(), (1203, -3))

    def test_output_is_whole_or_absent_and_never_the_input(self):
        (self.folder / "link.nc").symlink_to("globe.nc")
        (self.folder / "kept.nc").write_text("as it was")
        before = sorted(self.folder.iterdir())
        for command in ("resample", "plot"):
            self.refused("would replace its input", command, "globe.nc", "-o", "link.nc")
        self.refused("is missing", "resample", "globe.nc", "--missing", "error", "-o", "kept.nc")
        self.refused("but the disk has", "resample", "globe.nc", "--spacing", "2e-5", "-o", "kept.nc")
        for blocks in (1, 100):
            full = self.execute(
                "bash", "-c", f"ulimit -f {blocks}; exec '{GRIDCACHE}' resample globe.nc -o kept.nc", status=1
            )
            self.assertIn("kept.nc: cannot write it", full.stderr)
        self.assertEqual((sorted(self.folder.iterdir()), (self.folder / "kept.nc").read_text()), (before, "as it was"))

    def test_progress_shows_only_on_a_terminal(self):
        ours, theirs = pty.openpty()
        points = "yes 1,1 | head -600000"
        slow = f"(echo x,y; {points}; sleep 0.7; {points}) | '{GRIDCACHE}' query slope.nc --threads 1 >/dev/null"
        subprocess.run(["bash", "-c", slow], stderr=theirs, cwd=self.folder, check=True)
        self.assertRegex(os.read(ours, 4096).decode(), r"\rquery .*\r\x1b\[K$")
        self.assertEqual(self.execute("bash", "-c", slow).stderr, "")

    def test_the_manual_shows_what_its_commands_print(self):
        shutil.copy(SOURCE / "config/example.yaml", self.folder)
        examples = re.findall(r"^\$ (.*)\n((?:[^$`\n].*\n)*)", (SOURCE / "docs/command.md").read_text(), re.M)
        self.assertLessEqual(
            {"query", "info", "stats", "plot", "resample", "serve"}, {w for line, _ in examples for w in line.split()}
        )
        for line, output in examples:
            with self.subTest(line):
                self.assertEqual(
                    self.execute("bash", "-c", line, env={"PATH": f"{BUILD}/bin:{os.environ['PATH']}"}).stdout, output
                )


if __name__ == "__main__":
    unittest.main()
