/*
 * The device's records of AQL and SDMA queues, and of the packets that it has seen in them. A packet belongs to its
 * queue's list from when it is first seen until its launch. A running dispatch's packet belongs to the scheduler. The
 * device's lock guards all of them.
 */
#pragma once

#include "base/aql_abi.h"
#include "base/device.h"

#define MAX_RUNNING_DISPATCHES 32
#define MAX_SCRATCH_WAVES 4096
#define PACKET_NAME_SIZE 64

/* A packet's wait for a signal to be 0, from the first sight of the packet on (rule 15). */
struct dependency {
    uint64_t signal; /* 0 when there is none, or it has been met. */
    uint64_t since;
};

struct packet {
    struct packet *next;
    struct queue *queue;
    uint64_t index;        /* In packets for AQL, in bytes for SDMA. */
    union aql_packet body; /* A copy of the packet as the device first saw it. An SDMA packet uses `words`. */
    struct dependency dependencies[AQL_DEPENDENCIES];
    uint64_t start_time;
    uint64_t bytes_done; /* Of an SDMA copy or fill. */

    struct kernel_descriptor descriptor;
    uint64_t kernarg_hash;
    bool from_rocr; /* One of ROCr's own copy and fill kernels, or its cache flush. */
};

enum scratch_state {
    SCRATCH_SETTLED,
    SCRATCH_REQUESTED,
    SCRATCH_USED_ONCE,
    SCRATCH_RETURNED,
};

struct queue {
    struct queue *next;
    struct gpu *gpu;
    uint32_t id;
    uint32_t priority;
    bool is_sdma;
    bool suspended; /* The host has suspended the queue, and may resume it. */
    bool failed;    /* A queue error has stopped the queue, and nothing restarts it (rule 21). */

    /* These point into the program's memory, which stays valid until the program destroys the queue. */
    uint8_t *ring;
    uint64_t ring_bytes;
    uint64_t *read_pointer;
    const uint64_t *write_pointer;
    struct aql_queue *record;
    uint64_t record_address;
    const struct kfd_save_area_header *save_area;

    /* How far the device has come in the ring. A packet is seen, its doorbell is rung, and it is launched. */
    uint64_t seen;
    uint64_t rung;
    uint64_t launched;
    uint64_t reported; /* The read index that the host has been given. */

    struct packet *first;
    struct packet *last;
    uint64_t held_until; /* No packet of the queue starts before this time (rules 1 and 8). */
    bool starved;
    uint64_t unrung_time; /* How long the first packet has waited for its doorbell (rule 3). */

    /* A running kernel may read its packet after the slot has been reused, so it gets a copy in this page. */
    union aql_packet *packet_copies;
    uint32_t running; /* Bit N: copy N belongs to a running dispatch. */
    bool runs_alone;  /* One of ROCr's own kernels is running. It keeps its slot, and nothing else starts. */

    enum scratch_state scratch_state;
    bool scratch_in_use[MAX_SCRATCH_WAVES];
    bool unit_disabled[MAX_COMPUTE_UNITS];
    struct gws *gws;
};

bool queue_is_stopped(const struct queue *queue);
bool queue_has_property(const struct queue *queue, uint32_t property);
uint32_t queue_enabled_units(const struct queue *queue);
uint64_t queue_write_index(const struct queue *queue);
uint64_t queue_packet_copy_address(const struct queue *queue, uint32_t copy);

/* Such as "GPU 0, queue 1, packet 7", for messages. Returns `name`. */
const char *packet_name(const struct queue *queue, uint64_t index, char name[PACKET_NAME_SIZE]);
