"""Makes sample instructions of a target: every opcode number of every encoding, with seeded random operands.

llvm-mc decides which of the candidates are instructions, so nothing here depends on the decoder under test.
"""

import random
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Encoding(NamedTuple):
    fixed: int
    opcode_shift: int
    opcode_count: int
    operand_bits: int
    # Values of the operand bits that some opcodes insist on.
    shapes: tuple[int, ...] = ()


SDWA, DPP16, DPP8 = 0xF9, 0xFA, 0xE9
LONG_SOURCES = 0x07FFFFFF << 32
VECTOR_SOURCES = (0x0402010000000000, 0x0002010000000000, 0x0000010000000000)
PACKED_SOURCES = (0x1C02010000004000, 0x1800010000004000, 0x1C02010000004020, 0x0402010000000020)
COMMON_SHAPES = (0, 0x100, *VECTOR_SOURCES, *PACKED_SOURCES[:2], 0x10000, 0x200)
# Unused fields have to be 0, so some tries leave out the fields that few opcodes use.
UNUSED_FIELDS = (0, 0x1FF << 50, 0x3FFFF << 41, 0xFFFF << 48, 0xFFFF << 40, 0xFF << 48, 0xFF << 56, 0xFFFFFFFF << 32)


def generation(target: str) -> int:
    return int(target[3:-2])


def alu_encodings(gfx: int) -> Iterator[Encoding]:
    yield Encoding(0x80000000, 23, 96, 0x7FFFFF)
    yield Encoding(0xB0000000, 23, 29, 0x7FFFFF, (0x7C0000,))
    yield Encoding(0xBE800000, 8, 128, 0x7F00FF, (0x7D, 0xC1))
    yield Encoding(0xBF000000, 16, 128, 0xFFFF)
    yield Encoding(0xBF800000, 16, 128, 0xFFFF)
    extensions = {9: (SDWA, DPP16), 10: (SDWA, DPP16, DPP8)}.get(gfx, (DPP16, DPP8))
    for fixed, shift, count, operands in (
        (0, 25, 62, 0x1FFFFFF),
        (0x7E000000, 9, 128, 0x1FE01FF),
        (0x7C000000, 17, 256, 0x1FFFF),
    ):
        yield Encoding(fixed, shift, count, operands)
        for extension in extensions:
            yield Encoding(fixed | extension, shift, count, operands & ~0x1FF | 0xFFFFFFFF << 32)
    vop3, vop3p = (0xD0000000, 0xD3800000) if gfx == 9 else (0xD4000000, 0xCC000000)
    for operands in LONG_SOURCES | 0xFF, 0xFFFFFFFF0000FFFF:
        yield Encoding(vop3, 16, 912, operands, (0x7E, 0x0402010000000020, 0x0002010000000020, 0x0000010000000020))
        yield Encoding(vop3p, 16, 128, operands, PACKED_SOURCES[2:])
    for extension in extensions if gfx >= 11 else ():
        for fixed, count in (vop3, 912), (vop3p, 64):
            yield Encoding(fixed | extension << 32, 16, count, 0xFFFFFFFFFFFFFE000000FFFF)
    if gfx >= 11:
        yield Encoding(0xC8000000, 17, 512, 0xFFFFFFFF0001FFFF, (0x0004070200000300, 0x0004010200000100))


def memory_encodings(gfx: int) -> Iterator[Encoding]:
    """Of gfx9 and gfx10."""
    gfx10 = gfx == 10
    yield Encoding(0xF4000000 if gfx10 else 0xC0000000, 18, 256, 0xFE1FFFFF00015FFF | (0 if gfx10 else 1 << 17))
    yield Encoding(0xD8000000, 17 + gfx10, 256, 0xFFFFFFFF0000FFFF | (0 if gfx10 else 1 << 25))
    yield Encoding(0xD8000000 | 1 << 16 + gfx10, 17 + gfx10, 160, 0xFF0000FFFF)
    for segment in range(3):
        for no_base in 0, (0x7D if gfx10 else 0x7F) << 48:
            yield Encoding(0xDC000000 | segment << 14 | no_base, 18, 128, 0xFFFFFFFF00033FFF | (not gfx10) << 25)
    yield Encoding(0xE0000000, 18, 256 if gfx10 else 128, 0xFFDFFFFF0003FFFF)
    for high in range(1 + gfx10):
        yield Encoding(0xE8000000 | high << 53, 15 + gfx10, 16 >> gfx10, 0xFFDFFFFF03F87FFF)
    yield Encoding(0xF0000100, 18, 128, 0x03FFFFFF02003E00 | (0x3E if gfx10 else 0x14000))
    yield Encoding(0xF0009F01, 18, 128 * gfx10, 0xFF00 << 32)
    yield Encoding(0xF0000101, 18, 128 * gfx10, 0xFF00 << 32 | 0x38, (0x30,))


