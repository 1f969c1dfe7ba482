/* Kernel launches: one block of arguments and one packet, with no allocation and no system call. */
#pragma once

#include "ctx/launch/function.h"
#include "ctx/stream/stream.h"

struct launch {
    struct function *function;
    dim3 blocks;    /* whole ones */
    dim3 block;     /* in threads */
    dim3 remainder; /* the threads of a last, partial block */
    size_t shared_bytes;
    void **arguments;   /* a pointer to each; or else */
    const void *packed; /* all of them, laid out as the kernel wants them */
    size_t packed_size;
    void *printf_buffer; /* launch_submit() supplies it where `function->buffers_printf` */
};

/* Fills in what a launch needs to know of a new function. */
hipError_t launch_plan(struct function *function);

/* A bad packet would stop the queue for every stream on it, so all that the GPU would refuse is refused here. */
hipError_t launch_check(const struct launch *launch);

/*
 * Writes a checked launch's arguments to `function->kernarg_size` bytes, and its shape. Gives where the arguments
 * begin. Some hidden ones name `queue`.
 */
void *launch_write(const struct launch *launch, struct hb_queue *queue, void *kernarg, struct hb_dispatch *dispatch);

/* Lays the explicit arguments out, and leaves the padding between them alone. */
void launch_write_explicit(const struct function *function, void *const *values, char *kernarg);

/* Checks and queues it. */
hipError_t launch_submit(struct stream *stream, const struct launch *launch);
