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

#include <string.h>

#include "hsa_backend/aql.h"
#include "hsa_backend/signal.h"

enum hb_priority {
    HB_PRIORITY_LOW,
    HB_PRIORITY_NORMAL,
    HB_PRIORITY_HIGH
};

enum {
    /* At most: the last run's marker, a wait, a marker for spent arguments, the work, a latch, a closing marker. */
    HB_QUEUE_ROOM = 6,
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
    _Alignas(CACHE_LINE) struct lock lock;
    uint32_t header;       /* of the next dispatch: the family's usual one, or more after something foreign */
    struct hb_run *writer; /* the open run, whose work no release covers yet; or NULL */
    uint64_t next;         /* the index of the next packet, unless a program writes packets itself */
    uint64_t limit;        /* the first index that was not free when we last looked */
    uint64_t room_limit;   /* while `next` is below it there is room; 0 on a lost GPU, so that the next user looks */
    uint64_t epoch;        /* for the caller: what the host had seen at the last acquire */
    char *kernarg_next, *kernarg_end;
    union aql_packet *packets;
    uint64_t mask;
    _Atomic uint64_t *write_index; /* the ring's own */
    uint64_t doorbell;
    uint32_t usual_header; /* these three follow from the agent's quirks */
    uint32_t acquiring_header;
    bool kernarg_read_back;
    bool foreign_writers; /* others than we put packets in the ring */
    bool plain_ring;      /* it is in host memory, no profiler keeps its write index, and nobody observes */
    bool sole_writer;     /* that, and no `foreign_writers`: a slot is taken with no call of ROCr */
    void *ring;           /* hsa_queue_t */
    struct hb_agent *agent;

    struct hb_kernarg_chunk *kernarg_chunk; /* in use; the rest of its circle follows, oldest first */
    unsigned kernarg_chunks;
    struct hb_signal *brake; /* until it is done, the queue has no room for want of arguments; or NULL */
    struct hb_signal_pool signals;
    struct hb_inflight markers;
    struct hb_signal *spare; /* kept back while a run is open, so that closing it cannot fail */
    struct hb_signal *latch; /* the marker behind the last latched wait */
    unsigned hold_count;     /* dependencies since the last marker, which takes them over */
    struct hb_signal *holds[HB_SIGNAL_HOLDS];

    enum hb_priority priority; /* constant */
    uint64_t last_stream;      /* for the caller: the id of the stream that had the last run */
    bool reserved;             /* one stream has it to itself */
    bool given_back;           /* that stream has gone, and the queue stays reserved until its mask can go */
    bool masked;               /* it is kept off some compute units */
    uint64_t last_turn;        /* when it was last picked, by a count of picks; guarded by the agent's `queue_lock` */

    /* What we put in each slot, for the report of a fault: the GPU may wipe a slot before it runs the packet. */
    uint64_t written[];
};

/* In `written`, what is no kernel object. */
enum {
    HB_WROTE_WAIT,
    HB_WROTE_MARKER
};

/* The shape of one dispatch. */
struct hb_dispatch {
    uint64_t kernel_object;
    uint32_t grid[3]; /* in work-items */
    uint16_t block[3];
    uint32_t private_size;
    uint32_t group_size;
};

/* Writes all of a packet but its header. */
static ALWAYS_INLINE void hb_dispatch_write(struct aql_dispatch *packet, const struct hb_dispatch *dispatch,
                                            void *kernarg)
{
#pragma GCC unroll 3
    for (int i = 0; i < AQL_DIMENSIONS; i++) {
        packet->block[i] = dispatch->block[i];
        packet->grid[i] = dispatch->grid[i];
    }
    packet->reserved0 = 0;
    packet->private_size = dispatch->private_size;
    packet->group_size = dispatch->group_size;
    packet->kernel_object = dispatch->kernel_object;
    packet->kernarg = kernarg;
    packet->reserved1 = 0;
    packet->completion = 0;
}

/* ROCr has one cooperative queue for each GPU, and takes no priority for it. */
enum hb_status hb_queue_create(struct hb_agent *agent, enum hb_priority priority, bool cooperative,
                               struct hb_queue **out);

bool hb_queue_refresh_room(struct hb_queue *queue);
/* Called without the lock. Returns when there was room, or when the GPU is lost. */
void hb_queue_wait_room(struct hb_queue *queue);

static inline bool hb_queue_has_known_room(const struct hb_queue *queue)
{
    return queue->next < queue->room_limit;
}

static inline bool hb_queue_has_room(struct hb_queue *queue)
{
    return likely(hb_queue_has_known_room(queue)) || hb_queue_refresh_room(queue);
}

/* Makes the next dispatch see what the host, SDMA or another GPU has written. */
static inline void hb_queue_need_acquire(struct hb_queue *queue)
{
    /* A stronger header is a greater number. */
    queue->header = (uint32_t)max_u64(queue->header, queue->acquiring_header);
}

/* The same, and the dispatch releases at system scope too, as in AMD's runtime after another engine's work. */
static inline void hb_queue_need_acquire_and_release(struct hb_queue *queue)
{
    queue->header = AQL_DISPATCH_SYSTEM | AQL_SETUP;
}

/*
 * A dispatch in three steps: take its slot, which cannot fail; write its arguments, and its packet but for the header;
 * and publish it, which rings the doorbell. The arguments lie in the latest block from hb_queue_kernarg(), as does
 * `spare_byte`: see hb_kernarg_flush().
 */
struct aql_dispatch *hb_queue_take_dispatch(struct hb_queue *queue, uint64_t kernel_object);
void hb_queue_publish_dispatch(struct hb_queue *queue, struct aql_dispatch *packet, char *spare_byte);

