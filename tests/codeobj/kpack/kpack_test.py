#!/usr/bin/env python3
"""kpack_test.py LAUNCH HIP_INSPECT BINARIES: programs whose kernels are in kpack archives, run and inspected."""

from __future__ import annotations

import json
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import packer

LAUNCH, INSPECT, BINARIES = sys.argv[1], sys.argv[2], Path(sys.argv[3])
LIBRARY = BINARIES / "libseparate.so"
NAME = "stage/lib/libunits.so.1"
PATTERN = "../.kpack/units_@GFXARCH@.kpack"
MARK = 0x5EED1000  # of unit.hip
GIB = 1 << 30
BOTH = ["unit_0", "unit_1"]


def answers(*marks: int) -> list[str]:
    """What unit 0, unit 1 and so on print when their code has these marks."""
    return [f"{MARK + (mark << 8) + 16 + unit:x}" for unit, mark in enumerate(marks)]


def code(target: str = "gfx90a", mark: int = 0, binary: Path = LIBRARY) -> packer.Units:
    """The binary's code, listed under `target`. The mark shows in what its kernels answer."""
    old, new = struct.pack("<I", MARK), struct.pack("<I", MARK + (mark << 8))
    objects = [unit[target.split(":")[0]] for unit in packer.bundles(binary)]
    return {f"{NAME}#{index}": {target: each.replace(old, new)} for index, each in enumerate(objects)}


