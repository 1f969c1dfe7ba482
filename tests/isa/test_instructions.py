#!/usr/bin/env python3
"""What the targets after gfx90a and gfx1030 add, other than products and conversions, against AMD's pseudocode."""

import math
import unittest
from collections.abc import Callable

from bench import ADDRESS, Bench, encode, float_bits, half_bits

F, H = float_bits, half_bits
NAN, SIGNALLING = F(math.nan), 0x7F800001
INVALIDATE_L1, INVALIDATE_L2, WRITE_BACK_L2 = 1, 2, 4

# The target, the code, what v0 and s0 and the next registers hold, and what v4 or s4 holds afterwards.
# v4 starts as 0xAAAABBBB. What llvm-mc 19 cannot assemble is given as a name, or as words.
VALUES: list[tuple[str, str, list[int], int]] = [
    ("gfx1100", "s_max_u32 s5, s0, s1\ns_cselect_b32 s4, 1, 0", [7, 7], 1),
    ("gfx942", "s_max_i32 s5, s0, s1\ns_cselect_b32 s4, 1, 0", [7, 7], 1),
    ("gfx1201", "v_fma_dx9_zero_f32", [0, 0x7F800000, 0x80000000], 0x80000000),
    # Halves of registers
    ("gfx1100", ".long 0x65090181 ; v_add_f16 v4.h, v1.h, v0.h", [H(2) << 16, H(3) << 16], H(5) << 16 | 0xBBBB),
    ("gfx1100", ".long 0x7e083980 ; v_mov_b16 v4.l, v0.h", [0x12345678], 0xAAAA1234),
    ("gfx1100", ".long 0x7e08cd84 ; v_swap_b16 v4.l, v4.h", [], 0xBBBBAAAA),
    (
        "gfx1100",
        "v_mov_b32 v4, v2\n.long 0x6d080300 ; v_fmac_f16 v4.h, v0.l, v1.l",
        [H(2), H(3), H(1) << 16],
        H(7) << 16,
    ),
    ("gfx1100", "v_and_b16 v4, v0, v1", [0xFF0F, 0x0FF0], 0xAAAA0F00),
    ("gfx1100", "s_mov_b32 vcc_lo, 1\nv_cndmask_b16 v4, v0, -v1, vcc_lo", [1, H(2)], 0xAAAA0000 | H(-2)),
    ("gfx1100", "v_cvt_i32_i16 v4, v0", [0x18000], 0xFFFF8000),
    ("gfx1100", "v_mov_b32 v4, v1\nv_pk_fmac_f16 v4, 2.0, v0", [H(3) << 16 | H(1), 0], H(6) << 16 | H(2)),
    # Dual issue reads before it writes
    ("gfx1100", "v_mov_b32 v5, v0\nv_dual_mov_b32 v5, v1 :: v_dual_lshlrev_b32 v4, 4, v5", [3, 7], 48),
    (
        "gfx1201",
        "v_dual_fmaak_f32 v5, v0, v1, 10.0 :: v_dual_fmamk_f32 v4, v1, 10.0, v0\nv_add_f32 v4, v4, v5",
        [F(2), F(3)],
        F(48),
    ),
    # Floats in the scalar ALU, which ignore EXEC
    ("gfx1151", "s_mov_b32 exec_lo, 0\ns_mov_b32 s4, s2\ns_fmac_f32 s4, s0, s1", [F(2), F(3), F(1)], F(7)),
    ("gfx1151", "s_fmamk_f32 s4, s0, 0x41200000, s1", [F(2), F(3)], F(23)),
    ("gfx1151", "s_mul_f16 s4, s0, s1", [0xFFFF0000 | H(2), H(3)], H(6)),
    ("gfx1151", "s_cvt_hi_f32_f16 s4, s0", [H(2.5) << 16], F(2.5)),
    ("gfx1151", "s_cvt_i32_f32 s4, s0", [F(-1e10)], 0x80000000),
    ("gfx1151", "s_cmp_nge_f32 s0, s1\ns_cselect_b32 s4, 5, 6", [NAN, F(1)], 5),
    ("gfx1151", "s_cmp_lt_f16 s0, s1\ns_cselect_b32 s4, 5, 6", [H(2), H(1)], 6),
    ("gfx1201", "v_s_rcp_f32 s4, -s0", [F(4)], F(-0.25)),
    ("gfx1201", "v_s_sqrt_f16 s4, s0", [H(9)], H(3)),
    (
        "gfx1201",
        "s_mul_u64 s[6:7], s[0:1], s[2:3]\ns_sub_nc_u64 s[6:7], s[6:7], 1\ns_mov_b32 s4, s7",
        [1 << 31, 1, 4, 0],
        5,
    ),
    ("gfx1100", "s_mov_b32 m0, s0\ns_mov_b32 null, 1\ns_add_u32 s4, m0, null", [9], 9),
    ("gfx1100", "s_pack_hl_b32_b16 s4, s0, s1", [0x11112222, 0x33334444], 0x44441111),
    # Where a chip sets VCC in the first step of a division, as tinygrad's tests record it
    ("gfx1100", "v_div_scale_f32 v5, s4, s0, s1, s0", [F(1), F(0)], 0xFFFFFFFF),
    ("gfx1100", "v_div_scale_f32 v5, s4, s0, s1, s0", [F(0), F(1)], 0xFFFFFFFF),
    ("gfx1100", "v_div_scale_f32 v5, s4, s0, s1, s0", [F(2.0**-126), F(1)], 0xFFFFFFFF),
    ("gfx1100", "v_div_scale_f32 v5, s4, s0, s1, s0", [F(1), F(4)], 0),
    # The last step rounds once when it scales, up or down. The sums are 2 + 2^-23 + 2^-69, and half of that
    ("gfx90a", "s_mov_b64 vcc, 1\nv_div_fmas_f32 v4, v0, v1, v2", [0xB3FFFFFE, 0x3F800001, 0x40000001], 0x60000001),
    ("gfx90a", "s_mov_b64 vcc, 1\nv_div_fmas_f32 v4, v0, v1, v2", [0xB37FFFFE, 0x3F800001, 0x3F800001], 0x1F800001),
    # It keeps a denormal remainder, also where the mode flushes
    (
        "gfx1100",
        "s_mov_b32 vcc_lo, 0\ns_denorm_mode 12\nv_div_fmas_f32 v4, v0, v1, v2",
        [F(2.0**-130), F(2.0**120), F(1)],
        F(1 + 2.0**-10),
    ),
    (
        "gfx90a",
        "s_mov_b64 vcc, 0\ns_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0\nv_mov_b32 v3, 0x7fe00000\n"
        "v_div_fmas_f64 v[6:7], v[0:1], v[2:3], 1.0\nv_mov_b32 v4, v7",
        [0, 0x80000],
        0x40000000,
    ),
    # Minimum and maximum
    ("gfx1201", "v_min_num_f32 v4, v0, v1", [SIGNALLING, F(1)], F(1)),
    ("gfx1201", "v_max_num_f32 v4, v0, v0", [SIGNALLING], SIGNALLING | 1 << 22),
    ("gfx1100", "v_min_f32 v4, v0, v1", [SIGNALLING, F(1)], SIGNALLING | 1 << 22),
    ("gfx1201", "v_minimum_f32 v4, v0, v1", [F(1), NAN], NAN),
    ("gfx1201", "v_minimummaximum_f32 v4, v0, v1, v2", [F(-0.0), F(0), F(-1)], F(-0.0)),
    ("gfx1201", "v_pk_maximum_f16 v4, v0, v1", [H(1) << 16 | H(4), H(2) << 16 | 0x7E00], H(2) << 16 | 0x7E00),
    ("gfx1201", "v_add_f32 v4, v0, v0 clamp", [NAN], 0),
    ("gfx1100", "v_maxmin_i32 v4, v0, v1, v2", [0xFFFFFFFF, 7, 5], 5),
    # Dot products
    ("gfx1100", "v_dot4_i32_iu8 v4, v0, v1, v2 neg_lo:[1,0,0]", [0xFF, 0xFF, 1000], 745),
    ("gfx1100", "v_dot8_i32_iu4 v4, v0, v1, v2 neg_lo:[0,1,0]", [0xF2, 0xE3, 100], 76),
    ("gfx1100", "v_dot2_bf16_bf16 v4, v0, v1, 1.0", [F(2) | F(3) >> 16, F(4) | F(5) >> 16], 0xAAAA0000 | F(24) >> 16),
    ("gfx1201", "v_dot4_f32_fp8_bf8 v4, v0, v1, v2", [0x38400000, 0x3C440000, F(1)], F(10)),
    # gfx942 and gfx950
    (
        "gfx942",
        "v_lshl_add_u64 v[6:7], v[0:1], 2, v[2:3]\nv_mov_b64 v[8:9], v[6:7]\nv_mov_b32 v4, v9",
        [1 << 31, 1, 0, 1],
        7,
    ),
    ("gfx942", "v_cvt_f32_fp8_sdwa v4, v0 src0_sel:BYTE_2", [0x480000], F(2)),
    ("gfx942", "v_cvt_pk_f32_bf8_sdwa v[4:5], v0 src0_sel:WORD_1", [0x440000], F(2)),
    ("gfx950", ".long 0xd2340204, 0x4c0a0300 ; v_bitop3_b32 v4, v0, v1, v2 bitop3:0x52", [0xF0, 0xCC, 0xAA], 0x52),
    ("gfx950", "v_cvt_pk_bf16_f32", [0x3F808000, 0x3F818000], 0x3F823F80),
    ("gfx950", "v_cvt_pk_f16_f32", [F(1.5), F(-2)], H(-2) << 16 | H(1.5)),
    ("gfx950", "v_ashr_pk_i8_i32", [0xFFFF0000, 0x50, 4], 0xAAAA0580),
    ("gfx950", "v_prng_b32", [0x80000001], 199),
    # Clocks
    ("gfx1100", "s_sendmsg_rtn_b64 s[6:7], sendmsg(MSG_RTN_GET_REALTIME)\ns_mov_b32 s4, s7", [], 0x11111111),
    ("gfx1201", "s_getreg_b32 s4, hwreg(HW_REG_SHADER_CYCLES_HI)", [], 0x33333333),
]

