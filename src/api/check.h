/* Checks that several shims share. Each names the cause of a refusal. */
#pragma once

#include "ctx/core/error.h"

/* Stores a call's answer and gives hipSuccess, or refuses a `place` that is NULL. */
#define answer(place, value) ((place) ? (*(place) = (value), hipSuccess) : error_null(place))

/* For an enum, `type`, whose values run from 0 to `last`. */
#define check_enum(value, type, last)                                                                                  \
    ((unsigned)(value) > (last) ? error_report(hipErrorInvalidValue, "%d is not a " #type, (int)(value)) : hipSuccess)

static inline hipError_t check_flags(const char *function, unsigned flags, unsigned known)
{
    if (likely(!(flags & ~known)))
        return hipSuccess;
    return error_report(hipErrorInvalidValue, "%s: the flags 0x%x are unknown", error_caller(function), flags & ~known);
}

static inline hipError_t check_device_flags(const char *function, unsigned flags)
{
    unsigned schedule = flags & hipDeviceScheduleMask;
    if (schedule & (schedule - 1))
        return error_report(hipErrorInvalidValue, "%s: 0x%x has more than one hipDeviceSchedule flag",
                            error_caller(function), flags);
    return check_flags(function, flags, hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax);
}

/* The calls that import memory take a file descriptor that is cast to a pointer. */
static inline hipError_t check_descriptor(const void *shareable)
{
    if ((uintptr_t)shareable <= INT32_MAX)
        return hipSuccess;
    return error_report(hipErrorInvalidValue, "%p is no file descriptor: pass the descriptor itself, not its address",
                        shareable);
}

/* Setting i of a batch applies from item starts[i] on. The starts must rise from 0, and stay below `item_count`. */
static inline hipError_t check_batch_start(const size_t *starts, size_t index, size_t item_count)
{
    if (starts[index] < item_count && (index ? starts[index] > starts[index - 1] : starts[index] == 0))
        return hipSuccess;
    return error_report(hipErrorInvalidValue,
                        "setting %zu of a batch starts at item %zu: the starts rise from 0, and stay below %zu", index,
                        starts[index], item_count);
}
