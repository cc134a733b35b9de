"""The check of who includes whom."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from common import SOURCE


class Layers(unittest.TestCase):
    def complaint(self, file, include):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in {include.strip('"'): "", file: f"#include {include}\n"}.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            result = subprocess.run([sys.executable, SOURCE / "scripts/layers.py", folder], capture_output=True)
            self.assertEqual(result.returncode != 0, bool(result.stderr))
            return result.stderr.decode()

    def test_lower_layers_may_be_included(self):
        self.assertEqual(self.complaint("grid/open/a.cpp", '"base/b.hpp"'), "")
        self.assertEqual(self.complaint("grid/distributed/a.cpp", "<mpi.h>"), "")

    def test_others_may_not(self):
        for file, include in [
            ("rules/a.hpp", '"base/text.hpp"'),
            ("io/cf/a.cpp", '"io/netcdf/b.hpp"'),
            ("io/cf/a.cpp", "<netcdf.h>"),
            ("grid/open/a.cpp", "<netcdf.h>"),
            ("grid/open/a.cpp", "<mpi.h>"),
            ("asagi/a.cpp", '"grid/lookup/level.hpp"'),
            ("cli/a.cpp", '"io/dataset.hpp"'),
        ]:
            with self.subTest(file=file, include=include):
                self.assertIn("may not include", self.complaint(file, include))

    def test_a_new_folder_needs_a_row(self):
        self.assertIn("no row", self.complaint("extras/a.cpp", "<vector>"))


if __name__ == "__main__":
    unittest.main()
