#include "ctx/graph/work.h"

#include <stdlib.h>
#include <string.h>

#include "ctx/copy/stream_value.h"
#include "ctx/graph/memory.h"
#include "ctx/launch/cooperative.h"
#include "ctx/stream/callback.h"
#include "ctx/stream/event.h"

/* Copies an array to the heap. An empty one gives NULL. */
static bool duplicate_array(void **copy, const void *items, size_t count, size_t size)
{
    *copy = count ? calloc(count, size) : NULL;
    if (*copy)
        memcpy(*copy, items, count * size);
    return *copy || !count;
}

static bool pack_arguments(struct kernel_work *kernel, const struct launch *launch)
{
    const struct function *function = launch->function;
    size_t table = align_up((function->kernel->argument_count + 1) * sizeof(void *), _Alignof(max_align_t));
    size_t size = function->kernel->explicit_size;
    kernel->pointers = (void **)malloc(table + size);
    if (!kernel->pointers)
        return false;

    char *packed = memset((char *)kernel->pointers + table, 0, size);
    launch_write_explicit(launch, packed);
    kernel->launch = *launch;
    kernel->launch.arguments = NULL;
    kernel->launch.packed = packed;
    kernel->launch.packed_size = size;
    return true;
}

hipError_t work_kernel(struct work *work, const struct launch *launch)
{
    hipError_t error = launch_check(launch);
    if (error != hipSuccess)
        return error;
    struct kernel_work kernel = {.function = handle_of(&launch->function->slot)};
    kernel.named = launch->function->key ? launch->function->key : kernel.function;
    if (!pack_arguments(&kernel, launch))
        return graph_out_of_memory();
    work->type = hipGraphNodeTypeKernel;
    work->device = launch->function->device;
    work->kernel = kernel;
    return hipSuccess;
}

static hipPitchedPtr describe_side(struct hb_pitched side, struct hb_extent extent)
{
    size_t pitch = side.pitch ? side.pitch : extent.width;
    return make_hipPitchedPtr(side.address, pitch, extent.width, side.slice ? side.slice / pitch : extent.height);
}

hipError_t work_copy(struct work *work, struct device *device, const struct box_copy *box)
{
    struct copy_facts facts;
    hipError_t error = copy_inspect(box, &facts);
    if (error != hipSuccess)
        return error;
    hipMemcpy3DParms described = {
        .srcPtr = describe_side(box->from, box->extent),
        .dstPtr = describe_side(box->to, box->extent),
        .extent = {box->extent.width, box->extent.height, box->extent.depth},
        .kind = box->kind,
    };
    bool reaches = !facts.owner || (facts.users & hb_agent_bit(device->agent));
    *work = (struct work){hipGraphNodeTypeMemcpy, reaches ? device : facts.owner, .copy = {*box, described}};
    return hipSuccess;
}

hipError_t work_fill(struct work *work, struct device *device, struct hb_pitched to, uint32_t pattern,
                     struct hb_extent extent)
{
    struct copy_facts facts;
    hipError_t error = copy_inspect(&(struct box_copy){to, to, extent, hipMemcpyDeviceToDevice}, &facts);
    if (error != hipSuccess)
        return error;

    /* The narrowest element that gives the pattern. */
    unsigned size = pattern >> 16 != (pattern & 0xffff) ? 4 : (pattern >> 8 & 0xff) != (pattern & 0xff) ? 2 : 1;
    hipMemsetParams described = {
        .dst = to.address,
        .elementSize = size,
        .height = extent.height * extent.depth,
        .pitch = to.pitch,
        .value = pattern >> (32 - 8 * size),
        .width = extent.width / size,
    };
    *work = (struct work){hipGraphNodeTypeMemset, facts.owner ? facts.owner : device,
                          .fill = {to, extent, pattern, described}};
    return hipSuccess;
}

hipError_t work_batch(struct work *work, struct device *device, const hipBatchMemOpNodeParams *batch)
{
    hipError_t error = stream_batch_check(device, batch->paramArray, batch->count);
    if (error != hipSuccess)
        return error;
    return work_duplicate_flat(work, &(struct work){hipGraphNodeTypeBatchMemOp, device, .batch = *batch});
}

hipError_t work_event(struct work *work, hipGraphNodeType type, hipEvent_t handle)
{
    const struct event *event = event_from_handle(handle);
    if (!event)
        return hipErrorInvalidValue;
    *work = (struct work){type, type == hipGraphNodeTypeEventRecord ? event->device : NULL, .event = handle};
    return hipSuccess;
}

hipError_t work_memory(struct work *work, struct graph_memory *memory, const hipMemAllocNodeParams *described)
{
    struct work model = {described ? hipGraphNodeTypeMemAlloc : hipGraphNodeTypeMemFree, .memory.memory = memory};
    if (described) {
        model.memory.described = *described;
        model.memory.described.dptr = graph_memory_address(memory);
    }
    hipError_t error = work_duplicate_flat(work, &model);
    graph_memory_release(memory);
    return error;
}

