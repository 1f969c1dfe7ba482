#!/usr/bin/env python3
"""copy_kernels_test.py HIP_INSPECT CLANG BUNDLE: the machine code of the library's copy and fill kernels."""

from __future__ import annotations

import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

INSPECT, CLANG, BUNDLE = sys.argv[1:4]
OBJDUMP = subprocess.check_output([CLANG, "-print-prog-name=llvm-objdump"], text=True).strip()
# ROCr's table of GPUs up to RDNA 4 and CDNA 4, and gfx1154, which LLVM counts to gfx11-generic.
GPUS = """700 701 702 801 802 803 805 810 900 902 904 906 908 909 90a 90c 942 950 1010 1011 1012 1013 1030 1031 1032
    1033 1034 1035 1036 1100 1101 1102 1103 1150 1151 1152 1153 1154 1200 1201"""
RDNA4 = ["gfx1200", "gfx1201", "gfx12-generic"]
VCC = 106


class Instruction(NamedTuple):
    address: int
    mnemonic: str
    operands: list[str]
    word: int  # the first of its encoding


def disassemble(target: str, processor: str | None = None) -> list[list[Instruction]]:
    """Each kernel of the bundle's code for `target`, read as code for `processor`."""
    data, name = Path(BUNDLE).read_bytes(), f"hipv4-amdgcn-amd-amdhsa--{target}".encode()
    offset, size = struct.unpack_from("<QQ", data, data.index(struct.pack("<Q", len(name)) + name) - 16)
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder, "code")
        code.write_bytes(data[offset : offset + size])
        listing = subprocess.check_output([OBJDUMP, "-d", f"--mcpu={processor or target}", code], text=True)
    return [
        [
            Instruction(int(address, 16), mnemonic, re.split(r"[\s,]+", operands.strip()), int(word, 16))
            for mnemonic, operands, address, word in re.findall(r"^\t(\S+)(.*?)// (\w+): (\w+)", kernel, re.MULTILINE)
        ]
        for kernel in re.split(r"<__libhip_\w+>:\n", listing)[1:]
    ]


def registers(operands: list[str]) -> frozenset[int]:
    found: set[int] = set()
    for operand in operands:
        if match := re.fullmatch(r"s\[?(\d+):?(\d*)\]?", operand):
            found.update(range(int(match[1]), int(match[2] or match[1]) + 1))
        elif "vcc" in operand:
            found.add(VCC)
    return frozenset(found)


def written_and_read(instruction: Instruction) -> tuple[frozenset[int], frozenset[int]]:
    _, mnemonic, operands, word = instruction
    if word >> 23 in (0b101111110, 0b101111111) or mnemonic.startswith("v_cmpx"):  # SOPC and SOPP have no result
        results = 0
    else:
        results = 2 if re.match(r"v_(add|sub|subrev|mad)_co_", mnemonic) else 1
    read = operands if re.match(r"s_\w+k_", mnemonic) else operands[results:]  # s_addk and its like read their result
    implicit = ["vcc"] if re.search(r"cbranch_vcc|dual_cndmask", " ".join([mnemonic, *operands])) else []
    return registers(operands[:results]), registers(read + implicit)


def step(instruction: Instruction, facts: frozenset[tuple[str, int]]) -> tuple[frozenset[tuple[str, int]], bool]:
    """Gives the facts after an instruction, and whether it reads a write that may not have landed.

    The rule is that of LLVM's AMDGPUWaitSGPRHazards.cpp, without its exceptions. A fact is ("seen", pair) once the
    vector unit has read a pair of scalar registers, and (unit, register) for a later write that nothing has waited for.
    """
    unit, word = instruction.mnemonic[0], instruction.word
    if instruction.mnemonic == "s_wait_alu":
        return frozenset(
            (kind, number)
            for kind, number in facts
            if kind == "seen" or word & (0x1 if kind == "s" else 0x2 if number == VCC else 0xE00)
        ), False
    if unit not in "sv" or instruction.mnemonic.startswith("s_load"):
        return facts, False

    written, read = written_and_read(instruction)
    hazard = any(("s", number) in facts or (unit == "v" and ("v", number) in facts) for number in read)
    facts |= {("seen", number // 2) for number in read if unit == "v"}
    return facts | {(unit, number) for number in written if ("seen", number // 2) in facts}, hazard


def hazards(kernel: list[Instruction]) -> set[str]:
    """Follows every path through the kernel."""
    places = {instruction.address: index for index, instruction in enumerate(kernel)}
    before: dict[int, frozenset[tuple[str, int]]] = {0: frozenset()}
    found, waiting = set(), [0]
    while waiting:
        index = waiting.pop()
        address, mnemonic, operands, word = kernel[index]
        facts, hazard = step(kernel[index], before[index])
        if hazard:
            found.add(f"{address:x}: {mnemonic} {' '.join(operands)}")
        following = [] if mnemonic in ("s_endpgm", "s_branch") else [index + 1]
        if "branch" in mnemonic:
            following.append(places[address + 4 + 4 * ((word & 0x7FFF) - (word & 0x8000))])
        for later in following:
            if later not in before or not facts <= before[later]:
                before[later] = facts | before.get(later, frozenset())
                waiting.append(later)
    return found


class CopyKernels(unittest.TestCase):
    def test_every_gpu_has_them(self) -> None:
        gpus = ",".join(f"gfx{number}" for number in GPUS.split())
        result = subprocess.run([INSPECT, "--must-run", "--arch", gpus, BUNDLE], capture_output=True, text=True)
        self.assertEqual(re.findall("Does not run.*", result.stdout), [])
        self.assertEqual(result.returncode, 0)

    def test_gfx950_has_the_code_of_gfx942(self) -> None:
        """With a compiler that knows gfx950, this proves what one that does not has to rely on."""
        kernels = disassemble("gfx942")
        self.assertEqual(len(kernels), 5)
        self.assertEqual(disassemble("gfx950", "gfx942"), kernels)

    def test_rdna4_never_reads_a_scalar_register_too_soon(self) -> None:
        for target in RDNA4:
            kernels = disassemble(target)
            self.assertEqual([hazards(kernel) for kernel in kernels], [set()] * 5)
            # The control: without their waits, the four that copy and fill do have the hazard.
            for kernel in kernels[:4]:
                bare = [each._replace(mnemonic="s_nop") if each.mnemonic == "s_wait_alu" else each for each in kernel]
                self.assertNotEqual(hazards(bare), set())

    def test_a_store_waits_for_the_write_back_before_it(self) -> None:
        for target in "gfx90a", "gfx942", *RDNA4:
            text = "\n".join(" ".join([each.mnemonic, *each.operands]) for each in disassemble(target)[-1])
            releases = re.findall(r"(?:buffer_wbl2|global_wb)(.*?)global_store", text, re.DOTALL)
            self.assertEqual(len(releases), 2)
            for between in releases:
                self.assertRegex(between, r"vmcnt\(0\)|s_wait_storecnt 0x0", target)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
