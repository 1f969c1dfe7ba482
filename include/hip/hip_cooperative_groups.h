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

/* One thread of the group calls `function`. Nothing is synchronized. */
template <class Group, class Function, class... Arguments>
LIBHIP_DEVICE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments)
{
    if (group.thread_rank() == 0)
        function(std::forward<Arguments>(arguments)...);
}

/* The same within a warp, where each thread of the group gets the result. */
template <class Group, class Function, class... Arguments>
LIBHIP_DEVICE auto invoke_one_broadcast(const Group &group, Function &&function, Arguments &&...arguments) ->
    typename std::decay<decltype(function(std::forward<Arguments>(arguments)...))>::type
{
    typedef typename std::decay<decltype(function(std::forward<Arguments>(arguments)...))>::type Result;
    return group.shfl(group.thread_rank() == 0 ? function(std::forward<Arguments>(arguments)...) : Result(), 0);
}
} // namespace cooperative_groups

#endif
