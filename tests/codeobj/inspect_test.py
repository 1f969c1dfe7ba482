#!/usr/bin/env python3
"""inspect_test.py HIP_INSPECT CLANG SAMPLES: hip-inspect, checked against llvm-readelf."""

import json
import re
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

INSPECT, CLANG, SAMPLES = sys.argv[1], sys.argv[2], Path(sys.argv[3])
FIELDS = {
    "vgprs": "vgpr_count",
    "agprs": "agpr_count",
    "sgprs": "sgpr_count",
    "lds_bytes": "group_segment_fixed_size",
    "scratch_bytes": "private_segment_fixed_size",
    "argument_bytes": "kernarg_segment_size",
    "max_block_size": "max_flat_workgroup_size",
    "wave_size": "wavefront_size",
}


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def inspect(*arguments):
    return subprocess.run([INSPECT, *arguments], check=False, capture_output=True, text=True, errors="replace")


def report(*arguments):
    return json.loads(output(INSPECT, "--json", *arguments))


def llvm(tool):
    return output(CLANG, f"-print-prog-name={tool}").strip()


def kernels_by_readelf(path):
    kernels = {}
    for text in output(llvm("llvm-readelf"), "--notes", path).split("\n  - ")[1:]:
        fields = dict(re.findall(r"^(?:    )?\.(\w+): +(\S+)$", text, re.MULTILINE))
        places = re.findall(r"\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(\w+)", text)
        if "name" in fields:
            kernel = kernels[fields["name"]] = {ours: int(fields[theirs]) for ours, theirs in FIELDS.items()}
            kernel["arguments"] = [
                {"offset": int(offset), "size": int(size)} for offset, size, kind in places if "hidden" not in kind
            ]
    return kernels


