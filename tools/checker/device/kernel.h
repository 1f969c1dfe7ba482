/*
 * What the checker keeps for a running kernel, its blocks and their waves. The functions of this folder run on the
 * device's threads, without the checker's lock unless they say so. One thread at a time uses a block and its waves.
 */
#pragma once

#include "checker/device/cells.h"
#include "checker/device/time_map.h"
#include "checker/report/report.h"
#include "checker/shadow/written.h"
#include "isa/isa.h"

#define MAX_WAVES 32
#define WINDOW_COUNT 8
#define KERNEL_CHANNELS 256
#define BLOCK_CHANNELS 16
#define RECENT_ACCESSES 4
#define SAVED_CALLERS 8
#define LOGGED_LOADS 512
#define KERNEL_TALLIES 16
#define KERNEL_POINTERS 32

#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* For a function whose loops over lanes or words are worth the widest vectors that the processor has. */
#if defined(__x86_64__) && __GNUC__ >= 12
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

struct allocation;
struct operation;

/* What a block shows to one that has read its store. */
struct block_times {
    _Atomic uint32_t barrier;  /* Of its last barrier before its last global store. */
    _Atomic uint32_t unfenced; /* Of its first global store since a fence of the device's scope, or 0. */
};

/* A word that may end up with the number of items that the kernel has made. See shadow/tally.h. */
struct tally_word {
    _Atomic uint64_t address; /* 0 for a free entry. */
    _Atomic uint32_t value;
};

/* An argument that points into an allocation. See empty_list.h. */
struct pointer_argument {
    uint64_t address;
    bool is_lone_zero;
};

struct kernel {
    uint64_t serial;
    struct operation *operation;
    struct report_place place; /* Its name, stream and launch. */
    struct isa_dispatch_shape shape;
    struct sites *sites;
    uint64_t heap_allocate; /* The functions behind malloc() and free() in its code object, or 0. */
    uint64_t heap_release;

    uint64_t arguments; /* Their address. */
    uint32_t argument_bytes;
    unsigned pointer_count;
    struct pointer_argument pointers[KERNEL_POINTERS];

    void *allocations; /* Under the checker's lock: a tree of those that it has used, each with a reference. */

    unsigned time_bits; /* Of a stamp's moment in global memory. 0 when the grid is too large to leave any. */
    struct cell_table cells;
    struct block_times *block_times; /* For each block. */
    struct tally_word tallies[KERNEL_TALLIES];

    pthread_mutex_t lock; /* Guards the channels, and every change to any time map of the kernel. */
    unsigned map_depth;
    struct time_map *channels[KERNEL_CHANNELS + 1];
    struct time_map *store_channels[KERNEL_CHANNELS];
};

/* A set of a kernel's channels. */
struct channel_set {
    uint64_t bits[(KERNEL_CHANNELS / 64) + 1];
};

/* A word that another operation may have updated. */
struct foreign_word {
    struct allocation *allocation;
    uint64_t offset;
};

/* What is ordered before a wave's next access. It passes from wave to wave at barriers, locks and flags. */
struct past {
    uint32_t times[MAX_WAVES]; /* For each wave of the block: its accesses before this time. */
    struct time_map *seen;     /* For other blocks: what their flags have told. */
    struct time_map *acquired; /* The part of that which a fence has also made visible to ordinary loads. */
    bool has_clean_cache;      /* There has been a fence, and no ordinary load since. */
    bool has_fenced;

    /* Counters that have been read. They tell nothing until a fence follows. */
    bool has_counters;
    struct channel_set counters;
    struct foreign_word foreign_counter;
};

/* A load of flags in global memory. What it tells is looked up at the wave's next step, once the values have come. */
struct pending_poll {
    uint64_t lanes;
    enum action action;
    bool orders_block; /* False for a counter that no fence goes with. */
    uint32_t size;
    uint64_t addresses[ISA_MAX_LANES];
};

/* A copy of an isa_location, which points into itself. */
struct saved_location {
    struct isa_location location;
    uint64_t callers[SAVED_CALLERS];
};

struct recent_load {
    uint64_t pc;
    uint64_t start;
    uint64_t end;
    uint64_t lanes; /* 0 for a scalar load, which serves all. */
    unsigned barriers;
};

struct wave_state {
    unsigned number;
    uint64_t live_lanes;
    bool has_ended;

    uint32_t time;
    uint32_t barrier_time;   /* All waves' accesses before it are ordered before this wave's next. */
    uint32_t first_arrival;  /* The same, leaving out what waves did between the two steps of a split barrier. */
    uint32_t unwaited_since; /* The time of its oldest global store that it has not waited for, or 0. */
    unsigned barriers;       /* How many it has arrived at. */
    bool is_at_barrier;
    uint32_t tallies; /* A bit for each of the kernel's that it has written. */
    bool has_news;    /* It has learned something since its last global store. */
    struct past past;

    /* For telling what an access is for. */
    uint64_t recent_atomics[RECENT_ACCESSES];
    struct recent_load recent_loads[RECENT_ACCESSES];
    unsigned next_atomic;
    unsigned next_load;
    bool has_peeked;
    uint64_t update_pc; /* The compare-and-swap that followed, for as long as the wave repeats it. */

    /* For barriers that not all threads reach. */
    uint64_t stored_lanes; /* Those that have stored since their last barrier. */
    uint64_t absent_lanes; /* Those that have missed one. */
    uint64_t attended[RECENT_ACCESSES];
    unsigned next_attended;
    bool absence_is_judged;

    size_t allocator_depth; /* 1 more than the number of callers with which it entered malloc() or free(), or 0. */
    bool is_allocating;

    uint64_t out_of_bounds_pc; /* Its last instruction to be reported for an address in global memory, or 0. */

