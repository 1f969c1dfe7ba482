/*
 * The cache of decoded instructions, by address. Look-ups take no lock. A cache lives while a dispatch or its GPU holds
 * it.
 */
#ifndef VGPU_ISA_CODE_H
#define VGPU_ISA_CODE_H

#include "micro.h"

const struct decoder *isa_code_decoder(const struct isa_code *code);
/* NULL when out of memory. */
struct code_cache *isa_code_acquire(struct isa_code *code);
void isa_code_release(struct code_cache *cache);
/* Fetches and decodes on first use. NULL after faulting the wave. */
struct instruction *isa_code_find(struct wave *wave, uint64_t pc);
/* The instruction after this one, or NULL. It raises no fault. */
struct instruction *isa_code_look_ahead(struct wave *wave, struct instruction *instruction);

struct entrance {
    struct translated *translated;
    size_t first_op;
};

/*
 * Copies micro-operations into the wave's cache. Entrance N is at position N, and leads to them from now on, unless it
 * leads to others already. Out of memory, it does nothing.
 */
void isa_code_publish(struct wave *wave, const struct micro_op *ops, size_t op_count, const struct entrance *entrances,
                      size_t entrance_count);

#endif
