/* Copies and fills. Without a stream argument they run on the null stream, and the host may use its side of a copy as
 * soon as the call returns. The Async forms only queue the work, though one that involves pageable memory may wait. A
 * range that leaves its allocation gives hipErrorInvalidValue, an unknown kind hipErrorInvalidMemcpyDirection, and a
 * pitch below the width hipErrorInvalidPitchValue. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Copy `size` bytes between ranges that do not overlap. */
hipError_t hipMemcpy(void *destination, const void *source, size_t size, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void *destination, const void *source, size_t size, hipMemcpyKind kind,
                          hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Copies on a stream, and waits for it. */
hipError_t hipMemcpyWithStream(void *destination, const void *source, size_t size, hipMemcpyKind kind,
                               hipStream_t stream);

/* The same copies with the direction in the name: H is the host, D a device. */
hipError_t hipMemcpyHtoD(hipDeviceptr_t destination, const void *source, size_t size);
hipError_t hipMemcpyDtoH(void *destination, hipDeviceptr_t source, size_t size);
hipError_t hipMemcpyDtoD(hipDeviceptr_t destination, hipDeviceptr_t source, size_t size);
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t destination, const void *source, size_t size, hipStream_t stream);
hipError_t hipMemcpyDtoHAsync(void *destination, hipDeviceptr_t source, size_t size, hipStream_t stream);
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t destination, hipDeviceptr_t source, size_t size, hipStream_t stream);

#ifndef USE_PEER_NON_UNIFIED
#define USE_PEER_NON_UNIFIED 1 /* programs of 2016 test this before they call the next two */
#endif

/* Copy between two devices, with or without peer access. */
hipError_t hipMemcpyPeer(void *destination, int destination_device, const void *source, int source_device, size_t size);
hipError_t hipMemcpyPeerAsync(void *destination, int destination_device, const void *source, int source_device,
                              size_t size, hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Copy to or from `offset` bytes into a __device__ or __constant__ variable of the current device. `symbol` is the
 * variable's address or its name; hipErrorInvalidSymbol if it is neither. */
hipError_t hipMemcpyToSymbol(const void *symbol, const void *source, size_t size, size_t offset LIBHIP_DEFAULT(0),
                             hipMemcpyKind kind LIBHIP_DEFAULT(hipMemcpyHostToDevice));
hipError_t hipMemcpyToSymbolAsync(const void *symbol, const void *source, size_t size, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemcpyFromSymbol(void *destination, const void *symbol, size_t size, size_t offset LIBHIP_DEFAULT(0),
                               hipMemcpyKind kind LIBHIP_DEFAULT(hipMemcpyDeviceToHost));
hipError_t hipMemcpyFromSymbolAsync(void *destination, const void *symbol, size_t size, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Copy `height` rows of `width` bytes. */
hipError_t hipMemcpy2D(void *destination, size_t destination_pitch, const void *source, size_t source_pitch,
                       size_t width, size_t height, hipMemcpyKind kind);
hipError_t hipMemcpy2DAsync(void *destination, size_t destination_pitch, const void *source, size_t source_pitch,
                            size_t width, size_t height, hipMemcpyKind kind,
                            hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Copy a rectangle, in the driver style. None of these three functions needs aligned addresses. */
hipError_t hipMemcpyParam2D(const hip_Memcpy2D *copy);
hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D *copy, hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D *copy);

/* Copy a box. */
hipError_t hipMemcpy3D(const hipMemcpy3DParms *copy);
hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipDrvMemcpy3D(const HIP_MEMCPY3D *copy);
hipError_t hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *copy, hipStream_t stream);

/* Fill `size` bytes with the low byte of `value`. A fill of device memory may return before it is done. */
hipError_t hipMemset(void *destination, int value, size_t size);
hipError_t hipMemsetAsync(void *destination, int value, size_t size, hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Fill `count` elements of 8, 16 or 32 bits. */
hipError_t hipMemsetD8(hipDeviceptr_t destination, unsigned char value, size_t count);
hipError_t hipMemsetD16(hipDeviceptr_t destination, unsigned short value, size_t count);
hipError_t hipMemsetD32(hipDeviceptr_t destination, int value, size_t count);
hipError_t hipMemsetD8Async(hipDeviceptr_t destination, unsigned char value, size_t count,
                            hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemsetD16Async(hipDeviceptr_t destination, unsigned short value, size_t count,
                             hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemsetD32Async(hipDeviceptr_t destination, int value, size_t count,
                             hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Fill a rectangle or a box with a byte, leaving the padding between rows alone. */
hipError_t hipMemset2D(void *destination, size_t pitch, int value, size_t width, size_t height);
hipError_t hipMemset2DAsync(void *destination, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemset3D(hipPitchedPtr destination, int value, hipExtent extent);
hipError_t hipMemset3DAsync(hipPitchedPtr destination, int value, hipExtent extent,
                            hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Fill rows with values of 8, 16 or 32 bits. `width` counts values, and `pitch` bytes. */
hipError_t hipMemsetD2D8(hipDeviceptr_t destination, size_t pitch, unsigned char value, size_t width, size_t height);
hipError_t hipMemsetD2D16(hipDeviceptr_t destination, size_t pitch, unsigned short value, size_t width, size_t height);
hipError_t hipMemsetD2D32(hipDeviceptr_t destination, size_t pitch, unsigned value, size_t width, size_t height);
hipError_t hipMemsetD2D8Async(hipDeviceptr_t destination, size_t pitch, unsigned char value, size_t width,
                              size_t height, hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemsetD2D16Async(hipDeviceptr_t destination, size_t pitch, unsigned short value, size_t width,
                               size_t height, hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemsetD2D32Async(hipDeviceptr_t destination, size_t pitch, unsigned value, size_t width, size_t height,
                               hipStream_t stream LIBHIP_DEFAULT(nullptr));

/*
 * Queue copies that may run in any order. `failed` gets the index of the copy that was refused, or SIZE_MAX. If one
 * copy is refused, none is queued.
 */
hipError_t hipMemcpyBatchAsync(void **destinations, void **sources, size_t *sizes, size_t count,
                               hipMemcpyAttributes *attributes, size_t *attribute_starts, size_t attribute_count,
                               size_t *failed, hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp *copies, size_t *failed, unsigned long long flags,
                                 hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* Copy a box between devices. */
hipError_t hipMemcpy3DPeer(hipMemcpy3DPeerParms *parameters);
hipError_t hipMemcpy3DPeerAsync(hipMemcpy3DPeerParms *parameters, hipStream_t stream LIBHIP_DEFAULT(nullptr));

LIBHIP_END_DECLS
