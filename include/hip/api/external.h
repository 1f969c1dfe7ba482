/* Memory and semaphores of other APIs, and OpenGL objects. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Import memory, such as a dma-buf, and release it. After a successful import the descriptor is the library's. */
hipError_t hipImportExternalMemory(hipExternalMemory_t *memory, const hipExternalMemoryHandleDesc *description);
hipError_t hipDestroyExternalMemory(hipExternalMemory_t memory);

/* A device pointer to a part of it. hipErrorInvalidValue if the part leaves the memory. */
hipError_t hipExternalMemoryGetMappedBuffer(void **pointer, hipExternalMemory_t memory,
                                            const hipExternalMemoryBufferDesc *part);

/* Import a semaphore, and release it. */
hipError_t hipImportExternalSemaphore(hipExternalSemaphore_t *semaphore,
                                      const hipExternalSemaphoreHandleDesc *description);
hipError_t hipDestroyExternalSemaphore(hipExternalSemaphore_t semaphore);

/* Signal, or wait for, `count` semaphores in stream order. */
hipError_t hipSignalExternalSemaphoresAsync(const hipExternalSemaphore_t *semaphores,
                                            const hipExternalSemaphoreSignalParams *parameters, unsigned count,
                                            hipStream_t stream);
hipError_t hipWaitExternalSemaphoresAsync(const hipExternalSemaphore_t *semaphores,
                                          const hipExternalSemaphoreWaitParams *parameters, unsigned count,
                                          hipStream_t stream);

/* Lists up to `capacity` devices behind the current OpenGL context. */
hipError_t hipGLGetDevices(unsigned *count, int *devices, unsigned capacity, hipGLDeviceList which);

/* Make an OpenGL buffer or image known to HIP, and forget it. */
hipError_t hipGraphicsGLRegisterBuffer(hipGraphicsResource_t *resource, unsigned buffer, unsigned flags);
hipError_t hipGraphicsGLRegisterImage(hipGraphicsResource_t *resource, unsigned image, unsigned target, unsigned flags);
hipError_t hipGraphicsUnregisterResource(hipGraphicsResource_t resource);

/* Hand such resources to a stream, and back to OpenGL. */
hipError_t hipGraphicsMapResources(int count, hipGraphicsResource_t *resources,
                                   hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipGraphicsUnmapResources(int count, hipGraphicsResource_t *resources,
                                     hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* The memory of a mapped buffer, and of a mapped image. hipErrorNotMapped. */
hipError_t hipGraphicsResourceGetMappedPointer(void **pointer, size_t *size, hipGraphicsResource_t resource);
hipError_t hipGraphicsSubResourceGetMappedArray(hipArray_t *array, hipGraphicsResource_t resource, unsigned index,
                                                unsigned level);

LIBHIP_END_DECLS
