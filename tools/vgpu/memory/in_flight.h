/*
 * Stores at their latest (rule 20). On a chip, a store that its wave has not waited for may arrive after the wave's
 * next write or barrier. Here each store reaches the L2 at once, and the bytes that it replaced are kept. If the wave
 * has overtaken the store in that way, the first instruction of another wave to load those bytes gets the old ones.
 * The store has arrived after that, so a wave that polls is only delayed.
 *
 * A line keeps its latest store alone, and lines displace each other. Either only makes a store arrive sooner.
 * Like the caches, this has no lock.
 */
#pragma once

#include "memory/cache.h"

/* A workgroup as the maker of stores, which outlive it. */
struct writer {
    struct isa_stores stores;
    bool keeps_order; /* Its own waves never see one of its stores late. */
    uint32_t references;
};

struct writer *writer_create(bool keeps_order);
void writer_release(struct writer *writer);

/* These act for the instruction that `writer` or `reader` runs now, on bytes within one line. */

/* Call it before the bytes change. A write that is not `posted` arrives at once. */
void in_flight_write(struct gpu *gpu, uint32_t die, struct writer *writer, const uint8_t *host, size_t size,
                     bool posted);
/* Puts back, in `bytes`, those whose store has not arrived. Returns whether that changed any. */
bool in_flight_read(struct gpu *gpu, const struct writer *reader, const uint8_t *host, size_t size, uint8_t *bytes);

/* Makes every store of the GPU arrive. */
void in_flight_land(struct gpu *gpu);
