#include "ctx/launch.h"

#include <inttypes.h>
#include <string.h>

#include "ctx/heap.h"
#include "ctx/hostcall.h"
#include "ctx/printf_launch.h"

/* The hidden arguments that open the block of code object version 5, which compiled code finds by fixed offsets. */
struct geometry {
    uint32_t blocks[3];
    uint16_t block[3];
    uint16_t remainder[3];
    char others[40];
    uint16_t dimensions;
};

#define HIDDEN(name) (1U << CO_HIDDEN_##name)
#define GEOMETRY_MASK (2 * HIDDEN(GRID_DIMS) - 1)

static bool has_usual_geometry(const struct co_kernel *kernel)
{
    static const uint32_t offsets[] = {0, 4, 8, 12, 14, 16, 18, 20, 22, offsetof(struct geometry, dimensions)};
    if ((kernel->hidden_mask & GEOMETRY_MASK) != GEOMETRY_MASK || kernel->hidden_offset[0] % _Alignof(struct geometry))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
        if (kernel->hidden_offset[i] != kernel->hidden_offset[0] + offsets[i])
            return false;
    return true;
}

static hipError_t plan_service(struct function *function, enum co_hidden which,
                               hipError_t (*find)(struct device *, void **))
{
    if (!(function->other_hidden & 1U << which))
        return hipSuccess;
    function->other_hidden &= ~(1U << which);
    struct service *service = &function->services[function->service_count++];
    service->offset = function->kernel->hidden_offset[which];
    return find(function->device, &service->address);
}

hipError_t launch_plan(struct function *function)
{
    const struct co_kernel *kernel = function->kernel;
    const struct hb_agent_info *info = &function->device->agent->info;
    bool over_aligned = kernel->kernarg_align > HB_KERNARG_ALIGN;
    uint64_t size =
        align_up(max_u64(kernel->kernarg_size, 1), HB_KERNARG_ALIGN) + (over_aligned ? kernel->kernarg_align : 0);
    if (size > HB_KERNARG_MAX)
        return error_report(hipErrorLaunchOutOfResources, "%s has %" PRIu64 " bytes of arguments, and the limit is %d",
                            kernel->name, size, HB_KERNARG_MAX);
    if (kernel->group_size > info->lds_size)
        return error_report(hipErrorLaunchOutOfResources, "%s has %u bytes of shared memory, and the device has %zu",
                            kernel->name, kernel->group_size, info->lds_size);

    bool usual = has_usual_geometry(kernel);
    function->arguments = kernel->arguments;
    function->arguments_end = kernel->argument_count ? kernel->arguments + kernel->argument_count : kernel->arguments;
    function->kernarg_size = (uint32_t)size;
    function->max_block_size =
        kernel->max_block_size ? (uint32_t)min_u64(kernel->max_block_size, info->max_block_size) : info->max_block_size;
    function->group_size = kernel->group_size;
    function->max_shared_bytes = (uint32_t)(info->lds_size - kernel->group_size);
    function->private_size = kernel->private_size;
    function->geometry_offset = usual ? (int32_t)kernel->hidden_offset[0] : -1;
    function->other_hidden = kernel->hidden_mask & ~(usual ? GEOMETRY_MASK : 0);
    function->buffers_printf = kernel->hidden_mask & HIDDEN(PRINTF_BUFFER);
    function->service_count = 0;
    hipError_t error = plan_service(function, CO_HIDDEN_HOSTCALL_BUFFER, hostcall_buffer);
    if (error == hipSuccess)
        error = plan_service(function, CO_HIDDEN_HEAP, heap_address);
    function->unusual = function->other_hidden || kernel->dynamic_stack || over_aligned;
    return error;
}

static uint64_t threads(uint32_t blocks, uint32_t block, uint32_t remainder)
{
    return (uint64_t)blocks * block + remainder;
}

static ALWAYS_INLINE bool grid_fits(const struct launch *launch)
{
    uint64_t x = threads(launch->blocks.x, launch->block.x, launch->remainder.x);
    uint64_t y = threads(launch->blocks.y, launch->block.y, launch->remainder.y);
    uint64_t z = threads(launch->blocks.z, launch->block.z, launch->remainder.z);
    return x - 1 < UINT32_MAX && y - 1 < UINT32_MAX && z - 1 < UINT32_MAX;
}

