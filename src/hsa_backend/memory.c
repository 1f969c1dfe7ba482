#include "hsa_backend/memory.h"

#include <stdlib.h>
#include <string.h>

#include "hsa_backend/rocr.h"
#include "util/list.h"

_Static_assert(sizeof(struct hb_ipc_handle) == sizeof(hsa_amd_ipc_memory_t), "an IPC handle is ROCr's");

/* ROCr keeps this address with an allocation, for hb_memory_mark_ours(). */
static char our_mark;

struct hb_stale_pin {
    struct list link; /* in `stale_pins` until the pages are unpinned */
    char *host;
    size_t size;
};

static struct lock stale_pins_lock; /* guards the list; its length is also read without it */
static struct list stale_pins = LIST_INITIALIZER(stale_pins);
static atomic_size_t stale_pin_count;

static uint32_t list_agents(hb_agent_set set, hsa_agent_t *agents)
{
    uint32_t count = 0;
    for (; set; set &= set - 1)
        agents[count++] = rocr_agent(&hb_agents[__builtin_ctzll(set)]);
    return count;
}

/* A Radeon has no fine-grained pool, and gfx12.0 no uncached one. They get those kinds by flags on the plain pool. */
struct rocr_source rocr_source_of(const struct hb_agent *agent, enum hb_memory_kind kind)
{
    if (kind == HB_MEMORY_HOST_COARSE && !agent->quirks.cached_host_memory_ok)
        kind = HB_MEMORY_HOST;
    if (kind == HB_MEMORY_DEVICE || hb_memory_is_host(kind))
        return (struct rocr_source){rocr_pool(agent, kind), 0};

    hsa_amd_memory_pool_t fine = rocr_pool(agent, HB_MEMORY_DEVICE_FINE);
    hsa_amd_memory_pool_t uncached = rocr_pool(agent, HB_MEMORY_DEVICE_UNCACHED);
    struct rocr_source source = {(kind == HB_MEMORY_DEVICE_FINE && fine.handle) || !uncached.handle ? fine : uncached,
                                 0};
    if (!source.pool.handle)
        source = (struct rocr_source){rocr_pool(agent, HB_MEMORY_DEVICE), ROCR_ALLOCATE_FINE_GRAINED};
    if (kind != HB_MEMORY_DEVICE_FINE && agent->quirks.uncached_by_flag)
        source.flags |= ROCR_ALLOCATE_UNCACHED;
    if (kind == HB_MEMORY_DEVICE_CONTIGUOUS)
        source.flags |= ROCR_ALLOCATE_CONTIGUOUS;
    return source;
}

struct hb_stale_pin *hb_stale_pin_create(void *host, size_t size)
{
    struct hb_stale_pin *pin = malloc(sizeof(*pin));
    if (!pin)
        return NULL;
    *pin = (struct hb_stale_pin){.host = host, .size = size};
    lock_acquire(&stale_pins_lock);
    list_append(&stale_pins, &pin->link);
    stale_pin_count++;
    lock_release(&stale_pins_lock);
    return pin;
}

/* The caller holds the lock. */
static void end_stale_pin(struct hb_stale_pin *pin)
{
    hb_memory_unpin(pin->host);
    list_remove(&pin->link);
    pin->host = NULL;
    stale_pin_count--;
}

void hb_stale_pin_destroy(struct hb_stale_pin *pin)
{
    lock_acquire(&stale_pins_lock);
    if (pin->host)
        end_stale_pin(pin);
    lock_release(&stale_pins_lock);
    free(pin);
}

static hsa_status_t allocate(struct rocr_source source, size_t size, void **memory)
{
    hsa_status_t status = hsa_amd_memory_pool_allocate(source.pool, size, source.flags, memory);
    if (likely(!stale_pin_count) || status != HSA_STATUS_SUCCESS)
        return status;
    lock_acquire(&stale_pins_lock);
    for (struct list *link = stale_pins.next; link != &stale_pins;) {
        struct hb_stale_pin *pin = container_of(link, struct hb_stale_pin, link);
        link = link->next;
        if (pin->host < (char *)*memory + size && (char *)*memory < pin->host + pin->size)
            end_stale_pin(pin);
    }
    lock_release(&stale_pins_lock);
    return status;
}

