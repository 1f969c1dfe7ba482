/* Moving values between the lanes of a wave. */
#ifndef VGPU_ISA_CROSS_LANE_H
#define VGPU_ISA_CROSS_LANE_H

#include "wave.h"

/* DPP: fills `to` with what each lane reads, and returns the lanes that go on to write a result. */
uint64_t isa_permute_source(const struct wave *wave, const struct dpp *dpp, unsigned words, const uint32_t *from,
                            plane *to);

#define DPP_CONTROLS 0x170

/* The lane that each lane reads under each control of 16-lane DPP, or -1. Valid after isa_prepare_dpp(). */
extern int8_t isa_dpp_sources[DPP_CONTROLS][LANES];
void isa_prepare_dpp(void);

/* The lanes that the masks of rows and banks let write. */
ISA_INLINE uint64_t dpp_enabled_lanes(const struct dpp *dpp)
{
    uint64_t rows = (dpp->row_mask * UINT64_C(0x200040008001)) & UINT64_C(0x1000100010001);
    uint64_t banks =
        (dpp->bank_mask & 1) | (dpp->bank_mask & 2) << 3 | (dpp->bank_mask & 4) << 6 | (dpp->bank_mask & 8) << 9;
    return rows * banks * 0xf;
}

ISA_INLINE unsigned lane_in_quad(unsigned selectors, unsigned lane)
{
    return (lane & ~3U) | (selectors >> 2 * (lane % 4) & 3);
}

ISA_INLINE unsigned swizzle_source(uint32_t pattern, unsigned lane)
{
    unsigned half = lane & 32;
    unsigned mask = field(pattern, 4, 0);
    unsigned amount = field(pattern, 9, 5);

    if (pattern >= 0xe000)
        return half | reverse_bits(lane) >> 27 >> __builtin_popcount(mask) | (lane & mask);
    if (pattern >= 0xc000)
        return half | (lane & mask) | ((bit(pattern, 10) ? lane - amount : lane + amount) & ~mask & 31);
    if (pattern >= 0x8000)
        return lane_in_quad(pattern, lane);
    return half | (((lane & mask) | amount) ^ field(pattern, 14, 10));
}

instruction_handler isa_run_swizzle;
instruction_handler isa_run_push_permute;
instruction_handler isa_run_pull_permute;

#endif
