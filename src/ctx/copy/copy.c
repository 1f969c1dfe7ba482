#include "ctx/copy/copy.h"

#include "ctx/copy/staging.h"
#include "ctx/memory/foreign.h"
#include "ctx/memory/memory.h"
#include "ctx/stream/wait.h"

struct side {
    struct place place;
    bool private; /* device memory that nobody can look at without a call of ours */
    bool managed;
    bool at_start;
};

/* What the kind of a copy says of one of its sides. */
enum statement {
    STATED_HOST,
    STATED_DEVICE,
    STATED_NOTHING
};

/*
 * The GPUs that have access to all of a range of hipMemMap()'s. To the program, mappings that lie side by side are one
 * range.
 */
COLD static hb_agent_set users_of_mappings(const char *address, size_t size)
{
    hb_agent_set users = device_agents;
    for (size_t done = 0; done < size && users;) {
        struct allocation mapping;
        if (!pointer_map_find(address + done, &mapping) || mapping.kind != ALLOCATION_MAPPED)
            return 0;
        users &= mapping.users;
        done += mapping.range.size - allocation_offset(&mapping, address + done);
    }
    return users;
}

/*
 * Finds one side's allocation. ROCr is not asked about memory that the copy calls the host's: the CPU reaches it,
 * whoever made it.
 */
static ALWAYS_INLINE bool find(const void *address, size_t span, enum statement stated, struct allocation *allocation)
{
    if (pointer_map_find(address, allocation))
        return true;
    if (stated == STATED_HOST)
        return false;
    return stated == STATED_NOTHING ? foreign_memory_find(address, allocation)
                                    : foreign_memory_find_reachable(address, span, allocation);
}

/*
 * Whether a side that the copy calls the device's is served as the pageable memory that it is. AMD's runtime goes by
 * the addresses if it knows the other side, and programs rely on that.
 */
COLD static bool passes_as_pageable(const void *address, size_t span, const void *other_side)
{
    struct allocation allocation;
    return pointer_map_find(other_side, &allocation) && foreign_memory_is_pageable(address, span);
}

/*
 * Checks one side of a copy. `span` is the number of bytes from the first that is touched to the last. `other_side` is
 * NULL for a fill.
 */
static ALWAYS_INLINE hipError_t resolve(struct hb_pitched pitched, size_t span, enum statement stated,
                                        const void *other_side, struct side *side)
{
    struct allocation allocation;
    if (!find(pitched.address, span, stated, &allocation)) {
        if (!pitched.address || (uintptr_t)pitched.address + span < span ||
            (stated == STATED_DEVICE && !passes_as_pageable(pitched.address, span, other_side)))
            return memory_report(hipErrorInvalidValue, pitched.address,
                                 stated == STATED_DEVICE ? "device memory" : "host memory");
        *side = (struct side){.place = {.gpu = {NULL, pitched.pitch, pitched.slice}, .host = pitched.address}};
        return hipSuccess;
    }

    size_t offset = allocation_offset(&allocation, pitched.address);
    bool fits = span <= allocation.range.size - offset;
    if (unlikely(allocation.kind == ALLOCATION_MAPPED)) {
        allocation.users = users_of_mappings(pitched.address, span);
        fits = true;
        if (!allocation.users)
            return error_report(hipErrorInvalidValue,
                                "no device has access to all %zu bytes from %p; see hipMemSetAccess", span,
                                pitched.address);
    }
    if (unlikely(!fits))
        return error_report(hipErrorInvalidValue, "%zu bytes from %p run past the end of the %zu bytes at %p", span,
                            pitched.address, allocation.range.size, (void *)allocation.range.start);
    side->place = (struct place){
        .gpu = {allocation.gpu + offset, pitched.pitch, pitched.slice},
        .host = allocation.host ? allocation.host + offset : NULL,
        .owner = allocation.host ? NULL : allocation.device,
        .users = allocation.users,
    };
    side->private = !allocation.host && !allocation.synchronous;
    side->managed = allocation_is_managed(&allocation);
    side->at_start = offset == 0;
    return hipSuccess;
}

