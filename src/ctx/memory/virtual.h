/* Reserved addresses, physical memory, and the mappings between them. Each mapping is an entry of the pointer map. */
#pragma once

#include "ctx/memory/pointer_map.h"
#include "hsa_backend/virtual_memory.h"
#include "util/handle.h"

struct physical_memory {
    struct handle_slot slot;
    struct device *device;
    hipMemAllocationProp properties;
    size_t size;
    uint64_t memory;
    unsigned references, mappings; /* guarded by the lock of virtual memory */
};

/* NULL, with a message, for a handle that is not alive. */
struct physical_memory *physical_from_handle(hipMemGenericAllocationHandle_t handle);

/* Sizes and addresses are multiples of HB_VIRTUAL_GRANULE, and no size is 0. */
hipError_t virtual_reserve(size_t size, size_t alignment, void *hint, void **address);
hipError_t virtual_unreserve(void *address, size_t size);

hipError_t physical_create(struct device *device, size_t size, const hipMemAllocationProp *properties,
                           hipMemGenericAllocationHandle_t *out);
hipError_t physical_import(struct device *device, int descriptor, hipMemGenericAllocationHandle_t *out);
hipError_t physical_release(struct physical_memory *physical);
/* A new reference to what is mapped at `address`. */
hipError_t physical_retain_at(const void *address, struct physical_memory **out);

hipError_t virtual_map(void *address, size_t size, struct physical_memory *physical);
/* Unmapping, which waits for the devices that have access, and setting access take whole mappings with no gap. */
hipError_t virtual_unmap(void *address, size_t size);
/* In these two, a `device` of NULL stands for the host. */
hipError_t virtual_set_access(void *address, size_t size, struct device *device, enum hb_access access);
hipError_t virtual_get_access(const void *address, const struct device *device, enum hb_access *access);
