#include "hsa_backend/timing.h"

#include <stdlib.h>

#include "hsa_backend/rocr.h"
#include "util/log.h"
#include "util/spawn.h"

/* ROCr's clock and ours may differ by 500 ppm, which is 5 us in this time. */
#define ANCHOR_LIFE (10 * MILLISECOND)
#define POLL_INTERVAL MILLISECOND

struct watch {
    struct watch *next;
    struct timeline_span *span;
    uint64_t queued;
    struct hb_signal *copy; /* a reference; or NULL for a dispatch */
    hsa_signal_t own;       /* for dispatches. It raises no interrupt, and stays with the watch */
};

/* The watches of one queue, or of one GPU's copies, oldest first. */
struct watch_list {
    struct watch_list *next;
    const struct hb_agent *agent;
    const struct hb_queue *queue;
    struct watch *first, **end;
};

static struct {
    struct lock lock; /* guards the rest */
    struct watch_list *watch_lists;
    struct watch *spare;
    atomic_uint awake;                  /* the thread is polling */
    uint64_t anchor_ticks, anchor_time; /* one moment on ROCr's clock and on ours */
} timing;

/* Keeps the narrowest of a few readings, since the thread may be put off in the middle of one. */
static void set_anchor(void)
{
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t ticks = 0;
        uint64_t before = clock_now();
        hsa_status_t status = hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks);
        uint64_t width = clock_now() - before;
        if (status == HSA_STATUS_SUCCESS && width < narrowest) {
            narrowest = width;
            timing.anchor_ticks = ticks;
            timing.anchor_time = before + width / 2;
        }
    }
}

static uint64_t host_time(uint64_t ticks)
{
    double seconds = (double)(int64_t)(ticks - timing.anchor_ticks) / (double)hb_ticks_per_second;
    return timing.anchor_time + (uint64_t)(int64_t)(seconds * SECOND);
}

static bool read_ticks(const struct watch_list *watch_list, const struct watch *watch, uint64_t *start, uint64_t *end)
{
    hsa_amd_profiling_async_copy_time_t copy = {0};
    hsa_amd_profiling_dispatch_time_t dispatch = {0};
    hsa_status_t status =
        watch->copy ? hsa_amd_profiling_get_async_copy_time(rocr_signal(watch->copy), &copy)
                    : hsa_amd_profiling_get_dispatch_time(rocr_agent(watch_list->agent), watch->own, &dispatch);
    *start = watch->copy ? copy.start : dispatch.start;
    *end = watch->copy ? copy.end : dispatch.end;
    return status == HSA_STATUS_SUCCESS && *start <= *end;
}

static void fill_span(const struct watch_list *watch_list, const struct watch *watch)
{
    uint64_t start = 0;
    uint64_t end = 0;
    if (!read_ticks(watch_list, watch, &start, &end))
        return;
    uint64_t now = clock_now();
    if (now - timing.anchor_time > ANCHOR_LIFE)
        set_anchor();
    start = host_time(start);
    end = host_time(end);

    /* The host completes the copies of a lost GPU. Their signals then hold no times, or those of an earlier use. */
    if (watch->copy && hb_agent_fault(watch_list->agent) != HB_OK && (end < watch->queued || end > now + SECOND))
        return;
    watch->span->start = start;
    atomic_store_explicit(&watch->span->end, end, memory_order_release);
}

static bool has_ended(const struct watch *watch)
{
    return watch->copy ? hb_signal_done(watch->copy) : hsa_signal_load_scacquire(watch->own) <= 0;
}

/* A queue ends its work in order. Copies may pass each other, so a few are looked at behind one that has not ended. */
static void collect_watch_list(struct watch_list *watch_list)
{
    unsigned patience = watch_list->queue ? 1 : 256;
    for (struct watch **link = &watch_list->first; *link && patience;) {
        struct watch *watch = *link;
        if (!has_ended(watch)) {
            patience--;
            link = &watch->next;
            continue;
        }
        fill_span(watch_list, watch);
        hb_signal_release(watch->copy);
        *link = watch->next;
        if (!*link)
            watch_list->end = link;
        watch->next = timing.spare;
        timing.spare = watch;
    }
}

/* Gives whether work is left that can still end. */
static bool collect(void)
{
    bool pending = false;
    for (struct watch_list *watch_list = timing.watch_lists; watch_list; watch_list = watch_list->next) {
        collect_watch_list(watch_list);
        pending |= watch_list->first && hb_agent_fault(watch_list->agent) == HB_OK;
    }
    return pending;
}

void hb_timing_collect(void)
{
    lock_acquire(&timing.lock);
    collect();
    lock_release(&timing.lock);
}

/* The thread that collects times as work ends, so that a program that hangs or dies has those of what ended before. */
static void *poll_watch_lists(void *unused)
{
    for (;;) {
        lock_acquire(&timing.lock);
        unsigned awake = timing.awake = collect();
        lock_release(&timing.lock);
        futex_wait(&timing.awake, awake, awake ? POLL_INTERVAL : 3600 * SECOND);
    }
    return unused;
}

enum hb_status hb_timing_start(void)
{
    enum hb_status status = rocr_check(hsa_amd_profiling_async_copy_enable(true), "time copies");
    if (status != HB_OK)
        return status;
    if (!spawn_thread("libhip timing", poll_watch_lists, NULL)) {
        log_error("cannot start the thread that collects the times of a trace");
        return HB_NO_RESOURCES;
    }
    return HB_OK;
}

static struct watch_list *find_watch_list(const struct hb_agent *agent, const struct hb_queue *queue)
{
    struct watch_list *watch_list = timing.watch_lists;
    while (watch_list && (watch_list->agent != agent || watch_list->queue != queue))
        watch_list = watch_list->next;
    if (!watch_list && (watch_list = malloc(sizeof(*watch_list)))) {
        *watch_list =
            (struct watch_list){.next = timing.watch_lists, .agent = agent, .queue = queue, .end = &watch_list->first};
        timing.watch_lists = watch_list;
    }
    return watch_list;
}

static bool arm(struct watch *watch)
{
    if (!watch->own.handle)
        return hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &watch->own) == HSA_STATUS_SUCCESS;
    hsa_signal_silent_store_relaxed(watch->own, 1);
    return true;
}

uint64_t hb_timing_watch(const struct hb_agent *agent, const struct hb_queue *queue, struct hb_signal *copy,
                         struct timeline_span *span)
{
    lock_acquire(&timing.lock);
    if (!timing.spare)
        timing.spare = calloc(1, sizeof(*timing.spare));
    struct watch *watch = timing.spare;
    struct watch_list *watch_list = find_watch_list(agent, queue);
    if (!watch_list || !watch || !(copy || arm(watch))) {
        lock_release(&timing.lock);
        log_error("out of memory: the trace lacks the times of a kernel or a copy");
        return 0;
    }

    timing.spare = watch->next;
    *watch = (struct watch){.span = span, .queued = clock_now(), .copy = hb_signal_retain(copy), .own = watch->own};
    *watch_list->end = watch;
    watch_list->end = &watch->next;
    uint64_t signal = watch->own.handle;
    bool asleep = !atomic_exchange(&timing.awake, 1);
    lock_release(&timing.lock);
    if (asleep)
        futex_wake(&timing.awake, 1);
    return signal;
}