class Kpack(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="kpäck [1] ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        self.library = self.install(LIBRARY, "lib/libunits.so.1")
        self.environment = {name: value for name, value in os.environ.items() if "KPACK" not in name}
        self.messages = ""

    def install(self, binary: Path, place: str, paths: tuple[str, ...] = (PATTERN,)) -> Path:
        return packer.write_binary(binary, self.root / place, packer.reference(NAME, list(paths)))

    def archive(self, target: str = "gfx90a") -> Path:
        return self.root / f".kpack/units_{target}.kpack"

    def start(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(command, cwd=self.root, env=self.environment, capture_output=True, text=True)
        self.messages = result.stderr
        return result

    def steps(self, *steps: str | Path, program: Path = BINARIES / "steps", flags: tuple[str, ...] = ()) -> list[str]:
        result = self.start(LAUNCH, "--virtual", *flags, "--", program, *steps)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.split()

    def run_library(self, *flags: str) -> list[str]:
        return self.steps("open", self.library, *BOTH, flags=flags)

    def inspect(self, path: Path, gpus: str = "gfx90a:sramecc+:xnack-", status: int = 0) -> Any:
        result = self.start(INSPECT, "--json", "--arch", gpus, path)
        self.assertEqual(result.returncode, status, result.stderr)
        return json.loads(result.stdout)

    def test_each_unit_gets_its_own_code(self) -> None:
        for compressed in True, False:
            packer.write_archive(self.archive(), code(), compressed)
            self.assertEqual(self.run_library(), answers(0, 0))
            self.assertNotIn("libhip:", self.messages)
        self.assertEqual(self.steps("open", self.library, "unit_1", "unit_0"), answers(0, 0)[::-1])

    def test_a_program(self) -> None:
        program = self.install(BINARIES / "program", "bin/program")
        packer.write_archive(self.archive(), code(binary=BINARIES / "program"))
        (self.root / "link").symlink_to(program)
        self.assertEqual(self.steps("chdir", "/", *BOTH, program=self.root / "link"), answers(0, 0))

    def test_relocatable_device_code(self) -> None:
        self.library = self.install(BINARIES / "librdc.so", "lib/librdc.so")
        units = code(binary=BINARIES / "librdc.so")
        self.assertEqual(len(units), 1)
        packer.write_archive(self.archive(), units)
        self.assertEqual(self.run_library(), answers(0, 0))
        self.assertTrue(self.inspect(self.library)["gpus"][0]["runs"])

    def test_links_and_the_working_directory_do_not_matter(self) -> None:
        packer.write_archive(self.archive(), code())
        packer.write_archive(self.root / "other/.kpack/units_gfx90a.kpack", code(mark=1))
        (self.root / "other/lib").mkdir()
        (self.root / "other/lib/libunits.so").symlink_to(self.library)
        self.assertEqual(self.steps("open", "other/lib/libunits.so", "chdir", "other/lib", *BOTH), answers(0, 0))
        self.assertEqual(self.inspect(Path("other/lib/libunits.so"))["kpack_archives"], [str(self.archive())])

    def test_nothing_is_read_before_a_unit_is_used(self) -> None:
        packer.write_archive(self.archive(), code(mark=1))
        later = packer.write_archive(self.root / "later", code(mark=2))
        last = packer.write_archive(self.root / "last", code(mark=3))
        steps = ["open", self.library, "device", "0", "rename", later, self.archive(), "unit_0"]
        self.assertEqual(self.steps(*steps, "rename", last, self.archive(), "unit_1"), answers(2, 3))

        packer.write_binary(LIBRARY, self.library, b"\xc1")
        self.assertEqual(self.steps("open", self.library, "device", "0", "close"), [])
        self.assertNotIn("libhip:", self.messages)
        self.assertEqual(self.run_library(), ["hipErrorInvalidImage"] * 2)
        self.assertIn("its reference to kpack archives is damaged", self.messages)

    def test_loads_again_on_each_device_and_after_a_reset_or_a_close(self) -> None:
        packer.write_archive(self.archive(), code())
        steps = ["open", self.library, *BOTH, "device", "1", *BOTH, "reset", *BOTH, "close"]
        self.assertEqual(self.steps(*steps, *steps, flags=("--gpus", "2")), answers(0, 0) * 6)

    def test_the_closest_target_that_has_the_unit_wins(self) -> None:
        packer.write_archive(self.archive(), code(mark=1))
        packer.write_archive(self.archive("gfx90a:xnack+"), code("gfx90a:xnack+", 2))
        only_second = {f"{NAME}#1": code("gfx90a:xnack-", 3)[f"{NAME}#1"]}
        packer.write_archive(self.archive("gfx90a:xnack-"), only_second)
        self.assertEqual(self.run_library(), answers(1, 3))

        for target in "gfx90a:sramecc+", "gfx90a:sramecc-:xnack+":
            packer.write_archive(self.archive(target), code(target))
        gpus = self.inspect(self.library, "gfx90a:sramecc+:xnack-,gfx90a:sramecc-:xnack+,gfx90a:sramecc-:xnack-")
        self.assertEqual(
            [gpu["target"] for gpu in gpus["gpus"]], ["gfx90a:sramecc+", "gfx90a:sramecc-:xnack+", "gfx90a"]
        )

    def test_a_generic_target(self) -> None:
        packer.write_archive(self.archive("gfx10-3-generic"), code("gfx10-3-generic"))
        self.assertEqual(self.run_library("--arch", "gfx1030"), answers(0, 0))
        self.assertEqual([gpu["runs"] for gpu in self.inspect(self.library, "gfx1035,gfx1100")["gpus"]], [True, False])

    def test_paths_without_the_placeholder(self) -> None:
        self.library = self.install(LIBRARY, "lib/libunits.so.1", ("absent", "sub/../one", str(self.root / "two")))
        (self.root / "lib/sub").mkdir()
        packer.write_archive(self.root / "lib/one", {f"{NAME}#0": code(mark=1)[f"{NAME}#0"]})
        packer.write_archive(self.root / "two", code(mark=2))
        self.assertEqual(self.run_library(), answers(1, 2))

    def test_variables(self) -> None:
        packer.write_archive(self.archive(), code())
        packer.write_archive(self.root / "first_gfx90a:xnack-", {f"{NAME}#0": code(mark=1)[f"{NAME}#0"]})
        packer.write_archive(self.root / "second", code(mark=2))
        self.environment["ROCM_KPACK_PATH"] = ""
        self.environment["ROCM_KPACK_PATH_PREFIX"] = f":/absent: {self.root}/first_gfx90a:xnack-\r"
        self.assertEqual(self.run_library(), answers(1, 0))
        self.environment["ROCM_KPACK_PATH"] = "second"
        self.assertEqual(self.run_library(), answers(2, 2))
        self.environment["ROCM_KPACK_PATH"] = "first_@GFXARCH@"
        self.assertEqual(self.run_library(), [*answers(1), "hipErrorNoBinaryForGpu"])
        self.assertIn("of ROCM_KPACK_PATH gives the code of stage/lib/libunits.so.1#1", self.messages)
        self.assertIn("Without that code: first_gfx90a:xnack-", self.messages)

    def test_missing_archives_are_named_and_may_come_later(self) -> None:
        self.inspect(self.library, status=2)
        self.assertIn(f"Tried: {self.archive('@GFXARCH@')}", self.messages)

        later = packer.write_archive(self.root / ".kpack/later", code())
        results = self.steps("open", self.library, "unit_0", "rename", later, self.archive(), "unit_0")
        self.assertEqual(results, ["hipErrorNoBinaryForGpu", *answers(0)])
        self.assertIn(f"{self.archive('gfx90a:xnack-')}, {self.archive()}\n", self.messages)

    def test_a_damaged_archive_is_named_even_if_another_serves(self) -> None:
        packer.write_archive(self.archive("gfx90a:xnack-"), code()).write_bytes(b"KPAK")
        self.assertEqual(self.run_library(), ["hipErrorInvalidImage"] * 2)
        self.assertIn(f"{self.archive('gfx90a:xnack-')} (it is cut short", self.messages)
        self.assertIn(str(self.archive()), self.messages)
        packer.write_archive(self.archive(), code())
        self.assertEqual(self.run_library(), answers(0, 0))
        self.assertIn(f"{self.archive('gfx90a:xnack-')} (it is cut short", self.messages)

    def assert_unusable(self, words: str) -> None:
        with self.subTest(words):
            (gpu,) = self.inspect(self.library, status=2)["gpus"]
            self.assertIn(f"Unusable: {self.archive()} (", gpu["reason"])
            self.assertIn(words, gpu["reason"])
            self.assertIn(words, self.messages)

    def test_damaged_files(self) -> None:
        whole = packer.write_archive(self.archive(), code()).read_bytes()
        for data, words in [
            (b"", "cut short at byte 0"),
            (whole[:200], "its table starts at byte"),
            (whole[:-1], "its table is damaged: it is cut short"),
            (b"version https://git-lfs.github.com/spec/v1\n", "not a kpack archive"),
            (whole[:4] + b"\2" + whole[5:], "it has format 2"),
            (whole[:8] + bytes(8) + whole[16:], "not written to its end"),
            (whole[:68] + b"\xff" * 4 + whole[72:], "its frame 0"),
            (whole[:72] + b"\xff" * 4 + whole[76:], "zstd: "),
        ]:
            self.archive().write_bytes(data)
            self.assert_unusable(words)
        self.archive().write_bytes(whole)
        os.truncate(self.archive(), 8 * GIB)
        self.assert_unusable("past the limit of 64 MiB")
        self.archive().unlink()
        os.mkfifo(self.archive())
        self.assert_unusable("not a regular file")
        self.archive().unlink()
        self.archive().mkdir()
        self.assert_unusable("a folder")

    def test_damaged_tables(self) -> None:
        def entry(table: dict[str, Any]) -> Any:
            return table["toc"][f"{NAME}#0"]["gfx90a"]

        for compressed, edit, words in [
            (True, lambda table: table.update(compression_scheme="lz4"), 'the scheme "lz4"'),
            (True, lambda table: table.update(zstd_size=1 << 40), "lies outside the file"),
            (True, lambda table: table.pop("toc"), "no list of contents"),
            (True, lambda table: entry(table).pop("ordinal"), "has no ordinal"),
            (True, lambda table: entry(table).update(ordinal=2), "its frame 2"),
            (True, lambda table: entry(table).update(original_size=5 * GIB), "past the limit of 4 GiB"),
            (True, lambda table: entry(table).update(original_size=4 * GIB), "the code object unpacks to"),
            (False, lambda table: entry(table).update(ordinal=2), "code object 2 of 2"),
            (False, lambda table: table["blobs"][0].update(offset=(1 << 64) - 1), "lies outside the file"),
            (False, lambda table: table["blobs"][0].update(size=1000), "cut short"),
            (False, lambda table: table["blobs"][0].update(offset=0), "not an ELF file"),
        ]:
            packer.write_archive(self.archive(), code(), compressed, edit)
            self.assert_unusable(words)

    def test_code_listed_under_the_wrong_target_is_refused(self) -> None:
        units = {unit: {"gfx90a": each["gfx10-3-generic"]} for unit, each in code("gfx10-3-generic").items()}
        packer.write_archive(self.archive(), units)
        self.assertEqual(self.run_library(), ["hipErrorNoBinaryForGpu"] * 2)
        self.assertIn("the code was built for gfx10-3-generic", self.messages)

    def test_only_the_wanted_code_of_a_large_archive_is_read(self) -> None:
        others: packer.Units = {f"other#{index}": {"gfx90a": 3 * GIB} for index in range(3)}
        for compressed in True, False:
            packer.write_archive(self.archive(), others | code(), compressed)
            before, *results, after = self.steps("open", self.library, "reset", "bytes-read", *BOTH, "bytes-read")
            self.assertEqual(results, answers(0, 0))
            self.assertLess(int(after) - int(before), 1 << 20)
            self.assertTrue(self.inspect(self.library)["gpus"][0]["runs"])

    def test_inspect_finds_what_the_bundles_held(self) -> None:
        for target in "gfx90a", "gfx10-3-generic":
            packer.write_archive(self.archive(target), code(target) | {"other#0": code(target)[f"{NAME}#0"]})
        packed = self.inspect(self.library)
        unpacked = self.root / "unpacked.so"
        unpacked.write_bytes(LIBRARY.read_bytes().replace(b".rocm_kpack_ref", b".some_other_use"))
        self.assertCountEqual(packed["targets"], self.inspect(unpacked)["targets"])
        self.assertEqual(packed["kpack_units"], [f"{NAME}#0", f"{NAME}#1"])

        alone = self.inspect(self.archive(), "gfx90a,gfx1030")
        self.assertEqual((alone["kind"], len(alone["kpack_units"])), ("kpack archive", 3))
        self.assertEqual([len(target["kernels"]) for target in alone["targets"]], [3])
        self.assertEqual([gpu["runs"] for gpu in alone["gpus"]], [True, False])

        result = self.start(INSPECT, "--arch", "gfx1100", "--must-run", self.library)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"Not there: {self.archive('gfx1100')}, {self.archive('gfx11-generic')}", result.stdout)


unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
