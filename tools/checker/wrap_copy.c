/* Copies and fills. */
#include <string.h>

#include "base/observer.h"
#include "checker/call.h"

/* When a call returns only after its work is done, by the rules that HIP shares with CUDA. */
enum waiting {
    WAITS_IF_PAGEABLE, /* an asynchronous copy that has to put its result in pageable memory */
    WAITS_IF_HOST,     /* a plain copy or fill, unless all its memory is a device's */
    WAITS_ALWAYS,
};

static struct region rows(const void *pointer, size_t pitch)
{
    return (struct region){.address = (uintptr_t)pointer, .pitch = pitch};
}

static struct region volume(hipPitchedPtr pitched, hipPos position)
{
    struct region region = {.pitch = pitched.pitch, .slice_pitch = pitched.pitch * pitched.ysize};

    if (pitched.ptr)
        region.address =
            (uintptr_t)pitched.ptr + (position.z * region.slice_pitch) + (position.y * region.pitch) + position.x;
    return region;
}

static bool is_on_device(const struct region *region)
{
    const struct allocation *allocation = region->allocation;

    return allocation && allocation->kind != ALLOCATION_PINNED && allocation->kind != ALLOCATION_MANAGED &&
           allocation->kind != ALLOCATION_REGISTERED;
}

/*
 * Finds the region's allocation, and leaves it out after an error. `mapped` says whether a GPU has the address: where
 * we could not reserve a freed one, malloc may have it now.
 */
static void resolve(const struct call *call, struct transfer *transfer, struct region *region, enum use use,
                    bool mapped)
{
    struct allocation *allocation = allocation_find_registered(region->address);
    if (allocation)
        region->address += allocation->base - allocation->host_base;
    else
        allocation = allocation_find(region->address, UINT64_MAX, NULL);
    if (!allocation || (allocation->dead && !allocation->reserved && !mapped))
        return;

    uint64_t span = region_span(region, &transfer->shape);
    uint64_t offset = region->address - allocation->base;
    if (!allocation->freed_by && offset < allocation->size && span <= allocation->size - offset) {
        region->allocation = allocation;
        return;
    }
    if (allocation_is_bounded(allocation))
        report_finding(&(struct finding){
            .kind = allocation->freed_by ? ERROR_USE_AFTER_FREE : ERROR_OUT_OF_BOUNDS,
            .actor = {.name = call->name, .site = &transfer->site, .operation = call->operation},
            .use = use,
            .address = region->address,
            .size = span,
            .allocation = allocation,
        });
}

static bool waits(const struct transfer *transfer, enum waiting waiting, bool to_is_mapped)
{
    if (waiting == WAITS_IF_PAGEABLE)
        return transfer->from.address && transfer->to.address && !transfer->to.allocation && !to_is_mapped;
    return waiting == WAITS_ALWAYS || !is_on_device(&transfer->to) ||
           (transfer->from.address && !is_on_device(&transfer->from));
}

/* Rows that overlap, or that are past counting, make the runtime refuse the call. */
static bool is_regular(const struct region *region, const struct shape *shape)
{
    return !region->address || ((shape->height == 1 || region->pitch >= shape->width) &&
                                (shape->depth == 1 || region->slice_pitch / shape->height >= shape->width));
}

static void move(struct call *call, struct region to, struct region from, struct shape shape, hipStream_t stream,
                 enum waiting waiting)
{
    struct transfer transfer = {.kind = TRANSFER_DATA, .to = to, .from = from, .shape = shape};
    if (shape.width == 0 || shape.height == 0 || shape.depth == 0 || !is_regular(&to, &shape) ||
        !is_regular(&from, &shape) || !call_use_stream(call, stream))
        return;

    bool to_is_mapped = to.address && vgpu_backing(to.address, 1);
    bool from_is_mapped = from.address && vgpu_backing(from.address, 1);
    host_site_capture(&transfer.site);
    checker_lock();
    struct stream *ordered = call_stream(call);
    transfer.operation = call->operation = operation_enqueue(ordered, call->name);
    resolve(call, &transfer, &transfer.from, USE_READ, from_is_mapped);
    resolve(call, &transfer, &transfer.to, USE_WRITE, to_is_mapped);
    if (waits(&transfer, waiting, to_is_mapped))
        stream_snapshot(ordered, &call->waited);

    /* For check_result(). */
    if (call->waited.count > 0 && !to_is_mapped && to.address && transfer.from.allocation &&
        transfer.from.allocation->written) {
        call->allocation = transfer.from.allocation;
        allocation_hold(call->allocation);
        call->address = transfer.from.address;
        call->memory = (void *)to.address;
        call->size = shape.width;
    }
    transfer_enqueue(&transfer);
    checker_unlock();
}

