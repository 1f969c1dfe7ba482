/* The GPUs of the process. They are found once and never go away; only the fields marked so change afterwards. */
#pragma once

#include <stdbool.h>

#include "hsa_backend/quirks.h"
#include "hsa_backend/signal.h"

enum {
    HB_MAX_AGENTS = 64,
    HB_MAX_QUEUES = 512,
    HB_MAX_COMPUTE_UNITS = 1024,
};

enum hb_memory_kind {
    HB_MEMORY_DEVICE,            /* coherent at fences only */
    HB_MEMORY_DEVICE_FINE,       /* coherent while a kernel runs */
    HB_MEMORY_DEVICE_UNCACHED,   /* as that, and device atomics reach the system */
    HB_MEMORY_DEVICE_CONTIGUOUS, /* as that, and in one physical range if the driver can */
    HB_MEMORY_HOST,              /* coherent while a kernel runs */
    HB_MEMORY_HOST_COARSE,       /* cached by the GPU, coherent at fences only */
    HB_MEMORY_HOST_UNCACHED,     /* ROCr's pool for kernel arguments */
    HB_MEMORY_KINDS,
};

/* What ROCr reports. A value that it does not know is 0. */
struct hb_agent_info {
    char product[64];
    char processor[64]; /* "gfx90a" */
    char isa[128];      /* "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-" */
    char uuid[24];      /* "GPU-" and 16 hexadecimal digits, or "GPU-XX" */
    uint32_t major, minor, stepping;
    uint32_t wave_size;
    uint32_t max_block_size;
    uint16_t max_block[3];
    uint32_t all_units;                                      /* the compute units that the GPU has */
    uint32_t compute_units;                                  /* those of them that ROC_GLOBAL_CU_MASK leaves */
    uint32_t multiprocessor_mask[HB_MAX_COMPUTE_UNITS / 32]; /* the same as a mask */
    uint32_t cooperative_units;
    uint32_t simds_per_unit;
    uint32_t waves_per_unit;
    uint32_t clock_mhz;
    uint32_t memory_clock_mhz;
    uint32_t memory_width;
    uint32_t cache_sizes[4]; /* L1 first */
    uint32_t pci_domain;
    uint32_t pci_location; /* bus in bits 15:8, device in 7:3, function in 2:0 */
    uint32_t asic_revision;
    uint32_t max_queue_packets;
    size_t memory_size;
    size_t lds_size;
    bool large_bar;    /* the CPU can reach device memory */
    bool host_atomics; /* atomics cross the link to the host */
    bool integrated;
    bool cooperative;
};

/* ROCr has one ring of DMA commands for copies from the host, and one for those to the host. */
enum {
    HB_DMA_RINGS = 2
};

/* A ring works in order, so a copy that waits for its stream holds up all that follow it. */
struct hb_dma_ring {
    struct hb_signal *obstacle; /* the last unfinished work that one of its copies was told to wait for, or NULL */
    uint64_t stream;            /* the id of that copy's stream */
};

struct hb_queue;
struct hb_blit;

struct hb_agent {
    _Atomic enum hb_status fault; /* HB_OK until the GPU is lost; set once */
    atomic_bool assertion_failed; /* a kernel has said so, and is about to trap */
    unsigned index;               /* in hb_agents */
    uint64_t handle;              /* hsa_agent_t */
    uint64_t cpu;                 /* the nearest CPU's hsa_agent_t */
    uint64_t pools[HB_MEMORY_KINDS];
    struct hb_agent_info info;
    struct hb_quirks quirks;

    struct lock queue_lock; /* guards additions to `queues`, which is read without it */
    atomic_uint queue_count;
    struct hb_queue *queues[HB_MAX_QUEUES];
    unsigned extra_queues;              /* those made past the cap of their priority */
    struct hb_queue *cooperative_queue; /* one of them, or NULL */

    struct lock signal_lock; /* guards these three */
    struct hb_signal_pool signals;
    struct hb_inflight copies;
    bool engines_stopped; /* by the driver; after a trap they go on */

    struct lock copy_lock; /* guards `rings`; and ROCr's choice of an engine is not safe among threads */
    struct hb_dma_ring rings[HB_DMA_RINGS];

    struct lock blit_lock; /* guards the loading of `blit`, and `blit_missing` */
    bool blit_missing;
    _Atomic(struct hb_blit *) blit;
};

extern struct hb_agent *hb_agents;
extern unsigned hb_agent_count;
extern uint64_t hb_ticks_per_second;

/* Starts ROCr and fills hb_agents. */
enum hb_status hb_agents_discover(void);

/* Whether `agent` can be given access to the device memory of `owner`. */
bool hb_agent_can_reach(const struct hb_agent *agent, const struct hb_agent *owner);

struct hb_link {
    uint32_t type; /* hsa_amd_link_info_type_t of the first hop */
    uint32_t hops;
    uint32_t distance;
    bool atomics;
};

/* The path from `agent` to the device memory of `owner`. False when there is none. */
bool hb_agent_link(const struct hb_agent *agent, const struct hb_agent *owner, struct hb_link *link);

/* From gfx10 a multiprocessor is a pair of compute units, which the driver enables only together. */
static inline unsigned hb_units_in_multiprocessor(const struct hb_agent_info *info)
{
    return info->major >= 10 ? 2 : 1;
}

/* The words of a mask with a bit for each multiprocessor. */
static inline size_t hb_multiprocessor_mask_words(const struct hb_agent_info *info)
{
    return div_round_up(min_u64(info->all_units, HB_MAX_COMPUTE_UNITS) / hb_units_in_multiprocessor(info), 32);
}

/* Free device memory, counting all processes. False when this ROCr or driver cannot tell. */
bool hb_agent_free_memory(const struct hb_agent *agent, size_t *bytes);

static inline enum hb_status hb_agent_fault(const struct hb_agent *agent)
{
    return atomic_load_explicit(&agent->fault, memory_order_relaxed);
}
