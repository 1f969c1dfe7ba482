/* Stream capture: work put on a stream becomes the nodes of a graph instead of running. A stream that waits for a
 * captured event joins the capture. A call that is not allowed meanwhile gives hipErrorStreamCaptureUnsupported and
 * invalidates the capture. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Starts capturing into a new graph. hipErrorStreamCaptureUnsupported for the null stream, hipErrorIllegalState if it
 * is capturing already. */
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);

/* The same, into `graph`, after the given nodes of it. `edges` is NULL. */
hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph, const hipGraphNode_t *dependencies,
                                        const hipGraphEdgeData *edges, size_t dependency_count,
                                        hipStreamCaptureMode mode);

/* Ends the capture that this stream began, and gives its graph. hipErrorStreamCaptureInvalidated, Unjoined, Unmatched
 * or WrongThread. */
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph);

/* Whether a stream is capturing; the capture's number and graph; and the nodes that the next one will follow, valid
 * until the next call on the stream. All but `status` may be NULL. */
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status);
hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus *status, unsigned long long *id);
hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus *status,
                                      unsigned long long *id LIBHIP_DEFAULT(nullptr),
                                      hipGraph_t *graph LIBHIP_DEFAULT(nullptr),
                                      const hipGraphNode_t **dependencies LIBHIP_DEFAULT(nullptr),
                                      size_t *dependency_count LIBHIP_DEFAULT(nullptr));

/*
 * Adds to the nodes that the next captured work will follow, or replaces them. hipErrorIllegalState if the stream is
 * not capturing.
 */
hipError_t hipStreamUpdateCaptureDependencies(hipStream_t stream, hipGraphNode_t *dependencies, size_t dependency_count,
                                              unsigned flags LIBHIP_DEFAULT(0));

/*
 * Swaps `mode` with the calling thread's mode, which decides which captures forbid calls such as hipMalloc() to this
 * thread.
 */
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode);

LIBHIP_END_DECLS
