/*
 * Copies, fills, and stream-ordered allocations and frees. Their arguments say which bytes they use, so it does not
 * matter whether the runtime moves those with a kernel, a copy engine or the CPU. Each is applied to the shadows as
 * soon as all that comes before it is known to have finished, which keeps the shadows in the program's order.
 */
#pragma once

#include "checker/report.h"

/* Rows of `width` bytes. */
struct shape {
    uint64_t width;
    uint64_t height;
    uint64_t depth;
};

/* One side of a transfer. */
struct region {
    uint64_t address; /* 0 where the transfer has no such side */
    uint64_t pitch;
    uint64_t slice_pitch;
    struct allocation *allocation; /* NULL for memory that we do not follow */
};

enum transfer_kind {
    TRANSFER_DATA,
    TRANSFER_ALLOCATE,
    TRANSFER_FREE,
};

struct transfer {
    struct transfer *next;
    enum transfer_kind kind;
    struct operation *operation;
    struct region to;
    struct region from;
    struct shape shape;
    struct host_site site;
};

/* The bytes from a region's first to its last; UINT64_MAX if that overflows. */
uint64_t region_span(const struct region *region, const struct shape *shape);

/* Takes a copy, and references of its own. */
void transfer_enqueue(const struct transfer *transfer);

/* All the work in `clock` has finished. */
void work_finished(const struct clock *clock);
void operation_finished(const struct operation *operation);
