"""hip-run chooses the virtual GPU's target from a command's files, and refuses what cannot work before the start."""

from __future__ import annotations

import re
import struct
import sys
import unittest
from pathlib import Path

from installs import BUILD, PROBE, InstallTest, Word, compile_c, copy_rocr, library, run

sys.path.append(str(Path(__file__).parents[2] / "codeobj/kpack"))
import packer

PRINT_TARGET = """
#include <stdio.h>
#include <stdlib.h>
int main(void) { printf("target %s\\n", getenv("VGPU_ARCH") ? getenv("VGPU_ARCH") : "default"); }
"""


def bundle_source(*targets: str) -> str:
    """C for a section that holds an offload bundle of empty entries, laid out as clang's manual says."""
    names = [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in targets]
    table = b"".join(struct.pack("<QQQ", 4096, 8, len(name)) + name for name in names)
    data = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(names)) + table
    values = ",".join(map(str, data))
    return f'__attribute__((section(".hip_fatbin"), used)) static const unsigned char code[4104] = {{{values}}};'


class Targets(InstallTest):
    def program(self, *targets: str, libraries: tuple[Word, ...] = ()) -> Path:
        source = PRINT_TARGET + (bundle_source(*targets) if targets else "")
        return compile_c(self.folder / "program", source, *libraries, "-Wl,-rpath,$ORIGIN:$ORIGIN/rocm/lib")

    def old_rocr(self, unknown: str) -> Path:
        rocr = copy_rocr(self.lib)
        rocr.write_bytes(rocr.read_bytes().replace(unknown.encode(), unknown.upper().encode()))
        return rocr

    def chosen(self, *words: Word) -> str:
        seen = run(*words)
        self.assertEqual(seen.status, 0, seen.messages)
        self.messages = seen.messages
        return seen.lines["target"][0]

    def test_the_programs_own_code_decides(self) -> None:
        program = self.program("gfx906", "gfx1030")
        self.assertEqual(self.chosen(program), "gfx1030")
        self.assertIn(f"the virtual GPU is a gfx1030, for which {program} has code", self.messages)
        self.assertEqual(self.chosen("--arch=gfx90a", program), "gfx90a")
        self.assertEqual(self.chosen(self.program("gfx10-3-generic")), "gfx1030")
        self.assertEqual(self.chosen(self.program("gfx90a:xnack+", "gfx1030")), "gfx1030")
        self.assertEqual(self.chosen(self.program("gfx1030", "gfx90a:xnack-")), "default")
        self.assertEqual(self.chosen(self.program("gfx1201")), "gfx1201")

    def test_hsa_xnack_takes_code_and_a_machine_that_retry_faults(self) -> None:
        seen = run(self.program("gfx90a:xnack+", "gfx1030"), HSA_XNACK="1")
        self.assertEqual((seen.lines["target"], seen.messages), (["default"], ""))
        show = ("sh", "-c", 'echo profile "$VGPU_PROFILE"')
        self.assertEqual(run(*show, HSA_XNACK="1").lines["profile"], ["xnack"])
        self.assertEqual(run("--profile=svm", *show, HSA_XNACK="1").lines["profile"], ["svm"])

    def test_its_libraries_decide_the_rest(self) -> None:
        kernels = (library(self.folder / "libkernels.so", bundle_source("gfx1030")),)
        self.assertEqual(self.chosen(self.program(libraries=kernels)), "gfx1030")
        self.assertEqual(self.chosen(self.program("gfx90a", "gfx1030", libraries=kernels)), "gfx1030")
        self.assertEqual(self.chosen(self.program("gfx90a", libraries=kernels)), "default")

    def test_code_in_a_kpack_archive(self) -> None:
        original = BUILD / "tests/codeobj/kpack/program"
        units = {
            f"a#{index}": {"gfx10-3-generic": unit["gfx10-3-generic"]}
            for index, unit in enumerate(packer.bundles(original))
        }
        packer.write_archive(self.folder / "a.kpack", units)
        program = packer.write_binary(original, self.folder / "program", packer.reference("a", ["a.kpack"]))
        self.assertIn("the virtual GPU is a gfx1030", run(program).messages)

    def test_code_for_no_target_of_the_virtual_gpu(self) -> None:
        self.assertEqual(self.chosen(self.program("gfx803", "gfx906")), "default")
        self.assertIn("has code only for gfx803, gfx906", self.messages)

    def test_a_rocr_that_is_too_old(self) -> None:
        rocr = self.old_rocr("gfx1030")
        seen = run(self.program("gfx1030", libraries=(rocr,)))
        self.assertEqual((seen.status, seen.lines), (125, {}))
        self.assertRegex(seen.messages, f"ROCr .{rocr}. is too old for gfx1030, which needs that of ROCm 5.0.*Install")
        self.assertEqual(
            self.chosen(self.program("gfx90a", "gfx1030", libraries=(self.old_rocr("gfx90a"),))), "gfx1030"
        )

    def test_the_library_says_so_where_hip_run_cannot_know(self) -> None:
        if b"gfx950" in copy_rocr(self.lib).read_bytes():
            self.skipTest("this ROCr knows every target")
        seen = run("--arch=gfx950", "--no-execute", PROBE, "libamdhip64.so.6", "gpu")
        self.assertRegex(seen.messages, "libhsa-runtime64.so.1. is too old for gfx950. Install")
        self.assertNotIn("hip-run", seen.messages)

    def test_an_unknown_target_is_refused_with_those_that_run(self) -> None:
        seen = run("--arch=gfx906", "echo", "ran")
        self.assertEqual((seen.status, seen.lines), (125, {}))
        names = set(re.findall(r"gfx[0-9a-f]+", seen.messages)) - {"gfx906"}
        self.assertLessEqual({"gfx90a", "gfx1030"}, names)
        program = self.program()
        for name in names:
            self.assertEqual(self.chosen("--arch", name, program), name)


if __name__ == "__main__":
    unittest.main()
