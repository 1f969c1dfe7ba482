/* A device's default and current pool for each type of memory. */
#include "api/pool_choice.h"

#include "api/shims.h"

/* Handles, so that a pool which was destroyed, by the program or by a reset, is simply no longer found. */
static struct managed_pools {
    hipMemPool_t by_default, current;
} managed_pools[HB_MAX_AGENTS];

static struct lock lock; /* guards managed_pools; taken before a device's `pools_lock` */

bool pool_is_managed_default(const struct pool *pool)
{
    lock_acquire(&lock);
    bool is_default = managed_pools[pool->device->ordinal].by_default == handle_of(&pool->slot);
    lock_release(&lock);
    return is_default;
}

static hipError_t find_managed(struct device *device, bool current, hipMemPool_t *handle)
{
    struct managed_pools *pools = &managed_pools[device->ordinal];
    hipError_t error = hipSuccess;

    lock_acquire(&lock);
    if (!handle_find(&pool_table, pools->by_default)) {
        struct pool *pool = NULL;
        error = pool_create(device, &(hipMemPoolProps){.allocType = hipMemAllocationTypeManaged}, &pool);
        if (error == hipSuccess)
            pools->by_default = handle_of(&pool->slot);
    }
    if (error == hipSuccess)
        *handle = current && handle_find(&pool_table, pools->current) ? pools->current : pools->by_default;
    lock_release(&lock);
    return error;
}

/* NULL, with a message, unless there are pools of that type in that place. */
static struct device *device_of_pools(const hipMemLocation *location, hipMemAllocationType type)
{
    if (location && (type == hipMemAllocationTypePinned || type == hipMemAllocationTypeManaged))
        return device_from_location(location);
    error_log("a pool has a location, and its type is pinned or managed");
    return NULL;
}

static hipError_t find(hipMemPool_t *handle, const hipMemLocation *location, hipMemAllocationType type, bool current)
{
    if (!handle)
        return error_report(hipErrorInvalidValue, "the place for a pool's handle is NULL");
    struct device *device = device_of_pools(location, type);
    if (!device)
        return hipErrorInvalidValue;
    if (type == hipMemAllocationTypeManaged)
        return find_managed(device, current, handle);
    return (current ? api_hipDeviceGetMemPool : api_hipDeviceGetDefaultMemPool)(handle, device->ordinal);
}

hipError_t api_hipMemGetDefaultMemPool(hipMemPool_t *pool, hipMemLocation *location, hipMemAllocationType type)
{
    return find(pool, location, type, false);
}

hipError_t api_hipMemGetMemPool(hipMemPool_t *pool, hipMemLocation *location, hipMemAllocationType type)
{
    return find(pool, location, type, true);
}

hipError_t api_hipMemSetMemPool(hipMemLocation *location, hipMemAllocationType type, hipMemPool_t handle)
{
    const struct device *device = device_of_pools(location, type);
    const struct pool *pool = device ? pool_from_handle(handle) : NULL;
    if (!pool)
        return hipErrorInvalidValue;
    if (type == hipMemAllocationTypePinned)
        return api_hipDeviceSetMemPool(device->ordinal, handle);
    if (pool->device != device || !pool->managed)
        return error_report(hipErrorInvalidValue, "that pool gives no managed memory of device %d", device->ordinal);
    lock_acquire(&lock);
    managed_pools[device->ordinal].current = handle;
    lock_release(&lock);
    return hipSuccess;
}