static hipError_t copy_pageable(struct stream *stream, const struct place *to, const struct place *from,
                                struct hb_extent extent)
{
    if (to->host && from->host) {
        hipError_t error = stream_join(stream);
        if (error == hipSuccess)
            error = stream_synchronize(stream);
        if (error == hipSuccess)
            staging_copy_on_host(to, from, extent);
        return error;
    }

    size_t done = 0;
    if (extent_is_row(extent) && extent.width > STAGING_SIZE) {
        hipError_t error = pinning_copy(stream, to, from, extent.width, &done);
        if (error != hipSuccess || done == extent.width)
            return error;
    }
    struct place rest_to = place_at(to, done, 0, 0);
    struct place rest_from = place_at(from, done, 0, 0);
    extent.width -= done;
    return to->host ? staging_download(stream, &rest_to, &rest_from, extent)
                    : staging_upload(stream, &rest_to, &rest_from, extent);
}

/* Between GPUs with no peer access. AMD's runtime too maps one side to the other GPU, rather than go by the host. */
COLD static hipError_t copy_between_strangers(struct stream *stream, struct place to, struct place from,
                                              struct hb_extent extent)
{
    if (memory_map_for_copy(to.owner, to.gpu.address, from.owner))
        to.users |= hb_agent_bit(from.owner->agent);
    else if (memory_map_for_copy(from.owner, from.gpu.address, to.owner))
        from.users |= hb_agent_bit(to.owner->agent);
    return to.users & from.users ? transfer_copy(stream, &to, &from, &extent)
                                 : staging_copy_in_turn(stream, &to, &from, extent);
}

static ALWAYS_INLINE hipError_t route(struct stream *stream, const struct place *to, const struct place *from,
                                      const struct hb_extent *extent)
{
    if (to->users & from->users)
        return transfer_copy(stream, to, from, extent);
    if (to->owner && from->owner)
        return copy_between_strangers(stream, *to, *from, *extent);
    if (to->owner && extent_is_row(*extent) && extent->width <= HB_BLIT_INLINE_MAX) {
        hipError_t error = transfer_inline(stream, to, from->host, extent->width);
        if (likely(error != hipErrorNoBinaryForGpu))
            return error;
    }
    return copy_pageable(stream, to, from, *extent);
}

/* Checks the kind and both sides. An empty copy has spans of 0, and its sides are left unset. */
static ALWAYS_INLINE hipError_t resolve_both(const struct box_copy *box, size_t to_span, size_t from_span,
                                             struct side *destination, struct side *source)
{
    hipMemcpyKind kind = box->kind == hipMemcpyDeviceToDeviceNoCU ? hipMemcpyDeviceToDevice : box->kind;
    if ((unsigned)kind > hipMemcpyDefault)
        return error_report(hipErrorInvalidMemcpyDirection, "%d is not a hipMemcpyKind", (int)kind);
    if (!to_span)
        return hipSuccess;
    static const struct {
        uint8_t to, from;
    } statements[] = {
        [hipMemcpyHostToHost] = {STATED_HOST, STATED_HOST},
        [hipMemcpyHostToDevice] = {STATED_DEVICE, STATED_HOST},
        [hipMemcpyDeviceToHost] = {STATED_HOST, STATED_DEVICE},
        [hipMemcpyDeviceToDevice] = {STATED_DEVICE, STATED_DEVICE},
        [hipMemcpyDefault] = {STATED_NOTHING, STATED_NOTHING},
    };
    hipError_t error = resolve(box->to, to_span, statements[kind].to, box->from.address, destination);
    return error == hipSuccess ? resolve(box->from, from_span, statements[kind].from, box->to.address, source) : error;
}

