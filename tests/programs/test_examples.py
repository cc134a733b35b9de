"""The examples, and with them the service and the C and Fortran interfaces."""
import shutil
import unittest

from common import BUILD, GRIDCACHE, HAS_HOSTS, RANK, SOURCE, ProgramTest, launcher, layouts

BIN = BUILD / "bin"


class Examples(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.execute(BIN / "make_ocean", "ocean.nc")
        shutil.copy(SOURCE / "config/example.yaml", cls.folder)
        (cls.folder / "bad.yaml").write_text("grids: {depth: absent.nc}")
        rows = cls.execute(GRIDCACHE, "query", "example.yaml", text="142.4,38.25\n-155,20\n-30,-60\n").stdout.split()[
            1:
        ]
        cls.values = " ".join(f"{float(row.split(',')[2]):.1f}" for row in rows)

    def job(self, yaml, across_hosts, **options):
        """Two servers, two C clients and a Fortran one. Across hosts, only the first C client is beside the servers."""
        programs = [(2, [GRIDCACHE, "serve", yaml]), (2, [BIN / "client_c"]), (1, [BIN / "client_fortran"])]
        if not across_hosts:
            words = [word for ranks, program in programs for word in [":", "-n", ranks, *program]]
            return self.execute(launcher(1)[0], *words[1:], **options)
        # One mpirun line cannot both list the hosts once and name several programs, so each rank picks its own.
        cases = " ".join(
            f"{ranks}) exec {' '.join(map(str, program))};;"
            for ranks, (_, program) in zip(["0|1", "2|3", "4"], programs)
        )
        return self.execute("bash", "-c", f"case {RANK} in {cases} esac", ranks="3,2", **options)

    def test_two_programs_share_the_servers_on_one_host(self):
        lines = sorted(self.job("example.yaml", False).stdout.splitlines())
        self.assertEqual(
            lines,
            [
                f"{who}: {self.values} m, 0 transfers"
                for who in ["C rank 0 of 2", "C rank 1 of 2", "Fortran rank 0 of 1"]
            ],
        )

    @unittest.skipUnless(HAS_HOSTS, "needs several hosts")
    def test_clients_on_another_host_fetch(self):
        lines = sorted(self.job("example.yaml", True).stdout.splitlines())
        # The launcher sees one program here, as srun always does.
        programs = ["C rank 0 of 2", "C rank 1 of 2", "Fortran rank 0 of 1"]
        self.assertEqual([line.split(":")[0] for line in lines], programs)
        self.assertEqual([self.values in line for line in lines], [True] * 3)
        self.assertEqual([line.endswith(" 0 transfers") for line in lines], [True, False, False])

    def test_a_bad_file_ends_servers_and_clients(self):
        for across_hosts in {False, HAS_HOSTS}:
            done = self.job("bad.yaml", across_hosts, status=1, timeout=30)
            self.assertIn("absent.nc: No such file", done.stderr)

    def test_without_the_other_side(self):
        self.assertIn("no rank serves", self.execute(BIN / "client_c", ranks=2, status=1, timeout=30).stderr)
        self.assertIn("no clients", self.gridcache("serve", "example.yaml", ranks=1, status=1).stderr)
        self.refused("serve runs beside its clients", "serve", "example.yaml", status=2)

    def test_stations(self):
        self.assertRegex(self.execute(BIN / "stations", ranks=2).stdout, r"accesses +2002 +1001 +1001")

    def test_the_tsunami_has_the_same_bits_on_any_ranks_and_keeps_its_volume(self):
        printed = {self.execute(BIN / "tsunami", ranks=ranks).stdout for ranks in layouts(1, 2, 3, 6, "3,2,1")}
        self.assertEqual(len(printed), 1)
        rows = [line.split() for line in printed.pop().splitlines()]
        self.assertEqual(len(rows), 5)
        for row in rows:
            self.assertAlmostEqual(float(row[3]) / float(rows[0][3]), 1, places=12)
        self.assertLess(float(rows[-1][6]), float(rows[0][6]) / 3, "the wave has spread")

    def test_the_tuner_writes_a_table_that_the_library_reads(self):
        table = self.execute(BIN / "scatter_tuner", ranks=2).stdout
        self.assertRegex(table, r"2 +2 +\* +\w+\n$")
        (self.folder / "table.txt").write_text(table)
        (self.folder / "bad.txt").write_text("nonsense")
        bench = [BIN / "kernel_bench", ".", "--quick", "scatter"]
        self.execute(*bench, ranks=2, env={"GRIDCACHE_SCATTER_TABLE": "table.txt"})
        fails = ["bash", "-c", '! "$@"', "-", *launcher(2), *bench]
        self.assertIn("bad.txt", self.execute(*fails, env={"GRIDCACHE_SCATTER_TABLE": "bad.txt"}).stderr)

    def test_the_c_and_fortran_interfaces(self):
        for program in ("c_interface", "fortran_interface"):
            self.assertIn("all right", self.execute(BIN / program, ranks=2).stdout)


if __name__ == "__main__":
    unittest.main()