/* Fetching a buffer that is partly filled is common and right. Fetching one with nothing in it is an error. */
static void check_result(struct call *call)
{
    struct host_site site;
    if (!call->allocation || call->size < 4)
        return;

    uint64_t offset = call->address - call->allocation->base;
    if (shadow_any_written(call->allocation, offset, call->size))
        return;
    for (uint64_t i = 0; i < call->size; i++)
        if (((const uint8_t *)call->memory)[i] != (uint8_t)(POISON >> (8 * ((offset + i) % 4))))
            return;

    host_site_capture(&site);
    checker_lock();
    report_finding(&(struct finding){
        .kind = ERROR_UNWRITTEN,
        .actor = {.name = call->name, .site = &site, .operation = call->operation},
        .use = USE_READ,
        .address = call->address,
        .size = call->size,
        .allocation = call->allocation,
    });
    checker_unlock();
}

static void copy(struct call *call, const void *to, const void *from, size_t size, hipStream_t stream,
                 enum waiting waiting)
{
    move(call, rows(to, 0), rows(from, 0), (struct shape){size, 1, 1}, stream, waiting);
}

static void fill(struct call *call, const void *to, size_t size, hipStream_t stream, enum waiting waiting)
{
    copy(call, to, NULL, size, stream, waiting);
}

/* hipMemcpyPeer is ordered with the null streams of the two devices as well as with the caller's. */
static void copy_between_devices(struct call *call, void *to, int to_device, const void *from, int from_device,
                                 size_t size)
{
    if (to_device < 0 || to_device >= MAX_DEVICES || from_device < 0 || from_device >= MAX_DEVICES)
        return;

    call_find_device(call);
    checker_lock();
    stream_wait_stream(stream_null(call->device), stream_null(to_device));
    stream_wait_stream(stream_null(call->device), stream_null(from_device));
    checker_unlock();
    copy(call, to, from, size, NULL, WAITS_ALWAYS);
}

/* An array's side has no address, and with one the width counts elements, so then only the order is followed. */
static void copy_3d(struct call *call, const hipMemcpy3DParms *copy, hipStream_t stream, enum waiting waiting)
{
    if (!copy)
        return;
    if (copy->srcArray || copy->dstArray)
        move(call, rows(NULL, 0), rows(NULL, 0), (struct shape){1, 1, 1}, stream, waiting);
    else
        move(call, volume(copy->dstPtr, copy->dstPos), volume(copy->srcPtr, copy->srcPos),
             (struct shape){copy->extent.width, copy->extent.height, copy->extent.depth}, stream, waiting);
}

static void fill_3d(struct call *call, hipPitchedPtr to, hipExtent extent, hipStream_t stream, enum waiting waiting)
{
    move(call, volume(to, (hipPos){0}), rows(NULL, 0), (struct shape){extent.width, extent.height, extent.depth},
         stream, waiting);
}

/* A copy whose bytes we do not work out. It still orders its stream, and the poison shows what it wrote. */
static void order_only(struct call *call, hipStream_t stream, enum waiting waiting)
{
    fill(call, NULL, 1, stream, waiting);
    checker_lock();
    report_limit("copies with arrays or driver-style descriptions are not checked; only their order is followed");
    checker_unlock();
}

static void *symbol_address(const void *symbol, size_t offset)
{
    void *address = NULL;

    return RUNTIME(hipGetSymbolAddress)(&address, symbol) == hipSuccess ? (char *)address + offset : NULL;
}

/* clang-format off */
#define UNWRAP(...) __VA_ARGS__
/* A call and its Async form. `action` sees `stream` and `waiting`. */
#define WRAP_PAIR(wrap, name, parameters, arguments, action) \
    wrap(name, parameters, arguments, \
         hipStream_t stream = NULL; enum waiting waiting = WAITS_IF_HOST; action, check_result(call)) \
    wrap(name##Async, (UNWRAP parameters, hipStream_t stream), (UNWRAP arguments, stream), \
         enum waiting waiting = WAITS_IF_PAGEABLE; action, check_result(call))

WRAP_PAIR(WRAP_TWINS, hipMemcpy, (void *destination, const void *source, size_t size, hipMemcpyKind kind),
          (destination, source, size, kind), copy(call, destination, source, size, stream, waiting))
WRAP(hipMemcpyWithStream, (void *destination, const void *source, size_t size, hipMemcpyKind kind, hipStream_t stream),
     (destination, source, size, kind, stream), copy(call, destination, source, size, stream, WAITS_ALWAYS),
     check_result(call))
WRAP_PAIR(WRAP, hipMemcpyHtoD, (hipDeviceptr_t destination, const void *source, size_t size),
          (destination, source, size), copy(call, destination, source, size, stream, waiting))
WRAP_PAIR(WRAP, hipMemcpyDtoH, (void *destination, hipDeviceptr_t source, size_t size),
          (destination, source, size), copy(call, destination, source, size, stream, waiting))
WRAP_PAIR(WRAP, hipMemcpyDtoD, (hipDeviceptr_t destination, hipDeviceptr_t source, size_t size),
          (destination, source, size), copy(call, destination, source, size, stream, waiting))

WRAP(hipMemcpyPeer, (void *destination, int destination_device, const void *source, int source_device, size_t size),
     (destination, destination_device, source, source_device, size),
     copy_between_devices(call, destination, destination_device, source, source_device, size), NOTHING)
