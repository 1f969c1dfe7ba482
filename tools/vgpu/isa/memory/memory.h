/* The path from a memory instruction's addresses to the bytes. Functions that return false have faulted the wave. */
#ifndef VGPU_ISA_MEMORY_H
#define VGPU_ISA_MEMORY_H

#include "../wave.h"

#define MAX_LANE_WORDS 4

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

/* M0 has an address in LDS in as many of its low bits as the largest needs. */
ISA_INLINE uint32_t lds_address_in_m0(const struct wave *wave)
{
    return field(wave->sgprs[SGPR_M0], wave->target->lds_bytes > 65536 ? 17 : 15, 0);
}

/* transfer.c */
bool isa_transfer(struct wave *wave, const struct transfer *transfer);
/* The other lanes write nothing, and read zeros. */
bool isa_transfer_in_range(struct wave *wave, struct transfer transfer, uint64_t in_range);
/* Global bytes of any length, without telling the observer. */
bool isa_copy_bytes(struct wave *wave, const struct transfer *transfer, unsigned lane, void *bytes);

/* watch/access.c */
bool isa_show_access(struct wave *wave, const struct transfer *transfer);

ISA_INLINE bool isa_observe(struct wave *wave, const struct transfer *transfer)
{
    return !wave->executor->host->observe_access || isa_show_access(wave, transfer);
}

/*
 * Scratch lies in memory with the lanes' words interleaved, so an access is split at each word. `transfer->addresses`
 * are offsets in each lane's own bytes, which start at `base`.
 */
bool isa_transfer_scratch(struct wave *wave, const struct transfer *transfer, uint64_t base);

/* What a row asks for, less its addresses. A load of less than a word goes to `spare`, for isa_finish_load() to place.
 * So does one to LDS, which needs MAX_LANE_WORDS planes there. */
struct transfer isa_start_transfer(struct wave *wave, const struct instruction *instruction, plane *spare);
void isa_finish_load(struct wave *wave, const struct instruction *instruction, plane *spare);

/* atomic.c. Returns the old value. */
uint64_t isa_apply_atomic(void *memory, enum atomic_operation operation, unsigned size, uint64_t data, uint64_t second);

/* Each lane's address in a flat, global or scratch instruction, and in an LDS instruction with that offset. */
void isa_flat_addresses(const struct wave *wave, const struct instruction *instruction, uint64_t *restrict addresses);
void isa_lds_addresses(const struct wave *wave, const struct instruction *instruction, uint32_t offset,
                       uint64_t *restrict addresses);

/* scalar_memory.c. Gives a wave that is about to start the kernel arguments that its descriptor asks for. */
bool isa_preload_arguments(struct wave *wave);

/* Handlers */
instruction_handler isa_run_flat;
instruction_handler isa_run_block;
instruction_handler isa_run_transposing_load;
instruction_handler isa_run_transposing_read;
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