enum hb_status hb_memory_share(void *memory, hb_agent_set users)
{
    hsa_agent_t agents[HB_MAX_AGENTS];
    uint32_t count = list_agents(users, agents);
    return rocr_check(hsa_amd_agents_allow_access(count, agents, NULL, memory), "map memory to a GPU");
}

enum hb_status hb_memory_allocate(struct hb_agent *agent, enum hb_memory_kind kind, size_t size, hb_agent_set users,
                                  void **memory)
{
    /* ROCr rounds the size up without looking for overflow. */
    if (size > SIZE_MAX / 2)
        return HB_NO_MEMORY;
    struct rocr_source source = rocr_source_of(agent, kind);
    hsa_status_t result = allocate(source, size, memory);
    /* To the driver contiguity is only a wish, and one before version 1.16 refuses it. */
    if (unlikely(result != HSA_STATUS_SUCCESS && kind == HB_MEMORY_DEVICE_CONTIGUOUS))
        return hb_memory_allocate(agent, HB_MEMORY_DEVICE_UNCACHED, size, users, memory);
    /* ROCr 5.2.3 takes no flags. Host memory is as coherent as was asked for, though further away. */
    if (unlikely(result == HSA_STATUS_ERROR_INVALID_ARGUMENT && source.flags))
        return hb_memory_allocate(agent, HB_MEMORY_HOST, size, users, memory);
    if (result != HSA_STATUS_SUCCESS)
        return HB_NO_MEMORY;

    /* ROCr maps device memory to its owner, and host memory to no GPU at all. */
    bool on_host = hb_memory_is_host(kind) || source.pool.handle == agent->pools[HB_MEMORY_HOST_COARSE];
    users |= hb_agent_bit(agent);
    enum hb_status status = on_host || users != hb_agent_bit(agent) ? hb_memory_share(*memory, users) : HB_OK;
    if (status != HB_OK) {
        hb_memory_free(*memory);
        *memory = NULL;
    }
    return status;
}

static enum hb_status allocate_kernarg(struct hb_agent *agent, enum hb_memory_kind kind, size_t size, void **memory)
{
    /* Newer firmware fetches arguments as it does code. A ROCr that refuses the flag maps all memory so. */
    if (allocate((struct rocr_source){rocr_source_of(agent, kind).pool, ROCR_ALLOCATE_EXECUTABLE}, size, memory) !=
        HSA_STATUS_SUCCESS)
        return hb_memory_allocate(agent, kind, size, 0, memory);
    enum hb_status status = hb_memory_is_host(kind) ? hb_memory_share(*memory, hb_agent_bit(agent)) : HB_OK;
    if (status != HB_OK)
        hb_memory_free(*memory);
    return status;
}

enum hb_status hb_memory_allocate_kernarg(struct hb_agent *agent, size_t size, void **memory)
{
    enum hb_memory_kind kind = agent->quirks.kernarg_kind;
    enum hb_status status = allocate_kernarg(agent, kind, size, memory);
    /* A launch must not fail because the program has filled the device. Every GPU can read arguments from the host. */
    if (status == HB_NO_MEMORY && !hb_memory_is_host(kind))
        status = allocate_kernarg(agent, HB_MEMORY_HOST_COARSE, size, memory);
    return status;
}

enum hb_status hb_memory_zero(void *memory, size_t size)
{
    return rocr_check(hsa_amd_memory_fill(memory, 0, size / sizeof(uint32_t)), "clear memory");
}

void hb_memory_free(void *memory)
{
    if (memory)
        rocr_check(hsa_amd_memory_pool_free(memory), "free memory");
}

enum hb_status hb_memory_pin(struct hb_agent *agent, enum hb_memory_kind kind, void *host, size_t size,
                             hb_agent_set users, void **address)
{
    hsa_agent_t agents[HB_MAX_AGENTS];
    uint32_t count = list_agents(users, agents);
    hsa_status_t status =
        hsa_amd_memory_lock_to_pool(host, size, agents, (int)count, rocr_source_of(agent, kind).pool, 0, address);
    return status == HSA_STATUS_SUCCESS ? HB_OK : HB_INVALID;
}

