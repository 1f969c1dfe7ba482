#include "gpu/scheduler.h"

#include "base/rules.h"
#include "gpu/cp.h"
#include "gpu/doorbell.h"
#include "gpu/queue_error.h"
#include "gpu/service.h"
#include "gpu/slice.h"
#include "strict/packet_log.h"

#include <sched.h>
#include <signal.h>

#define MICROSECONDS(count) (UINT64_C(1000) * (count))
#define SERVICE_INTERVAL MICROSECONDS(20)
#define HELP_AFTER MICROSECONDS(100)
#define SPIN_FOR MICROSECONDS(300)
#define LONGEST_NAP MICROSECONDS(4000)
#define LONGEST_NAP_WITH_WAVES MICROSECONDS(1000)
#define SLEEP_AFTER MICROSECONDS(20000)
/* Rules 3 and 17 must notice a packet whose doorbell is never rung, so with them on the device wakes this often. */
#define LONGEST_WATCHFUL_SLEEP MICROSECONDS(250000)
/* The watchdog counts at most this much between two passes. A longer gap means that the process was not running. */
#define LONGEST_COUNTED_GAP MICROSECONDS(50000)
#define WAITING_SLICES_PER_NAP 128

static struct scheduler {
    pthread_cond_t work;
    pthread_cond_t quiet;
    uint32_t threads;
    uint32_t sleeping_threads;
    uint32_t running_slices;
    uint32_t pauses;
    bool has_poller;

    struct dispatch *dispatches; /* Newest first. */
    struct workgroup *ready;
    struct workgroup *last_ready;
    struct workgroup *spare;
    uint64_t ready_count;
    uint64_t turn;
    uint64_t random_state; /* Apart from the device's sequence, whose use depends on timing. */
    uint64_t kernels_started;
    bool last_group_goes_on;

    struct sched_counts counts;
    uint64_t serviced_at;
    uint64_t active_at;
    uint64_t idle_at;
    uint64_t stalled_for;
    uint64_t waiting_slices;
} scheduler = {.work = PTHREAD_COND_INITIALIZER, .quiet = PTHREAD_COND_INITIALIZER};

static void push_ready(struct workgroup *group)
{
    group->next = NULL;
    *(scheduler.ready ? &scheduler.last_ready->next : &scheduler.ready) = group;
    scheduler.last_ready = group;
    scheduler.ready_count++;
}

static struct workgroup *pop_ready(void)
{
    struct workgroup *group = scheduler.ready;
    if (group) {
        scheduler.ready = group->next;
        scheduler.ready_count--;
    }
    return group;
}

static struct workgroup *start_group(struct dispatch *dispatch)
{
    if (!scheduler.spare) {
        scheduler.spare = allocate(sizeof(*scheduler.spare));
        scheduler.spare->state = require_memory(isa_group_create());
    }
    struct workgroup *group = scheduler.spare;
    if (!dispatch_start_group(dispatch, group))
        return NULL;
    scheduler.spare = group->next;
    return group;
}

static void end_group(struct workgroup *group)
{
    dispatch_end_group(group);
    group->next = scheduler.spare;
    scheduler.spare = group;
}

static void finish_dispatches(void)
{
    for (struct dispatch **link = &scheduler.dispatches; *link;) {
        struct dispatch *dispatch = *link;
        bool starts_no_more =
            dispatch->groups_started == dispatch->group_count || queue_is_stopped(dispatch->packet->queue);
        if (dispatch->groups_resident || !starts_no_more) {
            link = &dispatch->next;
            continue;
        }
        *link = dispatch->next;
        packet_log_kernel_end(dispatch->packet, dispatch->wave_instructions);
        cp_finish_dispatch(dispatch_destroy(dispatch));
        scheduler.serviced_at = 0;
    }
}

/* The order of a lone kernel's workgroups follows from the seed and from how many kernels the program ran before. */
static void add_dispatch(struct dispatch *dispatch)
{
    scheduler.kernels_started += !dispatch->packet->from_rocr;
    if (!scheduler.dispatches) {
        uint64_t seed = vgpu.settings.seed;
        scheduler.random_state = random_next(&seed) ^ scheduler.kernels_started;
        scheduler.turn = 0;
        scheduler.last_group_goes_on = false;
    }
    dispatch->next = scheduler.dispatches;
    scheduler.dispatches = dispatch;
}

void sched_evict_stopped(void)
{
    vgpu.eviction_due = false;
    for (uint64_t count = scheduler.ready_count; count > 0; count--) {
        struct workgroup *group = pop_ready();
        if (queue_is_stopped(group->dispatch->packet->queue))
            end_group(group);
        else
            push_ready(group);
    }
    finish_dispatches();
}

