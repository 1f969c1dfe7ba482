/*
 * The files of this folder are compiled once for each back end, with LANES_BACKEND set to its name. They are plain
 * loops over lanes, which the compiler turns into the vector instructions that it has been allowed.
 */
#ifndef VGPU_ISA_LANES_H
#define VGPU_ISA_LANES_H

#include "../decode.h"
#include "../wave.h"

#define PASTE_EXPANDED(first, second) first##_##second
#define PASTE(first, second) PASTE_EXPANDED(first, second)
#define PER_BACKEND(name) PASTE(name, LANES_BACKEND)

#define SIGN_BIT 0x80000000U

/* No lane reads what another writes, so a result may share its register with a source. */
#if defined(__clang__)
#define INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

/* Counting in halves of 32 tells the compiler that the loop has no remainder. */
#define for_each_lane(halves) INDEPENDENT_LANES for (size_t lane = 0; lane < (size_t)(halves) * 32; lane++)

/* What a row's kernel works on. It computes every lane, active or not. */
struct lane_operands {
    uint32_t *result;
    uint32_t *flags; /* All ones for a lane whose bit in the mask result is set. */
    const uint32_t *sources[4];
    uint32_t halves;
    uint32_t parameter; /* The instruction's; for a packed operation, whether this is the high half. */
    uint32_t mode;
    uint64_t lanes; /* Those whose results will be stored. */
};

extern const struct meaning_table PER_BACKEND(isa_vector_meanings);
extern const struct meaning_table PER_BACKEND(isa_matrix_meanings);
extern const struct meaning_table PER_BACKEND(isa_product_meanings);

instruction_handler PER_BACKEND(isa_run_modified);
instruction_handler PER_BACKEND(isa_run_packed);

/* Rearranges the lanes of an MFMA's B, as its field BLGP asks. */
void PER_BACKEND(isa_apply_lane_pattern)(uint32_t *values, unsigned pattern);

#endif
