#include "ctx/memory/memory.h"

#include "ctx/core/context.h"
#include "ctx/core/observer.h"
#include "ctx/memory/arena.h"
#include "ctx/memory/capacity.h"
#include "ctx/memory/managed.h"
#include "ctx/memory/pool.h"
#include "ctx/stream/deferred.h"
#include "ctx/stream/wait.h"

bool memory_make_room(struct device *device, size_t size)
{
    bool from_pools = pool_trim_device(device, false);
    return arena_trim(device) || from_pools || memory_reclaim(device, size);
}

static hipError_t allocate(struct device *device, enum hb_memory_kind kind, enum allocation_kind purpose, size_t size,
                           unsigned flags, void **pointer)
{
    bool on_host = hb_memory_is_host(kind);
    hipError_t error = device_error(device);
    if (error != hipSuccess)
        return error;
    context_note_use(device->primary);

    lock_acquire(&device->memory_lock);
    hb_agent_set users = on_host ? device_agents : device->peers | hb_agent_bit(device->agent);
    void *memory = NULL;
    enum hb_status status = on_host && size > memory_host_size()
                                ? HB_NO_MEMORY
                                : hb_memory_allocate(device->agent, kind, size, users, &memory);
    error = error_from_status(status);
    if (error == hipSuccess)
        error = pointer_map_add(&(struct allocation){
            .range = {.start = (uintptr_t)memory, .size = size},
            .gpu = memory,
            .host = on_host ? memory : NULL,
            .device = device,
            .users = users,
            .flags = flags,
            .kind = purpose,
        });
    if (error == hipSuccess && !on_host)
        device->allocated += align_up(size, PAGE);
    if (error != hipSuccess && status == HB_OK)
        hb_memory_free(memory);
    lock_release(&device->memory_lock);

    if (status == HB_NO_MEMORY && !on_host && memory_make_room(device, size))
        return allocate(device, kind, purpose, size, flags, pointer);
    if (error == hipSuccess)
        *pointer = memory;
    else if (status == HB_NO_MEMORY && on_host)
        error_log("cannot allocate %zu bytes of pinned host memory", size);
    else if (status == HB_NO_MEMORY)
        error_log("cannot allocate %zu bytes on device %d, which has %zu of %zu free", size, device->ordinal,
                  memory_available(device), device->agent->info.memory_size);
    return error;
}

hipError_t memory_allocate(struct device *device, enum hb_memory_kind kind, size_t size, unsigned flags, void **pointer)
{
    return allocate(device, kind, hb_memory_is_host(kind) ? ALLOCATION_HOST : ALLOCATION_DEVICE, size, flags, pointer);
}

hipError_t memory_allocate_array(struct device *device, size_t size, void **pointer)
{
    hipError_t error = allocate(device, HB_MEMORY_DEVICE, ALLOCATION_ARRAY, size, 0, pointer);
    if (error == hipSuccess && observers_want_parts())
        observers_part(
            &(struct effect){EFFECT_ADD_ARRAY, .address = *pointer, .size = size, .device = device->ordinal});
    return error;
}

/* The GPUs besides its own whose streams may have work on an allocation. */
static hb_agent_set other_users(const struct allocation *allocation)
{
    return (allocation->users | allocation->copiers) & ~hb_agent_bit(allocation->device->agent);
}

hipError_t memory_wait_for_users(const struct allocation *allocation, uint64_t deadline)
{
    hipError_t error = device_wait(allocation->device, HB_FOREVER);
    for (int i = 0; i < device_count && error == hipSuccess; i++)
        if (other_users(allocation) & hb_agent_bit(devices[i].agent))
            error = device_wait_as_user(&devices[i], deadline);
    return error == hipErrorNotReady ? hipSuccess : error;
}

/* Gives an allocation that has left the pointer map back to ROCr. */
static void dispose(void *payload)
{
    const struct allocation *allocation = payload;
    void *pointer = (void *)allocation->range.start;
    if (allocation->kind == ALLOCATION_REGISTERED && allocation->object) {
        hb_stale_pin_destroy(allocation->object);
    } else if (allocation->kind == ALLOCATION_REGISTERED) {
        hb_memory_unpin(pointer);
    } else if (allocation->kind == ALLOCATION_IMPORTED) {
        hb_memory_close_import(pointer);
    } else if (allocation_is_managed(allocation)) {
        managed_release(allocation);
    } else {
        if (!allocation->host)
            allocation->device->allocated -= align_up(allocation->range.size, PAGE);
        hb_memory_free(pointer);
    }
}

/* The same, once the work that the other GPUs have now is done. */
static void dispose_after_other_users(struct allocation *allocation)
{
    bool on_device = !allocation->host && allocation->kind != ALLOCATION_IMPORTED;
    hb_memory_mark_ours(allocation->gpu);
    deferred_release(&(struct deferral){allocation->device, other_users(allocation), dispose,
                                        .device_bytes = on_device ? allocation->range.size : 0},
                     allocation, sizeof(*allocation));
}

