/*
 * When each dispatch and DMA copy ran, from the GPU's own time stamps.
 *
 * Its one lock is taken after any other.
 */
#pragma once

#include "hsa_backend/signal.h"
#include "util/timeline_format.h"

struct hb_queue;

/* Comes before the first queue is made. A thread of ours then fills in each span soon after its work has ended. */
enum hb_status hb_timing_start(void);

/* Gives the completion signal for a dispatch, to which the GPU writes the times; or 0 for want of memory. */
uint64_t hb_timing_watch_dispatch(const struct hb_agent *agent, const struct hb_queue *queue,
                                  struct timeline_span *span);
/* `done` is from hb_sdma_copy(). */
void hb_timing_watch_copy(struct hb_signal *done, struct timeline_span *span);

/* Fills in the spans of all work that has ended, now. */
void hb_timing_collect(void);
