"""One copy of a grid for the processes of a node, which know nothing of each other."""
import ctypes
import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import netCDF4
import numpy as np
from common import (
    BUILD,
    GRIDCACHE,
    ProgramTest,
    all_segments,
    confined,
    launcher,
    needs_namespaces,
    segments_in,
    write_grid,
)

NOBODY = 65534


def write_map(path, edge, offset=0, **storage):
    """Returns the sum of its cells."""
    write_grid(path, {"x": np.arange(edge), "y": np.arange(edge)}, {"z": lambda x, y: x + y + offset}, **storage)
    return edge * edge * (edge - 1 + offset)


class Holder:
    """A process that has a grid open."""

    def __init__(self, command, **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)

    def wait(self):
        """Until it has added up the grid."""
        answer = json.loads(self.process.stdout.readline())
        self.sum, self.report = answer["sum"], answer["report"]["levels"][0]
        return self

    def again(self):
        print(file=self.process.stdin, flush=True)
        return self.wait()

    def segments(self):
        return segments_in(Path(f"/proc/{self.process.pid}/maps").read_text())

    def wait_for_segment(self):
        while not self.segments() and self.process.poll() is None:
            time.sleep(0.001)
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Sharing(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.folder.chmod(0o755)
        cls.total = write_map(cls.folder / "map.nc", 4096, zlib=True, complevel=1)

    def start(self, file="map.nc", options="", before=(), program=BUILD / "bin/holder", **more):
        holder = Holder([*before, program, file, options], cwd=self.folder, **more)
        self.addCleanup(lambda: holder.process.stdout.closed or holder.kill())
        return holder

    def stopped_loader(self):
        """One that has made the store, and has not filled it."""
        loader = self.start().wait_for_segment()
        time.sleep(0.005)  # it names the store a moment after it has made it
        loader.process.send_signal(signal.SIGSTOP)
        return loader

    def test_sixteen_that_start_at_once_hold_one_copy_which_ends_with_the_last(self):
        holders = [self.start() for _ in range(16)]
        self.assertEqual({(holder.wait().sum, holder.report["shared"]) for holder in holders}, {(self.total, True)})
        [segment] = set.union(*(holder.segments() for holder in holders))
        for holder in holders[:-1]:
            holder.kill()
        self.assertEqual(holders[-1].again().sum, self.total)
        self.assertIn(segment, all_segments())
        holders[-1].kill()
        self.assertNotIn(segment, all_segments())

    def test_a_killed_loader_is_replaced(self):
        loader = self.stopped_loader()
        segments = loader.segments()
        heirs = [self.start().wait_for_segment() for _ in range(2)]
        loader.kill()
        for heir in heirs:
            self.assertEqual((heir.wait().sum, heir.report["shared"], heir.segments()), (self.total, True, segments))

    def test_a_stopped_loader_is_not_waited_for(self):
        loader = self.stopped_loader()
        other = self.start().wait()
        self.assertEqual((other.sum, other.report["shared"]), (self.total, False))
        loader.process.send_signal(signal.SIGCONT)
        self.assertEqual(loader.wait().sum, self.total)

    def test_a_file_that_was_replaced_or_changed_gets_a_store_of_its_own(self):
        path = self.folder / "changing.nc"
        total = write_map(path, 256)
        first = self.start(path).wait()
        times = path.stat()
        write_map(self.folder / "new.nc", 256, offset=1)
        os.utime(self.folder / "new.nc", ns=(times.st_atime_ns, times.st_mtime_ns))
        os.replace(self.folder / "new.nc", path)
        self.assertEqual(self.start(path).wait().sum, total + 256 * 256)
        with netCDF4.Dataset(path, "a") as file:
            file["z"][100, 100] += 5
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        self.assertEqual(self.start(path).wait().sum, total + 256 * 256 + 5)
        self.assertEqual(first.again().sum, total)

    def test_only_options_that_change_values_keep_stores_apart(self):
        axes = {"x": np.arange(256), "y": np.arange(256)}
        write_grid(self.folder / "two.nc", axes, {"a": lambda x, y: x, "b": lambda x, y: 2 * x})
        (self.folder / "link.nc").symlink_to("two.nc")
        first, total = self.start("two.nc", "variables=a").wait(), 256 * 256 * 255 // 2
        for file, options, shares, expected in [
            ("link.nc", "variables=a; cache=1MiB; storage=replicated", True, total),
            ("two.nc", "variables=b", False, 2 * total),
            ("two.nc", "variables=a; region=0:127", False, 256 * 128 * 127 // 2),
            ("two.nc", "variables=a; region=128:255", False, 256 * 128 * 383 // 2),
            ("two.nc", "variables=a; share=off", False, total),
        ]:
            other = self.start(file, options).wait()
            self.assertEqual((other.segments() == first.segments(), other.sum), (shares, expected), options)
        self.assertEqual((other.segments(), other.report["shared"]), (set(), False))
        report = self.gridcache("stats", "map.nc", "--share", "off", "--storage", "loaded", "--report").stderr
        self.assertIn("64 MiB in a private copy", report)

    @unittest.skipUnless(os.geteuid() == 0, "only root can be another user")
    def test_another_user_can_neither_read_a_store_nor_plant_one(self):
        shutil.copy(BUILD / "bin/holder", self.folder)
        shutil.copytree(BUILD / "lib", self.folder / "lib", ignore=shutil.ignore_patterns("*.a"))
        environment = {**os.environ, "LD_LIBRARY_PATH": str(self.folder / "lib")}
        stranger = self.start(program="./holder", user=NOBODY, env=environment).wait()
        [planted] = stranger.segments()
        # Its maker may give a segment away. The owner is the second integer of the segment's status.
        libc, status = ctypes.CDLL(None), (ctypes.c_uint * 64)()
        self.assertEqual(libc.shmctl(planted, 2, status), 0)  # IPC_STAT
        status[1] = 0
        self.assertEqual(libc.shmctl(planted, 1, status), 0)  # IPC_SET

        own = self.start().wait()
        [segment] = own.segments()
        self.assertNotEqual(segment, planted)
        self.assertEqual((own.sum, stranger.sum), (self.total, self.total))
        read_only, denied = 0o10000, 13
        call = f"CDLL(None, use_errno=True).shmat({segment}, None, {read_only})"
        attach = f"from ctypes import *; {call}; exit(get_errno())"
        self.assertEqual(subprocess.run(["/usr/bin/python3", "-c", attach], user=NOBODY).returncode, denied)

    @needs_namespaces
    def test_a_tiny_dev_shm_is_no_obstacle(self):
        tiny = confined("mount -t tmpfs -o size=16M none /dev/shm")
        first, second = (self.start(before=tiny).wait() for _ in range(2))
        self.assertEqual((second.sum, second.report["shared"], second.segments()), (self.total, True, first.segments()))
        report = self.execute(*tiny, *launcher(2), GRIDCACHE, "stats", "map.nc", "--report").stderr
        self.assertIn("replicated, 64 MiB on this node", report)

    @needs_namespaces
    def test_without_shared_memory_each_has_a_private_copy(self):
        small, none = (confined(f"echo {most} > /proc/sys/kernel/shmmax", "--ipc") for most in (32 << 20, 0))
        holder = self.start(before=small).wait()
        self.assertEqual((holder.sum, holder.report["shared"]), (self.total, False))
        for command in [[*small, *launcher(2)], [*none, *launcher(2)], [*launcher(2), *confined("true", "--ipc")]]:
            done = self.execute(*command, GRIDCACHE, "stats", "map.nc", "--report", "--storage", "replicated")
            self.assertIn("16777216", done.stdout)
            self.assertRegex(done.stderr, "replicated, 64 MiB")

    @needs_namespaces
    def test_a_cache_grows_again_when_memory_comes_back(self):
        def set_used(mebibytes):
            first_version = ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes")
            for limit, used in [first_version, ("memory.max", "memory.current")]:
                (self.folder / "group" / limit).write_text(str(1000 << 20))
                (self.folder / "group" / used).write_text(str(mebibytes << 20))

        (self.folder / "group/memory").mkdir(parents=True)
        write_map(self.folder / "plain.nc", 1024)
        set_used(990)
        limited = confined("mount --bind group /sys/fs/cgroup")
        holder = self.start("plain.nc", "storage=on_demand; cache=8MiB", before=limited).wait()
        self.assertGreater(holder.report["job"]["evictions"]["sum"], 0)
        set_used(0)
        time.sleep(0.2)
        loads = holder.again().report["job"]["file_loads"]
        self.assertEqual(holder.again().report["job"]["file_loads"], loads)


if __name__ == "__main__":
    unittest.main()
