/* Managed memory: one address that the CPU and every GPU may use. A device number may be hipCpuDeviceId. A range that
 * is not managed gives hipErrorInvalidValue. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Allocates it. `flags` is hipMemAttachGlobal or hipMemAttachHost. hipFree() frees it. */
hipError_t hipMallocManaged(void **pointer, size_t size, unsigned flags LIBHIP_DEFAULT(hipMemAttachGlobal));

/* Asks, in stream order, that a range be moved to a device. */
hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device,
                               hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Says how a range will be used. */
hipError_t hipMemAdvise(const void *pointer, size_t size, hipMemoryAdvise advice, int device);

/* Read back the advice that holds for all of a range. Each value is one int, or several for AccessedBy. */
hipError_t hipMemRangeGetAttribute(void *value, size_t value_size, hipMemRangeAttribute attribute, const void *pointer,
                                   size_t size);
hipError_t hipMemRangeGetAttributes(void **values, size_t *value_sizes, hipMemRangeAttribute *attributes, size_t count,
                                    const void *pointer, size_t size);

/* Says who uses an allocation from this point of the stream on. `size` is 0 or all of it. */
hipError_t hipStreamAttachMemAsync(hipStream_t stream, void *pointer, size_t size LIBHIP_DEFAULT(0),
                                   unsigned flags LIBHIP_DEFAULT(hipMemAttachSingle));

LIBHIP_END_DECLS
