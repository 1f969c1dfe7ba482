#include "ctx/graph/baked.h"

#include <stdlib.h>
#include <string.h>

#include "ctx/stream/deferred.h"

/* So many packets of a long graph go out first, and the GPU starts on them while the others are written. */
enum {
    FIRST_PACKETS = 128
};

/* One for each step, and one more for the end. */
struct step_layout {
    size_t offset;  /* of its arguments in the image */
    uint32_t chain; /* how many packets from this one on can go out together; 0 if the step has none */
    uint32_t used;  /* the bytes from `offset` on that hold arguments; the next is spare */
    bool stale;     /* they have changed since the GPU's copy was written */
};

struct baked {
    bool laid_out;
    struct aql_dispatch *packets; /* by step; each `kernarg` points into `resident`, even while that is NULL */
    uint64_t *kernel_objects;     /* by step */
    struct step_layout *layouts;
    char *image;
    size_t size;

    /* The GPU's copy of the image. Kernels of other devices take their arguments through the ring. */
    struct device *device;
    char *resident;
    size_t resident_size;
    uint32_t stale_start, stale_end; /* the steps that are stale lie between these */
    struct hb_signal *last_use;
    bool current; /* it is up to date, and this launch uses it */
    bool fresh;   /* no launch has followed its last change, so the GPU may have older bytes in its caches */
};

/* NULL unless the step launches a kernel that needs nothing of the queue or the host. */
static const struct function *function_of(const struct step *step)
{
    if (step->work.type != hipGraphNodeTypeKernel || step->work.kernel.cooperative || step->disabled)
        return NULL;
    const struct function *function = handle_find(&function_table, step->work.kernel.function);
    return !function || function->has_rare_needs || function->waits ? NULL : function;
}

FLATTEN static void write_step(struct plan *plan, uint32_t step)
{
    struct baked *baked = plan->baked;
    const struct launch *launch = &plan->steps[step].work.kernel.launch;
    struct step_layout *layout = &baked->layouts[step];
    struct aql_dispatch *packet = &baked->packets[step];
    launch_write(launch, NULL, baked->image + layout->offset, packet);
    packet->kernarg = (void *)((uintptr_t)baked->resident + layout->offset);
    atomic_init(&packet->header, hb_chain_header(launch->function->device->agent));
    baked->kernel_objects[step] = packet->kernel_object;
    layout->used = (uint32_t)launch->function->spare_offset;
    layout->stale = true;
    baked->stale_start = (uint32_t)min_u64(baked->stale_start, step);
    baked->stale_end = (uint32_t)max_u64(baked->stale_end, step + 1);
}

static void lay_out(const struct plan *plan, struct baked *baked)
{
    baked->size = 0;
    for (uint32_t i = 0; i <= plan->step_count; i++) {
        const struct function *function = i < plan->step_count ? function_of(&plan->steps[i]) : NULL;
        baked->layouts[i] = (struct step_layout){.offset = baked->size, .chain = function != NULL};
        baked->size += function ? function->kernarg_size : 0;
        if (function && !baked->device)
            baked->device = function->device;
    }
    for (uint32_t i = plan->step_count; i-- > 1;)
        if (plan->steps[i].chained && baked->layouts[i - 1].chain)
            baked->layouts[i - 1].chain += baked->layouts[i].chain;
}

NEVER_INLINE static hipError_t bake(struct plan *plan)
{
    if (!plan->baked)
        plan->baked = calloc(1, sizeof(*plan->baked));
    struct baked *baked = plan->baked;
    if (baked && !baked->packets)
        baked->packets = calloc(plan->step_count + 1, sizeof(*baked->packets));
    if (baked && !baked->layouts)
        baked->layouts = calloc(plan->step_count + 1, sizeof(*baked->layouts));
    if (baked && !baked->kernel_objects)
        baked->kernel_objects = calloc(plan->step_count + 1, sizeof(*baked->kernel_objects));
    if (baked && baked->packets && baked->layouts && baked->kernel_objects) {
        lay_out(plan, baked);
        free(baked->image);
        baked->image = calloc(1, baked->size + 1);
        baked->laid_out = baked->image != NULL;
    }
    if (!baked || !baked->laid_out)
        return graph_out_of_memory();

    baked->stale_start = baked->stale_end = 0;
    for (uint32_t i = 0; i < plan->step_count; i++)
        if (baked->layouts[i].chain)
            write_step(plan, i);
    return hipSuccess;
}

hipError_t baked_prepare(struct plan *plan)
{
    return likely(plan->baked && plan->baked->laid_out) ? hipSuccess : bake(plan);
}

void baked_note_change(struct plan *plan, uint32_t step)
{
    struct baked *baked = plan->baked;
    if (!baked || !baked->laid_out)
        return;
    const struct function *function = function_of(&plan->steps[step]);
    size_t size = function ? function->kernarg_size : 0;
    if (size != baked->layouts[step + 1].offset - baked->layouts[step].offset)
        baked->laid_out = false;
    else if (function)
        write_step(plan, step);
}

static void free_resident(void *payload)
{
    hb_memory_free(*(void **)payload);
}

