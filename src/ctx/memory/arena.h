/*
 * An arena is the addresses of one graph's allocations on one device. The addresses are fixed, and device memory is
 * behind them only from a launch on. It stays there for the next launch, as a spare, until something else needs it. An
 * arena's memory never serves another while any work may still use it.
 *
 * `arena_lock` guards all arenas. It is taken before the locks of pools and of memory, and is never held across a wait.
 */
#pragma once

#include "ctx/memory/pointer_map.h"
#include "hsa_backend/sparse.h"

struct stream;

extern struct lock arena_lock;

/* Work that may be using an arena's memory. It is in the arena's list while it has a signal. */
struct arena_use {
    struct list link;
    struct hb_signal *signal;
    uint64_t stream; /* the id of the stream that it was queued for */
};

/* One reservation of addresses. */
struct arena_segment {
    struct list link;
    char *start;
    size_t size;
    size_t covered; /* chunks cover this many bytes from the start */
};

/* The unit in which memory is put behind addresses. */
struct arena_chunk {
    struct range range;
    struct list link;
    struct list wanted_link;
    struct arena *arena;
    unsigned live_blocks; /* that overlap it */
    unsigned handovers;   /* that have yet to attach or detach it */
    bool backed;          /* it has memory once those are done */
    bool attached;        /* it has `memory` now */
    uint64_t memory;
};

/* The addresses of one allocation. Those of an arena may overlap, but only one of them is then live at a time. */
struct arena_block {
    struct range range; /* in the arena's `live` while it is live */
    struct arena *arena;
    struct arena_block *next;
    struct arena_use freed; /* the work before its last free in stream order */
    bool live;
};

struct arena {
    struct list link;        /* among the device's arenas, or its abandoned ones */
    struct list holder_link; /* among those that have spare memory */
    struct device *device;
    struct hb_sparse sparse;
    unsigned references; /* its graph, each work that names a block, each live block, and each hold */
    bool lost;           /* a reset of the device has taken its addresses */

    struct list segments;
    struct list chunks;
    struct range_tree chunks_by_address;
    struct arena_block *blocks;
    struct range_tree live;
    struct range_tree unfreed; /* for graph/memory.c: the allocations that their own graph does not free */
    size_t spare;              /* bytes of backed chunks with no live block */

    struct list uses;
    struct arena_use launch, handover;
    uint64_t launches;
    /* Freed blocks that other GPUs may still use, each with a deferral. It is also read without the lock. */
    atomic_uint holds;

    /* While a launch is being queued, its signal is not known yet, so the launch claims the arena instead. */
    const void *claimant;
    struct arena *next_claimed;
    struct list wanted; /* chunks that the claimant needs and that are not backed */
};

/* One of the device's figures of graph memory. With `restart`, it starts again from 0. */
uint64_t arena_figure(const struct device *device, hipGraphMemAttributeType which, bool restart);
/* Gives back the spare memory that no work is using. Gives whether there was any. */
bool arena_trim(struct device *device);
/* Takes the addresses and memory of all the device's arenas, for a reset. The device is idle. */
void arena_forget_device(struct device *device);
/* For a free in a stream's order, outside any graph. hipErrorNotFound, which is not logged, for other memory. */
hipError_t arena_free(void *address, struct stream *stream);
/* For a free after a wait for the arena's device. The arena is held until `others` are done with their present work. */
hipError_t arena_free_after(void *address, hb_agent_set others);

/*
 * One entry of the pointer map may cover several blocks. This narrows a copy of it to the live block at `pointer`, if
 * any.
 */
void arena_narrow(struct allocation *entry, const void *pointer);

/* For all that follows, the caller holds `arena_lock`. */

/* Makes an empty arena with one reference. NULL for want of memory. */
struct arena *arena_create(struct device *device, hb_agent_set users);
void arena_release(struct arena *arena);
/* The arena that has a block at `address`, or NULL. */
struct arena *arena_at(const void *address);

/* Reserves a segment of at least `size` bytes, with room to grow. NULL on failure. */
struct arena_segment *arena_add_segment(struct arena *arena, size_t size);
/*
 * Adds a block whose range is set. If this succeeds, the arena will free() it, so it must be the first member of its
 * allocation.
 */
bool arena_add_block(struct arena *arena, struct arena_segment *segment, struct arena_block *block);

/* A live block that overlaps `block`, which may be itself, or NULL. */
struct arena_block *arena_live_overlap(const struct arena_block *block);
/* Making a block live ends the life of those that it overlaps. Ending a life may release the arena. */
void arena_set_live(struct arena_block *block, bool live);

/*
 * Makes `use` stand for the work of `signal`, which may be NULL, and takes over that reference. The work must follow
 * whatever `use` stood for before.
 */
void arena_set_use(struct arena *arena, struct arena_use *use, struct hb_signal *signal, uint64_t stream);

/* Forgets the oldest uses as far as they have ended. Gives whether none is left, nor any hold. */
bool arena_forget_ended_uses(struct arena *arena);

/* Adds the block's chunks that have no memory to the arena's `wanted`. */
void arena_want(const struct arena_block *block);
void arena_forget_wanted(struct arena *arena);

/* Backs all the wanted chunks of a claimed arena, or none, with memory that is idle now. */
bool arena_supply_now(struct arena *arena);
/*
 * The same on a full device: arenas that are still in use hand their memory over once their work has ended, and the
 * arena's uses then include that handover. hipErrorNotReady means that a later try may succeed. Logs nothing.
 */
hipError_t arena_supply_in_turn(struct arena *arena, uint64_t stream);

/* The rest is for arena_supply.c, which has those two. */

/* The arenas of one device. */
struct arena_set {
    struct list arenas;
    struct list abandoned; /* they have no reference, but work may still be using them */
    struct list holders;   /* of spare memory, the longest unused first */
    struct list handovers; /* that have not been done yet */
    size_t spare;
    uint64_t figures[hipGraphMemAttrReservedMemHigh + 1];
};

struct arena_set *arena_set_of(const struct device *device);

static inline bool arena_chunk_is_spare(const struct arena_chunk *chunk)
{
    return chunk->backed && !chunk->live_blocks;
}

/* Counts a chunk as having memory or not. Attaching and detaching deal with the memory itself, which may come later. */
void arena_chunk_set_backed(struct arena_chunk *chunk, bool backed);
bool arena_chunk_attach(struct arena_chunk *chunk);
void arena_chunk_detach(struct arena_chunk *chunk);

/* Gives back the spare memory of idle arenas, until `wanted` bytes are free, `kept` are left or `looks` are used up. */
size_t arena_reclaim(struct arena_set *set, size_t wanted, size_t kept, size_t looks);
