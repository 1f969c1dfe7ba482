/*
 * Releases that have to follow work on a GPU, for calls that must not wait for that GPU: its kernel may be waiting for
 * the calling thread. The object is gone for the program at once, and a later call releases it.
 */
#pragma once

#include "ctx/device.h"

/* How long a release that cannot be put off waits for GPUs other than the owner. AMD's runtime does not wait at all. */
#define DEFERRED_GRACE SECOND

struct deferral {
    struct device *owner;
    hb_agent_set users;             /* the GPUs whose work so far may use the object */
    bool frees_memory;              /* a shortage may then cut the wait short */
    void (*release)(void *payload); /* is called with no lock held */
};

/* Calls `release` with a copy of `payload`: now if the users are idle, and otherwise once their present work is done.
 */
void deferred_release(const struct deferral *deferral, void *payload, size_t size);

/* Makes the releases whose work is done. A module's runs its destructors, so no kernel may be waiting for the caller.
 */
void deferred_collect(void);

/* For want of memory: frees all that was put off, after DEFERRED_GRACE at most. False if there was none. */
bool deferred_reclaim_memory(void);

/* For a reset: makes all releases of an idle device's objects. */
void deferred_flush(struct device *owner);
