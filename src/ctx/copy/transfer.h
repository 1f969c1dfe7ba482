/* Copies and fills that a GPU can do by itself, on a kernel or a DMA engine, in a stream's order. */
#pragma once

#include "ctx/stream/order.h"
#include "hsa_backend/blit.h"

/* One side of a copy. */
struct place {
    struct hb_pitched gpu; /* `address` is NULL for pageable memory */
    char *host;            /* NULL for device memory */
    struct device *owner;  /* NULL for host memory */
    hb_agent_set users;    /* the GPUs that map it */
};

static inline bool place_is_packed(const struct place *place, struct hb_extent extent)
{
    return (extent.height == 1 || place->gpu.pitch == extent.width) &&
           (extent.depth == 1 || place->gpu.slice == extent.width * extent.height);
}

/* The same place, `x` bytes, `y` rows and `z` slices on. */
struct place place_at(const struct place *place, size_t x, size_t y, size_t z);

/* A device that maps a place in device memory: its owner, unless hipMemSetAccess() has left that one out. */
struct device *place_device(const struct place *place);

COLD hipError_t transfer_load_kernels(struct device *device);

/* Loads our copy and fill kernels on first use. hipErrorNoBinaryForGpu, unlogged, on a GPU for which we have none. */
static ALWAYS_INLINE hipError_t transfer_prepare(struct device *device)
{
    return likely(hb_blit_is_loaded(device->agent)) ? hipSuccess : transfer_load_kernels(device);
}

/* As stream_begin(), for one of those kernels. */
static ALWAYS_INLINE hipError_t transfer_begin(struct stream *stream, struct hb_queue **out)
{
    hipError_t error = transfer_prepare(stream->device);
    return error == hipSuccess ? stream_begin(stream, out) : error;
}

/* Queues a copy. Some GPU must map both places, and the extent must not be empty. */
hipError_t transfer_copy(struct stream *stream, const struct place *to, const struct place *from,
                         const struct hb_extent *extent);

/* These two give hipErrorNoBinaryForGpu, unlogged, on a GPU for which we have no kernels. */
hipError_t transfer_fill(struct stream *stream, const struct place *to, uint32_t pattern,
                         const struct hb_extent *extent);
/* Reads the `size` bytes at `host`, at most HB_BLIT_INLINE_MAX, before it returns. */
hipError_t transfer_inline(struct stream *stream, const struct place *to, const void *host, size_t size);
