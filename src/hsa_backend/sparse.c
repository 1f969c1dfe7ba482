#include "hsa_backend/sparse.h"

#include <sys/mman.h>

#include "hsa_backend/driver_memory.h"
#include "hsa_backend/rocr.h"
#include "hsa_backend/virtual_memory.h"

enum method {
    THROUGH_ROCR,
    THROUGH_DRIVER,
    ALWAYS_ATTACHED, /* a range is an ordinary allocation, where neither of the others is possible */
};

enum {
    SYSTEM_INTERFACE_MINOR = 0x208,
    INTERFACE_OF_ROCR_6_4 = 7,
};

/* Before 6.4, ROCr reserves addresses by pinning that much host memory, and 5.2.3 cannot reserve any. */
static enum method method_for(const struct hb_agent *agent)
{
    uint16_t interface = 0;
    if (hb_virtual_memory_works())
        hsa_system_get_info((hsa_system_info_t)SYSTEM_INTERFACE_MINOR, &interface);
    if (interface >= INTERFACE_OF_ROCR_6_4)
        return THROUGH_ROCR;
    return driver_memory_works(agent) ? THROUGH_DRIVER : ALWAYS_ATTACHED;
}

void *hb_sparse_reserve(struct hb_sparse sparse, size_t least, size_t *size)
{
    void *address = NULL;
    switch (method_for(sparse.agent)) {
    case THROUGH_ROCR:
        return hb_virtual_reserve(*size, HB_VIRTUAL_GRANULE, NULL, &address) == HB_OK ? address : NULL;
    case THROUGH_DRIVER:
        return driver_memory_reserve(*size);
    default:
        *size = least;
        return hb_memory_allocate(sparse.agent, HB_MEMORY_DEVICE, least, sparse.users, &address) == HB_OK ? address
                                                                                                          : NULL;
    }
}

void hb_sparse_unreserve(struct hb_sparse sparse, void *address, size_t size)
{
    enum method method = method_for(sparse.agent);
    if (method == THROUGH_ROCR)
        hb_virtual_unreserve(address, size);
    else if (method == THROUGH_DRIVER)
        munmap(address, size);
    else
        hb_memory_free(address);
}

static enum hb_status attach_through_rocr(struct hb_sparse sparse, void *address, size_t size, uint64_t *memory)
{
    enum hb_status status = hb_virtual_create(sparse.agent, HB_MEMORY_DEVICE, size, memory);
    if (status != HB_OK)
        return status;
    status = hb_virtual_map(address, size, *memory);
    if (status == HB_OK) {
        status = hb_virtual_set_access(address, size, sparse.users, sparse.users, sparse.users, HB_ACCESS_UNSET);
        if (status != HB_OK)
            hb_virtual_unmap(address, size);
    }
    if (status != HB_OK)
        hb_virtual_release(*memory);
    return status;
}

enum hb_status hb_sparse_attach(struct hb_sparse sparse, void *address, size_t size, uint64_t *memory)
{
    enum method method = method_for(sparse.agent);
    if (method == THROUGH_ROCR)
        return attach_through_rocr(sparse, address, size, memory);
    return method == THROUGH_DRIVER ? driver_memory_allocate(sparse.agent, sparse.users, address, size, memory) : HB_OK;
}

void hb_sparse_detach(struct hb_sparse sparse, void *address, size_t size, uint64_t memory)
{
    enum method method = method_for(sparse.agent);
    if (method == THROUGH_ROCR) {
        hb_virtual_unmap(address, size);
        hb_virtual_release(memory);
    } else if (method == THROUGH_DRIVER) {
        driver_memory_free(sparse.users, memory);
    }
}
