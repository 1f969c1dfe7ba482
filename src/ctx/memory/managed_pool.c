#include "ctx/memory/managed_pool.h"

/* These are handles, so a pool that the program or a reset has destroyed is simply not found. */
static struct managed_pools {
    hipMemPool_t by_default, current;
} managed_pools[HB_MAX_AGENTS];

static struct lock lock; /* guards managed_pools; taken before a device's `pools_lock` */

bool managed_pool_is_default(const struct pool *pool)
{
    lock_acquire(&lock);
    bool is_default = managed_pools[pool->device->ordinal].by_default == handle_of(&pool->slot);
    lock_release(&lock);
    return is_default;
}

hipError_t managed_pool_find(struct device *device, bool current, hipMemPool_t *handle)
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

hipError_t managed_pool_set_current(struct device *device, const struct pool *pool)
{
    if (pool->device != device || !pool->managed)
        return error_report(hipErrorInvalidValue, "that pool gives no managed memory of device %d", device->ordinal);
    lock_acquire(&lock);
    managed_pools[device->ordinal].current = handle_of(&pool->slot);
    lock_release(&lock);
    return hipSuccess;
}
