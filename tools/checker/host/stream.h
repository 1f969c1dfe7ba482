/* Streams, events and devices, as the places in the order that their work has come to. */
#pragma once

#include "checker/host/order.h"

#define MAX_DEVICES 64

struct stream {
    const void *handle; /* first, as the key */
    struct operation *last;
    struct lane *lane;
    int device;
    int number;
    uint32_t node;        /* counted from 1, while it stands for one node of a graph */
    bool blocking;        /* ordered with the null stream */
    bool order_unknown;   /* the checker did not see it made */
    struct list links[2]; /* see struct group */
};

void stream_created(const void *handle, int device, bool blocking);
void stream_destroyed(const void *handle);
/* NULL for a handle that the checker has not seen made. */
struct stream *stream_find(const void *handle);
/* Such a handle gets a stream whose order is unknown. */
struct stream *stream_of_handle(const void *handle, int device);
/* One more than the highest device that has had a stream. */
int devices_with_streams(void);
struct stream *stream_null(int device);
struct stream *stream_of_this_thread(int device);

/* Each puts an open operation at the end of the stream. The caller gets one reference. */
struct operation *stream_add_work(struct stream *stream, const char *call, struct host_site site);
struct operation *stream_add_marker(struct stream *stream);
/* The stream's later work follows `operation`, which may be NULL. */
void stream_wait_for(struct stream *stream, struct operation *operation);
/* The same for work of its own, so the null stream's rules add nothing. */
void stream_keep_behind(struct stream *stream, struct operation *operation);
void stream_wait_stream(struct stream *stream, struct stream *other);
/* The stream waits for something that the checker does not follow. */
void stream_lose_order(struct stream *stream);

void event_recorded(const void *handle, struct stream *stream);
/* Another process records the event, so the checker cannot tell what it stands for. */
void event_imported(const void *handle);
void event_forget(const void *handle);
void stream_wait_event(struct stream *stream, const void *handle);

/* These put the work that a wait of the host would wait for before an open marker. */
void after_stream(struct operation *marker, struct stream *stream);
void after_event(struct operation *marker, const void *handle);
void after_device(struct operation *marker, int device);
void after_every_device(struct operation *marker);
