/* Allocating and freeing. */
#include <string.h>

#include "base/observer.h"
#include "checker/call.h"

/* A pool packs its allocations, so we ask for this much more to leave a gap. Others lie between guard pages. */
#define POOL_GAP 256
/* Poison makes the host pay for every page, and some programs reserve most of a card's memory at once. */
#define MOST_POISONED_BYTES (UINT64_C(4) << 30)

static struct allocation model_of(struct call *call, enum allocation_kind kind, const void *pointer, size_t size)
{
    struct allocation model = {
        .base = (uintptr_t)pointer, .size = size, .extent = size, .kind = kind, .name = call->name};

    call_find_device(call);
    model.device = call->device;
    host_site_capture(&model.made_at);
    return model;
}

static bool can_poison(const struct allocation *allocation)
{
    if (allocation->size <= MOST_POISONED_BYTES)
        return true;
    checker_lock();
    report_limit("an allocation is larger than 4 GiB, so reads of its unwritten bytes are not found");
    checker_unlock();
    return false;
}

static bool poison(const struct allocation *allocation)
{
    uint32_t *words = vgpu_backing(allocation->base, round_up(allocation->size, 4));

    for (uint64_t i = 0; words && i < round_up(allocation->size, 4) / 4; i++)
        words[i] = POISON;
    return words != NULL;
}

static void add(struct call *call, enum allocation_kind kind, const void *pointer, size_t size)
{
    if (!pointer || size == 0)
        return;

    struct allocation model = model_of(call, kind, pointer, size);
    if (allocation_is_bounded(&model) && model.base % PAGE_BYTES == 0)
        model.extent = round_up(size, PAGE_BYTES);
    if (kind == ALLOCATION_DEVICE && can_poison(&model) && poison(&model))
        shadow_track_writes(&model);
    checker_lock();
    allocation_add(&model);
    checker_unlock();
}

/* Memory for signals is small, the runtime's own, and starts as zero. */
static void add_with_flags(struct call *call, const void *pointer, size_t size, unsigned flags)
{
    if (flags != hipMallocSignalMemory)
        add(call, ALLOCATION_DEVICE, pointer, size);
}

static void add_registered(struct call *call, void *pointer, size_t size)
{
    void *device_pointer = NULL;
    if (RUNTIME(hipHostGetDevicePointer)(&device_pointer, pointer, 0) != hipSuccess)
        return;

    struct allocation model = model_of(call, ALLOCATION_REGISTERED, device_pointer, size);
    model.host_base = (uintptr_t)pointer;
    checker_lock();
    allocation_add(&model);
    checker_unlock();
}

static void add_imported(struct call *call, void *pointer)
{
    hipDeviceptr_t base = NULL;
    size_t size = 0;

    if (RUNTIME(hipMemGetAddressRange)(&base, &size, pointer) == hipSuccess)
        add(call, ALLOCATION_MAPPED, base, size);
}

static void forget(const void *pointer, size_t size)
{
    checker_lock();
    const struct allocation *registered = allocation_find_registered((uintptr_t)pointer);
    allocations_forget(registered ? registered->base : (uintptr_t)pointer, size);
    checker_unlock();
}

/* The live allocation that starts at `pointer`, or NULL. Under the lock. */
static struct allocation *allocation_to_free(const struct call *call, const void *pointer, const struct host_site *site)
{
    struct allocation *allocation = allocation_find((uintptr_t)pointer, UINT64_MAX, NULL);

    if (!allocation || allocation->base != (uintptr_t)pointer || allocation->kind >= ALLOCATION_VARIABLE)
        return NULL;
    if (!allocation->freed_by)
        return allocation;
    report_finding(&(struct finding){
        .kind = ERROR_DOUBLE_FREE,
        .actor = {.name = call->name, .site = site},
        .address = allocation->base,
        .allocation = allocation,
    });
    return NULL;
}

/* A free waits for every device first, and programs depend on that. */
static void begin_free(struct call *call, const void *pointer)
{
    struct host_site site;

    if (!pointer)
        return;
    host_site_capture(&site);
    call_waits_for_device(call, ALL_DEVICES);
    checker_lock();
    call->allocation = allocation_to_free(call, pointer, &site);
    if (call->allocation)
        allocation_hold(call->allocation);
    checker_unlock();
}

static void end_free(struct call *call)
{
    struct host_site site;

    if (!call->allocation)
        return;
    host_site_capture(&site);
    checker_lock();
    allocation_free_called(call->allocation, call->name, &site);
    allocation_kill(call->allocation);
    checker_unlock();
}

/* To the other streams, allocating and freeing in stream order are writes of the whole. Under the lock. */
static void enqueue_whole(struct call *call, enum transfer_kind kind, struct allocation *allocation,
                          const struct host_site *site)
{
    call->operation = operation_enqueue(call_stream(call), call->name);
    transfer_enqueue(&(struct transfer){
        .kind = kind,
        .operation = call->operation,
        .to = {.address = allocation->base, .allocation = allocation},
        .shape = {allocation->size, 1, 1},
        .site = *site,
    });
}

