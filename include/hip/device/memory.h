/* memcpy, memset and __ldg. */
#pragma once

#include "base.h"

#include <string.h>

static LIBHIP_DEVICE void *memcpy(void *destination, const void *source, size_t size)
{
    return __builtin_memcpy(destination, source, size);
}

static LIBHIP_DEVICE void *memset(void *destination, int value, size_t size)
{
    return __builtin_memset(destination, value, size);
}

namespace std
{
using ::memcpy;
using ::memset;
} // namespace std

/* AMD GPUs have no separate cache for data that is only read. */
template <class T> LIBHIP_DEVICE T __ldg(const T *address)
{
    return *address;
}
