/*
 * Finds memory for the chunks that a launch wants. Where it can, it allocates at once. On a full device it plans a
 * handover instead: when the work of other arenas has ended, a thread of ours frees their memory, allocates this
 * arena's, and opens a latch for which the launch waits on the GPU. So the launching thread does not wait.
 */
#include <stdlib.h>

#include "ctx/core/context.h"
#include "ctx/memory/arena.h"
#include "hsa_backend/signal.h"
#include "util/array.h"
#include "util/spawn.h"

/* So much spare memory is left with its graphs, so that small ones take turns with no call to the driver. */
#define KEPT_SPARE (16 * MIB)
/* How long a handover tries again when another process has taken the memory that it freed. */
#define PATIENCE (10 * SECOND)

enum {
    /* A graph that has been launched so often leaves others this part of the device instead. */
    FREQUENT_LAUNCHES = 4,
    KEPT_PART_WHEN_FREQUENT = 8,
    LOOKS_AT_HOLDERS = 8,
};

struct pointers {
    void **items;
    size_t count, capacity;
};

struct handover {
    struct list link;
    struct pointers signals; /* that must be done first, with a reference to each */
    struct pointers givers, takers;
    size_t given, taken; /* the bytes of those chunks */
    struct hb_signal *latch;
    uint64_t deadline; /* 0 until it has begun */
};

static bool thread_runs;

static bool append(struct pointers *pointers, void *item)
{
    if (!ARRAY_RESERVE(pointers->items, pointers->capacity, pointers->count + 1))
        return false;
    pointers->items[pointers->count++] = item;
    return true;
}

static struct arena_chunk *wanted_at(struct list *link)
{
    return container_of(link, struct arena_chunk, wanted_link);
}

static size_t wanted_bytes(const struct arena *arena)
{
    size_t bytes = 0;
    list_for_each(link, &arena->wanted)
        bytes += wanted_at(link)->range.size;
    return bytes;
}

/* Attaches wanted chunks until at most `left` bytes of them are without memory, or else none. */
static bool attach_wanted(struct arena *arena, size_t left)
{
    size_t missing = wanted_bytes(arena);
    size_t in_handovers = 0;
    list_for_each(link, &arena->wanted)
        in_handovers += wanted_at(link)->handovers ? wanted_at(link)->range.size : 0;
    /* The driver clears what it allocates, which is slow, so do not start when the rest cannot fit. */
    if (in_handovers > left ||
        (missing > left && arena->device->allocated + missing - left > arena->device->agent->info.memory_size))
        return false;

    struct list *end = arena->wanted.next;
    for (; missing > left; end = end->next) {
        if (wanted_at(end)->handovers)
            continue;
        if (!arena_chunk_attach(wanted_at(end)))
            break;
        missing -= wanted_at(end)->range.size;
    }
    for (struct list *link = arena->wanted.next; missing > left && link != end; link = link->next)
        if (!wanted_at(link)->handovers)
            arena_chunk_detach(wanted_at(link));
    return missing <= left;
}

static void mark_wanted_as_backed(struct arena *arena)
{
    list_for_each(link, &arena->wanted)
        arena_chunk_set_backed(wanted_at(link), true);
    arena_forget_wanted(arena);
    context_note_use(arena->device->primary);
}

bool arena_supply_now(struct arena *arena)
{
    if (list_empty(&arena->wanted))
        return true;
    struct arena_set *set = arena_set_of(arena->device);
    size_t device_size = arena->device->agent->info.memory_size;
    size_t kept = arena->launches < FREQUENT_LAUNCHES ? KEPT_SPARE : device_size / KEPT_PART_WHEN_FREQUENT;
    arena_reclaim(set, wanted_bytes(arena), kept, LOOKS_AT_HOLDERS);
    if (!attach_wanted(arena, 0) && !(arena_reclaim(set, SIZE_MAX, 0, SIZE_MAX) && attach_wanted(arena, 0)))
        return false;
    mark_wanted_as_backed(arena);
    return true;
}

