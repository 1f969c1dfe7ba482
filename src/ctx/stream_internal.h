/* What stream.c, stream_life.c, stream_list.c and wait.c share. */
#pragma once

#include "ctx/stream.h"

/* The queue of a stream that has had none. It is always locked, which spares a launch one test. */
extern struct hb_queue stream_no_queue;

/* For both, the caller holds the stream's lock. */
void stream_drop_waits(struct stream *stream);
void stream_close_any_run(struct stream *stream);

/* A stream's work up to some moment. */
struct stream_point {
    struct stream *stream;
    struct hb_signal *signal; /* a reference, or NULL when it is all done */
    uint64_t serial;
};

/* Fills in `signal` and `serial`, closing the open run if there is one. Ignores the null stream's rules. */
hipError_t stream_point_take(struct stream_point *point);

/* The point is done. Unless work has followed, the stream is idle. */
void stream_point_settle(const struct stream_point *point);

/* Makes the stream idle if that shows without a new marker. */
void stream_try_settle(struct stream *stream);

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

/* With `mark`, takes the point of each too. Release it whether this fails or not. */
hipError_t stream_snapshot_take(struct stream_snapshot *snapshot, struct device *device, enum stream_list list,
                                bool mark);
void stream_snapshot_release(struct stream_snapshot *snapshot);

/* Lets go of destroyed streams whose work has finished, at a cost that averages out to a constant. */
void stream_lists_prune(struct device *device);
