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

/*
 * Loads the kernels, unless that is done; hold no queue lock. HB_NO_CODE means a GPU of a family newer than the
 * compiler that built this library. Neither that nor HB_NO_MEMORY is logged.
 */
enum hb_status hb_blit_load(struct hb_agent *agent);

static inline bool hb_blit_is_loaded(const struct hb_agent *agent)
{
    /* Pairs with the store in hb_blit_load(). */
    return atomic_load_explicit(&agent->blit, memory_order_acquire) != NULL;
}

bool hb_blit_has_kernel(const struct hb_agent *agent, uint64_t kernel_object);

struct hb_blit_job {
    enum timeline_action action;
    uint64_t to, from, bytes; /* 0 where the action has none */
};

/* What a packet that is not yet published is to do. False unless its kernel is one of these. */
bool hb_blit_describe(const struct hb_agent *agent, const struct aql_dispatch *packet, struct hb_blit_job *job);

/* Addresses are the GPU's, and no size is 0. A pattern is four bytes that repeat from the start of each row. */
enum hb_status hb_blit_copy(struct hb_queue *queue, void *to, const void *from, size_t size);
enum hb_status hb_blit_copy_inline(struct hb_queue *queue, void *to, const void *host, size_t size);
enum hb_status hb_blit_fill(struct hb_queue *queue, void *to, uint32_t pattern, size_t size);
enum hb_status hb_blit_copy_box(struct hb_queue *queue, struct hb_pitched to, struct hb_pitched from,
                                struct hb_extent extent);
enum hb_status hb_blit_fill_box(struct hb_queue *queue, struct hb_pitched to, uint32_t pattern,
                                struct hb_extent extent);

/* A kernel of one lane that waits for a word, writes one, or sets up the barrier of a cooperative grid. */
enum hb_status hb_blit_word(struct hb_queue *queue, const struct blit_word *word);
