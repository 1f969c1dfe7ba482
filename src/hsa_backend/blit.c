#include "hsa_backend/blit.h"

#include <stdlib.h>
#include <string.h>

#include "hsa_backend/executable.h"
#include "util/log.h"

enum blit_kernel {
    COPY,
    FILL,
    COPY_BOX,
    FILL_BOX,
    WORD,
    KERNEL_COUNT
};
enum {
    BLOCKS_PER_UNIT = 8
};

_Static_assert(sizeof(struct blit_box) < HB_KERNARG_ALIGN, "the arguments of a blit fit one block");

struct hb_blit {
    struct hb_executable *executable;
    uint64_t kernels[KERNEL_COUNT];
    uint64_t max_blocks; /* enough to fill the GPU; the kernels loop over the rest */
};

/* From kernels/build.py. */
extern const unsigned char hb_blit_bundle[];
extern const unsigned long hb_blit_bundle_size;

static enum hb_status load(struct hb_agent *agent, struct hb_blit *blit)
{
    static const char *const names[] = {"__libhip_copy", "__libhip_fill", "__libhip_copy_box", "__libhip_fill_box",
                                        "__libhip_word"};
    struct co_error error;

    enum hb_status status =
        hb_executable_load(agent, hb_blit_bundle, hb_blit_bundle_size, false, &blit->executable, &error);
    if (status != HB_OK && status != HB_NO_CODE && status != HB_NO_MEMORY)
        log_error("cannot load the copy and fill kernels: %s", error.text);

    for (size_t i = 0; i < KERNEL_COUNT && status == HB_OK; i++) {
        const struct co_kernel *kernel = co_object_find_kernel(blit->executable->object, names[i]);
        /* We pass no hidden arguments and ask for no scratch, so a compiler that wants either cannot be served. */
        if (!kernel || kernel->kernarg_size > HB_KERNARG_ALIGN || kernel->private_size || kernel->hidden_mask)
            status = HB_NO_CODE;
        else
            status = hb_executable_kernel(blit->executable, kernel, &blit->kernels[i]);
    }
    blit->max_blocks = max_u64(agent->info.compute_units, 1) * BLOCKS_PER_UNIT;
    return status;
}

enum hb_status hb_blit_load(struct hb_agent *agent)
{
    lock_acquire(&agent->blit_lock);
    enum hb_status status = agent->blit_missing ? HB_NO_CODE : HB_OK;
    if (!agent->blit && status == HB_OK) {
        struct hb_blit *blit = calloc(1, sizeof(*blit));
        status = blit ? load(agent, blit) : HB_NO_MEMORY;
        if (status == HB_OK) {
            atomic_store_explicit(&agent->blit, blit, memory_order_release);
        } else if (blit) {
            hb_executable_destroy(blit->executable);
            free(blit);
        }
        agent->blit_missing = status == HB_NO_CODE;
    }
    lock_release(&agent->blit_lock);
    return status;
}

bool hb_blit_has_kernel(const struct hb_agent *agent, uint64_t kernel_object)
{
    const struct hb_blit *blit = agent->blit;
    for (size_t i = 0; blit && i < KERNEL_COUNT; i++)
        if (blit->kernels[i] == kernel_object)
            return true;
    return false;
}

bool hb_blit_describe(const struct hb_agent *agent, const struct aql_dispatch *packet, struct hb_blit_job *job)
{
    if (!hb_blit_has_kernel(agent, packet->kernel_object))
        return false;
    const uint64_t *kernels = agent->blit->kernels;
    uint64_t kernel = packet->kernel_object;
    const struct blit_range *range = packet->kernarg;
    const struct blit_box *box = packet->kernarg;
    const struct blit_word *word = packet->kernarg;

    if (kernel == kernels[COPY])
        *job = (struct hb_blit_job){TIMELINE_COPY, range->to, range->from, range->size};
    else if (kernel == kernels[FILL])
        *job = (struct hb_blit_job){TIMELINE_FILL, range->to, 0, range->size};
    else if (kernel == kernels[COPY_BOX])
        *job = (struct hb_blit_job){TIMELINE_COPY, box->to.address, box->from.address,
                                    box->width * box->height * box->depth};
    else if (kernel == kernels[FILL_BOX])
        *job = (struct hb_blit_job){TIMELINE_FILL, box->to.address, 0, box->width * box->height * box->depth};
    else if (word->action == BLIT_START_GRID_BARRIER)
        *job = (struct hb_blit_job){.action = TIMELINE_PREPARE_GRID};
    else
        *job = (struct hb_blit_job){word->action == BLIT_WRITE || word->action == BLIT_ADD ? TIMELINE_WRITE_VALUE
                                                                                           : TIMELINE_WAIT_VALUE,
                                    .to = word->address};
    return true;
}

static const struct hb_blit *blit_of(const struct hb_queue *queue)
{
    return atomic_load_explicit(&queue->agent->blit, memory_order_relaxed);
}