static void destroy(struct handover *handover)
{
    for (size_t i = 0; i < handover->signals.count; i++)
        hb_signal_release(handover->signals.items[i]);
    /* Opening the latch lets the launch go on. */
    if (handover->latch)
        hb_signal_complete(handover->latch);
    hb_signal_release(handover->latch);
    free((void *)handover->signals.items);
    free((void *)handover->givers.items);
    free((void *)handover->takers.items);
    free(handover);
}

/* Moves the memory if the givers' work has ended. Gives whether the handover is over. */
static bool advance(struct handover *handover, struct device *device)
{
    struct pointers *signals = &handover->signals;
    while (signals->count && hb_signal_done(signals->items[signals->count - 1]))
        hb_signal_release(signals->items[--signals->count]);
    if (signals->count)
        return false;

    /* With this lock, no hipMalloc() gets the memory between the two loops. */
    lock_acquire(&device->memory_lock);
    for (size_t i = 0; i < handover->givers.count; i++)
        arena_chunk_detach(handover->givers.items[i]);
    size_t attached = 0;
    while (attached < handover->takers.count && arena_chunk_attach(handover->takers.items[attached]))
        attached++;
    lock_release(&device->memory_lock);
    if (attached == handover->takers.count || device_error(device) != hipSuccess)
        return true;

    arena_reclaim(arena_set_of(device), SIZE_MAX, 0, SIZE_MAX);
    if (!handover->deadline)
        handover->deadline = clock_now() + PATIENCE;
    if (clock_now() < handover->deadline)
        return false;
    error_log(
        "something else has taken %zu bytes of device %d that a launched graph was to get, so the graph will fault",
        handover->taken, device->ordinal);
    return true;
}

static void finish(struct handover *handover)
{
    for (size_t i = 0; i < handover->givers.count; i++)
        ((struct arena_chunk *)handover->givers.items[i])->handovers--;
    for (size_t i = 0; i < handover->takers.count; i++)
        ((struct arena_chunk *)handover->takers.items[i])->handovers--;
    list_remove(&handover->link);
    destroy(handover);
}

/* The handover thread. It polls, since a wait for one handover would hold up others that do not depend on it. */
static void *run_handovers(void *unused)
{
    bool any_left = true;
    for (unsigned round = 0; any_left; backoff(&round)) {
        any_left = false;
        lock_acquire(&arena_lock);
        for (int i = 0; i < device_count; i++) {
            struct list *handovers = &arena_set_of(&devices[i])->handovers;
            list_for_each_safe(struct handover, handover, handovers, link) {
                if (advance(handover, &devices[i])) {
                    finish(handover);
                    round = 0;
                } else {
                    any_left = true;
                }
            }
        }
        thread_runs = any_left;
        lock_release(&arena_lock);
    }
    return unused;
}

static bool wait_for_uses(struct handover *handover, const struct arena *arena)
{
    list_for_each_item(const struct arena_use, use, &arena->uses, link) {
        if (!append(&handover->signals, use->signal))
            return false;
        hb_signal_retain(use->signal);
    }
    return true;
}

/* Whether `stream` would lose nothing by waiting for the arena's launches and frees. */
static bool is_ahead_on(const struct arena *arena, uint64_t stream)
{
    list_for_each_item(const struct arena_use, use, &arena->uses, link) {
        if (use->stream != stream && !hb_signal_done(use->signal))
            return false;
    }
    return true;
}

static bool add_givers_of(struct handover *handover, const struct arena *arena, size_t needed)
{
    for (struct list *link = arena->chunks.next; link != &arena->chunks && handover->given < needed;
         link = link->next) {
        struct arena_chunk *chunk = container_of(link, struct arena_chunk, link);
        if (arena_chunk_is_spare(chunk) && !append(&handover->givers, chunk))
            return false;
        handover->given += arena_chunk_is_spare(chunk) ? chunk->range.size : 0;
    }
    return wait_for_uses(handover, arena);
}

