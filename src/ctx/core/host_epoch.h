/*
 * Once the host has seen work finish, every later kernel must see what that work and the host wrote, even a kernel that
 * joins an open run. Such waits count up `host_epoch`, and a queue's next dispatch acquires when the count has moved.
 *
 * The end of a marker usually needs no count, which keeps waiting threads off each other's cache lines: the marker has
 * itself acquired, for its whole GPU and after all that it followed. That is enough until the process has memory that a
 * GPU caches and others write, or orders one GPU's work behind another's. From then on every wait counts.
 */
#pragma once

#include "hsa_backend/signal.h"

extern _Atomic uint64_t host_epoch;
extern _Atomic bool host_epoch_counts_markers;

static inline void host_epoch_count_markers(void)
{
    if (!atomic_load_explicit(&host_epoch_counts_markers, memory_order_relaxed))
        atomic_store_explicit(&host_epoch_counts_markers, true, memory_order_relaxed);
}

/* The host has seen that `signal` is done. */
static ALWAYS_INLINE void host_epoch_note_done(const struct hb_signal *signal)
{
    if (!signal->pool->queue || atomic_load_explicit(&host_epoch_counts_markers, memory_order_relaxed))
        atomic_fetch_add_explicit(&host_epoch, 1, memory_order_relaxed);
}
