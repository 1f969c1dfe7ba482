/* memcpy, memset, and the loads that take a hint for the cache. */
#pragma once

#include "base.h"

#include <string.h>
#include <type_traits>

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

/* These hints change nothing but speed. */
#define LIBHIP_PLAIN_LOAD(name)                                                                                        \
    template <class T> LIBHIP_DEVICE T name(const T *address)                                                          \
    {                                                                                                                  \
        return *address;                                                                                               \
    }
LIBHIP_PLAIN_LOAD(__ldca)
LIBHIP_PLAIN_LOAD(__ldcs)
#undef LIBHIP_PLAIN_LOAD

/* Reads past the multiprocessor's own cache, so it sees what other blocks have written. */
template <class T> LIBHIP_DEVICE T __ldcg(const T *address)
{
    typedef typename std::conditional<alignof(T) % 4 == 0, uint32_t,
                                      typename std::conditional<alignof(T) == 2, uint16_t, uint8_t>::type>::type Piece;
    typedef Piece __attribute__((may_alias)) AnyPiece;
    struct {
        Piece at[sizeof(T) / sizeof(Piece)];
    } pieces;
    for (size_t i = 0; i < sizeof(T) / sizeof(Piece); i++)
        pieces.at[i] = __hip_atomic_load(reinterpret_cast<const AnyPiece *>(address) + i, __ATOMIC_RELAXED,
                                         __HIP_MEMORY_SCOPE_AGENT);
    return libhip::bit_cast<T>(pieces);
}
