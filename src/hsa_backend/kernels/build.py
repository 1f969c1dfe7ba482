#!/usr/bin/env python3
"""Compiles kernels of our own into one bundle, for every GPU that it can. They may use no header and no variable."""

from __future__ import annotations

import argparse
import os
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PAGE = 4096
MACHINE_OFFSET = 48  # of the byte of an ELF's flags that names the processor
MACHINE_GFX950 = 0x4F

HAS_SCALAR_HAZARD = re.compile(r"gfx120.|gfx12-generic")
SCALAR_REGISTER = re.compile(r"s\d+|s\[.*\]|vcc.*")
WAIT_FOR_SCALAR_UNIT = "s_wait_alu 0xfffe"  # sa_sdst(0)
WAIT_FOR_VECTOR_UNIT = "s_wait_alu 0xf1fd"  # va_sdst(0) and va_vcc(0)


def known_targets(clang: str) -> list[str]:
    """gfx6 is left out, since it has no flat addresses and ROCr cannot drive it."""
    command = [clang, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-print-supported-cpus"]
    listing = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    return [word for word in listing.split() if re.match(r"gfx[^6]", word)]


def wait_after(line: str) -> str | None:
    """The wait that must follow a line of assembly, if that may write a scalar register from either ALU."""
    mnemonic, *operands = re.split(r"[\s,]+", line.split(";")[0].strip())
    # A carry or a flag is the second result.
    results = operands[: 2 if re.match(r"v_.*(_co_|div_scale)", mnemonic) else 1]
    if not any(SCALAR_REGISTER.fullmatch(result) for result in results):
        return None
    # Code that adds to the program counter has distances built in, which a new instruction would falsify.
    if "pc_" in mnemonic:
        sys.exit(f"build.py: the kernels must not use {mnemonic}")
    if mnemonic.startswith("v_"):
        return WAIT_FOR_VECTOR_UNIT
    return None if re.match(r"s_(load|cmp|bitcmp)", mnemonic) else WAIT_FOR_SCALAR_UNIT


def with_waits(assembly: str) -> str:
    """Works around a hazard of gfx1200 and gfx1201.

    Once the vector unit has read a scalar register there, a later read can miss a write to it, unless an s_wait_alu
    lies between the two. Clang 19 writes no such wait, and clang 20 only those for the scalar unit's writes. A wait
    straight after every write is right whatever the compiler did, and costs little where memory sets the pace.
    """
    lines = []
    for line in assembly.splitlines():
        wait = wait_after(line) if re.match(r"\s+[sv]_", line) else None
        lines += [line, f"\t{wait}"] if wait else [line]
    return "\n".join(lines) + "\n"


def compile_for(clang: str, source: str, target: str, version: int) -> bytes:
    # Generic targets exist only in version 6.
    flags = ["-w", "-nogpulib", f"-mcode-object-version={6 if target.endswith('-generic') else version}"]
    hip = [clang, *flags, "-x", "hip", "--cuda-device-only", "-nogpuinc", "-O2", "-fuse-cuid=none", source]
    hip += [f"--offload-arch={target}", "--no-gpu-bundle-output"]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "code")
        if HAS_SCALAR_HAZARD.fullmatch(target):
            assembly = with_waits(subprocess.check_output([*hip, "-S", "-o", "-"], text=True))
            assemble = [clang, *flags, "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-x", "assembler", "-"]
            subprocess.run([*assemble, "-o", str(output)], input=assembly, text=True, check=True)
        else:
            subprocess.run([*hip, "-o", str(output)], check=True)
        return output.read_bytes()


def as_gfx950(code_for_gfx942: bytes) -> bytes:
    """For clang 19, which knows neither gfx950 nor its generic target.

    gfx950 lacks only gfx942's matrix instructions for xf32, and ROCr runs one set of its own copy kernels on both.
    Later compilers make the same bytes of these kernels for the two, but for the names that are changed here.
    """
    code = bytearray(code_for_gfx942.replace(b"amdhsa--gfx942", b"amdhsa--gfx950"))
    code[MACHINE_OFFSET] = MACHINE_GFX950
    return bytes(code)


def bundle(objects: dict[str, bytes]) -> bytes:
    """A plain offload bundle, in which each code object starts a page."""
    names = [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in objects]
    table = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(names))
    start = len(table) + sum(24 + len(name) for name in names)
    contents = b""
    for name, code in zip(names, objects.values()):
        contents += bytes(-(start + len(contents)) % PAGE)
        table += struct.pack("<QQQ", start + len(contents), len(code), len(name)) + name
        contents += code
    return table + contents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang")
    parser.add_argument("source")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--targets", default="gfx.*", help="a regular expression that selects among the targets")
    parser.add_argument("--version", type=int, default=4, help="of the code objects; 4 loads on every ROCr")
    options = parser.parse_args()

    targets = [target for target in known_targets(options.clang) if re.fullmatch(options.targets, target)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compiled = pool.map(lambda target: compile_for(options.clang, options.source, target, options.version), targets)
        objects = dict(zip(targets, compiled))
    objects.setdefault("gfx950", as_gfx950(objects["gfx942"]))
    options.bundle.write_bytes(bundle(objects))


if __name__ == "__main__":
    main()
