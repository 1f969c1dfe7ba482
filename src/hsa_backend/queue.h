/*
 * A hardware queue with its kernel-argument ring. Queues are shared by streams and never destroyed.
 *
 * `lock` guards every field, and is never held across a wait. Its holder checks hb_queue_has_room() once, and may then
 * write HB_QUEUE_ROOM packets; nothing can fail between taking a slot and publishing it.
 *
 * Packets come in runs. A run is the work of one stream, and ends with a marker: a barrier with system-scope fences
 * and a signal. Launches themselves carry no signal. A run is closed before another begins, because a marker added
 * later would wait for the other stream's work too.
 */
#pragma once

#include "hsa_backend/agent.h"
#include "hsa_backend/aql.h"

enum hb_priority {
    HB_PRIORITY_LOW,
    HB_PRIORITY_NORMAL,
    HB_PRIORITY_HIGH
};

enum {
    /* At most: the last run's marker, a wait, a marker for spent arguments, the work, and this run's marker. */
    HB_QUEUE_ROOM = 5,
    /* A block of arguments shares no cache line with another, which the GPU may have read before it was written. */
    HB_KERNARG_ALIGN = 128,
    HB_KERNARG_MAX = 64 * 1024,
};

/* A stream's place in a queue. The lock of that queue guards it. */
struct hb_run {
    struct hb_signal *marker; /* left here, with a reference, when the run is closed */
};

struct hb_kernarg_chunk;

struct hb_queue {
    _Alignas(64) struct lock lock;
    uint16_t header;       /* of the next dispatch: the family's usual one, or system scope after something foreign */
    struct hb_run *writer; /* the open run, whose work no release covers yet; or NULL */
    uint64_t next;         /* the index of the next packet, unless a program writes packets itself */
    uint64_t limit;        /* the first index that was not free when we last looked */
    uint64_t epoch;        /* for the caller: what the host had seen at the last acquire */
    char *kernarg_next, *kernarg_end;
    union aql_packet *packets;
    uint64_t mask;
    uint64_t doorbell;
    void *ring; /* hsa_queue_t */
    struct hb_agent *agent;

    struct hb_kernarg_chunk *kernarg_chunk; /* in use; the rest of its circle follows, oldest first */
    struct hb_signal_pool signals;
    struct hb_inflight markers;
    struct hb_signal *gate; /* the marker behind the last gated wait */
    unsigned hold_count;    /* dependencies since the last marker, which takes them over */
    struct hb_signal *holds[HB_SIGNAL_HOLDS];

    enum hb_priority priority; /* constant */
    bool reserved;             /* one stream has it to itself */
    uint64_t last_turn;        /* when it was last picked, by a count of picks; guarded by the agent's `queue_lock` */
};

/* The shape of one dispatch. */
struct hb_dispatch {
    uint64_t kernel_object;
    uint32_t grid[3]; /* in work-items */
    uint16_t block[3];
    uint32_t private_size;
    uint32_t group_size;
};

enum hb_status hb_queue_create(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out);

bool hb_queue_refresh_room(struct hb_queue *queue);
/* Called without the lock. Returns when there was room, or when the GPU is lost. */
void hb_queue_wait_room(struct hb_queue *queue);

static inline bool hb_queue_has_room(struct hb_queue *queue)
{
    return likely(queue->next + HB_QUEUE_ROOM <= queue->limit) || hb_queue_refresh_room(queue);
}

/* Makes the next dispatch see what the host, SDMA or another GPU has written. */
static inline void hb_queue_need_acquire(struct hb_queue *queue)
{
    queue->header = AQL_DISPATCH_SYSTEM;
}

/* `kernarg` is complete: `size` bytes from hb_queue_kernarg(). */
void hb_queue_dispatch(struct hb_queue *queue, const struct hb_dispatch *dispatch, void *kernarg, size_t size);

/* Holds later packets back until up to AQL_DEPENDENCIES signals are done. */
enum hb_status hb_queue_wait(struct hb_queue *queue, struct hb_signal *const *signals, unsigned count);

/* Writes a marker and gives a reference to its signal, or NULL. */
struct hb_signal *hb_queue_mark(struct hb_queue *queue);

/* Ends the open run, if any. There is always room for that. */
enum hb_status hb_queue_close_run(struct hb_queue *queue);

/* Whether a marker has shown that all its packets have ended. */
bool hb_queue_idle(struct hb_queue *queue);
/* Whether work put here now would wait for host code. */
bool hb_queue_gated(struct hb_queue *queue);

/* Values that some kernels take as hidden arguments. */
uint32_t hb_queue_private_aperture(const struct hb_queue *queue);
uint32_t hb_queue_shared_aperture(const struct hb_queue *queue);

void *hb_queue_kernarg_refill(struct hb_queue *queue, size_t size);

/* Space for the arguments of the next dispatch, or NULL. `size` is a multiple of HB_KERNARG_ALIGN. */
static inline void *hb_queue_kernarg(struct hb_queue *queue, size_t size)
{
    char *block = queue->kernarg_next;
    if (unlikely(size > (size_t)(queue->kernarg_end - block)))
        return hb_queue_kernarg_refill(queue, size);
    queue->kernarg_next = block + size;
    return block;
}

/* Whether a stream should begin its next run on the queue of its last. `busy`: it still has work there. */
bool hb_queue_suits(struct hb_queue *queue, bool busy);

/*
 * Picks the queue for a new run, and locks it. In order: an idle one, a new one under the cap, the least recently
 * picked that is not gated, a new one over the cap, any.
 */
enum hb_status hb_queue_pick(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out);

/* A queue that hb_queue_pick() gives to nobody until hb_queue_unreserve(). Both are called without the lock. */
enum hb_status hb_queue_reserve(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out);
void hb_queue_unreserve(struct hb_queue *queue);