static ALWAYS_INLINE bool block_fits(const struct launch *launch, uint32_t limit)
{
    dim3 block = launch->block;
    return (block.x | block.y | block.z) <= UINT16_MAX && (uint64_t)block.x * block.y * block.z - 1 < limit;
}

static ALWAYS_INLINE bool has_arguments(const struct launch *launch)
{
    return launch->arguments || launch->packed || launch->function->arguments == launch->function->arguments_end;
}

COLD static hipError_t explain(struct launch launch)
{
    const struct function *function = launch.function;
    const char *name = function->kernel->name;
    uint32_t device_limit = function->device->agent->info.max_block_size;
    dim3 block = launch.block;

    if (!block_fits(&launch, device_limit))
        return error_report(hipErrorInvalidConfiguration,
                            "cannot launch %s: a block has 1 to %u threads, not %u by %u by %u", name, device_limit,
                            block.x, block.y, block.z);
    if (!grid_fits(&launch))
        return error_report(hipErrorInvalidConfiguration,
                            "cannot launch %s: a grid has 1 to 2^32 - 1 threads in each dimension, not %u by %u by %u "
                            "blocks of %u by %u by %u",
                            name, launch.blocks.x, launch.blocks.y, launch.blocks.z, block.x, block.y, block.z);
    if (!block_fits(&launch, function->max_block_size))
        return error_report(hipErrorLaunchFailure,
                            "cannot launch %s: its launch bounds allow %u threads, not %u by %u by %u", name,
                            function->max_block_size, block.x, block.y, block.z);
    if (launch.shared_bytes > function->max_shared_bytes)
        return error_report(hipErrorInvalidValue,
                            "cannot launch %s: it may add %u bytes of shared memory to its own %u, not %zu", name,
                            function->max_shared_bytes, function->group_size, launch.shared_bytes);
    return error_report(hipErrorInvalidValue, "cannot launch %s: it has %u arguments, and none were given", name,
                        function->kernel->argument_count);
}

static ALWAYS_INLINE hipError_t check(const struct launch *launch)
{
    const struct function *function = launch->function;
    if (likely(block_fits(launch, function->max_block_size) && grid_fits(launch) &&
               launch->shared_bytes <= function->max_shared_bytes && has_arguments(launch)))
        return hipSuccess;
    return explain(*launch);
}

hipError_t launch_check(const struct launch *launch)
{
    return check(launch);
}

/* Padding and the hidden arguments that we do not fill are zero. */
static ALWAYS_INLINE void clear(char *kernarg, size_t size)
{
    typedef uint64_t words __attribute__((vector_size(16), may_alias));
    do {
        /* Volatile, or the compiler calls memset(), which costs more than a block or three. */
        volatile words *line = (volatile words *)kernarg;
#pragma GCC unroll 8
        for (size_t i = 0; i < HB_KERNARG_ALIGN / sizeof(words); i++)
            line[i] = (words){0};
        kernarg += HB_KERNARG_ALIGN;
        size -= HB_KERNARG_ALIGN;
    } while (size);
}

static ALWAYS_INLINE void write_explicit(const struct launch *launch, char *kernarg)
{
    const struct function *function = launch->function;
    if (launch->packed) {
        memcpy(kernarg, launch->packed, min_u64(launch->packed_size, function->kernel->explicit_size));
        return;
    }
    void **value = launch->arguments;
    const struct co_argument *end = function->arguments_end;
    for (const struct co_argument *argument = function->arguments; argument != end; argument++, value++) {
        if (argument->size == 8)
            memcpy(kernarg + argument->offset, *value, 8);
        else if (likely(argument->size == 4))
            memcpy(kernarg + argument->offset, *value, 4);
        else
            memcpy(kernarg + argument->offset, *value, argument->size);
    }
}

static uint32_t dimension(dim3 size, unsigned axis)
{
    return (const uint32_t[]){size.x, size.y, size.z}[axis];
}

static void write_hidden(const struct launch *launch, struct hb_queue *queue, enum co_hidden which, char *to)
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
    case CO_HIDDEN_PRIVATE_BASE:
        value = hb_queue_private_aperture(queue);
        break;
    case CO_HIDDEN_SHARED_BASE:
        value = hb_queue_shared_aperture(queue);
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

