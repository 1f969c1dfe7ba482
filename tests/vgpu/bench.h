/* A small runtime on raw HSA, which a scenario uses rightly or wrongly. A failed call ends the scenario. */
#pragma once

#include "kernels.h"
#include "scenario.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#define RING_PACKETS 64
#define HEADER(type, barrier, acquire, release)                                                                        \
    (HSA_PACKET_TYPE_##type | (barrier) << HSA_PACKET_HEADER_BARRIER |                                                 \
     HSA_FENCE_SCOPE_##acquire << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |                                            \
     HSA_FENCE_SCOPE_##release << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)

typedef hsa_kernel_dispatch_packet_t packet_t;

struct arguments {
    uint32_t *out;
    const uint32_t *in;
    uint32_t value;
};

struct bench_gpu {
    hsa_agent_t agent;
    hsa_amd_memory_pool_t vram;
    hsa_executable_t executable;
    hsa_queue_t *queue;
};

extern struct bench {
    const char *code_target; /* If set before the start, kernels come from this target's code. */
    hsa_agent_t cpu;
    hsa_amd_memory_pool_t host;
    struct bench_gpu gpus[8];
    size_t gpu_count;
    struct bench_gpu *gpu; /* The one that the functions below use. */
    hsa_queue_t *queue;    /* Its first queue. */

    /* What ROCr has reported. */
    _Atomic hsa_status_t queue_error;
    _Atomic bool has_event;
    hsa_amd_event_t event;
} bench;

void bench_start(void);
void bench_use(size_t gpu);
hsa_queue_t *new_queue(void);
hsa_signal_t new_signal(hsa_signal_value_t value);
/* Fine-grained, zeroed, and reachable from every GPU. */
uint32_t *host_memory(size_t bytes);
/* Coarse-grained, and reachable from its own GPU. */
uint32_t *device_memory(size_t bytes);

/* These have the barrier bit, system fences and a completion signal at 1. */
packet_t dispatch(const char *kernel, uint32_t groups, struct arguments arguments);
packet_t barrier(hsa_signal_t first, hsa_signal_t second);
packet_t marker(void);

packet_t *slot_at(hsa_queue_t *queue, uint64_t index);
void write_body(packet_t *slot, const packet_t *packet);
void write_header(packet_t *slot, const packet_t *packet);
/* Writes the packet whether or not the ring has room, and rings no doorbell. Returns its index. */
uint64_t publish(hsa_queue_t *queue, packet_t packet);
/* Does all that a producer must. Returns the completion signal. */
hsa_signal_t submit(hsa_queue_t *queue, packet_t packet);
void wait_for(hsa_signal_t signal);
void run(packet_t packet);

/* Holds the queue up until the signal that it returns is set to 0. */
hsa_signal_t close_gate(hsa_queue_t *queue);
/* Returns once the device has seen every packet that is valid now. */
void let_device_look(void);
void wait_for_word(const uint32_t *word, uint32_t least);
/* By SDMA where the GPU has it. */
hsa_signal_t start_copy(void *destination, const void *source, size_t bytes, hsa_signal_t dependency);
bool all_equal(const uint32_t *words, size_t count, uint32_t value);

hsa_status_t wait_for_queue_error(void);
const hsa_amd_event_t *wait_for_system_event(void);
/* A function of later ROCr releases. Skips the scenario on one that lacks it. */
void *newer_function(const char *name);
