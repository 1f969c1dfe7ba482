/* Events: recording, waiting, timing and their flags. */
#include <time.h>

#include "kernels.h"
#include "suite.h"

static const unsigned event_flags[] = {
    hipEventDefault,
    hipEventBlockingSync,
    hipEventDisableTiming,
    hipEventBlockingSync | hipEventDisableTiming,
};

static void check_event_follows_work(hipEvent_t event, hipStream_t stream)
{
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, word, 6, 1));
    OK(hipEventRecord(event, stream));
    FAILS(hipEventQuery(event), hipErrorNotReady);
    gate_open_soon(gate);
    OK(hipEventSynchronize(event));
    CHECK_EQUAL(*word, 6);
    SUCCEEDS(hipEventQuery(event));
}

CASE(event_completes_after_earlier_work,
     "hipEventCreate hipEventRecord hipEventQuery hipEventSynchronize hipEventDestroy", ANYWHERE)
{
    hipEvent_t event = NULL;
    OK(hipEventCreate(&event));
    check_event_follows_work(event, new_stream(hipStreamDefault));
    check_event_follows_work(event, NULL);
    check_event_follows_work(event, hipStreamPerThread);
    OK(hipEventDestroy(event));
}

CASE(events_work_with_every_flag, "hipEventCreateWithFlags", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (size_t i = 0; i < COUNT_OF(event_flags); i++)
        check_event_follows_work(new_event(event_flags[i]), stream);
}

CASE(events_work_with_the_release_flags, "hipEventCreateWithFlags", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    check_event_follows_work(new_event(hipEventReleaseToSystem), stream);
    check_event_follows_work(new_event(hipEventReleaseToDevice), stream);
}

CASE(event_arguments_are_checked,
     "hipEventCreate hipEventCreateWithFlags hipEventRecord hipEventQuery hipEventSynchronize hipEventDestroy "
     "hipStreamWaitEvent",
     ANYWHERE)
{
    hipEvent_t event = NULL;
    FAILS(hipEventCreate(NULL), hipErrorInvalidValue);
    FAILS(hipEventCreateWithFlags(NULL, hipEventDefault), hipErrorInvalidValue);
    FAILS(hipEventCreateWithFlags(&event, 0x800), hipErrorInvalidValue);
    FAILS(hipEventCreateWithFlags(&event, hipEventInterprocess), hipErrorInvalidValue);
    FAILS(hipEventRecord(NULL, NULL), hipErrorInvalidHandle);
    FAILS(hipEventQuery(NULL), hipErrorInvalidHandle);
    FAILS(hipEventSynchronize(NULL), hipErrorInvalidHandle);
    FAILS(hipEventDestroy(NULL), hipErrorInvalidHandle);
    FAILS(hipStreamWaitEvent(NULL, NULL, 0), hipErrorInvalidHandle);
    FAILS(hipStreamWaitEvent(NULL, new_event(hipEventDefault), 0x80), hipErrorInvalidValue);
}

CASE(event_never_recorded_counts_as_complete, "hipEventQuery hipEventSynchronize hipStreamWaitEvent", ANYWHERE)
{
    hipEvent_t event = new_event(hipEventDefault);
    hipStream_t stream = new_stream(hipStreamDefault);
    SUCCEEDS(hipEventQuery(event));
    SUCCEEDS(hipEventSynchronize(event));
    SUCCEEDS(hipStreamWaitEvent(stream, event, 0));
    SUCCEEDS(hipStreamSynchronize(stream));
}

CASE(event_ignores_later_work, "hipEventRecord hipEventSynchronize", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    for (size_t i = 0; i < COUNT_OF(event_flags); i++) {
        hipEvent_t event = new_event(event_flags[i]);
        OK(launch_fill(stream, word, (uint32_t)i + 1, 1));
        OK(hipEventRecord(event, stream));
        struct gate *gate = gate_shut(stream);
        OK(hipEventSynchronize(event));
        CHECK_EQUAL(*word, i + 1);
        gate_open(gate);
    }
}

CASE(event_on_the_null_stream_follows_blocking_streams, "hipEventRecord", ANYWHERE)
{
    hipEvent_t event = new_event(hipEventDefault);
    struct gate *gate = gate_shut(new_stream(hipStreamDefault));
    OK(hipEventRecord(event, NULL));
    FAILS(hipEventQuery(event), hipErrorNotReady);
    gate_open_soon(gate);
    OK(hipEventSynchronize(event));
    CHECK(gate_is_open(gate));
}

