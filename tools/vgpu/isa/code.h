/*
 * The cache of decoded instructions, by address. Look-ups take no lock. A cache lives while a dispatch or its GPU holds
 * it.
 */
#ifndef VGPU_ISA_CODE_H
#define VGPU_ISA_CODE_H

#include "wave.h"

const struct target *isa_code_target(const struct isa_code *code);
/* NULL when out of memory. */
struct code_cache *isa_code_acquire(struct isa_code *code);
void isa_code_release(struct code_cache *cache);
/* Fetches and decodes on first use. NULL after faulting the wave. */
struct instruction *isa_code_find(struct wave *wave, uint64_t pc);

#endif
