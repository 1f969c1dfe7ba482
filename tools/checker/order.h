/*
 * The order that a program has asked for, through streams, events and waits. When work really ran plays no part.
 *
 * Host threads share one clock. They order themselves by locks and joins that we do not see, so what one has waited
 * for counts for all.
 */
#pragma once

#include "checker/clock.h"

#define MAX_DEVICES 64
#define ALL_DEVICES (-1)

struct stream;

/* A launch, copy, fill, or stream-ordered allocation or free. All but `references` is fixed, and needs no lock. */
struct operation {
    uint32_t slot;
    uint32_t tick;
    struct clock before; /* what is ordered before it */
    uint64_t serial;     /* its place among all calls of the process */
    bool is_graph;
    bool order_unknown; /* something that we do not follow may order it */
    unsigned references;
};

/* What a report says about an operation, which may be long gone. */
struct operation_label {
    const char *name; /* of the function called, or of the kernel */
    bool is_kernel;
    bool order_unknown;
    int stream_number; /* counted from 1 as they are created, or one of the two below */
};

enum {
    NULL_STREAM_NUMBER = 0,
    PER_THREAD_STREAM_NUMBER = -1,
};

uint64_t next_serial(void);

void stream_created(const void *handle, int device, bool blocking);
void stream_destroyed(const void *handle);
/* A handle that we have not seen made gets a stream whose order is unknown. */
struct stream *stream_of_handle(const void *handle);
struct stream *stream_null(int device);
struct stream *stream_of_this_thread(int device);
/* From now on, no race is reported that involves this stream, or any that waits for it. */
void stream_lose_order(struct stream *stream);

/* The caller gets one reference. */
struct operation *operation_enqueue(struct stream *stream, const char *name);
void operation_release(struct operation *operation);
struct operation_label *operation_label(uint32_t slot, uint32_t tick);

void event_recorded(const void *handle, struct stream *stream);
void event_destroyed(const void *handle);
void stream_wait_event(struct stream *stream, const void *handle);
void stream_wait_stream(struct stream *stream, struct stream *other);

/* Adds to `clock` what the stream's next operation would come after. */
void stream_position(struct stream *stream, struct clock *clock);
/* These add to `clock` what a wait for the stream, event or device would wait for. */
void stream_snapshot(const struct stream *stream, struct clock *clock);
void event_snapshot(const void *handle, struct clock *clock);
void device_snapshot(int device, struct clock *clock);

/* All later calls come after `clock`. */
void host_has_waited(const struct clock *clock);
