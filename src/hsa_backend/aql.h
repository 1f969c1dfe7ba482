/* AQL packets, as the HSA system architecture specification lays them out. queue.c checks them against ROCr's. */
#pragma once

#include <stdint.h>

enum aql_type {
    AQL_INVALID = 1,
    AQL_DISPATCH = 2,
    AQL_BARRIER_AND = 3
};
enum aql_scope {
    AQL_SCOPE_NONE,
    AQL_SCOPE_AGENT,
    AQL_SCOPE_SYSTEM
};

/* Every packet of ours has the barrier bit: it starts when all earlier ones of its queue have ended. */
#define AQL_BARRIER_BIT (1U << 8)
#define AQL_HEADER_ACQUIRE (3U << 9)
#define AQL_HEADER(type, acquire, release) ((type) | AQL_BARRIER_BIT | (acquire) << 9 | (release) << 11)
#define AQL_WITH_SYSTEM_ACQUIRE(header) (((header) & ~AQL_HEADER_ACQUIRE) | AQL_SCOPE_SYSTEM << 9)

#define AQL_DISPATCH_SYSTEM AQL_HEADER(AQL_DISPATCH, AQL_SCOPE_SYSTEM, AQL_SCOPE_SYSTEM)
#define AQL_MARKER AQL_HEADER(AQL_BARRIER_AND, AQL_SCOPE_SYSTEM, AQL_SCOPE_SYSTEM)
#define AQL_WAIT AQL_HEADER(AQL_BARRIER_AND, AQL_SCOPE_NONE, AQL_SCOPE_NONE)

enum {
    AQL_DEPENDENCIES = 5,
    AQL_DIMENSIONS = 3,
    AQL_SETUP = AQL_DIMENSIONS << 16, /* goes with the header of a dispatch, in one store */
};

struct aql_dispatch {
    _Atomic uint32_t header; /* and, in the high half, the number of dimensions */
    uint16_t block[3];
    uint16_t reserved0;
    uint32_t grid[3]; /* in work-items */
    uint32_t private_size;
    uint32_t group_size;
    uint64_t kernel_object;
    void *kernarg;
    uint64_t reserved1;
    uint64_t completion;
};

struct aql_barrier {
    _Atomic uint32_t header;
    uint32_t reserved0;
    uint64_t dependencies[AQL_DEPENDENCIES];
    uint64_t reserved1;
    uint64_t completion;
};

union aql_packet {
    _Atomic uint32_t header;
    struct aql_dispatch dispatch;
    struct aql_barrier barrier;
};
