/* Allocating, registering, sharing and freeing. */
#include <string.h>

#include "base/observer.h"
#include "checker/hang/task.h"
#include "checker/host/effects.h"
#include "checker/host/fault.h"
#include "checker/host/host_access.h"
#include "checker/host/pace.h"
#include "checker/host/raw_calls.h"
#include "checker/host/remote.h"
#include "checker/host/transfer.h"
#include "checker/host/watch.h"
#include "checker/shadow/written.h"
#include "util/macros.h"

/* A pool packs its allocations, so the checker asks for this much more to leave a gap. Others lie between guard pages.
 */
#define POOL_GAP 256
#define GRAPH_ALIGNMENT 256 /* HIP promises this much, so the bytes up to the next multiple are nobody's */
/* Poison makes the host pay for every page, and some programs reserve most of a card's memory at once. */
#define MOST_POISONED_BYTES (UINT64_C(4) << 30)

struct pending_free {
    struct duty duty;
    struct allocation *allocation;
};

/* Kernels reach these without an argument. Each has a reference. */
static struct allocation **managed_variables;
static size_t managed_variable_count;

static struct allocation model_of(const struct call *call, enum allocation_kind kind, const void *pointer, size_t size)
{
    struct allocation model = {
        .base = (uintptr_t)pointer,
        .size = size,
        .extent = size,
        .kind = kind,
        .host_visible = kind == ALLOCATION_PINNED || kind == ALLOCATION_MANAGED || kind == ALLOCATION_SIGNAL ||
                        kind == ALLOCATION_MANAGED_VARIABLE || kind == ALLOCATION_REGISTERED,
        .device = call->device,
        .name = call->name,
        .made_at = call->site,
    };

    if (kind != ALLOCATION_POOL && kind < ALLOCATION_REGISTERED && model.base % PAGE_BYTES == 0)
        model.extent = round_up(size, PAGE_BYTES);
    return model;
}

static void *output_of(const struct effect *effect)
{
    return effect->output ? *(void **)effect->output : NULL;
}

static bool can_poison(const struct allocation *allocation)
{
    if (allocation->size > MOST_POISONED_BYTES)
        report_limit("an allocation is larger than 4 GiB, so reads of its unwritten bytes are not found");
    return allocation->size <= MOST_POISONED_BYTES;
}

static bool poison(const struct allocation *allocation)
{
    uint32_t *words = vgpu_backing(allocation->base, round_up(allocation->size, 4));

    for (uint64_t i = 0; words && i < round_up(allocation->size, 4) / 4; i++)
        words[i] = POISON;
    return words != NULL;
}

/*
 * AMD's runtime itself loads and stores the program's memory, from threads that the checker cannot tell from the
 * program's. So pages are protected only under a runtime that tells its parts. It needs the lock.
 */
static struct allocation *insert(const struct call *call, const struct allocation *model, bool guards)
{
    struct allocation *allocation = allocation_add(model);

    if (!guards || (call->runtime && !call->runtime->tells_parts) || !fault_prepare())
        return allocation;
    if (allocation->host_visible) {
        raw_calls_prepare();
        remote_prepare();
        watch_start(allocation);
    } else {
        fault_hide_from_host(allocation);
    }
    return allocation;
}

static void add(const struct call *call, struct allocation model, bool guards)
{
    if (!model.base || model.size == 0)
        return;
    checker_lock();
    insert(call, &model, guards);
    checker_unlock();
}

/* The host may use device memory that is not of the default kind. Memory for signals starts as zero. */
void end_allocate_device(struct call *call, const struct effect *effect)
{
    bool is_signal = effect->flags == hipMallocSignalMemory;
    size_t size = effect->amount ? *effect->amount * effect->height : effect->size;
    struct allocation model =
        model_of(call, is_signal ? ALLOCATION_SIGNAL : ALLOCATION_DEVICE, output_of(effect), size);
    if (!model.base || size == 0)
        return;

    model.pitch = effect->amount ? *effect->amount : 0;
    model.row_bytes = effect->size;
    if (!is_signal && can_poison(&model) && poison(&model))
        model.written = written_create(model.size);
    add(call, model, effect->flags == hipDeviceMallocDefault);
}

