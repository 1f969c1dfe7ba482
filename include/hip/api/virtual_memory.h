/*
 * Virtual memory: addresses and physical memory, which are made separately and then mapped. Sizes and addresses are
 * multiples of the granularity, and `flags` is 0. All give hipErrorNotSupported unless the device has
 * hipDeviceAttributeVirtualMemoryManagementSupported.
 */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Gives the granularity of sizes and addresses, in bytes. */
hipError_t hipMemGetAllocationGranularity(size_t *granularity, const hipMemAllocationProp *properties,
                                          hipMemAllocationGranularity_flags which);

/* Reserve a range of addresses, at `hint` if it can, and free a whole reserved range. */
hipError_t hipMemAddressReserve(void **pointer, size_t size, size_t alignment, void *hint, unsigned long long flags);
hipError_t hipMemAddressFree(void *pointer, size_t size);

/* Make physical memory, and drop a reference to it. It lives while it has references or mappings. */
hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size, const hipMemAllocationProp *properties,
                        unsigned long long flags);
hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle);

/* A new reference to the memory that is mapped at `pointer`. */
hipError_t hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t *handle, void *pointer);

/* Reads back the properties that physical memory was made with. */
hipError_t hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp *properties,
                                                   hipMemGenericAllocationHandle_t handle);

/* Map memory into a reserved range, with no access yet, and unmap whole mappings. `offset` is 0. */
hipError_t hipMemMap(void *pointer, size_t size, size_t offset, hipMemGenericAllocationHandle_t handle,
                     unsigned long long flags);
hipError_t hipMemUnmap(void *pointer, size_t size);

/* Set the access of devices or the host to whole mappings, and get the hipMemAccessFlags of one. */
hipError_t hipMemSetAccess(void *pointer, size_t size, const hipMemAccessDesc *access, size_t count);
hipError_t hipMemGetAccess(unsigned long long *flags, const hipMemLocation *location, void *pointer);

/* Share memory by file descriptor: export writes an int at `shareable`, and import takes it cast to a pointer. */
hipError_t hipMemExportToShareableHandle(void *shareable, hipMemGenericAllocationHandle_t handle,
                                         hipMemAllocationHandleType type, unsigned long long flags);
hipError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t *handle, void *shareable,
                                           hipMemAllocationHandleType type);

/* Maps memory into parts of sparse arrays. */
hipError_t hipMemMapArrayAsync(hipArrayMapInfo *mappings, unsigned count, hipStream_t stream);

LIBHIP_END_DECLS
