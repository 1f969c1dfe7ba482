#include "hsa_backend/signal.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "hsa_backend/rocr.h"

enum {
    /* The driver has 4096 interrupt events for a process. Half are left to ROCr and to other users of it. */
    MAX_INTERRUPTING = 2048,
    /* After a wait that asks to sleep, so many more signals of its pool raise an interrupt. */
    INTERRUPTS_AFTER_SLEEP = 64,
    BRIEF_SPINS = 64,
    /* A wait that has no interrupt naps for this part of the time that it has taken so far. */
    NAPS_PER_WAIT = 64,
};

/* How long a wait stays awake, unless it is told how to wait. */
#define AWAKE MILLISECOND
#define LONGEST_NAP (4 * MILLISECOND)

/* How long a waiter goes without looking whether the GPU is lost. ROCr spins for about a millisecond of each. */
#define SLICE (250 * MILLISECOND)

static atomic_int interrupts_left = MAX_INTERRUPTING; /* how many more signals may get an interrupt event */

COLD static struct hb_signal *create(struct hb_signal_pool *pool, bool interrupts)
{
    struct hb_signal *signal = aligned_alloc(CACHE_LINE, sizeof(*signal));
    if (!signal)
        return NULL;
    hsa_signal_t handle;
    uint64_t attributes = interrupts ? 0 : HSA_AMD_SIGNAL_AMD_GPU_ONLY;
    if (rocr_check(hsa_amd_signal_create(1, 0, NULL, attributes, &handle), "create a signal") != HB_OK) {
        free(signal);
        return NULL;
    }
    /* A handle is the address of an amd_signal_t: the command processor and compiled kernels rely on that too. */
    const amd_signal_t *shared = (const amd_signal_t *)handle.handle;
    *signal = (struct hb_signal){
        .handle = handle.handle,
        .value = (const _Atomic int64_t *)&shared->value,
        .interrupts = shared->event_mailbox_ptr != 0,
        .pool = pool,
    };
    /* ROCr may give none, as under HSA_ENABLE_INTERRUPT=0. Asking again would make a new signal for each latch. */
    if (signal->interrupts)
        interrupts_left--;
    else if (interrupts)
        interrupts_left = 0;
    return signal;
}

static struct hb_signal *pop(_Atomic(struct hb_signal *) *stack)
{
    /* Pairs with the release in hb_signal_recycle(). */
    struct hb_signal *top = atomic_load_explicit(stack, memory_order_acquire);
    while (top && !atomic_compare_exchange_weak(stack, &top, top->next))
        ;
    return top;
}

COLD static struct hb_signal *find_another(struct hb_signal_pool *pool, bool interrupts)
{
    bool capped = interrupts && interrupts_left <= 0;
    struct hb_signal *signal = capped ? pop(&pool->free[false]) : NULL;
    signal = signal ? signal : create(pool, interrupts && !capped);
    return signal ? signal : pop(&pool->free[!interrupts]);
}

static struct hb_signal *take(struct hb_signal_pool *pool, bool interrupts)
{
    struct hb_signal *signal = pop(&pool->free[interrupts]);
    if (unlikely(!signal) && !(signal = find_another(pool, interrupts)))
        return NULL;
    hsa_signal_silent_store_relaxed(rocr_signal(signal), 1);
    atomic_store_explicit(&signal->references, 1, memory_order_relaxed);
    atomic_store_explicit(&signal->time, 0, memory_order_relaxed);
    signal->latched = false;
    signal->dma_rings = 0;
    return signal;
}

struct hb_signal *hb_signal_take(struct hb_signal_pool *pool)
{
    unsigned wanted = atomic_load_explicit(&pool->interrupts_wanted, memory_order_relaxed);
    if (unlikely(wanted))
        atomic_store_explicit(&pool->interrupts_wanted, wanted - 1, memory_order_relaxed);
    return take(pool, wanted != 0);
}

void hb_signal_recycle(struct hb_signal *signal)
{
    _Atomic(struct hb_signal *) *stack = &signal->pool->free[signal->interrupts];
    struct hb_signal *top = atomic_load_explicit(stack, memory_order_relaxed);
    do
        signal->next = top;
    while (!atomic_compare_exchange_weak_explicit(stack, &top, signal, memory_order_release, memory_order_relaxed));
}

struct hb_signal *hb_signal_take_latch(struct hb_agent *agent)
{
    lock_acquire(&agent->signal_lock);
    struct hb_signal *signal = take(&agent->signals, true);
    lock_release(&agent->signal_lock);
    if (signal)
        signal->latched = true;
    return signal;
}

void hb_signal_complete(struct hb_signal *signal)
{
    hsa_signal_store_screlease(rocr_signal(signal), 0);
}

/*
 * Old ROCr lets only the first waiter of a signal sleep, and spins the others. So one thread sleeps in ROCr, and wakes
 * the rest.
 */
static void sleep_on(struct hb_signal *signal, uint64_t nanoseconds)
{
    unsigned state = 0;
    if (atomic_compare_exchange_strong(&signal->sleeper, &state, 1)) {
        uint64_t ticks = (uint64_t)((double)nanoseconds / SECOND * (double)hb_ticks_per_second);
        hsa_signal_wait_scacquire(rocr_signal(signal), HSA_SIGNAL_CONDITION_LT, 1, ticks, HSA_WAIT_STATE_BLOCKED);
        if (atomic_exchange(&signal->sleeper, 0) == 2)
            futex_wake(&signal->sleeper, INT_MAX);
    } else if (state == 2 || atomic_compare_exchange_strong(&signal->sleeper, &state, 2)) {
        futex_wait(&signal->sleeper, 2, nanoseconds);
    }
}

