#include "hsa_backend/virtual_memory.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include "hsa_backend/features.h"
#include "hsa_backend/rocr.h"
#include "util/log.h"

struct handle {
    uint64_t value;
};

struct access {
    hsa_access_permission_t permission;
    hsa_agent_t agent;
};

enum {
    HANDLE_TYPE_PINNED = 1
};

_Static_assert((int)HB_ACCESS_READ == HSA_ACCESS_PERMISSION_RO && (int)HB_ACCESS_READ_WRITE == HSA_ACCESS_PERMISSION_RW,
               "they are ROCr's");

static struct {
    hsa_status_t (*address_reserve)(void **address, size_t size, uint64_t hint, uint64_t flags);
    hsa_status_t (*address_reserve_align)(void **address, size_t size, uint64_t hint, uint64_t alignment,
                                          uint64_t flags);
    hsa_status_t (*address_free)(void *address, size_t size);
    hsa_status_t (*handle_create)(hsa_amd_memory_pool_t pool, size_t size, int type, uint64_t flags,
                                  struct handle *memory);
    hsa_status_t (*handle_release)(struct handle memory);
    hsa_status_t (*export_shareable_handle)(int *descriptor, struct handle memory, uint64_t flags);
    hsa_status_t (*import_shareable_handle)(int descriptor, struct handle *memory);
    hsa_status_t (*map)(void *address, size_t size, size_t offset, struct handle memory, uint64_t flags);
    hsa_status_t (*unmap)(void *address, size_t size);
    hsa_status_t (*set_access)(void *address, size_t size, const struct access *access, size_t count);
    bool works;
} vmem;

#define FIND(name) (vmem.name = (__typeof__(vmem.name))dlsym(RTLD_DEFAULT, "hsa_amd_vmem_" #name))

static void find_functions(void)
{
    struct hb_features features;
    hb_features_read(&hb_agents[0], &features);
    FIND(address_reserve_align);
    vmem.works = features.virtual_memory && FIND(address_reserve) && FIND(address_free) && FIND(handle_create) &&
                 FIND(handle_release) && FIND(export_shareable_handle) && FIND(import_shareable_handle) && FIND(map) &&
                 FIND(unmap) && FIND(set_access);
}

bool hb_virtual_memory_works(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    return vmem.works;
}

enum hb_status hb_virtual_reserve(size_t size, size_t alignment, void *hint, void **address)
{
    hsa_status_t status = vmem.address_reserve_align
                              ? vmem.address_reserve_align(address, size, (uintptr_t)hint, alignment, 0)
                              : vmem.address_reserve(address, size, (uintptr_t)hint, 0);
    if (status != HSA_STATUS_SUCCESS || (uintptr_t)*address % alignment == 0)
        return rocr_check(status, "reserve addresses");
    vmem.address_free(*address, size);
    log_error("this ROCr cannot align a reserved range to %zu bytes", alignment);
    return HB_UNSUPPORTED;
}

enum hb_status hb_virtual_unreserve(void *address, size_t size)
{
    return rocr_check(vmem.address_free(address, size), "free reserved addresses");
}

/* ROCr's import and export go through its table of physical memory without its lock. */
static struct lock table_lock;
#define WITH_TABLE(call) (lock_acquire(&table_lock), unlock_table(call))

static hsa_status_t unlock_table(hsa_status_t status)
{
    lock_release(&table_lock);
    return status;
}

enum hb_status hb_virtual_create(struct hb_agent *agent, enum hb_memory_kind kind, size_t size, uint64_t *memory)
{
    struct handle made = {0};
    struct rocr_source source = rocr_source_of(agent, kind);
    hsa_status_t status = WITH_TABLE(vmem.handle_create(source.pool, size, HANDLE_TYPE_PINNED, source.flags, &made));
    *memory = made.value;
    return status == HSA_STATUS_SUCCESS ? HB_OK : HB_NO_MEMORY;
}

void hb_virtual_release(uint64_t memory)
{
    rocr_check(WITH_TABLE(vmem.handle_release((struct handle){memory})), "free physical memory");
}

enum hb_status hb_virtual_export(uint64_t memory, int *descriptor)
{
    return rocr_check(WITH_TABLE(vmem.export_shareable_handle(descriptor, (struct handle){memory}, 0)),
                      "export physical memory");
}

enum hb_status hb_virtual_import(int descriptor, uint64_t *memory)
{
    struct handle made = {0};
    enum hb_status status =
        rocr_check(WITH_TABLE(vmem.import_shareable_handle(descriptor, &made)), "import physical memory");
    *memory = made.value;
    return status == HB_OK ? HB_OK : HB_INVALID;
}

enum hb_status hb_virtual_map(void *address, size_t size, uint64_t memory)
{
    return rocr_check(WITH_TABLE(vmem.map(address, size, 0, (struct handle){memory}, 0)), "map physical memory");
}

enum hb_status hb_virtual_unmap(void *address, size_t size)
{
    return rocr_check(WITH_TABLE(vmem.unmap(address, size)), "unmap physical memory");
}

void hb_virtual_reserve_again(void *address, size_t size)
{
    /* NOLINTNEXTLINE(bugprone-unused-return-value): it fails, and does no harm, where ROCr has kept the addresses. */
    (void)mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
}

/* Up to 6.2, ROCr takes away the access of each GPU that a call leaves out. */
enum hb_status hb_virtual_set_access(void *address, size_t size, hb_agent_set agents, hb_agent_set users,
                                     hb_agent_set writers, enum hb_access host)
{
    struct access wanted[HB_MAX_AGENTS + 1];
    size_t count = 0;
    if (host != HB_ACCESS_UNSET)
        wanted[count++] = (struct access){(hsa_access_permission_t)host, {hb_agents[0].cpu}};
    for (unsigned i = 0; i < hb_agent_count; i++) {
        hb_agent_set bit = hb_agent_bit(&hb_agents[i]);
        if (agents & bit)
            wanted[count++] =
                (struct access){(hsa_access_permission_t)hb_access_of(bit, users, writers), rocr_agent(&hb_agents[i])};
    }
    return rocr_check(vmem.set_access(address, size, wanted, count), "set the access to a mapping");
}

enum hb_status hb_external_map(const struct hb_agent *agent, int descriptor, void **address, size_t *size)
{
    hsa_agent_t user = rocr_agent(agent);
    hsa_status_t status = hsa_amd_interop_map_buffer(1, &user, descriptor, 0, size, address, NULL, NULL);
    return rocr_check(status, "map the memory of a file descriptor") == HB_OK ? HB_OK : HB_INVALID;
}

void hb_external_unmap(void *address)
{
    rocr_check(hsa_amd_interop_unmap_buffer(address), "unmap the memory of a file descriptor");
}
