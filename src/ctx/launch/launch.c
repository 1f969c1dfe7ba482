#include "ctx/launch/launch.h"

#include <string.h>

#include "ctx/launch/printf.h"
#include "ctx/stream/wait.h"

#define PRINTF_BUFFER_SIZE (4 * MIB)

enum flaw {
    FLAWLESS,
    FLAW_BLOCK,
    FLAW_GRID,
    FLAW_BLOCK_COUNT,
    FLAW_SHARED_MEMORY,
    FLAW_ARGUMENTS,
};

static ALWAYS_INLINE uint64_t threads(uint32_t blocks, uint32_t block, uint32_t remainder)
{
    return (uint64_t)blocks * block + remainder;
}

static ALWAYS_INLINE bool block_exceeds(const struct launch *launch, uint64_t limit)
{
    uint64_t plane = (uint64_t)launch->block.x * launch->block.y;
    return plane > limit || plane * launch->block.z > limit;
}

static ALWAYS_INLINE enum flaw find_flaw(const struct launch *launch)
{
    const struct function *function = launch->function;
    dim3 blocks = launch->blocks;
    dim3 remainder = launch->remainder;

    if (unlikely(threads(blocks.x, launch->block.x, remainder.x) - 1 >= UINT32_MAX ||
                 threads(blocks.y, launch->block.y, remainder.y) - 1 >= UINT32_MAX ||
                 threads(blocks.z, launch->block.z, remainder.z) - 1 >= UINT32_MAX))
        return FLAW_GRID;
    if (unlikely(blocks.y + (remainder.y != 0) > function->max_blocks_yz ||
                 blocks.z + (remainder.z != 0) > function->max_blocks_yz))
        return FLAW_BLOCK_COUNT;
    if (unlikely(block_exceeds(launch, function->max_block_size)))
        return FLAW_BLOCK;
    if (unlikely(launch->shared_bytes > function->max_shared_bytes))
        return FLAW_SHARED_MEMORY;
    return likely(launch->arguments) || launch->packed || !function->kernel->argument_count ? FLAWLESS : FLAW_ARGUMENTS;
}

COLD static hipError_t report_flaw(enum flaw flaw, struct launch launch)
{
    const struct function *function = launch.function;
    dim3 blocks = launch.blocks;
    dim3 block = launch.block;
    const char *name = function->kernel->name;
    uint32_t device_limit = function->device->agent->info.max_block_size;

    /* A block that no kernel could have is the first thing to name, whichever check it tripped. */
    if (!block.x || !block.y || !block.z || block_exceeds(&launch, device_limit))
        return error_report(hipErrorInvalidConfiguration,
                            "cannot launch %s: a block has 1 to %u threads, not %u by %u by %u", name, device_limit,
                            block.x, block.y, block.z);
    switch (flaw) {
    case FLAW_GRID:
        return error_report(hipErrorInvalidConfiguration,
                            "cannot launch %s: a grid has 1 to 2^32 - 1 threads in each dimension, not %u by %u by %u "
                            "blocks of %u by %u by %u",
                            name, blocks.x, blocks.y, blocks.z, block.x, block.y, block.z);
    case FLAW_BLOCK_COUNT:
        return error_report(hipErrorInvalidConfiguration,
                            "cannot launch %s: on this GPU a grid has at most %u blocks in y and in z, not %u and %u",
                            name, function->max_blocks_yz, blocks.y, blocks.z);
    case FLAW_BLOCK:
        return error_report(hipErrorLaunchFailure,
                            "cannot launch %s: its launch bounds allow %u threads, not %u by %u by %u", name,
                            function->max_block_size, block.x, block.y, block.z);
    case FLAW_SHARED_MEMORY:
        return error_report(hipErrorInvalidValue,
                            "cannot launch %s: it may add %zu bytes of shared memory to its own %u, not %zu", name,
                            function->max_shared_bytes, function->group_size, launch.shared_bytes);
    default:
        return error_report(hipErrorInvalidValue, "cannot launch %s: it has %u arguments, and none were given", name,
                            function->kernel->argument_count);
    }
}

