#pragma once

#include "hsa_backend/box.h"
#include "hsa_backend/signal.h"

/* One end of a copy: memory as the GPU sees it, and the GPU that owns it, or NULL for host memory. */
struct hb_place {
    struct hb_pitched memory;
    struct hb_agent *owner;
};

struct hb_sdma_copy {
    struct hb_place to, from;
    struct hb_extent extent;      /* not empty; one row, unless hb_sdma_takes_box() */
    struct hb_signal *dependency; /* the work of its stream so far, or NULL */
    uint64_t stream;              /* that stream's id */
    bool only_way;                /* no kernel of ours can do it */
};

/*
 * Starts a copy on a DMA engine, and gives a reference to its signal. The engines are shared and work in order. So
 * unless it is the only way, this gives no signal and starts nothing where the copy would wait for another stream's
 * work, or its own stream waits for host code.
 */
enum hb_status hb_sdma_copy(struct hb_agent *agent, const struct hb_sdma_copy *copy, struct hb_signal **done);

/*
 * Waits on a lost GPU give up at once, but after a trap its engines go on, and one that loses its memory can hang the
 * GPU. This waits for them, for a few seconds at most.
 */
void hb_sdma_drain(struct hb_agent *agent);

/* Whether an engine can do a pitched copy between the host and a GPU. */
bool hb_sdma_takes_box(struct hb_place to, struct hb_place from, struct hb_extent extent);

/*
 * Whether the GPU has engines that ROCr uses. If not, ROCr copies on the queue that also loads code, where a copy that
 * waits for a blocked stream would hold up all else.
 */
bool hb_sdma_available(struct hb_agent *agent);
