#include "ctx/stream/list.h"

#include <stdlib.h>

void stream_list_add(struct stream *stream, enum stream_list list)
{
    struct device *device = stream->device;
    stream_retain(stream);
    stream->listed[list] = true;
    lock_acquire(&device->streams_lock);
    list_append(&device->streams[list], &stream->links[list]);
    device->stream_counts[list]++;
    if (list == STREAMS_UNJOINED)
        device->ahead_of_null++;
    lock_release(&device->streams_lock);
}

void stream_list_remove(struct stream *stream, enum stream_list list, uint64_t serial)
{
    struct device *device = stream->device;
    lock_acquire(&stream->lock);
    bool remove = stream->listed[list] && stream->serial == serial;
    if (remove) {
        stream->listed[list] = false;
        lock_acquire(&device->streams_lock);
        list_remove(&stream->links[list]);
        device->stream_counts[list]--;
        if (list == STREAMS_UNJOINED)
            device->ahead_of_null--;
        lock_release(&device->streams_lock);
    }
    lock_release(&stream->lock);
    if (remove)
        stream_release(stream);
}

hipError_t stream_snapshot_take(struct stream_snapshot *snapshot, struct device *device, enum stream_list list)
{
    lock_acquire(&device->streams_lock);
    size_t count = device->stream_counts[list];
    snapshot->count = 0;
    snapshot->points = count <= ARRAY_SIZE(snapshot->few) ? snapshot->few : malloc(count * sizeof(struct stream_point));
    for (struct list *link = device->streams[list].next; snapshot->points && snapshot->count < count;
         link = link->next) {
        struct stream *stream = container_of(link - list, struct stream, links);
        stream_retain(stream);
        snapshot->points[snapshot->count++] = (struct stream_point){.stream = stream};
    }
    lock_release(&device->streams_lock);

    return snapshot->points ? hipSuccess : hipErrorOutOfMemory;
}

void stream_snapshot_release(struct stream_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        hb_signal_release(snapshot->points[i].signal);
        stream_release(snapshot->points[i].stream);
    }
    if (snapshot->points != snapshot->few)
        free(snapshot->points);
}
