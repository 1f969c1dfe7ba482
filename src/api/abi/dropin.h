/* What every libamdhip64 does differently from libhip.so. */
#pragma once

#include "hip/hip_runtime_api.h"

/* AMD's runtime writes 32 bits of a range's size, so a compiled program's variable may have no more. */
hipError_t dropin_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer);
hipError_t dropin_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
                                         hipDeviceptr_t pointer);

/* Programs that were compiled for AMD's earlier runtimes pass the descriptor's address, and later ones its value. */
hipError_t dropin_import_physical_memory(hipMemGenericAllocationHandle_t *handle, void *shareable,
                                         hipMemAllocationHandleType type);
