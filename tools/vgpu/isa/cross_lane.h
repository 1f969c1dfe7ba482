/* Moving values between the lanes of a wave. */
#ifndef VGPU_ISA_CROSS_LANE_H
#define VGPU_ISA_CROSS_LANE_H

#include "wave.h"

/* DPP: fills `to` with what each lane reads, and returns the lanes that go on to write a result. */
uint64_t isa_permute_source(const struct wave *wave, const struct dpp *dpp, unsigned words, const uint32_t *from,
                            plane *to);

instruction_handler isa_run_swizzle;
instruction_handler isa_run_push_permute;
instruction_handler isa_run_pull_permute;

#endif
