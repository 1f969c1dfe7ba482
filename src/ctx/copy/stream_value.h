/* A stream's waits for, and writes of, a word in memory. Both are kernels of one lane. */
#pragma once

#include "ctx/stream/stream.h"

struct stream_value {
    void *address;
    uint64_t value;
    uint64_t mask;      /* for a wait */
    unsigned condition; /* hipStreamWaitValue*, or the flags of a write */
    bool wide;          /* 64 bits rather than 32 */
    bool write;
};

/* Whether it increments or decrements the word. */
static inline bool stream_value_adds(const struct stream_value *operation)
{
    return operation->write && (operation->condition == hipExtStreamWriteValueIncrement ||
                                operation->condition == hipExtStreamWriteValueDecrement);
}

hipError_t stream_value_submit(struct stream *stream, const struct stream_value *operation);

enum {
    STREAM_BATCH_MAX = 256
};

/* The same for the steps of hipStreamBatchMemOp(). Submit takes what has been checked. */
hipError_t stream_batch_check(const struct device *device, const hipStreamBatchMemOpParams *steps, unsigned count);
hipError_t stream_batch_submit(struct stream *stream, const hipStreamBatchMemOpParams *steps, unsigned count);