static bool is_in_use(const struct baked *baked)
{
    return baked->last_use && !hb_signal_done(baked->last_use);
}

void baked_destroy(struct baked *baked)
{
    if (!baked)
        return;
    if (baked->resident) {
        hb_agent_set users = is_in_use(baked) ? hb_agent_bit(baked->device->agent) : 0;
        deferred_collect();
        deferred_release(&(struct deferral){baked->device, users, .release = free_resident}, (void *)&baked->resident,
                         sizeof(baked->resident));
    }
    hb_signal_release(baked->last_use);
    free(baked->image);
    free(baked->layouts);
    free(baked->kernel_objects);
    free(baked->packets);
    free(baked);
}

/* Only a new layout, in which every step is stale, can have outgrown the GPU's copy. */
static bool make_room_on_gpu(const struct plan *plan)
{
    struct baked *baked = plan->baked;
    void *memory = NULL;
    if (hb_memory_allocate_kernarg(baked->device->agent, baked->size, &memory) != HB_OK)
        return false;
    hb_memory_free(baked->resident);
    baked->resident = memory;
    baked->resident_size = baked->size;
    for (uint32_t i = 0; i < plan->step_count; i++)
        baked->packets[i].kernarg = baked->resident + baked->layouts[i].offset;
    return true;
}

/* Writes what is stale. False if the memory cannot be had, which costs only speed. */
NEVER_INLINE static bool upload(const struct plan *plan)
{
    struct baked *baked = plan->baked;
    if (baked->resident_size < baked->size && !make_room_on_gpu(plan))
        return false;
    char *spare_byte = NULL;
    for (uint32_t i = baked->stale_start; i < baked->stale_end; i++) {
        struct step_layout *layout = &baked->layouts[i];
        if (layout->stale)
            spare_byte = mempcpy(baked->resident + layout->offset, baked->image + layout->offset, layout->used);
        layout->stale = false;
    }
    if (baked->device->agent->quirks.kernarg_read_back && spare_byte)
        hb_kernarg_flush(spare_byte);
    baked->stale_start = UINT32_MAX;
    baked->stale_end = 0;
    return true;
}

void baked_begin_launch(const struct plan *plan, bool repeated)
{
    struct baked *baked = plan->baked;
    /* A graph that is launched only once is not worth a call of the driver. */
    baked->fresh |= baked->stale_end && repeated && !is_in_use(baked) && upload(plan);
    baked->current = baked->resident && !baked->stale_end;
}

void baked_end_launch(struct baked *baked, struct hb_signal *done)
{
    if (!baked->current)
        return;
    baked->fresh = false;
    hb_signal_release(baked->last_use);
    baked->last_use = hb_signal_retain(done);
}

/* Copies the arguments of the first of `*count` steps into the ring, and those of as many more as fit. */
NEVER_INLINE static char *copy_to_ring(const struct baked *baked, struct hb_queue *queue,
                                       const struct step_layout *first, uint64_t *count)
{
    while (*count > 1 && first[*count].offset - first->offset > HB_KERNARG_MAX)
        *count /= 2;
    char *kernarg = hb_queue_kernarg(queue, first[*count].offset - first->offset);
    if (!kernarg)
        return NULL;
    /* A new chunk of the ring has taken a packet. */
    *count = min_u64(*count, hb_queue_chain_room(queue));
    char *spare_byte = NULL;
    for (const struct step_layout *layout = first; layout != first + *count; layout++)
        spare_byte = mempcpy(kernarg + (layout->offset - first->offset), baked->image + layout->offset, layout->used);
    if (queue->kernarg_read_back)
        hb_kernarg_flush(spare_byte);
    return kernarg;
}

hipError_t baked_submit(const struct plan *plan, struct stream *stream, uint32_t *next, struct hb_signal **done)
{
    const struct baked *baked = plan->baked;
    const struct step_layout *first = &baked->layouts[*next];
    if (!first->chain) {
        const struct step *step = &plan->steps[(*next)++];
        return step->disabled ? hipSuccess : work_submit(stream, &step->work);
    }

    struct hb_queue *queue = NULL;
    hipError_t error = stream_begin(stream, &queue);
    if (error != hipSuccess)
        return error;
    uint64_t count = min_u64(*next ? first->chain : min_u64(first->chain, FIRST_PACKETS), hb_queue_chain_room(queue));
    bool resident = baked->current && stream->device == baked->device;
    char *kernarg = resident ? baked->resident + first->offset : copy_to_ring(baked, queue, first, &count);
    if (kernarg) {
        if (resident && baked->fresh)
            hb_queue_need_acquire(queue);
        bool ends_run = done && *next + count == plan->step_count && !queue->foreign_writers;
        const struct aql_dispatch *packets = &baked->packets[*next];
        hb_queue_dispatch_chain(queue, (struct hb_chain){packets, &baked->kernel_objects[*next], count,
                                                         (uintptr_t)kernarg - (uintptr_t)packets->kernarg, ends_run});
        if (ends_run)
            *done = stream_mark_locked(stream, queue);
        *next += (uint32_t)count;
    }
    stream_end(queue);
    return kernarg ? hipSuccess : hipErrorOutOfMemory;
}