def gfx11_memory_encodings() -> Iterator[Encoding]:
    yield Encoding(0xF4000000, 18, 64, 0xFE1FFFFF00007FFF)
    yield Encoding(0xD8000000, 18, 256, 0xFFFFFFFF0000FFFF)
    yield Encoding(0xD8020000, 18, 128, 0xFF0000FFFF)
    for segment in range(3):
        for no_base in 0, 0x7C << 48:
            yield Encoding(0xDC000000 | segment << 16 | no_base, 18, 128, 0xFFFFFFFF0000FFFF, (0x4000,))
    yield Encoding(0xE0000000, 18, 128, 0xFFDFFFFF00007FFF, (0x4000,))
    yield Encoding(0xE8000000, 15, 16, 0xFFDFFFFF03F87FFF)
    yield Encoding(0xF0000100, 18, 256, 0xFFFFFFFF7C1FFFFF00027E9D, (0x200, 0x204))
    yield Encoding(0xF0008F80, 18, 32, 0xFF00 << 32)
    yield Encoding(0xF0000118, 18, 32, 0xFF00 << 32)


def gfx12_memory_encodings() -> Iterator[Encoding]:
    yield Encoding(0xF4000000, 13, 64, 0xFEFFFFFF01E01FFF)
    yield Encoding(0xD8000000, 18, 256, 0xFFFFFFFF0000FFFF)
    for segment in range(3):
        for no_base in 0, 0x7C:
            yield Encoding(0xEC000000 + (segment << 24) | no_base, 14, 128, 0xFFFFFFFF7FFE00FF0000007F, (1 << 52,))
    yield Encoding(0xC4000000, 14, 160, 0xFFFFFFFFFFFCF8FF0000007F, (1 << 52, 1 << 55))
    yield Encoding(0xD0400000, 14, 160, 0xFFFFFFFFFF7CF8FF03800027, (1, 1 << 23))
    yield Encoding(0xD3C00010, 14, 160, 0xFF << 32)
    yield Encoding(0xE4400000, 14, 160, 0xFFFFFFFF3E7CF8FF03802027, (1, 6))


def encodings(gfx: int) -> Iterator[Encoding]:
    yield from alu_encodings(gfx)
    yield from {11: gfx11_memory_encodings, 12: gfx12_memory_encodings}.get(gfx, lambda: memory_encodings(gfx))()


def without_crashes(fixed: int, number: int, bits: int) -> int:
    """llvm-mc crashes on SDWA's reserved values, and on a matrix instruction's factor that is not a vector register."""
    if fixed in (0xD3800000, 0xCC000000) and number >= 0x2D and number not in (0x30, 0x31, 0x32, 0x33, 0x58, 0x59):
        return bits | 1 << 40 | 1 << 49
    for low, ones in ((40, 7), (43, 3), (48, 7), (56, 7)) if fixed & 0xFF == SDWA else ():
        if bits >> low & ones == ones:
            bits ^= 1 << low
    return bits


def candidates(target: str, tries: int) -> Iterator[bytes]:
    generator = random.Random(1)
    for fixed, shift, count, operands, shapes in encodings(generation(target)):
        for number in range(count):
            fills = {shape & operands for shape in COMMON_SHAPES + shapes}
            for _ in range(tries):
                sparse = generator.getrandbits(96) & generator.getrandbits(96)
                fills.add((sparse | generator.choice(COMMON_SHAPES[:7])) & ~generator.choice(UNUSED_FIELDS) & operands)
            for fill in sorted(fills):
                bits = fixed | number << shift | without_crashes(fixed, number, fill)
                if not operands >> 64:
                    bits |= (0x12345678 if fill & 1 else 0xBF800000) << 64
                yield bits.to_bytes(12, "little")


def run_llvm_mc(command: list[str], lines: Iterable[str]) -> dict[bytes, str]:
    """Gives the text of each instruction that llvm-mc accepts, by its bytes as llvm-mc encodes them."""
    output = subprocess.run(
        command, input="\n".join(lines), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, check=False
    )
    if output.returncode < 0:
        sys.exit(f"llvm-mc died of signal {-output.returncode}")
    found = re.findall(r"^\t([^;\n]*); encoding: \[(.*)\]$", output.stdout, re.M)
    return {
        bytes.fromhex(code.replace("0x", "").replace(",", "")): line.rstrip()
        for line, code in found
        if "/*" not in line
    }


def sample_instructions(llvm_mc: str, target: str, tries: int) -> dict[bytes, str]:
    """The disassembler tolerates stray bits, so its text is assembled again to get the instructions that can occur."""
    features = "+wavefrontsize64" if generation(target) <= 10 else "+wavefrontsize32,+real-true16"
    command = [llvm_mc, "-triple=amdgcn", f"-mcpu={target}", f"-mattr={features}", "-show-encoding"]
    words = (f"[0x{code.hex(' ').replace(' ', ' 0x')}]" for code in candidates(target, tries))
    return run_llvm_mc(command, run_llvm_mc([*command, "-disassemble"], words).values())
