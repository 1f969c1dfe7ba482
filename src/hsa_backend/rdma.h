/* What lets another PCIe device, such as a network card, read and write a GPU's memory. */
#pragma once

#include "hsa_backend/agent.h"

/* Whether this ROCr and driver export memory as dma-bufs. */
bool hb_dmabuf_works(void);

/* A new descriptor of the driver's buffer that holds a range of an allocation, and where in it the range starts. */
enum hb_status hb_dmabuf_export(const void *address, size_t size, int *descriptor, uint64_t *offset);

/* Drains the writes that wait in the GPU's host data path. False for a GPU with no register for that. */
bool hb_rdma_flush(const struct hb_agent *agent);