    /* The rest is not cleared when the wave starts. */
    struct saved_location missed_barrier;
    struct saved_location allocator_call;
    uint64_t requested_sizes[ISA_MAX_LANES];
    struct pending_poll poll;
};

/* Addresses [start, end) that are all of one allocation, or all mapped and of none. */
struct window {
    uint64_t start;
    uint64_t end;
    uint64_t base; /* The address of the allocation's first byte. */
    struct allocation *allocation;
    bool freed_before_launch;
};

/* One use of the block's barrier. The next may begin while waves are still leaving it. */
struct meeting {
    unsigned number; /* Counted from 1. */
    bool is_complete;
    uint32_t first_arrival;
    uint32_t time;
    uint32_t waves; /* Those that have arrived. */
    uint64_t identity;
    struct saved_location place;
    struct past past;
};

/* A load of shared memory whose stamps have been put off. Most are never needed, since a barrier comes first. */
struct logged_load {
    uint64_t stamp;
    uint64_t lanes;
    uint32_t size;
    uint32_t offsets[ISA_MAX_LANES];
};

/* Blocks are kept for later kernels. */
struct block {
    struct block *next_idle;
    struct cells shared_cells;
    struct written *shared_written;
    uint32_t shared_capacity;
    struct logged_load *logged_loads; /* LOGGED_LOADS */

    struct kernel *kernel;
    bool has_started;
    uint32_t number;
    unsigned wave_count;
    uint32_t clock;       /* The latest time of any of its waves. */
    uint32_t dirty_since; /* The time of its first store since a write-back, or 0. */
    unsigned next_window;
    struct window windows[WINDOW_COUNT];
    struct cell_cache cell_cache;

    /* Shared memory as 64 parts of `1 << part_bits` bytes, and a bit for each. */
    unsigned part_bits;
    uint64_t written_parts; /* Since the last barrier. */
    uint64_t late_parts;    /* Written by waves that are between the two steps of a split barrier. */
    uint64_t logged_parts;
    unsigned logged_count;

    struct meeting meetings[2];
    bool barriers_differ; /* Waves have met at two different barriers: these. */
    bool barriers_are_judged;
    struct saved_location differing_barriers[2];

    uint32_t used_channels;
    struct past channels[BLOCK_CHANNELS + 1];
    struct wave_state waves[MAX_WAVES];
};

/* One instruction's access, or that of some of its lanes, while it is being checked. */
struct visit {
    struct block *block;
    struct wave_state *wave;
    const struct isa_access *access;
    const struct isa_host *host;
    enum action action;
    bool is_checked_poll; /* It is stamped and checked like a load. */
    unsigned site;
    uint64_t lanes;
    uint32_t size;  /* For each lane. It is less than the access's where a widened load passes the end. */
    uint64_t start; /* The addresses of all the lanes together. */
    uint64_t end;
    bool is_dense;     /* The lanes use every byte from start to end. */
    bool is_ascending; /* Each lane's bytes lie above those of the lane before. */
    bool has_whole_words;
    uint64_t repeating_lanes; /* They load bytes that the launch is known to have loaded already. */
};

/* The parts of shared memory that [start, end) touches. */
static inline uint64_t block_parts(const struct block *block, uint64_t start, uint64_t end)
{
    return (UINT64_MAX << (start >> block->part_bits)) & (UINT64_MAX >> (63 - ((end - 1) >> block->part_bits)));
}

static inline unsigned first_lane(uint64_t lanes)
{
    return __builtin_ctzll(lanes);
}

#define for_each_lane_of(lane, lanes)                                                                                  \
    for (uint64_t rest_ = (lanes), lane = 0; rest_ && (lane = first_lane(rest_), true); rest_ &= rest_ - 1)

/* Whether all the lanes use one address, as they do for a flag or a lock. */
static inline bool visit_is_uniform(const struct visit *visit)
{
    return visit->end - visit->start == visit->size;
}

/* Whether the lanes lie so far apart that each one's shadow is likely to miss the processor's caches. */
static inline bool visit_is_scattered(const struct visit *visit)
{
    return visit->end - visit->start > (uint64_t)ISA_MAX_LANES * PAGE_BYTES;
}

static inline bool visit_is_shared(const struct visit *visit)
{
    return visit->access->space == ISA_SPACE_LDS;
}

static inline uint32_t lane_word(const uint32_t *registers, unsigned lane, unsigned word)
{
    return registers[(word * ISA_MAX_LANES) + lane];
}

/* Addresses [start, end) that neighbouring lanes use without a gap. */
struct lane_run {
    uint64_t lanes;
    uint64_t start;
    uint64_t end;
};

/* Takes the first run out of `*lanes`, which is not empty. */
static inline struct lane_run take_run(uint64_t *lanes, const uint64_t *addresses, uint32_t size)
{
    struct lane_run run = {*lanes, addresses[first_lane(*lanes)], addresses[first_lane(*lanes)]};

    for (; *lanes && addresses[first_lane(*lanes)] - run.start <= run.end - run.start; *lanes &= *lanes - 1)
        run.end = larger(run.end, addresses[first_lane(*lanes)] + size);
    run.lanes &= ~*lanes;
    return run;
}

/* Fills in the span of `visit->lanes`. */
void visit_measure(struct visit *visit);
/* "read", "write" or "atomic update". */
const char *access_name(const struct isa_access *access);

struct report_place kernel_place(const struct kernel *kernel, const struct isa_location *location, unsigned lane);
void location_save(struct saved_location *saved, const struct isa_location *location);

/* A line for a report, such as "at offset 4 of the block's 64 bytes of shared memory (LDS)". */
struct note {
    char text[200];
};
struct note kernel_shared_note(const struct kernel *kernel, uint64_t offset);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
