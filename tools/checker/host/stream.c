#include "checker/host/stream.h"

#include <search.h>

#include "util/macros.h"

enum {
    ALL_STREAMS,
    BLOCKING_STREAMS, /* with the null stream */
    GROUP_COUNT,
};

/* The work of many streams. Each is listed only until its work has been gathered, so a wait costs little for idle ones.
 */
struct group {
    struct operation *gathered;
    struct list streams;
};

struct device {
    struct stream *null_stream;
    struct group groups[GROUP_COUNT];
};

struct event {
    const void *handle; /* first, as the key */
    struct operation *record;
    bool imported;
};

static void *streams;
static void *events;
static struct device devices[MAX_DEVICES];
static int device_count;
static pthread_key_t per_thread_key;

static void *find(void **tree, const void *handle)
{
    void **node = (void **)tfind((const void *)&handle, tree, compare_handles);

    return node ? *node : NULL;
}

static void *take_out(void **tree, const void *handle)
{
    void *found = find(tree, handle);

    tdelete((const void *)&handle, tree, compare_handles);
    return found;
}

static struct group *group_of(int device, int kind)
{
    struct group *group = &devices[device].groups[kind];

    if (!group->streams.next)
        list_init(&group->streams);
    return group;
}

/* Gathers the work of one listed stream, or without one of them all. */
static struct operation *gather(int device, int kind, struct stream *only)
{
    struct group *group = group_of(device, kind);
    if (list_empty(only ? &only->links[kind] : &group->streams))
        return group->gathered;

    struct operation *marker = operation_create(NULL, NULL);
    operation_after(marker, group->gathered);
    do {
        struct stream *stream = only ? only : container_of(group->streams.next - kind, struct stream, links);
        operation_after(marker, stream->last);
        list_remove(&stream->links[kind]);
    } while (!only && !list_empty(&group->streams));
    operation_close(marker);
    operation_release(group->gathered);
    return group->gathered = marker;
}

static struct stream *new_stream(int device, int number, bool blocking)
{
    struct stream *stream = new_zeroed(1, sizeof(*stream));

    *stream = (struct stream){.lane = lane_create(), .device = device, .number = number, .blocking = blocking};
    for (int kind = 0; kind < GROUP_COUNT; kind++)
        list_init(&stream->links[kind]);
    device_count = (int)larger(device_count, device + 1);
    return stream;
}

int devices_with_streams(void)
{
    return device_count;
}

static void free_stream(struct stream *stream)
{
    if (!stream)
        return;
    for (int kind = 0; kind < GROUP_COUNT; kind++)
        gather(stream->device, kind, stream);
    operation_release(stream->last);
    lane_release(stream->lane);
    free(stream);
}

void stream_created(const void *handle, int device, bool blocking)
{
    static int count;
    struct stream *stream = new_stream(device, ++count, blocking);

    stream_destroyed(handle);
    stream->handle = handle;
    tsearch(stream, &streams, compare_handles);
}

void stream_destroyed(const void *handle)
{
    free_stream(take_out(&streams, handle));
}

struct stream *stream_find(const void *handle)
{
    return find(&streams, handle);
}

struct stream *stream_of_handle(const void *handle, int device)
{
    if (!stream_find(handle)) {
        stream_created(handle, device, false);
        stream_find(handle)->order_unknown = true;
    }
    return stream_find(handle);
}

struct stream *stream_null(int device)
{
    if (!devices[device].null_stream)
        devices[device].null_stream = new_stream(device, NULL_STREAM_NUMBER, true);
    return devices[device].null_stream;
}

static void free_streams_of_thread(void *own)
{
    checker_lock();
    for (int device = 0; device < MAX_DEVICES; device++)
        free_stream(((struct stream **)own)[device]);
    checker_unlock();
    free(own);
}

struct stream *stream_of_this_thread(int device)
{
    static bool has_key;

