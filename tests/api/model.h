/* Buffers of every kind of memory, operations on them, and the CPU's model of both, for random_calls.c. */
#pragma once

#include "suite.h"

enum {
    MODEL_DEVICES = 2
};

enum buffer_kind {
    BUFFER_DEVICE,
    BUFFER_POOL,
    BUFFER_GRAPH, /* a graph has allocated it */
    BUFFER_MANAGED,
    BUFFER_PINNED,
    BUFFER_PINNED_CACHED,
    BUFFER_REGISTERED,
    BUFFER_PAGEABLE,
    BUFFER_KINDS
};

struct buffer {
    enum buffer_kind kind;
    int device;
    uint8_t *address;
    uint8_t *in_kernels; /* its address there */
    unsigned reached_by; /* bit N: kernels of device N may use it */
    size_t size;
    uint8_t *model; /* what it holds when all the work that was queued on it has run, one call after the other */
};

static inline bool buffer_is_on_host(const struct buffer *buffer)
{
    return buffer->kind >= BUFFER_PINNED;
}

/* Its kind and size are set. */
void buffer_allocate_on_host(struct buffer *buffer);
/* Of any kind, by the call that names no stream. It leaves the model. */
void buffer_free(const struct buffer *buffer);

enum operation_kind {
    OPERATION_KERNEL,
    OPERATION_HOST_FUNCTION,
    OPERATION_COPY,
    OPERATION_PITCHED_COPY,
    OPERATION_FILL,
    OPERATION_FILL_WORDS,
};

/* A host function reads it when it runs, so it must outlive its work. */
struct operation {
    enum operation_kind kind;
    uint8_t *to, *from;
    uint8_t *model_to, *model_from;
    size_t width, height, to_pitch, from_pitch; /* in bytes */
    uint32_t salt;
};

static inline uint32_t random_below(uint32_t *random, size_t limit)
{
    return (uint32_t)(next_random(random) % limit);
}

/* One that a stream of `device` may do, from one buffer into another. */
struct operation operation_plan(uint32_t *random, int device, const struct buffer *to, const struct buffer *from);
/* One that sets all of a buffer that is not pageable. */
struct operation operation_plan_clearing(uint32_t *random, const struct buffer *buffer);
void operation_submit(struct operation *operation, hipStream_t stream);
void operation_model(const struct operation *operation);
