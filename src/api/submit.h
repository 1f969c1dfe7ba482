/*
 * Where a program's work for a stream is either queued or captured. The layers below do one or the other, and a stream
 * that is capturing refuses whatever reaches it by another way.
 */
#pragma once

#include "ctx/graph/capture.h"
#include "ctx/launch/cooperative.h"

static inline hipError_t submit_launch(struct stream *stream, const struct launch *launch)
{
    return stream_is_capturing(stream) ? capture_launch(stream, launch_copy(launch), false)
                                       : launch_submit(stream, launch);
}

static inline hipError_t submit_cooperative(struct stream *const *streams, const struct launch *launches,
                                            unsigned count)
{
    return count == 1 && stream_is_capturing(*streams) ? capture_launch(*streams, *launches, true)
                                                       : cooperative_launch(streams, launches, count);
}

static inline hipError_t submit_copy_box(struct stream *stream, const struct box_copy *box, enum copy_wait wait)
{
    if (observers_want_parts()) {
        struct effect effect = copy_effect(box, wait);
        observers_part(&effect);
    }
    return stream_is_capturing(stream) ? capture_copy(stream, box, wait) : copy_box(stream, box, wait);
}

static inline hipError_t submit_copy_range(struct stream *stream, void *to, const void *from, size_t size,
                                           hipMemcpyKind kind, enum copy_wait wait)
{
    if (!stream_is_capturing(stream))
        return copy_range(stream, to, from, size, kind, wait);
    return capture_copy(stream, &(struct box_copy){{.address = to}, {.address = (void *)from}, {size, 1, 1}, kind},
                        wait);
}

static inline hipError_t submit_fill_box(struct stream *stream, struct hb_pitched to, uint32_t pattern,
                                         struct hb_extent extent, enum copy_wait wait)
{
    return (stream_is_capturing(stream) ? capture_fill : fill_box)(stream, to, pattern, extent, wait);
}

static inline hipError_t submit_fill_range(struct stream *stream, void *to, uint32_t pattern, size_t size,
                                           enum copy_wait wait)
{
    if (!stream_is_capturing(stream))
        return fill_range(stream, to, pattern, size, wait);
    return capture_fill(stream, (struct hb_pitched){.address = to}, pattern, (struct hb_extent){size, 1, 1}, wait);
}

static inline hipError_t submit_record(struct event *event, struct stream *stream)
{
    return stream_is_capturing(stream) ? capture_record(stream, event) : event_record(event, stream);
}

static inline hipError_t submit_wait(struct event *event, struct stream *stream)
{
    return stream_is_capturing(stream) || event_is_captured(event) ? capture_wait(stream, event)
                                                                   : event_hold_stream(event, stream);
}
