#include "ctx/copy/staging.h"

#include <stdlib.h>
#include <string.h>

#include "ctx/stream/callback.h"
#include "ctx/stream/wait.h"
#include "hsa_backend/sdma.h"
#include "util/range_tree.h"

enum {
    BUFFERS_KEPT = 8
};

struct staging {
    void *memory;
    struct hb_signal *last_use;
    uint64_t last_stream; /* its id */
    struct staging *next;
};

static void destroy(struct device *device, struct staging *buffer)
{
    if (buffer)
        hb_memory_free(buffer->memory);
    free(buffer);
    device->staging_count--;
}

static bool is_free(const struct staging *buffer, const struct stream *in_turn)
{
    return !buffer->last_use || (in_turn && buffer->last_stream == in_turn->id) || hb_signal_done(buffer->last_use);
}

/*
 * Takes an idle buffer, or gives NULL. If `in_turn` is a stream, the caller will touch the buffer only in that stream's
 * order, so one that the stream is still using will do.
 */
static struct staging *take_free(struct device *device, const struct stream *in_turn)
{
    lock_acquire(&device->staging_lock);
    struct staging **link = &device->staging;
    while (*link && !is_free(*link, in_turn))
        link = &(*link)->next;
    struct staging *buffer = *link;
    if (buffer)
        *link = buffer->next;
    lock_release(&device->staging_lock);

    if (buffer) {
        hb_signal_release(buffer->last_use);
        buffer->last_use = NULL;
    }
    return buffer;
}

static hipError_t take(struct stream *stream, bool in_turn, struct staging **out)
{
    struct device *device = stream->device;
    *out = take_free(device, in_turn ? stream : NULL);
    /* We wait for our own stream only: another's may be held up by something that this thread has yet to do. */
    if (!*out && !in_turn && device->staging_count >= BUFFERS_KEPT) {
        hipError_t error = stream_synchronize(stream);
        if (error != hipSuccess)
            return error;
        *out = take_free(device, NULL);
    }
    if (*out) {
        for (struct staging *extra; device->staging_count > BUFFERS_KEPT && (extra = take_free(device, NULL));)
            destroy(device, extra);
        return hipSuccess;
    }

    device->staging_count++;
    struct staging *buffer = calloc(1, sizeof(*buffer));
    if (!buffer || hb_memory_allocate(device->agent, HB_MEMORY_HOST, STAGING_SIZE, device_agents, &buffer->memory)) {
        destroy(device, buffer);
        return error_report(hipErrorOutOfMemory, "out of pinned host memory for a copy");
    }
    *out = buffer;
    return hipSuccess;
}

static void put_back(struct device *device, struct staging *buffer)
{
    lock_acquire(&device->staging_lock);
    buffer->next = device->staging;
    device->staging = buffer;
    lock_release(&device->staging_lock);
}

/* A part of a box that fits one buffer: whole slices, or whole rows of a slice, or a part of a row. */
struct piece {
    size_t x, y, z;
    struct hb_extent extent;
    struct staging *buffer;
    struct place staged; /* packed in the buffer */
};

/* Moves to the next piece, from a zeroed one to the first. False after the last. */
static bool next_piece(struct piece *piece, struct hb_extent whole)
{
    piece->x += piece->extent.width;
    if (piece->x == whole.width) {
        piece->x = 0;
        piece->y += piece->extent.height;
    }
    if (piece->y == whole.height) {
        piece->y = 0;
        piece->z += piece->extent.depth;
    }
    size_t rows = max_u64(STAGING_SIZE / whole.width, 1);
    piece->extent = (struct hb_extent){
        .width = min_u64(whole.width - piece->x, STAGING_SIZE),
        .height = min_u64(whole.height - piece->y, rows),
        .depth = min_u64(whole.depth - piece->z, max_u64(rows / whole.height, 1)),
    };
    return piece->z < whole.depth;
}

static struct place piece_of(const struct place *place, const struct piece *piece)
{
    return place_at(place, piece->x, piece->y, piece->z);
}

static hipError_t begin_piece(struct stream *stream, bool in_turn, struct piece *piece)
{
    hipError_t error = take(stream, in_turn, &piece->buffer);
    if (error != hipSuccess)
        return error;
    piece->staged = (struct place){
        .gpu = {piece->buffer->memory, piece->extent.width, piece->extent.width * piece->extent.height},
        .host = piece->buffer->memory,
        .users = device_agents,
    };
    return hipSuccess;
}

/*
 * Notes that the stream's work so far uses the buffer. On a lost GPU that fails, and the memory is leaked, since an
 * engine may still write it.
 */
