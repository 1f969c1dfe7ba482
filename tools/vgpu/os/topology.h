/* The machine as the compute driver describes it in sysfs. */
#pragma once

#include "base/device.h"

void topology_add_files(void);

uint32_t topology_pci_bus(const struct gpu *gpu);
uint64_t topology_unique_id(const struct gpu *gpu);
/* 0 when the GPU is not on xGMI. */
uint64_t topology_hive_id(const struct gpu *gpu);