/* Takes an allocation out of the pointer map. False if another thread was quicker. */
static bool withdraw(unsigned kinds, struct allocation *allocation)
{
    struct device *device = allocation->device;
    struct allocation alias;
    lock_acquire(&device->memory_lock);
    bool taken = pointer_map_take((void *)allocation->range.start, kinds, allocation);
    if (taken && allocation->kind == ALLOCATION_REGISTERED)
        pointer_map_take(allocation->gpu, ALLOCATION_BIT(ALLOCATION_ALIAS), &alias);
    lock_release(&device->memory_lock);
    return taken;
}

/* A synchronous free of a pool's block or a graph's allocation. */
static hipError_t release_ordered(void *pointer, struct allocation *allocation)
{
    hipError_t error = device_wait(allocation->device, HB_FOREVER);
    if (error != hipSuccess)
        return error;
    if (allocation->kind == ALLOCATION_GRAPH)
        return arena_free_after(pointer, other_users(allocation));
    if (!pointer_map_take(pointer, ALLOCATION_BIT(ALLOCATION_POOL), allocation))
        return hipErrorNotFound;
    pool_free_after(allocation->object, other_users(allocation));
    return hipSuccess;
}

hipError_t memory_release(void *pointer, unsigned kinds)
{
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || !(kinds & ALLOCATION_BIT(allocation.kind)))
        return hipErrorNotFound;
    /* One entry of the pointer map may hold several allocations of a graph. */
    if (allocation.kind == ALLOCATION_GRAPH)
        return release_ordered(pointer, &allocation);
    if (allocation_offset(&allocation, pointer))
        return hipErrorNotFound;
    if (allocation.kind == ALLOCATION_POOL)
        return release_ordered(pointer, &allocation);

    /*
     * The program may read, unmap or register its own pages again at once, so other GPUs are waited for. Only if they
     * stay busy does the pin outlive the call.
     */
    bool registered = allocation.kind == ALLOCATION_REGISTERED;
    uint64_t deadline = registered ? clock_now() + DEFERRED_GRACE : 0;
    hipError_t error =
        registered ? memory_wait_for_users(&allocation, deadline) : device_wait(allocation.device, HB_FOREVER);
    if (error != hipSuccess)
        return error;
    if (!withdraw(kinds, &allocation))
        return hipErrorNotFound;
    if (allocation.kind == ALLOCATION_MANAGED)
        managed_leave_pool(&allocation);
    if (other_users(&allocation) && (!registered || clock_now() >= deadline)) {
        if (registered)
            allocation.object = hb_stale_pin_create(pointer, allocation.range.size);
        dispose_after_other_users(&allocation);
    } else {
        dispose(&allocation);
    }
    return hipSuccess;
}

void memory_free_unused(void *pointer)
{
    unsigned kinds = ALLOCATION_BIT(ALLOCATION_DEVICE) | ALLOCATION_BIT(ALLOCATION_ARRAY) |
                     ALLOCATION_BIT(ALLOCATION_MANAGED_VARIABLE);
    struct allocation allocation;
    if (observers_want_parts())
        observers_part(&(struct effect){EFFECT_UNMAP, .address = pointer, .size = 1});
    if (!pointer_map_find(pointer, &allocation) || allocation_offset(&allocation, pointer) ||
        !withdraw(kinds, &allocation))
        return;
    if (allocation.kind != ALLOCATION_DEVICE && other_users(&allocation))
        dispose_after_other_users(&allocation);
    else
        dispose(&allocation);
}

static hipError_t pin_and_add(struct allocation *allocation, enum hb_memory_kind kind)
{
    void *gpu = NULL;
    if (hb_memory_pin(allocation->device->agent, kind, allocation->host, allocation->range.size, device_agents, &gpu))
        return error_report(hipErrorInvalidValue,
                            "cannot pin %zu bytes at %p: they are not all mapped and writable, or too much is pinned",
                            allocation->range.size, (void *)allocation->host);
    allocation->gpu = gpu;
    struct allocation alias = *allocation;
    alias.range.start = (uintptr_t)gpu;
    alias.kind = ALLOCATION_ALIAS;

    hipError_t error = pointer_map_add(allocation);
    if (error == hipSuccess && gpu != allocation->host) {
        error = pointer_map_add(&alias);
        if (error != hipSuccess)
            pointer_map_take(allocation->host, ALLOCATION_BIT(ALLOCATION_REGISTERED), &alias);
    }
    if (error != hipSuccess)
        hb_memory_unpin(allocation->host);
    return error;
}