hipError_t work_duplicate_flat(struct work *work, const struct work *original)
{
    struct work copy = *original;
    const hipMemAllocNodeParams *allocation = &original->memory.described;
    hipError_t error = work_check_loaded(original);
    if (error != hipSuccess)
        return error;

    void *array = NULL;
    switch (original->type) {
    case hipGraphNodeTypeKernel:
        if (!pack_arguments(&copy.kernel, &original->kernel.launch))
            return graph_out_of_memory();
        break;
    case hipGraphNodeTypeBatchMemOp:
        if (!duplicate_array(&array, original->batch.paramArray, original->batch.count,
                             sizeof(hipStreamBatchMemOpParams)))
            return graph_out_of_memory();
        copy.batch.paramArray = array;
        break;
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
        if (!duplicate_array(&array, allocation->accessDescs, allocation->accessDescCount, sizeof(hipMemAccessDesc)))
            return graph_out_of_memory();
        copy.memory.described.accessDescs = array;
        graph_memory_retain(copy.memory.memory);
        break;
    default:
        break;
    }
    *work = copy;
    return hipSuccess;
}

void work_clear_flat(struct work *work)
{
    switch (work->type) {
    case hipGraphNodeTypeKernel:
        free((void *)work->kernel.pointers);
        break;
    case hipGraphNodeTypeBatchMemOp:
        free(work->batch.paramArray);
        break;
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
        free((void *)work->memory.described.accessDescs);
        graph_memory_release(work->memory.memory);
        break;
    default:
        break;
    }
    work->type = hipGraphNodeTypeEmpty;
    work->device = NULL;
}

void kernel_work_copy_attributes(struct kernel_work *to, const struct kernel_work *from)
{
    to->cooperative = from->cooperative;
    to->priority = from->priority;
    to->window = from->window;
}

bool work_can_overwrite(const struct work *work, const struct work *other)
{
    if (work->type != other->type || work->device != other->device)
        return false;
    switch (work->type) {
    case hipGraphNodeTypeKernel:
        return work->kernel.function == other->kernel.function &&
               work->kernel.cooperative == other->kernel.cooperative &&
               handle_find(&function_table, work->kernel.function);
    case hipGraphNodeTypeMemcpy:
        return work->copy.box.kind == other->copy.box.kind;
    case hipGraphNodeTypeMemset:
    case hipGraphNodeTypeHost:
    case hipGraphNodeTypeEmpty:
    case hipGraphNodeTypeEventRecord:
    case hipGraphNodeTypeWaitEvent:
        return true;
    default:
        return false;
    }
}

bool work_overwrite(struct work *work, const struct work *other)
{
    if (work->type != hipGraphNodeTypeKernel) {
        *work = *other;
        return true;
    }
    struct launch *launch = &work->kernel.launch;
    const struct launch *given = &other->kernel.launch;
    size_t shape = offsetof(struct launch, blocks);
    size_t shape_size = offsetof(struct launch, remainder) + sizeof(dim3) - shape;
    kernel_work_copy_attributes(&work->kernel, &other->kernel);
    work->kernel.named = other->kernel.named;
    if (launch->shared_bytes == given->shared_bytes &&
        memcmp((char *)launch + shape, (const char *)given + shape, shape_size) == 0 &&
        memcmp(launch->packed, given->packed, launch->packed_size) == 0)
        return false;
    memcpy((char *)launch + shape, (const char *)given + shape, shape_size);
    launch->shared_bytes = given->shared_bytes;
    memcpy((void *)launch->packed, given->packed, launch->packed_size);
    return true;
}

NEVER_INLINE hipError_t work_check_loaded(const struct work *work)
{
    if (work->type != hipGraphNodeTypeKernel || handle_find(&function_table, work->kernel.function))
        return hipSuccess;
    return error_report(hipErrorInvalidDeviceFunction, "a graph has a kernel whose module was unloaded");
}

static void call_host(hipError_t status, void *payload)
{
    const hipHostNodeParams *host = payload;
    if (status == hipSuccess)
        host->fn(host->userData);
}

static hipError_t submit_host(struct stream *stream, hipHostNodeParams host)
{
    if (observers_want_parts())
        observers_part(&(struct effect){EFFECT_HOST_FUNCTION, .function = &host.fn, .data = &host.userData});
    return callback_add(stream, call_host, &host, sizeof(host));
}

static hipError_t submit_event(struct stream *stream, const struct work *work)
{
    struct event *event = event_from_handle(work->event);
    if (!event)
        return hipErrorInvalidValue;
    return work->type == hipGraphNodeTypeEventRecord ? event_record(event, stream) : event_hold_stream(event, stream);
}

NEVER_INLINE hipError_t work_submit(struct stream *stream, const struct work *work)
{
    switch (work->type) {
    case hipGraphNodeTypeKernel:
        return work->kernel.cooperative ? cooperative_launch(&stream, &work->kernel.launch, 1)
                                        : launch_submit(stream, &work->kernel.launch);
    case hipGraphNodeTypeMemcpy:
        return copy_box_in_turn(stream, &work->copy.box);
    case hipGraphNodeTypeMemset:
        return fill_box(stream, work->fill.to, work->fill.pattern, work->fill.extent, COPY_ASYNC);
    case hipGraphNodeTypeHost:
        return submit_host(stream, work->host);
    case hipGraphNodeTypeEventRecord:
    case hipGraphNodeTypeWaitEvent:
        return submit_event(stream, work);
    case hipGraphNodeTypeBatchMemOp:
        return stream_batch_submit(stream, work->batch.paramArray, work->batch.count);
    default:
        return hipSuccess;
    }
}
