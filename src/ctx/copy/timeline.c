#include "ctx/copy/timeline.h"

#include "ctx/core/host_epoch.h"
#include "ctx/memory/pointer_map.h"
#include "ctx/stream/stream.h"
#include "hsa_backend/blit.h"
#include "hsa_backend/timing.h"
#include "util/timeline_file.h"

bool timeline_on;

static _Thread_local struct timeline_call *current_call; /* NULL also when the file is full */
static _Thread_local uint64_t epoch_before_call;

void timeline_configure(void)
{
    timeline_on = options.timeline && timeline_file_open(options.timeline);
    /* timeline_leave() learns of waits from the count. */
    if (timeline_on)
        host_epoch_count_markers();
}

void timeline_flush(void)
{
    /* A forked child has none of the GPU's memory, and the lock may have been held at the fork. */
    if (runtime_ready())
        hb_timing_collect();
}

uintptr_t timeline_enter(const struct observed_call *call)
{
    struct timeline_call *outer = current_call;
    struct timeline_call added = {.span.start = clock_now()};
    epoch_before_call = host_epoch;
    current_call = timeline_file_add(TIMELINE_CALL, &added, sizeof(added), call->name);
    return (uintptr_t)outer;
}

void timeline_leave(uintptr_t outer, uint64_t time, const char *arguments, const char *result, bool succeeded)
{
    if (current_call) {
        current_call->arguments = timeline_file_add_text(arguments);
        current_call->result = timeline_file_add_text(result);
        atomic_store_explicit(&current_call->span.end, time, memory_order_release);
    }
    current_call = (struct timeline_call *)outer;
    /* What the program has seen to end has its times, even if the process dies next. */
    if (epoch_before_call != host_epoch || !succeeded)
        timeline_flush();
}

void timeline_name_kernel(uint64_t object, const char *name)
{
    struct timeline_kernel kernel = {.object = object};
    timeline_file_add(TIMELINE_KERNEL, &kernel, sizeof(kernel), name);
}

static uint64_t handle_in_trace(const struct stream *stream)
{
    if (stream == stream->device->null_stream)
        return 0;
    return stream == stream->device->cooperative_stream ? UINT64_MAX : (uintptr_t)handle_of(&stream->slot);
}

static struct timeline_span *add_work(const struct stream *stream, struct timeline_work *work)
{
    if (!(runtime_gate & RUNTIME_GATE_TRACE))
        return NULL;
    work->call = timeline_file_place(current_call);
    work->stream = stream->id;
    work->handle = handle_in_trace(stream);
    work->device = (uint32_t)stream->device->ordinal;
    struct timeline_work *added = timeline_file_add(TIMELINE_WORK, work, sizeof(*work), "");
    return added ? &added->span : NULL;
}

/* What is not in the map is a buffer of ours, or pinned for this copy. */
static int32_t home_of(uint64_t address)
{
    struct allocation allocation;
    if (!pointer_map_find((const void *)address, &allocation))
        return TIMELINE_HOST;
    if (allocation_is_managed(&allocation))
        return TIMELINE_MANAGED;
    return allocation.host || !allocation.device ? TIMELINE_HOST : allocation.device->ordinal;
}

static struct timeline_work transfer(enum timeline_action action, uint64_t to, uint64_t from, uint64_t bytes)
{
    return (struct timeline_work){.action = action, .transfer = {to, from, bytes, home_of(to), home_of(from), false}};
}

static struct timeline_work launch(const struct aql_dispatch *packet)
{
    return (struct timeline_work){
        .action = TIMELINE_LAUNCH,
        .launch = {.object = packet->kernel_object,
                   .grid = {packet->grid[0], packet->grid[1], packet->grid[2]},
                   .block = {packet->block[0], packet->block[1], packet->block[2]},
                   .shared_bytes = packet->group_size,
                   .scratch_bytes = packet->private_size},
    };
}

static void add_dispatch(const struct observed_dispatch *dispatch)
{
    const struct hb_queue *queue = dispatch->queue;
    struct aql_dispatch *packet = dispatch->packet;
    struct hb_blit_job job;
    struct timeline_work work = hb_blit_describe(queue->agent, packet, &job)
                                    ? transfer(job.action, job.to, job.from, job.bytes)
                                    : launch(packet);
    struct timeline_span *span = add_work(container_of(queue->writer, struct stream, run), &work);
    if (span)
        packet->completion = hb_timing_watch(queue->agent, queue, NULL, span);
}

void timeline_add_copy(const struct stream *stream, const void *to, const void *from, size_t size,
                       struct hb_signal *done)
{
    struct timeline_work work = transfer(TIMELINE_COPY, (uintptr_t)to, (uintptr_t)from, size);
    work.transfer.by_engine = true;
    struct timeline_span *span = add_work(stream, &work);
    if (span)
        hb_timing_watch(done->pool->agent, NULL, done, span);
}

hipError_t timeline_start(void)
{
    static const struct observer observer = {.dispatch = add_dispatch};
    static bool started; /* a start that ran out of memory is tried again */
    hipError_t error = started ? hipSuccess : error_from_status(hb_timing_start());
    if (error == hipSuccess && !started)
        observers_add(&observer, 0);
    started = error == hipSuccess;
    return error;
}
