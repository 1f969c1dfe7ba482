#!/usr/bin/env python3
"""Every ALU opcode, with random operands, modifiers, modes and lanes, must give the same in each back end.

The portable back end runs the general handlers, and the others micro-operations. ROUNDS sets the tries of each opcode.
"""

import ctypes
import os
import random
import re
import struct
import unittest

from bench import (
    AVX2,
    AVX512,
    CODE_OFFSET,
    MODULE,
    PORTABLE,
    SATURATING,
    USUAL_MODE,
    VGPR,
    Bench,
    assemble,
    opcode_rows,
)

ROUNDS = int(os.environ.get("ROUNDS", "2"))
REGISTERS = 10
VCC, EXEC, LITERAL, SDWA, DPP = 106, 126, 255, 249, 250
MODES = [USUAL_MODE] * 8 + [0x3C0, 0x3E0, 0x3D0, 0x0F0, 0x330, 0x3F1, USUAL_MODE | SATURATING]
DPP_CONTROLS = [0x1B, 0xE4, 0x101, 0x112, 0x118, 0x127, 0x130, 0x13C, 0x140, 0x141, 0x142, 0x143, 0x153, 0x165]
NOT_FORMULAS = re.compile(
    "mfma|wmma|mmac|movrel|swap|pc_|call|branch|rfe|reg|sendmsg|barrier|sleep|idx|fork|join|scalef"
)


def values(rng: random.Random, name: str) -> list[int]:
    """Words that are telling for the type that ends an opcode's name."""
    if re.search(r"_b?f(16|32|64)", name) is None:
        edges = [0, 1, 31, 32, 33, 63, 0x7FFF, 0x8000, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x0C0D0004]
        return edges + [rng.getrandbits(32) & rng.choice([-1, -1, 0x07070707]) for _ in range(12)]
    edges = [
        0,
        0x80000000,
        1,
        0x7F800000,
        0x7FF00000,
        0x7FC00000,
        0x7FF00001,
        0x7C007D00,
        0xFC007E00,
        0x00400001,
        0x8000,
    ]
    ordinary = [rng.getrandbits(32) & 0x83FF83FF | rng.choice([0x3C003C00, 0x40004000]) for _ in range(12)]
    return ordinary + edges * rng.randrange(2)