/* Starts a workgroup of any dispatch that has room. The search begins at each dispatch in turn. */
static struct workgroup *start_any_group(void)
{
    struct dispatch *first = scheduler.dispatches;
    uint64_t count = 0;
    for (const struct dispatch *dispatch = first; dispatch; dispatch = dispatch->next)
        count++;
    for (uint64_t skip = count ? scheduler.turn / 2 % count : 0; skip > 0; skip--)
        first = first->next;

    for (; count > 0; count--, first = first->next ? first->next : scheduler.dispatches) {
        struct workgroup *group = start_group(first);
        if (group)
            return group;
    }
    return NULL;
}

/*
 * The usual policy: alternates between starting a new workgroup and resuming an old one. Short workgroups end in their
 * first slice, so few are resident, and their registers stay in the host's caches.
 */
static struct workgroup *pick_in_turn(void)
{
    bool prefers_new = ++scheduler.turn % 2 || !scheduler.ready;
    struct workgroup *group = prefers_new ? start_any_group() : NULL;
    return group ? group : pop_ready();
}

/*
 * The strict policy (rules 7 and 19): fills the GPU, the newest dispatch first, and runs that dispatch's workgroups in
 * a random order. Older dispatches get a turn when a workgroup outlasts its slice, since it may be waiting for them.
 */
static struct workgroup *pick_against_order(void)
{
    const struct dispatch *newest = NULL;
    for (struct dispatch *dispatch = scheduler.dispatches; dispatch; dispatch = dispatch->next) {
        for (struct workgroup *group = start_group(dispatch); group; group = start_group(dispatch))
            push_ready(group);
        if (!newest && dispatch->groups_resident)
            newest = dispatch;
    }
    if (!scheduler.ready)
        return NULL;

    for (uint64_t skip = random_next(&scheduler.random_state) % scheduler.ready_count; skip > 0; skip--)
        push_ready(pop_ready());
    if (!scheduler.last_group_goes_on || random_next(&scheduler.random_state) % 2) {
        while (scheduler.ready->dispatch != newest)
            push_ready(pop_ready());
    }
    return pop_ready();
}

static struct workgroup *pick_group(void)
{
    if (scheduler.pauses || scheduler.waiting_slices > WAITING_SLICES_PER_NAP + (2 * scheduler.ready_count))
        return NULL;
    return rule_is_strict(RULE_POISON) ? pick_against_order() : pick_in_turn();
}

static void note_progress(uint64_t now)
{
    scheduler.counts.progress++;
    scheduler.active_at = now;
    scheduler.stalled_for = 0;
    scheduler.waiting_slices = 0;
}

static struct queue_survey service_queues(uint64_t now)
{
    uint64_t elapsed = scheduler.serviced_at ? minimum(now - scheduler.serviced_at, LONGEST_COUNTED_GAP) : 0;
    uint64_t patience = vgpu.settings.watchdog_seconds * NANOSECONDS_PER_SECOND;

    scheduler.serviced_at = now;
    scheduler.counts.passes++;
    struct queue_survey survey = service_all_queues(now, elapsed, add_dispatch);
    if (vgpu.eviction_due)
        sched_evict_stopped();
    scheduler.stalled_for = survey.has_work ? scheduler.stalled_for + elapsed : 0;
    if (survey.progressed)
        note_progress(now);
    if (patience && scheduler.stalled_for > patience) {
        service_report_deadlock();
        scheduler.stalled_for = 0;
    }
    return survey;
}

static bool start_thread(void);

static void call_for_help(uint64_t now)
{
    bool has_more = scheduler.ready != NULL;
    for (const struct dispatch *dispatch = scheduler.dispatches; dispatch; dispatch = dispatch->next)
        has_more |= dispatch->groups_started < dispatch->group_count;
    if (!has_more || scheduler.waiting_slices || now - scheduler.idle_at < HELP_AFTER)
        return;
    if (scheduler.sleeping_threads)
        pthread_cond_signal(&scheduler.work);
    else if (scheduler.has_poller)
        doorbell_end_sleep();
    else if (scheduler.threads == scheduler.running_slices + 1 && scheduler.threads < vgpu.settings.threads)
        start_thread();
}

