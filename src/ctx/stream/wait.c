#include "ctx/stream/wait.h"

#include "ctx/core/context.h"
#include "ctx/core/runtime.h"
#include "ctx/stream/capturing.h"
#include "ctx/stream/order.h"
#include "hsa_backend/sdma.h"

enum {
    DRAIN_SECONDS = 5
};

static enum hb_wait way_to_wait(struct device *device)
{
    switch (context_of(device)->flags & hipDeviceScheduleMask) {
    case hipDeviceScheduleSpin:
        return HB_WAIT_SPIN;
    case hipDeviceScheduleYield:
        return HB_WAIT_YIELD;
    case hipDeviceScheduleBlockingSync:
        return HB_WAIT_SLEEP;
    default:
        return HB_WAIT_AUTO;
    }
}

/*
 * The result of a wait that was cut short. If the signal is another GPU's and that one is lost, this device goes on
 * once the signal is given up, as its queues do.
 */
COLD static hipError_t wait_failed(struct device *device, struct hb_signal *signal, enum hb_status status,
                                   uint64_t deadline)
{
    if (status == HB_TIMEOUT || !signal->pool->queue || signal->pool->agent == device->agent)
        return error_from_failure(status);
    for (unsigned round = 0; !hb_signal_done(signal); backoff(&round))
        if (clock_now() >= deadline)
            return hipErrorNotReady;
    host_epoch++;
    return device_error(device);
}

hipError_t signal_wait(struct device *device, struct hb_signal *signal, bool sleep, uint64_t deadline)
{
    if (!signal)
        return device_error(device);
    if (!deadline && !hb_signal_done(signal))
        return hb_agent_fault(device->agent) == HB_OK ? hipErrorNotReady : device_error(device);
    if (unlikely(thread_self.in_callback && signal->latched && !hb_signal_done(signal)))
        return error_report(hipErrorNotSupported, "a stream callback cannot wait for work that waits for a callback");

    enum hb_status status = hb_signal_wait(signal, sleep ? HB_WAIT_SLEEP : way_to_wait(device), deadline);
    if (unlikely(status != HB_OK))
        return wait_failed(device, signal, status, deadline);
    host_epoch_note_done(signal);
    return device_error(device);
}

static hipError_t wait_for_point(const struct stream_point *point, uint64_t deadline)
{
    hipError_t error = signal_wait(point->stream->device, point->signal, false, deadline);
    /* A copy that failed, on a lost GPU's engine or by itself, is reported once. */
    if (likely(error == hipSuccess) || (device_error(point->stream->device) == hipSuccess &&
                                        error != hipErrorNotReady && hb_signal_done(point->signal)))
        stream_point_settle(point);
    return error;
}

static hipError_t wait_for_list(struct device *device, enum stream_list list, uint64_t deadline)
{
    struct stream_snapshot snapshot;
    hipError_t error = stream_snapshot_points(&snapshot, device, list);
    for (size_t i = 0; i < snapshot.count && error == hipSuccess; i++) {
        const struct stream_point *point = &snapshot.points[i];
        error = wait_for_point(point, deadline);
        for (int from = 0; from < STREAM_LISTS && error == hipSuccess; from++)
            stream_list_remove(point->stream, from, point->serial);
    }
    stream_snapshot_release(&snapshot);
    return error;
}

FLATTEN NEVER_INLINE static hipError_t wait_for_busy_stream(struct stream *stream, uint64_t deadline)
{
    struct stream_point point = {.stream = stream};
    stream_retain(stream);
    hipError_t error = stream_point_take(&point);
    if (error == hipSuccess)
        error = wait_for_point(&point, deadline);
    hb_signal_release(point.signal);
    stream_release(stream);
    return error;
}

NEVER_INLINE hipError_t stream_wait(struct stream *stream, uint64_t deadline)
{
    struct device *device = stream->device;
    if (stream_is_capturing(stream))
        return capture_refuse_stream(stream);
    /* The blocking streams are waited for from the host: a join would order them behind each other. */
    if (unlikely(stream == device->null_stream && stream_must_join(stream))) {
        hipError_t error = runtime_capturing() ? capture_check_null_stream(device) : hipSuccess;
        if (error == hipSuccess)
            error = wait_for_list(device, STREAMS_UNJOINED, deadline);
        if (error != hipSuccess)
            return error;
    }
    if (!atomic_load_explicit(&stream->busy, memory_order_acquire))
        return device_error(device);
    return wait_for_busy_stream(stream, deadline);
}

hipError_t device_wait(struct device *device, uint64_t deadline)
{
    hipError_t error = device_error(device);
    return error == hipSuccess && device->stream_counts[STREAMS_BUSY] ? wait_for_list(device, STREAMS_BUSY, deadline)
                                                                      : error;
}

hipError_t device_wait_as_user(struct device *device, uint64_t deadline)
{
    hipError_t error = device_wait(device, deadline);
    if (device_error(device) == hipSuccess)
        return error;
    hb_sdma_drain(device->agent);
    return hipSuccess;
}

static hipError_t wait_with_clients(struct device *device, uint64_t deadline)
{
    hipError_t error = device_wait_as_user(device, deadline);
    for (int i = 0; i < device_count && error == hipSuccess; i++)
        if (device->clients & hb_agent_bit(devices[i].agent))
            error = device_wait_as_user(&devices[i], deadline);
    return error;
}

hipError_t device_wait_with_clients(struct device *device)
{
    return wait_with_clients(device, HB_FOREVER);
}

bool device_drain(struct device *device)
{
    static atomic_bool gave_up_at_dlclose;
    static atomic_bool gave_up_at_exit;
    atomic_bool *gave_up = runtime_exiting ? &gave_up_at_exit : &gave_up_at_dlclose;
    uint64_t deadline = *gave_up ? 0 : clock_now() + DRAIN_SECONDS * SECOND;
    hipError_t error = device_error(device);
    if (error == hipSuccess)
        error = wait_with_clients(device, deadline);
    if (error == hipErrorNotReady && !atomic_exchange(gave_up, true))
        error_log("device %d is still busy after %d s of waiting at exit or dlclose; going on without its results",
                  device->ordinal, DRAIN_SECONDS);
    return error == hipSuccess && device_error(device) == hipSuccess;
}
