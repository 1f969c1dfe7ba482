#include "ctx/graph/claim.h"

#include <stdlib.h>

#include "ctx/graph/memory.h"
#include "ctx/memory/arena.h"
#include "ctx/memory/capacity.h"
#include "ctx/memory/pool.h"
#include "ctx/stream/callback.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/order.h"

/* The allocation that a step makes or frees, if the step is of that type; or else NULL. */
static struct graph_memory *memory_of(const struct plan *plan, uint32_t step, hipGraphNodeType type)
{
    return plan->steps[step].work.type == type ? plan->steps[step].work.memory.memory : NULL;
}

/* From here to acquire(), the caller holds `arena_lock`. */
static hipError_t check_steps(const struct claim *claim)
{
    static uint64_t checks;
    uint64_t check = ++checks;
    for (uint32_t i = 0; i < claim->plan->step_count; i++) {
        struct graph_memory *made = memory_of(claim->plan, i, hipGraphNodeTypeMemAlloc);
        const struct graph_memory *freed = memory_of(claim->plan, i, hipGraphNodeTypeMemFree);
        const struct arena_block *live = made && !claim->auto_free ? arena_live_overlap(&made->block) : NULL;
        if (live)
            return error_report(hipErrorInvalidValue,
                                "cannot launch a graph again before its allocation at %p is freed",
                                (void *)live->range.start);
        if (made)
            made->last_check = check;
        if (freed && !freed->block.live && freed->last_check != check)
            return error_report(hipErrorInvalidValue, "cannot launch a graph that frees %p, which is not allocated",
                                graph_memory_address(freed));
    }
    return hipSuccess;
}

/* hipErrorNotReady while another thread is queueing a launch with the same allocations. */
static hipError_t claim_arenas(struct claim *claim)
{
    for (uint32_t i = 0; i < claim->plan->step_count; i++) {
        const struct graph_memory *made = memory_of(claim->plan, i, hipGraphNodeTypeMemAlloc);
        if (!made)
            continue;
        struct arena *arena = made->block.arena;
        if (arena->lost)
            return error_report(hipErrorInvalidValue, "device %d was reset, and that took a graph's allocation at %p",
                                arena->device->ordinal, graph_memory_address(made));
        if (arena->claimant && arena->claimant != claim)
            return hipErrorNotReady;
        if (!arena->claimant) {
            arena->claimant = claim;
            arena->next_claimed = claim->arenas;
            claim->arenas = arena;
        }
        arena_want(&made->block);
    }
    return hipSuccess;
}

static void let_go(struct claim *claim)
{
    for (; claim->arenas; claim->arenas = claim->arenas->next_claimed) {
        arena_forget_wanted(claim->arenas);
        claim->arenas->claimant = NULL;
    }
}

static hipError_t supply(struct arena *arena, const struct stream *stream)
{
    if (arena_supply_now(arena) || (pool_trim_device(arena->device, false) && arena_supply_now(arena)))
        return hipSuccess;
    return arena_supply_in_turn(arena, stream->id);
}

/* `*full` is set to the device that has too little memory. */
static hipError_t try_to_acquire(struct claim *claim, bool check, struct device **full)
{
    hipError_t error = claim_arenas(claim);
    if (error == hipSuccess && check)
        error = check_steps(claim);
    for (struct arena *arena = claim->arenas; arena && error == hipSuccess; arena = arena->next_claimed) {
        error = supply(arena, claim->stream);
        *full = error == hipErrorOutOfMemory ? arena->device : NULL;
    }
    if (error != hipSuccess)
        let_go(claim);
    return error;
}

/*
 * Claims the plan's arenas and finds their memory, waiting for other launches if need be. On success `arena_lock` is
 * held.
 */
static hipError_t acquire(struct claim *claim, bool check)
{
    hipError_t error = hipSuccess;
    deferred_collect();
    for (struct graph_patience patience = {0}; error == hipSuccess;) {
        struct device *full = NULL;
        lock_acquire(&arena_lock);
        error = try_to_acquire(claim, check, &full);
        if (error == hipSuccess)
            break;
        lock_release(&arena_lock);
        if (error == hipErrorNotReady)
            error = graph_pause(&patience);
        else if (full && deferred_reclaim(full, 0))
            error = hipSuccess;
        else if (full)
            error_log("the allocations of a graph do not fit on device %d, which has %zu of %zu bytes free",
                      full->ordinal, memory_available(full), full->agent->info.memory_size);
    }
    return error;
}

