/* A device's lists of streams with work, which keep the cost of a device-wide wait apart from the number of streams. */
#include <stdlib.h>

#include "ctx/stream_internal.h"

enum {
    PRUNE_MINIMUM = 32
};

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

hipError_t stream_snapshot_take(struct stream_snapshot *snapshot, struct device *device, enum stream_list list,
                                bool mark)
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

    hipError_t error = snapshot->points ? hipSuccess : hipErrorOutOfMemory;
    for (size_t i = 0; mark && i < snapshot->count && error == hipSuccess; i++)
        error = stream_point_take(&snapshot->points[i]);
    return error;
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

void stream_lists_prune(struct device *device)
{
    if (device->stream_counts[STREAMS_BUSY] <= device->prune_above + PRUNE_MINIMUM)
        return;
    struct stream_snapshot snapshot;
    stream_snapshot_take(&snapshot, device, STREAMS_BUSY, false);
    for (size_t i = 0; i < snapshot.count; i++) {
        struct stream *stream = snapshot.points[i].stream;
        uint64_t serial = stream->serial;
        stream_try_settle(stream);
        for (int list = 0; list < STREAM_LISTS && !stream->busy; list++)
            stream_list_remove(stream, list, serial);
    }
    stream_snapshot_release(&snapshot);
    device->prune_above = 2 * device->stream_counts[STREAMS_BUSY];
}
