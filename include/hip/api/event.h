/* Events: points in a stream, to wait for and to time. One that was never recorded counts as done. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Make an event on the current device. */
hipError_t hipEventCreate(hipEvent_t *event);
hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags);

/* Destroys an event. Waits for it that are already queued still work. */
hipError_t hipEventDestroy(hipEvent_t event);

/*
 * Make the event stand for the work that is on the stream now. hipErrorInvalidHandle if the event and the stream belong
 * to different devices.
 */
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream LIBHIP_DEFAULT(nullptr),
                                   unsigned flags LIBHIP_DEFAULT(0));

/* hipSuccess if the recorded work is done, else hipErrorNotReady. */
hipError_t hipEventQuery(hipEvent_t event);

/* Waits for the recorded work. */
hipError_t hipEventSynchronize(hipEvent_t event);

/* The time from `start` to `stop`. hipErrorNotReady until both are done; hipErrorInvalidHandle if one was never
 * recorded or has no timing. */
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);

/* A handle by which another process opens an event that was made with hipEventInterprocess. */
hipError_t hipIpcGetEventHandle(hipIpcEventHandle_t *handle, hipEvent_t event);

/* Opens another process's event. hipEventDestroy() closes it. */
hipError_t hipIpcOpenEventHandle(hipEvent_t *event, hipIpcEventHandle_t handle);

LIBHIP_END_DECLS
