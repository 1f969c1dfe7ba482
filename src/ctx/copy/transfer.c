#include "ctx/copy/transfer.h"

#include "ctx/copy/timeline.h"
#include "ctx/memory/memory.h"
#include "hsa_backend/sdma.h"

/* Up to these sizes a kernel is quicker than a DMA engine. They are those of AMD's runtime. */
#define KERNEL_COPY_MAX (16 * KIB)
#define KERNEL_PEER_COPY_MAX MIB

struct place place_at(const struct place *place, size_t x, size_t y, size_t z)
{
    struct place moved = *place;
    size_t offset = x + y * place->gpu.pitch + z * place->gpu.slice;
    if (moved.gpu.address)
        moved.gpu.address = (char *)moved.gpu.address + offset;
    if (moved.host)
        moved.host += offset;
    return moved;
}

hipError_t transfer_load_kernels(struct device *device)
{
    enum hb_status status = HB_OK;
    do
        status = hb_blit_load(device->agent);
    while (status == HB_NO_MEMORY && memory_make_room(device, 0));
    if (status == HB_NO_MEMORY)
        error_log("out of memory for the copy and fill kernels of device %d", device->ordinal);
    return error_from_status(status);
}

/* What one of our kernels is to do. */
struct blit {
    const struct place *to;
    const struct place *from; /* or else one of the next two */
    const void *host;
    uint32_t pattern;
    const struct hb_extent *extent;
};

static ALWAYS_INLINE enum hb_status write_blit(struct hb_queue *queue, const struct blit *blit)
{
    struct hb_pitched to = blit->to->gpu;
    struct hb_extent extent = *blit->extent;
    if (blit->host)
        return hb_blit_copy_inline(queue, to.address, blit->host, extent.width);
    if (extent_is_row(extent))
        return blit->from ? hb_blit_copy(queue, to.address, blit->from->gpu.address, extent.width)
                          : hb_blit_fill(queue, to.address, blit->pattern, extent.width);
    return blit->from ? hb_blit_copy_box(queue, to, blit->from->gpu, extent)
                      : hb_blit_fill_box(queue, to, blit->pattern, extent);
}

static ALWAYS_INLINE hipError_t blit_here(struct stream *stream, const struct blit *blit)
{
    struct hb_queue *queue = NULL;
    hipError_t error = transfer_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    /* The host or a peer may have written there with no call of ours in between. */
    if (blit->to->owner != stream->device || (blit->from && blit->from->owner != stream->device))
        hb_queue_need_acquire(queue);
    enum hb_status status = write_blit(queue, blit);
    stream_end(queue);
    return error_from_status(status);
}

static struct device *first_device_of(hb_agent_set set)
{
    struct device *device = devices;
    while (!(set & hb_agent_bit(device->agent)))
        device++;
    return device;
}

struct device *place_device(const struct place *place)
{
    return place->users & hb_agent_bit(place->owner->agent) ? place->owner : first_device_of(place->users);
}

/*
 * `worker` is to do a copy or a fill for a stream of another device. No wait for `worker` covers that, so calls that
 * free the memory or end access to it must learn whose work to follow. `from` may be NULL.
 */
COLD static void note_client(const struct stream *stream, struct device *worker, const struct place *to,
                             const struct place *from, struct hb_extent extent)
{
    hb_agent_set client = hb_agent_bit(stream->device->agent);
    const struct place *sides[] = {to, from};
    worker->clients |= client;
    for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
        if (!sides[i] || !sides[i]->owner || (sides[i]->users & client))
            continue;
        struct place last = place_at(sides[i], extent.width - 1, extent.height - 1, extent.depth - 1);
        pointer_map_add_copier(sides[i]->gpu.address, last.gpu.address, client);
    }
}

/* A stream keeps its helper. A new one for each copy of a blocked stream would block one more hardware queue. */
static hipError_t take_helper(struct stream *stream, struct device *device, struct stream **out)
{
    *out = handle_search(&stream_table, atomic_exchange(&stream->helper, NULL));
    if (*out && (*out)->device == device)
        return hipSuccess;
    if (*out)
        stream_destroy(*out);
    return stream_create_helper(device, stream, out);
}

static void keep_helper(struct stream *stream, struct stream *helper)
{
    if (!atomic_compare_exchange_strong(&stream->helper, &(hipStream_t){NULL}, handle_of(&helper->slot)))
        stream_destroy(helper);
}

/* Runs the kernel on a device that reaches the memory, in the stream's order. */
COLD static hipError_t blit_elsewhere(struct stream *stream, struct device *device, const struct blit *blit)
{
    struct stream *helper = NULL;
    hipError_t error = take_helper(stream, device, &helper);
    if (error != hipSuccess)
        return error;
    note_client(stream, device, blit->to, blit->from, *blit->extent);
    error = stream_wait_stream(helper, stream);
    if (error == hipSuccess)
        error = blit_here(helper, blit);
    if (error == hipSuccess)
        error = stream_wait_stream(stream, helper);
    keep_helper(stream, helper);
    return error;
}