/* HIP and CUDA both promise that a copy from host memory to host memory is done when its call returns. */
static ALWAYS_INLINE bool stays_on_host(const struct side *to, const struct side *from, hipMemcpyKind kind)
{
    return to->place.host && from->place.host && (kind == hipMemcpyHostToHost || (!to->managed && !from->managed));
}

/* Ends a copy or a fill. `unseen` says that only its device can see the result. */
static ALWAYS_INLINE hipError_t finish(struct stream *stream, hipError_t error, enum copy_wait wait, bool unseen)
{
    bool waits = wait == COPY_SYNC || (wait == COPY_BLOCKING && !unseen) || (options.serialize_copy & SERIALIZE_AFTER);
    return unlikely(waits) && error == hipSuccess ? stream_synchronize(stream) : error;
}

static ALWAYS_INLINE hipError_t copy(struct stream *stream, const struct box_copy *box, size_t to_span,
                                     size_t from_span, enum copy_wait wait)
{
    struct side destination;
    struct side source;
    hipError_t error = resolve_both(box, to_span, from_span, &destination, &source);
    if (error != hipSuccess || !to_span)
        return error;

    struct hb_extent extent = box->extent;
    error = stream_serialize(stream, options.serialize_copy);
    if (error == hipSuccess)
        error = route(stream, &destination.place, &source.place, &extent);
    if (wait == COPY_ASYNC && stays_on_host(&destination, &source, box->kind))
        wait = COPY_SYNC;
    bool unseen = destination.private && source.private && destination.place.owner == stream->device &&
                  source.place.owner == stream->device;
    return finish(stream, error, wait, unseen);
}

hipError_t copy_range(struct stream *stream, void *to, const void *from, size_t size, hipMemcpyKind kind,
                      enum copy_wait wait)
{
    return copy(stream, &(struct box_copy){{.address = to}, {.address = (void *)from}, {size, 1, 1}, kind}, size, size,
                wait);
}

/* Checks a box's pitches, and gives the bytes from its first to its last: 0 for an empty box. */
static hipError_t box_span(struct hb_pitched box, struct hb_extent extent, size_t *span)
{
    *span = 0;
    if (extent_is_empty(extent))
        return hipSuccess;
    if (box.pitch < extent.width && !extent_is_row(extent))
        return error_report(hipErrorInvalidPitchValue, "a pitch of %zu is less than the width of %zu bytes", box.pitch,
                            extent.width);
    size_t slice = 0;
    size_t slices = 0;
    if (__builtin_mul_overflow(extent.height - 1, box.pitch, &slice) ||
        __builtin_add_overflow(slice, extent.width, &slice) || (extent.depth > 1 && box.slice < slice) ||
        __builtin_mul_overflow(extent.depth - 1, box.slice, &slices) || __builtin_add_overflow(slices, slice, span))
        return error_report(hipErrorInvalidValue, "a box of %zu by %zu by %zu does not fit pitches of %zu and %zu",
                            extent.width, extent.height, extent.depth, box.pitch, box.slice);
    return hipSuccess;
}

static hipError_t box_spans(const struct box_copy *box, size_t *to_span, size_t *from_span)
{
    hipError_t error = box_span(box->to, box->extent, to_span);
    return error == hipSuccess ? box_span(box->from, box->extent, from_span) : error;
}

hipError_t copy_box(struct stream *stream, const struct box_copy *box, enum copy_wait wait)
{
    size_t to_span = 0;
    size_t from_span = 0;
    hipError_t error = box_spans(box, &to_span, &from_span);
    if (error != hipSuccess)
        return error;
    bool packed = to_span == from_span && to_span == box->extent.width * box->extent.height * box->extent.depth;
    if (packed)
        return copy_range(stream, box->to.address, box->from.address, to_span, box->kind, wait);
    return copy(stream, box, to_span, from_span, wait);
}