class Encoder:
    def __init__(self, target: str, rng: random.Random) -> None:
        self.generation, self.rng = int(target[3:-2]), rng

    def sometimes(self, bits: int) -> int:
        return self.rng.getrandbits(bits) if self.rng.random() < 0.25 else 0

    def register(self) -> int:
        return self.rng.randrange(REGISTERS - 2)

    def scalar(self) -> int:
        return self.rng.choice([8, 10, VCC, EXEC, 128, 129, 130, 160, 193, 242, 248, 251, 253, LITERAL])

    def source(self) -> int:
        return VGPR + self.register() if self.rng.random() < 0.7 else self.scalar()

    def extension(self, kind: int) -> int:
        rng = self.rng
        if kind == DPP:
            masks = rng.choice([0xFF, rng.getrandbits(8)])
            return (
                self.register()
                | rng.choice(DPP_CONTROLS) << 8
                | rng.getrandbits(2) << 18
                | self.sometimes(4) << 20
                | masks << 24
            )
        sources = [rng.randrange(7) | self.sometimes(3) << 3 for _ in range(2)]
        return self.register() | rng.randrange(7) << 8 | rng.randrange(3) << 11 | sources[0] << 16 | sources[1] << 24

    def short(self, encoding: str, number: int) -> list[int]:
        first = self.rng.choice([self.source(), self.source(), DPP, SDWA if self.generation <= 10 else DPP])
        second, result = (self.register() | (self.generation >= 11) * self.sometimes(1) << 7 for _ in range(2))
        fields = {
            "VOP1": 0x7E000000 | result << 17 | number << 9,
            "VOP2": number << 25 | result << 17 | second << 9,
            "VOPC": 0x7C000000 | number << 17 | second << 9,
        }
        return [fields[encoding] | first] + [self.extension(first)] * (first in (SDWA, DPP))

    def long(self, encoding: str, number: int) -> list[int]:
        gfx9 = self.generation == 9
        number += {"VOP1": 0x140 if gfx9 else 0x180, "VOP2": 0x100}.get(encoding, 0)
        sources = [self.source(), self.source(), self.source()]
        if self.generation >= 11 and self.rng.random() < 0.15:
            sources[0] = DPP
        first = self.rng.choice([8, VCC]) if encoding == "VOPC" else self.register() | self.sometimes(7) << 8
        second = sources[0] | sources[1] << 9 | sources[2] << 18 | self.sometimes(3) << 29
        if encoding == "VOP3P":
            prefix = 0xD380 if gfx9 else 0xCC00
            return [(prefix + number) << 16 | first ^ 0x4000, second | (3 ^ self.sometimes(2)) << 27]
        return [((0xD000 if gfx9 else 0xD400) + number) << 16 | first, second] + [self.extension(DPP)] * (
            sources[0] == DPP
        )

    def words(self, encoding: str, number: int) -> list[int]:
        result = self.rng.choice([8, 10, VCC, EXEC]) << 16
        if encoding == "VOPD":
            first = (
                0xC8000000
                | self.rng.choice([*range(10), 12]) << 22
                | number << 17
                | self.register() << 9
                | self.source()
            )
            return [first, self.register() << 24 | self.register() // 2 << 17 | self.register() << 9 | self.source()]
        if encoding.startswith("VOP"):
            is_long = encoding.startswith("VOP3") or self.rng.random() < 0.4
            return self.long(encoding, number) if is_long else self.short(encoding, number)
        return [
            {
                "SOP1": 0xBE800000 | result | number << 8 | self.scalar(),
                "SOP2": 0x80000000 | number << 23 | result | self.scalar() << 8 | self.scalar(),
                "SOPC": 0xBF000000 | number << 16 | self.scalar() << 8 | self.scalar(),
                "SOPK": 0xB0000000 | number << 23 | result | self.rng.getrandbits(16),
            }[encoding]
        ]


def is_nan(word: int) -> bool:
    """As a float, the high word of a double, or either half."""
    return word << 1 & 0xFFFFFFFF > 0xFF000000 or any(word >> shift & 0x7FFF > 0x7C00 for shift in (0, 16))


def differ_only_in_nans(name: str, first: bytes, second: bytes) -> bool:
    """Which of two NaNs a result keeps depends on the order in which the compiler put them."""
    words = [struct.unpack_from(f"<{64 * REGISTERS}I", state) for state in (first, second)]
    return (
        re.search("(add|sub|subrev|mul|fma|ma[cd]|dot|fixup|ceil|floor|trunc).*f(16|32|64)|_dual_", name) is not None
        and first[256 * REGISTERS :] == second[256 * REGISTERS :]
        and all(
            a == b or (is_nan(a) and is_nan(b)) or ("f64" in name and is_nan(words[0][(i + 64) % len(words[0])]))
            for i, (a, b) in enumerate(zip(*words, strict=True))
        )
    )


class Passages(unittest.TestCase):
    def outcome(self, bench: Bench, registers: bytes, scalars: list[int], code: bytes) -> bytes | None:
        ctypes.memmove(bench.v, registers, len(registers))
        bench.s[8:18] = scalars
        ctypes.memmove(ctypes.byref(bench.memory, CODE_OFFSET), code, len(code))
        if not MODULE.bench_run(bench.target.encode(), ctypes.byref(bench)):
            return None
        return ctypes.string_at(bench.v, len(registers)) + struct.pack("<13I", *bench.s[8:20], bench.scc)

    def check(self, target: str, lanes: int) -> None:
        rng = random.Random(target)
        encoder, bench = Encoder(target, rng), Bench(target, lanes)
        before = assemble(target, "s_mov_b64 exec, s[12:13]\ns_mov_b64 vcc, s[14:15]\ns_bitcmp1_b32 s16, 0")
        # An instruction that takes no literal runs this word as an s_nop.
        literal = assemble(target, "s_nop 5")
        after = assemble(target, "s_mov_b64 s[16:17], exec\ns_mov_b64 s[18:19], vcc\ns_endpgm")
        rows = [row for row in opcode_rows(target) if re.fullmatch("VOP.*|SOP[12CK]", row[1])]
        rows = [row for row in rows if not NOT_FORMULAS.search(row[0])]
        ended, failures = 0, []

        for name, encoding, number in rows * ROUNDS:
            pool = values(rng, name)
            registers = struct.pack(f"<{64 * REGISTERS}I", *rng.choices(pool, k=64 * REGISTERS))
            active = rng.choice([-1, -1, rng.getrandbits(64), 0xFFFF00FF_00FF0000, 1 << rng.randrange(32), 0])
            masks = struct.pack("<2Q", active % (1 << 64), rng.choice([0, rng.getrandbits(64)]))
            scalars = [*rng.choices(pool, k=4), *struct.unpack("<4I", masks), rng.getrandbits(1), 0]
            words = encoder.words(encoding, number)
            code = before + struct.pack(f"<{len(words)}I", *words) + literal + after
            bench.mode = rng.choice(MODES)
            states = []
            # A check of waits runs each instruction's micro-operations alone.
            for setting in (PORTABLE, False), (AVX2, False), (AVX512, False), (AVX512, True):
                bench.host_vectors, bench.checks_waits = setting
                states.append(self.outcome(bench, registers, scalars, code))
            general = states[0]
            ended += general is not None
            if any(
                state != general and not (state and general and differ_only_in_nans(name, general, state))
                for state in states
            ):
                failures.append(f"{name} {' '.join(f'{word:08x}' for word in words)}, mode {bench.mode:#x}")
        self.assertEqual(failures, [], target)
        self.assertGreater(ended, len(rows) * ROUNDS * 0.6)

    def test_gfx950(self) -> None:
        self.check("gfx950", 64)

    def test_gfx1030(self) -> None:
        self.check("gfx1030", 32)

    def test_gfx1201(self) -> None:
        self.check("gfx1201", 32)

    def test_gfx1100_with_64_lanes(self) -> None:
        self.check("gfx1100", 64)


if __name__ == "__main__":
    unittest.main()
