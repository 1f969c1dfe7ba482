/*
 * When each dispatch and DMA copy ran, from the GPU's own time stamps.
 *
 * Its one lock is taken after any other.
 */
#pragma once

#include "hsa_backend/signal.h"
#include "util/timeline_format.h"

/* Comes before the first queue is made. A thread of ours then fills in each span soon after its work has ended. */
enum hb_status hb_timing_start(void);

/*
 * Watches either the next dispatch on `queue` or the `copy` of hb_sdma_copy(); the other is NULL. For a dispatch it
 * gives the completion signal, to which the GPU writes the times. For want of memory it gives 0, and the work runs
 * untimed.
 */
uint64_t hb_timing_watch(const struct hb_agent *agent, const struct hb_queue *queue, struct hb_signal *copy,
                         struct timeline_span *span);

/* Fills in the spans of all work that has ended, now. */
void hb_timing_collect(void);
