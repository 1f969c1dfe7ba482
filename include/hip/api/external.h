/* Memory and semaphores of other APIs, and OpenGL objects. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Import memory, such as a dma-buf, and release it. After a successful import the library owns the file descriptor. */
hipError_t hipImportExternalMemory(hipExternalMemory_t *memory, const hipExternalMemoryHandleDesc *description);
hipError_t hipDestroyExternalMemory(hipExternalMemory_t memory);

/* Gives a device pointer to a part of imported memory. hipErrorInvalidValue if the part leaves the memory. */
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

/* Graph nodes that signal semaphores. */
hipError_t hipGraphAddExternalSemaphoresSignalNode(hipGraphNode_t *node, hipGraph_t graph,
                                                   const hipGraphNode_t *dependencies, size_t dependency_count,
                                                   const hipExternalSemaphoreSignalNodeParams *parameters);
hipError_t hipGraphExternalSemaphoresSignalNodeGetParams(hipGraphNode_t node,
                                                         hipExternalSemaphoreSignalNodeParams *parameters);
hipError_t hipGraphExternalSemaphoresSignalNodeSetParams(hipGraphNode_t node,
                                                         const hipExternalSemaphoreSignalNodeParams *parameters);
hipError_t hipGraphExecExternalSemaphoresSignalNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                                             const hipExternalSemaphoreSignalNodeParams *parameters);

/* Graph nodes that wait for semaphores. */
hipError_t hipGraphAddExternalSemaphoresWaitNode(hipGraphNode_t *node, hipGraph_t graph,
                                                 const hipGraphNode_t *dependencies, size_t dependency_count,
                                                 const hipExternalSemaphoreWaitNodeParams *parameters);
hipError_t hipGraphExternalSemaphoresWaitNodeGetParams(hipGraphNode_t node,
                                                       hipExternalSemaphoreWaitNodeParams *parameters);
hipError_t hipGraphExternalSemaphoresWaitNodeSetParams(hipGraphNode_t node,
                                                       const hipExternalSemaphoreWaitNodeParams *parameters);
hipError_t hipGraphExecExternalSemaphoresWaitNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                                           const hipExternalSemaphoreWaitNodeParams *parameters);

/* A mipmapped array in another API's memory. */
hipError_t hipExternalMemoryGetMappedMipmappedArray(hipMipmappedArray_t *mipmap, hipExternalMemory_t memory,
                                                    const hipExternalMemoryMipmappedArrayDesc *description);

/* Lists up to `capacity` devices behind the current OpenGL context. */
hipError_t hipGLGetDevices(unsigned *count, int *devices, unsigned capacity, hipGLDeviceList which);

/* Make an OpenGL buffer or image known to HIP, and forget it. */
hipError_t hipGraphicsGLRegisterBuffer(hipGraphicsResource_t *resource, unsigned buffer, unsigned flags);
hipError_t hipGraphicsGLRegisterImage(hipGraphicsResource_t *resource, unsigned image, unsigned target, unsigned flags);
hipError_t hipGraphicsUnregisterResource(hipGraphicsResource_t resource);

/* Hand registered resources to a stream, and back to OpenGL. */
hipError_t hipGraphicsMapResources(int count, hipGraphicsResource_t *resources,
                                   hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipGraphicsUnmapResources(int count, hipGraphicsResource_t *resources,
                                     hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* The memory of a mapped buffer, and of a mapped image. hipErrorNotMapped. */
hipError_t hipGraphicsResourceGetMappedPointer(void **pointer, size_t *size, hipGraphicsResource_t resource);
hipError_t hipGraphicsSubResourceGetMappedArray(hipArray_t *array, hipGraphicsResource_t resource, unsigned index,
                                                unsigned level);

LIBHIP_END_DECLS
