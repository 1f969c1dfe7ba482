/* Allocating, registering and freeing. Each allocation is one of ROCr's, because MPI and RCCL ask ROCr about it. */
#pragma once

#include "ctx/memory/pointer_map.h"

/*
 * Allocates `size` bytes, which is not 0. Device memory is mapped to the device's peers, and host memory to every
 * device.
 */
hipError_t memory_allocate(struct device *device, enum hb_memory_kind kind, size_t size, unsigned flags,
                           void **pointer);

hipError_t memory_allocate_array(struct device *device, size_t size, void **pointer);

/*
 * After `size` bytes could not be had: takes back what pools and graphs hold idle, or else freed memory that other GPUs
 * still map. Gives whether another try is worthwhile.
 */
bool memory_make_room(struct device *device, size_t size);

/* Waits for the allocation's GPU, and until `deadline` for the others that use it. Only the owner's fault fails it. */
hipError_t memory_wait_for_users(const struct allocation *allocation, uint64_t deadline);

/*
 * Frees the allocation at `pointer`, if its kind is among `kinds`, after waiting for its device. Other GPUs keep their
 * mapping until the work that they have now is done.
 * hipErrorNotFound, which is not logged, if no such allocation starts there.
 */
hipError_t memory_release(void *pointer, unsigned kinds);

/*
 * Frees the library's own device memory, an array's or a managed variable's, with no wait. The caller knows that its
 * device is not using it. Other GPUs keep the last two as for memory_release().
 */
void memory_free_unused(void *pointer);

hipError_t memory_register(struct device *device, void *pointer, size_t size, unsigned flags);
hipError_t memory_unregister(void *pointer);

/* Frees all that was allocated, registered or opened on the device, and ends peer access from and to it. */
void memory_free_device(struct device *device);

/* Maps all memory of `owner`, now and later, to `device` too, or ends that. */
hipError_t memory_enable_peer(struct device *device, struct device *owner);
hipError_t memory_disable_peer(struct device *device, struct device *owner);

/* Maps the one allocation at `address` to `peer` for good, if it is from hipMalloc() and the link allows that. */
bool memory_map_for_copy(struct device *owner, const void *address, const struct device *peer);