static void check_event_orders_streams(hipEvent_t event)
{
    hipStream_t producer = new_stream(hipStreamNonBlocking);
    hipStream_t consumer = new_stream(hipStreamNonBlocking);
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(producer);
    OK(launch_fill(producer, word, 7, 1));
    OK(hipEventRecord(event, producer));
    OK(hipStreamWaitEvent(consumer, event, 0));
    OK(launch_copy(consumer, seen, word, 1));
    FAILS(hipStreamQuery(consumer), hipErrorNotReady);
    gate_open_soon(gate);
    OK(hipStreamSynchronize(consumer));
    CHECK_EQUAL(*seen, 7);
}

CASE(stream_waits_for_an_event_of_another, "hipStreamWaitEvent", ANYWHERE)
{
    for (size_t i = 0; i < COUNT_OF(event_flags); i++)
        check_event_orders_streams(new_event(event_flags[i]));
}

CASE(interprocess_event_works_within_its_process, "hipEventCreateWithFlags hipStreamWaitEvent", ANYWHERE)
{
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    check_event_follows_work(event, new_stream(hipStreamNonBlocking));
    check_event_orders_streams(event);
}

CASE(wait_keeps_the_record_it_was_given, "hipStreamWaitEvent hipEventRecord hipEventDestroy", ANYWHERE)
{
    hipStream_t producer = new_stream(hipStreamNonBlocking);
    hipStream_t consumer = new_stream(hipStreamNonBlocking);
    hipStream_t idle = new_stream(hipStreamNonBlocking);
    uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    hipEvent_t event = NULL;
    OK(hipEventCreate(&event));
    struct gate *gate = gate_shut(producer);
    OK(launch_fill(producer, &words[0], 3, 1));
    OK(hipEventRecord(event, producer));
    OK(hipStreamWaitEvent(consumer, event, 0));
    OK(launch_copy(consumer, &words[1], &words[0], 1));
    OK(hipEventRecord(event, idle));
    gate_open_soon(gate);
    OK(hipEventDestroy(event));
    OK(hipStreamSynchronize(consumer));
    CHECK_EQUAL(words[1], 3);
}

CASE(event_follows_its_latest_record, "hipEventRecord hipEventQuery", CONCURRENT)
{
    hipStream_t held = new_stream(hipStreamNonBlocking);
    hipStream_t idle = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDefault);
    gate_shut(held);
    OK(hipEventRecord(event, held));
    OK(hipEventRecord(event, idle));
    OK(hipEventSynchronize(event));
    SUCCEEDS(hipEventQuery(event));
    OK(hipEventRecord(event, held));
    FAILS(hipEventQuery(event), hipErrorNotReady);
}

CASE(event_outlives_its_stream, "hipEventSynchronize hipStreamDestroy", ANYWHERE)
{
    hipEvent_t start = new_event(hipEventDefault);
    hipEvent_t stop = new_event(hipEventDefault);
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    for (uint32_t round = 1; round <= 5; round++) {
        hipStream_t stream = NULL;
        float milliseconds = -1;
        OK(hipStreamCreate(&stream));
        OK(hipEventRecord(start, stream));
        OK(launch_fill(stream, word, round, 1));
        OK(hipEventRecord(stop, stream));
        OK(hipStreamDestroy(stream));
        OK(hipEventSynchronize(stop));
        CHECK_EQUAL(*word, round);
        OK(hipEventElapsedTime(&milliseconds, start, stop));
        CHECK(milliseconds >= 0);
    }
}

static double now_in_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

/* The host's clock brackets the interval from both sides, whatever the load. */
CASE(elapsed_time_is_in_milliseconds, "hipEventElapsedTime", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t start = new_event(hipEventDefault);
    hipEvent_t stop = new_event(hipEventBlockingSync);
    float forward = 0;
    float backward = 0;

    double outer_start = now_in_milliseconds();
    OK(hipEventRecord(start, stream));
    OK(hipEventSynchronize(start));
    double inner_start = now_in_milliseconds();
    struct gate *gate = gate_shut(stream);
    OK(hipEventRecord(stop, stream));
    pause_briefly();
    double inner = now_in_milliseconds() - inner_start;
    gate_open(gate);
    OK(hipEventSynchronize(stop));
    double outer = now_in_milliseconds() - outer_start;

    OK(hipEventElapsedTime(&forward, start, stop));
    CHECK(forward >= 0.9 * inner && forward <= 1.1 * outer);
    OK(hipEventElapsedTime(&backward, stop, start));
    CHECK(backward < 0 && backward + forward < 0.01 && backward + forward > -0.01);
}

