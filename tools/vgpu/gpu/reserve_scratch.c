#include "gpu/reserve_scratch.h"

#include "base/kfd_abi.h"
#include "base/report.h"
#include "memory/vm.h"

#include <string.h>
#include <sys/mman.h>

struct reserve_scratch {
    uint8_t *host;
    bool is_accessible; /* Not before its first use, or mlockall() would fill all of it. */
    bool page_in_use[RESERVE_SCRATCH_BYTES / PAGE_BYTES];
};

void reserve_scratch_set_up(struct gpu *gpu)
{
    if (gpu->reserve_scratch || gpu->settings->most_compute_units <= gpu->settings->compute_units)
        return;

    uint8_t *host = mmap(NULL, RESERVE_SCRATCH_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host == MAP_FAILED)
        return;
    madvise(host, RESERVE_SCRATCH_BYTES, MADV_DONTFORK);
    madvise(host, RESERVE_SCRATCH_BYTES, MADV_DONTDUMP);
    gpu->reserve_scratch = allocate(sizeof(*gpu->reserve_scratch));
    gpu->reserve_scratch->host = host;
    vm_map(gpu, &(struct mapping){RESERVE_SCRATCH_ADDRESS, RESERVE_SCRATCH_BYTES, host,
                                  KFD_MEMORY_VRAM | KFD_MEMORY_WRITABLE, NULL});
}

bool reserve_scratch_find(const struct gpu *gpu, uint64_t size, uint64_t *offset)
{
    for (*offset = 0; gpu->reserve_scratch && *offset + size <= RESERVE_SCRATCH_BYTES; *offset += size) {
        if (!memchr(gpu->reserve_scratch->page_in_use + (*offset / PAGE_BYTES), true, size / PAGE_BYTES))
            return true;
    }
    return false;
}

void reserve_scratch_take(struct gpu *gpu, uint64_t offset, uint64_t size)
{
    struct reserve_scratch *region = gpu->reserve_scratch;

    if (!region->is_accessible && mprotect(region->host, RESERVE_SCRATCH_BYTES, PROT_READ | PROT_WRITE) != 0)
        require_memory(NULL);
    region->is_accessible = true;
    memset(region->page_in_use + (offset / PAGE_BYTES), true, size / PAGE_BYTES);
}

void reserve_scratch_give_back(struct gpu *gpu, uint64_t offset, uint64_t size)
{
    struct reserve_scratch *region = gpu->reserve_scratch;

    madvise(region->host + offset, size, MADV_DONTNEED);
    memset(region->page_in_use + (offset / PAGE_BYTES), false, size / PAGE_BYTES);
}
