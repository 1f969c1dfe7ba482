/*
 * Releases that have to follow work on a GPU, for calls that must not wait for that GPU: its kernel may be waiting for
 * the calling thread. The object is gone for the program at once, and a later call releases it.
 */
#pragma once

#include "ctx/core/device.h"

/* How long a call waits for the work of other GPUs where a release cannot simply be put off. */
#define DEFERRED_GRACE SECOND

/* The `device_bytes` of a release whose memory an earlier one has counted. It is not 0, so that both are made. */
#define DEFERRED_COUNTED 1

struct deferral {
    struct device *owner;
    hb_agent_set users;             /* the GPUs whose work so far may use the object */
    void (*release)(void *payload); /* is called with no lock held */
    size_t device_bytes;            /* the most of the owner's memory that can be had after the release */
    const void *source;             /* the pool or arena that the memory goes back to, or NULL */
    bool runs_kernels;              /* the release waits for an idle owner, or its kernels might be blocked */
};

/* Calls `release` with a copy of `payload`: now if the users are idle, or else once their present work is done. */
void deferred_release(const struct deferral *deferral, void *payload, size_t size);
/* The same once `signal`, which may be NULL, is done. It is of a stream of `device`, and `users` plays no part. */
void deferred_release_after(struct device *device, struct hb_signal *signal, const struct deferral *deferral,
                            void *payload, size_t size);

/* Makes the releases whose work is done. */
void deferred_collect(void);

/*
 * For a device that lacks so many bytes. If the releases to come would give it those, makes them after DEFERRED_GRACE
 * at most, and gives true. AMD's runtime would have made them at once.
 */
bool deferred_reclaim(const struct device *device, size_t missing);

/* Makes the releases of `owner` that free at least `least_bytes` each, after DEFERRED_GRACE at most. 0 takes all. */
void deferred_flush(const struct device *owner, size_t least_bytes);
/* The same for the releases of one source, which is only compared. Gives whether there were any. */
bool deferred_flush_source(const void *source);
