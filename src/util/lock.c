#include "util/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LOCK_SPINS = 100,
    BACKOFF_YIELDS = 16,
    BACKOFF_DOUBLINGS = 6
};

void futex_wait(atomic_uint *word, unsigned expected, uint64_t nanoseconds)
{
    int saved_errno = errno;
    struct timespec timeout = {.tv_sec = (time_t)(nanoseconds / SECOND), .tv_nsec = (long)(nanoseconds % SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout, NULL, 0);
    errno = saved_errno;
}

void futex_wake(atomic_uint *word, int threads)
{
    syscall(SYS_futex, word, FUTEX_WAKE, threads, NULL, NULL, 0);
}

void lock_acquire_contended(struct lock *lock)
{
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        unsigned expected = LOCK_FREE;
        if (atomic_load_explicit(&lock->state, memory_order_relaxed) == LOCK_FREE &&
            atomic_compare_exchange_strong(&lock->state, &expected, LOCK_HELD))
            return;
        cpu_relax();
    }
    while (atomic_exchange_explicit(&lock->state, LOCK_CONTENDED, memory_order_acquire) != LOCK_FREE)
        futex_wait(&lock->state, LOCK_CONTENDED, 60 * SECOND);
}

uint64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

void backoff(unsigned *round)
{
    if (*round < BACKOFF_YIELDS) {
        sched_yield();
    } else {
        struct timespec pause = {.tv_nsec = (long)(16 * MICROSECOND) << (*round - BACKOFF_YIELDS)};
        nanosleep(&pause, NULL);
    }
    if (*round < BACKOFF_YIELDS + BACKOFF_DOUBLINGS)
        ++*round;
}