/* `size` bytes are written at `kernarg`. */
static ALWAYS_INLINE void dispatch_shape(struct hb_queue *queue, const struct hb_dispatch *shape, void *kernarg,
                                         size_t size)
{
    struct aql_dispatch *packet = hb_queue_take_dispatch(queue, shape->kernel_object);
    hb_dispatch_write(packet, shape, kernarg);
    hb_queue_publish_dispatch(queue, packet, (char *)kernarg + size);
}

static void dispatch(struct hb_queue *queue, enum blit_kernel kernel, uint64_t blocks, uint64_t slices, void *kernarg,
                     size_t size)
{
    struct hb_dispatch shape = {
        .kernel_object = blit_of(queue)->kernels[kernel],
        .grid = {(uint32_t)(blocks * BLIT_BLOCK), (uint32_t)slices, 1},
        .block = {BLIT_BLOCK, 1, 1},
    };
    dispatch_shape(queue, &shape, kernarg, size);
}

/* `inline_data`, if given, is put behind the arguments and becomes the source. */
static enum hb_status run_range(struct hb_queue *queue, enum blit_kernel kernel, void *to, uintptr_t from,
                                const void *inline_data, size_t size)
{
    size_t written = sizeof(struct blit_range) + (inline_data ? size : 0);
    char *kernarg = hb_queue_kernarg(queue, inline_data ? hb_kernarg_size(queue->agent, written) : HB_KERNARG_ALIGN);
    if (!kernarg)
        return HB_NO_MEMORY;
    if (inline_data)
        from = (uintptr_t)memcpy(kernarg + sizeof(struct blit_range), inline_data, size);

    uint64_t blocks = min_u64(div_round_up(size, (uint64_t)BLIT_BLOCK * BLIT_LANE_BYTES), blit_of(queue)->max_blocks);
    *(struct blit_range *)kernarg = (struct blit_range){(uintptr_t)to, from, size, blocks * BLIT_BLOCK};
    dispatch(queue, kernel, blocks, 1, kernarg, written);
    return HB_OK;
}

enum hb_status hb_blit_copy(struct hb_queue *queue, void *to, const void *from, size_t size)
{
    return run_range(queue, COPY, to, (uintptr_t)from, NULL, size);
}

enum hb_status hb_blit_copy_inline(struct hb_queue *queue, void *to, const void *host, size_t size)
{
    return run_range(queue, COPY, to, 0, host, size);
}

enum hb_status hb_blit_fill(struct hb_queue *queue, void *to, uint32_t pattern, size_t size)
{
    return run_range(queue, FILL, to, pattern, NULL, size);
}

static enum hb_status run_box(struct hb_queue *queue, enum blit_kernel kernel, struct hb_pitched to,
                              struct blit_side from, struct hb_extent extent)
{
    struct blit_box *box = hb_queue_kernarg(queue, HB_KERNARG_ALIGN);
    if (!box)
        return HB_NO_MEMORY;

    /* Narrow rows share a block, and wide ones spread over several; either way the grid is whole rows. */
    uint64_t max_lanes = blit_of(queue)->max_blocks * BLIT_BLOCK;
    uint64_t lanes = BLIT_LANE_BYTES;
    while (lanes * BLIT_LANE_BYTES < extent.width && 2 * lanes <= max_lanes)
        lanes *= 2;
    uint64_t blocks = div_round_up(min_u64(extent.height, max_lanes / lanes) * lanes, BLIT_BLOCK);
    uint64_t slices = min_u64(extent.depth, div_round_up(blit_of(queue)->max_blocks, blocks));

    *box = (struct blit_box){
        .to = {(uintptr_t)to.address, to.pitch, to.slice},
        .from = from,
        .width = extent.width,
        .height = extent.height,
        .depth = extent.depth,
        .lanes = lanes,
        .row_step = blocks * BLIT_BLOCK / lanes,
        .slice_step = slices,
    };
    dispatch(queue, kernel, blocks, slices, box, sizeof(*box));
    return HB_OK;
}

enum hb_status hb_blit_copy_box(struct hb_queue *queue, struct hb_pitched to, struct hb_pitched from,
                                struct hb_extent extent)
{
    return run_box(queue, COPY_BOX, to, (struct blit_side){(uintptr_t)from.address, from.pitch, from.slice}, extent);
}

enum hb_status hb_blit_fill_box(struct hb_queue *queue, struct hb_pitched to, uint32_t pattern, struct hb_extent extent)
{
    return run_box(queue, FILL_BOX, to, (struct blit_side){.address = pattern}, extent);
}

enum hb_status hb_blit_word(struct hb_queue *queue, const struct blit_word *word)
{
    struct blit_word *kernarg = hb_queue_kernarg(queue, HB_KERNARG_ALIGN);
    if (!kernarg)
        return HB_NO_MEMORY;
    *kernarg = *word;
    dispatch_shape(queue, &(struct hb_dispatch){blit_of(queue)->kernels[WORD], {1, 1, 1}, {1, 1, 1}, 0, 0}, kernarg,
                   sizeof(*word));
    return HB_OK;
}
