#!/usr/bin/env python3
"""The quick handlers of tools/vgpu/isa/quick must leave the same bytes as the general ones, whatever the operands."""

import ctypes
import random
import re
import struct
import unittest
from collections.abc import Callable, Iterator

from bench import ADDRESS, AVX2, AVX512, PORTABLE, Bench, assemble, float_bits, half_bits

ROUNDS = 12
SEPARATOR = "s_nop 7"
SIZES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}
SMALL_LOADS = {"ubyte": 1, "sbyte": 1, "ushort": 2, "sshort": 2, "sbyte_d16": 1, "ubyte_d16_hi": 1, "short_d16_hi": 2}
DPP = ["quad_perm:[3,0,0,2]", "row_shl:3", "row_shr:1", "row_ror:9", "row_mirror", "row_half_mirror"]
INTEGERS = """
    v_mov_b32 v8, s8; v_and_b32 v8, 0x1234, v4; v_lshlrev_b32 v4, v5, v4; v_ashrrev_i32 v8, v4, v5
    v_add3_u32 v8, v4, s8, v5; v_bfe_u32 v8, v4, v5, v6; v_mul_lo_u32 v8, v4, v5; v_mul_hi_u32 v5, v4, v5
    v_mad_u32_u24 v8, v4, v5, v6; v_min_i32 v8, v4, v5; v_lshlrev_b64 v[4:5], v6, v[4:5]
    v_mad_u64_u32 v[4:5], {mask}, v4, v5, v[6:7]; v_add_co_u32 v8, {mask}, v4, v5; v_cndmask_b32 v8, v4, v5, {mask}
    v_cmp_lt_i32 {mask}, v4, v5; v_cmp_ge_u64 {mask}, v[4:5], v[6:7]; v_cvt_f32_i32 v8, v4
    v_cmp_le_i64 {mask}, v[4:5], v[6:7]; v_cmp_ne_u32 {mask}, v4, v5; v_cmp_gt_u32 {mask}, s8, v5
    v_mbcnt_lo_u32_b32 v8, -1, v4; v_mbcnt_hi_u32_b32 v4, -1, v4
    ds_bpermute_b32 v4, v4, v5 offset:8; ds_swizzle_b32 v4, v4 offset:0x1c13; ds_swizzle_b32 v8, v4 offset:0x80b1
"""
# A passage leaves out carries that nothing reads. Here each is overwritten, but only after something has read it.
CARRIES = [
    f"v_add_co_u32 v8, {{mask}}, v4, v5\n{reader}\nv_cmp_eq_u32 {{mask}}, v4, v6"
    for reader in (
        "v_cndmask_b32 v9, 0, 1, {mask}",
        "s_mov_b64 s[12:13], s[10:11]",
        "v_mov_b32 v9, s10",
        "v_add_co_u32 v9, {mask}, s10, v5",
        "s_nop 0",
    )
]
# The first round fills the TLB and links the branch, so that micro-operations do the second. It has other data.
TWICE = """
    v_mov_b32 v12, v0\n v_mov_b32 v13, v1\n v_mov_b32 v14, v2\n v_mov_b32 v15, v3\n s_mov_b32 s24, 0
    again{n}:
    v_mov_b32 v0, v12\n v_mov_b32 v1, v13\n v_mov_b32 v2, v14\n v_mov_b32 v3, v15\n v_not_b32 v4, v4\n v_not_b32 v8, v8
    {text}
    s_xor_b32 s24, s24, 1
    s_cbranch_scc1 again{n}
"""
FLOATS = """
    v_fma_f32 v8, -v4, |v5|, -|s8|
    v_add_f32 v8, s8, v4; v_fma_f32 v4, v4, v5, v6; v_cmp_nlt_f32 {mask}, v4, v5; v_div_fixup_f32 v8, v4, -v5, v6
    v_div_scale_f32 v8, {vcc}, v5, v5, v6; v_div_scale_f32 v8, {vcc}, v6, v5, v6; v_div_fmas_f32 v8, v4, v5, v6
"""
PACKED_FLOATS = """
    v_pk_add_f32 v[4:5], v[4:5], s[8:9] op_sel:[1,0] op_sel_hi:[0,1]; v_pk_mul_f32 v[8:9], v[4:5], 2.0 op_sel_hi:[1,0]
    v_pk_fma_f32 v[6:7], v[4:5], v[6:7], v[4:5] op_sel:[0,1,1] neg_lo:[1,0,0] neg_hi:[0,0,1]
"""
HALVES = """
    v_pk_add_f16 v8, v4, v5 op_sel:[1,0] neg_hi:[0,1]; v_pk_mul_f16 v4, v4, 0.5 op_sel_hi:[1,0]
    v_pk_fma_f16 v8, v4, v5, v6; v_pk_fma_f16 v6, v4, s8, v6 op_sel_hi:[0,1,1] neg_lo:[0,0,1]
    v_dot2_f32_f16 v8, v4, v5, 1.0; v_cvt_f32_f16 v4, v4; v_cvt_f32_f16 v8, -|v4|
    v_fma_mix_f32 v4, -v4, |v5|, 2.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]
"""


