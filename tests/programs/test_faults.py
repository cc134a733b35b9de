"""Faults of the job and the machine, and input past the limits: the right values or one clear message."""
import os
import shutil
import unittest
from concurrent.futures import ThreadPoolExecutor

import netCDF4
import numpy as np
from common import (
    BUILD,
    GRIDCACHE,
    RANK,
    SANITIZE,
    ProgramTest,
    all_segments,
    confined,
    launcher,
    layouts,
    needs_namespaces,
    segments_in,
    write_grid,
)


class Faults(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for name, edge in [("small.nc", 32), ("large.nc", 4096)]:
            write_grid(cls.folder / name, {"x": np.arange(edge), "y": np.arange(edge)}, {"z": lambda x, y: x + 100 * y})

    def scenario(self, name, ranks, **options):
        return self.execute(BUILD / "bin/faults", name, "small.nc", ranks=ranks, timeout=60, **options)

    def confined(self, setup, *command, **options):
        return self.execute(*confined(setup), *command, timeout=60, **options)

    def test_a_late_rank_is_named_and_waited_for(self):
        with ThreadPoolExecutor() as pool:
            for done in pool.map(lambda name: self.scenario(name, 2), ["late_rank", "late_asagi_rank"]):
                self.assertIn("has waited 10 s for the other ranks to open small.nc", done.stderr)

    def test_a_dropped_exchange_and_concurrent_opens_end_cleanly(self):
        for name in ("dropped_exchange", "concurrent_opens"):
            for _ in range(int(os.environ.get("TEST_REPEATS", 3))):
                self.scenario(name, layouts(2, "1,1")[-1])

    def test_no_other_thread_frees_a_communicator_where_only_the_main_one_may(self):
        self.scenario("endpoint_ends_on_worker", 2, env={"TEST_FUNNELED": "1"})

    @needs_namespaces
    def test_a_request_that_fails_leaves_no_reply_behind(self):
        self.scenario("failed_request", "1,1")

    @needs_namespaces
    def test_scattered_cells_do_not_wait_for_an_owner_that_stays_outside_mpi(self):
        seconds = float(self.execute(BUILD / "bin/faults", "busy_owner", "large.nc", ranks="1,1").stdout)
        print("three scattered cells took", seconds, "s")
        self.assertLess(seconds, 1, "the owner is back after 2 s")

    @unittest.skipIf(SANITIZE, "a sanitizer must be loaded first")
    def test_a_file_system_without_locks_is_named_with_its_cure(self):
        no_locks = {"LD_PRELOAD": str(BUILD / "lib/libno_flock.so")}
        self.refused("set HDF5_USE_FILE_LOCKING=FALSE", "stats", "small.nc", env=no_locks)
        self.gridcache("stats", "small.nc", env={**no_locks, "HDF5_USE_FILE_LOCKING": "FALSE"})

    def test_a_file_that_one_rank_cannot_read_or_sees_otherwise(self):
        for rank in "01":
            (self.folder / rank).mkdir()
            shutil.copy(self.folder / "large.nc", self.folder / rank)
        other = self.folder / "1/large.nc"
        powerless = "setpriv --bounding-set=-dac_override,-dac_read_search" if os.geteuid() == 0 else ""
        job = ["bash", "-c", f"cd {RANK} && exec {powerless} '{GRIDCACHE}' stats large.nc"]
        self.assertIn("16777216", self.execute(*job, ranks=2).stdout)
        with netCDF4.Dataset(other, "a") as file:
            file["z"][1234, 567] = 0
        done = self.execute(*job, ranks=2, status=1)
        self.assertIn("on rank 1: large.nc: rank 0 sees a different file", done.stderr)
        other.chmod(0)
        self.assertIn("on rank 1: large.nc: Permission denied", self.execute(*job, ranks=2, status=1).stderr)

    def test_an_exception_hundreds_of_grids_and_the_applications_own_netcdf(self):
        for name in ("exception", "many_grids"):
            self.scenario(name, layouts(2, "1,1")[-1])
        self.assertEqual(self.scenario("own_netcdf_thread", 1).stderr, "")

    def test_a_grid_that_outlives_finalize(self):
        for ranks in layouts(2, "1,1"):
            printed = self.scenario("outlives_finalize", ranks).stdout
            self.assertEqual(printed.count("cannot be looked up after MPI_Finalize"), 0 if ranks == 2 else 2)

    def test_a_killed_rank_leaves_no_shared_memory(self):
        self.execute("bash", "-c", '! "$@"', "-", *launcher(2), BUILD / "bin/faults", "killed", "small.nc")
        segments = segments_in((self.folder / "maps.1").read_text())
        self.assertTrue(segments)
        self.assertFalse(segments & all_segments())

    @needs_namespaces
    def test_a_control_group_limit(self):
        def in_group(limit, used, *arguments, **options):
            setup = (
                f"mount -t tmpfs none /sys/fs/cgroup && (cd /sys/fs/cgroup && mkdir memory && echo {limit << 20} |"
                f"tee memory.max > memory/memory.limit_in_bytes && echo {used << 20} |"
                "tee memory.current > memory/memory.usage_in_bytes)"
            )
            return self.confined(setup, GRIDCACHE, "stats", "large.nc", "--report", *arguments, **options).stderr

        self.assertRegex(in_group(1000, 0), "storage +replicated")
        for limit, used, words in [(60, 0, "60 MiB and has 60"), (1000, 990, "1000 MiB and has 10")]:
            self.assertRegex(in_group(limit, used), "storage +on_demand")
            refusal = in_group(limit, used, "--storage", "replicated", status=1)
            self.assertIn(f"needs 64 MiB on a node that may use {words} MiB free", refusal)
        roomy = ["--storage", "on_demand", "--cache", "200MiB"]
        self.assertRegex(in_group(1000, 0, *roomy), "evictions +0")
        self.assertRegex(in_group(1000, 990, *roomy), "evictions +[1-9]", "a cache stops growing where memory ends")

    @needs_namespaces
    def test_nodes_that_take_turns_at_one_machines_memory_do_not_wait_for_each_other(self):
        setup = (
            f"mount -t tmpfs none /sys/fs/cgroup && (cd /sys/fs/cgroup && mkdir memory && echo {2000 << 20} |"
            "tee memory.max > memory/memory.limit_in_bytes)"
        )
        apart = confined(setup, "--ipc")
        report = self.execute(*apart, GRIDCACHE, "stats", "large.nc", "--report", ranks=2).stderr
        self.assertRegex(report, "storage +replicated")
        self.assertRegex(report, r"seconds_opening +\S+ +\S+ +\d\.", "a turn is given up after 20 s")

    @needs_namespaces
    def test_a_full_disk(self):
        # The second disk has room for the cells, but not for the axes too.
        for size, words in [(1, "it would take 64 MiB, but the disk has 1 MiB free"), (64, "No space left on device")]:
            setup = f"mkdir -p disk && mount -t tmpfs -o size={size}M none disk"
            job = f"'{GRIDCACHE}' resample large.nc -o disk/out.nc; status=$?; ls -A disk; exit $status"
            done = self.confined(setup, "bash", "-c", job, status=1)
            self.assertIn(words, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_input_past_the_limits_is_refused_in_little_memory_and_time(self):
        with netCDF4.Dataset(self.folder / "huge.nc", "w") as file:
            for name, size in [("one", 1), ("long", 2**32), ("wide", 2**31), ("unwritten", 2**31)]:
                file.createDimension(name, size)
            file.createVariable("deep", "f4", ["one"] * 8)
            file.createVariable("line", "f4", ["one", "long"], chunksizes=[1, 1024])
            file.createVariable("vast", "f4", ["wide", "wide"], chunksizes=[8, 8])
            file.createVariable("unwritten", "f8", ["unwritten"], chunksizes=[1024])
            file.createVariable("blank", "f4", ["one", "unwritten"], chunksizes=[1, 1024])
            file.createVariable("fat", file.createCompoundType(np.dtype([("a", "f4", 5000)]), "cell"), ["one", "one"])
        names = ", ".join(["v"] * 100_000)
        copies = "".join(f"  g{n}: *a\n" for n in range(30_000))
        for name, text in [
            ("long", "#" * 2**21),
            ("nested", "[" * 100_000),
            ("stray", "{grids: {a: a.nc}},"),
            ("loop", "defaults: &a {<<: *a}"),
            ("aliases", f"grids:\n  a: &a {{file: a.nc, variables: [{names}]}}\n{copies}"),
            ("inherited", f"defaults: {{variables: [{names}]}}\ngrids:\n  a: &a a.nc\n{copies}"),
        ]:
            (self.folder / f"{name}.yaml").write_text(text)
        caps = "ulimit -t 60" if SANITIZE else "ulimit -v 600000 -t 10"  # a sanitizer reserves terabytes
        for arguments, words in [
            ("huge.nc --variable deep", "1 to 7"),
            ("huge.nc --variable line", "1 to 4294967295"),
            ("huge.nc --variable vast", "limit of 1 PiB"),
            ("huge.nc --variable fat", "4096 fields"),
            ("huge.nc --variable blank", "missing value at index 0"),
            ("long.yaml", "at most 1 MiB"),
            ("nested.yaml", "nested too deeply"),
            ("stray.yaml", "a stray character"),
            ("loop.yaml", "nested too deeply"),
            ("aliases.yaml", "expands to more"),
            ("inherited.yaml", "expands to more"),
            ("small.nc --points /dev/zero", "longer than the limit"),
        ]:
            with self.subTest(arguments):
                capped = f"{caps}; exec '{GRIDCACHE}' info {arguments}"
                self.assertIn(words, self.execute("bash", "-c", capped, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
