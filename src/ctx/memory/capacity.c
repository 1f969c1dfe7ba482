#include "ctx/memory/capacity.h"

#include <unistd.h>

#include "ctx/stream/deferred.h"

#define ROUNDING (16 * MIB)

size_t memory_host_size(void)
{
    static _Atomic size_t size;
    if (!size)
        size = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return size;
}

size_t memory_available(struct device *device)
{
    size_t total = device->agent->info.memory_size;
    size_t available = 0;
    if (hb_agent_free_memory(device->agent, &available))
        return min_u64(available, total);
    return total - min_u64(device->allocated, total);
}

bool memory_reclaim(struct device *device, size_t size)
{
    size_t available = memory_available(device);
    /* An allocation can fail with a little more than its size free, since ROCr takes memory in blocks. */
    if (available >= ROUNDING && size <= available - ROUNDING)
        return false;
    return deferred_reclaim(device, size - min_u64(size, available));
}
