/*
 * The blocks that kernels get from malloc() and new. It follows the calls of the allocator in
 * include/hip/device/heap.h, and relies on the layout of its blocks.
 */
#pragma once

#include "checker/device/kernel.h"

/* For the events of a call and a return. */
void heap_call(struct block *block, struct wave_state *wave, const struct isa_event *event,
               const struct isa_host *host);
void heap_return(struct block *block, struct wave_state *wave, const struct isa_event *event,
                 const struct isa_host *host);

/* Whether any kernel has had a block. */
bool heap_is_in_use(void);

enum heap_verdict {
    HEAP_ELSEWHERE,
    HEAP_WITHIN, /* `memory` then describes the block. */
    HEAP_REPORTED,
};

/* Checks the access of one lane, to memory that is in no allocation. */
enum heap_verdict heap_check(const struct visit *visit, unsigned lane, struct report_memory *memory);