# The target, the wave's size, the code, and the register and lane that each lane of v4 gets its value from.
MOVES: list[tuple[str, int, str, Callable[[int], tuple[int, int]]]] = [
    ("gfx1100", 64, "v_permlane64_b32 v4, v0", lambda lane: (0, lane ^ 32)),
    ("gfx1100", 32, "v_permlane64_b32 v4, v0", lambda lane: (4, lane)),
    ("gfx1100", 32, "v_add3_u32_e64_dpp v4, v0, v2, v2 row_xmask:5", lambda lane: (0, lane ^ 5)),
    ("gfx1201", 32, "v_permlanex16_var_b32 v4, v0, v1", lambda lane: (0, (lane & 16 ^ 16) + 3 * lane % 16)),
    ("gfx1100", 64, "v_lshlrev_b32 v1, 2, v1\nds_bpermute_b32 v4, v1, v0", lambda lane: (0, lane & 32 | 3 * lane % 32)),
    ("gfx1201", 64, "v_lshlrev_b32 v1, 2, v1\nds_bpermute_b32 v4, v1, v0", lambda lane: (0, 3 * lane % 64)),
    (
        "gfx950",
        64,
        ".long 0x7e08b300 ; v_permlane16_swap_b32 v4, v0",
        lambda lane: (0, lane - 16) if lane & 16 else (4, lane),
    ),
    (
        "gfx950",
        64,
        ".long 0x7e00b504 ; v_permlane32_swap_b32 v0, v4",
        lambda lane: (4, lane) if lane & 32 else (0, lane + 32),
    ),
]