hipError_t launch_check(const struct launch *launch)
{
    enum flaw flaw = find_flaw(launch);
    return likely(flaw == FLAWLESS) ? hipSuccess : never_success(report_flaw(flaw, launch_copy(launch)));
}

/* Sixteen bytes at any address. */
typedef uint64_t chunk __attribute__((vector_size(16), may_alias, aligned(1)));

/* For the few bytes of an argument, a call of memcpy() would cost more than the copy. */
static ALWAYS_INLINE void copy_bytes(char *to, const char *from, size_t size)
{
    if (size >= 2 * sizeof(chunk)) {
        /* The last step may overlap the one before. */
        size_t last = size - 2 * sizeof(chunk);
        for (size_t done = 0; done < last; done += 2 * sizeof(chunk)) {
            *(chunk *)(to + done) = *(const chunk *)(from + done);
            *(chunk *)(to + done + sizeof(chunk)) = *(const chunk *)(from + done + sizeof(chunk));
        }
        memcpy(to + last, from + last, 2 * sizeof(chunk));
    } else if (size >= sizeof(chunk)) {
        memcpy(to, from, sizeof(chunk));
        memcpy(to + size - sizeof(chunk), from + size - sizeof(chunk), sizeof(chunk));
    } else if (size >= sizeof(uint64_t)) {
        memcpy(to, from, sizeof(uint64_t));
        memcpy(to + size - sizeof(uint64_t), from + size - sizeof(uint64_t), sizeof(uint64_t));
    } else {
        /* Volatile, or the compiler makes this loop a call of memcpy(). */
        while (size--)
            ((volatile char *)to)[size] = from[size];
    }
}

void launch_write_explicit(const struct launch *launch, char *kernarg)
{
    const struct function *function = launch->function;
    if (launch->packed) {
        /* The program may give fewer bytes than the kernel takes, and the rest is then zero. */
        size_t size = function->kernel->explicit_size;
        for (; unlikely(size > launch->packed_size); size--)
            ((volatile char *)kernarg)[size - 1] = 0;
        copy_bytes(kernarg, launch->packed, size);
        return;
    }
    void *const *values = launch->arguments;
    const struct argument_move *of_4 = function->moves_of_4;
    for (const struct argument_move *move = function->moves; move != of_4; move++)
        memcpy(kernarg + move->offset, values[move->index], sizeof(uint64_t));
    const struct argument_move *others = function->other_moves;
    for (const struct argument_move *move = of_4; move != others; move++)
        memcpy(kernarg + move->offset, values[move->index], sizeof(uint32_t));
    for (const struct argument_move *move = others; move != function->moves_end; move++)
        copy_bytes(kernarg + move->offset, values[move->index], move->size);
}

static ALWAYS_INLINE void write_hidden_v5(const struct launch *launch, struct hidden_v5 *hidden)
{
    const struct function *function = launch->function;
    hidden->blocks[0] = launch->blocks.x;
    hidden->blocks[1] = launch->blocks.y;
    hidden->blocks[2] = launch->blocks.z;
    hidden->block[0] = (uint16_t)launch->block.x;
    hidden->block[1] = (uint16_t)launch->block.y;
    hidden->block[2] = (uint16_t)launch->block.z;
    hidden->remainder[0] = (uint16_t)launch->remainder.x;
    hidden->remainder[1] = (uint16_t)launch->remainder.y;
    hidden->remainder[2] = (uint16_t)launch->remainder.z;
    memset(hidden->zeros, 0, sizeof(hidden->zeros));
    if (likely(function->hidden_layout == HIDDEN_V5_SHAPE)) {
        memcpy(&hidden->dimensions, function->constants, sizeof(hidden->dimensions));
        return;
    }
    memcpy(hidden->constants, function->constants, sizeof(hidden->constants));
    hidden->shared_bytes = (uint32_t)launch->shared_bytes & function->shared_bytes_mask;
}

