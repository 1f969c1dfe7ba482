/* Managed memory: one address that the CPU and every GPU may use. A device number may be hipCpuDeviceId. A range that
 * is not managed gives hipErrorInvalidValue. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Allocates managed memory. `flags` is hipMemAttachGlobal or hipMemAttachHost. hipFree() frees it. */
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

/* Says who uses an allocation from this point of the stream on. `size` is 0 or the allocation's size. */
hipError_t hipStreamAttachMemAsync(hipStream_t stream, void *pointer, size_t size LIBHIP_DEFAULT(0),
                                   unsigned flags LIBHIP_DEFAULT(hipMemAttachSingle));

/*
 * As the functions without _v2, with a location for the device number. A location that names a NUMA node means the
 * host.
 */
hipError_t hipMemPrefetchAsync_v2(const void *pointer, size_t size, hipMemLocation location, unsigned flags,
                                  hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemAdvise_v2(const void *pointer, size_t size, hipMemoryAdvise advice, hipMemLocation location);

/* Prefetches `count` ranges. locations[i] is for the ranges from location_starts[i] on; those start at 0 and rise.
 * `flags` is 0, and the stream is not NULL. If one range is refused, none is queued. */
hipError_t hipMemPrefetchBatchAsync(void **pointers, size_t *sizes, size_t count, hipMemLocation *locations,
                                    size_t *location_starts, size_t location_count, unsigned long long flags,
                                    hipStream_t stream);

/* Say, in stream order, that the contents of ranges are no longer needed. They are undefined until written again. The
 * last two then prefetch the ranges. */
hipError_t hipMemDiscardBatchAsync(void **pointers, size_t *sizes, size_t count, unsigned long long flags,
                                   hipStream_t stream);
hipError_t hipDrvMemDiscardBatchAsync(hipDeviceptr_t *pointers, size_t *sizes, size_t count, unsigned long long flags,
                                      hipStream_t stream);
hipError_t hipMemDiscardAndPrefetchBatchAsync(void **pointers, size_t *sizes, size_t count, hipMemLocation *locations,
                                              size_t *location_starts, size_t location_count, unsigned long long flags,
                                              hipStream_t stream);
hipError_t hipDrvMemDiscardAndPrefetchBatchAsync(hipDeviceptr_t *pointers, size_t *sizes, size_t count,
                                                 hipMemLocation *locations, size_t *location_starts,
                                                 size_t location_count, unsigned long long flags, hipStream_t stream);

LIBHIP_END_DECLS