def number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def with_addresses(target: str, stride: int, lanes: int = 0) -> Bench:
    """s[0:1] points to memory, and v0 has each lane's offset."""
    bench = Bench(target, lanes)
    bench.s[0] = ADDRESS
    bench.v[0][:] = [stride * lane for lane in range(64)]
    return bench


class Instructions(unittest.TestCase):
    def test_values(self) -> None:
        for target, text, inputs, expected in VALUES:
            with self.subTest(target=target, text=text):
                bench = Bench(target)
                for i, value in enumerate([*inputs, 0, 0, 0, 0][:4]):
                    bench.s[i] = bench.v[i][0] = value
                bench.v[4][0] = 0xAAAABBBB
                bench.run(text if " " in text else encode(target, text, 4, range(len(inputs))))
                self.assertEqual(hex(bench.s[4] if " s4" in text else bench.v[4][0]), hex(expected))

    def test_moves_between_lanes(self) -> None:
        for target, lanes, text, source in MOVES:
            with self.subTest(target=target, lanes=lanes, text=text):
                bench = Bench(target, lanes)
                bench.v[1][:], bench.v[2][:] = [3 * lane for lane in range(64)], [0] * 64
                expected = [bench.v[register][lane] for register, lane in map(source, range(lanes))]
                bench.run(text)
                self.assertEqual(bench.lanes_of(4), expected)

    def test_what_is_left_out_says_why(self) -> None:
        with self.assertRaisesRegex(AssertionError, "v_mullit_f32 .*graphics only"):
            Bench("gfx1100").run("v_mullit_f32 v0, v0, v0, v0")


