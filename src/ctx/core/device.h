/* The devices that the program sees, by ordinal. They live as long as the process. */
#pragma once

#include "ctx/core/error.h"
#include "hsa_backend/memory.h"
#include "util/list.h"

struct context;
struct function;
struct pool;
struct staging;
struct stream;

enum {
    KERNEL_CACHE_SIZE = 4096
};

/* The unit in which ROCr and the driver map and pin memory. */
#define PAGE (4 * KIB)

enum stream_list {
    STREAMS_BUSY,     /* may have unfinished work */
    STREAMS_UNJOINED, /* blocking streams with work that the null stream has not been told to wait for */
    STREAM_LISTS,
};

struct device {
    /* Kernels that were launched by their host address, by a hash of it. See fatbin_function(). */
    _Atomic(struct function *) kernel_cache[KERNEL_CACHE_SIZE];

    int ordinal;
    struct hb_agent *agent;
    struct stream *null_stream;
    struct context *primary;

    _Atomic size_t limits[hipLimitMallocHeapSize + 1];

    /* A stream leaves these lists lazily, so idle streams cost nothing. Taken after a stream's lock. */
    struct lock streams_lock;
    struct list streams[STREAM_LISTS];
    _Atomic uint64_t stream_counts[STREAM_LISTS];
    _Atomic uint64_t ahead_of_null; /* the length of STREAMS_UNJOINED, plus the blocking streams that are capturing */
    _Atomic uint64_t prune_above;   /* the length of STREAMS_BUSY at which destroyed streams are looked for */

    /* Held while this device's memory is allocated, freed or mapped to peers. Taken before the pointer map's. */
    struct lock memory_lock;
    _Atomic hb_agent_set peers; /* GPUs that have enabled access to this device's memory */
    _Atomic size_t allocated;

    _Atomic hb_agent_set clients; /* other GPUs, whose streams have had this one do a copy or a fill */

    struct lock staging_lock; /* guards the list of buffers that no thread is working with */
    struct staging *staging;
    atomic_uint staging_count; /* of all */

    struct lock pools_lock; /* guards `pools`, and the making of `default_pool` */
    struct list pools;
    _Atomic(struct pool *) default_pool;
    _Atomic(hipMemPool_t) current_pool;
    atomic_bool pools_hold_excess; /* some pool may hold more than its threshold */

    /* Guarded by the lock of cooperative launches. */
    struct stream *cooperative_stream;
    uint32_t *grids_barrier;
};

extern struct device *devices;
extern int device_count;
extern hb_agent_set device_agents; /* of all devices */

void device_restore_limits(struct device *device);

COLD void device_report_ordinal(int ordinal);

/* NULL, with a message, when there is no such device. */
static inline struct device *device_from_ordinal(int ordinal)
{
    if (likely((unsigned)ordinal < (unsigned)device_count))
        return &devices[ordinal];
    device_report_ordinal(ordinal);
    return NULL;
}

/* NULL for a GPU that the program does not see. */
struct device *device_of_agent(const struct hb_agent *agent);
/* NULL, with a message, unless it names a device. */
struct device *device_from_location(const hipMemLocation *location);

/* The sticky error of a device that is lost. */
static inline hipError_t device_error(const struct device *device)
{
    return error_from_status(hb_agent_fault(device->agent));
}
