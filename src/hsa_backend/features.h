/* What ROCr offers for a GPU beyond hb_agent_info. Nothing at start needs it, so it is asked for on demand. */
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

/* How much scratch memory ROCr leaves with a queue between kernels. Before 6.4: HB_UNSUPPORTED, not logged. */
enum hb_status hb_scratch_limits(const struct hb_agent *agent, uint64_t *current, uint64_t *most);
/* Only where hb_scratch_limits() answers. */
enum hb_status hb_scratch_limit_set(const struct hb_agent *agent, size_t bytes);

/* Whether this ROCr and driver export memory as dma-bufs. */
bool hb_dmabuf_works(void);

/* A new descriptor of the driver's buffer that holds a range of an allocation, and where in it the range starts. */
enum hb_status hb_dmabuf_export(const void *address, size_t size, int *descriptor, uint64_t *offset);

/* Drains the writes that wait in the GPU's host data path. False for a GPU with no register for that. */
bool hb_rdma_flush(const struct hb_agent *agent);