class Memory(unittest.TestCase):
    def test_scalar_loads_of_gfx12(self) -> None:
        bench = with_addresses("gfx1201", 0)
        bench.memory[5:8] = b"\x80\x01\x90"
        bench.run("s_load_i8 s4, s[0:1], 5\ns_load_u16 s5, s[0:1], 6\ns_load_b96 s[8:10], s[0:1], 16")
        loaded = [number(bytes(bench.memory[offset : offset + 4])) for offset in (16, 20, 24)]
        self.assertEqual(bench.s[4:6] + bench.s[8:12], [0xFFFFFF80, 0x9001, *loaded, 0])

    def test_blocks_move_the_registers_that_m0_chooses(self) -> None:
        bench = with_addresses("gfx1201", 16)
        expected = [bench.lanes_of(8), bench.lanes_of(41), bench.lanes_of(10)]
        bench.run(
            "s_mov_b32 m0, 5\nglobal_store_block v0, v[8:39], s[0:1]\nglobal_load_block v[8:39], v0, s[0:1]\n"
            "scratch_store_block off, v[8:39], off offset:8\nscratch_load_block v[40:71], off, off offset:8"
        )
        self.assertEqual([bench.lanes_of(register) for register in (40, 41, 42)], expected)
        self.assertEqual(number(bytes(bench.memory[24:28])), expected[2][1])

    def test_loads_to_lds(self) -> None:
        for target, text, size, stride, base in (
            ("gfx942", "global_load_lds_dword v0, s[0:1]", 4, 4, 0x4000),
            ("gfx950", ".long 0xddf88000, 0 ; global_load_lds_dwordx3 v0, s[0:1]", 12, 16, 0x4000),
            ("gfx950", ".long 0xddf48000, 0 ; global_load_lds_dwordx4 v0, s[0:1]", 16, 16, 0x20000),
            ("gfx950", ".long 0xe05d1000, 0x80000000 ; buffer_load_dwordx4 v0, s[0:3], 0 offen lds", 16, 16, 0x20000),
        ):
            with self.subTest(text=text):
                bench = with_addresses(target, 32)
                bench.s[2] = 4096
                bench.run(f"s_mov_b32 m0, {base}\n{text}")
                for lane in range(64):
                    start = base + stride * lane
                    self.assertEqual(bench.lds[start : start + size], bench.memory[32 * lane : 32 * lane + size])

    def test_lds_reads_transpose(self) -> None:
        """Each 16 lanes read a tile of 16 columns whose rows lie one after another, and a lane gets a column."""
        for opcode, size, bits in (0xE0, 8, 4), (0xE1, 12, 6), (0xE2, 8, 8), (0xE3, 8, 16):
            bench = with_addresses("gfx950", size)
            bench.run(f".long {0xD8000000 | opcode << 17}, 4 << 24")
            for lane in range(64):
                tile = number(bytes(bench.lds[lane // 16 * 16 * size : (lane // 16 + 1) * 16 * size]))
                rows = range(8 * size // bits)
                column = [tile >> (16 * row + lane % 16) * bits & (1 << bits) - 1 for row in rows]
                self.assertEqual([bench.get(4, lane, bits, row) for row in rows], column)

    def test_global_loads_transpose(self) -> None:
        for lanes in 32, 64:
            for text, bits in ("global_load_tr_b64 v[4:5]", 8), ("global_load_tr_b128 v[4:7]", 16):
                bench = with_addresses("gfx1201", bits, lanes)
                bench.run(f"{text}, v0, s[0:1]")
                memory = number(bytes(bench.memory[:512]))
                for lane in range(lanes):
                    rows = [lane % 32 // 8 * 8 + lane // 32 * 4 + n for n in range(256 // lanes)]
                    column = [memory >> (8 * row + lane % 8) * bits & (1 << bits) - 1 for row in rows]
                    self.assertEqual([bench.get(4, lane, bits, n) for n in range(len(rows))], column)

    def test_atomics(self) -> None:
        pair = F(1) | F(2) >> 16
        for target, text, old, first, second, new in (
            ("gfx942", "ds_cmpst_b32 v0, v1, v2", 5, 5, 9, 9),
            ("gfx1100", "ds_cmpstore_b32 v0, v1, v2", 5, 9, 5, 9),
            ("gfx1201", "ds_cond_sub_u32 v0, v1", 5, 6, 0, 5),
            ("gfx1201", "ds_sub_clamp_u32 v0, v1", 5, 6, 0, 0),
            ("gfx1201", "global_atomic_cond_sub_u32 v4, v0, v1, s[0:1] th:TH_ATOMIC_RETURN", 5, 3, 0, 2),
            ("gfx942", "global_atomic_pk_add_bf16 v0, v1, s[0:1]", pair, pair, 0, F(2) | F(4) >> 16),
        ):
            with self.subTest(text=text):
                bench = with_addresses(target, 4)
                memory = bench.lds if text.startswith("ds") else bench.memory
                memory[:4], bench.v[1][0], bench.v[2][0] = old.to_bytes(4, "little"), first, second
                bench.run(text)
                self.assertEqual(number(bytes(memory[:4])), new)

    def test_image_addresses_of_16_bits(self) -> None:
        """The image has 8 by 8 words in rows, and its sampler takes the nearest at unnormalized coordinates."""
        image = "s[8:15] dmask:1 dim:2D"
        sampled = "s[8:15], s[16:19] dmask:1 dim:2D"
        for target, format_shift in ("gfx1030", 20), ("gfx1100", 20), ("gfx1201", 17):
            for text, addresses in (
                (f"image_load v4, v0, {image} a16", [3 << 16 | 5]),
                (f"image_sample_lz v4, v0, {sampled} a16", [H(3.5) << 16 | H(5.5)]),
                (f"image_sample_d_g16 v4, [v0, v1, v2, v3], {sampled}", [0, 0, F(5.5), F(3.5)]),
            ):
                with self.subTest(target=target, text=text):
                    bench = Bench(target)
                    bench.s[8:13] = ADDRESS >> 8, 20 << format_shift | 3 << 30, 7 << 14 | 1, 9 << 28 | 4, 7
                    bench.s[16] = 1 << 15
                    for register, word in enumerate(addresses):
                        bench.v[register][0] = word
                    bench.run(text)
                    self.assertEqual(bench.v[4][0], number(bytes(bench.memory[116:120])))

    def test_scopes_reach_their_caches(self) -> None:
        for target, text, expected in (
            ("gfx942", "buffer_inv sc0", INVALIDATE_L1),
            ("gfx942", "buffer_inv sc1", INVALIDATE_L2),
            ("gfx942", "buffer_wbl2 sc0", 0),
            ("gfx942", "buffer_wbl2 sc0 sc1", WRITE_BACK_L2),
            ("gfx90a", "buffer_wbl2", WRITE_BACK_L2),
            ("gfx1201", "global_inv scope:SCOPE_DEV", INVALIDATE_L1),
            ("gfx1201", "global_wb scope:SCOPE_DEV", 0),
            ("gfx1201", "global_wbinv scope:SCOPE_SYS", WRITE_BACK_L2 | INVALIDATE_L2),
        ):
            bench = Bench(target)
            bench.run(text)
            self.assertEqual(bench.cache_operations, expected, f"{text} on {target}")


class Waits(unittest.TestCase):
    def test_a_read_needs_the_wait_for_its_load(self) -> None:
        """Each has loads, the first of them to v4 or s4, a wait that is just enough, and one that is not."""
        load, store = "global_load_dword v4, v0, s[0:1]\n", "global_store_dword v0, v1, s[0:1]\n"
        later_load, lds = "global_load_dword v5, v0, s[0:1]\n", "ds_read_b32 v4, v0\n"
        for target, loads, enough, too_little in (
            ("gfx942", load + store, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2) lgkmcnt(0)"),
            ("gfx90a", lds + "ds_write_b32 v0, v1\n", "s_waitcnt lgkmcnt(1)", "s_waitcnt vmcnt(0)"),
            ("gfx1030", load + store, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)"),
            ("gfx1100", load + later_load, "s_waitcnt vmcnt(1)", "s_waitcnt lgkmcnt(0)"),
            ("gfx1100", "s_load_b32 s4, s[0:1], 0\n", "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)"),
            ("gfx1201", load + later_load, "s_wait_loadcnt_dscnt 0x100", "s_wait_loadcnt 2"),
            ("gfx1201", lds, "s_wait_storecnt_dscnt 0", "s_wait_kmcnt 0"),
            ("gfx1201", "s_load_b32 s4, s[0:1], 0\n", "s_wait_kmcnt 0", "s_wait_dscnt 0"),
        ):
            with self.subTest(target=target, wait=enough):
                bench = with_addresses(target, 4)
                bench.run(f"{loads}v_xor_b32 v6, s4, v4")
                bench.checks_waits = True
                bench.run(f"{loads}{enough}\nv_xor_b32 v6, s4, v4")
                with self.assertRaisesRegex(AssertionError, "v_xor_b32 .*reads [sv]4, and the wave has not waited"):
                    bench.run(f"{loads}{too_little}\nv_xor_b32 v6, s4, v4")

    def test_a_write_back_needs_the_wait_for_its_stores(self) -> None:
        """Each has a write-back, a wait that is just enough, and one that is not."""
        store = "global_store_dword v0, v1, s[0:1]\n"
        for target, write_back, enough, too_little in (
            ("gfx90a", "buffer_wbl2", "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"),
            ("gfx942", "buffer_wbl2 sc1", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(2)"),
            ("gfx1201", "global_wb scope:SCOPE_SYS", "s_wait_storecnt 0", "s_wait_loadcnt 0"),
            ("gfx1201", "global_wb scope:SCOPE_SYS", "s_wait_storecnt_dscnt 0", "s_wait_storecnt_dscnt 0x200"),
        ):
            with self.subTest(target=target, wait=enough):
                bench = with_addresses(target, 4)
                bench.checks_waits = True
                bench.run(f"{store}{write_back}\n{enough}\n{store}")
                with self.assertRaisesRegex(AssertionError, "global_store_.*has not waited for the stores"):
                    bench.run(f"{store}{write_back}\n{too_little}\n{store}")


class SplitBarrier(unittest.TestCase):
    def run_two_waves(self, first: str, second: str) -> Bench:
        bench = Bench("gfx1201")
        bench.threads, bench.lds[:8] = 64, bytes(8)
        start = "v_mov_b32 v0, 0\nv_mov_b32 v1, 1\ns_bfe_u32 s0, ttmp8, 0x50019\ns_cbranch_scc1 second"
        bench.run(f"{start}\n{first}\ns_endpgm\nsecond:\n{second}")
        return bench

    def test_a_wait_lasts_until_all_have_signalled(self) -> None:
        bench = self.run_two_waves(
            "s_barrier_signal -1\ns_barrier_wait -1\nds_load_b32 v4, v0",
            ".rept 100\ns_nop 0\n.endr\nds_store_b32 v0, v1\ns_barrier_signal -1\ns_barrier_wait -1",
        )
        self.assertEqual(bench.v[4][0], 1)

    def test_a_signal_does_not_wait(self) -> None:
        """The first wave waits only after the second has passed the barrier."""
        poll = "again:\nds_load_b32 v4, v0\nv_cmp_eq_u32 vcc_lo, 0, v4\ns_cbranch_vccnz again"
        bench = self.run_two_waves(
            f"s_barrier_signal -1\n{poll}\ns_barrier_wait -1",
            "s_barrier_signal -1\ns_barrier_wait -1\nds_store_b32 v0, v1",
        )
        self.assertEqual(bench.v[4][0], 1)


if __name__ == "__main__":
    unittest.main()
