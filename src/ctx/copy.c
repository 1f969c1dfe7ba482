#include "ctx/copy.h"

#include "ctx/memory.h"
#include "ctx/pinning.h"
#include "ctx/staging.h"

struct side {
    struct place place;
    bool private; /* device memory that nobody can look at without a call of ours */
    bool at_start;
};

/* `span` is the number of bytes from the first that is touched to the last. */
static ALWAYS_INLINE hipError_t resolve(struct hb_pitched pitched, size_t span, bool must_be_ours, struct side *side)
{
    struct allocation allocation;
    if (!pointer_map_find(pitched.address, &allocation)) {
        if (must_be_ours || !pitched.address || (uintptr_t)pitched.address + span < span)
            return memory_report(hipErrorInvalidValue, pitched.address, must_be_ours ? "device memory" : "host memory");
        *side = (struct side){.place = {.gpu = {NULL, pitched.pitch, pitched.slice}, .host = pitched.address}};
        return hipSuccess;
    }

    size_t offset = allocation_offset(&allocation, pitched.address);
    bool fits = span <= allocation.range.size - offset;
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

static ALWAYS_INLINE hipError_t route(struct stream *stream, const struct place *to, const struct place *from,
                                      const struct hb_extent *extent)
{
    if (to->users & from->users)
        return transfer_copy(stream, to, from, extent);
    if (to->owner && from->owner)
        return staging_upload(stream, to, from, *extent);
    if (to->owner && extent_is_row(*extent) && extent->width <= HB_BLIT_INLINE_MAX) {
        hipError_t error = transfer_inline(stream, to, from->host, extent->width);
        if (likely(error != hipErrorNoBinaryForGpu))
            return error;
    }
    return copy_pageable(stream, to, from, *extent);
}

static ALWAYS_INLINE hipError_t copy(struct stream *stream, struct hb_pitched to, size_t to_span,
                                     struct hb_pitched from, size_t from_span, struct hb_extent extent,
                                     hipMemcpyKind kind, enum copy_wait wait)
{
    if (kind == hipMemcpyDeviceToDeviceNoCU)
        kind = hipMemcpyDeviceToDevice;
    if ((unsigned)kind > hipMemcpyDefault)
        return error_report(hipErrorInvalidMemcpyDirection, "%d is not a hipMemcpyKind", (int)kind);
    if (!to_span)
        return hipSuccess;

    struct side destination;
    struct side source;
    bool both = kind == hipMemcpyDeviceToDevice;
    hipError_t error = resolve(to, to_span, both || kind == hipMemcpyHostToDevice, &destination);
    if (error == hipSuccess)
        error = resolve(from, from_span, both || kind == hipMemcpyDeviceToHost, &source);
    if (error != hipSuccess)
        return error;

    error = route(stream, &destination.place, &source.place, &extent);
    bool unseen = destination.private && source.private && destination.place.owner == stream->device &&
                  source.place.owner == stream->device;
    return stream_finish(stream, error, wait == COPY_SYNC || (wait == COPY_BLOCKING && !unseen));
}

hipError_t copy_range(struct stream *stream, void *to, const void *from, size_t size, hipMemcpyKind kind,
                      enum copy_wait wait)
{
    return copy(stream, (struct hb_pitched){.address = to}, size, (struct hb_pitched){.address = (void *)from}, size,
                (struct hb_extent){size, 1, 1}, kind, wait);
}

/* 0 for an empty box. */
static hipError_t box_span(struct hb_pitched box, struct hb_extent extent, size_t *span)
{
    *span = 0;
    if (!extent.width || !extent.height || !extent.depth)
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

hipError_t copy_box(struct stream *stream, struct hb_pitched to, struct hb_pitched from, struct hb_extent extent,
                    hipMemcpyKind kind, enum copy_wait wait)
{
    size_t to_span = 0;
    size_t from_span = 0;
    hipError_t error = box_span(to, extent, &to_span);
    if (error == hipSuccess)
        error = box_span(from, extent, &from_span);
    if (error != hipSuccess)
        return error;
    if (to_span == from_span && to_span == extent.width * extent.height * extent.depth)
        return copy_range(stream, to.address, from.address, to_span, kind, wait);
    return copy(stream, to, to_span, from, from_span, extent, kind, wait);
}

static ALWAYS_INLINE hipError_t fill(struct stream *stream, struct hb_pitched to, size_t span, uint32_t pattern,
                                     struct hb_extent extent, enum copy_wait wait)
{
    if (!span)
        return hipSuccess;
    struct side side;
    hipError_t error = resolve(to, span, true, &side);
    if (error != hipSuccess)
        return error;
    error = transfer_fill(stream, &side.place, pattern, &extent);
    if (unlikely(error == hipErrorNoBinaryForGpu))
        error = staging_fill(stream, &side.place, pattern, extent);

    /* AMD's runtime waits for a fill from inside an allocation, and programs may have come to rely on that. */
    bool unseen = side.private && side.at_start && side.place.owner == stream->device;
    return stream_finish(stream, error, wait == COPY_SYNC || (wait == COPY_BLOCKING && !unseen));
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
