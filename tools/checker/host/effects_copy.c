/* Copies, fills, and a stream's waits for and writes of a value. */
#include <inttypes.h>

#include "base/observer.h"
#include "checker/host/effects.h"
#include "checker/host/transfer.h"
#include "util/macros.h"

enum memory {
    NO_MEMORY,
    PAGEABLE_MEMORY,
    PINNED_MEMORY,
    MANAGED_MEMORY,
    DEVICE_MEMORY,
};

struct side {
    uint64_t address;
    bool gpu_maps_it;
    enum memory memory;
    struct region region;
};

/* A stream's wait for a word. */
struct value_wait {
    struct duty duty;
    struct allocation *allocation; /* with a reference, or NULL */
    uint64_t offset, size;
    struct operation *operation;
    bool found_writer;
};

/* Without the lock. */
static struct side side_of(const struct call *call, const struct effect_side *given)
{
    struct side side = {(uintptr_t)given->address, .region = {.pitch = given->pitch, .slice = given->slice}};
    void *variable = NULL;

    if (given->symbol)
        side.address = call->runtime->symbol_address(&variable, given->symbol) == hipSuccess
                           ? side.address + (uintptr_t)variable
                           : 0;
    side.gpu_maps_it = side.address && vgpu_backing(side.address, 1);
    return side;
}

static enum memory memory_of(const struct allocation *allocation)
{
    if (allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_MANAGED_VARIABLE)
        return MANAGED_MEMORY;
    return allocation->host_visible ? PINNED_MEMORY : DEVICE_MEMORY;
}

/* Where the checker could not reserve a freed address, malloc() may have it now. */
static bool locate(const struct side *side, struct location *location)
{
    if (!side->address || !allocation_locate(side->address, UINT64_MAX, location))
        return false;

    const struct allocation *allocation = location->allocation;
    if (allocation->kind == ALLOCATION_REGISTERED)
        return side->address - location->base < allocation->size;
    return !allocation->dead || allocation->reserved || side->gpu_maps_it;
}

/* Finds the side's allocation, and leaves it out after an error. */
static void resolve(const struct call *call, const struct operation *operation, struct side *side,
                    const struct shape *shape, enum use use)
{
    struct location location;
    if (!locate(side, &location)) {
        side->memory = !side->address ? NO_MEMORY : side->gpu_maps_it ? DEVICE_MEMORY : PAGEABLE_MEMORY;
        return;
    }

    struct allocation *allocation = location.allocation;
    uint64_t span = region_span(&side->region, shape);
    side->region.offset = side->address - location.base;
    side->memory = memory_of(allocation);
    if (!allocation->freed_by && side->region.offset < allocation->size &&
        span <= allocation->size - side->region.offset) {
        side->region.allocation = allocation;
        return;
    }
    /* AMD's runtime takes the rest of a copy that leaves a registered range to be pageable memory. */
    if (!allocation_is_bounded(allocation) ||
        (allocation->kind == ALLOCATION_REGISTERED && !call->runtime->tells_parts))
        return;

    struct report report = {.kind = allocation->freed_by ? REPORT_USE_AFTER_FREE : REPORT_OUT_OF_BOUNDS};
    operation_place(operation, &report.at);
    allocation_memory_at(allocation, side->address, span, &report.memory);
    report_file(&report, "%s of %" PRIu64 " byte%s", use_name(use), span, span == 1 ? "" : "s");
}

/* Whether only the stream's own device can see what a transfer does to this side. */
static bool is_private(const struct side *side, int device)
{
    const struct allocation *allocation = side->region.allocation;

    if (side->memory != DEVICE_MEMORY)
        return side->memory == NO_MEMORY;
    return !allocation || allocation->kind == ALLOCATION_VARIABLE ||
           (allocation->device == device && !allocation->exported);
}

/* When a call returns only after its work is done, by the rules that AMD's runtime and libhip share. */
static bool host_waits(const struct effect *effect, const struct side *to, const struct side *from, int device)
{
    if (effect->waits == WAITS_AS_BLOCKING)
        return !is_private(to, device) || !is_private(from, device) ||
               (from->memory == NO_MEMORY && to->region.allocation && to->region.offset > 0);
    if (effect->waits != WAITS_AS_ASYNC || from->memory == NO_MEMORY || to->memory == DEVICE_MEMORY)
        return effect->waits == WAITS_ALWAYS;
    if (to->memory == PAGEABLE_MEMORY || from->memory == PAGEABLE_MEMORY)
        return true;
    return from->memory != DEVICE_MEMORY &&
           (effect->host_to_host || (to->memory == PINNED_MEMORY && from->memory == PINNED_MEMORY));
}