static ALWAYS_INLINE hipError_t run_blit(struct stream *stream, const struct blit *blit)
{
    hb_agent_set users = blit->to->users & (blit->from ? blit->from->users : device_agents);
    if (likely(users & hb_agent_bit(stream->device->agent)))
        return blit_here(stream, blit);
    struct blit copy = *blit;
    return blit_elsewhere(stream, first_device_of(users), &copy);
}

hipError_t transfer_fill(struct stream *stream, const struct place *to, uint32_t pattern,
                         const struct hb_extent *extent)
{
    return run_blit(stream, &(struct blit){.to = to, .pattern = pattern, .extent = extent});
}

hipError_t transfer_inline(struct stream *stream, const struct place *to, const void *host, size_t size)
{
    return run_blit(stream, &(struct blit){.to = to, .host = host, .extent = &(struct hb_extent){size, 1, 1}});
}

static struct hb_place engine_place(const struct place *place)
{
    return (struct hb_place){place->gpu, place->owner ? place->owner->agent : NULL};
}

/*
 * Queues a copy on a DMA engine. Unless `always`, it gives hipErrorNotReady where a kernel has to do the copy: see
 * hb_sdma_copy().
 */
NEVER_INLINE static hipError_t copy_by_engine(struct stream *stream, struct hb_place to, struct hb_place from,
                                              struct hb_extent extent, bool always)
{
    struct hb_signal *before = NULL;
    struct hb_signal *done = NULL;
    hipError_t error = stream_chain_begin(stream, &before);
    if (error != hipSuccess)
        return error;
    struct hb_agent *agent = from.owner ? from.owner : to.owner;
    struct hb_sdma_copy copy = {to, from, extent, before, stream->id, always};
    error = error_from_status(hb_sdma_copy(agent, &copy, &done));
    if (error == hipSuccess && !done)
        error = hipErrorNotReady;
    if (unlikely(timeline_on) && done)
        timeline_add_copy(stream, to.memory.address, from.memory.address, extent.width * extent.height * extent.depth,
                          done);
    stream_chain_end(stream, done);
    return error;
}

/* For a GPU newer than our kernels. ROCr uses its own where it has no engine for the job. */
COLD static hipError_t copy_by_rocr(struct stream *stream, const struct place *to, const struct place *from,
                                    struct hb_extent extent)
{
    struct device *device = first_device_of(to->users & from->users);
    struct hb_agent *agent = device->agent;
    hipError_t error = hipSuccess;
    if (device != stream->device)
        note_client(stream, device, to, from, extent);
    for (size_t row = 0; row < extent.height * extent.depth && error == hipSuccess; row++) {
        struct place row_to = place_at(to, 0, row % extent.height, row / extent.height);
        struct place row_from = place_at(from, 0, row % extent.height, row / extent.height);
        struct hb_place destination = engine_place(&row_to);
        struct hb_place source = engine_place(&row_from);
        /* ROCr takes the source's GPU, or else the destination's, so name one that maps both. */
        if (source.owner ? !(to->users & hb_agent_bit(source.owner)) : !destination.owner)
            source.owner = destination.owner = agent;
        error = copy_by_engine(stream, destination, source, (struct hb_extent){extent.width, 1, 1}, true);
    }
    return error;
}

static bool engine_is_quicker(const struct place *to, const struct place *from, size_t size)
{
    if (size <= KERNEL_COPY_MAX || to->owner == from->owner ||
        !hb_sdma_available((from->owner ? from : to)->owner->agent))
        return false;
    if (!to->owner || !from->owner) {
        /* Mapped memory may be open to other GPUs and not to its own. */
        const struct place *device_side = to->owner ? to : from;
        return device_side->users & hb_agent_bit(device_side->owner->agent);
    }
    /* Between GPUs it is the source's engine that works. */
    return size > KERNEL_PEER_COPY_MAX && (to->users & hb_agent_bit(from->owner->agent));
}

FLATTEN hipError_t transfer_copy(struct stream *stream, const struct place *to, const struct place *from,
                                 const struct hb_extent *extent)
{
    struct hb_extent row = {extent->width * extent->height * extent->depth, 1, 1};
    bool packed = extent_is_row(*extent) || (place_is_packed(to, *extent) && place_is_packed(from, *extent));
    if (packed)
        extent = &row;

    if (engine_is_quicker(to, from, row.width) &&
        (packed || hb_sdma_takes_box(engine_place(to), engine_place(from), *extent))) {
        struct device *worker = from->owner ? from->owner : to->owner;
        if (unlikely(worker != stream->device))
            note_client(stream, worker, to, from, *extent);
        hipError_t error = copy_by_engine(stream, engine_place(to), engine_place(from), *extent, false);
        if (error != hipErrorNotReady)
            return error;
    }
    hipError_t error = run_blit(stream, &(struct blit){.to = to, .from = from, .extent = extent});
    return unlikely(error == hipErrorNoBinaryForGpu) ? copy_by_rocr(stream, to, from, *extent) : error;
}