static void begin_pool_allocation(struct call *call, size_t *size, hipStream_t stream)
{
    if (*size == 0 || *size > SIZE_MAX - POOL_GAP || !call_use_stream(call, stream))
        return;
    call->size = *size;
    *size += POOL_GAP;
}

/* Earlier work may still be using these addresses, so the poison has to go through the stream. */
static void end_pool_allocation(struct call *call, void *pointer)
{
    if (call->size == 0)
        return;

    struct allocation model = model_of(call, ALLOCATION_POOL, pointer, call->size);
    model.extent += POOL_GAP;
    if (can_poison(&model) && RUNTIME(hipMemsetD32Async)(pointer, (int)POISON, round_up(call->size, 4) / 4,
                                                         call->stream_handle) == hipSuccess)
        shadow_track_writes(&model);
    checker_lock();
    enqueue_whole(call, TRANSFER_ALLOCATE, allocation_add(&model), &model.made_at);
    checker_unlock();
}

static void free_in_order(struct call *call, const void *pointer, hipStream_t stream)
{
    struct host_site site;

    if (!pointer || !call_use_stream(call, stream))
        return;
    host_site_capture(&site);
    checker_lock();
    struct allocation *allocation = allocation_to_free(call, pointer, &site);
    if (allocation) {
        allocation_free_called(allocation, call->name, &site);
        enqueue_whole(call, TRANSFER_FREE, allocation, &site);
    }
    checker_unlock();
}

/* clang-format off */
#define WRAP_ALLOCATION(name, kind) \
    WRAP(name, (void **pointer, size_t size), (pointer, size), NOTHING, add(call, kind, *pointer, size))
#define WRAP_ALLOCATION_WITH_FLAGS(name, kind) \
    WRAP(name, (void **pointer, size_t size, unsigned flags), (pointer, size, flags), \
         NOTHING, add(call, kind, *pointer, size))
#define WRAP_FREE(name) WRAP(name, (void *pointer), (pointer), begin_free(call, pointer), end_free(call))

WRAP_ALLOCATION(hipMalloc, ALLOCATION_DEVICE)
WRAP_ALLOCATION(hipMallocHost, ALLOCATION_PINNED)
WRAP_ALLOCATION(hipMemAllocHost, ALLOCATION_PINNED)
WRAP_ALLOCATION_WITH_FLAGS(hipHostMalloc, ALLOCATION_PINNED)
WRAP_ALLOCATION_WITH_FLAGS(hipHostAlloc, ALLOCATION_PINNED)
WRAP_ALLOCATION_WITH_FLAGS(hipMallocManaged, ALLOCATION_MANAGED)
WRAP(hipExtMallocWithFlags, (void **pointer, size_t size, unsigned flags), (pointer, size, flags),
     NOTHING, add_with_flags(call, *pointer, size, flags))
WRAP(hipMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height), (pointer, pitch, width, height),
     NOTHING, add(call, ALLOCATION_DEVICE, *pointer, *pitch * height))
WRAP(hipMemAllocPitch, (hipDeviceptr_t *pointer, size_t *pitch, size_t width, size_t height, unsigned element_size),
     (pointer, pitch, width, height, element_size), NOTHING, add(call, ALLOCATION_DEVICE, *pointer, *pitch * height))
WRAP(hipMalloc3D, (hipPitchedPtr *pitched, hipExtent extent), (pitched, extent),
     NOTHING, add(call, ALLOCATION_DEVICE, pitched->ptr, pitched->pitch * extent.height * extent.depth))
WRAP_FREE(hipFree)
WRAP_FREE(hipHostFree)
WRAP_FREE(hipFreeHost)

WRAP(hipMallocAsync, (void **pointer, size_t size, hipStream_t stream), (pointer, size, stream),
     begin_pool_allocation(call, &size, stream), end_pool_allocation(call, *pointer))
WRAP(hipMallocFromPoolAsync, (void **pointer, size_t size, hipMemPool_t pool, hipStream_t stream),
     (pointer, size, pool, stream), begin_pool_allocation(call, &size, stream), end_pool_allocation(call, *pointer))
WRAP(hipFreeAsync, (void *pointer, hipStream_t stream), (pointer, stream), free_in_order(call, pointer, stream), NOTHING)

WRAP(hipHostRegister, (void *pointer, size_t size, unsigned flags), (pointer, size, flags),
     NOTHING, add_registered(call, pointer, size))
WRAP(hipHostUnregister, (void *pointer), (pointer), call_waits_for_device(call, ALL_DEVICES), forget(pointer, 1))
WRAP(hipIpcOpenMemHandle, (void **pointer, hipIpcMemHandle_t handle, unsigned flags), (pointer, handle, flags),
     NOTHING, add_imported(call, *pointer))
WRAP(hipIpcCloseMemHandle, (void *pointer), (pointer), NOTHING, forget(pointer, 1))
WRAP(hipMemMap,
     (void *pointer, size_t size, size_t offset, hipMemGenericAllocationHandle_t handle, unsigned long long flags),
     (pointer, size, offset, handle, flags), NOTHING, add(call, ALLOCATION_MAPPED, pointer, size))
WRAP(hipMemUnmap, (void *pointer, size_t size), (pointer, size), NOTHING, forget(pointer, size))
/* clang-format on */
