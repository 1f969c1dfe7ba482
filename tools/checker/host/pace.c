#include "checker/host/pace.h"

#include <time.h>
#include <unistd.h>

#include "checker/hang/task.h"
#include "checker/hang/whereabouts.h"

#define LONGEST_TURN_SECONDS 1

#define LOOK_MICROSECONDS 1000
#define BUSY_MICROSECONDS 100000 /* that a running thread gets to make its next call */
#define LONGEST_SLEEP_MICROSECONDS 1000000
#define REMEMBERED_PLACES 32

/* ---- Turns ---- */

static pthread_mutex_t turn_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;
static uint64_t last_turn;
static bool is_turn_taken;
static _Thread_local uint64_t own_turn;

/* A call may keep its turn while it waits for room in a queue. It then loses it, and may be overtaken. */
static void wait_for_turn(void)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    whereabouts_set_delayed(true);
    while (is_turn_taken) {
        uint64_t awaited = last_turn;
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += LONGEST_TURN_SECONDS;
        if (pthread_cond_clockwait(&turn_ended, &turn_mutex, CLOCK_MONOTONIC, &deadline) != 0 && last_turn == awaited)
            is_turn_taken = false;
    }
    whereabouts_set_delayed(false);
    pthread_setcancelstate(cancel_state, NULL);
}

void turn_begin(void)
{
    pthread_mutex_lock(&turn_mutex);
    if (!is_turn_taken || own_turn != last_turn) {
        if (is_turn_taken)
            wait_for_turn();
        is_turn_taken = true;
        own_turn = ++last_turn;
    }
    pthread_mutex_unlock(&turn_mutex);
}

void turn_end(void)
{
    if (!own_turn)
        return;
    pthread_mutex_lock(&turn_mutex);
    if (own_turn == last_turn) {
        is_turn_taken = false;
        pthread_cond_signal(&turn_ended);
    }
    own_turn = 0;
    pthread_mutex_unlock(&turn_mutex);
}

static void forget_turns(void)
{
    turn_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    turn_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    is_turn_taken = false;
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(NULL, NULL, forget_turns);
}

/* ---- News ---- */

struct delay {
    uint64_t number;
    bool waiters_count;
    uint64_t longest_sleep; /* This and the other times are in microseconds. */
    bool others_are_active;
    bool is_oldest;
};

/* UINT64_MAX if it is not known. */
static uint64_t sleep_length(const struct task *task)
{
    struct timespec length;

    if (!task->duration || !host_read(task->duration, &length, sizeof(length)))
        return UINT64_MAX;
    return (smaller(length.tv_sec, UINT32_MAX) * 1000000) + (length.tv_nsec / 1000);
}

/* Of the threads that are delayed, the oldest goes on first. */
static bool look_at_other(const struct task *task, void *context)
{
    struct delay *delay = context;
    struct whereabouts where = whereabouts_of(task->id);
    uint64_t sleep = sleep_length(task);

    if (task->owner != TASK_OF_PROGRAM && !where.is_in_host_function)
        return true;
    if (where.delay) {
        delay->others_are_active |= where.delay < delay->number;
        delay->is_oldest &= where.delay > delay->number;
    } else if (where.call) {
        delay->others_are_active |= delay->waiters_count || !where.may_spin;
    } else if (task->state == TASK_SLEEPS && sleep <= LONGEST_SLEEP_MICROSECONDS) {
        delay->others_are_active = true;
        delay->longest_sleep = larger(delay->longest_sleep, sleep);
    } else {
        delay->others_are_active |= task->state == TASK_RUNS;
    }
    return true;
}

static bool is_new_place(uint64_t place)
{
    static _Thread_local uint64_t places[REMEMBERED_PLACES];
    static _Thread_local size_t count;

    for (size_t i = 0; i < count; i++)
        if (places[i] == place)
            return false;
    if (count == REMEMBERED_PLACES)
        return false;
    places[count++] = place;
    return true;
}

static bool may_take(uint64_t microseconds)
{
    static struct allowance allowance = {.microseconds = 1500000};

    checker_lock();
    bool may = allowance_take(&allowance, microseconds);
    checker_unlock();
    return may;
}

/* One look may miss a thread that another wakes meanwhile, so it takes two quiet ones to end the delay. */
void delay_news(uint64_t place, bool waiters_count)
{
    int cancel_state;

    if (!is_new_place(place) || !may_take(0))
        return;

    struct delay delay = {.number = whereabouts_set_delayed(true), .waiters_count = waiters_count};
    uint64_t start = microseconds_now();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (uint64_t quiet_looks = 0, last = start; quiet_looks < 2;) {
        delay.others_are_active = false;
        delay.is_oldest = true;
        tasks_visit(look_at_other, &delay);
        quiet_looks = delay.others_are_active ? 0 : quiet_looks + 1;
        if (delay.others_are_active)
            usleep(LOOK_MICROSECONDS);

        uint64_t now = microseconds_now();
        if (!may_take(delay.is_oldest ? now - last : 0) || now - start > delay.longest_sleep + BUSY_MICROSECONDS)
            break;
        last = now;
    }
    pthread_setcancelstate(cancel_state, NULL);
    whereabouts_set_delayed(false);
}
