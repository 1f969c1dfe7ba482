/* What the command processor reads in memory: AQL packets, the queue's record, signals and kernel descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AQL_DEPENDENCIES 5

enum aql_type {
    AQL_VENDOR = 0,
    AQL_INVALID = 1,
    AQL_DISPATCH = 2,
    AQL_BARRIER_AND = 3,
    AQL_BARRIER_OR = 5,
};

enum aql_vendor_format {
    AQL_FORMAT_PM4 = 1,
    AQL_FORMAT_BARRIER_VALUE = 2,
};

enum aql_scope {
    AQL_SCOPE_NONE,
    AQL_SCOPE_AGENT,
    AQL_SCOPE_SYSTEM,
};

enum aql_condition {
    AQL_EQUAL,
    AQL_NOT_EQUAL,
    AQL_LESS,
    AQL_NOT_LESS,
};

union aql_packet {
    uint32_t words[16];
    struct {
        uint16_t header;
        uint8_t vendor_format;
        uint8_t body[53];
        uint64_t completion_signal;
    };
    struct {
        uint16_t header, setup, group[3], reserved;
        uint32_t grid[3], scratch_bytes, lds_bytes;
        uint64_t kernel_object, kernargs;
    } dispatch;
    struct {
        uint64_t header;
        uint64_t dependencies[AQL_DEPENDENCIES];
    } barrier;
    struct {
        uint64_t header, signal;
        int64_t value, mask;
        uint32_t condition;
    } barrier_value;
};

#define AQL_QUEUE_PROFILING 8U
#define AQL_QUEUE_SCRATCH_ONCE 16U

/* ROCr's amd_queue_t. */
struct aql_queue {
    uint8_t hsa_queue[56];
    uint64_t write_index;
    uint32_t lds_aperture_high, scratch_aperture_high;
    uint8_t unused[56];
    uint64_t read_index;
    uint32_t read_index_offset, scratch_ring_size, scratch_descriptor[4];
    uint64_t scratch_location, scratch_bytes;
    uint32_t scratch_wave64_lane_bytes, properties;
    uint64_t reserved, inactive_signal;
};

/* ROCr's amd_signal_t. */
struct aql_signal {
    int64_t kind, value;
    uint64_t mailbox;
    uint32_t event_id, reserved;
    uint64_t start_ticks, end_ticks;
};

#define KERNEL_WAVE32 (1U << 10)

struct kernel_descriptor {
    uint32_t lds_bytes, scratch_bytes, kernarg_bytes, reserved;
    int64_t entry_offset;
    uint8_t unused[20];
    uint32_t resources[3];
    uint16_t properties;
    uint8_t tail[6];
};

_Static_assert(sizeof(union aql_packet) == 64 && offsetof(union aql_packet, completion_signal) == 56, "AQL packet");
_Static_assert(offsetof(struct aql_queue, read_index) == 128 && offsetof(struct aql_queue, inactive_signal) == 192,
               "amd_queue_t");
_Static_assert(sizeof(struct kernel_descriptor) == 64, "kernel descriptor");

static inline unsigned aql_type(const union aql_packet *packet)
{
    return packet->header & 0xffU;
}

static inline bool aql_has_barrier_bit(const union aql_packet *packet)
{
    return packet->header & 0x100U;
}

static inline unsigned aql_acquire(const union aql_packet *packet)
{
    return (packet->header >> 9) & 3U;
}

static inline unsigned aql_release(const union aql_packet *packet)
{
    return (packet->header >> 11) & 3U;
}

static inline bool aql_is_vendor(const union aql_packet *packet, enum aql_vendor_format format)
{
    return aql_type(packet) == AQL_VENDOR && packet->vendor_format == format;
}
