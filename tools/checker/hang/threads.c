#include "checker/hang/threads.h"

#include <signal.h>
#include <sys/time.h>

#include "checker/hang/task.h"
#include "checker/host/fault.h"
#include "checker/report/support.h"
#include "util/array.h"

/* A runtime's wait is made of sleeps with timeouts. A call that works is seldom found in even one. */
#define NAPS_OF_A_WAIT 3
#define SPIN_MILLISECONDS_OF_A_WAIT 500
/* The second lap lies wholly after the first look, so it has seen all that other threads did before they stopped. */
#define LAPS_OF_A_CIRCLE 2

struct look {
    struct host_watch *watch;
    size_t count; /* Of the threads that matter. */
};

static bool has_timer(uint64_t caught, int number, int kind)
{
    struct itimerval timer;

    return (caught & (1U << (number - 1))) && getitimer(kind, &timer) == 0 && timerisset(&timer.it_value);
}

/* A handler may do anything, so a signal that can come without the program's doing is a way out. */
static bool expects_signal(uint64_t caught)
{
    const uint64_t real_time = UINT64_MAX << (SIGRTMIN - 1);
    const uint64_t sent = (1U << (SIGUSR1 - 1)) | (1U << (SIGUSR2 - 1)) | (1U << (SIGIO - 1)) | real_time;

    return (caught & sent) || has_timer(caught, SIGALRM, ITIMER_REAL) || has_timer(caught, SIGVTALRM, ITIMER_VIRTUAL) ||
           has_timer(caught, SIGPROF, ITIMER_PROF) || process_has_timers();
}

/* Returns false if the thread has acted since `before`, or can. */
static bool compare(struct host_thread *before, const struct host_thread *now)
{
    if (before->circle.proof || now->circle.proof) {
        before->is_settled = now->circle.laps >= before->circle.laps + LAPS_OF_A_CIRCLE;
        return now->circle.proof == before->circle.proof;
    }

    /* A thread that has blocked since the first look can only be proved to stay so from a new one. */
    if (now->is_blocked && !before->is_settled && now->switches != before->switches)
        return false;
    before->is_blocked &= now->is_blocked && now->switches == before->switches;
    before->naps += now->naps;
    before->is_settled =
        before->is_blocked || before->naps >= NAPS_OF_A_WAIT ||
        (before->where.may_spin && now->milliseconds - before->milliseconds >= SPIN_MILLISECONDS_OF_A_WAIT);
    return now->where.calls == before->where.calls && (before->is_blocked || before->is_in_runtime);
}

static void ask_for_circle(int thread)
{
    checker_lock();
    bool can_step = fault_prepare();
    checker_unlock();
    if (can_step)
        circle_ask(thread);
}

static bool look_at_thread(const struct task *task, void *context)
{
    struct look *look = context;
    struct host_watch *watch = look->watch;
    if (task->owner == TASK_OF_TOOL)
        return true;

    struct host_thread now = {
        .id = task->id,
        .where = whereabouts_of(task->id),
        .circle = circle_of(task->id),
        .switches = task->switches,
        .milliseconds = task_milliseconds(task->id),
        .is_blocked = task->state == TASK_WAITS,
        .naps = task->state == TASK_SLEEPS || task->state == TASK_WAITS_FOR_A_TIME,
    };
    now.is_in_runtime = now.where.call || (task->owner == TASK_OF_RUNTIME && !now.where.is_in_host_function);
    if (task->state == TASK_UNKNOWN || now.where.delay || (task->shared_futex && host_may_share(task->shared_futex)) ||
        expects_signal(task->caught_signals))
        return false;

    if (watch->looks == 0) {
        report_need(ARRAY_RESERVE(watch->threads, watch->capacity, watch->count + 1) ? watch : NULL);
        watch->threads[watch->count++] = now;
        now.naps = 0;
    }
    size_t index = look->count++;
    if (index < watch->count && watch->threads[index].id == task->id && compare(&watch->threads[index], &now))
        return true;
    if (!now.is_in_runtime || now.where.call)
        ask_for_circle(task->id);
    return false;
}

enum host_state host_watch_look(struct host_watch *watch)
{
    struct look look = {watch, 0};

    if (may_wait_for_other_process() || !tasks_visit(look_at_thread, &look) || look.count != watch->count)
        return HOST_MAY_ACT;

    bool all_wait = watch->looks++ > 0;
    for (size_t i = 0; i < watch->count; i++)
        all_wait &= watch->threads[i].is_settled;
    return all_wait ? HOST_WAITS : HOST_UNCLEAR;
}

void host_watch_reset(struct host_watch *watch)
{
    watch->count = 0;
    watch->looks = 0;
}