    has_key = has_key || pthread_key_create(&per_thread_key, free_streams_of_thread) == 0;
    struct stream **own = (struct stream **)pthread_getspecific(per_thread_key);
    if (!own) {
        own = (struct stream **)new_zeroed(MAX_DEVICES, sizeof(*own));
        pthread_setspecific(per_thread_key, (void *)own);
    }
    if (!own[device])
        own[device] = new_stream(device, PER_THREAD_STREAM_NUMBER, true);
    return own[device];
}

static void set_last(struct stream *stream, struct operation *operation)
{
    operation_after(operation, stream->last);
    operation_store(&stream->last, operation);

    /* The work of a graph's node reaches the groups through the stream that launched the graph. */
    for (int kind = 0; !stream->node && kind < (stream->blocking ? GROUP_COUNT : 1); kind++)
        if (list_empty(&stream->links[kind]))
            list_append(&group_of(stream->device, kind)->streams, &stream->links[kind]);
}

static struct operation *append(struct stream *stream, struct operation *operation)
{
    struct stream *null_stream = devices[stream->device].null_stream;

    operation->order_unknown = stream->order_unknown;
    if (stream == null_stream)
        operation_after(operation, gather(stream->device, BLOCKING_STREAMS, NULL));
    else if (stream->blocking && null_stream)
        operation_after(operation, null_stream->last);
    set_last(stream, operation);
    return operation;
}

struct operation *stream_add_work(struct stream *stream, const char *call, struct host_site site)
{
    struct label label = {call, NULL, site, stream->device, stream->number, stream->node};

    return append(stream, operation_create(stream->lane, &label));
}

struct operation *stream_add_marker(struct stream *stream)
{
    return append(stream, operation_create(NULL, NULL));
}

void stream_wait_for(struct stream *stream, struct operation *operation)
{
    struct operation *marker = stream_add_marker(stream);

    operation_after(marker, operation);
    operation_close(marker);
    operation_release(marker);
}

void stream_keep_behind(struct stream *stream, struct operation *operation)
{
    struct operation *marker = operation_create(NULL, NULL);

    operation_after(marker, operation);
    set_last(stream, marker);
    operation_close(marker);
    operation_release(marker);
}

void stream_wait_stream(struct stream *stream, struct stream *other)
{
    if (stream == other)
        return;
    stream_wait_for(other, NULL);
    stream_wait_for(stream, other->last);
}

static struct event *event_of_handle(const void *handle)
{
    struct event *event = find(&events, handle);

    if (!event) {
        event = new_zeroed(1, sizeof(*event));
        event->handle = handle;
        tsearch(event, &events, compare_handles);
    }
    return event;
}

void event_recorded(const void *handle, struct stream *stream)
{
    stream_wait_for(stream, NULL);
    operation_store(&event_of_handle(handle)->record, stream->last);
}

void event_imported(const void *handle)
{
    event_forget(handle);
    event_of_handle(handle)->imported = true;
}

void event_forget(const void *handle)
{
    struct event *event = take_out(&events, handle);

    if (event)
        operation_release(event->record);
    free(event);
}

void stream_wait_event(struct stream *stream, const void *handle)
{
    const struct event *event = find(&events, handle);

    stream_wait_for(stream, event ? event->record : NULL);
    if (event && event->imported) {
        stream_lose_order(stream);
        report_limit("races are not found in work that waits for another process's event");
    }
}

void stream_lose_order(struct stream *stream)
{
    struct operation *wait = stream_add_work(stream, NULL, (struct host_site){0});

    wait->order_unknown = true;
    operation_close(wait);
    operation_release(wait);
}

void after_stream(struct operation *marker, struct stream *stream)
{
    bool is_null = stream == devices[stream->device].null_stream;

    operation_after(marker, is_null ? gather(stream->device, BLOCKING_STREAMS, NULL) : stream->last);
}

void after_event(struct operation *marker, const void *handle)
{
    const struct event *event = find(&events, handle);

    operation_after(marker, event ? event->record : NULL);
}

void after_device(struct operation *marker, int device)
{
    operation_after(marker, gather(device, ALL_STREAMS, NULL));
}

void after_every_device(struct operation *marker)
{
    for (int device = 0; device < device_count; device++)
        after_device(marker, device);
}
