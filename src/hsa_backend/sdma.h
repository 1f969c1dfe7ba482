#pragma once

#include "hsa_backend/agent.h"

/* One end of a copy: an address as the GPU sees it, and the GPU that owns it, or NULL for host memory. */
struct hb_place {
    void *address;
    struct hb_agent *owner;
};

/*
 * Starts a copy on a DMA engine, after `dependency` (which may be NULL), and gives a reference to its signal. `size`
 * is not 0. The engines are shared and work in order, so a gated dependency would hold up every stream's copies.
 */
enum hb_status hb_sdma_copy(struct hb_agent *agent, struct hb_place to, struct hb_place from, size_t size,
                            struct hb_signal *dependency, struct hb_signal **done);

/*
 * Waits on a lost GPU give up at once, but after a trap its engines go on, and one that loses its memory can hang the
 * GPU. This waits for them, for a few seconds at most.
 */
void hb_sdma_drain(struct hb_agent *agent);