CASE(neighbouring_events_never_run_backwards, "hipEventElapsedTime", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t start = new_event(hipEventDefault);
    hipEvent_t stop = new_event(hipEventDefault);
    uint32_t *word = device_buffer(sizeof(uint32_t));
    float milliseconds = -1;
    for (int round = 0; round < 40; round++) {
        if (round % 2)
            OK(launch_fill(stream, word, 1, 1));
        OK(hipEventRecord(start, stream));
        if (round % 4 >= 2)
            OK(hipMemsetAsync(word, 0, sizeof(uint32_t), stream));
        OK(hipEventRecord(stop, stream));
        OK(hipEventSynchronize(stop));
        OK(hipEventElapsedTime(&milliseconds, start, stop));
        CHECK(milliseconds >= 0);
    }
    OK(hipEventElapsedTime(&milliseconds, stop, stop));
    CHECK(milliseconds == 0);
}

CASE(elapsed_time_needs_two_timed_and_finished_events, "hipEventElapsedTime", ANYWHERE)
{
    hipEvent_t done = new_event(hipEventDefault);
    hipEvent_t other = new_event(hipEventDefault);
    hipEvent_t untimed = new_event(hipEventDisableTiming);
    float milliseconds = 0;
    OK(hipEventRecord(done, NULL));
    OK(hipEventRecord(untimed, NULL));
    OK(hipDeviceSynchronize());
    FAILS(hipEventElapsedTime(&milliseconds, done, other), hipErrorInvalidHandle);
    FAILS(hipEventElapsedTime(&milliseconds, other, done), hipErrorInvalidHandle);
    FAILS(hipEventElapsedTime(&milliseconds, done, untimed), hipErrorInvalidHandle);
    FAILS(hipEventElapsedTime(&milliseconds, done, NULL), hipErrorInvalidHandle);
    FAILS(hipEventElapsedTime(NULL, done, done), hipErrorInvalidValue);
    gate_shut(NULL);
    OK(hipEventRecord(other, NULL));
    FAILS(hipEventElapsedTime(&milliseconds, done, other), hipErrorNotReady);
}

CASE(many_events_in_flight_each_keep_their_place, "hipEventRecord hipEventSynchronize", ANYWHERE)
{
    enum {
        EVENTS = 300
    };
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t events[EVENTS];
    uint32_t *words = pinned_buffer(EVENTS * sizeof(uint32_t));
    for (uint32_t i = 0; i < EVENTS; i++) {
        events[i] = new_event(i % 2 ? hipEventDisableTiming : hipEventDefault);
        OK(launch_fill(stream, &words[i], i + 1, 1));
        OK(hipEventRecord(events[i], stream));
    }
    for (uint32_t i = 0; i < EVENTS; i++) {
        OK(hipEventSynchronize(events[i]));
        CHECK_EQUAL(words[i], i + 1);
    }
}

/* `late` has yet to look at the record that it waits for, which has completed and was then replaced. */
CASE(finished_record_stays_finished_for_a_late_waiter, "hipStreamWaitEvent hipEventRecord", CONCURRENT)
{
    hipStream_t early = new_stream(hipStreamNonBlocking);
    hipStream_t late = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDefault);
    struct gate *before_wait = gate_shut(late);
    struct gate *before_record = gate_shut(early);
    OK(hipEventRecord(event, early));
    OK(hipStreamWaitEvent(late, event, 0));
    gate_open(before_record);
    OK(hipStreamSynchronize(early));
    for (int i = 0; i < 4; i++) {
        gate_shut(early);
        OK(hipEventRecord(event, early));
    }
    gate_open(before_wait);
    OK(hipStreamSynchronize(late));
    FAILS(hipEventQuery(event), hipErrorNotReady);
}

/* The same for a copy engine, which the first copy holds up. */
CASE(finished_kernel_stays_finished_for_a_late_copy, "hipMemcpyAsync hipEventRecord", CONCURRENT)
{
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    hipEvent_t event = new_event(hipEventDefault);
    char *device = device_buffer(2 * MIB);
    char *pinned = memcpy(pinned_buffer(MIB), pattern_buffer(MIB, 1), MIB);
    uint32_t *word = device_buffer(sizeof(*word));
    struct gate *gates[2];
    for (size_t i = 0; i < 2; i++) {
        gates[i] = gate_shut(streams[i]);
        OK(hipEventRecord(event, streams[i]));
        OK(hipMemcpyAsync(device + i * MIB, pinned, MIB, hipMemcpyHostToDevice, streams[i]));
    }
    gate_open(gates[1]);
    OK(hipEventSynchronize(event));
    for (uint32_t i = 0; i < 4; i++) {
        OK(launch_fill(streams[1], word, i, 1));
        OK(hipEventRecord(event, streams[1]));
    }
    gate_open(gates[0]);
    OK(hipStreamSynchronize(streams[1]));
    CHECK_DEVICE_BYTES(device + MIB, pinned, MIB);
}