/* One pause of a wait that has taken `waited` so far, and may take `left` more. */
NEVER_INLINE static void pause_wait(struct hb_signal *signal, enum hb_wait how, uint64_t waited, uint64_t left)
{
    if (how == HB_WAIT_SLEEP)
        atomic_store_explicit(&signal->pool->interrupts_wanted, INTERRUPTS_AFTER_SLEEP, memory_order_relaxed);
    if (how == HB_WAIT_YIELD || (how == HB_WAIT_AUTO && waited < AWAKE))
        sched_yield();
    else if (signal->interrupts)
        sleep_on(signal, min_u64(SLICE, left));
    else
        nanosleep(&(struct timespec){.tv_nsec = (long)min_u64(min_u64(waited / NAPS_PER_WAIT + 1, LONGEST_NAP), left)},
                  NULL);
}

enum hb_status hb_signal_wait(struct hb_signal *signal, enum hb_wait how, uint64_t deadline)
{
    const struct hb_agent *agent = signal->pool->agent;
    unsigned spins = how == HB_WAIT_SLEEP ? 0 : BRIEF_SPINS;
    uint64_t start = 0;

    while (!hb_signal_done(signal) && hb_agent_fault(agent) == HB_OK) {
        if (spins) {
            spins--;
            cpu_relax();
            continue;
        }
        uint64_t now = clock_now();
        start = start ? start : now;
        if (now >= deadline)
            return HB_TIMEOUT;
        if (how == HB_WAIT_SPIN)
            spins = BRIEF_SPINS;
        else
            pause_wait(signal, how, now - start, deadline - now);
    }
    if (unlikely(atomic_load_explicit(signal->value, memory_order_relaxed) < 0) && hb_agent_fault(agent) == HB_OK)
        return rocr_failure(HSA_STATUS_ERROR, "finish a copy");
    return hb_agent_fault(agent);
}

/* ROCr's conversion drifts, so it is done once for each marker: asking again gives the same answer. */
static enum hb_status system_time(struct hb_signal *signal, uint64_t *time)
{
    *time = signal->time;
    if (*time)
        return HB_OK;
    hsa_amd_profiling_dispatch_time_t span;
    enum hb_status status =
        rocr_check(hsa_amd_profiling_get_dispatch_time(rocr_agent(signal->pool->agent), rocr_signal(signal), &span),
                   "read a time");
    if (status == HB_OK && atomic_compare_exchange_strong(&signal->time, time, span.end))
        *time = span.end;
    return status;
}

enum hb_status hb_signal_elapsed(struct hb_signal *from, struct hb_signal *to, double *seconds)
{
    uint64_t start = 0;
    uint64_t end = 0;
    enum hb_status status = system_time(from, &start);
    if (status == HB_OK)
        status = system_time(to, &end);
    if (status != HB_OK)
        return status;

    /* The drift can swap two close times; the GPU's own ticks know their order. */
    int64_t ticks = (int64_t)(((amd_signal_t *)to->handle)->end_ts - ((amd_signal_t *)from->handle)->end_ts);
    int64_t elapsed = (int64_t)(end - start);
    *seconds = ticks == 0 || (ticks < 0) != (elapsed < 0) ? 0 : (double)elapsed / (double)hb_ticks_per_second;
    return HB_OK;
}

void hb_inflight_add(struct hb_inflight *list, struct hb_signal *signal)
{
    signal->next = NULL;
    if (list->first)
        list->last->next = signal;
    else
        list->first = signal;
    list->last = hb_signal_retain(signal);
    list->length++;
    signal->position = ++list->added;
}

void hb_inflight_retire(struct hb_inflight *list)
{
    while (list->first && hb_signal_done(list->first)) {
        struct hb_signal *signal = list->first;
        list->first = signal->next;
        list->length--;
        while (signal->hold_count)
            hb_signal_release(signal->holds[--signal->hold_count]);
        hb_signal_release(signal);
    }
}

void hb_inflight_abandon(struct hb_inflight *list)
{
    /* The references stay, so that these signals are never used again. */
    for (struct hb_signal *signal = list->first; signal; signal = signal->next)
        hb_signal_complete(signal);
    list->first = NULL;
    list->length = 0;
}

enum hb_status hb_doorbell_create(uint64_t *doorbell)
{
    hsa_signal_t signal = {0};
    enum hb_status status = rocr_check(hsa_signal_create(0, 0, NULL, &signal), "create a signal");
    *doorbell = signal.handle;
    return status;
}

int64_t hb_doorbell_wait(uint64_t doorbell, int64_t seen)
{
    hsa_signal_t signal = {doorbell};
    bool interrupts = ((const amd_signal_t *)doorbell)->event_mailbox_ptr != 0;
    uint64_t timeout = hb_ticks_per_second / 100;
    unsigned round = 0;

    int64_t value = hsa_signal_load_scacquire(signal);
    while (value == seen) {
        if (interrupts) {
            /* Timeouts make up for an interrupt that is lost. They grow, because ROCr spins at the start of each. */
            value = hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_NE, seen, timeout, HSA_WAIT_STATE_BLOCKED);
            timeout = min_u64(4 * timeout, 2 * hb_ticks_per_second);
        } else {
            backoff(&round);
            value = hsa_signal_load_scacquire(signal);
        }
    }
    return value;
}
