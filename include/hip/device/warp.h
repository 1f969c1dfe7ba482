/*
 * Votes and shuffles among the active lanes of a warp, which has 32 or 64. Masks have 64 bits either way.
 * The lanes of an AMD warp run in step, so a _sync form has nothing to wait for: its mask only says who is counted.
 */
#pragma once

#include "indices.h"

/*
 * Marks a parameter that some lanes may pass without having set it, as when one lane broadcasts. Otherwise clang takes
 * such a call for impossible, and lets every lane run the branch that sets the variable.
 * clang applies it to the wrong argument of a member function that is not static: those take a reference instead.
 */
#define LIBHIP_MAYBE_UNSET __attribute__((maybe_undef))

LIBHIP_DEVICE unsigned __lane_id()
{
    unsigned low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
    return warpSize == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0U, low);
}

LIBHIP_DEVICE uint64_t __lanemask_eq()
{
    return uint64_t{1} << __lane_id();
}

LIBHIP_DEVICE uint64_t __lanemask_lt()
{
    return __lanemask_eq() - 1;
}

LIBHIP_DEVICE uint64_t __lanemask_gt()
{
    return (~uint64_t{0} >> (64 - warpSize)) & (~uint64_t{1} << __lane_id());
}

LIBHIP_DEVICE unsigned long long __ballot(LIBHIP_MAYBE_UNSET int predicate)
{
    return __builtin_amdgcn_ballot_w64(predicate != 0);
}

LIBHIP_DEVICE unsigned long long __ballot64(LIBHIP_MAYBE_UNSET int predicate)
{
    return __ballot(predicate);
}

LIBHIP_YIELDING LIBHIP_DEVICE unsigned long long __activemask()
{
    return __ballot(1);
}

namespace libhip
{
/*
 * The lanes that a vote, match or reduction counts. CUDA's 0xffffffff would leave out half of a 64-lane warp in
 * silence, so a mask of 32 bits is refused, as it is by AMD's headers.
 */
struct LaneMask {
    uint64_t lanes;

    template <class Mask> LIBHIP_DEVICE LaneMask(Mask mask) : lanes(mask)
    {
        static_assert(sizeof(Mask) == 8, "a mask of lanes has 64 bits on AMD GPUs: write ~0ULL or __activemask()");
    }
};
} // namespace libhip

LIBHIP_YIELDING LIBHIP_DEVICE unsigned long long __ballot_sync(libhip::LaneMask mask, LIBHIP_MAYBE_UNSET int predicate)
{
    return __ballot(predicate) & mask.lanes;
}

LIBHIP_YIELDING LIBHIP_DEVICE int __any_sync(libhip::LaneMask mask, LIBHIP_MAYBE_UNSET int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

LIBHIP_YIELDING LIBHIP_DEVICE int __all_sync(libhip::LaneMask mask, LIBHIP_MAYBE_UNSET int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

LIBHIP_DEVICE int __any(LIBHIP_MAYBE_UNSET int predicate)
{
    return __any_sync(~0ULL, predicate);
}

LIBHIP_DEVICE int __all(LIBHIP_MAYBE_UNSET int predicate)
{
    return __all_sync(~0ULL, predicate);
}

/* Orders the memory accesses of the warp's lanes. */
LIBHIP_YIELDING LIBHIP_DEVICE void __syncwarp(unsigned long long /* mask */ = ~0ULL)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

namespace libhip
{
LIBHIP_DEVICE bool is_first_active_lane()
{
    return __lane_id() == static_cast<unsigned>(__builtin_ctzll(__activemask()));
}

/* A value as the registers that lanes exchange. */
template <class T> struct Words {
    static_assert(__is_trivially_copyable(T), "lanes can exchange plain values only");
    int at[(sizeof(T) + 3) / 4];

    LIBHIP_DEVICE explicit Words(const T &value) : at()
    {
        __builtin_memcpy(at, &value, sizeof(T));
    }
};

LIBHIP_DEVICE int word_of_lane(LIBHIP_MAYBE_UNSET int word, unsigned lane, int width)
{
#if defined(__HIP_DEVICE_COMPILE__) && (defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__))
    /* On these families the permute instruction stays within a half of a 64-lane warp. */
    if (warpSize == 64 && width > 32) {
        int result = 0;
        for (unsigned source = 0; source < 64; source++) {
            int candidate = __builtin_amdgcn_readlane(word, source);
            result = source == lane ? candidate : result;
        }
        return result;
    }
#endif
    (void)width;
    return __builtin_amdgcn_ds_bpermute(static_cast<int>(lane * 4), word);
}

template <class T> LIBHIP_DEVICE T value_of_lane(LIBHIP_MAYBE_UNSET T value, unsigned lane, int width)
{
    Words<T> words(value);
    for (int &word : words.at)
        word = word_of_lane(word, lane, width);
    __builtin_memcpy(static_cast<void *>(&value), words.at, sizeof(T));
    return value;
}
} // namespace libhip

/*
 * `width`, a power of two, divides the warp into segments. __shfl counts `source` within the lane's segment.
 * In the others, a lane whose source lies outside (for __shfl_xor: beyond) its segment keeps its own value.
 */
template <class T> LIBHIP_DEVICE T __shfl(LIBHIP_MAYBE_UNSET T value, int source, int width = warpSize)
{
    return libhip::value_of_lane(value, (__lane_id() & -width) | (source & (width - 1)), width);
}

template <class T> LIBHIP_DEVICE T __shfl_up(LIBHIP_MAYBE_UNSET T value, unsigned distance, int width = warpSize)
{
    unsigned lane = __lane_id();
    return libhip::value_of_lane(value, distance <= (lane & (width - 1)) ? lane - distance : lane, width);
}

template <class T> LIBHIP_DEVICE T __shfl_down(LIBHIP_MAYBE_UNSET T value, unsigned distance, int width = warpSize)
{
    unsigned lane = __lane_id();
    return libhip::value_of_lane(value, distance <= (~lane & (width - 1)) ? lane + distance : lane, width);
}

template <class T> LIBHIP_DEVICE T __shfl_xor(LIBHIP_MAYBE_UNSET T value, int flipped, int width = warpSize)
{
    unsigned lane = __lane_id();
    unsigned source = lane ^ flipped;
    return libhip::value_of_lane(value, source <= (lane | (width - 1)) ? source : lane, warpSize);
}

#define LIBHIP_SYNC_FORM(name, Selector)                                                                               \
    template <class T> LIBHIP_DEVICE T name##_sync(unsigned long long /* mask */, LIBHIP_MAYBE_UNSET T value,          \
                                                   Selector selector, int width = warpSize)                            \
    {                                                                                                                  \
        return name(value, selector, width);                                                                           \
    }

LIBHIP_SYNC_FORM(__shfl, int)
LIBHIP_SYNC_FORM(__shfl_up, unsigned)
LIBHIP_SYNC_FORM(__shfl_down, unsigned)
LIBHIP_SYNC_FORM(__shfl_xor, int)

#undef LIBHIP_SYNC_FORM