static ALWAYS_INLINE void write_usual(const struct launch *launch, char *kernarg, struct hb_dispatch *dispatch)
{
    const struct function *function = launch->function;
    dim3 blocks = launch->blocks;
    dim3 block = launch->block;
    dim3 remainder = launch->remainder;

    *dispatch = (struct hb_dispatch){
        .kernel_object = function->kernel_object,
        .grid = {blocks.x * block.x + remainder.x, blocks.y * block.y + remainder.y, blocks.z * block.z + remainder.z},
        .block = {(uint16_t)block.x, (uint16_t)block.y, (uint16_t)block.z},
        .private_size = function->private_size,
        .group_size = function->group_size + (uint32_t)launch->shared_bytes,
    };
    if (function->geometry_offset >= 0) {
        struct geometry *geometry = (struct geometry *)(kernarg + function->geometry_offset);
        memcpy(geometry->blocks, &blocks, sizeof(blocks));
        memcpy(geometry->block, dispatch->block, sizeof(dispatch->block));
        if (remainder.x | remainder.y | remainder.z)
            memcpy(geometry->remainder, (uint16_t[]){remainder.x, remainder.y, remainder.z},
                   sizeof(geometry->remainder));
        geometry->dimensions = AQL_DIMENSIONS;
    }
    for (unsigned i = 0; unlikely(i < function->service_count); i++)
        memcpy(kernarg + function->services[i].offset, &function->services[i].address, sizeof(void *));
    write_explicit(launch, kernarg);
}

void *launch_write(const struct launch *launch, struct hb_queue *queue, void *kernarg, struct hb_dispatch *dispatch)
{
    const struct function *function = launch->function;
    const struct co_kernel *kernel = function->kernel;
    clear(kernarg, function->kernarg_size);
    char *start = kernel->kernarg_align > HB_KERNARG_ALIGN ? (char *)align_up((uintptr_t)kernarg, kernel->kernarg_align)
                                                           : kernarg;
    write_usual(launch, start, dispatch);
    for (uint32_t mask = function->other_hidden; mask; mask &= mask - 1) {
        enum co_hidden which = __builtin_ctz(mask);
        write_hidden(launch, queue, which, start + kernel->hidden_offset[which]);
    }
    if (kernel->dynamic_stack)
        dispatch->private_size = (uint32_t)max_u64(function->private_size, function->device->limits[hipLimitStackSize]);
    return start;
}

static ALWAYS_INLINE hipError_t submit(struct stream *stream, const struct launch *launch)
{
    const struct function *function = launch->function;
    struct hb_queue *queue = NULL;
    hipError_t error = check(launch);
    if (error == hipSuccess)
        error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;

    char *kernarg = hb_queue_kernarg(queue, function->kernarg_size);
    if (unlikely(!kernarg)) {
        stream_end(queue);
        return hipErrorOutOfMemory;
    }
    struct hb_dispatch dispatch;
    char *start = kernarg;
    if (likely(!function->unusual)) {
        clear(kernarg, function->kernarg_size);
        write_usual(launch, kernarg, &dispatch);
    } else {
        struct launch copy = *launch; /* so that the usual case can keep its own in registers */
        start = launch_write(&copy, queue, kernarg, &dispatch);
    }
    hb_queue_dispatch(queue, &dispatch, start, function->kernarg_size - (size_t)(start - kernarg));
    stream_end(queue);
    return stream_finish(stream, hipSuccess, false);
}

COLD static hipError_t submit_and_print(struct stream *stream, struct launch launch)
{
    struct printf_buffer *buffer = NULL;
    hipError_t error = printf_launch_begin(launch.function, &buffer);
    if (error != hipSuccess)
        return error;
    launch.printf_buffer = buffer;
    error = stream_finish(stream, submit(stream, &launch), true);
    printf_launch_end(launch.function, buffer);
    return error;
}

static ALWAYS_INLINE hipError_t submit_any(struct stream *stream, const struct launch *launch)
{
    return unlikely(launch->function->buffers_printf) ? submit_and_print(stream, *launch) : submit(stream, launch);
}

hipError_t launch_submit(struct stream *stream, const struct launch *launch)
{
    return submit_any(stream, launch);
}

hipError_t launch_blocks(struct stream *stream, struct function *function, const dim3 *blocks, const dim3 *block,
                         void **arguments, size_t shared_bytes)
{
    return submit_any(stream, &(struct launch){.function = function,
                                               .blocks = *blocks,
                                               .block = *block,
                                               .shared_bytes = shared_bytes,
                                               .arguments = arguments});
}
