/* A device's lists of streams with work, which keep the cost of a device-wide wait apart from the number of streams. */
#pragma once

#include "ctx/stream/stream.h"

/* A stream's work up to some moment. */
struct stream_point {
    struct stream *stream;
    struct hb_signal *signal; /* a reference, or NULL when it is all done */
    uint64_t serial;
};

/* The caller holds the stream's lock, and a reference that is not the list's. */
void stream_list_add(struct stream *stream, enum stream_list list);

/* Takes the stream off a list, unless work has followed `serial`. The caller holds a reference, and no lock. */
void stream_list_remove(struct stream *stream, enum stream_list list, uint64_t serial);

/* The streams of one list at one moment, with a reference to each. */
struct stream_snapshot {
    struct stream_point *points;
    size_t count;
    struct stream_point few[8];
};

/* Leaves the points' signals NULL. Release the snapshot whether this fails or not. */
hipError_t stream_snapshot_take(struct stream_snapshot *snapshot, struct device *device, enum stream_list list);
void stream_snapshot_release(struct stream_snapshot *snapshot);
