/* Cooperative groups: all grids of a launch, the grid, the block, tiles of a warp, and any set of a warp's lanes. */
#pragma once

#include "hip_runtime.h"

#if defined(__HIP_PLATFORM_NVIDIA__) && defined(__CUDACC__)
#include <cooperative_groups.h>
#elif defined(__HIP__)
#include "device/grid_groups.h"
#include "device/lane_groups.h"

namespace cooperative_groups
{
template <class Group> LIBHIP_DEVICE void sync(const Group &group)
{
    group.sync();
}

template <class Group> LIBHIP_DEVICE auto group_size(const Group &group) -> decltype(group.size())
{
    return group.size();
}

template <class Group> LIBHIP_DEVICE auto thread_rank(const Group &group) -> decltype(group.thread_rank())
{
    return group.thread_rank();
}

template <class Group> LIBHIP_DEVICE bool is_valid(const Group &group)
{
    return group.is_valid();
}
} // namespace cooperative_groups

#endif
