/* Copies and fills by our own kernels, as dispatches on a queue whose lock the caller holds. */
#pragma once

#include "hsa_backend/box.h"
#include "hsa_backend/kernels/arguments.h"
#include "hsa_backend/queue.h"
#include "util/timeline_format.h"

/* A source of up to this size can travel with the kernel's arguments. */
enum {
    HB_BLIT_INLINE_MAX = 4096
};

enum hb_blit_kernel {
    HB_BLIT_COPY,
    HB_BLIT_FILL,
    HB_BLIT_COPY_BOX,
    HB_BLIT_FILL_BOX,
    HB_BLIT_WORD,
    HB_BLIT_KERNELS
};

enum hb_status hb_blit_load(struct hb_agent *agent);

/*
 * Loads the kernels on first use; hold no queue lock. HB_NO_CODE, which is not logged, means a GPU of a family newer
 * than the compiler that built this library.
 */
static inline enum hb_status hb_blit_prepare(struct hb_agent *agent)
{
    /* Pairs with the store in hb_blit_load(). */
    return likely(atomic_load_explicit(&agent->blit, memory_order_acquire)) ? HB_OK : hb_blit_load(agent);
}

bool hb_blit_has_kernel(const struct hb_agent *agent, uint64_t kernel_object);

struct hb_blit_job {
    enum timeline_action action;
    uint64_t to, from, bytes; /* 0 where the action has none */
};

/* What a packet that is not yet published is to do. False unless its kernel is one of these. */
bool hb_blit_describe(const struct hb_agent *agent, const struct aql_dispatch *packet, struct hb_blit_job *job);

/*
 * Addresses are the GPU's, and no size is 0. For a fill, the address `from` is instead four bytes that repeat from the
 * start of each row. `inline_data`, unless it is NULL, travels behind the arguments and is the source of a copy.
 */
enum hb_status hb_blit_range(struct hb_queue *queue, enum hb_blit_kernel kernel, void *to, uintptr_t from,
                             const void *inline_data, size_t size);
enum hb_status hb_blit_box(struct hb_queue *queue, enum hb_blit_kernel kernel, struct hb_pitched to,
                           struct hb_pitched from, struct hb_extent extent);

/* A kernel of one lane that waits for a word, writes one, or sets up the barrier of a cooperative grid. */
enum hb_status hb_blit_word(struct hb_queue *queue, const struct blit_word *word);
