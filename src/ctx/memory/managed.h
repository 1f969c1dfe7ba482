/* Managed memory, and the advice that holds for each of its pages. A place is a device's ordinal or hipCpuDeviceId. */
#pragma once

#include "ctx/memory/pointer_map.h"
#include "ctx/stream/stream.h"
#include "hsa_backend/managed.h"

/* What holds for all of a range. A place on which its pages differ is hipInvalidDeviceId. */
struct advice {
    bool read_mostly;
    bool all_coarse, all_fine;
    bool accessed_by_cpu;
    int preferred_place;
    int last_prefetch_place;
    uint64_t accessed_by; /* by ordinal */
};

/* `kind` is ALLOCATION_MANAGED, or ALLOCATION_MANAGED_VARIABLE for memory that only its module frees. */
hipError_t managed_allocate(struct device *device, enum allocation_kind kind, size_t size, unsigned flags,
                            void **pointer);
/* The same for a pool of managed memory, in whose statistics it counts until it is freed. */
hipError_t managed_allocate_from_pool(struct pool *pool, size_t size, void **pointer);
/* Frees such memory after the stream's present work. hipErrorNotFound, which is not logged, for other memory. */
hipError_t managed_free_to_pool(void *pointer, struct stream *stream);
/* These two are for an allocation that has left the pointer map. The first ends its counting in a pool, if any. */
void managed_leave_pool(const struct allocation *allocation);
void managed_release(const struct allocation *allocation);

hipError_t managed_place(hipMemLocation location, int *place);

/*
 * These four give hipErrorInvalidValue unless the range lies in one managed allocation. All but managed_advice() also
 * take the process's own memory, where GPUs can reach that.
 */
hipError_t managed_check_range(const void *pointer, size_t size);
hipError_t managed_advise(const void *pointer, size_t size, enum hb_advice advice, bool set, int place);
hipError_t managed_prefetch(struct stream *stream, const void *pointer, size_t size, int place);
hipError_t managed_advice(const void *pointer, size_t size, struct advice *advice);

/* Frees, in the stream's order, the pages of a range that has been checked. */
hipError_t managed_discard(struct stream *stream, void *pointer, size_t size);

/* A device's pools for managed memory. The default one is made on first use, and is current until another is set. */
hipError_t managed_pool_find(struct device *device, bool current, hipMemPool_t *handle);
hipError_t managed_pool_set_current(struct device *device, const struct pool *pool);
bool managed_pool_is_default(const struct pool *pool);
