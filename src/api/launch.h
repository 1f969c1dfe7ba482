/* What the shims of the several kinds of launch share. */
#pragma once

#include "ctx/launch/launch.h"

/* Finds the function and the stream of a launch, and checks that they are of one device. */
hipError_t launch_resolve(hipFunction_t function_handle, hipStream_t stream_handle, struct function **function,
                          struct stream **stream);
/* Sets `packed` and its size from a list of HIP_LAUNCH_PARAM entries. */
hipError_t launch_read_extra(void **extra, struct launch *launch);

/* Where a driver-style launch has a bad shape, CUDA and AMD's runtime both say that a value is wrong. */
static inline hipError_t launch_driver_error(hipError_t error)
{
    return unlikely(error == hipErrorInvalidConfiguration) ? hipErrorInvalidValue : error;
}
