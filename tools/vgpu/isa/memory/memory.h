/* The path from a memory instruction's addresses to the bytes. Functions that return false have faulted the wave. */
#ifndef VGPU_ISA_MEMORY_H
#define VGPU_ISA_MEMORY_H

#include "../wave.h"

/* One access of the same size by each of some lanes. */
struct transfer {
    enum isa_space space;
    enum isa_access_kind kind;
    enum atomic_operation atomic;
    unsigned flags;
    unsigned size; /* 1, 2, 4, 8, 12 or 16 bytes. */
    uint64_t lanes;
    const uint64_t *addresses;
    plane *result; /* Zero-extended to whole words. NULL for an atomic that returns nothing. */
    plane *data;
    plane *second_data; /* What an atomic compares with, or its other value. */
};

/* A load has no data, and a store no result. */
static inline void next_word(struct transfer *transfer)
{
    transfer->data = transfer->data ? transfer->data + 1 : NULL;
    transfer->result = transfer->result ? transfer->result + 1 : NULL;
}

/* With ECC on its registers, as gfx90a has here, a load into half of one clears the other half. Tensile counts on it.
 */
ISA_INLINE bool loads_keep_other_half(const struct wave *wave)
{
    return wave->target != ISA_GFX90A;
}

/* transfer.c */
bool isa_transfer(struct wave *wave, const struct transfer *transfer);
/* The other lanes write nothing, and read zeros. */
bool isa_transfer_in_range(struct wave *wave, struct transfer transfer, uint64_t in_range);
/* Global bytes of any length, without telling the observer. */
bool isa_copy_bytes(struct wave *wave, const struct transfer *transfer, unsigned lane, void *bytes);
bool isa_observe(struct wave *wave, const struct transfer *transfer);

/*
 * Scratch lies in memory with the lanes' words interleaved, so an access is split at each word. `transfer->addresses`
 * are offsets in each lane's own bytes, which start at `base`.
 */
bool isa_transfer_scratch(struct wave *wave, const struct transfer *transfer, uint64_t base);

/* What a row asks for, less its addresses. A load of less than a word goes to `spare`, for isa_finish_load() to place.
 */
struct transfer isa_start_transfer(struct wave *wave, const struct instruction *instruction, plane *spare);
void isa_finish_load(struct wave *wave, const struct instruction *instruction, plane *spare);

/* atomic.c. Returns the old value. */
uint64_t isa_apply_atomic(void *memory, enum atomic_operation operation, unsigned size, uint64_t data, uint64_t second);

/* Handlers */
instruction_handler isa_run_flat;
instruction_handler isa_run_buffer;
instruction_handler isa_run_buffer_format;
instruction_handler isa_run_image;
instruction_handler isa_run_image_query;
instruction_handler isa_run_sample;
instruction_handler isa_run_lds;
instruction_handler isa_run_lds_counter;
instruction_handler isa_run_global_wave_sync;
instruction_handler isa_run_scalar_memory;
instruction_handler isa_run_read_clock;
instruction_handler isa_run_cache_control;

#endif
