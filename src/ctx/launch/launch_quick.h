/*
 * The path of nearly every launch. It is inline so that each entry point gets a copy fitted to its own parameters, and
 * it declines whatever is out of the ordinary, errors too: launch_submit() then takes the launch from the start.
 */
#pragma once

#include <string.h>

#include "ctx/launch/launch.h"
#include "ctx/stream/order.h"

enum {
    LAUNCH_CLEAR_STEP = 64
};

_Static_assert(offsetof(struct function, kernel_object) - offsetof(struct function, private_size) ==
                   offsetof(struct aql_dispatch, kernel_object) - offsetof(struct aql_dispatch, private_size),
               "one copy moves them");

typedef uint32_t launch_word __attribute__((may_alias, aligned(1)));
typedef uint64_t launch_long __attribute__((may_alias, aligned(1)));

/* The hidden arguments that open the block of code object version 5, which compiled code finds by fixed offsets. */
struct launch_geometry {
    uint32_t blocks[3];
    uint16_t block[3];
    uint16_t remainder[3];
    char others[40];
    uint16_t dimensions;
};

/* `from` is less than `to`, and both are multiples of LAUNCH_CLEAR_STEP. */
static ALWAYS_INLINE void launch_clear(char *kernarg, size_t from, size_t to)
{
    typedef uint64_t words __attribute__((vector_size(16), may_alias));
    do {
        /* Volatile, or the compiler calls memset(), which costs more than these few stores. */
        volatile words *line = (volatile words *)(kernarg + from);
#pragma GCC unroll 4
        for (size_t i = 0; i < LAUNCH_CLEAR_STEP / sizeof(words); i++)
            line[i] = (words){0};
        from += LAUNCH_CLEAR_STEP;
    } while (from < to);
}

/* Those that need no queue. The rest of the hidden block is zero already. */
static ALWAYS_INLINE void launch_write_hidden(const struct launch *launch, char *kernarg)
{
    const struct function *function = launch->function;
    if (function->geometry_offset >= 0) {
        struct launch_geometry *geometry = (struct launch_geometry *)(kernarg + function->geometry_offset);
        geometry->blocks[0] = launch->blocks.x;
        geometry->blocks[1] = launch->blocks.y;
        geometry->blocks[2] = launch->blocks.z;
        geometry->block[0] = (uint16_t)launch->block.x;
        geometry->block[1] = (uint16_t)launch->block.y;
        geometry->block[2] = (uint16_t)launch->block.z;
        geometry->remainder[0] = (uint16_t)launch->remainder.x;
        geometry->remainder[1] = (uint16_t)launch->remainder.y;
        geometry->remainder[2] = (uint16_t)launch->remainder.z;
        geometry->dimensions = AQL_DIMENSIONS;
    }
    for (unsigned i = 0; unlikely(i < function->service_count); i++)
        memcpy(kernarg + function->services[i].offset, (const void *)&function->services[i].address, sizeof(void *));
}

/* For a kernel whose arguments all have 4 or 8 bytes. */
static ALWAYS_INLINE void launch_write_words(const struct function *function, void *const *values, char *kernarg)
{
    const struct co_argument *arguments = function->arguments;
    size_t i = function->argument_count;
    do {
        i--;
        if (likely(arguments[i].size == 8))
            *(volatile launch_long *)(kernarg + arguments[i].offset) = *(const launch_long *)values[i];
        else
            *(volatile launch_word *)(kernarg + arguments[i].offset) = *(const launch_word *)values[i];
    } while (i);
}

/* From the end down, in steps that may overlap. A call of memcpy() would cost its caller every register. */
static ALWAYS_INLINE void launch_write_packed(char *kernarg, const char *packed, size_t size)
{
    typedef uint64_t words __attribute__((vector_size(16), may_alias, aligned(1)));
    if (unlikely(size < sizeof(words))) {
        for (; size >= sizeof(launch_word); size -= sizeof(launch_word))
            *(volatile launch_word *)(kernarg + size - sizeof(launch_word)) =
                *(const launch_word *)(packed + size - sizeof(launch_word));
        while (size--)
            ((volatile char *)kernarg)[size] = packed[size];
        return;
    }
    *(volatile words *)kernarg = *(const words *)packed;
    for (; size > sizeof(words); size -= sizeof(words))
        *(volatile words *)(kernarg + size - sizeof(words)) = *(const words *)(packed + size - sizeof(words));
}

