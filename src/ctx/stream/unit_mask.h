/* Streams whose kernels run on some of a device's multiprocessors only. A mask has one bit for each. */
#pragma once

#include "ctx/stream/stream.h"

hipError_t stream_create_masked(struct device *device, const uint32_t *mask, uint32_t words, hipStream_t *handle);
hipError_t stream_read_mask(const struct stream *stream, uint32_t *mask, uint32_t words);
