/*
 * The host's waits for a signal, a stream and a device. Each gives hipErrorNotReady once its deadline has passed, so a
 * deadline of 0 only asks.
 */
#pragma once

#include "ctx/stream/order.h"

hipError_t signal_wait(struct device *device, struct hb_signal *signal, bool sleep, uint64_t deadline);
hipError_t stream_wait(struct stream *stream, uint64_t deadline);
hipError_t device_wait(struct device *device, uint64_t deadline);
/*
 * As device_wait(), before memory that the device maps is released. A lost device is no error here, but its DMA engines
 * are waited for.
 */
hipError_t device_wait_as_user(struct device *device, uint64_t deadline);

/* Before a device loses access to some memory: waits for it, and for the GPUs that it may be copying for. */
hipError_t device_wait_with_clients(struct device *device);

static inline hipError_t stream_synchronize(struct stream *stream)
{
    return stream_wait(stream, HB_FOREVER);
}

/* Comes before a call queues work. `when` is the option for its kind of work, and may ask for a wait here. */
static inline hipError_t stream_serialize(struct stream *stream, unsigned when)
{
    return unlikely(when & SERIALIZE_BEFORE) ? stream_synchronize(stream) : hipSuccess;
}

/* Ends a call that queued kernels: it waits if `wait` or an option says so. */
static inline hipError_t stream_finish(struct stream *stream, hipError_t error, bool wait)
{
    bool waits = wait || (options.serialize_kernel & SERIALIZE_AFTER);
    return unlikely(waits) && error == hipSuccess ? stream_synchronize(stream) : error;
}

/*
 * Lets a device's work finish before code goes away, at exit or dlclose. That must not hang on work that can never
 * finish, so it gives up after a few seconds. From then until exit it only asks. Gives whether the device is idle.
 */
bool device_drain(struct device *device);
