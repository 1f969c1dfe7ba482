#include "ctx/memory/virtual.h"

#include <stdlib.h>
#include <unistd.h>

#include "ctx/memory/capacity.h"
#include "ctx/memory/memory.h"
#include "ctx/stream/wait.h"

HANDLE_TABLE(physical_table, HANDLE_PHYSICAL_MEMORY, struct physical_memory);

struct mapping {
    struct physical_memory *physical;
    hb_agent_set writers;
    enum hb_access host; /* HB_ACCESS_UNSET until the program sets it */
};

/* Guards the reservations, the counts of physical memory, and changes to mappings. Taken before the pointer map's. */
static struct lock lock;
static struct range_tree reservations;

static hipError_t unlock(hipError_t error)
{
    lock_release(&lock);
    return error;
}

struct physical_memory *physical_from_handle(hipMemGenericAllocationHandle_t handle)
{
    return found_or_report(handle_find(&physical_table, handle), handle,
                           "a handle of physical memory, or it was released");
}

hipError_t virtual_reserve(size_t size, size_t alignment, void *hint, void **address)
{
    struct range *range = malloc(sizeof(*range));
    hipError_t error =
        range ? error_from_status(hb_virtual_reserve(size, alignment, hint, address)) : hipErrorOutOfMemory;
    if (error != hipSuccess) {
        free(range);
        return error;
    }
    *range = (struct range){.start = (uintptr_t)*address, .size = size};
    lock_acquire(&lock);
    range_tree_insert(&reservations, range);
    return unlock(hipSuccess);
}

static bool overlaps_mapping(const void *address, size_t size)
{
    struct allocation next;
    return pointer_map_next((uintptr_t)address, &next) && next.range.start < (uintptr_t)address + size;
}

hipError_t virtual_unreserve(void *address, size_t size)
{
    lock_acquire(&lock);
    struct range *range = range_tree_find(&reservations, (uintptr_t)address);
    if (!range || range->start != (uintptr_t)address || range->size != size || overlaps_mapping(address, size))
        return unlock(error_report(hipErrorInvalidValue,
                                   "%zu bytes at %p are not one whole reserved range with nothing mapped", size,
                                   address));
    hipError_t error = error_from_status(hb_virtual_unreserve(address, size));
    if (error == hipSuccess) {
        range_tree_remove(&reservations, range);
        free(range);
    }
    return unlock(error);
}

/* Makes the object for ROCr's physical `memory`, and releases that if this fails. */
static hipError_t adopt(struct device *device, uint64_t memory, size_t size, const hipMemAllocationProp *properties,
                        hipMemGenericAllocationHandle_t *out)
{
    struct physical_memory *physical = handle_allocate(&physical_table);
    if (!physical) {
        hb_virtual_release(memory);
        return hipErrorOutOfMemory;
    }
    physical->device = device;
    physical->properties = *properties;
    physical->size = size;
    physical->memory = memory;
    physical->references = 1;
    device->allocated += size;
    *out = handle_publish(&physical_table, &physical->slot);
    return hipSuccess;
}

hipError_t physical_create(struct device *device, size_t size, const hipMemAllocationProp *properties,
                           hipMemGenericAllocationHandle_t *out)
{
    uint64_t memory = 0;
    enum hb_memory_kind kind =
        properties->type == hipMemAllocationTypeUncached ? HB_MEMORY_DEVICE_UNCACHED : HB_MEMORY_DEVICE;
    lock_acquire(&device->memory_lock);
    enum hb_status status =
        size > device->agent->info.memory_size ? HB_NO_MEMORY : hb_virtual_create(device->agent, kind, size, &memory);
    lock_release(&device->memory_lock);
    if (status != HB_OK && memory_make_room(device, size))
        return physical_create(device, size, properties, out);
    if (status != HB_OK)
        return error_report(hipErrorOutOfMemory, "cannot allocate %zu bytes on device %d, which has %zu free", size,
                            device->ordinal, memory_available(device));
    return adopt(device, memory, size, properties, out);
}

