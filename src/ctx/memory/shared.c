#include "ctx/memory/shared.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "ctx/core/process.h"
#include "ctx/memory/memory.h"
#include "ctx/stream/deferred.h"

struct wire_handle {
    struct hb_ipc_handle memory;
    uint64_t size;
    uint64_t offset;
    uint32_t pid_namespace; /* the kernel's inode numbers for these have 32 bits */
    uint32_t pid;
    uint32_t id;       /* of the allocation: ROCr's handle can be the same again after a free */
    uint32_t checksum; /* ROCr trusts a handle, so made-up bytes must not reach it */
};
_Static_assert(sizeof(struct wire_handle) == sizeof(hipIpcMemHandle_t), "it is the public handle");

struct import {
    struct list link;
    struct wire_handle handle;
    struct device *device;
    char *memory;
    uint64_t id; /* in our pointer map */
    unsigned opens;
    bool of_pool;
};

static struct lock imports_lock;
static struct list imports = LIST_INITIALIZER(imports);

static uint32_t checksum(const struct wire_handle *handle)
{
    return (uint32_t)crc32(0, (const Bytef *)handle, offsetof(struct wire_handle, checksum));
}

hipError_t shared_memory_export(void *pointer, hipIpcMemHandle_t *handle)
{
    struct allocation allocation;
    if (!pointer_map_find(pointer, &allocation) || allocation.kind != ALLOCATION_DEVICE)
        return memory_report(hipErrorInvalidValue, pointer, "memory from hipMalloc");
    return shared_memory_export_from(&allocation, allocation.gpu, handle);
}

hipError_t shared_memory_export_from(const struct allocation *whole, void *pointer, hipIpcMemHandle_t *handle)
{
    struct process_name self = process_self();
    struct wire_handle wire = {
        .size = whole->range.size,
        .offset = allocation_offset(whole, pointer),
        .pid_namespace = (uint32_t)self.pid_namespace,
        .pid = (uint32_t)self.pid,
        .id = (uint32_t)whole->id,
    };
    enum hb_status status = hb_memory_export(whole->gpu, whole->range.size, &wire.memory);
    if (status != HB_OK)
        return error_from_failure(status);
    pointer_map_set_synchronous(pointer, true);
    wire.checksum = checksum(&wire);
    memcpy(handle, &wire, sizeof(wire));
    return hipSuccess;
}

static void forget(struct import *import)
{
    list_remove(&import->link);
    free(import);
}

/* The import of `handle` on `device`, or else the one that holds `pointer`. Drops those that a reset has unmapped. */
static struct import *find_import(const struct wire_handle *handle, const struct device *device, const char *pointer)
{
    list_for_each_safe(struct import, import, &imports, link) {
        const struct wire_handle *known = &import->handle;
        if (handle ? import->device != device || known->id != handle->id || known->pid != handle->pid ||
                         known->pid_namespace != handle->pid_namespace || known->size != handle->size
                   : (uintptr_t)pointer - (uintptr_t)import->memory >= known->size)
            continue;
        struct allocation allocation;
        if (pointer_map_find(import->memory, &allocation) && allocation.id == import->id)
            return import;
        forget(import);
    }
    return NULL;
}

static hb_agent_set possible_peers(const struct device *device)
{
    hb_agent_set peers = 0;
    for (int i = 0; i < device_count; i++)
        if (hb_agent_can_reach(devices[i].agent, device->agent))
            peers |= hb_agent_bit(devices[i].agent);
    return peers;
}

/*
 * Maps the other process's memory, and gives the GPUs that map it: none on failure. ROCr cannot add a peer later, so
 * every possible one is mapped now.
 */
static hb_agent_set attach(const struct import *import, void **memory)
{
    size_t size = align_up(import->handle.size, 4 * KIB);
    hb_agent_set needed = import->device->peers | hb_agent_bit(import->device->agent);
    hb_agent_set wanted = needed | possible_peers(import->device);
    if (hb_memory_import(&import->handle.memory, size, wanted, memory) == HB_OK)
        return wanted;
    /* The memory may be on a GPU that some of them cannot reach. */
    return wanted != needed && hb_memory_import(&import->handle.memory, size, needed, memory) == HB_OK ? needed : 0;
}

static hipError_t map_import(struct import *import)
{
    struct device *device = import->device;
    void *memory = NULL;
    hb_agent_set users = attach(import, &memory);
    if (!users)
        return error_report(hipErrorInvalidValue, "the memory of process %u is freed, or device %d cannot reach it",
                            import->handle.pid, device->ordinal);

    struct allocation allocation = {
        .range = {.start = (uintptr_t)memory, .size = import->handle.size},
        .gpu = memory,
        .device = device,
        .users = users,
        .kind = ALLOCATION_IMPORTED,
        .synchronous = true,
    };
    hipError_t error = pointer_map_add(&allocation);
    if (error != hipSuccess) {
        hb_memory_close_import(memory);
        return error;
    }
    pointer_map_find(memory, &allocation);
    import->memory = memory;
    import->id = allocation.id;
    return hipSuccess;
}

static hipError_t add_import(struct device *device, const struct wire_handle *handle, struct import **out)
{
    struct import *import = malloc(sizeof(*import));
    if (!import)
        return hipErrorOutOfMemory;
    *import = (struct import){.handle = *handle, .device = device};
    hipError_t error = map_import(import);
    if (error != hipSuccess) {
        free(import);
        return error;
    }
    list_append(&imports, &import->link);
    *out = import;
    return hipSuccess;
}

hipError_t shared_memory_open(struct device *device, const hipIpcMemHandle_t *handle, bool of_pool, void **pointer)
{
    struct wire_handle wire;
    memcpy(&wire, handle, sizeof(wire));
    if (wire.checksum != checksum(&wire) || wire.offset >= wire.size || wire.size > PTRDIFF_MAX)
        return error_report(hipErrorInvalidValue, "this is not a handle from libhip's hipIpcGetMemHandle");
    if (process_is_self((struct process_name){wire.pid_namespace, wire.pid}))
        return error_report(hipErrorInvalidContext, "a process cannot open its own memory handle");

    lock_acquire(&imports_lock);
    struct import *import = find_import(&wire, device, NULL);
    hipError_t error = import ? hipSuccess : add_import(device, &wire, &import);
    if (error == hipSuccess) {
        import->opens++;
        import->of_pool = of_pool;
        *pointer = import->memory + wire.offset;
    }
    lock_release(&imports_lock);
    return error;
}

hipError_t shared_memory_close(void *pointer)
{
    lock_acquire(&imports_lock);
    struct import *import = find_import(NULL, NULL, pointer);
    bool found = import != NULL;
    void *last = NULL;
    if (found && --import->opens == 0) {
        last = import->memory;
        forget(import);
    }
    lock_release(&imports_lock);

    if (!found)
        return memory_report(hipErrorInvalidValue, pointer, "memory from hipIpcOpenMemHandle");
    deferred_collect();
    hipError_t error = last ? memory_release(last, ALLOCATION_BIT(ALLOCATION_IMPORTED)) : hipSuccess;
    return error == hipErrorNotFound ? memory_report(hipErrorInvalidValue, pointer, "memory that is still open")
                                     : error;
}

bool shared_memory_is_of_pool(const void *pointer)
{
    lock_acquire(&imports_lock);
    const struct import *import = find_import(NULL, NULL, pointer);
    bool of_pool = import && import->of_pool;
    lock_release(&imports_lock);
    return of_pool;
}
