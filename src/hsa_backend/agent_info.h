/* What ROCr says of a GPU when the runtime starts. */
#pragma once

#include <stdbool.h>

#include "util/macros.h"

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

/* The path from a GPU to some memory. */
struct hb_link {
    uint32_t type; /* hsa_amd_link_info_type_t of the first hop */
    uint32_t hops;
    uint32_t distance;
    bool atomics;
};
