/* The containers of signals that a GPU and a queue embed. signal.h has their functions. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct hb_agent;
struct hb_queue;
struct hb_signal;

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