/* Rows that overlap, or that are past counting, make the runtime refuse the call. */
static bool is_regular(const struct side *side, const struct shape *shape)
{
    return !side->address || ((shape->height == 1 || side->region.pitch >= shape->width) &&
                              (shape->depth == 1 || side->region.slice / shape->height >= shape->width));
}

/*
 * Only a graph uses pageable memory behind the host's back. Any other copy is done with it when its call returns, and
 * one that has staged it by then does so at a time that its operation does not tell.
 */
static void follow_pageable(const struct call *call, struct side *side, bool waits)
{
    if (side->memory != PAGEABLE_MEMORY || !(call->node || waits))
        return;
    side->region.allocation = allocation_for_pageable(side->address, call->node != NULL);
    if (side->region.allocation)
        side->region.offset = side->address - side->region.allocation->base;
}

static void add_transfer(struct call *call, const struct effect *effect, enum transfer_kind kind, struct side to,
                         struct side from, struct shape shape)
{
    struct stream *stream = call_stream(call);
    struct operation *operation = call_add_work(call, stream);

    resolve(call, operation, &from, &shape, USE_READ);
    resolve(call, operation, &to, &shape, USE_WRITE);
    bool waits = !call->node && host_waits(effect, &to, &from, stream->device);
    follow_pageable(call, &from, waits);
    follow_pageable(call, &to, waits);
    transfer_attach(operation,
                    &(struct transfer){kind, to.region, from.region, shape, to.memory != DEVICE_MEMORY, waits});
    if (waits)
        operation_after(call_wait(call), operation);
    operation_close(operation);
}

/* Ranges of hipMemMap that lie side by side are one to the program. Gives the bytes up to the end of the first. */
static uint64_t bytes_in_mapping(const struct side *side, uint64_t size)
{
    const struct allocation *mapping = allocation_find(side->address);

    if (!mapping || mapping->kind != ALLOCATION_MAPPED || !allocation_find(mapping->base + mapping->size))
        return size;
    return smaller(size, mapping->base + mapping->size - side->address);
}

static void add_row(struct call *call, const struct effect *effect, struct side to, struct side from)
{
    for (uint64_t left = effect->size; left > 0;) {
        uint64_t part = bytes_in_mapping(&to, bytes_in_mapping(&from, left));
        add_transfer(call, effect, TRANSFER_DATA, to, from, (struct shape){part, 1, 1});
        to.address += to.address ? part : 0;
        from.address += from.address ? part : 0;
        left -= part;
    }
}

/* hipMemcpyPeer is in order with the null streams of the two devices as well as with the caller's. */
static void join_null_streams(const struct call *call, const struct effect *effect, bool is_before)
{
    const int *devices[] = {effect->to.device, effect->from.device};

    for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
        if (!devices[i] || !is_device(*devices[i]))
            continue;
        struct stream *own = call_stream(call);
        struct stream *other = stream_null(*devices[i]);
        stream_wait_stream(is_before ? own : other, is_before ? other : own);
    }
}

void begin_transfer(struct call *call, const struct effect *effect)
{
    struct shape shape = {effect->size, effect->height, effect->depth};
    if (shape.width == 0 || shape.height == 0 || shape.depth == 0)
        return;

    struct side to = side_of(call, &effect->to);
    struct side from = side_of(call, &effect->from);
    if (!to.address || !is_regular(&to, &shape) || !is_regular(&from, &shape))
        return;

    checker_lock();
    join_null_streams(call, effect, true);
    if (shape.height == 1 && shape.depth == 1)
        add_row(call, effect, to, from);
    else
        add_transfer(call, effect, TRANSFER_DATA, to, from, shape);
    checker_unlock();
}

static struct effect_side side_of_volume(hipPitchedPtr memory, hipPos at)
{
    size_t slice = memory.pitch * memory.ysize;
    uintptr_t address = memory.ptr ? (uintptr_t)memory.ptr + (at.z * slice) + (at.y * memory.pitch) + at.x : 0;