void end_allocate_pinned(struct call *call, const struct effect *effect)
{
    add(call, model_of(call, ALLOCATION_PINNED, output_of(effect), effect->size), true);
}

void end_allocate_managed(struct call *call, const struct effect *effect)
{
    add(call, model_of(call, ALLOCATION_MANAGED, output_of(effect), effect->size), true);
}

void begin_add_array(struct call *call, const struct effect *effect)
{
    struct allocation model = model_of(call, ALLOCATION_ARRAY, effect->address, effect->size);

    model.device = effect->device;
    add(call, model, false);
}

void begin_add_variable(struct call *call, const struct effect *effect)
{
    static size_t capacity;
    struct allocation model = model_of(call, ALLOCATION_MANAGED_VARIABLE, effect->address, effect->size);

    checker_lock();
    managed_variables =
        with_room((void *)managed_variables, managed_variable_count, &capacity, sizeof(*managed_variables));
    allocation_hold(managed_variables[managed_variable_count++] = insert(call, &model, true));
    checker_unlock();
}

void end_register(struct call *call, const struct effect *effect)
{
    void *device_pointer = NULL;
    if (call->runtime->device_pointer(&device_pointer, (void *)effect->address, 0) != hipSuccess)
        return;

    struct allocation model = model_of(call, ALLOCATION_REGISTERED, device_pointer, effect->size);
    model.host_base = (uintptr_t)effect->address;

    /* A watched page goes back to being readable and writable, which a read-only file's cannot. */
    uint64_t start = round_up(model.host_base, PAGE_BYTES);
    uint64_t end = (model.host_base + model.size) / PAGE_BYTES * PAGE_BYTES;
    add(call, model, start >= end || !host_has_other_rights(start, end - start));
}

void end_import(struct call *call, const struct effect *effect)
{
    hipDeviceptr_t base = NULL;
    size_t size = 0;

    if (call->runtime->address_range(&base, &size, output_of(effect)) == hipSuccess)
        add(call, model_of(call, ALLOCATION_MAPPED, base, size), false);
}

void end_map(struct call *call, const struct effect *effect)
{
    add(call, model_of(call, ALLOCATION_MAPPED, effect->address, effect->size), false);
}

/* ---- Writes that the checker does not see ---- */

static void assume_written(struct allocation *allocation)
{
    if (allocation->written && !allocation->shared)
        written_set(allocation->written, 0, allocation->size);
    allocation->shared |= allocation->written != NULL;
}

void assume_all_written(void)
{
    checker_lock();
    allocations_visit(assume_written);
    checker_unlock();
}

void end_export(struct call *call, const struct effect *effect)
{
    (void)call;
    checker_lock();
    struct allocation *allocation = allocation_find((uintptr_t)effect->address);
    if (allocation) {
        assume_written(allocation);
        allocation->exported = true;
    }
    checker_unlock();
}

/* ---- Freeing ---- */

/* The live allocation that starts at `pointer`, or NULL. It needs the lock. */
static struct allocation *allocation_to_free(const struct call *call, const void *pointer)
{
    struct allocation *allocation = allocation_find((uintptr_t)pointer);

    if (!allocation || allocation->base != (uintptr_t)pointer ||
        (allocation->kind >= ALLOCATION_VARIABLE && allocation->kind != ALLOCATION_SIGNAL))
        return NULL;
    if (!allocation->freed_by)
        return allocation;

    struct report report = {.kind = REPORT_DOUBLE_FREE, .at = {.call = call->name, .site = call->site}};
    allocation_memory_at(allocation, allocation->base, 0, &report.memory);
    report_file(&report, "%s", "");
    return NULL;
}

/* The runtime is about to give the pages away, and their protection must not outlast that. */
static void stop_watching(struct allocation *allocation)
{
    if (allocation && allocation->watch)
        watch_stop(allocation);
}