class Inspect(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def host_object(self, bundle):
        source = f'.section .hip_fatbin,"a"\n.p2align 12\n.incbin "{SAMPLES / bundle}"\n'
        path = self.folder / f"{bundle}.o"
        output(CLANG, "-c", self.write("unit.s", source.encode()), "-o", path)
        return path

    def test_kernels_agree_with_readelf(self):
        for name in "v4.co", "v5.co":
            expected = kernels_by_readelf(SAMPLES / name)
            (target,) = report(SAMPLES / name)["targets"]
            found = {each["name"]: {key: each[key] for key in [*FIELDS, "arguments"]} for each in target["kernels"]}
            self.assertEqual(len(expected), 3)
            self.assertEqual(found, expected)

    def test_machine_numbers_agree_with_readelf(self):
        data = bytearray((SAMPLES / "v5.co").read_bytes())
        paths = []
        for machine in range(0x22, 0x60):
            data[48:52] = bytes([machine, 0, 0, 0])
            paths.append(self.write(f"{machine}.co", data))
        flags = re.findall(r"Flags: +(.*)", output(llvm("llvm-readelf"), "-h", *paths))
        named = [(path, line.split(", ")[1]) for path, line in zip(paths, flags) if re.search(r"gfx(?!6)", line)]
        self.assertGreater(len(named), 40)
        for path, name in named:
            self.assertEqual(report("--arch=gfx90a", path)["targets"][0]["target"], name)

    def test_libraries_sum_their_bundles(self):
        objects = [self.host_object(name) for name in ("plain.bundle", "compressed.bundle", "generic.bundle")]
        output(CLANG, "-shared", "-nostdlib", *objects, "-o", self.folder / "lib.so")
        output(llvm("llvm-ar"), "rc", self.folder / "lib.a", *objects)
        for name in "lib.so", "lib.a":
            found = report("--arch", "gfx1030,gfx90a:xnack-", self.folder / name)
            self.assertEqual((found["bundles"], found["compressed_bundles"]), (3, 1))
            counts = {each["target"]: len(each["kernels"]) for each in found["targets"]}
            self.assertEqual((counts["gfx1030"], counts["gfx10-3-generic"]), (6, 3))
            self.assertEqual([gpu["runs"] for gpu in found["gpus"]], [True, False])
        self.assertIn("In 1 of 3 bundles", inspect("--arch", "gfx90a", self.folder / "lib.so").stdout)

    @unittest.skipIf(Path("/dev/kfd").exists(), "this machine has a GPU")
    def test_with_no_gpu_it_answers_for_the_target_that_hip_run_would_take(self) -> None:
        source, code = self.folder / "kernel.cl", self.folder / "kernel.co"
        source.write_text("kernel void nothing(void) {}")
        for target, wanted in ("gfx1100", ("gfx1100", True)), ("gfx906", ("gfx90a:sramecc+:xnack-", False)):
            output(CLANG, "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", source, "-o", code)
            self.assertEqual([(gpu["gpu"], gpu["runs"]) for gpu in report(code)["gpus"]], [wanted])

    def test_the_first_compressed_format_may_hold_the_magic_of_a_bundle(self):
        plain = (SAMPLES / "plain.bundle").read_bytes() + b"CCOB" + bytes(64)
        packed = b"CCOB" + struct.pack("<HHIQ", 1, 0, len(plain), 0) + zlib.compress(plain, 0)
        found = report("--arch", "gfx1030", self.write("two.hipfb", packed + packed))
        self.assertEqual((found["bundles"], found["gpus"][0]["runs"]), (2, True))

    def test_entries_that_overlap_cannot_multiply_the_unpacking(self):
        # Each entry is a code object after 1 GiB of zeros, which are zstd's blocks of one repeated byte.
        code, name, gap, block = (SAMPLES / "v5.co").read_bytes(), b"hipv4-amdgcn-amd-amdhsa--gfx90a", 1 << 30, 1 << 17
        table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 20)
        table += 20 * (struct.pack("<QQQ", len(table) + 20 * (24 + len(name)) + gap, len(code), len(name)) + name)
        stream = b"\x28\xb5\x2f\xfd\x00\x38" + (len(table) << 3).to_bytes(3, "little") + table
        stream += gap // block * (block << 3 | 2).to_bytes(4, "little")
        stream += (len(code) << 3 | 1).to_bytes(3, "little") + code
        header = b"CCOB" + struct.pack("<HHQQQ", 3, 1, 32 + len(stream), len(table) + gap + len(code), 0)
        self.assertIn("past the limit of 16 GiB", inspect(self.write("overlap.hipfb", header + stream)).stderr)

    def test_verdict_says_why(self):
        bundle = SAMPLES / "plain.bundle"
        refused = inspect(bundle, "--arch", " GFX1100 \r", "--must-run")
        self.assertEqual(refused.returncode, 1)
        self.assertIn("needs gfx1100, and the code was built for gfx1030, gfx90a:xnack+", refused.stdout)
        self.assertIn("--offload-arch=gfx1100", refused.stdout)
        accepted = inspect("--arch=gfx90a:sramecc+:xnack+", "--must-run", "--", bundle)
        self.assertEqual(accepted.returncode, 0)
        self.assertIn("with the code for gfx90a:xnack+", accepted.stdout)
        self.assertIn("void shapes::spill<float>(float*, int)", accepted.stdout)

    def test_names_stay_text(self):
        path = self.write('a"\x1b.co', (SAMPLES / "v5.co").read_bytes().replace(b"empty", b'\x1b"\\\xff\n'))
        self.assertIn('\x1b"\\\ufffd\n', [each["name"] for each in report(path)["targets"][0]["kernels"]])
        self.assertNotIn("\x1b", inspect(path).stdout)

    def test_a_program_with_no_gpu_code(self):
        self.assertIn("no GPU code", output(INSPECT, INSPECT))

    def test_bad_input_is_named(self):
        for arguments, words in [
            ([], "needs a file"),
            ([self.folder / "absent"], "No such file"),
            ([self.folder], "not a regular file"),
            ([self.write("empty", b"")], "is empty"),
            ([self.write("script", b"#!/bin/sh\n")], "a script"),
            ([self.write("cut.co", (SAMPLES / "v5.co").read_bytes()[:3000])], "cut short"),
            ([self.write("cut.bundle", (SAMPLES / "plain.bundle").read_bytes()[:-9])], "cut short"),
            ([self.write("cut", Path(INSPECT).read_bytes()[:3000])], "cut short"),
            (["--arch", "", INSPECT], "--arch takes"),
            (["--arch", "sm_80", INSPECT], "--arch takes"),
            ([INSPECT, INSPECT], "one file"),
        ]:
            result = inspect(*arguments)
            self.assertIn(words, result.stderr)
            self.assertEqual(result.returncode, 2)

    def test_help_and_version(self):
        self.assertIn("Usage: hip-inspect", output(INSPECT, "--help"))
        self.assertRegex(output(INSPECT, "--version"), r"^hip-inspect \(libhip\) \d")


unittest.main(argv=sys.argv[:1])
