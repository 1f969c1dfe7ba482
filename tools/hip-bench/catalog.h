/* The rows of hip-bench: what each is called, and how it is measured. The modules hold the work itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct row {
    const char *name;
    const char *title;
    const char *unit;   /* of a row that is one figure; NULL for a row of calls */
    unsigned settle_ms; /* for a call that waits for the GPU: how long the GPU gets to finish each submission */
    unsigned packets;   /* for a call that queues many: about how many */
    bool time_only;     /* too long to single-step */
};

extern const struct row catalog[];
extern const size_t catalog_size;

/* The two figures that every module has. */
#define ROW_START_CPU "start-cpu"
#define ROW_START_MEMORY "start-memory"
