/*
 * Kernel launches. Every kind comes through here: launch_submit() checks the shape, and writes one block of arguments
 * and one packet, with no allocation and no system call.
 */
#pragma once

#include "ctx/launch/function.h"
#include "ctx/stream/order.h"

struct launch {
    struct function *function;
    dim3 blocks;    /* whole ones */
    dim3 block;     /* in threads */
    dim3 remainder; /* the threads of a last, partial block; 0 where `block` is */
    size_t shared_bytes;
    void **arguments;   /* a pointer to each; or else */
    const void *packed; /* all of them, laid out as the kernel wants them */
    size_t packed_size;
    void *printf_buffer; /* of a kernel built with -mprintf-kind=buffered; launch_submit() supplies it */
};

/*
 * A copy, for a function that is seldom called. While only its fields are used, and never its address or the whole,
 * the compiler keeps the caller's launch in registers, and drops the code for fields that this kind of launch leaves 0.
 */
static ALWAYS_INLINE struct launch launch_copy(const struct launch *launch)
{
    return (struct launch){
        launch->function,
        {launch->blocks.x, launch->blocks.y, launch->blocks.z},
        {launch->block.x, launch->block.y, launch->block.z},
        {launch->remainder.x, launch->remainder.y, launch->remainder.z},
        launch->shared_bytes,
        launch->arguments,
        launch->packed,
        launch->packed_size,
        launch->printf_buffer,
    };
}

/* Checks the launch and queues it. */
hipError_t launch_submit(struct stream *stream, const struct launch *launch);

/* The rest are the steps of launch_submit(), which cooperative grids and graphs take one by one. */

/* A bad packet would stop the queue for every stream on it, so all that the GPU would refuse is refused here. */
hipError_t launch_check(const struct launch *launch);

/*
 * Writes a checked launch's arguments into a block of `function->kernarg_size` bytes, and all of its packet but the
 * header. `queue` may be NULL unless the function has rare needs.
 */
void launch_write(const struct launch *launch, const struct hb_queue *queue, char *kernarg,
                  struct aql_dispatch *packet);

/* Lays out the explicit arguments alone, and leaves the padding between them as it is. */
void launch_write_explicit(const struct launch *launch, char *kernarg);

/* Gives an empty buffer for `printf_buffer` if the kernel needs one, or else NULL. */
COLD hipError_t launch_take_printf_buffer(const struct function *function, void **buffer);
/* Prints what the kernel, which has ended, left in the buffer, and takes that back. Accepts NULL. */
COLD void launch_print_buffer(const struct function *function, void *buffer);
