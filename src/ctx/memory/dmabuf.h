/* Handing memory to a network card or another driver as a dma-buf, and making its writes visible to kernels. */
#pragma once

#include "ctx/core/device.h"

hipError_t dmabuf_export(const void *pointer, size_t size, int *descriptor);
hipError_t dmabuf_flush_writes(const struct device *device);
