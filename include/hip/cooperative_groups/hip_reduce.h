/* reduce() over a tile or a coalesced group. */
#pragma once

#include "../hip_cooperative_groups.h"

#if defined(__HIP_PLATFORM_NVIDIA__) && defined(__CUDACC__)
#include <cooperative_groups/reduce.h>
#elif defined(__HIP__)
#include "../device/group_operations.h"

namespace cooperative_groups
{
/* Each thread of the group gets the combination of all their values. */
template <class Group, class T, class Operation = plus<T>>
LIBHIP_DEVICE T reduce(const Group &group, T value, Operation &&operation = Operation())
{
    return group.shfl(libhip::scan_group(group, value, operation), static_cast<int>(libhip::member_count(group)) - 1);
}
} // namespace cooperative_groups
#endif
