/* The warp functions that combine the values of many lanes: match and reduce. */
#pragma once

#include "warp.h"

namespace libhip
{
/* The active lanes that a mask names. */
LIBHIP_DEVICE uint64_t lanes_of(LaneMask mask)
{
    return mask.lanes & __activemask();
}

LIBHIP_DEVICE unsigned highest_lane(uint64_t lanes)
{
    return 63 - __builtin_clzll(lanes | 1);
}

/* Each of `lanes` gets the combination of all their values. Disjoint sets of lanes may do this side by side. */
template <class T, class Combine> LIBHIP_DEVICE T reduce_lanes(uint64_t lanes, T value, Combine combine)
{
    if (__builtin_popcountll(__ballot(__builtin_popcountll(lanes) == warpSize)) == warpSize) {
        for (int distance = 1; distance < warpSize; distance *= 2)
            value = combine(value, __shfl_xor(value, distance));
        return value;
    }

    /*
     * Each lane holds the result for a run of lanes that ends with itself. Each step doubles the run, by adding the
     * result of the run before it.
     */
    uint64_t earlier = lanes & __lanemask_lt();
    int previous = earlier ? static_cast<int>(highest_lane(earlier)) : -1;
    while (__any(previous >= 0)) {
        int source = previous >= 0 ? previous : static_cast<int>(__lane_id());
        T before = __shfl(value, source);
        value = previous >= 0 ? combine(before, value) : value;
        previous = __shfl(previous, source);
    }
    return __shfl(value, static_cast<int>(highest_lane(lanes)));
}
} // namespace libhip

/* The active lanes whose value has the same bits as this lane's. */
template <class T> LIBHIP_DEVICE unsigned long long __match_any(LIBHIP_MAYBE_UNSET T value)
{
    libhip::Words<T> words(value);
    unsigned long long peers = 0;
    for (unsigned long long unmatched = __activemask(); unmatched;) {
        int leader = __builtin_ctzll(unmatched);
        bool is_same = true;
        for (int word : words.at)
            is_same &= word == static_cast<int>(__builtin_amdgcn_readlane(word, leader));
        unsigned long long same = __ballot(is_same);
        peers = is_same ? same : peers;
        unmatched &= ~(same | 1ULL << leader);
    }
    return peers;
}

template <class Mask, class T> LIBHIP_DEVICE unsigned long long __match_any_sync(Mask mask, LIBHIP_MAYBE_UNSET T value)
{
    return __match_any(value) & libhip::lanes_of(mask);
}

/* The lanes of the mask if all have the same value, and otherwise 0. `all_same` says which. */
template <class Mask, class T>
LIBHIP_DEVICE unsigned long long __match_all_sync(Mask mask, LIBHIP_MAYBE_UNSET T value, int *all_same)
{
    uint64_t lanes = libhip::lanes_of(mask);
    T first = __shfl(value, __builtin_ctzll(lanes | uint64_t{1} << 63));
    libhip::Words<T> own(value), other(first);
    bool differs = false;
    for (unsigned i = 0; i < sizeof(own.at) / sizeof(int); i++)
        differs |= own.at[i] != other.at[i];
    *all_same = !__any_sync(lanes, differs);
    return *all_same ? lanes : 0;
}

template <class T> LIBHIP_DEVICE unsigned long long __match_all(LIBHIP_MAYBE_UNSET T value, int *all_same)
{
    return __match_all_sync(~0ULL, value, all_same);
}

#define LIBHIP_REDUCTION(name, T, ...)                                                                                 \
    template <class Mask> LIBHIP_DEVICE T __reduce_##name##_sync(Mask mask, LIBHIP_MAYBE_UNSET T value)                \
    {                                                                                                                  \
        return libhip::reduce_lanes(libhip::lanes_of(mask), value, [](T a, T b) -> T { return __VA_ARGS__; });         \
    }
#define LIBHIP_INTEGER_REDUCTIONS(T)                                                                                   \
    LIBHIP_REDUCTION(add, T, static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b)))                      \
    LIBHIP_REDUCTION(min, T, a < b ? a : b)                                                                            \
    LIBHIP_REDUCTION(max, T, a > b ? a : b)                                                                            \
    LIBHIP_REDUCTION(and, T, (a & b))                                                                                  \
    LIBHIP_REDUCTION(or, T, a | b)                                                                                     \
    LIBHIP_REDUCTION(xor, T, a ^ b)
#define LIBHIP_REAL_REDUCTIONS(T)                                                                                      \
    LIBHIP_REDUCTION(add, T, a + b)                                                                                    \
    LIBHIP_REDUCTION(min, T, __builtin_elementwise_min(a, b))                                                          \
    LIBHIP_REDUCTION(max, T, __builtin_elementwise_max(a, b))

LIBHIP_INTEGER_REDUCTIONS(int)
LIBHIP_INTEGER_REDUCTIONS(unsigned)
LIBHIP_INTEGER_REDUCTIONS(long)
LIBHIP_INTEGER_REDUCTIONS(unsigned long)
LIBHIP_INTEGER_REDUCTIONS(long long)
LIBHIP_INTEGER_REDUCTIONS(unsigned long long)
LIBHIP_REAL_REDUCTIONS(float)
LIBHIP_REAL_REDUCTIONS(double)

#undef LIBHIP_REAL_REDUCTIONS
#undef LIBHIP_INTEGER_REDUCTIONS
#undef LIBHIP_REDUCTION