/* A free waits for the memory's device, and programs depend on that. */
void begin_free(struct call *call, const struct effect *effect)
{
    if (!effect->address)
        return;

    checker_lock();
    call->allocation = allocation_to_free(call, effect->address);
    after_device(call_wait(call), call->allocation ? call->allocation->device : call->device);
    if (call->allocation)
        allocation_hold(call->allocation);
    stop_watching(call->allocation);
    checker_unlock();
}

static void take_effect(struct duty *duty, struct operation *operation)
{
    struct pending_free *pending = container_of(duty, struct pending_free, duty);

    (void)operation;
    allocation_kill(pending->allocation);
    allocation_release(pending->allocation);
    free(pending);
}

/* Other devices keep the memory for the work that they have now. */
void end_free(struct call *call, const struct effect *effect)
{
    struct allocation *allocation = call->allocation;

    checker_lock();
    if (allocation && allocation->kind != ALLOCATION_SIGNAL) {
        struct operation *marker = operation_create(NULL, NULL);
        struct pending_free *pending = new_zeroed(1, sizeof(*pending));
        *pending = (struct pending_free){{.finished = take_effect}, allocation};
        allocation_hold(allocation);
        allocation_free_called(allocation, call->name, call->site);
        operation_add_duty(marker, &pending->duty);
        for (int device = 0; device < devices_with_streams(); device++)
            if (device != allocation->device)
                after_device(marker, device);
        operation_close(marker);
        operation_release(marker);
    } else {
        const struct allocation *other = allocation_find((uintptr_t)effect->address);
        if (other && !allocation_is_bounded(other))
            allocations_forget(other->base, 1);
    }
    checker_unlock();
}

void begin_unregister(struct call *call, const struct effect *effect)
{
    checker_lock();
    struct allocation *allocation = allocation_find((uintptr_t)effect->address);
    if (allocation && allocation->kind == ALLOCATION_REGISTERED &&
        allocation->host_base == (uintptr_t)effect->address) {
        allocation_hold(call->allocation = allocation);
        stop_watching(allocation);
    }
    after_every_device(call_wait(call));
    checker_unlock();
}

void end_unregister(struct call *call, const struct effect *effect)
{
    (void)effect;
    checker_lock();
    if (call->allocation && call->allocation->listed)
        allocations_forget(call->allocation->base, 1);
    checker_unlock();
}

/* As a part, it says that the runtime frees memory which no work uses. */
void begin_unmap(struct call *call, const struct effect *effect)
{
    checker_lock();
    if (call->followed)
        after_device(call_wait(call), call->device);
    else
        allocations_forget((uintptr_t)effect->address, effect->size);
    checker_unlock();
}

void end_unmap(struct call *call, const struct effect *effect)
{
    (void)call;
    checker_lock();
    allocations_forget((uintptr_t)effect->address, effect->size);
    checker_unlock();
}

static int resetting_device;

static void stop_watching_for_reset(struct allocation *allocation)
{
    if (allocation->device == resetting_device && allocation->kind != ALLOCATION_MANAGED_VARIABLE)
        stop_watching(allocation);
}

void begin_reset(struct call *call, const struct effect *effect)
{
    call->device = is_device(effect->device) ? effect->device : call->device;
    checker_lock();
    after_device(call_wait(call), call->device);
    resetting_device = call->device;
    allocations_visit(stop_watching_for_reset);
    checker_unlock();
}

void end_reset(struct call *call, const struct effect *effect)
{
    (void)effect;
    checker_lock();
    allocations_forget_device(call->device);
    checker_unlock();
}

/* ---- In a stream's order ---- */

/* To other streams, allocating and freeing in stream order are writes of the whole. It needs the lock. */
static void add_whole(struct call *call, enum transfer_kind kind, struct allocation *allocation)
{
    struct operation *operation = call_add_work(call, call_stream(call));

    if (kind == TRANSFER_FREE)
        allocation_free_called(allocation, call->name, call->site);
    transfer_attach(operation, &(struct transfer){kind, {.allocation = allocation}, .shape = {allocation->size, 1, 1}});
    operation_close(operation);
    call->claimed = call->work_count;
}