static hipError_t mark_piece(struct stream *stream, struct piece *piece, hipError_t error)
{
    piece->buffer->last_stream = stream->id;
    hipError_t marked = stream_mark(stream, false, &piece->buffer->last_use);
    if (marked != hipSuccess) {
        free(piece->buffer);
        piece->buffer = NULL;
        stream->device->staging_count--;
    }
    return error == hipSuccess ? marked : error;
}

void staging_copy_on_host(const struct place *to, const struct place *from, struct hb_extent extent)
{
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            memmove(place_at(to, 0, y, z).host, place_at(from, 0, y, z).host, extent.width);
}

struct host_copy {
    struct place to, from;
    struct hb_extent extent;
};

_Static_assert(sizeof(struct host_copy) <= CALLBACK_PAYLOAD_MAX, "it is a callback's payload");

static void run_host_copy(hipError_t status, void *payload)
{
    const struct host_copy *copy = payload;
    if (status == hipSuccess)
        staging_copy_on_host(&copy->to, &copy->from, copy->extent);
}

/*
 * Copies between places that the CPU or one GPU reaches. With `in_turn`, the CPU's copy runs as a callback in the
 * stream's order.
 */
static hipError_t copy_directly(struct stream *stream, bool in_turn, const struct place *to, const struct place *from,
                                struct hb_extent extent)
{
    if (!to->host || !from->host)
        return transfer_copy(stream, to, from, &extent);
    if (in_turn)
        return callback_add(stream, run_host_copy, &(struct host_copy){*to, *from, extent}, sizeof(struct host_copy));
    staging_copy_on_host(to, from, extent);
    return hipSuccess;
}

/* Copies piece by piece, into a buffer and out of it. The destination may be pageable only with `in_turn`. */
static hipError_t send(struct stream *stream, bool in_turn, const struct place *to, const struct place *from,
                       struct hb_extent extent)
{
    hipError_t error = hipSuccess;
    for (struct piece piece = {0}; error == hipSuccess && next_piece(&piece, extent);) {
        error = begin_piece(stream, in_turn, &piece);
        if (error != hipSuccess)
            break;
        struct place destination = piece_of(to, &piece);
        struct place source = piece_of(from, &piece);
        error = copy_directly(stream, in_turn, &piece.staged, &source, piece.extent);
        /* A GPU writes all that it can, so that a fill of pinned memory keeps its turn too. */
        if (error == hipSuccess)
            error = destination.users ? transfer_copy(stream, &destination, &piece.staged, &piece.extent)
                                      : copy_directly(stream, in_turn, &destination, &piece.staged, piece.extent);
        error = mark_piece(stream, &piece, error);
        if (piece.buffer)
            put_back(stream->device, piece.buffer);
    }
    return error;
}

hipError_t staging_upload(struct stream *stream, const struct place *to, const struct place *from,
                          struct hb_extent extent)
{
    return send(stream, false, to, from, extent);
}

hipError_t staging_copy_in_turn(struct stream *stream, const struct place *to, const struct place *from,
                                struct hb_extent extent)
{
    return to->host && from->host ? copy_directly(stream, true, to, from, extent)
                                  : send(stream, true, to, from, extent);
}

/* Uploads the start of the row, and lets the GPU double that until the row is full. */
static hipError_t fill_row(struct stream *stream, const struct place *to, uint32_t pattern, size_t size)
{
    uint32_t start[1024];
    for (size_t i = 0; i < ARRAY_SIZE(start); i++)
        start[i] = pattern;

    size_t done = min_u64(size, sizeof(start));
    hipError_t error =
        staging_upload(stream, to, &(struct place){.host = (char *)start}, (struct hb_extent){done, 1, 1});
    for (; error == hipSuccess && done < size; done *= 2) {
        struct place rest = place_at(to, done, 0, 0);
        error = transfer_copy(stream, &rest, to, &(struct hb_extent){min_u64(done, size - done), 1, 1});
    }
    return error;
}

hipError_t staging_fill(struct stream *stream, const struct place *to, uint32_t pattern, struct hb_extent extent)
{
    /* A row holds whole elements, so the pattern runs on from one packed row into the next. */
    if (place_is_packed(to, extent))
        return fill_row(stream, to, pattern, extent.width * extent.height * extent.depth);

    hipError_t error = fill_row(stream, to, pattern, extent.width);
    for (size_t row = 1; error == hipSuccess && row < extent.height * extent.depth; row++) {
        struct place next = place_at(to, 0, row % extent.height, row / extent.height);
        error = transfer_copy(stream, &next, to, &(struct hb_extent){extent.width, 1, 1});
    }
    return error;
}

