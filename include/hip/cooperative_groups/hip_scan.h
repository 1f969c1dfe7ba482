/* inclusive_scan() and exclusive_scan() over a tile or a coalesced group. */
#pragma once

#include "../hip_cooperative_groups.h"

#if defined(__HIP_PLATFORM_NVIDIA__) && defined(__CUDACC__)
#include <cooperative_groups/scan.h>
#elif defined(__HIP__)
#include "../device/group_operations.h"

#include <limits>

namespace libhip
{
/* The highest or the lowest value of a type of numbers, and T() for other types. */
template <class T, If<std::is_integral<T>::value> = 0> LIBHIP_DEVICE T extreme(bool highest)
{
    return highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
}

template <class T, If<!std::is_integral<T>::value && std::is_convertible<float, T>::value> = 0>
LIBHIP_DEVICE T extreme(bool highest)
{
    return static_cast<T>(highest ? infinite<float>() : -infinite<float>());
}

template <class T, If<!std::is_convertible<float, T>::value> = 0> LIBHIP_DEVICE T extreme(bool /* highest */)
{
    return T();
}

/* The value that an operation passes over. For a program's own operation it is taken to be T(). */
template <class T, class Operation> LIBHIP_DEVICE T neutral(const Operation &)
{
    return T();
}

template <class T> LIBHIP_DEVICE T neutral(const cooperative_groups::less<T> &)
{
    return extreme<T>(true);
}

template <class T> LIBHIP_DEVICE T neutral(const cooperative_groups::greater<T> &)
{
    return extreme<T>(false);
}

template <class T> LIBHIP_DEVICE T neutral(const cooperative_groups::bit_and<T> &)
{
    return static_cast<T>(~T());
}
} // namespace libhip

namespace cooperative_groups
{
/* Each thread gets the combination of the values of the lower ranks and its own. */
template <class Group, class T, class Operation = plus<T>>
LIBHIP_DEVICE T inclusive_scan(const Group &group, T value, Operation &&operation = Operation())
{
    return libhip::scan_group(group, value, operation);
}

/* The same without its own. Rank 0 gets the operation's neutral value, where CUDA gives T(). */
template <class Group, class T, class Operation = plus<T>>
LIBHIP_DEVICE T exclusive_scan(const Group &group, T value, Operation &&operation = Operation())
{
    T before = group.shfl_up(libhip::scan_group(group, value, operation), 1);
    return group.thread_rank() == 0 ? libhip::neutral<T>(operation) : before;
}
} // namespace cooperative_groups
#endif
