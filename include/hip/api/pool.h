/* Memory pools: allocating and freeing in stream order, without waiting. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Allocate memory that the stream's later work may use: from the current pool of the stream's device, or from `pool`.
 * hipErrorOutOfMemory. */
hipError_t hipMallocAsync(void **pointer, size_t size, hipStream_t stream);
hipError_t hipMallocFromPoolAsync(void **pointer, size_t size, hipMemPool_t pool, hipStream_t stream);

/*
 * Gives memory back once the stream's earlier work is done. NULL is accepted. hipErrorInvalidValue unless an allocation
 * starts there.
 */
hipError_t hipFreeAsync(void *pointer, hipStream_t stream);

/* Makes a pool. */
hipError_t hipMemPoolCreate(hipMemPool_t *pool, const hipMemPoolProps *properties);

/* Destroys a pool once its memory has been freed. hipErrorInvalidValue for a device's default pool. */
hipError_t hipMemPoolDestroy(hipMemPool_t pool);

/* A device's default pool, and its current one, which is the default until it is set. */
hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t *pool, int device);
hipError_t hipDeviceGetMemPool(hipMemPool_t *pool, int device);
hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool);

/* Returns unused memory to the system until the pool holds at most `keep` bytes. */
hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t keep);

/* Set and get an attribute. hipErrorInvalidValue for setting an attribute that ends in Current. */
hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void *value);
hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void *value);

/* Set and get which devices may address a pool's memory, old and new. */
hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc *access, size_t count);
hipError_t hipMemPoolGetAccess(hipMemAccessFlags *flags, hipMemPool_t pool, hipMemLocation *location);

/* Share a pool with another process through a file descriptor. `flags` is 0. */
hipError_t hipMemPoolExportToShareableHandle(void *handle, hipMemPool_t pool, hipMemAllocationHandleType type,
                                             unsigned flags);
hipError_t hipMemPoolImportFromShareableHandle(hipMemPool_t *pool, void *handle, hipMemAllocationHandleType type,
                                               unsigned flags);

/* Share one allocation of a shared pool. The importer must free it before the exporter does. */
hipError_t hipMemPoolExportPointer(hipMemPoolPtrExportData *data, void *pointer);
hipError_t hipMemPoolImportPointer(void **pointer, hipMemPool_t pool, hipMemPoolPtrExportData *data);

/* The default and the current pool of a device, for pinned or for managed memory. A managed pool gives what
 * hipMallocManaged() does, keeps nothing in reserve, and makes hipFreeAsync() wait. */
hipError_t hipMemGetDefaultMemPool(hipMemPool_t *pool, hipMemLocation *location, hipMemAllocationType type);
hipError_t hipMemGetMemPool(hipMemPool_t *pool, hipMemLocation *location, hipMemAllocationType type);
hipError_t hipMemSetMemPool(hipMemLocation *location, hipMemAllocationType type, hipMemPool_t pool);

LIBHIP_END_DECLS
