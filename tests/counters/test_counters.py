"""Usage: test_counters.py PROGRAM LAUNCHER. hip-run --counters against the figures that docs/counters.md works out."""

import json
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM, LAUNCHER = sys.argv[1:3]
SOURCE = (Path(__file__).parent / "program.hip").read_text().splitlines()
ELEMENTS = 64 * 64


def line(mark):
    (number,) = (index + 1 for index, text in enumerate(SOURCE) if text.endswith("// " + mark))
    return number


class Run:
    def __init__(self, *flags, command=(PROGRAM,), status=0):
        with tempfile.NamedTemporaryFile() as file:
            words = [LAUNCHER, "--virtual", "--counters", "--json", file.name, *flags, "--", *command]
            result = subprocess.run(words, capture_output=True, text=True, check=False)
            assert result.returncode == status, result.stderr
            self.table, self.json = result.stderr, json.load(file)

    def variants(self, name):
        return [kernel for kernel in self.json["kernels"] if name + "(" in kernel["kernel"]]

    def kernel(self, name):
        (kernel,) = self.variants(name)
        return kernel

    def counts(self, name, mark, *keys):
        (row,) = (row for row in self.kernel(name)["lines"] if row["line"] == line(mark))
        return [row["counts"][key] for key in keys]


class Cdna(unittest.TestCase):
    target, wave, line_bytes = "gfx90a", 64, 64
    # Waves on a compute unit: at most, with 129 registers, with 20,000 shared bytes a block, and in blocks of 768.
    occupancies = (32, 12, 12, 24)

    @classmethod
    def setUpClass(cls):
        cls.result = Run("--arch", cls.target)
        cls.waves = ELEMENTS // cls.wave
        cls.fewest_lines = ELEMENTS * 4 // cls.line_bytes

    def cache_lines(self, kernel, mark):
        return self.result.counts(kernel, mark, "global_accesses", "cache_lines", "extra_cache_lines")

    def conflicts(self, kernel, mark):
        return self.result.counts(kernel, mark, "shared_accesses", "bank_conflicts")

    def test_a_naive_transpose_stores_to_32_lines_in_each_wave(self):
        lines = 32 * self.waves
        self.assertEqual(self.cache_lines("naive", "naive load"), [self.waves, self.fewest_lines, 0])
        self.assertEqual(self.cache_lines("naive", "naive store"), [self.waves, lines, lines - self.fewest_lines])
        self.assertRegex(
            self.result.table, rf"\n +{lines - self.fewest_lines}( +0){{4}}  .*hip:{line('naive store')}\n"
        )

    def test_a_tile_trades_them_for_31_conflicts_in_each_32_lanes(self):
        for kernel, conflicts in ("tiled<0>", 31 * ELEMENTS // 32), ("tiled<1>", 0):
            self.assertEqual(self.cache_lines(kernel, "tiled load"), [self.waves, self.fewest_lines, 0])
            self.assertEqual(self.cache_lines(kernel, "tiled store"), [self.waves, self.fewest_lines, 0])
            self.assertEqual(self.conflicts(kernel, "tile store"), [self.waves, 0])
            self.assertEqual(self.conflicts(kernel, "tile load"), [self.waves, conflicts])

    def test_a_padded_tile_wastes_nothing(self):
        counts = self.result.kernel("tiled<1>")["counts"]
        for key in "extra_cache_lines", "bank_conflicts", "divergent_branches", "idle_lanes", "scratch_bytes":
            self.assertEqual(counts[key], 0, key)

    def test_an_if_with_an_else_parts_each_wave_once(self):
        for kernel in "branches", "arms_with_a_value":
            self.assertEqual(self.result.kernel(kernel)["counts"]["divergent_branches"], 128 // self.wave, kernel)
        self.assertEqual(self.result.counts("branches", "if", "divergent_branches"), [128 // self.wave])
        slots, idle = self.result.counts("branches", "then", "lane_slots", "idle_lanes")
        self.assertEqual((slots > 0, 4 * idle), (True, 3 * slots))

    def test_scratch_is_counted_in_bytes(self):
        self.assertEqual(self.result.counts("on_the_stack", "stack store", "scratch_bytes"), [4])
        self.assertEqual(self.result.kernel("on_the_stack")["counts"]["scratch_bytes"], 8)

    def test_spills_are_named_and_counted(self):
        kernel = self.result.kernel("spills")
        spilled = kernel["resources"]["spilled_vector_registers"]
        self.assertGreater(spilled, 0)
        self.assertEqual(kernel["counts"]["scratch_bytes"], 2 * 4 * spilled, "each is stored once and loaded once")

    def test_what_limits_occupancy(self):
        most, by_registers, by_shared, by_block = self.occupancies
        found = {
            (kernel["occupancy"]["limited_by"], kernel["occupancy"]["waves"], kernel["occupancy"]["most_waves"])
            for kernel in self.result.variants("nothing") + self.result.variants("many_registers")
        }
        expected = {
            None: most,
            "vector registers": by_registers,
            "shared memory": by_shared,
            "the block's size": by_block,
        }
        self.assertEqual(found, {(name, waves, most) for name, waves in expected.items()})


class Rdna(Cdna):
    target, wave, line_bytes = "gfx1030", 32, 128
    occupancies = (64, 24, 48, 48)


class Processes(unittest.TestCase):
    def test_launches_and_processes_add_up_also_under_the_checker(self):
        run = Run("--check", command=["sh", "-c", '"$0"; "$0"', PROGRAM])
        self.assertEqual(sorted(kernel["launches"] for kernel in run.variants("nothing")), [2, 2, 200])
        self.assertEqual(run.counts("naive", "naive store", "cache_lines"), [2 * 32 * ELEMENTS // 64])
        self.assertEqual(run.json["summary"]["errors"], 0)

    def test_counts_outlive_a_crash(self):
        run = Run(command=[PROGRAM, "die"], status=-signal.SIGKILL)
        self.assertEqual(run.counts("naive", "naive store", "cache_lines"), [32 * ELEMENTS // 64])

    def test_a_command_without_kernels(self):
        self.assertIn("nothing was counted", Run(command=["true"]).table)


unittest.main(argv=sys.argv[:1] + sys.argv[3:])