/* Takes from the arenas of which is_ahead_on() says `ahead`. False for want of host memory. */
static bool add_givers(struct handover *handover, const struct arena_set *set, size_t needed, uint64_t stream,
                       bool ahead)
{
    for (struct list *link = set->holders.next; link != &set->holders && handover->given < needed; link = link->next) {
        const struct arena *arena = container_of(link, struct arena, holder_link);
        if (!arena->claimant && !arena->holds && is_ahead_on(arena, stream) == ahead &&
            !add_givers_of(handover, arena, needed))
            return false;
    }
    return true;
}

/* Whether more can be had once other threads have queued their launches, or earlier handovers are done. */
static bool more_may_come(const struct arena_set *set, const struct arena *arena)
{
    bool more = false;
    list_for_each_item(const struct arena, holder, &set->holders, holder_link)
        more |= holder->claimant && holder->claimant != arena->claimant;
    list_for_each_item(const struct handover, handover, &set->handovers, link)
        more |= handover->given > handover->taken;
    list_for_each(link, &arena->wanted)
        more |= wanted_at(link)->handovers != 0;
    return more;
}

/* Chooses what changes hands, and attaches the rest of the wanted chunks at once. */
static hipError_t plan(struct handover *handover, struct arena *arena, uint64_t stream)
{
    const struct arena_set *set = arena_set_of(arena->device);
    size_t needed = wanted_bytes(arena);
    if (needed > arena->device->agent->info.memory_size || !wait_for_uses(handover, arena) ||
        !add_givers(handover, set, needed, stream, true))
        return hipErrorOutOfMemory;
    /* Waiting for another stream is the last resort: the program may hold that one up until this launch has run. */
    bool enough = attach_wanted(arena, handover->given);
    if (!enough && !add_givers(handover, set, needed, stream, false))
        return hipErrorOutOfMemory;
    if (!enough && !attach_wanted(arena, handover->given))
        return more_may_come(set, arena) ? hipErrorNotReady : hipErrorOutOfMemory;

    bool listed = true;
    list_for_each_item(struct arena_chunk, chunk, &arena->wanted, wanted_link) {
        if (chunk->handovers || !chunk->attached) {
            listed = listed && append(&handover->takers, chunk);
            handover->taken += chunk->range.size;
        }
    }
    /* Without host memory for the list, what was attached is kept as a spare. */
    list_for_each(link, &arena->wanted)
        if (!listed && !wanted_at(link)->handovers && wanted_at(link)->attached)
            arena_chunk_set_backed(wanted_at(link), true);
    return listed ? hipSuccess : hipErrorOutOfMemory;
}

static void begin(struct handover *handover, struct arena *arena, uint64_t stream)
{
    for (size_t i = 0; i < handover->givers.count; i++) {
        struct arena_chunk *chunk = handover->givers.items[i];
        chunk->handovers++;
        arena_chunk_set_backed(chunk, false);
        arena_set_use(chunk->arena, &chunk->arena->handover, hb_signal_retain(handover->latch), stream);
    }
    for (size_t i = 0; i < handover->takers.count; i++)
        ((struct arena_chunk *)handover->takers.items[i])->handovers++;
    mark_wanted_as_backed(arena);
    arena_set_use(arena, &arena->handover, hb_signal_retain(handover->latch), stream);
    list_append(&arena_set_of(arena->device)->handovers, &handover->link);
}

hipError_t arena_supply_in_turn(struct arena *arena, uint64_t stream)
{
    struct handover *handover = calloc(1, sizeof(*handover));
    if (!handover)
        return hipErrorOutOfMemory;
    handover->latch = hb_signal_take_latch(arena->device->agent);
    thread_runs = thread_runs || spawn_thread("hip-graph-mem", run_handovers, NULL);
    hipError_t error = handover->latch && thread_runs ? plan(handover, arena, stream) : hipErrorOutOfMemory;
    if (error == hipSuccess)
        begin(handover, arena, stream);
    else
        destroy(handover);
    return error;
}
