/* The GPUs of the process. They are found once and never go away; only the fields marked so change afterwards. */
#pragma once

#include <stdbool.h>

#include "hsa_backend/agent_info.h"
#include "hsa_backend/quirks.h"
#include "hsa_backend/status.h"
#include "util/lock.h"

/* ROCr has one ring of DMA commands for copies from the host, and one for those to the host. */
enum {
    HB_DMA_RINGS = 2
};

/* A ring works in order, so a copy that waits for its stream holds up all that follow it. */
struct hb_dma_ring {
    struct hb_signal *obstacle; /* the last unfinished work that one of its copies was told to wait for, or NULL */
    uint64_t stream;            /* the id of that copy's stream */
};

/* The containers of signals that a GPU and a queue embed. signal.h has their functions. */

/* Anyone returns signals; its owner's lock guards the taking, so that the lock-free stacks have one consumer. */
struct hb_signal_pool {
    atomic_uint interrupts_wanted; /* by so many of the next signals; a race may lose a count, which does no harm */
    struct hb_agent *agent;
    struct hb_queue *queue;              /* whose markers these are; NULL for the agent's own pool */
    _Atomic(struct hb_signal *) free[2]; /* [1]: those that interrupt */
};

/* Signals that the GPU has yet to complete, oldest first, with one reference each. Its owner's lock guards it. */
struct hb_inflight {
    struct hb_signal *first, *last;
    unsigned length;
    uint64_t added; /* ever */
};

struct hb_agent {
    _Atomic enum hb_status fault; /* HB_OK until the GPU is lost; set once */
    atomic_bool assertion_failed; /* a kernel has said so, and is about to trap */
    unsigned index;               /* in hb_agents */
    uint64_t handle;              /* hsa_agent_t */
    uint64_t cpu;                 /* the nearest CPU's hsa_agent_t */
    uint64_t pools[HB_MEMORY_KINDS];
    struct hb_agent_info info;
    struct hb_quirks quirks;

    struct lock queue_lock; /* guards additions to `queues`, which is read without it */
    atomic_uint queue_count;
    struct hb_queue *queues[HB_MAX_QUEUES];
    unsigned extra_queues;              /* those made past the cap of their priority */
    struct hb_queue *cooperative_queue; /* one of them, or NULL */

    struct lock signal_lock; /* guards these three */
    struct hb_signal_pool signals;
    struct hb_inflight copies;
    bool engines_stopped; /* by the driver; after a trap they go on */

    struct lock copy_lock; /* guards `rings`; and ROCr's choice of an engine is not safe among threads */
    struct hb_dma_ring rings[HB_DMA_RINGS];

    atomic_bool engines_known, has_engines; /* see hb_sdma_available() */

    struct lock blit_lock; /* guards the loading of `blit`, and `blit_missing` */
    bool blit_missing;
    _Atomic(struct hb_blit *) blit;
};

extern struct hb_agent *hb_agents;
extern unsigned hb_agent_count;
extern uint64_t hb_ticks_per_second;

/* Starts ROCr and fills hb_agents. */
enum hb_status hb_agents_discover(void);

/* Whether `agent` can be given access to the device memory of `owner`. */
bool hb_agent_can_reach(const struct hb_agent *agent, const struct hb_agent *owner);

/* The path from `agent` to the device memory of `owner`. False when there is none. */
bool hb_agent_link(const struct hb_agent *agent, const struct hb_agent *owner, struct hb_link *link);

/* Free device memory, counting all processes. False when this ROCr or driver cannot tell. */
bool hb_agent_free_memory(const struct hb_agent *agent, size_t *bytes);

static inline enum hb_status hb_agent_fault(const struct hb_agent *agent)
{
    return atomic_load_explicit(&agent->fault, memory_order_relaxed);
}