/* The same where long copies of another stream keep the engine from looking. */
CASE(finished_kernel_stays_finished_for_a_copy_behind_long_ones, "hipMemcpyAsync hipEventRecord", CONCURRENT)
{
    const size_t size = 16 * MIB;
    hipStream_t busy = new_stream(hipStreamNonBlocking);
    hipStream_t late = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDefault);
    char *device = device_buffer(size + MIB);
    char *pinned = memcpy(pinned_buffer(size), pattern_buffer(MIB, 1), MIB);
    uint32_t *word = device_buffer(sizeof(*word));
    struct gate *gate = gate_shut(late);
    OK(hipEventRecord(event, late));
    for (int i = 0; i < 16; i++)
        OK(hipMemcpyAsync(device, pinned, size, hipMemcpyHostToDevice, busy));
    OK(hipMemcpyAsync(device + size, pinned, MIB, hipMemcpyHostToDevice, late));
    gate_open(gate);
    OK(hipEventSynchronize(event));
    for (uint32_t i = 0; i < 4; i++) {
        OK(launch_fill(late, word, i, 1));
        OK(hipEventRecord(event, late));
        OK(hipMemcpyAsync(device + size, pinned, MIB, hipMemcpyHostToDevice, late));
    }
    OK(hipDeviceSynchronize());
    CHECK_DEVICE_BYTES(device + size, pinned, MIB);
}

CASE(more_events_than_the_driver_has_interrupts, "hipEventRecord hipEventSynchronize", LIBHIP_ONLY)
{
    enum {
        EVENTS = 5000
    };
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *word = pinned_buffer(sizeof(*word));
    hipEvent_t *events = host_buffer(EVENTS * sizeof(hipEvent_t));
    for (uint32_t i = 0; i < EVENTS; i++) {
        OK(hipEventCreate(&events[i]));
        OK(launch_fill(stream, word, i + 1, 1));
        OK(hipEventRecord(events[i], stream));
    }
    OK(hipEventSynchronize(events[EVENTS - 1]));
    CHECK_EQUAL(*word, EVENTS);
    for (uint32_t i = 0; i < EVENTS; i++)
        OK(hipEventDestroy(events[i]));
}

/* The copy is large enough for a DMA engine, which reads memory behind the GPU's cache. */
CASE(event_without_a_fence_still_orders_the_streams_of_a_device, "hipStreamWaitEvent", LIBHIP_ONLY | AMD_ONLY)
{
    enum {
        COUNT = 16384
    };
    uint32_t *words = device_buffer(COUNT * sizeof(uint32_t));
    uint32_t *host = pinned_buffer(COUNT * sizeof(uint32_t));
    hipStream_t writer = new_stream(hipStreamNonBlocking);
    hipStream_t reader = new_stream(hipStreamNonBlocking);
    hipEvent_t written = new_event(hipEventDisableSystemFence);

    for (uint32_t value = 1; value <= 4; value++) {
        /* A stream's first kernel after a wait may release to the system anyway, so a second one writes the value. */
        OK(launch_fill(writer, words, 0, COUNT));
        OK(launch_fill(writer, words, value, COUNT));
        OK(hipEventRecord(written, writer));
        if (value % 2)
            OK(hipEventSynchronize(written));
        OK(hipStreamWaitEvent(reader, written, 0));
        OK(hipMemcpyAsync(host, words, COUNT * sizeof(uint32_t), hipMemcpyDeviceToHost, reader));
        OK(hipStreamSynchronize(reader));
        CHECK_EQUAL(host[0], value);
        CHECK_EQUAL(host[COUNT - 1], value);
    }
}

/* The reader's GPU has the old words in its cache, and the reader's own stream is never waited for in between. */
CASE(kernel_sees_the_upload_before_an_event_without_a_fence, "hipEventSynchronize", LIBHIP_ONLY)
{
    const uint32_t count = 16384, read = 64;
    uint32_t *words = device_buffer(count * sizeof(uint32_t));
    uint32_t *seen = device_buffer(read * sizeof(uint32_t));
    uint32_t *host = pinned_buffer(count * sizeof(uint32_t));
    hipStream_t writer = new_stream(hipStreamNonBlocking);
    hipStream_t reader = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDisableSystemFence);

    for (uint32_t value = 1; value <= 4; value++) {
        OK(launch_copy(reader, seen, words, read));
        OK(hipEventRecord(event, reader));
        OK(hipEventSynchronize(event));
        host[0] = value;
        OK(hipMemcpyAsync(words, host, count * sizeof(uint32_t), hipMemcpyHostToDevice, writer));
        OK(hipEventRecord(event, writer));
        OK(hipEventSynchronize(event));
        OK(launch_copy(reader, seen, words, read));
        OK(hipStreamSynchronize(reader));
        CHECK_EQUAL(device_word(seen), value);
    }
}
