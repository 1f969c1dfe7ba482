/* What reduce() and the scans of cooperative groups share: the operations, and the scan itself. */
#pragma once

#include "../hip_cooperative_groups.h"

namespace cooperative_groups
{
#define LIBHIP_OPERATION(name, ...)                                                                                    \
    template <class T> struct name {                                                                                   \
        LIBHIP_DEVICE T operator()(T a, T b) const                                                                     \
        {                                                                                                              \
            return static_cast<T>(__VA_ARGS__);                                                                        \
        }                                                                                                              \
    };
/* `less` and `greater` give the lesser and the greater value, and not a truth. */
LIBHIP_OPERATION(plus, a + b)
LIBHIP_OPERATION(less, b < a ? b : a)
LIBHIP_OPERATION(greater, a < b ? b : a)
LIBHIP_OPERATION(bit_and, (a & b))
LIBHIP_OPERATION(bit_or, a | b)
LIBHIP_OPERATION(bit_xor, a ^ b)
#undef LIBHIP_OPERATION
} // namespace cooperative_groups

namespace libhip
{
/* Each thread gets the combination of the values up to its own, in the order of the ranks. */
template <class Group, class T, class Operation>
LIBHIP_DEVICE T scan_group(const Group &group, T value, Operation &operation)
{
    static_assert(std::is_base_of<LaneGroup, Group>::value, "the group must be a tile or a coalesced group");
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        T before = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance)
            value = operation(before, value);
    }
    return value;
}
} // namespace libhip