/* Checks a box and both its sides, which are zeroed if it is empty. */
static hipError_t resolve_box(const struct box_copy *box, struct side *to, struct side *from)
{
    size_t to_span = 0;
    size_t from_span = 0;
    *to = *from = (struct side){0};
    hipError_t error = box_spans(box, &to_span, &from_span);
    return error == hipSuccess ? resolve_both(box, to_span, from_span, to, from) : error;
}

static bool is_pageable(const struct side *side)
{
    return side->place.host && !side->place.users;
}

hipError_t copy_box_in_turn(struct stream *stream, const struct box_copy *box)
{
    struct side to;
    struct side from;
    hipError_t error = resolve_box(box, &to, &from);
    if (error != hipSuccess)
        return error;
    return is_pageable(&to) || is_pageable(&from) ? staging_copy_in_turn(stream, &to.place, &from.place, box->extent)
                                                  : copy_box(stream, box, COPY_QUEUED);
}

struct effect copy_effect(const struct box_copy *box, enum copy_wait wait)
{
    static const enum effect_waits waits[] = {
        [COPY_ASYNC] = WAITS_AS_ASYNC, [COPY_BLOCKING] = WAITS_AS_BLOCKING, [COPY_SYNC] = WAITS_ALWAYS};
    return (struct effect){.kind = EFFECT_TRANSFER,
                           .to = {.address = box->to.address, .pitch = box->to.pitch, .slice = box->to.slice},
                           .from = {.address = box->from.address, .pitch = box->from.pitch, .slice = box->from.slice},
                           .size = box->extent.width,
                           .height = box->extent.height,
                           .depth = box->extent.depth,
                           .waits = waits[wait],
                           .host_to_host = box->kind == hipMemcpyHostToHost};
}

/* The GPUs that the program has let reach one side. A mapping that an earlier copy made for itself does not count. */
static hb_agent_set granted_users(const struct place *place)
{
    struct allocation allocation;
    if (!place->owner)
        return device_agents;
    bool from_malloc = pointer_map_find(place->gpu.address, &allocation) && allocation.kind == ALLOCATION_DEVICE;
    return from_malloc ? place->owner->peers | hb_agent_bit(place->owner->agent) : place->users;
}

hipError_t copy_inspect(const struct box_copy *box, struct copy_facts *facts)
{
    struct side to;
    struct side from;
    hipError_t error = resolve_box(box, &to, &from);
    *facts = (struct copy_facts){
        .owner = from.place.owner ? from.place.owner : to.place.owner,
        .users = granted_users(&to.place) & granted_users(&from.place),
    };
    return error;
}

static ALWAYS_INLINE hipError_t fill(struct stream *stream, struct hb_pitched to, size_t span, uint32_t pattern,
                                     struct hb_extent extent, enum copy_wait wait)
{
    if (!span)
        return hipSuccess;

    struct side side;
    hipError_t error = resolve(to, span, STATED_DEVICE, NULL, &side);
    if (error == hipSuccess)
        error = stream_serialize(stream, options.serialize_copy);
    if (error != hipSuccess)
        return error;
    error = transfer_fill(stream, &side.place, pattern, &extent);
    if (unlikely(error == hipErrorNoBinaryForGpu))
        error = staging_fill(stream, &side.place, pattern, extent);

    /* AMD's runtime waits for a fill from inside an allocation, and programs may have come to rely on that. */
    bool unseen = side.private && side.at_start && side.place.owner == stream->device;
    return finish(stream, error, wait, unseen);
}

hipError_t fill_range(struct stream *stream, void *to, uint32_t pattern, size_t size, enum copy_wait wait)
{
    return fill(stream, (struct hb_pitched){.address = to}, size, pattern, (struct hb_extent){size, 1, 1}, wait);
}

hipError_t fill_box(struct stream *stream, struct hb_pitched to, uint32_t pattern, struct hb_extent extent,
                    enum copy_wait wait)
{
    size_t span = 0;
    hipError_t error = box_span(to, extent, &span);
    return error == hipSuccess ? fill(stream, to, span, pattern, extent, wait) : error;
}