hipError_t physical_import(struct device *device, int descriptor, hipMemGenericAllocationHandle_t *out)
{
    uint64_t memory = 0;
    off_t size = lseek(descriptor, 0, SEEK_END);
    if (size <= 0 || hb_virtual_import(descriptor, &memory) != HB_OK)
        return error_report(hipErrorInvalidValue, "descriptor %d is not that of a GPU's memory", descriptor);
    hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned,
                                       .requestedHandleType = hipMemHandleTypePosixFileDescriptor,
                                       .location = {hipMemLocationTypeDevice, device->ordinal}};
    return adopt(device, memory, (size_t)size, &properties, out);
}

/* The caller holds the lock. */
static void free_if_unused(struct physical_memory *physical)
{
    if (physical->references || physical->mappings)
        return;
    physical->device->allocated -= physical->size;
    hb_virtual_release(physical->memory);
    handle_free(&physical_table, &physical->slot);
}

hipError_t physical_release(struct physical_memory *physical)
{
    lock_acquire(&lock);
    if (!physical->references)
        return unlock(error_report(hipErrorInvalidValue, "that physical memory was released already"));
    physical->references--;
    free_if_unused(physical);
    return unlock(hipSuccess);
}

static hipError_t find_mapping(const void *address, struct allocation *found)
{
    if (pointer_map_find(address, found) && found->kind == ALLOCATION_MAPPED)
        return hipSuccess;
    return memory_report(hipErrorInvalidValue, address, "memory mapped by hipMemMap");
}

hipError_t physical_retain_at(const void *address, struct physical_memory **out)
{
    struct allocation allocation;
    lock_acquire(&lock);
    hipError_t error = find_mapping(address, &allocation);
    if (error == hipSuccess) {
        *out = ((struct mapping *)allocation.object)->physical;
        (*out)->references++;
    }
    return unlock(error);
}

static hipError_t add_mapping(void *address, size_t size, struct mapping *mapping)
{
    const struct range *range = range_tree_find(&reservations, (uintptr_t)address);
    struct physical_memory *physical = mapping->physical;
    if (!range || size > range->size - ((uintptr_t)address - range->start) || overlaps_mapping(address, size))
        return error_report(hipErrorInvalidValue, "%zu bytes at %p are not free addresses of one reserved range", size,
                            address);
    if (size > physical->size)
        return error_report(hipErrorInvalidValue, "cannot map %zu bytes of physical memory that has %zu", size,
                            physical->size);

    hipError_t error = error_from_status(hb_virtual_map(address, size, physical->memory));
    if (error != hipSuccess)
        return error;
    error = pointer_map_add(&(struct allocation){.range = {.start = (uintptr_t)address, .size = size},
                                                 .gpu = address,
                                                 .device = physical->device,
                                                 .object = mapping,
                                                 .kind = ALLOCATION_MAPPED});
    if (error == hipSuccess)
        physical->mappings++;
    else
        hb_virtual_unmap(address, size);
    return error;
}

hipError_t virtual_map(void *address, size_t size, struct physical_memory *physical)
{
    struct mapping *mapping = calloc(1, sizeof(*mapping));
    if (!mapping)
        return hipErrorOutOfMemory;
    mapping->physical = physical;
    mapping->host = HB_ACCESS_UNSET;
    lock_acquire(&lock);
    hipError_t error = unlock(add_mapping(address, size, mapping));
    if (error != hipSuccess)
        free(mapping);
    return error;
}

/* Sets the device of `whole` to that of the last mapping, and adds the users and copiers of them all. */
static hipError_t check_whole_mappings(const char *address, size_t size, struct allocation *whole)
{
    struct allocation allocation;
    for (size_t done = 0; done < size; done += allocation.range.size) {
        hipError_t error = find_mapping(address + done, &allocation);
        if (error != hipSuccess)
            return error;
        if (allocation.gpu != address + done || allocation.range.size > size - done)
            return error_report(hipErrorInvalidValue, "%zu bytes at %p hold only a part of the mapping at %p", size,
                                (const void *)address, (void *)allocation.gpu);
        whole->device = allocation.device;
        whole->users |= allocation.users;
        whole->copiers |= allocation.copiers;
    }
    return hipSuccess;
}

