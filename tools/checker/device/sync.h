/*
 * The order among the waves of one kernel.
 *
 * Each block has a clock, and each access has its wave's time. A wave's `past` says whose accesses, up to which time,
 * come before its next. The lanes of a wave run in step, so they share one past. It grows in three ways:
 *
 * - At a barrier, each wave gets the past of all.
 * - An atomic update releases the wave's past into a channel, which its address selects. A wave that reads the word
 * with an atomic or a poll acquires what the channel holds. Addresses share channels, which bounds the memory.
 * - Any store may be an atomic one, so a poll that finds a store's stamp acquires what came before that store.
 *
 * Within a block, fences leave no trace in the code, and are taken for granted. Between blocks they are required as the
 * chip requires them. A release passes on only the stores that the wave has waited for, and on some targets written
 * back. An ordinary load is ordered only once its cache has been invalidated. A counter, whose value says little about
 * who came before, orders nothing without a fence.
 *
 * The source can show more (see spelling.h). A flag that is no release passes on only what came before a fence, an
 * atomic whose result is dropped acquires nothing, and within a block a counter orders nothing if there are no fences.
 */
#pragma once

#include "checker/device/kernel.h"

/* `block_count` is the grid's. */
void sync_begin_kernel(struct kernel *kernel, uint64_t block_count);
void sync_end_kernel(struct kernel *kernel);
void sync_begin_wave(struct block *block, struct wave_state *wave);
void sync_end_block(struct block *block);

/* ---- Barriers and fences ---- */

/* The meeting that the wave has last arrived at. */
static inline struct meeting *sync_meeting(struct block *block, const struct wave_state *wave)
{
    return &block->meetings[wave->barriers % 2];
}

void sync_arrive(struct block *block, struct wave_state *wave);
void sync_leave(struct block *block, struct wave_state *wave);
void sync_arrive_in_grid(struct block *block, struct wave_state *wave);
void sync_leave_in_grid(struct block *block, struct wave_state *wave);
void sync_stores_done(struct wave_state *wave);
void sync_write_back(struct block *block, struct wave_state *wave);
void sync_invalidate(struct block *block, struct wave_state *wave);

/* ---- Accesses ---- */

/* Before an access takes its time. */
void sync_before_access(const struct visit *visit);
/* For a write that has taken its time, and has left no stamp yet. */
void sync_release(const struct visit *visit);
/* Whether the wave gets a value that may tell it of others. */
bool sync_may_acquire(const struct visit *visit);
/* The wave has read one of the poll's words. `stamp` is that of the word's last write. */
void sync_acquire(struct block *block, struct wave_state *wave, enum isa_space space, const struct pending_poll *poll,
                  uint64_t address, uint64_t stamp);
/* The stamp of a store is about to be replaced, while a poll may still need it. */
void sync_preserve(const struct visit *visit, uint64_t address, uint64_t stamp);

/* ---- Stamps ---- */

/*
 * A block may outlast the times that fit a stamp in global memory. Its later stamps all get the last one. They race
 * with nothing, but as flags they still pass on all that their wave has done.
 */
static inline bool sync_is_late(const struct kernel *kernel, enum isa_space space, uint64_t stamp)
{
    return space != ISA_SPACE_LDS && (~stamp_moment(stamp) & ((UINT64_C(1) << kernel->time_bits) - 1)) == 0;
}

/* A stamp's block and time. Those in shared memory have no block. */
struct block_time {
    uint32_t block;
    uint32_t time;
};

static inline struct block_time sync_block_time(const struct block *block, enum isa_space space, uint64_t stamp)
{
    unsigned bits = block->kernel->time_bits;
    uint64_t moment = stamp_moment(stamp);

    if (space == ISA_SPACE_LDS)
        return (struct block_time){block->number, moment};
    if (sync_is_late(block->kernel, space, stamp))
        return (struct block_time){moment >> bits, moment >> bits == block->number ? block->clock : UINT32_MAX};
    return (struct block_time){moment >> bits, moment & ((UINT64_C(1) << bits) - 1)};
}

/* Whether the block's times still fit a stamp in global memory. */
static inline bool sync_has_times_left(const struct block *block)
{
    return (uint64_t)block->clock + 2 < UINT64_C(1) << block->kernel->time_bits;
}

/* Whether the stamp's access comes before the wave's next. `others` is the wave's `seen` or `acquired`. */
bool sync_is_ordered(const struct block *block, const struct wave_state *wave, const struct time_map *others,
                     enum isa_space space, uint64_t stamp);