def registers(first: int, size: int) -> str:
    return f"v[{first}:{first + (size - 1) // 4}]"


def accesses() -> Iterator[tuple[str, int]]:
    """Code and its size. v0 has offsets, v[2:3] addresses, s[0:3] a buffer's descriptor and s4 a scalar offset."""
    loads = SMALL_LOADS | {name: size for name, size in SIZES.items() if size >= 4}
    for name, size in loads.items():
        yield f"global_load_{name} {registers(0, size)}, v[2:3], off offset:-4", size
        yield f"buffer_load_{name} {registers(8, size)}, v0, s[0:3], s4 offen offset:4", size
    for name, size in (SIZES | {"short_d16_hi": 2}).items():
        yield f"global_store_{name} v0, {registers(4, size)}, s[0:1]", size
        yield f"buffer_store_{name} {registers(4, size)}, v0, s[0:3], 0 offen", size
    for size in 4, 8, 12, 16:
        yield f"ds_read_b{8 * size} {registers(0, size)}, v0 offset:16", size
        yield f"ds_write_b{8 * size} v0, {registers(4, size)}", size
    for size in 4, 8:
        yield f"ds_read2st64_b{8 * size} {registers(0, 2 * size)}, v0 offset0:1 offset1:3", size
        yield f"ds_write2_b{8 * size} v0, {registers(4, size)}, {registers(6, size)} offset1:1", size
    yield "ds_read2_b32 v[0:1], v0 offset0:2 offset1:1", 4
    yield "global_load_dword v8, v0, s[0:1] offset:-8", 4
    yield "global_store_dwordx2 v[2:3], v[4:5], off offset:8", 8
    yield "s_load_dword s8, s[0:1], s4", 4
    yield "flat_load_dwordx2 v[8:9], v[2:3]", 8
    yield "s_load_dwordx8 s[8:15], s[0:1], 0x24", 4
    yield "scratch_store_dwordx3 v1, v[4:6], off offset:8\nscratch_load_dwordx2 v[8:9], off, s4 offset:4", 4


def lines(text: str, lanes: int) -> list[str]:
    text = text.format(mask="s[10:11]" if lanes == 64 else "s10", vcc="vcc" if lanes == 64 else "vcc_lo")
    return [line.strip() for line in re.split("[;\n]", text) if line.strip()]


def any_word(rng: random.Random) -> Callable[[], int]:
    return lambda: rng.choice([rng.getrandbits(32), rng.getrandbits(5), 0xFFFFFFFF])


def any_float(rng: random.Random) -> Callable[[], int]:
    """No NaN: which of two a result keeps depends on the order in which the compiler put them."""
    spread = rng.choice([8, 45, 120])
    return lambda: float_bits(rng.uniform(-2, 2) * 2.0 ** rng.randint(-spread, spread))


def any_halves(rng: random.Random) -> Callable[[], int]:
    """Few bits in a factor make ties, which a tiny addend must break."""

    def half() -> int:
        return half_bits(rng.randint(-127, 127) * 2.0 ** rng.choice([-24, -6, -1, 0]))

    return lambda: half() << 16 | half()