static uint32_t dimension(dim3 size, unsigned axis)
{
    return (const uint32_t[]){size.x, size.y, size.z}[axis];
}

static void write_other_hidden(const struct launch *launch, const struct hb_queue *queue, enum co_hidden which,
                               char *to)
{
    uint64_t value = 0;
    size_t size = sizeof(uint32_t);
    switch (which) {
    case CO_HIDDEN_BLOCK_COUNT_X:
    case CO_HIDDEN_BLOCK_COUNT_Y:
    case CO_HIDDEN_BLOCK_COUNT_Z:
        value = dimension(launch->blocks, which - CO_HIDDEN_BLOCK_COUNT_X);
        break;
    case CO_HIDDEN_GROUP_SIZE_X:
    case CO_HIDDEN_GROUP_SIZE_Y:
    case CO_HIDDEN_GROUP_SIZE_Z:
        value = dimension(launch->block, which - CO_HIDDEN_GROUP_SIZE_X);
        size = sizeof(uint16_t);
        break;
    case CO_HIDDEN_REMAINDER_X:
    case CO_HIDDEN_REMAINDER_Y:
    case CO_HIDDEN_REMAINDER_Z:
        value = dimension(launch->remainder, which - CO_HIDDEN_REMAINDER_X);
        size = sizeof(uint16_t);
        break;
    case CO_HIDDEN_GRID_DIMS:
        value = AQL_DIMENSIONS;
        size = sizeof(uint16_t);
        break;
    case CO_HIDDEN_DYNAMIC_LDS_SIZE:
        value = launch->shared_bytes;
        break;
    case CO_HIDDEN_HOSTCALL_BUFFER:
    case CO_HIDDEN_HEAP:
        value = (uintptr_t)(which == CO_HIDDEN_HEAP ? launch->function->heap : launch->function->hostcall_buffer);
        size = sizeof(value);
        break;
    case CO_HIDDEN_PRIVATE_BASE:
    case CO_HIDDEN_SHARED_BASE:
        value = hb_queue_aperture(queue, which == CO_HIDDEN_SHARED_BASE);
        break;
    case CO_HIDDEN_QUEUE:
        value = (uintptr_t)queue->ring;
        size = sizeof(value);
        break;
    case CO_HIDDEN_PRINTF_BUFFER:
        value = (uintptr_t)launch->printf_buffer;
        size = sizeof(value);
        break;
    default:
        return;
    }
    memcpy(to, &value, size);
}

COLD static void meet_rare_needs(struct launch launch, const struct hb_queue *queue, char *kernarg,
                                 struct aql_dispatch *packet)
{
    const struct function *function = launch.function;
    const struct co_kernel *kernel = function->kernel;
    if (kernel->kernarg_size > function->hidden_end)
        memset(kernarg + function->hidden_end, 0, kernel->kernarg_size - function->hidden_end);
    for (uint32_t mask = function->other_hidden; mask; mask &= mask - 1) {
        enum co_hidden which = __builtin_ctz(mask);
        write_other_hidden(&launch, queue, which, kernarg + kernel->hidden_offset[which]);
    }
    if (kernel->dynamic_stack)
        packet->private_size = (uint32_t)max_u64(function->private_size, function->device->limits[hipLimitStackSize]);
}