WRAP(hipMemcpyPeerAsync,
     (void *destination, int destination_device, const void *source, int source_device, size_t size, hipStream_t stream),
     (destination, destination_device, source, source_device, size, stream),
     copy(call, destination, source, size, stream, WAITS_IF_PAGEABLE), NOTHING)

WRAP_PAIR(WRAP_TWINS, hipMemcpyToSymbol,
          (const void *symbol, const void *source, size_t size, size_t offset, hipMemcpyKind kind),
          (symbol, source, size, offset, kind), copy(call, symbol_address(symbol, offset), source, size, stream, waiting))
WRAP_PAIR(WRAP_TWINS, hipMemcpyFromSymbol,
          (void *destination, const void *symbol, size_t size, size_t offset, hipMemcpyKind kind),
          (destination, symbol, size, offset, kind),
          copy(call, destination, symbol_address(symbol, offset), size, stream, waiting))

WRAP_PAIR(WRAP_TWINS, hipMemcpy2D,
          (void *destination, size_t destination_pitch, const void *source, size_t source_pitch, size_t width,
           size_t height, hipMemcpyKind kind),
          (destination, destination_pitch, source, source_pitch, width, height, kind),
          move(call, rows(destination, destination_pitch), rows(source, source_pitch), (struct shape){width, height, 1},
               stream, waiting))
WRAP_PAIR(WRAP_TWINS, hipMemcpy3D, (const hipMemcpy3DParms *copy), (copy), copy_3d(call, copy, stream, waiting))

WRAP_PAIR(WRAP_TWINS, hipMemset, (void *destination, int value, size_t size), (destination, value, size),
          fill(call, destination, size, stream, waiting))
WRAP_PAIR(WRAP, hipMemsetD8, (hipDeviceptr_t destination, unsigned char value, size_t count),
          (destination, value, count), fill(call, destination, count, stream, waiting))
WRAP_PAIR(WRAP, hipMemsetD16, (hipDeviceptr_t destination, unsigned short value, size_t count),
          (destination, value, count), fill(call, destination, 2 * count, stream, waiting))
WRAP_PAIR(WRAP, hipMemsetD32, (hipDeviceptr_t destination, int value, size_t count),
          (destination, value, count), fill(call, destination, 4 * count, stream, waiting))
WRAP_PAIR(WRAP_TWINS, hipMemset2D, (void *destination, size_t pitch, int value, size_t width, size_t height),
          (destination, pitch, value, width, height),
          move(call, rows(destination, pitch), rows(NULL, 0), (struct shape){width, height, 1}, stream, waiting))
WRAP_PAIR(WRAP_TWINS, hipMemset3D, (hipPitchedPtr destination, int value, hipExtent extent),
          (destination, value, extent), fill_3d(call, destination, extent, stream, waiting))

/* The layouts and numbers in these descriptions differ between the versions of HIP. */
WRAP_PAIR(WRAP, hipMemcpyParam2D, (const hip_Memcpy2D *copy), (copy), order_only(call, stream, waiting))
WRAP_PAIR(WRAP, hipDrvMemcpy3D, (const HIP_MEMCPY3D *copy), (copy), order_only(call, stream, waiting))
WRAP(hipDrvMemcpy2DUnaligned, (const hip_Memcpy2D *copy), (copy), order_only(call, NULL, WAITS_ALWAYS), NOTHING)

WRAP_PAIR(WRAP_TWINS, hipMemcpy2DToArray,
          (hipArray_t destination, size_t x, size_t y, const void *source, size_t source_pitch, size_t width,
           size_t height, hipMemcpyKind kind),
          (destination, x, y, source, source_pitch, width, height, kind), order_only(call, stream, waiting))
WRAP_PAIR(WRAP_TWINS, hipMemcpy2DFromArray,
          (void *destination, size_t destination_pitch, hipArray_const_t source, size_t x, size_t y, size_t width,
           size_t height, hipMemcpyKind kind),
          (destination, destination_pitch, source, x, y, width, height, kind), order_only(call, stream, waiting))
WRAP(hipMemcpyToArray, (hipArray_t destination, size_t x, size_t y, const void *source, size_t size, hipMemcpyKind kind),
     (destination, x, y, source, size, kind), order_only(call, NULL, WAITS_ALWAYS), NOTHING)
WRAP_TWINS(hipMemcpyFromArray,
           (void *destination, hipArray_const_t source, size_t x, size_t y, size_t size, hipMemcpyKind kind),
           (destination, source, x, y, size, kind), order_only(call, NULL, WAITS_ALWAYS), NOTHING)
WRAP_PAIR(WRAP, hipMemcpyHtoA, (hipArray_t destination, size_t offset, const void *source, size_t size),
          (destination, offset, source, size), order_only(call, stream, waiting))
WRAP_PAIR(WRAP, hipMemcpyAtoH, (void *destination, hipArray_t source, size_t offset, size_t size),
          (destination, source, offset, size), order_only(call, stream, waiting))
/* clang-format on */
