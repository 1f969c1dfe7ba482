/* Copies and fills as programs ask for them: checks the ranges, and picks a way. */
#pragma once

#include "ctx/copy/transfer.h"
#include "ctx/core/observer.h"

enum copy_wait {
    COPY_QUEUED,   /* waits only where pageable memory makes it */
    COPY_ASYNC,    /* and for a copy from the host to the host */
    COPY_BLOCKING, /* as hipMemcpy and hipMemset: waits unless only the device can see the result */
    COPY_SYNC,
};

struct box_copy {
    struct hb_pitched to, from;
    struct hb_extent extent;
    hipMemcpyKind kind;
};

/* Memory with slices of `rows` rows. A slice whose size overflows gets SIZE_MAX, which every check refuses. */
static inline struct hb_pitched pitched_of(const void *address, size_t pitch, size_t rows)
{
    size_t slice = 0;
    return (struct hb_pitched){(void *)address, pitch, __builtin_mul_overflow(pitch, rows, &slice) ? SIZE_MAX : slice};
}

/*
 * The addresses decide the direction. `kind` matters only where it calls memory the device's that no GPU reaches. That
 * is an error, unless the memory is pageable and the other side is not.
 */
hipError_t copy_range(struct stream *stream, void *to, const void *from, size_t size, hipMemcpyKind kind,
                      enum copy_wait wait);
hipError_t copy_box(struct stream *stream, const struct box_copy *box, enum copy_wait wait);
/* For a graph's node: pageable memory is read or written when the stream comes to the copy. */
hipError_t copy_box_in_turn(struct stream *stream, const struct box_copy *box);

/* The copy as observers are told of it. With no source it is a fill. */
struct effect copy_effect(const struct box_copy *box, enum copy_wait wait);

struct copy_facts {
    struct device *owner; /* of the source, or else of the destination; NULL if both are on the host */
    hb_agent_set users;   /* the GPUs that map all of it that is device memory */
};

/* Checks a copy as copy_box() would. */
hipError_t copy_inspect(const struct box_copy *box, struct copy_facts *facts);

/* `pattern` is four bytes that repeat from the start of each row. */
hipError_t fill_range(struct stream *stream, void *to, uint32_t pattern, size_t size, enum copy_wait wait);
hipError_t fill_box(struct stream *stream, struct hb_pitched to, uint32_t pattern, struct hb_extent extent,
                    enum copy_wait wait);