void launch_write(const struct launch *launch, const struct hb_queue *queue, char *kernarg, struct aql_dispatch *packet)
{
    const struct function *function = launch->function;
    dim3 blocks = launch->blocks;
    dim3 block = launch->block;
    dim3 remainder = launch->remainder;

    kernarg += -(uintptr_t)kernarg & function->misalignment;
    struct hb_dispatch dispatch = {
        .kernel_object = function->kernel_object,
        .grid = {(uint32_t)threads(blocks.x, block.x, remainder.x), (uint32_t)threads(blocks.y, block.y, remainder.y),
                 (uint32_t)threads(blocks.z, block.z, remainder.z)},
        .block = {(uint16_t)block.x, (uint16_t)block.y, (uint16_t)block.z},
        .private_size = function->private_size,
        .group_size = function->group_size + (uint32_t)launch->shared_bytes,
    };
    hb_dispatch_write(packet, &dispatch, kernarg);

    if (function->hidden_layout >= HIDDEN_V5)
        write_hidden_v5(launch, (struct hidden_v5 *)(kernarg + function->hidden_start));
    else if (function->hidden_layout == HIDDEN_SHORT)
        memcpy(kernarg + function->hidden_start, function->constants, sizeof(function->constants));
    if (unlikely(function->has_rare_needs))
        meet_rare_needs(launch_copy(launch), queue, kernarg, packet);
    launch_write_explicit(launch, kernarg);
}

static ALWAYS_INLINE hipError_t enqueue(struct stream *stream, const struct launch *launch)
{
    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (unlikely(error != hipSuccess))
        return error;

    char *kernarg = hb_queue_kernarg(queue, launch->function->kernarg_size);
    if (likely(kernarg)) {
        struct aql_dispatch *packet = hb_queue_take_dispatch(queue, launch->function->kernel_object);
        launch_write(launch, queue, kernarg, packet);
        hb_queue_publish_dispatch(queue, packet, kernarg + launch->function->spare_offset);
    }
    stream_end(queue);
    return kernarg ? hipSuccess : hipErrorOutOfMemory;
}

/* Each GPU keeps the printf buffer of its last launch for the next. */
static _Atomic(void *) spare_printf_buffers[HB_MAX_AGENTS];

hipError_t launch_take_printf_buffer(const struct function *function, void **buffer)
{
    struct hb_agent *agent = function->device->agent;
    *buffer = NULL;
    if (!function_buffers_printf(function))
        return hipSuccess;
    void *memory = atomic_exchange(&spare_printf_buffers[agent->index], NULL);
    if (!memory && hb_memory_allocate(agent, HB_MEMORY_HOST, PRINTF_BUFFER_SIZE, 0, &memory) != HB_OK)
        return error_report(hipErrorOutOfMemory, "cannot allocate the printf buffer of %s", function->kernel->name);
    printf_buffer_initialize(memory, PRINTF_BUFFER_SIZE);
    *buffer = memory;
    return hipSuccess;
}

void launch_print_buffer(const struct function *function, void *buffer)
{
    if (!buffer)
        return;
    printf_buffer_drain(buffer, PRINTF_BUFFER_SIZE, function->object);
    hb_memory_free(atomic_exchange(&spare_printf_buffers[function->device->agent->index], buffer));
}

/* For AMD_SERIALIZE_KERNEL, and for a kernel built with -mprintf-kind=buffered, whose buffer is printed at its end. */
COLD static hipError_t enqueue_and_wait(struct stream *stream, struct launch launch)
{
    hipError_t error = stream_serialize(stream, options.serialize_kernel);
    if (error == hipSuccess)
        error = launch_take_printf_buffer(launch.function, &launch.printf_buffer);
    if (error != hipSuccess)
        return error;
    error = stream_finish(stream, enqueue(stream, &launch), launch.printf_buffer != NULL);
    launch_print_buffer(launch.function, launch.printf_buffer);
    return error;
}

FLATTEN hipError_t launch_submit(struct stream *stream, const struct launch *launch)
{
    hipError_t error = launch_check(launch);
    if (unlikely(error != hipSuccess))
        return error;
    return unlikely(launch->function->waits) ? enqueue_and_wait(stream, launch_copy(launch)) : enqueue(stream, launch);
}
