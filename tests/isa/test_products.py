#!/usr/bin/env python3
"""Every matrix instruction of every target, against sums on the host.

Where each element lies is as AMD's Matrix Instruction Calculator reports it, and for gfx950 as AMD's emulator has it.
"""

import itertools
import operator
import re
import unittest
from typing import NamedTuple

from bench import Bench, Format, encode, named

NAME = r"v_(s?)(?:mfma|wmma)c?_([a-z]+\d+)_(\d+)x\d+x(\d+)_?(?:(\d+)b_)?([a-z]+\d+|f8f6f4)(?:_([fb][pf]8))?"
A, B, C, D, INDICES, SCALES = 0, 8, 16, 64, 48, 50
SCALED_FORMATS = ("fp8", "bf8", "fp6", "bf6", "fp4")
Matrix = list[list[float]]


class Variant(NamedTuple):
    bits: int = 0  # To set in the instruction.
    signed: tuple[bool, bool] = (True, True)
    formats: tuple[str, str] | None = None
    index_set: int = 0
    high_half: bool = False
    scaled: bool = False
    factor: int = 1  # What the modifiers multiply A * B by,
    addend_factor: int = 1  # and C.


class Product:
    def __init__(self, target: str, lanes: int, match: re.Match[str], variant: Variant) -> None:
        self.bench, self.variant, self.name = Bench(target, lanes), variant, match[0]
        self.generation, self.lanes = int(target[3:-2]), lanes
        self.sparse, self.side, self.depth, self.blocks = (
            bool(match[1]),
            int(match[3]),
            int(match[4]),
            int(match[5] or 1),
        )
        self.result = Format(target, match[2])
        self.a, self.b = (Format(target, name) for name in variant.formats or (match[6], match[7] or match[6]))

    def input_places(self, which: int, block: int, row: int, k: int) -> list[tuple[int, int]]:
        """The lanes that hold an element of A or B, and its index there. A sparse A has index N for k 2N and 2N + 1."""
        bits, half = (self.b if which else self.a).bits, self.sparse and not which
        if self.generation == 11:
            return [(lane, k) for lane in range(row, self.lanes, 16)]
        if self.generation == 9:
            groups = 64 // (self.side * self.blocks)
            run = self.depth // groups
            run = min(run, 128 // bits) if bits >= 8 and not half else run
            group, index = k // run % groups * self.blocks + block, k // (run * groups) * run + k % run
        elif bits == 16:
            run, groups = 4 << self.sparse, self.lanes // 16
            group, index = k // run % groups, k // (run * groups) * run + k % run
        elif self.lanes == 32 or bits * self.depth >> half == 64:
            group, index = divmod(k, self.depth // 2)
        else:
            quarter, index = divmod(k, self.depth // 4)
            group = (0, 2, 1, 3)[quarter]
        return [(group * self.side + row, index >> half)]

    def result_place(self, block: int, i: int, j: int) -> tuple[int, int]:
        if self.generation == 12:
            part, index = divmod(i, 256 // self.lanes)
            return 16 * (part if self.lanes == 32 else (0, 2, 1, 3)[part]) + j, index
        if self.generation == 11:
            register, part = divmod(i, self.lanes // 16)
            return 16 * part + j, register * 32 // self.result.bits + self.variant.high_half
        if self.result.bits == 64:
            return 16 * (i % 4) + 4 * block + j, i // 4
        if self.side == 32:
            return 32 * (i // 4 % 2) + j, 16 * block + 4 * (i // 8) + i % 4
        return (16 * (i // 4) + j, 4 * block + i % 4) if self.side == 16 else (4 * block + j, i)

    def put(self, register: int, lane: int, form: Format, index: int, value: float) -> None:
        if form.bits == 64:
            self.bench.put(register, lane, 32, 2 * index + 1, form.code(value) >> 32)
            self.bench.put(register, lane, 32, 2 * index, 0)
        else:
            self.bench.put(register, lane, form.bits, index, form.code(value))

    def random_row(self, which: int) -> list[float]:
        """Small whole numbers are exact in every format. Those without a sign use the top bit."""
        top = 1 << self.a.bits - 1
        return self.bench.random.choices(
            range(-3, 4) if self.variant.signed[which] else (0, 1, top, top + 3), k=self.depth
        )

    def load_factor(self, which: int, block: int) -> Matrix:
        """Gives the rows of A, or the columns of B."""
        rows = [self.random_row(which) for _ in range(self.side)]
        for row, values in enumerate(rows):
            if self.sparse and not which:
                self.load_sparse_row(row, values)
                continue
            for k, value in enumerate(values):
                for lane, index in self.input_places(which, block, row, k):
                    self.put((A, B)[which], lane, (self.a, self.b)[which], index, value)
        return self.scale(which, rows) if self.variant.scaled else rows

    def load_sparse_row(self, row: int, values: list[float]) -> None:
        """Makes two of each four values 0, and stores the others."""
        in_lane = max(self.depth * self.side // self.lanes // 2, 32 // self.a.bits)
        for first in range(0, self.depth, 4):
            kept = sorted(self.bench.random.sample(range(4), 2))
            ((lane, index),) = self.input_places(0, 0, row, first)
            for n, offset in enumerate(kept):
                self.put(A, lane, self.a, index + n, values[first + offset])
                self.bench.put(INDICES, lane, 2, self.variant.index_set * in_lane + index + n, offset)
            values[first : first + 4] = [values[first + offset] * (offset in kept) for offset in range(4)]

    def scale(self, which: int, rows: Matrix) -> Matrix:
        """A's exponents go in byte 1, and B's in byte 2."""
        for (row, values), group in itertools.product(enumerate(rows), range(self.depth // 32)):
            exponent = self.bench.random.randrange(-2, 3)
            self.bench.put(SCALES + which, group * self.side + row, 8, 1 + which, 127 + exponent)
            values[32 * group : 32 * group + 32] = [v * 2.0**exponent for v in values[32 * group : 32 * group + 32]]
        return rows

    def wrong_results(self) -> list[tuple[int, int]]:
        bench, variant, expected = self.bench, self.variant, {}
        for block in range(self.blocks):
            a, b = self.load_factor(0, block), self.load_factor(1, block)
            for i, j in itertools.product(range(self.side), repeat=2):
                lane, index = self.result_place(block, i, j)
                addend = bench.random.randrange(1, 9) / (1 if self.result.name == "i32" else 2)
                self.put(D if self.sparse else C, lane, self.result, index, addend)
                total = variant.factor * sum(map(operator.mul, a[i], b[j])) + variant.addend_factor * addend
                expected[lane, index] = self.result.code(total + 0.0)

        code = encode(bench.target, self.name, D, (A, B, INDICES if self.sparse else C), variant.bits)
        if variant.scaled:
            code = encode(bench.target, "v_mfma_ld_scale_b32", 0, (SCALES, SCALES + 1), 1 << 11 | 1 << 60) + code
        bench.run(code)
        return [place for place, bits in expected.items() if bench.get(D, place[0], self.result.bits, place[1]) != bits]


def variants(target: str, lanes: int, match: re.Match[str]) -> list[Variant]:
    sparse, result, element = match[1], match[2], match[6]
    if element == "f8f6f4":
        return [
            Variant(a << 8 | b << 61, formats=(SCALED_FORMATS[a], SCALED_FORMATS[b]), scaled=scaled)
            for a, b, scaled in ((0, 1, False), (0, 4, True), (2, 1, True), (4, 3, True))
        ]
    if element.startswith("iu"):
        return [Variant(1 << 61, signed=(True, False)), Variant(1 << 62, signed=(False, True))]
    found = [Variant()]
    if sparse:
        sets = (
            (4 if element.endswith("16") else 2) if target == "gfx942" or (lanes == 64 and target == "gfx1201") else 2
        )
        has_sets = target != "gfx950" or element.endswith("16")
        found = [Variant(sets - 1 << 11, index_set=sets - 1) if has_sets else Variant()]
    elif element == "f64":
        found += [Variant(1 << 61, factor=-1), Variant(7 << 61, addend_factor=-1)]
    elif element == "f16" and "wmma" in match[0]:
        found.append(Variant(1 << 61 | 1 << 8 | 1 << 63, factor=-1, addend_factor=-1))
    if target == "gfx1100" and result.endswith("16"):
        found.append(Variant(1 << 13, high_half=True))
    return found


class Products(unittest.TestCase):
    def check(self, target: str, lanes: int, count: int, inherited_from: str = "") -> None:
        inherited = {match[0] for match in named(inherited_from, NAME)} if inherited_from else set()
        # gfx950 reads the same 8-bit products in the standard formats, which one of them shows.
        inherited.discard("v_mfma_f32_16x16x32_fp8_bf8")
        matches = [match for match in named(target, NAME) if match[0] not in inherited]
        self.assertEqual(len(matches), count)
        for match in matches:
            for variant in variants(target, lanes, match):
                with self.subTest(name=match[0], lanes=lanes, variant=variant):
                    self.assertEqual(Product(target, lanes, match, variant).wrong_results()[:4], [])

    def test_gfx942(self) -> None:
        self.check("gfx942", 64, 46)

    def test_gfx950(self) -> None:
        self.check("gfx950", 64, 23, "gfx942")

    def test_gfx1100(self) -> None:
        self.check("gfx1100", 32, 6)
        self.check("gfx1100", 64, 6)

    def test_gfx1201(self) -> None:
        self.check("gfx1201", 32, 22)
        self.check("gfx1201", 64, 22)

    def test_integers_saturate_on_request(self) -> None:
        for clamp, expected in ("", 0x7FFFFFFF + 16), ("clamp", 0x7FFFFFFF):
            bench = Bench("gfx1201")
            bench.v[0][:] = bench.v[1][:] = [0x01010101] * 64
            bench.v[8][:] = [0x7FFFFFFF] * 64
            bench.run(f"v_wmma_i32_16x16x16_iu8 v[8:15], v[0:1], v[0:1], v[8:15] {clamp}")
            self.assertEqual(bench.lanes_of(8), [expected] * 32)

    def test_a_constant_scale_is_the_exponent_of_a_float(self) -> None:
        """128 products of 1 and 1, with the inline constants 4.0 and 0.5 as the scales."""
        bench, ones = Bench("gfx950"), Format("gfx950", "fp8").code(1) * 0x01010101
        for register in range(8):
            bench.v[register][:] = [ones] * 64
        for register in range(C, C + 4):
            bench.v[register][:] = [0] * 64
        scales = encode("gfx950", "v_mfma_ld_scale_b32", 0, (), 246 << 32 | 240 << 41)
        bench.run(scales + encode("gfx950", "v_mfma_f32_16x16x128_f8f6f4", D, (A, A, C), 1 << 11))
        self.assertEqual(bench.lanes_of(D), [Format("gfx950", "f32").code(256)] * 64)

    def test_only_gfx90a_flushes_denormal_halves(self) -> None:
        for target, expected in ("gfx90a", 0), ("gfx942", 2.0**-20):
            bench = Bench(target)
            bench.v[0][:] = bench.v[1][:] = [0x00010001] * 64
            bench.v[2][:] = bench.v[3][:] = [0x3C003C00] * 64
            bench.run("v_mfma_f32_16x16x16f16 v[8:11], v[0:1], v[2:3], 0")
            self.assertEqual(bench.lanes_of(8), [Format(target, "f32").code(expected)] * 64)


if __name__ == "__main__":
    unittest.main()
