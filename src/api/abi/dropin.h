/* What every libamdhip64 does differently from libhip.so. */
#pragma once

#include "hip/hip_runtime_api.h"

/* AMD's runtime writes 32 bits of a range's size, so a compiled program's variable may have no more. */
hipError_t dropin_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer);
hipError_t dropin_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
                                         hipDeviceptr_t pointer);
