/* What the kernel driver's files in sysfs say of the GPUs, where some ROCr that we run on does not pass it on. */
#pragma once

#include "hsa_backend/agent_info.h"

/* The number on the line of a node's file that begins with `key`, or -1. */
int64_t topology_number(unsigned node, const char *name, const char *key);

/* The GPU's node, or one that has no files. */
unsigned topology_node(const struct hb_agent_info *info);

/* The driver's number for the GPU, or 0. */
uint32_t topology_gpu_id(const struct hb_agent_info *info);
