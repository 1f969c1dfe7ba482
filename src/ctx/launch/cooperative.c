#include "ctx/launch/cooperative.h"

#include <inttypes.h>
#include <string.h>

#include "ctx/copy/transfer.h"
#include "ctx/launch/occupancy.h"
#include "ctx/stream/wait.h"

/* What the hidden argument points to, as AMD's device library reads it. */
struct grid_sync {
    uint32_t *all_grids; /* two words of barrier that the grids share */
    uint32_t grid;
    uint32_t grid_count;
    uint64_t threads_before;
    uint64_t all_threads;
    uint32_t this_grid[2];
    uint32_t blocks;
};
_Static_assert(sizeof(struct grid_sync) < HB_KERNARG_ALIGN, "it fits one block behind the arguments");

/* Held through a launch, so that launches on several devices reach all their queues in the same order. */
static struct lock launch_lock;

static uint64_t volume(dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

hipError_t cooperative_check(const struct launch *launch)
{
    const struct function *function = launch->function;
    const struct device *device = function->device;
    if (!device->agent->info.cooperative)
        return error_report(hipErrorNotSupported, "device %d cannot run cooperative grids", device->ordinal);
    hipError_t error = launch_check(launch);
    if (error != hipSuccess)
        return error;

    uint64_t multiprocessors = device->agent->info.cooperative_units / hb_units_in_multiprocessor(&device->agent->info);
    uint64_t fit = occupancy_blocks(function, (unsigned)volume(launch->block), launch->shared_bytes) * multiprocessors;
    if ((uint64_t)launch->blocks.x * launch->blocks.y > fit || volume(launch->blocks) > fit)
        return error_report(hipErrorCooperativeLaunchTooLarge,
                            "cannot launch %s cooperatively: %" PRIu64 " blocks fit at once, not %u by %u by %u",
                            function->kernel->name, fit, launch->blocks.x, launch->blocks.y, launch->blocks.z);
    return hipSuccess;
}

/*
 * The barrier between grids returns to its first state after each use. So each device keeps one, for the launches in
 * which it comes first.
 */
static hipError_t barrier_of_grids(struct device *device, uint32_t **out)
{
    if (!device->grids_barrier) {
        void *memory = NULL;
        if (hb_memory_allocate(device->agent, HB_MEMORY_HOST, 2 * sizeof(uint32_t), device_agents, &memory) != HB_OK)
            return error_report(hipErrorOutOfMemory, "out of pinned host memory for a cooperative launch");
        device->grids_barrier = memset(memory, 0, 2 * sizeof(uint32_t));
    }
    *out = device->grids_barrier;
    return hipSuccess;
}

static hipError_t prepare_hardware_barrier(struct stream *stream, uint32_t blocks)
{
    struct hb_queue *queue = NULL;
    hipError_t error = transfer_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    enum hb_status status =
        hb_blit_word(queue, &(struct blit_word){.value = blocks - 1, .action = BLIT_START_GRID_BARRIER});
    stream_end(queue);
    return error_from_status(status);
}

static hipError_t dispatch(struct stream *stream, const struct launch *launch, const struct grid_sync *sync)
{
    const struct function *function = launch->function;
    size_t size = function->kernarg_size;
    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;

    char *kernarg = hb_queue_kernarg(queue, size + HB_KERNARG_ALIGN);
    if (kernarg) {
        void *copy = memcpy(kernarg + size, sync, sizeof(*sync));
        /* The kernel writes to that structure, so no stale copy of it may outlive the dispatch. */
        hb_queue_need_acquire_and_release(queue);
        struct aql_dispatch *packet = hb_queue_take_dispatch(queue, function->kernel_object);
        launch_write(launch, queue, kernarg, packet);
        if (function->kernel->hidden_mask & 1U << CO_HIDDEN_MULTIGRID_SYNC)
            memcpy((char *)packet->kernarg + function->kernel->hidden_offset[CO_HIDDEN_MULTIGRID_SYNC], (void *)&copy,
                   sizeof(copy));
        hb_queue_publish_dispatch(queue, packet, kernarg + size + sizeof(*sync));
    }
    stream_end(queue);
    return kernarg ? hipSuccess : hipErrorOutOfMemory;
}

/* What may fail comes before any grid starts, since that would wait at its barrier for the others. */
static hipError_t prepare_device(struct device *device)
{
    struct hb_queue *queue = NULL;
    hipError_t error = device_error(device);
    if (error == hipSuccess && device->agent->quirks.hardware_grid_barrier)
        error = transfer_prepare(device);
    if (error != hipSuccess || device->cooperative_stream)
        return error;
    error = error_from_status(hb_queue_cooperative(device->agent, &queue));
    return error == hipSuccess ? stream_create_on(queue, device, &device->cooperative_stream) : error;
}

static hipError_t launch_one(struct stream *stream, const struct launch *launch, const struct grid_sync *sync)
{
    struct stream *cooperative = stream->device->cooperative_stream;
    hipError_t error = stream_wait_stream(cooperative, stream);
    if (error == hipSuccess && stream->device->agent->quirks.hardware_grid_barrier)
        error = prepare_hardware_barrier(cooperative, sync->blocks);
    if (error == hipSuccess)
        error = dispatch(cooperative, launch, sync);
    return error == hipSuccess ? stream_wait_stream(stream, cooperative) : error;
}

hipError_t cooperative_launch(struct stream *const *streams, const struct launch *launches, unsigned count)
{
    struct grid_sync sync = {.grid_count = count};
    for (unsigned i = 0; i < count; i++) {
        hipError_t error = cooperative_check(&launches[i]);
        if (error == hipSuccess)
            error = stream_serialize(streams[i], options.serialize_kernel);
        if (error != hipSuccess)
            return error;
        sync.all_threads += volume(launches[i].blocks) * volume(launches[i].block);
    }

    void *printf_buffers[HB_MAX_AGENTS] = {0};
    hipError_t error = hipSuccess;
    for (unsigned i = 0; i < count && error == hipSuccess; i++)
        error = launch_take_printf_buffer(launches[i].function, &printf_buffers[i]);

    lock_acquire(&launch_lock);
    for (unsigned i = 0; i < count && error == hipSuccess; i++)
        error = prepare_device(streams[i]->device);
    if (error == hipSuccess)
        error = barrier_of_grids(streams[0]->device, &sync.all_grids);
    for (; sync.grid < count && error == hipSuccess; sync.grid++) {
        struct launch launch = launches[sync.grid];
        launch.printf_buffer = printf_buffers[sync.grid];
        sync.blocks = (uint32_t)volume(launch.blocks);
        error = launch_one(streams[sync.grid], &launch, &sync);
        sync.threads_before += volume(launch.blocks) * volume(launch.block);
    }
    lock_release(&launch_lock);

    for (unsigned i = 0; i < count; i++) {
        error = stream_finish(streams[i], error, printf_buffers[i] != NULL);
        launch_print_buffer(launches[i].function, printf_buffers[i]);
    }
    return error;
}
