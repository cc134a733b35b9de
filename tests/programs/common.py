"""What the tests of whole programs share."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import netCDF4
import numpy as np

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD", SOURCE / "build"))
GRIDCACHE = BUILD / "bin/gridcache"
HAS_HOSTS = os.environ.get("TEST_HOSTS", "ON") == "ON"
RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"  # for a shell
SANITIZE = [f"-fsanitize={os.environ['TEST_SANITIZE']}"] if os.environ.get("TEST_SANITIZE") else []
needs_namespaces = unittest.skipUnless(HAS_HOSTS, "needs namespaces")


def confined(setup, *namespaces):
    """What goes before a command to run it in a mount namespace of its own, after the shell line `setup`."""
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", "--mount", *namespaces, *user, "bash", "-c", setup + ' && exec "$@"', "-"]


def segments_in(maps):
    """The System V segments in the text of a process's maps."""
    return {int(number) for number in re.findall(r"(\d+) +/SYSV", maps)}


def all_segments():
    return {int(line.split()[1]) for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]}


def launcher(ranks):
    """No launcher, a number of ranks, or hosts such as "2,1"."""
    if ranks is None:
        return []
    if isinstance(ranks, str):
        return [SOURCE / "scripts/mpirun-hosts", ranks]
    return [os.environ.get("TEST_MPIEXEC", "mpirun"), "-n", ranks]


def layouts(*wanted):
    return [layout for layout in wanted if HAS_HOSTS or not isinstance(layout, str)]


def write_grid(path, axes, fields, kind="NETCDF4", **storage):
    """axes: {name: nodes or (nodes, units)}, x first. fields: {name: a function of the coordinates}."""
    axes = {name: axis if isinstance(axis, tuple) else (axis, None) for name, axis in axes.items()}
    with netCDF4.Dataset(path, "w", format=kind) as file:
        for name, (nodes, units) in axes.items():
            file.createDimension(name, len(nodes))
            variable = file.createVariable(name, "f8", (name,))
            variable[:] = nodes
            if units:
                variable.units = units
        mesh = np.meshgrid(*[np.asarray(nodes, float) for nodes, _ in reversed(axes.values())], indexing="ij")[::-1]
        for name, function in fields.items():
            values = function(*mesh)
            kind = file.createCompoundType(values.dtype, name + "_cell") if values.dtype.names else "f4"
            file.createVariable(name, kind, tuple(reversed(axes)), **storage)[:] = values
    return path


def write_cdl(path, text):
    """A netCDF-4 file from the CDL between the outer braces."""
    subprocess.run(["ncgen", "-4", "-o", path], input=f"netcdf a {{{text}}}", text=True, check=True)
    return path


def package_flags(lib, package, *options):
    """What pkg-config says of a package of the installation whose libraries are in `lib`."""
    environment = {**os.environ, "PKG_CONFIG_PATH": f"{lib}/pkgconfig"}
    command = ["pkg-config", "--cflags", "--libs", *options, package]
    return subprocess.check_output(command, env=environment, text=True).split()


class ProgramTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)

    @classmethod
    def execute(cls, *command, ranks=None, status=0, text="", env=None, timeout=250):
        """Runs in the scratch folder, and insists on the exit status."""
        words = [str(word) for word in [*launcher(ranks), *command]]
        done = subprocess.run(
            words,
            input=text.encode() if isinstance(text, str) else text,
            capture_output=True,
            cwd=cls.folder,
            timeout=timeout,
            env={**os.environ, **(env or {})},
        )
        done.stdout, done.stderr = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
        if done.returncode != status:
            raise AssertionError(f"{words} ended with {done.returncode}:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done

    def compile(self, compiler, *arguments):
        self.execute(compiler, *SANITIZE, *arguments)

    def build_project(self, source, folder, prefix):
        flags = dict.fromkeys(["CFLAGS", "CXXFLAGS", "FFLAGS"], " ".join(SANITIZE))
        self.execute("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", env=flags)
        self.execute("cmake", "--build", folder)

    def gridcache(self, *arguments, **options):
        return self.execute(GRIDCACHE, *arguments, **options)

    def refused(self, words, *arguments, status=1, **options):
        done = self.gridcache(*arguments, status=status, **options)
        self.assertIn(words, done.stderr)
        self.assertEqual(done.stderr.count("gridcache: "), 1, done.stderr)
        self.assertEqual(done.stdout, "")