hipError_t memory_register(struct device *device, void *pointer, size_t size, unsigned flags)
{
    /*
     * Held from the search for overlaps until the range is in the map, since ROCr cannot tell two pins of one address
     * apart.
     */
    static struct lock lock;

    struct allocation allocation = {
        .range = {.start = (uintptr_t)pointer, .size = size},
        .host = pointer,
        .device = device,
        .users = device_agents,
        .flags = flags,
        .kind = ALLOCATION_REGISTERED,
    };
    if (size > memory_host_size() || (uintptr_t)pointer + size < size)
        return error_report(hipErrorInvalidValue, "cannot pin %zu bytes: the machine has less memory", size);

    /* hipExtHostRegisterCoarseGrained has the value of hipHostRegisterReadOnly, whose memory must stay coherent. */
    bool uncached = flags & (hipExtHostRegisterUncached | hipHostRegisterIoMemory);
    lock_acquire(&lock);
    struct allocation other;
    hipError_t error = hipSuccess;
    if (!pointer_map_next((uintptr_t)pointer, &other) || other.range.start >= (uintptr_t)pointer + size)
        error = pin_and_add(&allocation, uncached ? HB_MEMORY_HOST_UNCACHED : HB_MEMORY_HOST);
    else
        error = error_report(other.kind == ALLOCATION_REGISTERED ? hipErrorHostMemoryAlreadyRegistered
                                                                 : hipErrorInvalidValue,
                             "cannot register %zu bytes at %p: the %zu bytes at %p are HIP's already", size, pointer,
                             other.range.size, (void *)other.range.start);
    lock_release(&lock);
    return error;
}

hipError_t memory_unregister(void *pointer)
{
    hipError_t error = memory_release(pointer, ALLOCATION_BIT(ALLOCATION_REGISTERED));
    if (error == hipErrorNotFound)
        return memory_report(hipErrorHostMemoryNotRegistered, pointer, "the start of a registered range");
    return error;
}

/* The caller holds `memory_lock`. On failure some allocations have the new peers and some the old. */
static hipError_t set_peers(struct device *owner, hb_agent_set peers)
{
    hb_agent_set dropped = owner->peers & ~peers;
    owner->peers = peers;
    for (struct allocation allocation = {0}; pointer_map_advance(&allocation);) {
        hb_agent_set users = (allocation.users & ~dropped) | peers;
        if (allocation.device != owner ||
            (allocation.kind != ALLOCATION_DEVICE && allocation.kind != ALLOCATION_ARRAY) || allocation.users == users)
            continue;
        enum hb_status status = hb_memory_share(allocation.gpu, users);
        if (status != HB_OK)
            return error_from_failure(status);
        pointer_map_set_users(allocation.gpu, users);
    }
    return hipSuccess;
}

bool memory_map_for_copy(struct device *owner, const void *address, const struct device *peer)
{
    struct allocation allocation;
    if (!hb_agent_can_reach(peer->agent, owner->agent))
        return false;
    lock_acquire(&owner->memory_lock);
    bool mapped = pointer_map_find(address, &allocation) && allocation.kind == ALLOCATION_DEVICE &&
                  hb_memory_share(allocation.gpu, allocation.users | hb_agent_bit(peer->agent)) == HB_OK;
    if (mapped)
        pointer_map_set_users(allocation.gpu, allocation.users | hb_agent_bit(peer->agent));
    lock_release(&owner->memory_lock);
    return mapped;
}

hipError_t memory_enable_peer(struct device *device, struct device *owner)
{
    hb_agent_set bit = hb_agent_bit(device->agent);
    lock_acquire(&owner->memory_lock);
    hipError_t error = owner->peers & bit ? hipErrorPeerAccessAlreadyEnabled : set_peers(owner, owner->peers | bit);
    if (error != hipSuccess && error != hipErrorPeerAccessAlreadyEnabled)
        set_peers(owner, owner->peers & ~bit);
    lock_release(&owner->memory_lock);
    return error;
}

static hipError_t drop_peer(struct device *owner, const struct device *peer)
{
    hb_agent_set bit = hb_agent_bit(peer->agent);
    lock_acquire(&owner->memory_lock);
    hipError_t error = owner->peers & bit ? set_peers(owner, owner->peers & ~bit) : hipSuccess;
    lock_release(&owner->memory_lock);
    return error;
}

hipError_t memory_disable_peer(struct device *device, struct device *owner)
{
    if (!(owner->peers & hb_agent_bit(device->agent)))
        return hipErrorPeerAccessNotEnabled;
    hipError_t error = device_wait_with_clients(device);
    if (error == hipSuccess)
        error = device_error(device);
    return error == hipSuccess ? drop_peer(owner, device) : error;
}

void memory_free_device(struct device *device)
{
    unsigned kinds = ALLOCATION_BIT(ALLOCATION_DEVICE) | ALLOCATION_BIT(ALLOCATION_HOST) |
                     ALLOCATION_BIT(ALLOCATION_REGISTERED) | ALLOCATION_BIT(ALLOCATION_IMPORTED) |
                     ALLOCATION_BIT(ALLOCATION_MANAGED);
    for (struct allocation allocation = {0}; pointer_map_advance(&allocation);)
        if (allocation.device == device)
            memory_release((void *)allocation.range.start, kinds);
    deferred_flush(device, 0);
    /* This needs no wait: the device is idle, and has no memory left for a peer to use. */
    for (int i = 0; i < device_count; i++) {
        drop_peer(device, &devices[i]);
        drop_peer(&devices[i], device);
    }
}
