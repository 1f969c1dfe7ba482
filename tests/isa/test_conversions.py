#!/usr/bin/env python3
"""Every conversion to or from a float of 8, 6 or 4 bits, against a search in the list of the format's values."""

import bisect
import math
import re
import unittest

from bench import SATURATING, SMALL_FLOATS, Bench, Format, encode, float_bits, named

NAME = r"v_cvt_(scalef32_)?(sr_)?(pk_|pk32_|2xpk16_)?([a-z]+\d+)_([a-z]+\d+)"
SOURCES, NOISE, SCALE, RESULT = (0, 32), 50, 51, 64


def round_to(form: Format, value: float, toward_zero: bool) -> float:
    """For a value within the format's range. The codes count upward, so a tie goes to the even one."""
    magnitudes = form.values[: len(form.values) // 2]
    below = bisect.bisect_right([m for m in magnitudes if math.isfinite(m)], abs(value)) - 1
    if toward_zero or magnitudes[below] == abs(value):
        return math.copysign(magnitudes[below], value)
    nearest = min((below, below + 1), key=lambda code: (abs(magnitudes[code] - abs(value)), code % 2))
    return math.copysign(magnitudes[nearest], value)


class Conversion:
    def __init__(self, target: str, match: re.Match[str]) -> None:
        self.bench, self.name = Bench(target), match[0]
        self.scaled, self.at_random = bool(match[1]), bool(match[2])
        self.count = {None: 1, "pk_": 2}.get(match[3], 32)
        self.to, self.source = Format(target, match[4]), Format(target, match[5])
        self.sources = 2 if match[3] == "2xpk16_" or (match[3], match[5], match[2]) == ("pk_", "f32", None) else 1

    def choose(self, scale: float) -> tuple[int, float]:
        """A source's code, and the result's value. What is to be narrowed lies on a quarter between two results."""
        random = self.bench.random
        if self.source.values:
            code = random.randrange(len(self.source.values))
            fits = self.to.name != "f16" or 2**-14 <= abs(self.source.values[code] * scale) < 65504
            return (code, self.source.values[code] * scale) if fits else self.choose(scale)
        usable = [value for value in self.to.values if 2**-8 <= value <= 512]
        low = random.randrange(len(usable) - 1)
        value = (usable[low] + (usable[low + 1] - usable[low]) * random.randrange(4) / 4) * random.choice((1, -1))
        return self.source.code(value * scale), round_to(self.to, value, self.at_random)

    def selections(self) -> tuple[int, int, int]:
        """The bits of op_sel, and the part of a word that they choose for the source and for the result."""
        source_bits, result_bits = self.source.bits * self.count // self.sources, self.to.bits * self.count
        if self.bench.target == "gfx942" and source_bits < 32:
            return 0, 0, 0
        source_part, result_part = {8: 2, 16: 1}.get(source_bits, 0), {8: 2, 16: 1}.get(result_bits, 0)
        source_field = 1 if self.bench.target == "gfx1201" and source_part else source_part
        return source_field << 11 | bool(result_part) << 14, source_part, result_part

    def differences(self) -> list[str]:
        bench, expected = self.bench, {}
        op_sel, source_part, result_part = self.selections()
        for lane in range(bench.lanes):
            scale = 2.0 ** bench.random.randrange(-3, 4) if self.scaled else 1
            bench.v[SCALE][lane], bench.v[NOISE][lane], bench.v[RESULT][lane] = float_bits(scale * 1.75), 0, 0x5A5A5A5A
            for i in range(self.count):
                code, expected[lane, i] = self.choose(scale)
                index = source_part * self.count + i // self.sources
                bench.put(SOURCES[i % self.sources], lane, self.source.bits, index, code)

        sources = [*SOURCES[: self.sources], *[NOISE] * self.at_random, *[SCALE] * self.scaled]
        bench.run(encode(bench.target, self.name, RESULT, sources, op_sel))
        found = []
        for (lane, i), value in expected.items():
            result = self.to.value(bench.get(RESULT, lane, self.to.bits, result_part * self.count + i))
            if result != value and not (math.isnan(result) and math.isnan(value)):
                found.append(f"element {i} of lane {lane} is {result}, not {value}")
            if result_part and bench.v[RESULT][lane] & 0xFFFF != 0x5A5A:
                found.append(f"lane {lane} lost the rest of its register")
        return found


class Conversions(unittest.TestCase):
    def test_formats_have_their_published_limits(self) -> None:
        largest = {name: max(filter(math.isfinite, values)) for name, values in SMALL_FLOATS.items()}
        self.assertEqual(list(largest.values()), [6, 7.5, 28, 448, 57344, 240, 57344])

    def test_every_conversion(self) -> None:
        for target, count in ("gfx942", 8), ("gfx950", 57), ("gfx1201", 8):
            matches = [match for match in named(target, NAME) if {match[4], match[5]} & SMALL_FLOATS.keys()]
            self.assertEqual(len(matches), count)
            for match in matches:
                with self.subTest(target=target, name=match[0]):
                    self.assertEqual(Conversion(target, match).differences()[:3], [])

    def narrow(self, target: str, name: str, value: float, second: int = 0, mode: int = 0) -> int:
        bench = Bench(target)
        bench.mode |= mode
        bench.v[0][0], bench.v[1][0], bench.v[2][0], bench.v[3][0] = float_bits(value), second, float_bits(1), 0
        bench.run(encode(target, name, 3, (0, 1, 2)))
        return bench.v[3][0]

    def test_beyond_the_largest(self) -> None:
        for target, name, value, plain, saturated in (
            ("gfx942", "v_cvt_pk_fp8_f32", -1000, 0x80, 0xFF),
            ("gfx942", "v_cvt_pk_bf8_f32", math.inf, 0x80, 0x80),
            ("gfx942", "v_cvt_pk_fp8_f32", -1e-9, 0x00, 0x00),
            ("gfx950", "v_cvt_pk_fp8_f32", 464, 0x7E, 0x7E),
            ("gfx950", "v_cvt_pk_fp8_f32", 465, 0x7F, 0x7E),
            ("gfx1201", "v_cvt_pk_bf8_f32", -1e6, 0xFC, 0xFB),
            ("gfx1201", "v_cvt_pk_fp8_f32", -1e-9, 0x80, 0x80),
            ("gfx950", "v_cvt_scalef32_pk_fp4_f32", 100, 0x7, 0x7),
        ):
            with self.subTest(target=target, name=name, value=value):
                self.assertEqual(self.narrow(target, name, value), plain)
                self.assertEqual(self.narrow(target, name, value, mode=SATURATING), saturated)

    def test_noise_is_a_fraction_of_the_last_place(self) -> None:
        for name, last_place, one in (
            ("v_cvt_sr_fp8_f32", 2**-3, 0x38),
            ("v_cvt_sr_bf8_f32", 2**-2, 0x3C),
            ("v_cvt_sr_f16_f32", 2**-10, 0x3C00),
            ("v_cvt_sr_bf16_f32", 2**-7, 0x3F80),
        ):
            results = [self.narrow("gfx950", name, 1 + last_place / 4, noise) for noise in (0xBFF00000, 0xC0000000)]
            self.assertEqual(results, [one, one + 1], name)


if __name__ == "__main__":
    unittest.main()