class Quick(unittest.TestCase):
    def compare(self, start: Bench, code: bytes, text: str) -> None:
        states = []
        for start.host_vectors in PORTABLE, AVX2, AVX512:
            bench = Bench.from_buffer_copy(start)
            bench.target = start.target
            try:
                bench.run(code)
            except AssertionError:
                states.append((bench.message,))
                continue
            states.append((bytes(bench.v)[:4096], bytes(bench.s), bytes(bench.memory), bytes(bench.lds)))
        self.assertTrue(states[0] == states[1] == states[2], f"{start.target}: {text}")
        self.runs_that_ended += len(states[0]) > 1

    def check(self, target: str, texts: list[str], prepare: Callable[[Bench, int], None]) -> None:
        """Runs each text with several sets of active lanes. s[20:21] holds them, and s[22:23] VCC."""
        start = Bench(target)
        start.random = rng = random.Random(target)
        moves = "s_mov_b64 exec, s[20:21]\ns_mov_b64 vcc, s[22:23]\n"
        program = "".join(f"{moves}{text}\ns_mov_b64 s[22:23], vcc\n{SEPARATOR}\n" for text in texts)
        pieces = assemble(target, program).split(assemble(target, SEPARATOR))[:-1]
        self.runs_that_ended = 0
        for number, (text, code) in enumerate(zip(texts, pieces, strict=True)):
            for _ in range(ROUNDS):
                active = rng.choice([-1, -1, -1, rng.getrandbits(64), 0xFFFF00FFFF0000, 1 << rng.randrange(64), 0])
                vcc = rng.choice([0, 0, rng.getrandbits(64)])
                start.s[20:24] = struct.unpack("<4I", struct.pack("<2Q", active % (1 << 64), vcc))
                start.s[10:12] = [rng.getrandbits(32), rng.getrandbits(32)]
                prepare(start, number)
                self.compare(start, code, text)
        self.assertGreater(self.runs_that_ended, len(texts) * ROUNDS * 0.7)

    def check_values(self, target: str, texts: list[str], kind: Callable[[random.Random], Callable[[], int]]) -> None:
        def prepare(bench: Bench, _: int) -> None:
            value = kind(bench.random)
            bench.s[8:10] = [value(), value()]
            for register in range(4, 8):
                bench.v[register][:] = [value() for _ in range(64)]

        self.check(target, texts, prepare)

    def test_arithmetic_and_permutations(self) -> None:
        for target, lanes in ("gfx942", 64), ("gfx1100", 32):
            controls = DPP + (["row_bcast:15", "row_bcast:31", "wave_shr:1"] if lanes == 64 else ["row_xmask:5 "])
            endings = ["row_mask:0xa bank_mask:0x7", "row_mask:0xd bank_mask:0xe bound_ctrl:1"]
            dpp = [f"v_xor_b32_dpp v4, v4, v5 {control} {ending}" for control in controls for ending in endings]
            carries = [text.format(mask="s[10:11]" if lanes == 64 else "s10") for text in CARRIES]
            self.check_values(target, lines(INTEGERS, lanes) + dpp + carries, any_word)
            self.check_values(target, lines(FLOATS + PACKED_FLOATS * (lanes == 64), lanes), any_float)
            self.check_values(target, lines(HALVES, lanes), any_halves)

    def test_memory(self) -> None:
        for target in "gfx942", "gfx1100":
            texts, sizes = zip(*accesses(), strict=True)

            def prepare(bench: Bench, number: int, sizes: tuple[int, ...] = sizes) -> None:
                rng, size = bench.random, sizes[number]
                first = rng.choice([16, 21, 4000])
                step = rng.choice([size, size, 0, 2 * size, 36, None])
                offsets = [16 * rng.randrange(1, 600) if step is None else first + lane * step for lane in range(64)]
                # One lane may break the pattern, or leave the memory or the LDS.
                offsets[rng.randrange(64)] += rng.choice([0] * 12 + [2400, 2400, 65536 - first - 2, 1 << 31])
                bench.v[0][:] = offsets
                bench.v[1][:] = [4 * rng.randrange(4) if step is None else 0 for _ in range(64)]
                bench.v[2][:] = [ADDRESS + offset for offset in offsets]
                ctypes.memset(bench.v[3], 0, 256)
                bench.v[3][rng.randrange(64)] = rng.random() < 0.05
                records = rng.choice([16384, first + 20 * size + 2, 4096])
                bench.s[0:5] = [ADDRESS, 0, records, 0x30020000, 8]

            self.check(target, [TWICE.format(text=text, n=n) for n, text in enumerate(texts)], prepare)


if __name__ == "__main__":
    unittest.main()
