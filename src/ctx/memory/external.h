/* Memory of another API, from a dma-buf. It stays mapped while it has a handle, or a buffer that was not freed. */
#pragma once

#include "ctx/memory/pointer_map.h"

/* Maps the dma-buf. If that succeeds, it closes the descriptor. */
hipError_t external_import(struct device *device, int descriptor, size_t size, hipExternalMemory_t *handle);
hipError_t external_destroy(hipExternalMemory_t handle);
hipError_t external_buffer(hipExternalMemory_t handle, uint64_t offset, uint64_t size, void **pointer);
/* hipErrorNotFound, which is not logged, unless `pointer` is in such memory. */
hipError_t external_free_buffer(void *pointer);
void external_destroy_device(struct device *device);

/* The other way: these hand memory to a network card or a driver as a dma-buf, and make its writes visible. */
hipError_t dmabuf_export(const void *pointer, size_t size, int *descriptor);
hipError_t dmabuf_flush_writes(const struct device *device);