/* Waits for a piece that is on its way, if there is one, and unpacks it. */
static hipError_t receive(struct stream *stream, const struct place *to, const struct piece *piece, hipError_t error)
{
    if (!piece->buffer)
        return error;
    if (error == hipSuccess)
        error = signal_wait(stream->device, piece->buffer->last_use, false, HB_FOREVER);
    if (error == hipSuccess) {
        struct place destination = piece_of(to, piece);
        staging_copy_on_host(&destination, &piece->staged, piece->extent);
    }
    put_back(stream->device, piece->buffer);
    return error;
}

hipError_t staging_download(struct stream *stream, const struct place *to, const struct place *from,
                            struct hb_extent extent)
{
    /* The CPU unpacks one piece while the GPU fills the next. */
    struct piece previous = {0};
    hipError_t error = hipSuccess;
    for (struct piece piece = {0}; error == hipSuccess && next_piece(&piece, extent);) {
        error = begin_piece(stream, false, &piece);
        if (error != hipSuccess)
            break;
        struct place source = piece_of(from, &piece);
        error = mark_piece(stream, &piece, transfer_copy(stream, &piece.staged, &source, &piece.extent));
        error = receive(stream, to, &previous, error);
        previous = piece;
    }
    return receive(stream, to, &previous, error);
}

#define PIN_SIZE (32 * MIB) /* as in AMD's runtime */

struct pin {
    struct range pages;
    char *host; /* NULL when nothing is pinned */
    struct hb_signal *last_use;
};

/* The pages that copies have pinned. ROCr unpins by address, and cannot tell two pins of one address apart. */
static struct lock pins_lock;
static struct range_tree pins;

static void forget_pages(struct pin *pin)
{
    lock_acquire(&pins_lock);
    range_tree_remove(&pins, &pin->pages);
    lock_release(&pins_lock);
}

static bool pin_place(struct pin *pin, struct place *place, size_t size, struct device *device)
{
    uintptr_t start = (uintptr_t)place->host & ~(PAGE - 1);
    *pin = (struct pin){.pages = {.start = start, .size = align_up((uintptr_t)place->host + size, PAGE) - start}};
    lock_acquire(&pins_lock);
    bool taken = range_tree_insert(&pins, &pin->pages) != NULL;
    lock_release(&pins_lock);
    if (taken)
        return false;

    place->users = hb_agent_bit(device->agent);
    if (hb_memory_pin(device->agent, HB_MEMORY_HOST, place->host, size, place->users, &place->gpu.address) != HB_OK) {
        forget_pages(pin);
        return false;
    }
    pin->host = place->host;
    return true;
}

/* Waits until the GPU is done with the pages. Gives `error`, or else the wait's. */
static hipError_t unpin(struct stream *stream, struct pin *pin, hipError_t error)
{
    if (!pin->host)
        return error;
    hipError_t waited =
        pin->last_use ? signal_wait(stream->device, pin->last_use, false, HB_FOREVER) : stream_synchronize(stream);
    for (int i = 0; waited != hipSuccess && i < device_count; i++)
        hb_sdma_drain(devices[i].agent);
    hb_signal_release(pin->last_use);
    hb_memory_unpin(pin->host);
    forget_pages(pin);
    pin->host = NULL;
    return error == hipSuccess ? waited : error;
}

hipError_t pinning_copy(struct stream *stream, const struct place *to, const struct place *from, size_t size,
                        size_t *done)
{
    /* One part is pinned while the one before it is copied. */
    struct pin parts[2] = {0};
    unsigned turn = 0;
    hipError_t error = hipSuccess;

    for (*done = 0; *done < size && error == hipSuccess; turn ^= 1) {
        struct place destination = place_at(to, *done, 0, 0);
        struct place source = place_at(from, *done, 0, 0);
        struct place *pageable = to->owner ? &source : &destination;
        struct hb_extent part = {min_u64(size - *done, PIN_SIZE - (uintptr_t)pageable->host % PAGE), 1, 1};
        if (!pin_place(&parts[turn], pageable, part.width, place_device(to->owner ? to : from)))
            break;
        error = transfer_copy(stream, &destination, &source, &part);
        if (error == hipSuccess)
            error = stream_mark(stream, false, &parts[turn].last_use);
        error = unpin(stream, &parts[turn ^ 1], error);
        *done += part.width;
    }
    return unpin(stream, &parts[turn ^ 1], error);
}
