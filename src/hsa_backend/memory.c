#include "hsa_backend/memory.h"

#include <string.h>

#include "hsa_backend/rocr.h"
#include "util/log.h"

_Static_assert(sizeof(struct hb_ipc_handle) == sizeof(hsa_amd_ipc_memory_t), "an IPC handle is ROCr's");

static uint32_t list_agents(hb_agent_set set, hsa_agent_t *agents)
{
    uint32_t count = 0;
    for (; set; set &= set - 1)
        agents[count++] = rocr_agent(&hb_agents[__builtin_ctzll(set)]);
    return count;
}

static hsa_amd_memory_pool_t pool_for(const struct hb_agent *agent, enum hb_memory_kind kind)
{
    if (kind == HB_MEMORY_HOST_COARSE && !agent->quirks.cached_host_memory_ok)
        kind = HB_MEMORY_HOST;
    if (kind == HB_MEMORY_DEVICE_UNCACHED && !agent->pools[kind])
        kind = HB_MEMORY_DEVICE_FINE;
    return rocr_pool(agent, kind);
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
    hsa_amd_memory_pool_t pool = pool_for(agent, kind);
    if (!pool.handle) {
        log_error("%s has no fine-grained device memory; on PCIe, HSA_FORCE_FINE_GRAIN_PCIE=1 enables it",
                  agent->info.processor);
        return HB_UNSUPPORTED;
    }
    /* ROCr rounds the size up without looking for overflow. */
    if (size > SIZE_MAX / 2 || hsa_amd_memory_pool_allocate(pool, size, 0, memory) != HSA_STATUS_SUCCESS)
        return HB_NO_MEMORY;

    /* ROCr maps device memory to its owner, and host memory to no GPU at all. */
    bool on_host = hb_memory_is_host(kind) || pool.handle == agent->pools[HB_MEMORY_HOST_COARSE];
    users |= hb_agent_bit(agent);
    enum hb_status status = on_host || users != hb_agent_bit(agent) ? hb_memory_share(*memory, users) : HB_OK;
    if (status != HB_OK) {
        hb_memory_free(*memory);
        *memory = NULL;
    }
    return status;
}

enum hb_status hb_memory_allocate_kernarg(struct hb_agent *agent, size_t size, void **memory)
{
    /* Newer firmware fetches arguments as it does code. A ROCr that refuses the flag maps all memory so. */
    enum hb_memory_kind kind = agent->quirks.kernarg_kind;
    if (hsa_amd_memory_pool_allocate(pool_for(agent, kind), size, ROCR_ALLOCATE_EXECUTABLE, memory) !=
        HSA_STATUS_SUCCESS)
        return hb_memory_allocate(agent, kind, size, 0, memory);
    enum hb_status status = hb_memory_is_host(kind) ? hb_memory_share(*memory, hb_agent_bit(agent)) : HB_OK;
    if (status != HB_OK)
        hb_memory_free(*memory);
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
        hsa_amd_memory_lock_to_pool(host, size, agents, (int)count, pool_for(agent, kind), 0, address);
    return status == HSA_STATUS_SUCCESS ? HB_OK : HB_INVALID;
}

void hb_memory_unpin(void *host)
{
    rocr_check(hsa_amd_memory_unlock(host), "unpin host memory");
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
    return rocr_check(hsa_amd_ipc_memory_attach(&shared, size, count, agents, memory),
                      "map the memory of another process");
}

void hb_memory_close_import(void *memory)
{
    rocr_check(hsa_amd_ipc_memory_detach(memory), "unmap the memory of another process");
}
