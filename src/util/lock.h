/* A mutex of one word whose uncontended path is inline, and the ways in which a thread waits. Zero is unlocked. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

struct lock {
    atomic_uint state;
};

enum {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_CONTENDED
};

void lock_acquire_contended(struct lock *lock);

/* Sleeps while `*word` is `expected`, for `nanoseconds` at most, and may return early. Works across processes. */
void futex_wait(atomic_uint *word, unsigned expected, uint64_t nanoseconds);
void futex_wake(atomic_uint *word, int threads);

static inline void lock_acquire(struct lock *lock)
{
    unsigned expected = LOCK_FREE;
    if (unlikely(!atomic_compare_exchange_strong_explicit(&lock->state, &expected, LOCK_HELD, memory_order_acquire,
                                                          memory_order_relaxed)))
        lock_acquire_contended(lock);
}

static inline bool lock_try(struct lock *lock)
{
    unsigned expected = LOCK_FREE;
    return atomic_compare_exchange_strong_explicit(&lock->state, &expected, LOCK_HELD, memory_order_acquire,
                                                   memory_order_relaxed);
}

static inline void lock_release(struct lock *lock)
{
    if (unlikely(atomic_exchange_explicit(&lock->state, LOCK_FREE, memory_order_release) == LOCK_CONTENDED))
        futex_wake(&lock->state, 1);
}

static inline void cpu_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Orders stores to write-combined memory, which a release does not. */
static inline void store_fence(void)
{
    atomic_thread_fence(memory_order_seq_cst);
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

/* Nanoseconds of a monotonic clock. */
uint64_t clock_now(void);

/* One pause of a polling loop, for what raises no interrupt. Pauses grow to a millisecond; `*round` starts at 0. */
void backoff(unsigned *round);
