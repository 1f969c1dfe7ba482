/* Every range of memory that the program got through us, by address. Lookups give copies. */
#pragma once

#include "ctx/core/device.h"
#include "util/range_tree.h"

enum allocation_kind {
    ALLOCATION_DEVICE,
    ALLOCATION_HOST,
    ALLOCATION_REGISTERED,
    ALLOCATION_ALIAS,    /* the GPU's address of a registered range, where that is not the host's */
    ALLOCATION_VARIABLE, /* inside a loaded module */
    ALLOCATION_IMPORTED, /* from another process */
    ALLOCATION_POOL,     /* `object` is the pool's block */
    ALLOCATION_MANAGED,  /* `object` holds the advice */
    ALLOCATION_MANAGED_VARIABLE,
    ALLOCATION_ARRAY,
    ALLOCATION_MAPPED,   /* by hipMemMap(); `object` is the physical memory */
    ALLOCATION_EXTERNAL, /* of another API */
    ALLOCATION_FOREIGN,  /* never in the map: see foreign.h */
    ALLOCATION_GRAPH,    /* one or more of a graph's, live or not; `object` is their arena */
};

#define ALLOCATION_BIT(kind) (1U << (kind))

struct allocation {
    struct range range;
    char *gpu;  /* its start as kernels see it */
    char *host; /* its start as the CPU sees it; NULL for device memory */
    struct device *device;
    hb_agent_set users;   /* the GPUs that map it */
    hb_agent_set copiers; /* other GPUs, whose streams have had one of `users` copy or fill it */
    void *object;
    uint64_t id;
    unsigned flags; /* as the program gave them */
    uint8_t kind;
    bool synchronous; /* fills and copies without a stream wait, as another process or API may look at once */
};

static inline size_t allocation_offset(const struct allocation *allocation, const void *pointer)
{
    return (uintptr_t)pointer - allocation->range.start;
}

static inline bool allocation_is_managed(const struct allocation *allocation)
{
    return allocation->kind == ALLOCATION_MANAGED || allocation->kind == ALLOCATION_MANAGED_VARIABLE;
}

/* Stores a copy, with a new id. hipErrorAlreadyMapped, which is not logged, if it overlaps another. */
hipError_t pointer_map_add(const struct allocation *allocation);

/* The allocation that holds `pointer`. It takes no lock unless the map is changing. A miss may zero `*found`. */
bool pointer_map_find(const void *pointer, struct allocation *found);
/* The lowest allocation that ends after `address`. */
bool pointer_map_next(uintptr_t address, struct allocation *found);

/* Steps to the next allocation by address, from a zeroed one to the first. */
static inline bool pointer_map_advance(struct allocation *allocation)
{
    return pointer_map_next(allocation->range.start + allocation->range.size, allocation);
}

/* Removes the allocation that starts at `pointer`, if its kind is among `kinds`. */
bool pointer_map_take(const void *pointer, unsigned kinds, struct allocation *taken);

void pointer_map_set_users(const void *pointer, hb_agent_set users);
/* Adds to the `copiers` of each allocation that has a byte from `first` to `last`. */
void pointer_map_add_copier(const void *first, const void *last, hb_agent_set copier);
bool pointer_map_set_synchronous(const void *pointer, bool synchronous);

/* A phrase that places an address for the user, such as "which is 16 bytes past the end of ...". */
void pointer_map_describe(uintptr_t address, char *text, size_t size);

/* Reports that `pointer` is not `what`, and says what it is instead. */
COLD hipError_t memory_report(hipError_t error, const void *pointer, const char *what);
