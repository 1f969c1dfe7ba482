#include "ctx/memory/foreign.h"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "ctx/core/host_epoch.h"
#include "ctx/core/thread.h"
#include "hsa_backend/features.h"

/*
 * Memory that is only pinned counts if `pinned_too`. That is unsafe in general: the pin may be that of another thread's
 * copy, and about to end.
 */
static bool ask_rocr(const void *pointer, bool pinned_too, struct allocation *found)
{
    struct hb_foreign_memory memory;
    if (!pointer || !hb_memory_find_foreign(pointer, &memory) || (memory.pinned && !pinned_too))
        return false;
    struct device *device = memory.owner ? device_of_agent(memory.owner) : thread_device();
    if (!device || !(memory.users & device_agents))
        return false;
    /*
     * An address beside one of ours is not foreign: ROCr rounds our allocations up, and keeps a module's variables in
     * one of its own.
     */
    struct allocation ours;
    if (pointer_map_next((uintptr_t)memory.gpu, &ours) && ours.range.start < (uintptr_t)memory.gpu + memory.size)
        return false;
    /* The memory's maker writes it with no call of ours, so every wait must count from now on. */
    host_epoch_count_markers();
    bool by_gpu_address = (uintptr_t)pointer - (uintptr_t)memory.gpu < memory.size;
    *found = (struct allocation){
        .range = {.start = (uintptr_t)(by_gpu_address ? memory.gpu : memory.host), .size = memory.size},
        .gpu = memory.gpu,
        .host = memory.owner ? NULL : memory.host,
        .device = device,
        .users = memory.users & device_agents,
        .kind = ALLOCATION_FOREIGN,
        .synchronous = true,
    };
    return true;
}

bool foreign_memory_find(const void *pointer, struct allocation *found)
{
    return ask_rocr(pointer, false, found);
}

bool foreign_memory_find_reachable(const void *pointer, size_t size, struct allocation *found)
{
    if (ask_rocr(pointer, true, found))
        return true;

    struct hb_features features;
    hb_features_read(thread_device()->agent, &features);
    /* msync() fails if any page is not mapped, and does nothing else with this flag. */
    size_t lead = (uintptr_t)pointer % PAGE;
    if (!features.reaches_pageable_memory || size > PTRDIFF_MAX ||
        msync((char *)pointer - lead, lead + size, MS_ASYNC) != 0)
        return false;
    *found = (struct allocation){
        .range = {.start = (uintptr_t)pointer, .size = size},
        .gpu = (char *)pointer,
        .host = (char *)pointer,
        .device = thread_device(),
        .users = device_agents,
        .kind = ALLOCATION_FOREIGN,
    };
    return true;
}

bool foreign_memory_is_pageable(const void *pointer, size_t size)
{
    /*
     * Freed device memory may lie in a block that ROCr keeps, and that the CPU still maps. ROCr finds no allocation
     * there, but does name the block's GPU.
     */
    struct hb_foreign_memory memory = {0};
    hb_memory_find_foreign(pointer, &memory);
    if (memory.owner)
        return false;

    /* This read fails where a load would fault, and also on a GPU's BAR. */
    char bytes[2];
    const struct iovec ends[] = {{(void *)pointer, 1}, {(void *)((uintptr_t)pointer + size - 1), 1}};
    return process_vm_readv(getpid(), &(struct iovec){bytes, sizeof(bytes)}, 1, ends, ARRAY_SIZE(ends), 0) == 2;
}