/* Counts the signals that the stream must wait for, and gives a reference to the first `room` of them. */
static size_t list_waits(const struct claim *claim, struct hb_signal **signals, size_t room)
{
    size_t count = 0;
    for (const struct arena *arena = claim->arenas; arena; arena = arena->next_claimed) {
        list_for_each_item(const struct arena_use, use, &arena->uses, link) {
            if (use->stream == claim->stream->id && use != &arena->handover)
                continue;
            if (count < room)
                signals[count] = hb_signal_retain(use->signal);
            count++;
        }
    }
    return count;
}

static void end_holds(hipError_t status, void *arena)
{
    (void)status;
    deferred_flush_source(*(const void **)arena);
}

/*
 * Makes the stream wait for the GPUs that may still use freed blocks of the claimed arenas. Their work may be waiting
 * for this launch instead, so the wait is a callback's, which can give up.
 */
static hipError_t wait_for_holds(const struct claim *claim)
{
    hipError_t error = hipSuccess;
    for (const struct arena *arena = claim->arenas; arena && error == hipSuccess; arena = arena->next_claimed)
        if (arena->holds)
            error = callback_add(claim->stream, end_holds, (const void *)&arena, sizeof(struct arena *));
    return error;
}

NEVER_INLINE hipError_t claim_for_launch(struct claim *claim)
{
    hipError_t error = acquire(claim, true);
    if (error != hipSuccess)
        return error;
    for (struct arena *arena = claim->arenas; arena; arena = arena->next_claimed)
        arena_forget_ended_uses(arena);
    size_t count = list_waits(claim, NULL, 0);
    struct hb_signal **signals = count ? (struct hb_signal **)calloc(count, sizeof(*signals)) : NULL;
    if (signals)
        list_waits(claim, signals, count);
    lock_release(&arena_lock);
    if (count && !signals)
        return error_report(hipErrorOutOfMemory, "out of host memory for the launch of a graph");

    for (size_t i = 0; i < count; i++) {
        if (error == hipSuccess)
            error = stream_wait_signal(claim->stream, signals[i]);
        hb_signal_release(signals[i]);
    }
    free((void *)signals);
    return error == hipSuccess ? wait_for_holds(claim) : error;
}

NEVER_INLINE void claim_cancel(struct claim *claim)
{
    if (!claim->arenas)
        return;
    lock_acquire(&arena_lock);
    let_go(claim);
    lock_release(&arena_lock);
}

/* Frees all of the last launch's allocations before any is made again, so that the figures do not count both. */
static void free_live_allocations(const struct plan *plan)
{
    for (uint32_t i = 0; i < plan->step_count; i++) {
        struct graph_memory *made = memory_of(plan, i, hipGraphNodeTypeMemAlloc);
        if (made)
            arena_set_live(&made->block, false);
    }
}

NEVER_INLINE void claim_settle(struct claim *claim, struct hb_signal *done)
{
    lock_acquire(&arena_lock);
    if (claim->auto_free)
        free_live_allocations(claim->plan);
    for (uint32_t i = 0; i < claim->plan->step_count; i++) {
        struct graph_memory *made = memory_of(claim->plan, i, hipGraphNodeTypeMemAlloc);
        struct graph_memory *freed = memory_of(claim->plan, i, hipGraphNodeTypeMemFree);
        if (made && !made->block.arena->lost)
            arena_set_live(&made->block, true);
        if (freed && freed->block.live && freed->block.arena->claimant != claim)
            arena_set_use(freed->block.arena, &freed->block.freed, hb_signal_retain(done), claim->stream->id);
        if (freed)
            arena_set_live(&freed->block, false);
    }
    for (struct arena *arena = claim->arenas; arena; arena = arena->next_claimed) {
        arena_set_use(arena, &arena->launch, hb_signal_retain(done), claim->stream->id);
        arena->launches++;
    }
    let_go(claim);
    lock_release(&arena_lock);
}

hipError_t claim_for_upload(const struct plan *plan, struct stream *stream)
{
    struct claim claim = {.plan = plan, .stream = stream};
    hipError_t error = acquire(&claim, false);
    if (error != hipSuccess)
        return error;
    let_go(&claim);
    lock_release(&arena_lock);
    return hipSuccess;
}
