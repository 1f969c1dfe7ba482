#include "checker/order.h"

#include <search.h>

#define NO_SLOT UINT32_MAX

/* Streams and events both start with their handle, which is the key of their tree. */
struct stream {
    const void *handle;
    struct clock clock;
    uint32_t slot; /* taken at the first operation */
    int device;
    int number;
    bool blocking; /* ordered with the null stream */
    bool order_unknown;
};

struct event {
    const void *handle;
    struct clock clock;
    bool order_unknown;
};

struct slot {
    struct operation_label *labels; /* of ticks 1 to `count` */
    size_t count;
    size_t capacity;
    bool taken;
};

struct device {
    struct stream *null_stream;
    struct clock all;      /* all work so far */
    struct clock blocking; /* that of the null stream, and of the streams that are ordered with it */
};

static void *streams;
static void *events;
static struct device devices[MAX_DEVICES];
static struct clock host;
static struct slot *slots;
static size_t slot_count;

uint64_t next_serial(void)
{
    static uint64_t serial;

    return ++serial;
}

static int compare_handles(const void *first, const void *second)
{
    uintptr_t a = *(const uintptr_t *)first;
    uintptr_t b = *(const uintptr_t *)second;

    return (a > b) - (a < b);
}

static void *find(void **tree, const void *handle)
{
    void **node = tfind(&handle, tree, compare_handles);

    return node ? *node : NULL;
}

static void *take_out(void **tree, const void *handle)
{
    void *found = find(tree, handle);

    tdelete(&handle, tree, compare_handles);
    return found;
}

static struct stream *new_stream(int device, int number, bool blocking)
{
    struct stream *stream = new_zeroed(1, sizeof(*stream));

    *stream = (struct stream){.slot = NO_SLOT, .device = device, .number = number, .blocking = blocking};
    return stream;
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
    struct stream *stream = take_out(&streams, handle);
    if (!stream)
        return;

    if (stream->slot != NO_SLOT)
        slots[stream->slot].taken = false;
    clock_clear(&stream->clock);
    free(stream);
}

struct stream *stream_of_handle(const void *handle)
{
    if (!find(&streams, handle)) {
        stream_created(handle, 0, false);
        stream_lose_order(find(&streams, handle));
    }
    return find(&streams, handle);
}

struct stream *stream_null(int device)
{
    if (!devices[device].null_stream)
        devices[device].null_stream = new_stream(device, NULL_STREAM_NUMBER, true);
    return devices[device].null_stream;
}

struct stream *stream_of_this_thread(int device)
{
    static _Thread_local struct stream *own[MAX_DEVICES];

    if (!own[device])
        own[device] = new_stream(device, PER_THREAD_STREAM_NUMBER, true);
    return own[device];
}

void stream_lose_order(struct stream *stream)
{
    stream->order_unknown = true;
}

/* A slot's ticks go on rising under its next stream, which is sound once the host has waited for them all. */
static uint32_t take_slot(void)
{
    static size_t capacity;
    uint32_t slot = 0;

    while (slot < slot_count && (slots[slot].taken || clock_get(&host, slot) < slots[slot].count))
        slot++;
    if (slot == slot_count) {
        slots = with_room(slots, slot_count, &capacity, sizeof(*slots));
        slots[slot_count++] = (struct slot){0};
    }
    slots[slot].taken = true;
    return slot;
}

/* Orders what comes next in the stream after the host's waits, and applies the null stream's rules. */
static void catch_up(struct stream *stream)
{
    struct device *device = &devices[stream->device];

    clock_join(&stream->clock, &host);
    if (stream == device->null_stream)
        clock_join(&stream->clock, &device->blocking);
    else if (stream->blocking && device->null_stream)
        clock_join(&stream->clock, &device->null_stream->clock);
}

static void publish(const struct stream *stream)
{
    clock_join(&devices[stream->device].all, &stream->clock);
    if (stream->blocking)
        clock_join(&devices[stream->device].blocking, &stream->clock);
}

void stream_position(struct stream *stream, struct clock *clock)
{
    catch_up(stream);
    clock_join(clock, &stream->clock);
}

struct operation *operation_enqueue(struct stream *stream, const char *name)
{
    if (stream->slot == NO_SLOT)
        stream->slot = take_slot();

    struct slot *slot = &slots[stream->slot];
    slot->labels = with_room(slot->labels, slot->count, &slot->capacity, sizeof(*slot->labels));
    slot->labels[slot->count++] =
        (struct operation_label){.name = name, .order_unknown = stream->order_unknown, .stream_number = stream->number};

    struct operation *operation = new_zeroed(1, sizeof(*operation));
    operation->slot = stream->slot;
    operation->tick = slot->count;
    operation->serial = next_serial();
    operation->order_unknown = stream->order_unknown;
    operation->references = 1;

    stream_position(stream, &operation->before);
    clock_set(&stream->clock, operation->slot, operation->tick);
    publish(stream);
    return operation;
}

void operation_release(struct operation *operation)
{
    if (!operation || --operation->references > 0)
        return;
    clock_clear(&operation->before);
    free(operation);
}

struct operation_label *operation_label(uint32_t slot, uint32_t tick)
{
    return &slots[slot].labels[tick - 1];
}

void event_recorded(const void *handle, struct stream *stream)
{
    struct event *event = new_zeroed(1, sizeof(*event));

    event_destroyed(handle);
    event->handle = handle;
    event->order_unknown = stream->order_unknown;
    stream_position(stream, &event->clock);
    tsearch(event, &events, compare_handles);
}

void event_destroyed(const void *handle)
{
    struct event *event = take_out(&events, handle);

    if (event)
        clock_clear(&event->clock);
    free(event);
}

void stream_wait_event(struct stream *stream, const void *handle)
{
    const struct event *event = find(&events, handle);
    if (!event)
        return; /* never recorded, so there is nothing to wait for */

    catch_up(stream);
    clock_join(&stream->clock, &event->clock);
    stream->order_unknown |= event->order_unknown;
    publish(stream);
}

void stream_wait_stream(struct stream *stream, struct stream *other)
{
    stream_position(other, &stream->clock);
    publish(stream);
}

void stream_snapshot(const struct stream *stream, struct clock *clock)
{
    const struct device *device = &devices[stream->device];

    clock_join(clock, stream == device->null_stream ? &device->blocking : &stream->clock);
}

void event_snapshot(const void *handle, struct clock *clock)
{
    const struct event *event = find(&events, handle);

    if (event)
        clock_join(clock, &event->clock);
}

void device_snapshot(int device, struct clock *clock)
{
    for (int each = 0; each < MAX_DEVICES; each++)
        if (device == ALL_DEVICES || device == each)
            clock_join(clock, &devices[each].all);
}

void host_has_waited(const struct clock *clock)
{
    clock_join(&host, clock);
}
