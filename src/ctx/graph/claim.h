/* What a launch does about the memory nodes of its plan, before and after it queues the steps. */
#pragma once

#include "ctx/graph/plan.h"
#include "ctx/memory/arena.h"

struct claim {
    const struct plan *plan;
    struct stream *stream;
    bool auto_free;       /* allocations that are still live are freed first */
    struct arena *arenas; /* those that it has claimed, linked by `next_claimed`; NULL at first */
};

/*
 * Checks the allocations and frees, finds memory for the allocations, and makes the stream wait for earlier work at
 * their addresses. One of the next two follows, whether or not it fails.
 */
hipError_t claim_for_launch(struct claim *claim);
void claim_cancel(struct claim *claim);
/* The steps were queued, and `done`, which may be NULL, stands for them. */
void claim_settle(struct claim *claim, struct hb_signal *done);

/* For hipGraphUpload(): finds memory for the allocations, and makes none of them live. */
hipError_t claim_for_upload(const struct plan *plan, struct stream *stream);