void hb_memory_unpin(void *host)
{
    /* If the program has unmapped the pages, an allocation may have their address, and ROCr would unmap that. */
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    hsa_amd_pointer_info(host, &info, NULL, NULL, NULL);
    if (info.type != HSA_EXT_POINTER_TYPE_HSA)
        rocr_check(hsa_amd_memory_unlock(host), "unpin host memory");
}

void hb_memory_mark_ours(void *memory)
{
    hsa_amd_pointer_info_set_userdata(memory, &our_mark);
}

static struct hb_agent *gpu_of(hsa_agent_t handle)
{
    for (unsigned i = 0; i < hb_agent_count; i++)
        if (hb_agents[i].handle == handle.handle)
            return &hb_agents[i];
    return NULL;
}

static void ignore_free(void *pointer, void *data)
{
    (void)pointer;
    (void)data;
}

/* For a freed part of one of its blocks, ROCr 5.2.3 describes the block. It watches only live allocations. */
static bool is_allocated(const void *pointer)
{
    if (hsa_amd_register_deallocation_callback((void *)pointer, ignore_free, NULL) != HSA_STATUS_SUCCESS)
        return false;
    hsa_amd_deregister_deallocation_callback((void *)pointer, ignore_free);
    return true;
}

bool hb_memory_find_foreign(const void *pointer, struct hb_foreign_memory *memory)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    hsa_agent_t *users = NULL;
    uint32_t count = 0;
    if (hsa_amd_pointer_info((void *)pointer, &info, malloc, &count, &users) != HSA_STATUS_SUCCESS)
        return false;
    bool pinned = info.type == HSA_EXT_POINTER_TYPE_LOCKED;
    *memory = (struct hb_foreign_memory){
        .gpu = info.agentBaseAddress,
        .host = info.hostBaseAddress,
        .size = info.sizeInBytes,
        .owner = pinned ? NULL : gpu_of(info.agentOwner),
        .pinned = pinned,
    };
    for (uint32_t i = 0; users && i < count; i++)
        memory->users |= gpu_of(users[i]) ? hb_agent_bit(gpu_of(users[i])) : 0;
    free(users);

    bool inside = (uintptr_t)pointer - (uintptr_t)memory->gpu < memory->size ||
                  (uintptr_t)pointer - (uintptr_t)memory->host < memory->size;
    return info.type != HSA_EXT_POINTER_TYPE_UNKNOWN && info.userData != &our_mark && inside &&
           (info.type != HSA_EXT_POINTER_TYPE_HSA || is_allocated(pointer));
}

enum hb_status hb_memory_export(void *memory, size_t size, struct hb_ipc_handle *handle)
{
    /* Some versions want the size as it was asked for, others rounded to pages: each wants what it reports. */
    hsa_amd_pointer_info_t info = {.size = sizeof(info), .sizeInBytes = size};
    hsa_amd_pointer_info(memory, &info, NULL, NULL, NULL);

    hsa_amd_ipc_memory_t shared = {0};
    enum hb_status status =
        rocr_check(hsa_amd_ipc_memory_create(memory, info.sizeInBytes, &shared), "share memory with other processes");
    memcpy(handle, &shared, sizeof(shared));
    return status;
}

enum hb_status hb_memory_import(const struct hb_ipc_handle *handle, size_t size, hb_agent_set users, void **memory)
{
    hsa_agent_t agents[HB_MAX_AGENTS];
    uint32_t count = list_agents(users, agents);
    hsa_amd_ipc_memory_t shared;
    memcpy(&shared, handle, sizeof(shared));
    return hsa_amd_ipc_memory_attach(&shared, size, count, agents, memory) == HSA_STATUS_SUCCESS ? HB_OK : HB_INVALID;
}

void hb_memory_close_import(void *memory)
{
    rocr_check(hsa_amd_ipc_memory_detach(memory), "unmap the memory of another process");
}
