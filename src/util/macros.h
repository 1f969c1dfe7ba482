#pragma once

#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Marks what the core library offers to the API layers. None of it is public. */
#define CORE_EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COLD __attribute__((cold, noinline))
/* For a hot path of many small steps: all that it calls is inlined, unless marked otherwise. */
#define FLATTEN __attribute__((flatten))
#define NEVER_INLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* What threads write on hot paths is aligned to this, so that they do not share lines. */
#define CACHE_LINE 64

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* Spares callers a test that the compiler would otherwise keep. */
static ALWAYS_INLINE void *never_null(void *pointer)
{
    if (!pointer)
        __builtin_unreachable();
    return pointer;
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

/* `value` is not 0. */
static inline int highest_bit(uint64_t value)
{
    return 63 - __builtin_clzll(value);
}

static inline uint64_t div_round_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}
