/* Streams: work on one runs in order, and work on different ones may overlap. NULL is the null stream. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/*
 * Make a stream on the current device. A priority out of range becomes the nearest valid one; a lower number is more
 * urgent.
 */
hipError_t hipStreamCreate(hipStream_t *stream);
hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags);
hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority);

/* Makes a stream whose kernels use only the compute units that have a bit set in the `words` words of `mask`. */
hipError_t hipExtStreamCreateWithCUMask(hipStream_t *stream, uint32_t words, const uint32_t *mask);

/* Destroys a stream. Work already on it still finishes. hipErrorInvalidHandle for the null and per-thread streams. */
hipError_t hipStreamDestroy(hipStream_t stream);

/* The numbers of the least and the most urgent priority. Either pointer may be NULL. */
hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest);

/* Read back what a stream was made with. */
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags);
hipError_t hipStreamGetPriority(hipStream_t stream, int *priority);
hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t *device);
hipError_t hipExtStreamGetCUMask(hipStream_t stream, uint32_t words, uint32_t *mask);

/* The number of a stream's device, or -1 if the stream is not alive. */
int hipGetStreamDeviceId(hipStream_t stream);

/* hipSuccess if all of the stream's work is done, else hipErrorNotReady. */
hipError_t hipStreamQuery(hipStream_t stream);

/* Waits for all work that is on the stream now. */
hipError_t hipStreamSynchronize(hipStream_t stream);

/* Holds the stream's later work back until the event's latest record is done. The event may be another device's. */
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags LIBHIP_DEFAULT(0));

/* Run a function on a thread of the library after the stream's earlier work, and hold later work back until it returns.
 * It must not call HIP. `flags` is 0. */
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *user_data, unsigned flags);
hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *user_data);

/* Hold the stream's later work back until the word at `address` meets the hipStreamWaitValue* condition in `flags`. */
hipError_t hipStreamWaitValue32(hipStream_t stream, void *address, uint32_t value, unsigned flags,
                                uint32_t mask LIBHIP_DEFAULT(UINT32_MAX));
hipError_t hipStreamWaitValue64(hipStream_t stream, void *address, uint64_t value, unsigned flags,
                                uint64_t mask LIBHIP_DEFAULT(UINT64_MAX));

/* Write a word of memory that HIP knows, after the stream's earlier work. `flags` is a hip*StreamWriteValue* kind. */
hipError_t hipStreamWriteValue32(hipStream_t stream, void *address, uint32_t value, unsigned flags);
hipError_t hipStreamWriteValue64(hipStream_t stream, void *address, uint64_t value, unsigned flags);

/* Queues up to 256 such waits and writes, in order. `flags` is 0. */
hipError_t hipStreamBatchMemOp(hipStream_t stream, unsigned count, hipStreamBatchMemOpParams *operations,
                               unsigned flags);

/* A number that no other stream of the process has had. */
hipError_t hipStreamGetId(hipStream_t stream, unsigned long long *id);

/* A stream has a priority, which can only be read, and a synchronization policy. */
hipError_t hipStreamGetAttribute(hipStream_t stream, hipLaunchAttributeID attribute, hipLaunchAttributeValue *value);
hipError_t hipStreamSetAttribute(hipStream_t stream, hipLaunchAttributeID attribute,
                                 const hipLaunchAttributeValue *value);
hipError_t hipStreamCopyAttributes(hipStream_t destination, hipStream_t source);

LIBHIP_END_DECLS
