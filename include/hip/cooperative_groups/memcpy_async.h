/* A copy that the threads of a block, a tile or a coalesced group make together. */
#pragma once

#include "../hip_cooperative_groups.h"

#if defined(__HIP_PLATFORM_NVIDIA__) && defined(__CUDACC__)
#include <cooperative_groups/memcpy_async.h>
#elif defined(__HIP__)

namespace libhip
{
/* Neighbouring threads copy neighbouring pieces, so that the GPU can merge their accesses. */
template <class Piece, class Group>
LIBHIP_DEVICE void copy_pieces(const Group &group, void *destination, const void *source, size_t bytes)
{
    typedef Piece __attribute__((may_alias)) Aliasing;
    for (size_t i = group.thread_rank(); i < bytes / sizeof(Piece); i += member_count(group))
        static_cast<Aliasing *>(destination)[i] = static_cast<const Aliasing *>(source)[i];
}
} // namespace libhip

namespace cooperative_groups
{
/* Each thread of the group passes the same arguments. The copy is complete on return, where CUDA's needs wait(). */
template <class Group, class T>
LIBHIP_DEVICE void memcpy_async(const Group &group, T *destination, const T *source, size_t bytes)
{
    uintptr_t offsets = reinterpret_cast<uintptr_t>(destination) | reinterpret_cast<uintptr_t>(source) | bytes;
    if (offsets % 16 == 0)
        libhip::copy_pieces<uint4::Native_vec_>(group, destination, source, bytes);
    else if (offsets % 4 == 0)
        libhip::copy_pieces<uint32_t>(group, destination, source, bytes);
    else
        libhip::copy_pieces<uint8_t>(group, destination, source, bytes);
    group.sync();
}

/* Copies as many elements as both arrays have. */
template <class Group, class T> LIBHIP_DEVICE void
memcpy_async(const Group &group, T *destination, size_t destination_count, const T *source, size_t source_count)
{
    memcpy_async(group, destination, source, ::min(destination_count, source_count) * sizeof(T));
}

template <class Group> LIBHIP_DEVICE void wait(const Group &group)
{
    group.sync();
}

template <unsigned Pending, class Group> LIBHIP_DEVICE void wait_prior(const Group &group)
{
    group.sync();
}
} // namespace cooperative_groups
#endif