hipError_t virtual_unmap(void *address, size_t size)
{
    struct allocation allocation = {0};
    hipError_t error = check_whole_mappings(address, size, &allocation);
    if (error == hipSuccess)
        error = memory_wait_for_users(&allocation, HB_FOREVER);
    if (error != hipSuccess)
        return error;

    lock_acquire(&lock);
    for (size_t done = 0; done < size && error == hipSuccess; done += allocation.range.size) {
        error = find_mapping((char *)address + done, &allocation);
        if (error == hipSuccess)
            error = error_from_status(hb_virtual_unmap(allocation.gpu, allocation.range.size));
        if (error != hipSuccess)
            break;
        struct mapping *mapping = allocation.object;
        if (mapping->host != HB_ACCESS_UNSET)
            hb_virtual_reserve_again(allocation.gpu, allocation.range.size);
        pointer_map_take(allocation.gpu, ALLOCATION_BIT(ALLOCATION_MAPPED), &allocation);
        mapping->physical->mappings--;
        free_if_unused(mapping->physical);
        free(mapping);
    }
    return unlock(error);
}

static enum hb_access access_of(const struct allocation *allocation, const struct device *device)
{
    const struct mapping *mapping = allocation->object;
    if (device)
        return hb_access_of(hb_agent_bit(device->agent), allocation->users, mapping->writers);
    return mapping->host == HB_ACCESS_UNSET ? HB_ACCESS_NONE : mapping->host;
}

/* The caller holds the lock. */
static hipError_t set_device_access(const struct allocation *allocation, const struct device *device,
                                    enum hb_access access)
{
    if (device != allocation->device && access && !hb_agent_can_reach(device->agent, allocation->device->agent))
        return error_report(hipErrorInvalidDevice, "device %d cannot reach the memory of device %d", device->ordinal,
                            allocation->device->ordinal);
    struct mapping *mapping = allocation->object;
    hb_agent_set bit = hb_agent_bit(device->agent);
    hb_agent_set users = (allocation->users & ~bit) | (access ? bit : 0);
    hb_agent_set writers = (mapping->writers & ~bit) | (access == HB_ACCESS_READ_WRITE ? bit : 0);
    enum hb_status status = HB_OK;
    if (access_of(allocation, device) != access)
        status =
            hb_virtual_set_access(allocation->gpu, allocation->range.size, users | bit, users, writers, mapping->host);
    if (status == HB_OK) {
        mapping->writers = writers;
        pointer_map_set_users(allocation->gpu, users);
    }
    return error_from_status(status);
}

/* The caller holds the lock. */
static hipError_t set_host_access(const struct allocation *allocation, enum hb_access access)
{
    struct mapping *mapping = allocation->object;
    if (!access && mapping->host == HB_ACCESS_UNSET)
        return hipSuccess;
    if (!allocation->device->agent->info.large_bar)
        return error_report(hipErrorNotSupported, "the host cannot reach the memory of device %d, whose BAR is small",
                            allocation->device->ordinal);
    enum hb_status status = hb_virtual_set_access(allocation->gpu, allocation->range.size, allocation->users,
                                                  allocation->users, mapping->writers, access);
    if (status == HB_OK) {
        mapping->host = access;
        pointer_map_set_synchronous(allocation->gpu, true);
    }
    return error_from_status(status);
}

hipError_t virtual_set_access(void *address, size_t size, struct device *device, enum hb_access access)
{
    struct allocation allocation = {0};
    hipError_t error = check_whole_mappings(address, size, &allocation);
    if (error == hipSuccess && device && access != HB_ACCESS_READ_WRITE &&
        (allocation.users & hb_agent_bit(device->agent)))
        error = device_wait_with_clients(device);

    lock_acquire(&lock);
    for (size_t done = 0; done < size && error == hipSuccess; done += allocation.range.size) {
        error = find_mapping((char *)address + done, &allocation);
        if (error == hipSuccess)
            error = device ? set_device_access(&allocation, device, access) : set_host_access(&allocation, access);
    }
    return unlock(error);
}

hipError_t virtual_get_access(const void *address, const struct device *device, enum hb_access *access)
{
    struct allocation allocation;
    lock_acquire(&lock);
    hipError_t error = find_mapping(address, &allocation);
    if (error == hipSuccess)
        *access = access_of(&allocation, device);
    return unlock(error);
}
