/* Sums a kernel's counts by source line, and sends them to hip-run. It needs report_lock(). */
#pragma once

#include "counters/occupancy.h"
#include "counters/table.h"

/* The launches of one kernel with one size of block and of shared memory, which therefore have one occupancy. */
struct variant {
    struct variant *next;
    const struct co_kernel *facts;
    const struct chip *chip;
    uint16_t block[3];
    struct isa_dispatch_shape shape;

    uint64_t all_launches;
    uint64_t sent_at; /* in nanoseconds */
    /* Since it was last sent. */
    uint64_t launches;
    struct table table;
};

void record_send(const struct variant *variant);
