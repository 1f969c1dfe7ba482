#include "ctx/launch/launch.h"

#include <inttypes.h>
#include <string.h>

#include "ctx/launch/heap.h"
#include "ctx/launch/hostcall.h"
#include "ctx/launch/launch_quick.h"
#include "ctx/launch/printf_launch.h"
#include "ctx/stream/wait.h"

#define HIDDEN(name) (1U << CO_HIDDEN_##name)
#define GEOMETRY_MASK (2 * HIDDEN(GRID_DIMS) - 1)

static bool has_usual_geometry(const struct co_kernel *kernel)
{
    static const uint32_t offsets[] = {0, 4, 8, 12, 14, 16, 18, 20, 22, offsetof(struct launch_geometry, dimensions)};
    if ((kernel->hidden_mask & GEOMETRY_MASK) != GEOMETRY_MASK ||
        kernel->hidden_offset[0] % _Alignof(struct launch_geometry))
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
    function->argument_count = kernel->argument_count;
    function->explicit_size = kernel->explicit_size;
    function->only_words = kernel->argument_count != 0;
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        function->only_words &= kernel->arguments[i].size == 4 || kernel->arguments[i].size == 8;
    if (kernel->hidden_mask || kernel->kernarg_size >= (uint64_t)kernel->explicit_size + sizeof(uint64_t)) {
        uint32_t start = (uint32_t)min_u64(kernel->explicit_size, kernel->kernarg_size - 1);
        function->hidden_start = start - start % LAUNCH_CLEAR_STEP;
        function->hidden_end = (uint32_t)align_up(kernel->kernarg_size, LAUNCH_CLEAR_STEP);
    }
    function->bare =
        function->only_words && !function->hidden_end && !function->device->agent->quirks.kernarg_read_back;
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
    bool quick = !function->unusual && !function->buffers_printf && !options.serialize_kernel;
    function->quick_block_size = quick ? function->max_block_size : 0;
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

static ALWAYS_INLINE bool blocks_can_be_numbered(const struct launch *launch)
{
    uint32_t most = launch->function->device->agent->quirks.max_blocks_yz;
    return launch->blocks.y + (launch->remainder.y != 0) <= most &&
           launch->blocks.z + (launch->remainder.z != 0) <= most;
}

static ALWAYS_INLINE bool block_fits(const struct launch *launch, uint32_t limit)
{
    dim3 block = launch->block;
    return (block.x | block.y | block.z) <= UINT16_MAX && (uint64_t)block.x * block.y * block.z - 1 < limit;
}

static ALWAYS_INLINE bool has_arguments(const struct launch *launch)
{
    return launch->arguments || launch->packed || !launch->function->argument_count;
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
    if (!blocks_can_be_numbered(&launch))
        return error_report(hipErrorInvalidConfiguration,
                            "cannot launch %s: on this GPU a grid has at most %u blocks in y and in z, not %u and %u",
                            name, function->device->agent->quirks.max_blocks_yz, launch.blocks.y, launch.blocks.z);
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

hipError_t launch_check(const struct launch *launch)
{
    const struct function *function = launch->function;
    if (likely(block_fits(launch, function->max_block_size) && grid_fits(launch) && blocks_can_be_numbered(launch) &&
               launch->shared_bytes <= function->max_shared_bytes && has_arguments(launch)))
        return hipSuccess;
    return explain(*launch);
}

void launch_write_explicit(const struct function *function, void *const *values, char *kernarg)
{
    for (uint32_t i = 0; i < function->argument_count; i++) {
        const struct co_argument *argument = &function->arguments[i];
        if (argument->size == 8)
            memcpy(kernarg + argument->offset, values[i], 8);
        else if (argument->size == 4)
            memcpy(kernarg + argument->offset, values[i], 4);
        else
            memcpy(kernarg + argument->offset, values[i], argument->size);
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

static struct hb_dispatch launch_shape(const struct launch *launch)
{
    const struct function *function = launch->function;
    dim3 blocks = launch->blocks;
    dim3 block = launch->block;
    dim3 remainder = launch->remainder;
    return (struct hb_dispatch){
        .kernel_object = function->kernel_object,
        .grid = {blocks.x * block.x + remainder.x, blocks.y * block.y + remainder.y, blocks.z * block.z + remainder.z},
        .block = {(uint16_t)block.x, (uint16_t)block.y, (uint16_t)block.z},
        .private_size = function->private_size,
        .group_size = function->group_size + (uint32_t)launch->shared_bytes,
    };
}

void *launch_write(const struct launch *launch, struct hb_queue *queue, void *kernarg, struct hb_dispatch *dispatch)
{
    const struct function *function = launch->function;
    const struct co_kernel *kernel = function->kernel;
    launch_clear(kernarg, 0, function->kernarg_size);
    char *start = kernel->kernarg_align > HB_KERNARG_ALIGN ? (char *)align_up((uintptr_t)kernarg, kernel->kernarg_align)
                                                           : kernarg;
    *dispatch = launch_shape(launch);
    launch_write_hidden(launch, start);
    if (launch->packed)
        memcpy(start, launch->packed, min_u64(launch->packed_size, kernel->explicit_size));
    else
        launch_write_explicit(function, launch->arguments, start);
    for (uint32_t mask = function->other_hidden; mask; mask &= mask - 1) {
        enum co_hidden which = __builtin_ctz(mask);
        write_hidden(launch, queue, which, start + kernel->hidden_offset[which]);
    }
    if (kernel->dynamic_stack)
        dispatch->private_size = (uint32_t)max_u64(function->private_size, function->device->limits[hipLimitStackSize]);
    return start;
}

static hipError_t submit(struct stream *stream, const struct launch *launch)
{
    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;

    char *kernarg = hb_queue_kernarg(queue, launch->function->kernarg_size);
    if (kernarg) {
        struct hb_dispatch dispatch;
        hb_queue_dispatch(queue, &dispatch, launch_write(launch, queue, kernarg, &dispatch));
    }
    stream_end(queue);
    return stream_finish(stream, kernarg ? hipSuccess : hipErrorOutOfMemory, false);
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

static NEVER_INLINE hipError_t submit_with_care(struct stream *stream, const struct launch *launch)
{

    hipError_t error = launch_check(launch);
    if (error == hipSuccess)
        error = stream_serialize(stream, options.serialize_kernel);
    if (error != hipSuccess)
        return error;
    return unlikely(launch->function->buffers_printf) ? submit_and_print(stream, *launch) : submit(stream, launch);
}

hipError_t launch_submit(struct stream *stream, const struct launch *launch)
{
    if (unlikely(!launch->function->quick_block_size || !launch_has_all_arguments(launch)))
        return submit_with_care(stream, launch);

    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    bool queued = hb_queue_is_quick(queue) && launch_into(queue, launch);
    stream_end(queue);
    return likely(queued) ? hipSuccess : submit_with_care(stream, launch);
}
