/*
 * What differs between the libraries over the core. Each is compiled with LAYER_ABI (5, 6 or 7: its layouts),
 * LAYER_VERSION (the release of HIP that it reports) and LAYER_KEEPS_FAILURES (its rule for the last error).
 */
#pragma once

#include "api/entry.h"

hipError_t layer_get_last_error(void);
hipError_t layer_peek_at_last_error(void);
hipError_t layer_version(int *version);

/* For the drop-ins. AMD's runtime writes 32 bits of a range's size, so a caller's variable may have no more. */
hipError_t layer_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer);
hipError_t layer_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
                                        hipDeviceptr_t pointer);