/* How many packets hb_queue_dispatch_chain() may be given now. At least the one that hb_queue_has_room() promises. */
static inline uint64_t hb_queue_chain_room(const struct hb_queue *queue)
{
    bool many = queue->sole_writer && hb_queue_has_known_room(queue);
    return many ? min_u64(queue->room_limit - queue->next, queue->mask + 1 - (queue->next & queue->mask)) : 1;
}

/* Dispatches between which the program does not run, ready to be copied into a ring. */
struct hb_chain {
    const struct aql_dispatch *packets; /* each with the header that hb_chain_header() gives */
    const uint64_t *kernel_objects;     /* those of the packets */
    uint64_t count;
    uintptr_t shift; /* from each packet's `kernarg` to where its arguments have arrived */
    bool ends_run;   /* hb_queue_close_run() follows at once, and its doorbell serves for both */
};

static inline uint32_t hb_chain_header(const struct hb_agent *agent)
{
    return agent->quirks.chained_header | AQL_SETUP;
}

void hb_queue_dispatch_chain(struct hb_queue *queue, struct hb_chain chain);

/*
 * Call it after a kernel that waits for something outside the queue's order. Other streams keep off the queue until
 * that kernel has ended.
 */
enum hb_status hb_queue_latch(struct hb_queue *queue);

/* Holds later packets back until up to AQL_DEPENDENCIES signals are done. */
enum hb_status hb_queue_wait(struct hb_queue *queue, struct hb_signal *const *signals, unsigned count);

/* Writes a marker and gives a reference to its signal, or NULL. */
struct hb_signal *hb_queue_mark(struct hb_queue *queue);
/* The same with no fences. The signal tells when the earlier packets ended, and not that others see their writes. */
struct hb_signal *hb_queue_stamp(struct hb_queue *queue);

/* Takes the signal that will let the run be closed. Call it before `writer` is set. False for want of signals. */
static inline bool hb_queue_prepare_run(struct hb_queue *queue)
{
    return likely(queue->spare) || (queue->spare = hb_signal_take(&queue->signals));
}

/* Ends the open run, if any. There is always room for that. */
void hb_queue_close_run(struct hb_queue *queue);

/* Whether a marker has shown that all its packets have ended. */
bool hb_queue_idle(struct hb_queue *queue);
/* Whether work put here now would wait for host code. */
bool hb_queue_latched(struct hb_queue *queue);

/*
 * Adds the kernels that no marker shows to have ended to the `*count` in `kernels`, each once, and those nearest to the
 * GPU's place in the ring first. False if more than `most` would be needed.
 */
bool hb_queue_kernels_in_flight(struct hb_queue *queue, uint64_t *kernels, unsigned *count, unsigned most);

/* The high word of the addresses of shared or of private memory, which some kernels take as a hidden argument. */
uint32_t hb_queue_aperture(const struct hb_queue *queue, bool shared);

/* The size of a block for so many bytes of arguments. A byte is left over where hb_kernarg_flush() needs it. */
static inline size_t hb_kernarg_size(const struct hb_agent *agent, size_t bytes)
{
    return align_up(max_u64(bytes + agent->quirks.kernarg_read_back, 1), HB_KERNARG_ALIGN);
}

/*
 * Follows the last write to a block of arguments, if the GPU's quirks ask for a read back. It overwrites `spare_byte`,
 * a byte of the block that no argument uses. One next to the arguments costs no further write over the bus.
 */
void hb_kernarg_flush(volatile char *spare_byte);

/* Goes on to the next chunk of arguments, which may take a packet. */
COLD void *hb_queue_kernarg_refill(struct hb_queue *queue, size_t size);

/* A block for the arguments of the next dispatch, or NULL for want of memory. `size` is from hb_kernarg_size(). */
static ALWAYS_INLINE void *hb_queue_kernarg(struct hb_queue *queue, size_t size)
{
    char *block = queue->kernarg_next;
    uintptr_t end = (uintptr_t)block + size;
    if (unlikely(end > (uintptr_t)queue->kernarg_end))
        return hb_queue_kernarg_refill(queue, size);
    queue->kernarg_next = (char *)end;
    return never_null(block);
}

/* Whether a stream should begin its next run on the queue of its last. `pending` is a signal that it waits for. */
bool hb_queue_suits(struct hb_queue *queue, const struct hb_signal *pending);

/*
 * Picks the queue for a new run, and locks it. In order: an idle one, a new one under the cap, the least recently
 * picked that is not latched, a new one over the cap, any.
 */
enum hb_status hb_queue_pick(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out);

/* A queue that hb_queue_pick() gives to nobody until hb_queue_unreserve(). Both are called without the lock. */
enum hb_status hb_queue_reserve(struct hb_agent *agent, enum hb_priority priority, struct hb_queue **out);
void hb_queue_unreserve(struct hb_queue *queue);

/* These are for a reserved queue, and are called without the lock. Giving the queue back undoes the first two. */
void hb_queue_admit_foreign_writers(struct hb_queue *queue);
/* Bit N of the `count` words lets kernels use multiprocessor N. */
enum hb_status hb_queue_set_units(struct hb_queue *queue, const uint32_t *words, size_t count);

/* The GPU's cooperative queue, which is made on first use and stays reserved. */
enum hb_status hb_queue_cooperative(struct hb_agent *agent, struct hb_queue **out);

/*
 * Sees each dispatch, complete but for its header, under the queue's lock. It is NULL, or set before the first queue is
 * made. No queue then has a `plain_ring`, so a launch needs no test of its own.
 */
extern void (*hb_queue_observer)(const struct hb_queue *queue, struct aql_dispatch *packet);
