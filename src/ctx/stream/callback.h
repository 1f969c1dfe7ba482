/* Host functions in a stream's order. They run on threads of ours: ROCr's one handler thread also grows scratch. */
#pragma once

#include "ctx/stream/stream.h"

/* `status` is the sticky error if the device was lost before the function's turn. */
typedef void callback_function(hipError_t status, void *payload);

enum {
    CALLBACK_PAYLOAD_MAX = 120
};

/* Calls `function` with a copy of `payload` after the stream's work so far, and holds later work until it returns. */
hipError_t callback_add(struct stream *stream, callback_function *function, const void *payload, size_t size);