    return (struct effect_side){.address = (void *)address, .pitch = memory.pitch, .slice = slice};
}

void begin_transfer_in_parts(struct call *call, const struct effect *effect)
{
    const hipMemcpy3DParms *copy = effect->list;

    checker_lock();
    join_null_streams(call, effect, true);
    checker_unlock();
    if (call->runtime->tells_parts)
        return;
    if (copy && !copy->srcArray && !copy->dstArray) {
        begin_transfer(call, &(struct effect){.to = side_of_volume(copy->dstPtr, copy->dstPos),
                                              .from = side_of_volume(copy->srcPtr, copy->srcPos),
                                              .size = copy->extent.width,
                                              .height = copy->extent.height,
                                              .depth = copy->extent.depth,
                                              .waits = effect->waits});
        return;
    }

    assume_all_written();
    checker_lock();
    struct operation *operation = call_add_work(call, call_stream(call));
    if (effect->waits == WAITS_AS_BLOCKING)
        operation_after(call_wait(call), operation);
    operation_close(operation);
    checker_unlock();
    report_limit("on AMD's runtime, copies with arrays or driver-style descriptions are ordered, but not checked");
}

void end_transfer(struct call *call, const struct effect *effect)
{
    if (!effect->to.device)
        return;
    checker_lock();
    join_null_streams(call, effect, false);
    checker_unlock();
}

/* ---- Values ---- */

static bool hear_writer(const struct conflict *conflict, void *context)
{
    struct value_wait *wait = context;

    operation_hears(wait->operation, &conflict->moment);
    wait->found_writer = true;
    return true;
}

/* The wait has ended, so it follows whoever wrote the word. */
static void end_value_wait(struct duty *duty, struct operation *operation)
{
    struct value_wait *wait = container_of(duty, struct value_wait, duty);

    wait->operation = operation;
    if (wait->allocation)
        trail_find(wait->allocation, operation, EVERY_WRITE, wait->offset, wait->size, hear_writer, wait);
    if (!wait->found_writer || wait->allocation->host_visible)
        operation_hears_host(operation);
    allocation_release(wait->allocation);
    free(wait);
}

void begin_wait_value(struct call *call, const struct effect *effect)
{
    if (!call->runtime->tells_parts) {
        begin_wait_outside(call, effect);
        return;
    }

    struct side word = side_of(call, &(struct effect_side){.address = effect->address});
    struct value_wait *wait = new_zeroed(1, sizeof(*wait));
    checker_lock();
    struct operation *operation = call_add_work(call, call_stream(call));
    resolve(call, operation, &word, &(struct shape){effect->size, 1, 1}, USE_READ);
    *wait = (struct value_wait){
        {.finished = end_value_wait}, word.region.allocation, word.region.offset, .size = effect->size};
    if (wait->allocation)
        allocation_hold(wait->allocation);
    operation_add_duty(operation, &wait->duty);
    operation->ending = ENDS_WHEN_TOLD;
    operation_close(operation);
    checker_unlock();
}

void begin_write_value(struct call *call, const struct effect *effect)
{
    struct side word = side_of(call, &(struct effect_side){.address = effect->address});

    checker_lock();
    add_transfer(call, &(struct effect){.waits = WAITS_NEVER}, TRANSFER_FLAG, word, (struct side){0},
                 (struct shape){effect->size, 1, 1});
    checker_unlock();
}

void begin_batch_values(struct call *call, const struct effect *effect)
{
    const hipStreamBatchMemOpParams *steps = effect->list;

    /* The runtime refuses a longer list before it reads any of it. */
    for (size_t i = 0; steps && effect->count <= 256 && i < effect->count; i++) {
        hipStreamBatchMemOpType type = steps[i].operation;
        bool wide = type == hipStreamMemOpWaitValue64 || type == hipStreamMemOpWriteValue64;
        struct effect step = {.address = steps[i].waitValue.address, .size = wide ? 8 : 4};
        if (type == hipStreamMemOpWaitValue32 || type == hipStreamMemOpWaitValue64)
            begin_wait_value(call, &step);
        else if (type == hipStreamMemOpWriteValue32 || type == hipStreamMemOpWriteValue64)
            begin_write_value(call, &step);
    }
}
