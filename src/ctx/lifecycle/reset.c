#include "ctx/core/context.h"
#include "ctx/graph/capture.h"
#include "ctx/launch/fatbin.h"
#include "ctx/launch/heap.h"
#include "ctx/lifecycle/lifecycle.h"
#include "ctx/memory/external.h"
#include "ctx/memory/memory.h"
#include "ctx/memory/pool.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/wait.h"
#include "ctx/texture/texture.h"

static void destroy_streams(struct device *device)
{
    uint32_t cursor = 0;
    for (struct stream *stream; (stream = handle_next(&stream_table, &cursor));)
        if (stream->device == device)
            capture_destroy_stream(stream);
    stream_leave_queue(device->null_stream);
}

hipError_t device_reset(struct device *device)
{
    /* A lost GPU cannot be brought back. */
    hipError_t error = device_wait(device, HB_FOREVER);
    if (error != hipSuccess)
        return error;

    deferred_flush(device, 0);
    fatbin_unload_device(device);
    module_unload_device(device);
    event_destroy_device(device);
    destroy_streams(device);
    texture_destroy_device(device);
    array_destroy_device(device);
    external_destroy_device(device);
    arena_forget_device(device);
    pool_destroy_device(device);
    memory_free_device(device);
    heap_forget(device);
    context_restore(device->primary);
    device_restore_limits(device);
    return hipSuccess;
}
