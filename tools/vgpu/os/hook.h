/* What the files that take over libc's functions have in common. */
#pragma once

#include <dlfcn.h>
#include <errno.h>

/* On a 64-bit system, the names that end in 64 are the same functions. */
#define EXPORT_AS(symbol, function)                                                                                    \
    extern __typeof__(function) export_##symbol __asm__(#symbol)                                                       \
        __attribute__((alias(#function), visibility("default")))

/*
 * libc's function of that name, cached in `next_NAME`. It is looked up at first use, since other libraries'
 * constructors may call it before ours has run.
 */
#define NEXT(name) ((__typeof__(name) *)next_function(#name, &next_##name))

static inline void *next_function(const char *name, void **cache)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!function) {
        function = dlsym(RTLD_NEXT, name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

/* Turns a negative errno into what libc returns. */
static inline int set_errno(int result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}