static bool is_on_host(const struct call *call, void *pointer)
{
    hipPointerAttribute_t attributes;

    return !call->node && call->runtime->pointer_attributes &&
           call->runtime->pointer_attributes(&attributes, pointer) == hipSuccess &&
           attributes.type != hipMemoryTypeDevice;
}

/* Earlier work may still be using these addresses, so the poison has to go through the stream. */
static void add_in_order(struct call *call, void *pointer, uint64_t size, uint64_t extent, hipStream_t stream)
{
    struct allocation model = model_of(call, ALLOCATION_POOL, pointer, size);

    model.extent = extent;
    model.host_visible = is_on_host(call, pointer);
    if (!model.host_visible && can_poison(&model) &&
        call->runtime->fill(pointer, (int)POISON, (call->node ? size : round_up(size, 4)) / 4, stream) == hipSuccess)
        model.written = written_create(model.size);

    turn_begin();
    checker_lock();
    /* A graph that frees on launch takes back what its last launch left. */
    struct allocation *left = allocation_find(model.base);
    if (call->node && left && left->kind == ALLOCATION_POOL && !left->freed_by)
        add_whole(call, TRANSFER_FREE, left);
    model.device = call_stream(call)->device;
    add_whole(call, TRANSFER_ALLOCATE, insert(call, &model, !model.host_visible));
    checker_unlock();
}

void begin_allocate_async(struct call *call, const struct effect *effect)
{
    size_t size = *effect->amount;

    if (call->node) {
        add_in_order(call, output_of(effect), size, round_up(size, GRAPH_ALIGNMENT), effect->stream);
    } else if (size > 0 && size <= SIZE_MAX - POOL_GAP) {
        call->size = size;
        *effect->amount += POOL_GAP;
    }
}

void end_allocate_async(struct call *call, const struct effect *effect)
{
    if (call->size > 0)
        add_in_order(call, output_of(effect), call->size, call->size + POOL_GAP, effect->stream);
}

void begin_free_async(struct call *call, const struct effect *effect)
{
    checker_lock();
    struct allocation *allocation = allocation_to_free(call, effect->address);
    stop_watching(allocation);
    if (allocation)
        add_whole(call, TRANSFER_FREE, allocation);
    checker_unlock();
}

/* ---- What a kernel may use ---- */

/* The host is most likely to touch a kernel's memory just after the launch, before the kernel has shown what it uses.
 * An argument may point to a struct of pointers, which is looked through to the end of its page.
 */
static void expect_pointers(struct operation *operation, const void *bytes, size_t size, bool follows)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t address;
        struct location location;
        memcpy(&address, (const char *)bytes + at, sizeof(address));
        if (address < PAGE_BYTES || (!follows && !watch_first_address(address, 1)) ||
            !allocation_locate(address, UINT64_MAX, &location) || !location.allocation->watch)
            continue;

        struct allocation *allocation = location.allocation;
        uint64_t offset = address - location.base;
        if (offset >= allocation->size || allocation->watch->stopped)
            continue;
        const struct watch_page *page = watch_page_at(allocation, offset);
        if (follows && page && !page->closed && offset % sizeof(address) == 0)
            expect_pointers(
                operation, (const void *)(allocation->host_base + offset),
                smaller(allocation->size - offset, PAGE_BYTES - ((allocation->host_base + offset) % PAGE_BYTES)),
                false);
        host_access_expect_kernel(operation, allocation, offset);
    }
}

void expect_kernel_arguments(struct operation *operation, const void *arguments, size_t size)
{
    if (!watch_any())
        return;
    expect_pointers(operation, arguments, size, true);
    for (size_t i = 0; i < managed_variable_count; i++)
        if (managed_variables[i]->watch)
            host_access_expect_kernel(operation, managed_variables[i], 0);
}
