/*
 * Memory with one address for the CPU and every GPU. Where the driver has shared virtual memory, it is the process's
 * own pages, which the driver moves as advised. Elsewhere it is pinned host memory, and advice changes nothing.
 */
#pragma once

#include "hsa_backend/memory.h"

enum hb_advice {
    HB_ADVICE_READ_MOSTLY,
    HB_ADVICE_PREFERRED_PLACE,
    HB_ADVICE_ACCESSED_BY,
    HB_ADVICE_COARSE_GRAIN,
};

/* Running out is not logged. */
enum hb_status hb_managed_allocate(struct hb_agent *agent, size_t size, hb_agent_set users, void **memory);
void hb_managed_free(void *memory, size_t size);

/* The place is the GPU `agent`, or with `on_cpu` the CPU near it. */
enum hb_status hb_managed_advise(void *memory, size_t size, enum hb_advice advice, bool set,
                                 const struct hb_agent *agent, bool on_cpu);

/* Moves the pages there, and waits until they have arrived. */
enum hb_status hb_managed_move(void *memory, size_t size, struct hb_agent *agent, bool on_cpu);

/* Whether those two can have any effect. */
bool hb_managed_migrates(void);
