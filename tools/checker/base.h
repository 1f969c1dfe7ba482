/*
 * What all parts of the checker share. docs/check.md says how it works.
 *
 * One lock guards all its state, and every function expects it to be held unless its comment says otherwise. It is
 * never held across a call into HIP, ROCr or the device, which calls us with its own lock held. The shadows of memory
 * are the exception: kernels update them with atomics alone.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))
#define PAGE_BYTES 4096
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

extern pthread_mutex_t checker_mutex;
/* By the calling thread. It is set first and cleared last, since a signal handler may ask at any moment. */
extern _Thread_local bool checker_lock_is_held __attribute__((tls_model("initial-exec")));

static inline void checker_lock(void)
{
    checker_lock_is_held = true;
    pthread_mutex_lock(&checker_mutex);
}

static inline void checker_unlock(void)
{
    pthread_mutex_unlock(&checker_mutex);
    checker_lock_is_held = false;
}

/* Gives whether it took the lock, which the caller must then release. */
static inline bool checker_lock_unless_held(void)
{
    bool takes = !checker_lock_is_held;

    if (takes)
        checker_lock();
    return takes;
}

/* A check that went on without its memory would miss errors in silence, so these end the process. No lock needed. */
void *new_zeroed(size_t count, size_t size);
/* Zeroed too. It may be larger than the host's memory, if little of it is touched. */
void *new_sparse(size_t size);
void free_sparse(void *memory, size_t size);
/* Zeroed, and in huge pages if the system has them, for what is used at random. `size` is a multiple of theirs. */
void *new_huge(size_t size);
void free_huge(void *memory, size_t size);
/* Room for one more element in an array that grows only through here. */
void *with_room(void *array, size_t count, size_t *capacity, size_t size);

uint64_t microseconds_now(void);

/* Time that a costly check may take: `microseconds` at first, and then a twentieth of the time that passes. */
struct allowance {
    uint64_t microseconds;
    uint64_t spent;
    uint64_t updated;
};

/* Gives whether any is left, and if so takes `microseconds`, which may run it into debt. */
bool allowance_take(struct allowance *allowance, uint64_t microseconds);

/* A copy that lasts for ever. Equal strings give the same pointer. */
const char *intern(const char *text);

/* The definition that the program would have reached without us; NULL if there is none. No lock. */
void *next_definition(void **cache, const char *name);
#define NEXT(function)                                                                                                 \
    (__extension__({                                                                                                   \
        static void *cache;                                                                                            \
        (__typeof__(function) *)next_definition(&cache, #function);                                                    \
    }))

/* For tsearch(), of structs that start with a handle. */
static inline int compare_handles(const void *first, const void *second)
{
    uintptr_t a = *(const uintptr_t *)first;
    uintptr_t b = *(const uintptr_t *)second;

    return (a > b) - (a < b);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* `alignment` is a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}