static void run_slice(struct slice_runner *runner, struct workgroup *group, uint64_t now)
{
    const struct packet *packet = group->dispatch->packet;

    scheduler.running_slices++;
    device_unlock();
    enum slice_result result = slice_run(runner, group);
    device_lock();
    if (--scheduler.running_slices == 0 && scheduler.pauses)
        pthread_cond_broadcast(&scheduler.quiet);

    group->dispatch->wave_instructions += runner->instructions;
    scheduler.last_group_goes_on = result != SLICE_ENDED;
    scheduler.waiting_slices = result == SLICE_WAITED ? scheduler.waiting_slices + 1 : 0;
    if (result == SLICE_WORKED)
        scheduler.active_at = now;
    if (result == SLICE_FAULTED && !queue_is_stopped(packet->queue))
        fault_wave(packet, &runner->fault);
    if (result == SLICE_ENDED || queue_is_stopped(packet->queue)) {
        note_progress(now);
        end_group(group);
        finish_dispatches();
    } else {
        dispatch_note_slice(group);
        push_ready(group);
    }
    if (vgpu.eviction_due)
        sched_evict_stopped();
}

/* Sleeps until a doorbell is rung. False when the doorbells cannot be armed, and must be polled. */
static bool sleep_until_rung(void)
{
    if (!doorbell_arm())
        return false;
    /*
     * A doorbell that was rung just before it was armed raised no fault, so the queues are read once more. After a
     * wake-up the store has yet to land, so the device goes back to polling.
     */
    struct queue_survey survey = service_queues(now_nanoseconds());
    uint64_t longest =
        vgpu.settings.strict || vgpu.settings.watchdog_seconds ? LONGEST_WATCHFUL_SLEEP : SLEEP_UNTIL_WOKEN;
    if (!survey.progressed && !survey.has_work && doorbell_sleep(longest))
        scheduler.active_at = now_nanoseconds();
    doorbell_disarm();
    return true;
}

/*
 * Waits before the next pass, for longer the longer the device has been idle. It sleeps without a limit only when no
 * packet is pending, since a barrier's signal can change without a doorbell or an ioctl.
 */
static void poll_later(uint64_t idle_for, bool has_work)
{
    if (idle_for < SPIN_FOR) {
        device_unlock();
        sched_yield();
        device_lock();
    } else if (has_work || idle_for < SLEEP_AFTER || !sleep_until_rung()) {
        doorbell_sleep(minimum(idle_for / 4, scheduler.ready ? LONGEST_NAP_WITH_WAVES : LONGEST_NAP));
    }
    scheduler.waiting_slices = scheduler.waiting_slices ? 1 : 0;
}

static void rest(uint64_t now, bool has_work)
{
    if (scheduler.has_poller || scheduler.running_slices || scheduler.pauses) {
        scheduler.sleeping_threads++;
        pthread_cond_wait(&scheduler.work, &vgpu.lock);
        scheduler.sleeping_threads--;
    } else {
        scheduler.has_poller = true;
        poll_later(now - minimum(scheduler.active_at, now), has_work);
        scheduler.has_poller = false;
    }
    scheduler.idle_at = now_nanoseconds();
}

static void *run_thread(void *unused)
{
    struct slice_runner runner = {0};

    (void)unused;
    pthread_setname_np(pthread_self(), "vgpu");
    device_lock();
    for (;;) {
        uint64_t now = now_nanoseconds();
        struct queue_survey survey = {false, true};
        if (!scheduler.dispatches || now - scheduler.serviced_at >= SERVICE_INTERVAL)
            survey = service_queues(now);

        struct workgroup *group = pick_group();
        if (group) {
            call_for_help(now);
            run_slice(&runner, group, now);
        } else if (survey.progressed && !scheduler.pauses) {
            /* Lets ioctls in between long runs of packets. */
            device_unlock();
            device_lock();
        } else {
            rest(now, survey.has_work);
        }
    }
    return NULL;
}

/* Starts one of the device's threads, with signals blocked so that the program's handlers never run on it. */
static bool start_thread(void)
{
    sigset_t blocked;
    sigset_t previous;
    pthread_t thread;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(&thread, NULL, run_thread, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started) {
        pthread_detach(thread);
        scheduler.threads++;
    }
    return started;
}

bool sched_start(void)
{
    return scheduler.threads > 0 || start_thread();
}

void sched_wake(void)
{
    doorbell_end_sleep();
}

void sched_pause(void)
{
    scheduler.pauses++;
    while (scheduler.running_slices)
        pthread_cond_wait(&scheduler.quiet, &vgpu.lock);
}

void sched_resume(void)
{
    if (--scheduler.pauses > 0)
        return;
    if (!scheduler.has_poller)
        pthread_cond_signal(&scheduler.work);
}

struct sched_counts sched_counts(void)
{
    return scheduler.counts;
}

struct dispatch *sched_first_dispatch(void)
{
    return scheduler.dispatches;
}

const struct workgroup *sched_first_group(void)
{
    return scheduler.ready;
}

void sched_forget_all(void)
{
    scheduler = (struct scheduler){.work = PTHREAD_COND_INITIALIZER, .quiet = PTHREAD_COND_INITIALIZER};
}
