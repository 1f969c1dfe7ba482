"""Runs a few instructions on the interpreter alone, with no runtime, and shows the registers afterwards.

ISA_BENCH names the module built from bench.c, and LLVM_MC the assembler.
"""

import ctypes
import functools
import math
import os
import random
import re
import struct
import subprocess
from collections.abc import Iterable, Sequence

MODULE = ctypes.CDLL(os.environ["ISA_BENCH"])
MODULE.bench_run.restype = ctypes.c_bool
ADDRESS, CODE_OFFSET = 0x100000, 0x8000
USUAL_MODE, SATURATING = 0x3F0, 1 << 23
VGPR = 256
PORTABLE, AVX2, AVX512 = range(3)
HOST_VECTORS = PORTABLE if os.environ.get("VGPU_AVX2") == "0" else AVX512


class Bench(ctypes.Structure):
    """One workgroup. Its first 64 vector registers start with seeded noise."""

    _fields_ = (
        ("v", ctypes.c_uint32 * 64 * 512),
        ("s", ctypes.c_uint32 * 126),
        *((name, ctypes.c_uint32) for name in ("scc", "mode", "lanes", "threads", "host_vectors")),
        *((name, ctypes.c_uint32) for name in ("checks_waits", "cache_operations")),
        ("memory", ctypes.c_uint8 * 65536),
        ("lds", ctypes.c_uint8 * 163840),
        ("message", ctypes.c_char * 256),
    )

    def __init__(self, target: str, lanes: int = 0) -> None:
        lanes = lanes or (64 if target.startswith("gfx9") else 32)
        super().__init__(mode=USUAL_MODE, lanes=lanes, threads=lanes, host_vectors=HOST_VECTORS)
        self.target = target
        self.random = random.Random(1)
        for array in self.v, self.memory, self.lds:
            ctypes.memmove(array, self.random.randbytes(16384), 16384)

    def run(self, code: bytes | str) -> None:
        code = (assemble(self.target, code) if isinstance(code, str) else code) + assemble(self.target, "s_endpgm")
        self.memory[CODE_OFFSET : CODE_OFFSET + len(code)] = code
        if not MODULE.bench_run(self.target.encode(), ctypes.byref(self)):
            raise AssertionError(self.message.decode())

    def lanes_of(self, register: int) -> list[int]:
        return self.v[register][: self.lanes]

    def get(self, register: int, lane: int, bits: int, index: int) -> int:
        """One of the elements that a lane has packed into registers."""
        word, shift = divmod(index * bits, 32)
        return (self.v[register + word][lane] | self.v[register + word + 1][lane] << 32) >> shift & (1 << bits) - 1

    def put(self, register: int, lane: int, bits: int, index: int, value: int) -> None:
        word, shift = divmod(index * bits, 32)
        change = (self.get(register, lane, bits, index) ^ value & (1 << bits) - 1) << shift
        self.v[register + word][lane] ^= change & 0xFFFFFFFF
        self.v[register + word + 1][lane] ^= change >> 32


@functools.cache
def assemble(target: str, text: str) -> bytes:
    """llvm-mc 19 does not know gfx950, so what only gfx950 has must be given as `.long`."""
    command = [os.environ["LLVM_MC"], "-triple=amdgcn", f"-mcpu={target.replace('gfx950', 'gfx942')}", "-filetype=obj"]
    elf = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout
    (sections,) = struct.unpack_from("<Q", elf, 0x28)
    # The code is the section after the null one and the table of names.
    offset, size = struct.unpack_from("<QQ", elf, sections + 2 * 64 + 24)
    return elf[offset : offset + size]


def opcode_rows(target: str) -> list[tuple[str, str, int]]:
    """Each opcode's name, encoding and number. decoder.py checks them against llvm-mc."""
    text = ctypes.create_string_buffer(1 << 16)
    MODULE.bench_list_opcodes(target.encode(), text, ctypes.c_size_t(len(text)))
    rows = map(str.split, text.value.decode().splitlines())
    return [(name, encoding, int(number)) for name, encoding, number in rows]


@functools.cache
def opcodes(target: str) -> dict[str, int]:
    """Each vector opcode's number in the long encodings."""
    gfx9 = target.startswith("gfx9")
    bases = {
        "VOP1": 0xD140 if gfx9 else 0xD580,
        "VOP3": 0xD000 if gfx9 else 0xD400,
        "VOP3P": 0xD380 if gfx9 else 0xCC00,
    }
    return {name: bases[encoding] + number for name, encoding, number in opcode_rows(target) if encoding in bases}


def named(target: str, pattern: str) -> Iterable[re.Match[str]]:
    return filter(None, (re.fullmatch(pattern, name) for name in opcodes(target)))


def encode(target: str, name: str, result: int, sources: Sequence[int], more_bits: int = 0) -> bytes:
    """VOP3 or VOP3P, with vector registers only."""
    fields = sum((VGPR + source) << 32 + 9 * i for i, source in enumerate(sources))
    return (opcodes(target)[name] << 16 | result | fields | more_bits).to_bytes(8, "little")


def float_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<f", value), "little")


def half_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<e", value), "little")


def small_floats(exponent_bits: int, mantissa_bits: int, bias: int, specials: dict[int, float]) -> list[float]:
    """The value of each code, as the OCP's specifications of 8-bit and microscaling formats define it."""
    codes = (divmod(code, 1 << mantissa_bits) for code in range(1 << exponent_bits + mantissa_bits))
    positive = [(bool(e) + m / (1 << mantissa_bits)) * 2.0 ** (max(e, 1) - bias) for e, m in codes]
    positive = [specials.get(code, value) for code, value in enumerate(positive)]
    return [specials.get(code, value) for code, value in enumerate(positive + [-value for value in positive])]


SMALL_FLOATS = {
    "fp4": small_floats(2, 1, 1, {}),
    "fp6": small_floats(2, 3, 1, {}),
    "bf6": small_floats(3, 2, 3, {}),
    "fp8": small_floats(4, 3, 7, {0x7F: math.nan}),
    "bf8": small_floats(5, 2, 15, {0x7C: math.inf, 0x7D: math.nan, 0x7E: math.nan, 0x7F: math.nan}),
    "fp8-fnuz": small_floats(4, 3, 8, {0x80: math.nan}),
    "bf8-fnuz": small_floats(5, 2, 16, {0x80: math.nan}),
}


class Format:
    """The format that an instruction's name means on a target."""

    def __init__(self, target: str, name: str) -> None:
        self.name = name
        self.bits = int(name.lstrip("bfipux"))
        self.values = SMALL_FLOATS.get(name + "-fnuz" * (target == "gfx942"), [])

    def code(self, value: float) -> int:
        """Of a value that the format holds exactly."""
        if self.values:
            return self.values.index(value)
        if self.name.startswith("i"):
            return int(value) % (1 << self.bits)
        if self.bits == 64:
            return int.from_bytes(struct.pack("<d", value), "little")
        return half_bits(value) if self.name == "f16" else float_bits(value) >> 32 - self.bits

    def value(self, code: int) -> float:
        if self.values:
            return self.values[code]
        if self.name == "f16":
            return struct.unpack("<e", code.to_bytes(2, "little"))[0]
        return struct.unpack("<f", (code << 32 - self.bits).to_bytes(4, "little"))[0]
