/*
 * When each dispatch and DMA copy ran, from the GPU's own time stamps. While timing is on, every dispatch comes
 * through hb_timing_watch_dispatch().
 *
 * Its one lock is taken after any other.
 */
#pragma once

#include "hsa_backend/aql.h"
#include "hsa_backend/signal.h"
#include "util/timeline_format.h"

struct hb_queue;

/* Gives the span that is to get the times of a dispatch, or NULL. It runs under the queue's lock. */
typedef struct timeline_span *hb_dispatch_observer(const struct hb_queue *queue, const struct aql_dispatch *packet);

/* NULL while timing is off. */
extern hb_dispatch_observer *hb_timing_observer;

/* Comes before the first queue is made. A thread of ours then fills in each span soon after its work has ended. */
enum hb_status hb_timing_start(hb_dispatch_observer *observer);

/* Gives a packet that is complete but for its header a signal, to which the GPU writes the times. */
COLD void hb_timing_watch_dispatch(const struct hb_agent *agent, const struct hb_queue *queue,
                                   struct aql_dispatch *packet);
/* `done` is from hb_sdma_copy(). */
void hb_timing_watch_copy(struct hb_signal *done, struct timeline_span *span);

/* Fills in the spans of all work that has ended, now. */
void hb_timing_collect(void);
