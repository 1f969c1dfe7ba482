/* What ROCr says of a GPU beyond hb_agent_info. Nothing at start needs it, so it is asked for on demand. */
#pragma once

#include "hsa_backend/agent.h"

struct hb_features {
    uint64_t wall_clock_hz;       /* of the counter that runs at a constant rate */
    uint32_t *hdp_flush[2];       /* the registers that flush the host data path: memory, then registers */
    uint32_t chip_id;             /* on the PCI bus */
    uint32_t dies;                /* that hold compute units */
    uint32_t nearest_node;        /* of the host's NUMA nodes */
    bool shares_host_memory;      /* an APU */
    bool reaches_pageable_memory; /* kernels may use any address of the process */
    bool host_reaches_managed_memory;
    bool virtual_memory;
};

/* In elements. All are 0 for a GPU with no image instructions. */
struct hb_image_limits {
    uint32_t buffer;
    uint32_t size_1d, size_2d[2], size_3d[3];
    uint32_t layered_1d, layered_2d[2];
    uint32_t layers;
};

void hb_features_read(const struct hb_agent *agent, struct hb_features *features);
void hb_image_limits_read(const struct hb_agent *agent, struct hb_image_limits *limits);