static ALWAYS_INLINE void launch_write_arguments(const struct launch *launch, struct hb_queue *queue, char *kernarg)
{
    const struct function *function = launch->function;
    if (function->bare) {
        if (launch->packed)
            launch_write_packed(kernarg, launch->packed, function->explicit_size);
        else
            launch_write_words(function, launch->arguments, kernarg);
        return;
    }
    if (function->hidden_end) {
        launch_clear(kernarg, function->hidden_start, function->hidden_end);
        launch_write_hidden(launch, kernarg);
    }
    if (launch->packed)
        launch_write_packed(kernarg, launch->packed, function->explicit_size);
    else if (function->only_words)
        launch_write_words(function, launch->arguments, kernarg);
    else
        launch_write_explicit(function, launch->arguments, kernarg);
    hb_queue_flush_kernarg(queue);
}

/*
 * Fills in a packet, but for its header, kernel and arguments. False unless the grid has 1 to 2^31 threads in x and
 * 1 to 2^16 in y and z, and the block and its shared memory are within the function's limits.
 */
static ALWAYS_INLINE bool launch_write_packet(const struct launch *launch, struct aql_dispatch *slot)
{
    /* Volatile, or the compiler gathers the fields into vectors, which takes more instructions than it saves. */
    volatile struct aql_dispatch *packet = slot;
    const struct function *function = launch->function;
    dim3 block = launch->block;

    uint64_t threads = (uint64_t)launch->blocks.x * block.x + launch->remainder.x;
    packet->grid[0] = (uint32_t)threads;
    uint64_t high_bits = (threads - 1) >> 15;
    /* Or the compiler keeps all three products to the end, for which it has no registers. */
    __asm__ volatile("" : "+r"(high_bits));
    threads = (uint64_t)launch->blocks.y * block.y + launch->remainder.y;
    packet->grid[1] = (uint32_t)threads;
    high_bits |= threads - 1;
    threads = (uint64_t)launch->blocks.z * block.z + launch->remainder.z;
    packet->grid[2] = (uint32_t)threads;
    high_bits |= threads - 1;

    packet->block[0] = (uint16_t)block.x;
    packet->block[1] = (uint16_t)block.y;
    *(volatile launch_word *)&packet->block[2] = block.z; /* and zero in the reserved half */
    /* With the first product below 2^16, the second cannot wrap round. */
    uint64_t plane = (uint64_t)block.x * block.y;
    if (unlikely((high_bits | plane) >> 16 || plane * block.z - 1 >= function->quick_block_size))
        return false;

    if (launch->shared_bytes) {
        if (unlikely(launch->shared_bytes > function->max_shared_bytes))
            return false;
        slot->group_size = function->group_size + (uint32_t)launch->shared_bytes;
    }
    slot->reserved1 = 0;
    slot->completion = 0;
    return true;
}

static ALWAYS_INLINE bool launch_has_all_arguments(const struct launch *launch)
{
    const struct function *function = launch->function;
    return launch->packed ? launch->packed_size >= function->explicit_size
                          : likely(launch->arguments) || !function->argument_count;
}

/* The queue is locked and quick, and the launch has all its arguments. False, with nothing done, unless it is queued.
 */
static ALWAYS_INLINE bool launch_into(struct hb_queue *queue, const struct launch *launch)
{
    /* The slot is ours to scribble on, whether or not we then take it. */
    struct aql_dispatch *packet = hb_queue_peek_packet(queue, &launch->function->private_size);
    if (unlikely(!launch_write_packet(launch, packet)))
        return false;
    char *kernarg = hb_queue_try_kernarg(queue, launch->function->kernarg_size);
    if (unlikely(!kernarg))
        return false;
    packet->kernarg = kernarg;
    launch_write_arguments(launch, queue, kernarg);

    uint64_t index = hb_queue_take_packet(queue);
    hb_queue_publish_dispatch(queue, packet);
    hb_queue_ring(queue, index);
    return true;
}

/* The same, for a stream that may have an open run. */
static ALWAYS_INLINE bool launch_quickly(struct stream *stream, const struct launch *launch)
{
    struct hb_queue *queue = likely(launch_has_all_arguments(launch)) ? stream_try_begin(stream) : NULL;
    if (unlikely(!queue))
        return false;
    if (unlikely(!launch_into(queue, launch))) {
        stream_end(queue);
        return false;
    }
    stream_end(queue);
    return true;
}
