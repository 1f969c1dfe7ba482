/*
 * Copies, fills, and stream-ordered allocations and frees. Their arguments say which bytes they use, so it does not
 * matter whether the runtime moves those with a kernel, a copy engine or the CPU. Each is applied to the shadows as
 * its operation finishes, which keeps the shadows in the program's order.
 */
#pragma once

#include "checker/host/trail.h"

/* Rows of `width` bytes. */
struct shape {
    uint64_t width;
    uint64_t height;
    uint64_t depth;
};

/* One side of a transfer. */
struct region {
    struct allocation *allocation; /* NULL for memory that the checker does not follow, and for a fill's source */
    uint64_t offset;
    uint64_t pitch;
    uint64_t slice;
};

enum transfer_kind {
    TRANSFER_DATA,
    TRANSFER_FLAG, /* a stream's write of a value */
    TRANSFER_ALLOCATE,
    TRANSFER_FREE,
};

struct transfer {
    enum transfer_kind kind;
    struct region to;
    struct region from;
    struct shape shape;
    bool to_host;    /* the program can read the result */
    bool host_waits; /* for it, before the call returns */
};

/* The bytes from a region's first to its last; UINT64_MAX if that overflows. */
uint64_t region_span(const struct region *region, const struct shape *shape);

/* Gives an open operation a copy of the transfer, with references of its own. */
void transfer_attach(struct operation *operation, const struct transfer *transfer);
