/*
 * Pooled HSA signals. Each use goes from 1 to 0 once, after a system-scope release of the work that it stands for.
 *
 * A signal at 0 is not free: a barrier or an SDMA poll that has not looked yet would hang if it went back to 1. So
 * whoever may still read it holds a reference, packets included, and the last one returns it to its pool.
 */
#pragma once

#include <stdbool.h>

#include "hsa_backend/agent.h"

enum {
    HB_SIGNAL_HOLDS = 8
};

struct hb_queue;

struct hb_signal {
    _Alignas(CACHE_LINE) uint64_t handle; /* hsa_signal_t */
    const _Atomic int64_t *value;
    atomic_uint references;
    atomic_uint sleeper; /* 0, or 1 while a thread sleeps in ROCr, or 2 when others wait for that thread */
    bool interrupts;
    bool latched;      /* waits, directly or not, for host code that may itself wait for later work */
    uint8_t dma_rings; /* for a DMA copy, a bit for each ring that it may be on; otherwise 0 */
    struct hb_signal_pool *pool;
    struct hb_signal *next; /* in a pool, or in flight */
    uint64_t position;      /* grows along its line: see hb_signal_line() */
    _Atomic uint64_t time;  /* 0 until hb_signal_elapsed() has converted it */

    /* Signals that the GPU reads on the way to this one. Guarded by the lock of its in-flight list. */
    unsigned hold_count;
    struct hb_signal *holds[HB_SIGNAL_HOLDS];
};

enum hb_wait {
    HB_WAIT_AUTO, /* stay awake for a while, then nap; it asks for no interrupt */
    HB_WAIT_SPIN,
    HB_WAIT_YIELD,
    HB_WAIT_SLEEP, /* at once; later signals of the same pool raise an interrupt */
};

#define HB_FOREVER UINT64_MAX

/* A signal at 1 with one reference, or NULL. */
struct hb_signal *hb_signal_take(struct hb_signal_pool *pool);
void hb_signal_recycle(struct hb_signal *signal);

/* A signal that the host completes, with hb_signal_complete(), before it drops its reference. NULL on failure. */
struct hb_signal *hb_signal_take_latch(struct hb_agent *agent);
void hb_signal_complete(struct hb_signal *signal);

/* Gives the GPU's fault if it is lost, or HB_TIMEOUT once clock_now() passes `deadline`. Logs neither. */
enum hb_status hb_signal_wait(struct hb_signal *signal, enum hb_wait how, uint64_t deadline);

/* Seconds from one completed marker to another of the same GPU. */
enum hb_status hb_signal_elapsed(struct hb_signal *from, struct hb_signal *to, double *seconds);

static inline bool hb_signal_done(const struct hb_signal *signal)
{
    /* Pairs with the release of whoever completes it. */
    return atomic_load_explicit(signal->value, memory_order_acquire) <= 0;
}

/* Signals of one line complete in the order of their `position`: a queue's markers, or a DMA ring's copies. */
static inline const void *hb_signal_line(const struct hb_signal *signal)
{
    return signal->pool->queue || signal->dma_rings ? (const char *)signal->pool + signal->dma_rings
                                                    : (const void *)signal;
}

static inline struct hb_signal *hb_signal_retain(struct hb_signal *signal)
{
    if (signal)
        atomic_fetch_add_explicit(&signal->references, 1, memory_order_relaxed);
    return signal;
}

static inline void hb_signal_release(struct hb_signal *signal)
{
    if (signal && atomic_fetch_sub_explicit(&signal->references, 1, memory_order_acq_rel) == 1)
        hb_signal_recycle(signal);
}

void hb_inflight_add(struct hb_inflight *list, struct hb_signal *signal);
/* Lets go of the completed signals at the front, and of what they hold. */
void hb_inflight_retire(struct hb_inflight *list);
/* Completes all the signals from the host, because their GPU never will. */
void hb_inflight_abandon(struct hb_inflight *list);

/* Makes an hsa_signal_t, at 0, that kernels add to when they want the host's attention. It is never destroyed. */
enum hb_status hb_doorbell_create(uint64_t *doorbell);
/* For one thread. Sleeps until the value is no longer `seen`, and gives it. */
int64_t hb_doorbell_wait(uint64_t doorbell, int64_t seen);
