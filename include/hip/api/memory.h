/* Allocating memory and asking about pointers. An allocation of 0 bytes gives NULL, and one that does not fit
 * hipErrorOutOfMemory. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Allocates memory on the current device, aligned to at least 256 bytes and not cleared. */
hipError_t hipMalloc(void **pointer, size_t size);

/* The same, of the kind that a hipDeviceMalloc* value names. */
hipError_t hipExtMallocWithFlags(void **pointer, size_t size, unsigned flags);

/* Allocate `height` rows of `width` bytes, and give the distance between rows. `element_size` is 4, 8 or 16. */
hipError_t hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
hipError_t hipMemAllocPitch(hipDeviceptr_t *pointer, size_t *pitch, size_t width, size_t height, unsigned element_size);

/* Allocates slices of such rows. The extent's width is in bytes. */
hipError_t hipMalloc3D(hipPitchedPtr *pitched, hipExtent extent);

/* Waits for the device, then frees. NULL is accepted. hipErrorInvalidValue unless an allocation starts at `pointer`. */
hipError_t hipFree(void *pointer);

/* Allocates pinned host memory, which kernels and copy engines reach directly. `flags` are hipHostMalloc* bits. */
hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags);

/* Other names for hipHostMalloc(). */
hipError_t hipHostAlloc(void **pointer, size_t size, unsigned flags);
hipError_t hipMallocHost(void **pointer, size_t size);
hipError_t hipMemAllocHost(void **pointer, size_t size);

/* As hipFree(), for pinned memory. hipFreeHost() is the older name. */
hipError_t hipHostFree(void *pointer);
hipError_t hipFreeHost(void *pointer);

/* Pins the caller's own memory. hipErrorHostMemoryAlreadyRegistered if any of the range is pinned already. */
hipError_t hipHostRegister(void *pointer, size_t size, unsigned flags);

/* Waits for the device, then unpins. hipErrorHostMemoryNotRegistered unless a registered range starts at `pointer`. */
hipError_t hipHostUnregister(void *pointer);

/* The address that kernels use for a byte of pinned memory. `flags` is 0. hipErrorInvalidValue for other memory. */
hipError_t hipHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags);

/* The flags that pinned memory was made with. hipErrorInvalidValue for other memory. */
hipError_t hipHostGetFlags(unsigned *flags, void *host_pointer);

/* The free and the total bytes of the current device. */
hipError_t hipMemGetInfo(size_t *free_bytes, size_t *total_bytes);

/* The start and size of the allocation that holds `pointer`. hipErrorNotFound if none does. */
hipError_t hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t pointer);

/* The size of the allocation that holds `pointer`. hipErrorInvalidValue if none does. */
hipError_t hipMemPtrGetInfo(void *pointer, size_t *size);

/* Describes the memory at any address. NULL, and memory that HIP does not know, is hipMemoryTypeUnregistered. */
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer);

/* One attribute of an allocation. hipErrorInvalidValue for memory that HIP does not know. */
hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer);

/* Several attributes: values[i] points at the room for attributes[i]. */
hipError_t hipDrvPointerGetAttributes(unsigned count, hipPointer_attribute *attributes, void **values,
                                      hipDeviceptr_t pointer);

/* Sets HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, the one attribute that can be set. */
hipError_t hipPointerSetAttribute(const void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer);

/* A handle by which another process maps memory from hipMalloc(). hipErrorInvalidValue for other memory. */
hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *pointer);

/* Maps another process's memory for the current device. `flags` is hipIpcMemLazyEnablePeerAccess.
 * hipErrorInvalidContext in the process that made the handle. */
hipError_t hipIpcOpenMemHandle(void **pointer, hipIpcMemHandle_t handle, unsigned flags);

/*
 * Waits for the device, then unmaps another process's memory. hipErrorInvalidValue for a pointer that
 * hipIpcOpenMemHandle() did not give.
 */
hipError_t hipIpcCloseMemHandle(void *pointer);

/* Writes to the int at `handle` a dma-buf descriptor whose first byte is `pointer`, for a network card or another
 * driver. The caller closes it. The range lies in one allocation or one mapping of hipMemMap(). hipErrorNotSupported
 * unless hipDeviceAttributeDmaBufSupported, and for a range that does not start a buffer of the driver: an allocation
 * of 2 MiB or more does. */
hipError_t hipMemGetHandleForAddressRange(void *handle, hipDeviceptr_t pointer, size_t size, hipMemRangeHandleType type,
                                          unsigned long long flags);

LIBHIP_END_DECLS
